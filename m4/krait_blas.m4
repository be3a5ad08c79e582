dnl Names the shared library with LAPACK and BLAS, which is loaded on first use.
AC_DEFUN([KR_BLAS], [
  AC_ARG_WITH([lapack],
              [AS_HELP_STRING([--with-lapack=FILE],
                              [the shared library of LAPACK and BLAS (default: OpenBLAS, or liblapack.so.3)])])
  AS_CASE([$with_lapack], [""|yes],
          [AC_CHECK_LIB([openblas], [dgetrf_], [with_lapack=libopenblas.so.0],
                        [AC_CHECK_LIB([lapack], [dgetrf_], [with_lapack=liblapack.so.3], [with_lapack=no])])])
  AS_IF([test "$with_lapack" = no],
        [AC_MSG_ERROR([install OpenBLAS (libopenblas-openmp-dev), or name a library by --with-lapack])])
  AC_DEFINE_UNQUOTED([KRAIT_LAPACK], ["$with_lapack"], [The shared library of LAPACK and BLAS.])
])
