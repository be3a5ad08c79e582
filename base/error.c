#include "base/error.h"

#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void set_error(kr_context *context, kr_status status, const char *format, ...)
{
    if (failed(context))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->failure.message, MESSAGE_SIZE, format, arguments);
    va_end(arguments);
    context->failure.status = status;
}

void clear_error(kr_context *context)
{
    context->failure.status = KR_OK;
    context->failure.message[0] = '\0';
    context->failure_voted = false;
}

kr_status set_failure_aside(kr_context *context)
{
    kr_status status = context->failure.status;
    context->failure.status = KR_OK;
    return status;
}

void restore_failure(kr_context *context, kr_status status)
{
    if (!failed(context))
        context->failure.status = status;
}

bool failed(const kr_context *context)
{
    return context->failure.status != KR_OK;
}

bool failure_is_shared(const kr_context *context)
{
    return context->failure_voted || (context->ranks == 1 && failed(context));
}

void append_text(char *text, size_t size, const char *format, ...)
{
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

bool all_well(kr_context *context)
{
    if (context->ranks == 1)
        return !failed(context);
    enum { FIRST_FAILED, ALL_FAILED, VOTES };
    int votes[VOTES] = {failed(context) ? context->rank : context->ranks, failed(context)};
    check_mpi(context, MPI_Allreduce(MPI_IN_PLACE, votes, VOTES, MPI_INT, MPI_MIN, context->comm));
    if (votes[FIRST_FAILED] == context->ranks)
        return !failed(context);
    check_mpi(context, MPI_Bcast(&context->failure, sizeof context->failure, MPI_BYTE,
                                 votes[FIRST_FAILED], context->comm));
    context->failure_voted = true;
    if (!votes[ALL_FAILED])
        append_text(context->failure.message, MESSAGE_SIZE, " (rank %d)", votes[FIRST_FAILED]);
    return false;
}

void check_mpi(kr_context *context, int code)
{
    if (code == MPI_SUCCESS)
        return;
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(code, text, &length);
    set_error(context, KR_ERROR_MPI, "MPI failed: %.*s", length, text);
}

bool require_argument(kr_context *context, const void *pointer, const char *name)
{
    if (!pointer)
        set_error(context, KR_ERROR_ARGUMENT, "%s is NULL", name);
    return pointer != NULL;
}

const char *kr_error(const kr_context *context)
{
    return context ? context->failure.message
                   : "there is no context: kr_context_create needs MPI to be running, an "
                     "intracommunicator and a little memory";
}

const char *kr_status_name(kr_status status)
{
    switch (status) {
    case KR_OK:
        return "converged";
    case KR_ITERATION_LIMIT:
        return "iteration limit";
    case KR_PRECISION_LIMIT:
        return "precision limit";
    case KR_STAGNATED:
        return "stagnated";
    case KR_DIVERGED:
        return "diverged";
    case KR_BREAKDOWN:
        return "breakdown";
    case KR_INDEFINITE:
        return "indefinite";
    case KR_NOT_HERMITIAN:
        return "not Hermitian";
    case KR_STOPPED:
        return "stopped";
    case KR_ERROR_ARGUMENT:
        return "invalid argument";
    case KR_ERROR_OPTION:
        return "invalid option";
    case KR_ERROR_FILE:
        return "file error";
    case KR_ERROR_MEMORY:
        return "out of memory";
    case KR_ERROR_PIVOT:
        return "bad pivot";
    case KR_ERROR_DEVICE:
        return "device error";
    case KR_ERROR_MPI:
        return "MPI error";
    case KR_ERROR_CALLBACK:
        return "callback failed";
    }
    return "unknown status";
}
