/* Triangular solves against the dense reference, their pivots and their refusals. */
#include "tests/reference.h"

#include <math.h>
#include <stdlib.h>

static const char *const formats[] = {"csr", "ell", "hll", "dia", "hdia", "auto", "bsr"};
static const char *const op_names[] = {"plain", "transpose", "conjugate_transpose"};

enum { FORMATS = sizeof formats / sizeof *formats, VARIANTS = 12 };

struct variant {
    bool upper, unit;
    kr_operation op;
    bool conjugated_b;
};

static struct variant variant_number(int number)
{
    return (struct variant){number % 2, number / 2 % 2, (kr_operation)(number / 4),
                            number % 5 == 1};
}

static int schedules_of(const struct fixture *f)
{
    return f->memory == KR_HOST ? 2 : 3;
}

static const char *schedule_name(const struct fixture *f, int number)
{
    static const char *const names[][3] = {
        [KR_HOST] = {"levels", "runs"}, [KR_DEVICE] = {"levels", "polling", "narrow"}};
    return names[f->memory][number % schedules_of(f)];
}

static const char *options_for(const struct fixture *f, struct variant v, int schedule)
{
    return text("part=%s diagonal=%s op=%s rhs=%s schedule=%s columns=8",
                v.upper ? "upper" : "lower", v.unit ? "unit" : "stored", op_names[v.op],
                v.conjugated_b ? "conjugated" : "plain", schedule_name(f, schedule));
}

static kr_scalar as_coefficient(double complex value)
{
    return kr_complex(creal(value), cimag(value));
}

/* Both triangles are well conditioned with either diagonal. One row and one column are full. */
static struct reference solvable_matrix(int size, double density, kr_type type)
{
    struct reference a = reference_random(size, size, density, type, 1);
    uint64_t seed = 2;
    for (int i = 0; i < size; i++) {
        reference_set(a, i, size / 8, random_value(type, &seed));
        reference_set(a, size - 9, i, random_value(type, &seed));
    }
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++)
            if (i == j)
                reference_set(a, i, j, 2 + random_value(type, &seed));
            else if (reference_has(a, i, j))
                reference_set(a, i, j, reference_at(a, i, j) / 8);
    return a;
}

static void drop(struct reference a, int row, int column)
{
    reference_set(a, row, column, 0);
    a.stored[row * a.columns + column] = false;
}

/* Substitution with op of the chosen triangle of this rank's diagonal block, in those rows of x. */
static void substitute(struct reference a, struct variant v, int first, int rows,
                       struct reference x)
{
    struct reference t = reference_op(a, v.op);
    bool backward = v.upper == (v.op == KR_PLAIN);
    for (int column = 0; column < x.columns; column++)
        for (int step = 0; step < rows; step++) {
            int i = first + (backward ? rows - 1 - step : step);
            double complex sum = reference_at(x, i, column);
            for (int j = backward ? i + 1 : first; j < (backward ? first + rows : i); j++)
                sum -= reference_at(t, i, j) * reference_at(x, j, column);
            reference_set(x, i, column, v.unit ? sum : sum / reference_at(t, i, i));
        }
    reference_destroy(&t);
}

/* Compares this rank's rows of a solution with those of the reference. */
static void assert_own_rows(const struct fixture *f, kr_array x, struct reference wanted, int first)
{
    kr_array host = host_array(f, x.type, x.rows, x.columns);
    assert_ok(f, kr_array_copy(f->context, x, host));
    for (int i = 0; i < x.rows; i++)
        for (int j = 0; j < x.columns; j++)
            assert_at_most(cabs(array_at(host, i, j) - reference_at(wanted, first + i, j)),
                           tolerance(x.type));
    kr_array_destroy(f->context, &host);
}

static kr_layout_info own_rows(const struct fixture *f, int size)
{
    kr_layout *layout = test_layout(f, size);
    kr_layout_info info = kr_layout_describe(layout);
    kr_layout_destroy(layout);
    return info;
}

/* Replaces vectors with a copy that is stored by rows, with a gap after each. */
static kr_array by_rows(const struct fixture *f, kr_array vectors)
{
    kr_array room;
    assert_ok(f, kr_array_create(f->context, f->memory, vectors.type, vectors.columns + 1,
                                 vectors.rows, &room));
    kr_array copy = kr_view_as(room.type, room.data, vectors.rows, vectors.columns, room.rows, 1);
    assert_ok(f, kr_array_copy(f->context, vectors, copy));
    kr_array_destroy(f->context, &vectors);
    return copy;
}

enum { B_BY_ROWS = 1, X_BY_ROWS = 2 };

