dnl KR_TRY_FLAG(VARIABLE, FLAG) appends the flag if the compiler takes it.
AC_DEFUN([KR_TRY_FLAG], [
  AC_MSG_CHECKING([whether $CC takes $2])
  kr_saved_cflags=$CFLAGS
  CFLAGS="$CFLAGS -Werror $2"
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int main(void) { return 0; }]])],
                    [AC_MSG_RESULT([yes]); $1="$$1 $2"], [AC_MSG_RESULT([no])])
  CFLAGS=$kr_saved_cflags
])

dnl KR_TRY_CLONES(TARGETS) takes this list of SIMD targets, unless an earlier one was taken.
AC_DEFUN([KR_TRY_CLONES], [
  AS_IF([test -z "$kr_clones"], [
    AC_LINK_IFELSE([AC_LANG_SOURCE([[
      __attribute__((target_clones($1))) static int one(void) { return 1; }
      int main(void) { return one(); }]])], [kr_clones='$1'])])
])

dnl Sets WARNING_CFLAGS, and KERNEL_CFLAGS for the CPU kernels.
AC_DEFUN([KR_COMPILER], [
  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
  WARNING_CFLAGS="-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes"
  WARNING_CFLAGS="$WARNING_CFLAGS -Wformat=2 -Wundef -Wvla -Wfloat-conversion -Wwrite-strings"
  dnl Kernel arguments and tables leave their trailing fields to be zero.
  WARNING_CFLAGS="$WARNING_CFLAGS -Wno-missing-field-initializers"
  KR_TRY_FLAG([WARNING_CFLAGS], [-Wshorten-64-to-32])
  AS_IF([test "$enable_werror" = yes],
        [WARNING_CFLAGS="$WARNING_CFLAGS -Werror" NVCC_WERROR=-Werror=all-warnings])
  AC_SUBST([NVCC_WERROR])
  AC_SUBST([WARNING_CFLAGS])

  AS_CASE([" $CFLAGS "], [*" -O2 "*], [KERNEL_CFLAGS=-O3])
  KR_TRY_FLAG([KERNEL_CFLAGS], [-ffp-contract=fast])
  KR_TRY_FLAG([KERNEL_CFLAGS], [-fno-math-errno])
  KR_TRY_FLAG([KERNEL_CFLAGS], [-fcx-fortran-rules])
  dnl clang warns of each SIMD loop that it leaves scalar, such as those on complex values.
  AS_IF([$CC --version | grep -q clang], [KERNEL_CFLAGS="$KERNEL_CFLAGS -Wno-pass-failed"])
  AC_SUBST([KERNEL_CFLAGS])

  AC_ARG_ENABLE([simd-dispatch],
                [AS_HELP_STRING([--disable-simd-dispatch],
                                [build the CPU kernels only for the target that CFLAGS names])])
  AC_MSG_CHECKING([for SIMD kernels chosen at run time])
  kr_clones=
  AS_IF([test "$enable_simd_dispatch" != no], [
    AS_IF([$CC --version | grep -q clang], [],
          [KR_TRY_CLONES(["arch=x86-64-v4", "arch=x86-64-v3", "default"])])
    KR_TRY_CLONES(["avx512f", "avx2", "default"])])
  AS_IF([test -n "$kr_clones"],
        [AC_DEFINE_UNQUOTED([KRAIT_TARGET_CLONES], [$kr_clones], [The SIMD targets of CPU kernels.])
         simd_summary="AVX-512, AVX2 or SSE2, chosen at run time"],
        [simd_summary="what CFLAGS targets"])
  AC_MSG_RESULT([$simd_summary])
])
