dnl Sets MPI_CFLAGS and MPI_LIBS from the MPI compiler wrapper, and finds the launcher.
dnl MPI's headers count as system headers, so that their warnings are not ours.
AC_DEFUN([KR_MPI], [
  AC_ARG_VAR([MPICC], [MPI compiler wrapper, which is asked for its flags])
  AC_ARG_VAR([MPIEXEC], [MPI launcher, for the tests])
  AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI, in place of the wrapper's])
  AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, in place of the wrapper's])
  AC_CHECK_PROGS([MPICC], [mpicc])
  AC_CHECK_PROGS([MPIEXEC], [mpiexec mpirun])
  AS_IF([test -z "$MPI_CFLAGS$MPI_LIBS" && test -n "$MPICC"], [
    for word in $($MPICC -show 2>/dev/null); do
      AS_CASE([$word],
              [-I*|-D*], [MPI_CFLAGS="$MPI_CFLAGS $word"],
              [-L*|-l*|-Wl,-rpath*|-Wl,/*|-pthread], [MPI_LIBS="$MPI_LIBS $word"])
    done])
  AC_SUBST([MPI_SYSTEM_CFLAGS], [$(echo " $MPI_CFLAGS" | sed 's/ -I/ -isystem /g')])
  dnl Without these, mpi.h makes a C++ program need a library of C++ bindings.
  AC_SUBST([NO_MPI_CXX], ['-DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX'])

  AC_MSG_CHECKING([whether an MPI 3 program links])
  kr_saved_cppflags=$CPPFLAGS kr_saved_libs=$LIBS
  CPPFLAGS="$CPPFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]],
                                  [[MPI_Request r; return MPI_Ibarrier(MPI_COMM_WORLD, &r);]])],
                 [AC_MSG_RESULT([yes])],
                 [AC_MSG_RESULT([no])
                  AC_MSG_ERROR([install MPI (libopenmpi-dev), or set MPICC])])
  CPPFLAGS=$kr_saved_cppflags LIBS=$kr_saved_libs
])
