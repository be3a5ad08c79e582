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

static const char *word_on_singularity(const struct request *request, kr_status status,
                                       bool x_exploded)
{
    if (status == KR_NOT_HERMITIAN || status == KR_STOPPED || status == KR_PRECISION_LIMIT)
        return "";
    if (request->nullspace.basis.count > 0)
        return x_exploded ? " x grew huge, so the null space may be larger than declared." : "";
    if (x_exploded)
        return " x grew huge, so the matrix may be singular: declare its null space, with "
               "nullspace=constant for a pure Neumann problem.";
    return " If the matrix is singular, declare its null space, with nullspace=constant for a pure "
           "Neumann problem.";
}

struct failure explain_result(const struct request *request, const kr_result *result,
                              bool x_exploded, int64_t column)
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
    append_text(message, MESSAGE_SIZE, "%s.%s", advice_for(result->status),
                word_on_singularity(request, result->status, x_exploded));
    if (settings->refresh_is_manual && result->status != KR_STOPPED)
        append_text(message, MESSAGE_SIZE,
                    " After new values, kr_solver_refresh renews the preconditioner.");
    if (*result->tried)
        append_text(message, MESSAGE_SIZE, " Also tried: %s.", result->tried);
    return failure;
}