/* Solves into another array, and then in place. */
static void check_solves(const struct fixture *f, kr_triangle *triangle, struct reference a,
                         struct variant v, kr_type type, int columns, int layout)
{
    uint64_t seed = 3;
    double complex alpha = random_value(type, &seed);
    kr_layout_info own = own_rows(f, a.rows);
    struct reference b = reference_random(a.rows, columns, 1, type, 4);
    kr_array bs = to_vectors(f, b, type);
    kr_array xs = to_vectors(f, b, type);
    bs = layout & B_BY_ROWS ? by_rows(f, bs) : bs;
    xs = layout & X_BY_ROWS ? by_rows(f, xs) : xs;
    for (int k = 0; k < a.rows * columns; k++)
        b.value[k] = alpha * (v.conjugated_b ? conj(b.value[k]) : b.value[k]);
    substitute(a, v, (int)own.first, (int)own.local_size, b);

    assert_ok(f, kr_triangle_solve(triangle, as_coefficient(alpha), bs, xs));
    assert_own_rows(f, xs, b, (int)own.first);
    assert_ok(f, kr_triangle_solve(triangle, as_coefficient(alpha), bs, bs));
    assert_own_rows(f, bs, b, (int)own.first);
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &bs);
    reference_destroy(&b);
}

/* `number` picks the columns and their layout. */
static void check_variant(const struct fixture *f, kr_matrix *matrix, struct reference a,
                          struct variant v, int schedule, int number)
{
    int columns = (int[]){1, 3, 1, 11, 9}[number % 5];
    int layout = (int[]){0, 3, 0, 1, 0, 2, 3}[number % 7];
    kr_matrix_info info = kr_matrix_describe(matrix);
    set_case(text("%s %s %s, %d columns, layout %d", kr_type_name(info.type), info.format,
                  options_for(f, v, schedule), columns, layout));
    kr_triangle *triangle = NULL;
    assert_ok(f, kr_triangle_create(matrix, options_for(f, v, schedule), &triangle));
    check_solves(f, triangle, a, v, info.type, columns, layout);
    assert_string_equal(kr_triangle_describe(triangle).schedule, schedule_name(f, schedule));
    kr_triangle_destroy(triangle);
}

/* One rank takes the whole cross product, and several take a share of it that has every value. */
static void solves_in_every_format(void **state)
{
    const struct fixture *f = use(state);
    int stride = f->thorough ? 1 : 13;
    int count = 0;
    for (int t = 0; t < 4; t++) {
        struct reference a = solvable_matrix(132, 0.06, scalar_types[t]);
        for (int i = 0; i < FORMATS; i++) {
            kr_matrix *matrix = to_matrix(f, a, scalar_types[t], text("format=%s", formats[i]));
            for (int k = 0; k < VARIANTS * schedules_of(f); k++)
                if (count++ % stride == 0)
                    check_variant(f, matrix, a, variant_number(k % VARIANTS), k / VARIANTS, count);
            kr_matrix_destroy(matrix);
        }
        reference_destroy(&a);
    }
}

/* Sizes past 8 are swept as smaller blocks, or as rows. The test layout splits no block. */
static void solves_by_blocks(void **state)
{
    const struct fixture *f = use(state);
    const int sizes[][2] = {{2, 2}, {3, 3}, {4, 4}, {5, 5}, {6, 6},
                            {7, 7}, {8, 8}, {9, 3}, {11, 1}};
    for (int i = 0; i < (int)(sizeof sizes / sizeof *sizes); i++) {
        kr_type type = scalar_types[(i + f->ranks) % 4];
        int size = sizes[i][0];
        int nodes = f->ranks == 1 ? 21 : 2 * f->ranks * f->ranks;
        struct reference a = solvable_matrix(nodes * size, 0.2 / size / size, type);
        kr_matrix *matrix = to_matrix(f, a, type, text("format=bsr block_size=%d", size));
        kr_triangle *triangle = NULL;
        assert_ok(f, kr_triangle_create(matrix, NULL, &triangle));
        assert_int_equal(kr_triangle_describe(triangle).block_size, sizes[i][1]);
        kr_triangle_destroy(triangle);
        for (int k = i; k < i + (f->thorough ? VARIANTS * schedules_of(f) : 1); k++)
            check_variant(f, matrix, a, variant_number(k % VARIANTS), k / VARIANTS + i, k);
        kr_matrix_destroy(matrix);
        reference_destroy(&a);
    }
}

