#include "tests/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* MPI leaks in its start and its end, so LeakSanitizer looks only at what lies between. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define FOR_LEAK_SANITIZER(call) call
#else
#define FOR_LEAK_SANITIZER(call)
#endif

enum { TEXT_SIZE = 1024, TEXT_BUFFERS = 8 };

struct fixture cpu_fixture = {.backend = "cpu", .memory = KR_HOST};
struct fixture cuda_fixture = {.backend = "cuda", .memory = KR_DEVICE};

int thread_support = MPI_THREAD_FUNNELED;

static char current_case[TEXT_SIZE];

const char *text(const char *format, ...)
{
    static char buffers[TEXT_BUFFERS][TEXT_SIZE];
    static unsigned next;
    char *buffer = buffers[next++ % TEXT_BUFFERS];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, TEXT_SIZE, format, arguments);
    va_end(arguments);
    return buffer;
}

void set_case(const char *description)
{
    snprintf(current_case, sizeof current_case, "%s", description);
}

const struct fixture *use(void **state)
{
    const struct fixture *f = *state;
    set_case("");
    if (!f->context)
        skip();
    return f;
}

const char *data_path(const char *name)
{
    const char *folder = getenv("KRAIT_TEST_DATA");
    const char *path = text("%s/%s", folder ? folder : "../shared", name);
    if (access(path, R_OK) != 0)
        skip();
    return path;
}

void check_status(const struct fixture *f, kr_status got, kr_status wanted, const char *words,
                  const char *file, int line)
{
    const char *message = kr_error(f->context);
    char on_first_rank[TEXT_SIZE] = "";
    snprintf(on_first_rank, sizeof on_first_rank, "%s", message);
    if (got == wanted && wanted != KR_OK)
        MPI_Bcast(on_first_rank, sizeof on_first_rank, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (got == wanted && strstr(message, words) && strcmp(message, on_first_rank) == 0)
        return;
    print_error("%s:%d: %s: rank %d got '%s' with \"%s\", and wanted '%s' with \"%s\"\n", file,
                line, current_case, f->rank, kr_status_name(got), message, kr_status_name(wanted),
                words);
    _fail(file, line);
}

void check_at_most(double value, double bound, const char *name, const char *file, int line)
{
    if (value <= bound)
        return;
    print_error("%s:%d: %s: %s is %g, above %g\n", file, line, current_case, name, value, bound);
    _fail(file, line);
}

static void open_fixture(struct fixture *f)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &f->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &f->ranks);
    f->thorough = f->ranks == 1 && !getenv("KRAIT_TEST_BRIEF");
    const char *only = getenv("KRAIT_TEST_BACKEND");
    if (only && strcmp(only, f->backend) != 0)
        return;
    if (kr_context_create(MPI_COMM_WORLD, text("backend=%s", f->backend), &f->context) == KR_OK)
        return;
    /* Only a GPU may be absent, and not if it was asked for. */
    if (only || f->memory == KR_HOST) {
        fprintf(stderr, "%s\n", kr_error(f->context));
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    kr_context_destroy(f->context);
    f->context = NULL;
}

int run_suite(const struct CMUnitTest *tests, size_t count, int argc, char **argv)
{
    int provided = 0;
    FOR_LEAK_SANITIZER(__lsan_disable());
    MPI_Init_thread(&argc, &argv, thread_support, &provided);
    FOR_LEAK_SANITIZER(__lsan_enable());
    open_fixture(&cpu_fixture);
    open_fixture(&cuda_fixture);
    /* A rank that left a test alone would hang the others, so there a failure ends the run. */
    if (cpu_fixture.ranks > 1)
        setenv("CMOCKA_TEST_ABORT", "1", 1);
    if (cpu_fixture.rank > 0 && !freopen("/dev/null", "w", stdout))
        return EXIT_FAILURE;
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    int failures = _cmocka_run_group_tests(argv[0], tests, count, NULL, NULL);
    kr_context_destroy(cuda_fixture.context);
    kr_context_destroy(cpu_fixture.context);
    FOR_LEAK_SANITIZER(__lsan_do_leak_check());
    MPI_Finalize();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
