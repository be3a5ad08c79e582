#include "prec/prec.h"

#include <inttypes.h>

static struct linear_operator *create_nothing(struct prec_input input, const void *settings)
{
    (void)input;
    (void)settings;
    return NULL;
}

const struct preconditioner no_preconditioner = {"none", NULL, create_nothing};

const struct preconditioner *preconditioner_at(int index)
{
    static const struct preconditioner *const all[] = {&no_preconditioner, &jacobi_preconditioner,
                                                       &ilu_preconditioner, &ic_preconditioner};
    return index < (int)(sizeof all / sizeof *all) ? all[index] : NULL;
}

const char *preconditioner_name(const kr_context *context, int index)
{
    (void)context;
    return preconditioner_at(index) ? preconditioner_at(index)->name : NULL;
}

bool accept_pivots(kr_matrix *matrix, const char *name, int64_t row, const char *what,
                   const char *advice)
{
    kr_context *context = matrix->context;
    int64_t number = layout_first_number(matrix->rows, row);
    if (all_well(context) && number != NOT_FOUND)
        set_error(context, KR_ERROR_PIVOT, "%s: %s in row %" PRId64 " (rank %d). %s", name, what,
                  number, layout_owner(matrix->rows, number - 1), advice);
    return !failed(context);
}
