dnl Finds the CUDA toolkit. Sets NVCC, CUDA_CPPFLAGS, CUDA_ARCH_FLAGS, CUDA_LIBS and HAVE_CUDA.
AC_DEFUN([KR_CUDA], [
  AC_ARG_WITH([cuda],
              [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [use the CUDA toolkit (default: if found)])],
              [], [with_cuda=auto])
  AC_ARG_WITH([cuda-arch],
              [AS_HELP_STRING([--with-cuda-arch="80 90"],
                              [compute capabilities (default: those of this machine's GPUs, or 80 and 90)])])
  AC_ARG_VAR([NVCC], [CUDA compiler])
  AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])
  : "${NVCCFLAGS=-O3}"

  AS_CASE([$with_cuda],
          [no], [NVCC=],
          [yes|auto], [AC_PATH_PROG([NVCC], [nvcc], [],
                                    [$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:/opt/cuda/bin])],
          [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])
  cuda_summary=no
  AS_IF([test -n "$NVCC"], [KR_CUDA_TOOLKIT])
  AS_IF([test -z "$NVCC" && test "$with_cuda" != no && test "$with_cuda" != auto],
        [AC_MSG_ERROR([no working nvcc of CUDA 12 or later was found; see config.log])])
  AS_IF([test -n "$NVCC"], [AC_DEFINE([KRAIT_CUDA], [1], [The CUDA back end is built.])])
  AM_CONDITIONAL([HAVE_CUDA], [test -n "$NVCC"])
  dnl The benchmarks' peer, which a toolkit may be installed without.
  kr_peers=no
  AS_IF([test -n "$NVCC"], [
    kr_saved_cppflags=$CPPFLAGS CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS"
    AC_CHECK_HEADER([cusparse.h], [kr_peers=yes], [], [ ])
    CPPFLAGS=$kr_saved_cppflags])
  AM_CONDITIONAL([HAVE_CUSPARSE], [test "$kr_peers" = yes])
  AC_SUBST([CUDA_CPPFLAGS])
  AC_SUBST([CUDA_ARCH_FLAGS])
  AC_SUBST([CUDA_LIBDIR])
  AC_SUBST([CUDA_LIBS])
])

dnl Clears NVCC if it cannot build Krait's kernels.
AC_DEFUN([KR_CUDA_TOOLKIT], [
  kr_cuda_root=$(dirname "$(dirname "$(readlink -f "$NVCC")")")
  AS_IF([test "$kr_cuda_root" != /usr], [CUDA_CPPFLAGS="-isystem $kr_cuda_root/include"])
  CUDA_LIBDIR=$kr_cuda_root/lib64
  AS_IF([test -d "$CUDA_LIBDIR"], [], [CUDA_LIBDIR=$kr_cuda_root/lib])
  dnl With the static runtime, a program starts on a machine that has no driver. The run path is
  dnl for cuBLAS, which is loaded on first use.
  CUDA_LIBS="-L$CUDA_LIBDIR -Wl,-rpath,$CUDA_LIBDIR -lcudart_static -lstdc++ -ldl -lrt -lpthread"

  AS_IF([test -z "$with_cuda_arch"], [
    with_cuda_arch=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
                     sed -n 's/^\([[0-9]]*\)\.\([[0-9]]\)$/\1\2/p' | sort -nu | xargs)])
  dnl The PTX of the last one lets newer GPUs run the library too.
  for kr_arch in ${with_cuda_arch:=80 90}; do
    CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$kr_arch,code=sm_$kr_arch"
  done
  CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$kr_arch,code=compute_$kr_arch"

  AC_MSG_CHECKING([whether $NVCC is CUDA 12 or later, has cuBLAS and builds for $with_cuda_arch])
  printf '%s\n' '#include <cublas_v2.h>' \
         'static_assert(__CUDACC_VER_MAJOR__ >= 12, ""); __global__ void k() {}' > conftest.cu
  AS_IF([$NVCC $NVCCFLAGS $CUDA_ARCH_FLAGS -c conftest.cu -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1],
        [AC_MSG_RESULT([yes]); cuda_summary="$NVCC, for compute capability $with_cuda_arch and later"],
        [AC_MSG_RESULT([no]); cuda_summary="no ($NVCC did not work; see config.log)"
         NVCC= CUDA_LIBS=])
  rm -f conftest.cu conftest.o
])
