#include "krylov/verdict.h"

#include "base/error.h"

#include <math.h>

static const char *advice_for(kr_status status, bool x_exploded)
{
    if (x_exploded)
        return "x grew huge, so the matrix may be singular, with b outside its range: check it for "
               "a null space, such as the constants of a pure Neumann problem. If it has none, "
               "try a stronger preconditioner or method=gmres";
    switch (status) {
    case KR_ITERATION_LIMIT:
        return "Raise maxit, or try a stronger preconditioner";
    case KR_PRECISION_LIMIT:
        return "x is as accurate as the precision allows for this matrix; raise rtol above that "
               "residual";
    case KR_INDEFINITE:
        return "The matrix or the preconditioner is indefinite, or has a null space; try "
               "method=gmres or method=bicgstab";
    default:
        return "Try another preconditioner, or method=gmres with a larger method.restart; or the "
               "matrix may be singular, with a null space that b does not respect";
    }
}

void explain_result(kr_context *context, const kr_result *result, double rtol, bool x_exploded)
{
    set_error(context, result->status,
              "not converged: %s after %d iterations (method=%s prec=%s), with a residual of %.2g "
              "against rtol=%.2g. %s.",
              kr_status_name(result->status), result->iterations, result->method, result->prec,
              fmax(result->residual, result->weighted_residual), rtol,
              advice_for(result->status, x_exploded));
}