/* The zeros that pad a block do not carry a NaN to rows that do not need it. */
static void keeps_nan_from_the_rest_of_a_block(void **state)
{
    const struct fixture *f = use(state);
    int size = 8 * f->ranks * f->ranks;
    struct reference a = reference_create(size, size);
    struct reference b = reference_create(size, 1);
    for (int i = 0; i < size; i++) {
        reference_set(a, i, i, 2);
        reference_set(a, i, i % 2 ? 1 : i, 2);
        reference_set(b, i, 0, i % 2 ? 0 : i ? 2 : NAN);
    }
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, "format=bsr block_size=2");
    for (int schedule = 0; schedule < schedules_of(f); schedule++) {
        kr_triangle *triangle = NULL;
        kr_array x = to_vectors(f, b, KR_DOUBLE);
        assert_ok(
            f, kr_triangle_create(matrix, options_for(f, variant_number(0), schedule), &triangle));
        assert_ok(f, kr_triangle_solve(triangle, kr_real(1), x, x));
        struct reference got = from_vectors(f, x);
        assert_true(isnan(creal(reference_at(got, 0, 0))));
        for (int i = 1; i < size; i++)
            assert_true(reference_at(got, i, 0) == 1 - i % 2);
        reference_destroy(&got);
        kr_array_destroy(f->context, &x);
        kr_triangle_destroy(triangle);
    }
    kr_matrix_destroy(matrix);
    reference_destroy(&b);
    reference_destroy(&a);
}

static void set_values(const struct fixture *f, kr_matrix *matrix, struct reference a)
{
    kr_problem problem = to_problem(f, a, KR_DOUBLE);
    assert_ok(f, kr_matrix_set_values(matrix, problem.value));
    kr_problem_destroy(&problem);
}

static void follows_new_values(void **state)
{
    const struct fixture *f = use(state);
    for (int k = 0; k < schedules_of(f); k++) {
        struct variant v = variant_number(5 * k);
        v.unit = false;
        struct reference a = solvable_matrix(60, 0.1, KR_DOUBLE);
        kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, k ? "format=hll" : "format=csr");
        kr_triangle *triangle = NULL;
        assert_ok(f, kr_triangle_create(matrix, options_for(f, v, k), &triangle));
        for (int i = 0; i < a.rows * a.columns; i++)
            a.value[i] *= 1 + i % 2;
        set_values(f, matrix, a);
        check_solves(f, triangle, a, v, KR_DOUBLE, 1, 0);

        reference_set(a, 50, 50, 0);
        set_values(f, matrix, a);
        kr_array x = host_array(f, KR_DOUBLE, own_rows(f, a.rows).local_size, 1);
        assert_refused(f, kr_triangle_refresh(triangle), KR_ERROR_PIVOT, "row 51:");
        assert_refused(f, kr_triangle_solve(triangle, kr_real(1), x, x), KR_ERROR_PIVOT, "row 51:");
        kr_array_destroy(f->context, &x);

        reference_set(a, 50, 50, 3);
        set_values(f, matrix, a);
        assert_ok(f, kr_triangle_refresh(triangle));
        check_solves(f, triangle, a, v, KR_DOUBLE, 2, 0);
        kr_triangle_destroy(triangle);
        kr_matrix_destroy(matrix);
        reference_destroy(&a);
    }
}

/* Rows that share their offsets, some near and some far, and one row that breaks the rule. */
static void solves_with_diagonals(void **state)
{
    const struct fixture *f = use(state);
    const int offsets[][3] = {{1, 17, 40}, {1, 2, 16}, {15, 16, 33}, {20, 21, 50}};
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[(t + f->ranks) % 4];
        struct reference a = solvable_matrix(180, 1, type);
        for (int i = 0; i < a.rows; i++)
            for (int j = 0; j < a.columns; j++) {
                const int *kept = offsets[t];
                int d = abs(i - j);
                if (d != 0 && d != kept[0] && d != kept[1] && d != kept[2] && (i != 99 || d != 5))
                    drop(a, i, j);
            }
        kr_matrix *matrix = to_matrix(f, a, type, NULL);
        for (int k = 0; k < (f->thorough ? 3 * VARIANTS : 2); k++)
            check_variant(f, matrix, a, variant_number(k % VARIANTS), 1, k + t);
        kr_matrix_destroy(matrix);
        reference_destroy(&a);
    }
}

/* The diagonal formats keep one triangle of such a matrix, and the solve may want the other. */
static void solves_with_a_hermitian_matrix(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = solvable_matrix(72, 0.1, KR_COMPLEX_DOUBLE);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j <= i; j++)
            if (reference_has(a, i, j) || reference_has(a, j, i)) {
                double complex value = reference_at(a, i, j) + conj(reference_at(a, j, i));
                reference_set(a, i, j, value);
                reference_set(a, j, i, conj(value));
            }
    kr_matrix *matrix = to_matrix(f, a, KR_COMPLEX_DOUBLE, "format=dia");
    for (int k = 0; k < VARIANTS; k++)
        check_variant(f, matrix, a, variant_number(k), k / 3, k);
    kr_matrix_destroy(matrix);
    reference_destroy(&a);
}

