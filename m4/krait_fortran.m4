dnl Sets HAVE_FORTRAN if FC is a Fortran 2008 compiler that has MPI's modules.
AC_DEFUN([KR_FORTRAN], [
  AC_ARG_ENABLE([fortran],
                [AS_HELP_STRING([--disable-fortran],
                                [build no Fortran module (default: if FC or mpifort works)])])
  fortran_summary=no
  AS_IF([test "$enable_fortran" != no && test -n "$FC"], [
    AC_LANG_PUSH([Fortran])
    AC_FC_SRCEXT([f90], [], [:])
    AC_MSG_CHECKING([whether $FC links Fortran 2008 with mpi_f08])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[
      use mpi_f08
      class(*), allocatable :: anything(:)
      allocate (anything(1), source=1.0)
      call MPI_Init()]])], [AC_MSG_RESULT([yes]); fortran_summary=$FC], [AC_MSG_RESULT([no])])
    AC_LANG_POP([Fortran])])
  AS_IF([test "$enable_fortran" = yes && test "$fortran_summary" = no],
        [AC_MSG_ERROR([set FC to MPI's Fortran compiler wrapper; see config.log])])
  AM_CONDITIONAL([HAVE_FORTRAN], [test "$fortran_summary" != no])
])
