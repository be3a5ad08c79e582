/* The one call that Fortran cannot make for itself: only C can convert a communicator. */
#include "krait.h"

__attribute__((visibility("default"))) kr_status
kr_fortran_context_create(MPI_Fint comm, const char *options, kr_context **context);

kr_status kr_fortran_context_create(MPI_Fint comm, const char *options, kr_context **context)
{
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return kr_context_create(started && !ended ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, options,
                             context);
}