static void assert_zero_pivot(const struct fixture *f, struct reference a, const char *words)
{
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    for (int k = 0; k < VARIANTS; k++) {
        struct variant v = variant_number(k);
        kr_triangle *triangle = NULL;
        set_case(options_for(f, v, k / 3));
        assert_refused(f, kr_triangle_create(matrix, options_for(f, v, k / 3), &triangle),
                       v.unit ? KR_OK : KR_ERROR_PIVOT, v.unit ? "" : words);
        assert_true((triangle != NULL) == v.unit);
        kr_triangle_destroy(triangle);
    }
    kr_matrix_destroy(matrix);
}

static void names_the_first_zero_pivot(void **state)
{
    const struct fixture *f = use(state);
    struct reference small = reference_from(2, 2, (double[]){3, 0, 1, 0});
    assert_zero_pivot(f, small, "zero pivot in row 2:");
    reference_destroy(&small);

    struct reference a = solvable_matrix(100, 0.05, KR_DOUBLE);
    drop(a, 90, 90);
    reference_set(a, 70, 70, 0);
    assert_zero_pivot(f, a, "zero pivot in row 71:");
    reference_set(a, 40, 40, 1e-320);
    assert_zero_pivot(f, a, "zero pivot in row 41:");
    reference_destroy(&a);
}

static void refuses_bad_arguments(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = solvable_matrix(20, 0.2, KR_DOUBLE);
    struct reference wide = reference_random(20, 24, 0.2, KR_DOUBLE, 1);
    struct reference b = reference_random(20, 3, 1, KR_DOUBLE, 1);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    kr_matrix *oblong = to_matrix(f, wide, KR_DOUBLE, NULL);
    kr_triangle *triangle = NULL;
    assert_int_equal(kr_triangle_create(NULL, NULL, &triangle), KR_ERROR_ARGUMENT);
    assert_refused(f, kr_triangle_create(matrix, NULL, NULL), KR_ERROR_ARGUMENT, "triangle");
    assert_refused(f, kr_triangle_create(oblong, NULL, &triangle), KR_ERROR_ARGUMENT,
                   "a triangular solve");
    assert_refused(f, kr_triangle_create(matrix, "part=left", &triangle), KR_ERROR_OPTION, "part");
    const char *foreign = f->memory == KR_HOST ? "schedule=narrow" : "schedule=runs";
    assert_refused(f, kr_triangle_create(matrix, foreign, &triangle), KR_ERROR_OPTION,
                   "is for backend=");
    assert_refused(f, kr_triangle_create(matrix, "columns=0", &triangle), KR_ERROR_OPTION,
                   "columns");

    assert_ok(f, kr_triangle_create(matrix, NULL, &triangle));
    kr_matrix_destroy(matrix);
    kr_array x = to_vectors(f, b, KR_DOUBLE);
    kr_array floats = to_vectors(f, b, KR_FLOAT);
    kr_array left = kr_view_columns((double *)x.data, x.rows, 2, x.rows);
    kr_array right = kr_view_columns((double *)x.data + x.rows, x.rows, 2, x.rows);
    kr_scalar one = kr_real(1);
    assert_int_equal(kr_triangle_solve(NULL, one, x, x), KR_ERROR_ARGUMENT);
    assert_refused(f, kr_triangle_solve(triangle, one, floats, x), KR_ERROR_ARGUMENT, "float");
    assert_refused(f, kr_triangle_solve(triangle, one, x, left), KR_ERROR_ARGUMENT, "columns");
    assert_refused(f, kr_triangle_solve(triangle, one, left, right), KR_ERROR_ARGUMENT, "overlap");
    assert_refused(f, kr_triangle_solve(triangle, kr_complex(0, 1), x, x), KR_ERROR_ARGUMENT,
                   "alpha");
    check_solves(f, triangle, a, variant_number(0), KR_DOUBLE, 0, 0);
    check_solves(f, triangle, a, variant_number(0), KR_DOUBLE, 1, 0);

    kr_array_destroy(f->context, &floats);
    kr_array_destroy(f->context, &x);
    kr_triangle_destroy(triangle);
    kr_matrix_destroy(oblong);
    reference_destroy(&b);
    reference_destroy(&wide);
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(solves_in_every_format),
                                       ON_BOTH_BACKENDS(solves_with_a_hermitian_matrix),
                                       ON_BOTH_BACKENDS(solves_with_diagonals),
                                       ON_BOTH_BACKENDS(solves_by_blocks),
                                       ON_BOTH_BACKENDS(keeps_nan_from_the_rest_of_a_block),
                                       ON_BOTH_BACKENDS(follows_new_values),
                                       ON_BOTH_BACKENDS(names_the_first_zero_pivot),
                                       ON_BOTH_BACKENDS(refuses_bad_arguments)};
    return RUN_SUITE(tests, argc, argv);
}
