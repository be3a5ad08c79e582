/* Times each feature through the C interface, and counts the bytes that it cannot avoid moving: in
 * the back end's memory, and over the bus if the caller's arrays lie elsewhere. */
#include "bench/survey/case.h"

#include <stdlib.h>
#include <string.h>

/* The passes over a vector in a step of CG: two in the preconditioner, eight in the updates. */
enum { VECTOR_PASSES = 10 };

enum { MOST_ROWS_TO_ADD = 1000000 };

struct survey {
    const char *name;
    char *options;
    kr_memory memory; /* of the caller's arrays */
    kr_problem problem;
    kr_array row_start, row, column, value, x, y;
    kr_matrix *matrix, *made;
    kr_triangle *triangle;
    kr_solver *solver;
    kr_result result;
    double vector_bytes, value_bytes, csr_bytes, stored_bytes;
};

/* ---- The operations ---- */

static kr_matrix **anew(kr_matrix **matrix)
{
    kr_matrix_destroy(*matrix);
    *matrix = NULL;
    return matrix;
}

static kr_array first_column(kr_array vectors)
{
    vectors.columns = 1;
    return vectors;
}

static void from_csr(void *argument)
{
    struct survey *s = argument;
    must(kr_matrix_from_csr(s->problem.rows, s->problem.columns, s->row_start, s->column, s->value,
                            NULL, anew(&s->matrix)));
}

/* They are the transpose's, and so come column by column, and for other ranks too. */
static void from_triplets(void *argument)
{
    struct survey *s = argument;
    must(kr_matrix_from_triplets(s->problem.columns, s->problem.rows, s->column, s->row, s->value,
                                 NULL, anew(&s->made)));
}

static kr_array part_of(kr_array array, int64_t first, int64_t rows, int64_t columns)
{
    const char *data = (const char *)array.data + (size_t)first * kr_type_size(array.type);
    return kr_view_as(array.type, data, rows, columns, 1, rows);
}

/* Each row as an element of its own. */
static void by_rows(void *argument)
{
    struct survey *s = argument;
    const int64_t *start = s->row_start.data;
    kr_assembly *assembly = NULL;
    must(kr_assembly_create(s->problem.rows, s->problem.columns, s->value.type, NULL, &assembly));
    for (int64_t i = 0; i + 1 < s->row_start.rows; i++) {
        int64_t length = start[i + 1] - start[i];
        kr_assembly_add_matrix(assembly, part_of(s->row, start[i], length > 0, 1),
                               part_of(s->column, start[i], length, 1),
                               part_of(s->value, start[i], length > 0, length));
    }
    must(kr_assembly_finish(assembly, anew(&s->made), (kr_array){0}));
    kr_assembly_destroy(assembly);
}

static void copy_out(void *argument)
{
    const struct survey *s = argument;
    must(kr_matrix_get_csr(s->matrix, s->row_start, s->column, s->value, NULL));
}

static void multiply(void *argument)
{
    const struct survey *s = argument;
    run_product(&(struct product){s->matrix, first_column(s->x), first_column(s->y)});
}

static void multiply_many(void *argument)
{
    const struct survey *s = argument;
    run_product(&(struct product){s->matrix, s->x, s->y});
}

static void solve_lower(void *argument)
{
    const struct survey *s = argument;
    must(kr_triangle_solve(s->triangle, kr_real(1), first_column(s->x), first_column(s->y)));
}

static void add(void *argument)
{
    struct survey *s = argument;
    must(kr_matrix_sum(kr_real(1), s->matrix, kr_real(1), s->matrix, "format=csr", anew(&s->made)));
}

static void square(void *argument)
{
    struct survey *s = argument;
    must(kr_matrix_product(s->matrix, s->matrix, "format=csr", anew(&s->made)));
}

static void set_up(void *argument)
{
    struct survey *s = argument;
    kr_solver_destroy(s->solver);
    must(kr_solver_create(s->matrix, s->options, &s->solver));
}

static void solve(void *argument)
{
    struct survey *s = argument;
    must(kr_solve(s->solver, first_column(s->x), first_column(s->y), &s->result));
}

static void refresh(void *argument)
{
    const struct survey *s = argument;
    must(kr_matrix_set_values(s->matrix, s->value));
    must(kr_solver_refresh(s->solver));
}

/* ---- Their bytes ---- */

static double over_ranks(double bytes)
{
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return bytes;
}

static double bytes_of(kr_array array)
{
    return over_ranks((double)array.rows * (double)kr_type_size(array.type));
}

static double held_bytes(const kr_matrix *matrix)
{
    return over_ranks((double)kr_matrix_describe(matrix).bytes);
}

/* The sum of the last column of the description's table of phases. */
static double solver_bytes(kr_solver *solver)
{
    const char *line = strstr(kr_solver_describe(solver), "MB held\n");
    if (!line)
        give_up("the solver's description has no table of memory");
    double megabytes = 0;
    for (const char *end = strchr(line, '\n'); (end = strchr(end + 1, '\n'));)
        megabytes += strtod(memrchr(line, ' ', (size_t)(end - line)), NULL);
    return over_ranks(1e6 * megabytes);
}

static void time_it(struct survey *s, const char *operation, work *call)
{
    record(s->name, operation, brief_seconds(call, s));
}

/* `own` are Krait's bytes, and `callers` those of the arrays that are passed. */
static void count(const struct survey *s, const char *operation, double own, double callers)
{
    record(s->name, text("%s.bytes", operation), own + callers);
    record(s->name, text("%s.bus_bytes", operation), s->memory == bench.memory ? 0 : callers);
}

/* ---- A case ---- */

