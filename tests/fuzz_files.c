/* A libFuzzer target for the file readers. An input is read as a matrix and as vectors. What is
 * accepted must be well formed, and what is not must say why. */
#include "base/context.h"
#include "tests/fuzz.h"

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static kr_context *context;
static kr_layout *three_rows;
static int file;
static char path[32];

/* Large arrays are mapped, which the sanitizer's limit on allocations does not cover. */
static size_t little_memory(struct device *device)
{
    (void)device;
    return (size_t)64 << 20;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    MPI_Init(argc, argv);
    expect(kr_context_create(MPI_COMM_SELF, "backend=cpu threads=1", &context) == KR_OK);
    expect(kr_layout_contiguous(context, 3, &three_rows) == KR_OK);
    static struct backend small;
    struct device *device = context_device(context, BACKEND_CPU);
    small = *device->backend;
    small.available_bytes = little_memory;
    device->backend = &small;
    file = memfd_create("input", 0);
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    return 0;
}

static void check_finite(kr_array array)
{
    size_t parts = (size_t)(array.rows * array.columns) * kr_type_size(array.type) / sizeof(double);
    for (size_t k = 0; k < parts; k++)
        expect(isfinite(((const double *)array.data)[k]));
}

static void check_rows(const kr_problem *problem)
{
    const int64_t *start = problem->row_start.data;
    int64_t rows = problem->row_start.rows - 1;
    expect(start[0] == 0 && start[rows] == problem->value.rows);
    for (int64_t i = 0; i < rows && problem->column.type == KR_INT32; i++) {
        const int32_t *column = problem->column.data;
        expect(start[i] <= start[i + 1]);
        for (int64_t k = start[i]; k < start[i + 1]; k++)
            expect(column[k] > (k > start[i] ? column[k - 1] : -1) &&
                   column[k] < kr_layout_describe(problem->columns).global_size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    expect(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    kr_problem problem;
    if (accepted(context, kr_problem_load(context, path, NULL, &problem))) {
        check_rows(&problem);
        check_finite(problem.value);
        check_finite(problem.rhs);
        kr_problem_destroy(&problem);
    }
    kr_array vectors;
    if (accepted(context, kr_vector_load(three_rows, path, &vectors))) {
        check_finite(vectors);
        kr_array_destroy(context, &vectors);
    }
    return 0;
}
