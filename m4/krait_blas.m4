dnl Finds BLAS and LAPACK with 32-bit integers. Sets BLAS_LIBS, unless the user has.
AC_DEFUN([KR_BLAS], [
  AC_ARG_VAR([BLAS_LIBS], [linker flags for BLAS and LAPACK (default: OpenBLAS, or -llapack -lblas)])
  AC_MSG_CHECKING([for BLAS and LAPACK])
  kr_saved_libs=$LIBS kr_blas=no
  for kr_candidate in "${BLAS_LIBS:--lopenblas}" "${BLAS_LIBS:--llapack -lblas}"; do
    LIBS="$kr_candidate $kr_saved_libs"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[void dgemm_(void), dgetrf_(void);]], [[dgemm_(); dgetrf_();]])],
                   [kr_blas=$kr_candidate; break])
  done
  LIBS=$kr_saved_libs
  AC_MSG_RESULT([$kr_blas])
  AS_IF([test "$kr_blas" = no],
        [AC_MSG_ERROR([install OpenBLAS (libopenblas-openmp-dev), or name a BLAS and LAPACK in BLAS_LIBS])])
  BLAS_LIBS=$kr_blas
])
