#include "krylov/verdict.h"

#include <inttypes.h>
#include <math.h>

static const char *advice_for(kr_status status)
{
    switch (status) {
    case KR_ITERATION_LIMIT:
        return "Raise maxit, or try a stronger preconditioner";
    case KR_PRECISION_LIMIT:
        return "x is as accurate as the precision allows for this matrix; raise rtol above that "
               "residual, or use stop=backward_error";
    case KR_INDEFINITE:
        return "The matrix or the preconditioner is indefinite; try method=gmres, or method=minres "
               "with a definite preconditioner";
    case KR_NOT_HERMITIAN:
        return "The matrix is not Hermitian (symmetric), which this method needs; try method=auto, "
               "method=bicgstab or method=gmres";
    case KR_STOPPED:
        return "The monitor asked for that";
    default:
        return "Try another preconditioner, or method=gmres with a larger method.restart";
    }
}

static void append_advice(char *message, kr_status status, enum singularity sign)
{
    if (sign == CONSTANT_NULL_VECTOR && status != KR_NOT_HERMITIAN) {
        append_text(message, MESSAGE_SIZE,
                    "%sThe matrix is singular: the constants are in its null space, "
                    "as in a pure Neumann problem, and b may be outside its range. Give "
                    "nullspace=constant.",
                    status == KR_ITERATION_LIMIT ? "A larger maxit may not help. " : "");
        return;
    }
    append_text(message, MESSAGE_SIZE, "%s.", advice_for(status));
    bool unexplained = status >= KR_STAGNATED && status <= KR_INDEFINITE;
    if (sign == HUGE_SOLUTION && status != KR_NOT_HERMITIAN)
        append_text(message, MESSAGE_SIZE,
                    " x grew huge, so the matrix may have a null space that was not declared.");
    else if (unexplained)
        append_text(message, MESSAGE_SIZE, " If the matrix is singular, declare its null space.");
}

struct failure explain_result(const struct request *request, const kr_result *result,
                              enum singularity sign, int64_t column)
{
    const struct solver_settings *settings = &request->settings;
    bool backward = settings->criterion == ON_BACKWARD_ERROR;
    struct failure failure = {.status = result->status};
    char *message = failure.message;
    if (column > 0)
        append_text(message, MESSAGE_SIZE, "column %" PRId64 " ", column);
    append_text(message, MESSAGE_SIZE,
                "not converged: %s after %d iterations (method=%s prec=%s), ",
                kr_status_name(result->status), result->iterations, result->method, result->prec);
    append_text(message, MESSAGE_SIZE, "with a %s of %.2g against rtol=%.2g%s. ",
                backward ? "backward error" : "residual",
                backward ? result->backward_error
                         : fmax(result->residual, result->weighted_residual),
                settings->rtol, settings->criterion == ON_FIRST_RESIDUAL ? " times the first" : "");
    append_advice(message, result->status, sign);
    if (settings->refresh_is_manual && result->status != KR_STOPPED)
        append_text(message, MESSAGE_SIZE,
                    " After new values, kr_solver_refresh renews the preconditioner.");
    if (*result->tried)
        append_text(message, MESSAGE_SIZE, " Also tried: %s.", result->tried);
    return failure;
}
