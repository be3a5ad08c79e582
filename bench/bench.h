/* What the benchmarks share: the command line, problems, timing, checks and the table of results.
 * Any failure ends the program with a message. docs/benchmarks.md says how to add one. */
#ifndef KR_BENCH_H
#define KR_BENCH_H

#include <krait.h>

#include <stdbool.h>

/* ---- The run ---- */

extern struct bench {
    kr_context *context;
    kr_memory memory; /* of the back end */
    int rank, ranks;
    char **problems; /* ends with NULL */
} bench;

/* Starts MPI and Krait on "cpu" or "cuda", or with NULL on the one that --backend names. `defaults`
 * is a command line, such as "--type=auto poisson7:64 mesh:40": its flags are the only ones that
 * the program takes, and its problems run if the user names none. With no GPU, a "cuda" program
 * exits with status 77. */
void bench_start(int argc, char **argv, const char *backend, const char *defaults);

/* The value of --name. */
const char *flag(const char *name);

/* Returns main's status, which is a failure if any results disagreed. */
int bench_finish(void);

_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Gives up, with Krait's message, unless the status is KR_OK. */
void must(kr_status status);

/* printf on the first rank, flushed. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Formats into one of a few buffers that are reused in turn. */
const char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* ---- Data ---- */

/* Zeroed host memory, for free. */
void *allocate(int64_t count, size_t size);

/* A file or model problem, in the back end's memory. `type` is a value of the option type. */
kr_problem load_problem(const char *source, const char *type);

/* A source without its folders. */
const char *short_name(const char *source);

kr_matrix *matrix_of(const kr_problem *problem, const char *options);

/* Such as "half dia". */
const char *storage_name(const kr_matrix *matrix);

/* What one product must move on all ranks: the stored matrix, x and y, each once. */
double product_bytes(const kr_matrix *matrix);

/* Vectors stored by columns in the back end's memory: zeros, or fixed values in (-1, 1). */
kr_array zero_vectors(kr_type type, int64_t rows, int64_t columns);
kr_array random_vectors(kr_type type, int64_t rows, int64_t columns);

/* A copy, stored by columns. */
kr_array copy_to(kr_memory memory, kr_array array);

/* Frees an array from the three calls above. */
void release(kr_array array);

/* ---- Checks ---- */

/* What rounding may cost a product in this type. */
double tolerance(kr_type type);

/* |got - wanted| / |wanted| over all ranks, in the Frobenius norm. */
double distance(kr_array got, kr_array wanted);

/* Says so, and makes the run fail at its end, unless value <= bound. */
void check_at_most(const char *what, double value, double bound);
void check_agreement(const char *what, kr_array got, kr_array wanted, double bound);

/* ---- Timing ---- */

typedef void work(void *argument);

/* Times `calls` calls in a row. */
typedef double stopwatch(work *call, void *argument, int calls);

/* Wall time on the slowest rank, from an idle device to an idle device. */
stopwatch wall_time;

/* The seconds of one call: the median of several batches, after a warm-up. */
double median_seconds(stopwatch *watch, work *call, void *argument);

/* y = A x, as work to time. */
struct product {
    kr_matrix *matrix;
    kr_array x, y;
};
work run_product;

/* With a random x. */
struct product product_create(const kr_problem *problem, const char *options);
void product_destroy(struct product product);

/* Bytes a second that a[i] = b[i] + s c[i] moves in main memory, on all ranks and cores. */
double triad_bandwidth(void);

/* ---- Results ---- */

#define NO_TARGET 0.0

/* One operation, timed on several problems. Set the first field or two, and zero the rest. */
struct series {
    const char *operation;
    double mean_target; /* for the geometric mean of the ratios */
    int count;
    double log_sum, least;
};

/* Prints a row: both times, how many times faster Krait is, whether that meets the target, and a
 * note. */
void report(struct series *series, const char *problem, double seconds, double peer_seconds,
            double target, const char *note);

/* Prints the geometric mean and the least of the ratios. */
void summarize(const struct series *series);

#endif
