/* Runs cmocka suites on any number of ranks and on both back ends. */
#ifndef KR_TESTS_HARNESS_H
#define KR_TESTS_HARNESS_H

#include <krait.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

/* What a test runs on. */
struct fixture {
    kr_context *context; /* on all ranks, with this back end as its default */
    const char *backend;
    kr_memory memory;
    int rank, ranks;
    bool thorough; /* run whole cross products and not samples: on one rank, unless KRAIT_TEST_BRIEF
                    */
};

extern struct fixture cpu_fixture, cuda_fixture;

/* Entries of a suite's table. The test starts with `const struct fixture *f = use(state)`. */
/* clang-format off */
#define ON_CPU(test) {#test " [cpu]", test, NULL, NULL, &cpu_fixture}
#define ON_GPU(test) {#test " [cuda]", test, NULL, NULL, &cuda_fixture}
/* clang-format on */
#define ON_BOTH_BACKENDS(test) ON_CPU(test), ON_GPU(test)

/* The test's fixture. Skips the test if its back end cannot run here. */
const struct fixture *use(void **state);

/* What the suite asks of MPI; main may raise it. */
extern int thread_support;

/* The body of a suite's main. argv[1], if given, is a wildcard pattern of the tests to run. */
#define RUN_SUITE(tests, argc, argv) run_suite(tests, sizeof(tests) / sizeof *(tests), argc, argv)
int run_suite(const struct CMUnitTest *tests, size_t count, int argc, char **argv);

/* Formats into one of a few buffers that are reused in turn. */
const char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says which case of a loop is running, for the message of a failed check below. */
void set_case(const char *description);

/* The path of a file in the outside data folder, KRAIT_TEST_DATA. Skips the test without it. */
const char *data_path(const char *name);

#define assert_ok(f, call) check_status(f, call, KR_OK, "", __FILE__, __LINE__)

/* The call returns `status` with `words` in its message, which is the same on every rank. */
#define assert_refused(f, call, status, words)                                                     \
    check_status(f, call, status, words, __FILE__, __LINE__)

/* Fails for NaN too. */
#define assert_at_most(value, bound) check_at_most(value, bound, #value, __FILE__, __LINE__)

void check_status(const struct fixture *f, kr_status got, kr_status wanted, const char *words,
                  const char *file, int line);
void check_at_most(double value, double bound, const char *name, const char *file, int line);

#endif
