/* Triangular solves against the dense reference, their pivots and their refusals. */
#include "tests/reference.h"

static const char *const formats[] = {"csr", "ell", "hll", "dia", "hdia", "auto"};
static const char *const schedules[] = {"levels", "runs"};
static const char *const op_names[] = {"plain", "transpose", "conjugate_transpose"};

enum { FORMATS = sizeof formats / sizeof *formats, VARIANTS = 12 };

struct variant {
    bool upper, unit;
    kr_operation op;
};

static struct variant variant_number(int number)
{
    return (struct variant){number % 2, number / 2 % 2, (kr_operation)(number / 4)};
}

static int schedules_of(const struct fixture *f)
{
    return f->memory == KR_HOST ? 2 : 1;
}

static const char *options_for(struct variant v, int schedule)
{
    return text("part=%s diagonal=%s op=%s schedule=%s", v.upper ? "upper" : "lower",
                v.unit ? "unit" : "stored", op_names[v.op], schedules[schedule]);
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

/* Solves into another array, and then in place. */
static void check_solves(const struct fixture *f, kr_triangle *triangle, struct reference a,
                         struct variant v, kr_type type, int columns)
{
    uint64_t seed = 3;
    double complex alpha = random_value(type, &seed);
    kr_layout_info own = own_rows(f, a.rows);
    struct reference b = reference_random(a.rows, columns, 1, type, 4);
    kr_array bs = to_vectors(f, b, type);
    kr_array xs = to_vectors(f, b, type);
    for (int k = 0; k < a.rows * columns; k++)
        b.value[k] *= alpha;
    substitute(a, v, (int)own.first, (int)own.local_size, b);

    assert_ok(f, kr_triangle_solve(triangle, as_coefficient(alpha), bs, xs));
    assert_own_rows(f, xs, b, (int)own.first);
    assert_ok(f, kr_triangle_solve(triangle, as_coefficient(alpha), bs, bs));
    assert_own_rows(f, bs, b, (int)own.first);
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &bs);
    reference_destroy(&b);
}

static void check_variant(const struct fixture *f, kr_matrix *matrix, struct reference a,
                          struct variant v, int schedule, int columns)
{
    kr_matrix_info info = kr_matrix_describe(matrix);
    set_case(text("%s %s %s, %d columns", kr_type_name(info.type), info.format,
                  options_for(v, schedule), columns));
    kr_triangle *triangle = NULL;
    assert_ok(f, kr_triangle_create(matrix, options_for(v, schedule), &triangle));
    check_solves(f, triangle, a, v, info.type, columns);
    kr_triangle_destroy(triangle);
}

/* One rank takes the whole cross product, and several take a share of it that has every value. */
static void solves_in_every_format(void **state)
{
    const struct fixture *f = use(state);
    int stride = f->ranks == 1 ? 1 : 13;
    int count = 0;
    for (int t = 0; t < 4; t++) {
        struct reference a = solvable_matrix(132, 0.06, scalar_types[t]);
        for (int i = 0; i < FORMATS; i++) {
            kr_matrix *matrix = to_matrix(f, a, scalar_types[t], text("format=%s", formats[i]));
            for (int k = 0; k < VARIANTS * schedules_of(f); k++)
                if (count++ % stride == 0)
                    check_variant(f, matrix, a, variant_number(k % VARIANTS), k / VARIANTS,
                                  1 + (i + k / 3) % 2);
            kr_matrix_destroy(matrix);
        }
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
        check_variant(f, matrix, a, variant_number(k), k / 3 % schedules_of(f), 1);
    kr_matrix_destroy(matrix);
    reference_destroy(&a);
}

static void assert_zero_pivot(const struct fixture *f, struct reference a, const char *words)
{
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    for (int k = 0; k < VARIANTS; k++) {
        struct variant v = variant_number(k);
        kr_triangle *triangle = NULL;
        set_case(options_for(v, k / 3 % schedules_of(f)));
        assert_refused(
            f, kr_triangle_create(matrix, options_for(v, k / 3 % schedules_of(f)), &triangle),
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
    a.stored[90 * 100 + 90] = false;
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
    if (f->memory == KR_DEVICE)
        assert_refused(f, kr_triangle_create(matrix, "schedule=runs", &triangle), KR_ERROR_OPTION,
                       "backend=cpu");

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
    check_solves(f, triangle, a, variant_number(0), KR_DOUBLE, 0);
    check_solves(f, triangle, a, variant_number(0), KR_DOUBLE, 1);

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
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(solves_in_every_format), ON_BOTH_BACKENDS(solves_with_a_hermitian_matrix),
        ON_BOTH_BACKENDS(names_the_first_zero_pivot), ON_BOTH_BACKENDS(refuses_bad_arguments)};
    return RUN_SUITE(tests, argc, argv);
}