static kr_array for_caller(const struct survey *s, kr_array array)
{
    kr_array copy = copy_to(s->memory, array);
    release(array);
    return copy;
}

static kr_array rows_of_entries(const struct survey *s)
{
    kr_layout_info rows = kr_layout_describe(s->problem.rows);
    kr_array row_start = copy_to(KR_HOST, s->row_start);
    const int64_t *start = row_start.data;
    kr_array row;
    must(kr_array_create(bench.context, KR_HOST, KR_INT32, s->column.rows, 1, &row));
#pragma omp parallel for
    for (int64_t i = 0; i < rows.local_size; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++)
            ((int *)row.data)[k] = (int)(rows.first + i);
    release(row_start);
    return s->memory == KR_HOST ? row : for_caller(s, row);
}

static void prepare(struct survey *s)
{
    kr_problem *p = &s->problem;
    kr_array *loaded[] = {&p->row_start, &p->column, &p->value};
    kr_array *own[] = {&s->row_start, &s->column, &s->value};
    for (int i = 0; i < 3; i++) {
        *own[i] = s->memory == bench.memory ? *loaded[i] : for_caller(s, *loaded[i]);
        *loaded[i] = (kr_array){0};
        s->csr_bytes += bytes_of(*own[i]);
    }
    int64_t rows = s->row_start.rows - 1;
    s->row = rows_of_entries(s);
    s->x = for_caller(s, random_vectors(s->value.type, rows, MANY_VECTORS));
    s->y = copy_to(s->memory, s->x);
    s->vector_bytes = bytes_of(s->x);
    s->value_bytes = bytes_of(s->value);
}

static void survey_assembly(struct survey *s)
{
    time_it(s, "csr", from_csr);
    count(s, "csr", held_bytes(s->matrix), s->csr_bytes);
    time_it(s, "triplets", from_triplets);
    count(s, "triplets", held_bytes(s->made), s->value_bytes + 2 * bytes_of(s->row));
    if (s->memory == KR_HOST &&
        kr_layout_describe(s->problem.rows).global_size <= MOST_ROWS_TO_ADD) {
        time_it(s, "by_rows", by_rows);
        count(s, "by_rows", held_bytes(s->made), s->csr_bytes);
    }
    time_it(s, "copy_out", copy_out);
    count(s, "copy_out", held_bytes(s->matrix), s->csr_bytes);
}

static void survey_kernels(struct survey *s, bool squares)
{
    time_it(s, "multiply", multiply);
    count(s, "multiply", s->stored_bytes, 2 * s->vector_bytes);
    time_it(s, "multiply_many", multiply_many);
    count(s, "multiply_many", s->stored_bytes, 2 * MANY_VECTORS * s->vector_bytes);
    must(kr_triangle_create(s->matrix, NULL, &s->triangle));
    time_it(s, "solve_lower", solve_lower);
    count(s, "solve_lower", s->csr_bytes / 2, 2 * s->vector_bytes);
    kr_triangle_destroy(s->triangle);
    time_it(s, "add", add);
    count(s, "add", 2 * s->csr_bytes + held_bytes(s->made), 0);
    if (squares) {
        time_it(s, "square", square);
        count(s, "square", 2 * s->csr_bytes + held_bytes(s->made), 0);
    }
    kr_matrix_destroy(s->made);
}

/* A step reads the matrix, and once more for any preconditioner but Jacobi. BiCGStab's is two. */
static void survey_solver(struct survey *s)
{
    if (s->problem.coordinates.columns > 0)
        must(kr_matrix_set_coordinates(s->matrix, s->problem.coordinates));
    time_it(s, "set_up", set_up);
    time_it(s, "solve", solve);
    double steps = s->result.iterations * (strcmp(s->result.method, "bicgstab") == 0 ? 2 : 1);
    double held = solver_bytes(s->solver);
    count(s, "set_up", s->stored_bytes + held, 0);
    double reads = strcmp(s->result.prec, "jacobi") == 0 ? 1 : 2;
    count(s, "solve", steps * (reads * s->stored_bytes + (2 + VECTOR_PASSES) * s->vector_bytes),
          2 * s->vector_bytes);
    say("%s solver %s+%s\n", s->name, s->result.method, s->result.prec);
    record(s->name, "iterations", s->result.iterations);
    record(s->name, "memory", held_bytes(s->matrix) + held);
    time_it(s, "refresh", refresh);
    count(s, "refresh", s->stored_bytes + held, s->value_bytes);
    kr_solver_destroy(s->solver);
}

static void survey(const char *name, kr_memory memory)
{
    struct survey s = {name, solver_options_of(name), memory, load_case(name)};
    bool squares = is_worth_squaring(&s.problem);
    record(name, "rows", (double)kr_layout_describe(s.problem.rows).global_size);
    prepare(&s);
    from_csr(&s);
    s.stored_bytes = product_bytes(s.matrix) - 2 * s.vector_bytes;
    if (!*s.options) {
        survey_assembly(&s);
        survey_kernels(&s, squares);
    }
    survey_solver(&s);
    free(s.options);
    kr_matrix_destroy(s.matrix);
    const kr_array arrays[] = {s.row_start, s.row, s.column, s.value, s.x, s.y};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        release(arrays[i]);
    kr_problem_destroy(&s.problem);
}

int main(int argc, char **argv)
{
    bench_start(argc, argv, NULL, "--backend=cpu --arrays=host mesh:46");
    if (bench.memory == KR_HOST && bench.ranks == 1)
        record("machine", "cpu_bandwidth", triad_bandwidth());
    for (char **name = bench.problems; *name; name++)
        survey(*name, strcmp(flag("arrays"), "device") == 0 ? KR_DEVICE : KR_HOST);
    return bench_finish();
}
