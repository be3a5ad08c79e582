/* The krait program: what its commands share. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include "command_line.h"

enum { EXIT_NOT_CONVERGED = 1, EXIT_ERROR = 2 };

struct program {
    int ranks;
    struct command_line line;
    kr_context *context;
    kr_problem problem; /* MATRIX */
    double load_seconds;
};

/* The commands return the exit status. */
int run_solve(struct program *program);
int run_info(struct program *program);
int run_bench(struct program *program);
int run_convert(struct program *program);

/* ---- Errors end the program, with one message. All ranks make these calls together. ---- */

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails if `status` is an error on any rank. */
void require(const struct program *program, kr_status status);

/* Zeroed memory. */
void *allocate(size_t count, size_t size);

/* A new string of both, with a blank between them. */
char *joined(const char *first, const char *second);

_Noreturn void finish(int exit_status);

/* One line on standard error, from rank 0. */
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* ---- Ranks ---- */

bool is_first_rank(void);
double largest_over_ranks(double value);

/* The time at which all ranks have finished their work so far, on the GPU too. */
double synchronized_time(const struct program *program);

#endif
