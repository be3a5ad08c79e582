#include "program.h"

#include "text.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_SIZE = 2048 };

static int own_rank(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

bool is_first_rank(void)
{
    return own_rank() == 0;
}

static void print_message(const char *message)
{
    fflush(stdout);
    fputs("krait: ", stderr);
    print_text(stderr, message, FOR_TERMINAL);
    fputc('\n', stderr);
}

__attribute__((format(printf, 1, 0))) static void print_from_first_rank(const char *format,
                                                                        va_list arguments)
{
    char message[MESSAGE_SIZE];
    vsnprintf(message, sizeof message, format, arguments);
    if (is_first_rank())
        print_message(message);
}

void warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_from_first_rank(format, arguments);
    va_end(arguments);
}

void finish(int exit_status)
{
    if (fflush(stdout) != 0 || ferror(stdout)) {
        warn("cannot write to standard output: %s", strerror(errno));
        exit_status = EXIT_ERROR;
    }
    MPI_Allreduce(MPI_IN_PLACE, &exit_status, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    MPI_Finalize();
    exit(exit_status);
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_from_first_rank(format, arguments);
    va_end(arguments);
    finish(EXIT_ERROR);
}

/* The lowest rank that has failed gives its message. */
static void fail_if_any(bool failed, const char *message)
{
    int first = failed ? own_rank() : INT_MAX;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == own_rank())
        print_message(message);
    if (failed || first != INT_MAX)
        finish(EXIT_ERROR);
}

void require(const struct program *program, kr_status status)
{
    fail_if_any(status < 0, kr_error(program->context));
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    fail_if_any(!memory, "out of host memory");
    return memory;
}

char *joined(const char *first, const char *second)
{
    size_t size = strlen(first) + strlen(second) + 2;
    char *text = allocate(size, 1);
    snprintf(text, size, "%s%s%s", first, *second ? " " : "", second);
    return text;
}

double largest_over_ranks(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

double synchronized_time(const struct program *program)
{
    require(program, kr_synchronize(program->context));
    return MPI_Wtime();
}
