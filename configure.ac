AC_INIT([Krait], [0.1.0], [], [krait])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_SRCDIR([include/krait.h])
AC_CONFIG_HEADERS([config.h])
dnl The kernels are built by pattern rules, which need GNU make.
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Werror -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AM_PROG_AR
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])
AC_PROG_FC([mpifort mpif90])
KR_FORTRAN
LT_INIT([pic-only])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported],
      [AC_MSG_ERROR([$CC does not support OpenMP])])
KR_MPI
PKG_CHECK_MODULES([ZLIB], [zlib])
AC_CHECK_HEADER([metis.h],
                [AC_CHECK_LIB([metis], [METIS_PartGraphKway], [AC_SUBST([METIS_LIBS], [-lmetis])], [], [-lm])])
AS_IF([test -z "$METIS_LIBS"],
      [AC_MSG_ERROR([install METIS (libmetis-dev), or name its folders in CPPFLAGS and LDFLAGS])])
KR_BLAS
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_CHECK_HEADER([suitesparse/umfpack.h], [have_suitesparse=yes])
AM_CONDITIONAL([HAVE_SUITESPARSE], [test "$have_suitesparse" = yes])
KR_COMPILER
KR_CUDA

dnl What the library needs beside MPI.
AC_SUBST([KRAIT_LIBS], ["$OPENMP_CFLAGS $METIS_LIBS $ZLIB_LIBS $CUDA_LIBS -ldl -lm"])

AC_CONFIG_FILES([Makefile packaging/krait.pc packaging/krait-fortran.pc
                 packaging/KraitConfig.cmake packaging/KraitConfigVersion.cmake])
AC_OUTPUT

AC_MSG_NOTICE([

  Krait $PACKAGE_VERSION
  prefix      $prefix
  compiler    $CC $CFLAGS
  SIMD        $simd_summary
  MPI         $MPI_LIBS
  LAPACK      $with_lapack
  CUDA        $cuda_summary
  Fortran     $fortran_summary
  tests       $have_cmocka (they need cmocka)
])
