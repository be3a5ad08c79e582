#include "tests/conformance.h"

#include <math.h>
#include <string.h>

/* The part of diagonal `offset` that lies in the rows from `begin` up to `end`, and its mirror. */
static void add_band(struct reference a, int offset, int begin, int end, enum mirror mirror,
                     kr_type type)
{
    uint64_t seed = (uint64_t)offset + 1;
    for (int i = begin; i < end && i < a.rows && i + offset < a.columns; i++) {
        double complex value = random_value(type, &seed) + (offset ? 0 : 16);
        double complex image = mirror == CONJUGATE ? conj(value) : value;
        if (i + offset < a.rows && i < a.columns)
            reference_set(a, i + offset, i,
                          mirror == UNRELATED ? random_value(type, &seed) : image);
        reference_set(a, i, i + offset, mirror == CONJUGATE && !offset ? creal(value) : value);
    }
}

struct reference banded(int rows, int columns, enum mirror mirror, kr_type type)
{
    struct reference a = reference_create(rows, columns);
    add_band(a, 0, 0, rows, mirror, type);
    add_band(a, 1, 0, rows, mirror, type);
    add_band(a, 7, 0, rows, mirror, type);
    add_band(a, 32, 40, 75, mirror, type);
    add_band(a, 45, 3, 4, mirror, type);
    add_band(a, columns - 5, 0, rows, mirror, type);
    return a;
}

/* ---- Products ---- */

static void assert_vectors(const struct fixture *f, kr_array vectors, struct reference wanted)
{
    struct reference got = from_vectors(f, vectors);
    assert_at_most(reference_distance(got, wanted), tolerance(vectors.type));
    reference_destroy(&got);
    reference_destroy(&wanted);
}

static struct reference all_nan(int rows, int columns)
{
    struct reference a = reference_create(rows, columns);
    for (int i = 0; i < rows * columns; i++)
        a.value[i] = NAN;
    return a;
}

void check_product(const struct fixture *f, struct reference a, kr_matrix *matrix, kr_operation op,
                   kr_memory memory)
{
    kr_type type = kr_matrix_describe(matrix).type;
    double complex alpha = random_value(type, &(uint64_t){4});
    kr_scalar alphas = kr_complex(creal(alpha), cimag(alpha));
    struct reference op_a = reference_op(a, op);
    struct reference x = reference_random(op_a.columns, 1, 1, type, 2);
    struct reference y = reference_random(op_a.rows, 1, 1, type, 3);
    struct reference nan = all_nan(op_a.rows, 1);
    kr_array xs = move_to(f, memory, to_vectors(f, x, type));
    kr_array ys = move_to(f, memory, to_vectors(f, y, type));
    kr_array zs = move_to(f, memory, to_vectors(f, nan, type));
    assert_ok(f, kr_multiply(matrix, op, alphas, xs, kr_real(0), zs, zs));
    assert_vectors(f, zs, reference_multiply(alpha, op_a, x, 0, y));
    assert_ok(f, kr_multiply(matrix, op, alphas, xs, kr_real(3), ys, zs));
    assert_vectors(f, zs, reference_multiply(alpha, op_a, x, 3, y));
    assert_ok(f, kr_multiply(matrix, op, kr_real(1), xs, kr_real(-2), ys, ys));
    assert_vectors(f, ys, reference_multiply(1, op_a, x, -2, y));
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &ys);
    kr_array_destroy(f->context, &zs);
    reference_destroy(&nan);
    reference_destroy(&y);
    reference_destroy(&x);
    reference_destroy(&op_a);
}

/* Vectors inside an array that has `gap` more elements in each of its rows or columns. */
struct panel {
    kr_array whole, view;
};

static struct panel to_panel(const struct fixture *f, struct reference vectors, kr_type type,
                             bool by_rows, int gap)
{
    kr_array packed = to_vectors(f, vectors, type);
    int64_t leading = (by_rows ? packed.columns : packed.rows) + gap;
    struct panel panel = {.view = packed};
    assert_ok(f, kr_array_create(f->context, f->memory, type, leading,
                                 by_rows ? packed.rows : packed.columns, &panel.whole));
    panel.view.data = panel.whole.data;
    panel.view.row_stride = by_rows ? leading : 1;
    panel.view.column_stride = by_rows ? 1 : leading;
    assert_ok(f, kr_array_copy(f->context, packed, panel.view));
    kr_array_destroy(f->context, &packed);
    return panel;
}

static void assert_gaps_untouched(const struct fixture *f, struct panel panel, int gap)
{
    kr_array host = move_to(f, KR_HOST, panel.whole);
    for (int64_t j = 0; j < host.columns; j++)
        for (int64_t i = host.rows - gap; i < host.rows; i++)
            assert_true(array_at(host, i, j) == 0);
    kr_array_destroy(f->context, &host);
}

struct panel_case {
    int columns, gap;
    bool x_by_rows, z_by_rows;
};

static void check_panel(const struct fixture *f, struct reference op_a, kr_matrix *matrix,
                        kr_operation op, struct panel_case c)
{
    kr_type type = kr_matrix_describe(matrix).type;
    struct reference x = reference_random(op_a.columns, c.columns, 1, type, 2);
    struct reference nan = all_nan(op_a.rows, c.columns);
    struct panel xs = to_panel(f, x, type, c.x_by_rows, c.gap);
    struct panel zs = to_panel(f, nan, type, c.z_by_rows, c.gap);
    kr_array three = host_array(f, type, 1, 1);
    array_set(three, 0, 0, 3);
    three = move_to(f, f->memory, three);
    kr_scalar held = kr_scalar_at(three.data);
    assert_ok(f, kr_multiply(matrix, op, held, xs.view, kr_real(0), zs.view, zs.view));
    assert_ok(f, kr_multiply(matrix, op, kr_real(-2), xs.view, held, zs.view, zs.view));
    assert_vectors(f, zs.view, reference_multiply(7, op_a, x, 0, nan));
    assert_gaps_untouched(f, zs, c.gap);
    kr_array_destroy(f->context, &three);
    kr_array_destroy(f->context, &xs.whole);
    reference_destroy(&nan);
    reference_destroy(&x);
}

void check_panels(const struct fixture *f, struct reference a, kr_matrix *matrix, kr_operation op)
{
    static const struct panel_case cases[] = {{8, 4, true, true},   {11, 3, false, false},
                                              {5, 2, true, false},  {1, 2, true, true},
                                              {0, 1, false, false}, {68, 0, true, true}};
    /* The first two are enough for the messages, and for a transpose, which is a plain matrix. */
    size_t count = f->thorough && op == KR_PLAIN ? sizeof cases / sizeof *cases : 2;
    struct reference op_a = reference_op(a, op);
    for (size_t i = 0; i < count; i++)
        check_panel(f, op_a, matrix, op, cases[i]);
    reference_destroy(&op_a);
}

void check_products(const struct fixture *f, struct reference a, kr_matrix *matrix)
{
    for (kr_operation op = KR_PLAIN; op <= KR_CONJUGATE_TRANSPOSE; op++) {
        check_product(f, a, matrix, op, f->memory);
        check_panels(f, a, matrix, op);
    }
}

/* ---- Solves ---- */

static void check_triangle(const struct fixture *f, struct reference a, kr_matrix *matrix,
                           bool upper)
{
    struct reference part = reference_create(a.rows, a.rows);
    for (int i = 0; i < a.rows; i++)
        for (int j = upper ? i : 0; j < (upper ? a.rows : i + 1); j++)
            reference_set(part, i, j, reference_at(a, i, j));
    kr_type type = kr_matrix_describe(matrix).type;
    struct reference x = reference_random(a.rows, 1, 1, type, 5);
    struct reference b = reference_multiply(1, part, x, 0, x);
    kr_array xs = to_vectors(f, b, type);
    kr_triangle *triangle = NULL;
    assert_ok(f, kr_triangle_create(matrix, upper ? "part=upper" : "part=lower", &triangle));
    assert_ok(f, kr_triangle_solve(triangle, kr_real(1), xs, xs));
    assert_vectors(f, xs, x);
    kr_triangle_destroy(triangle);
    kr_array_destroy(f->context, &xs);
    reference_destroy(&b);
    reference_destroy(&part);
}

static void check_solver(const struct fixture *f, struct reference a, kr_matrix *matrix,
                         const char *options)
{
    kr_type type = kr_matrix_describe(matrix).type;
    struct reference x = reference_random(a.rows, 1, 1, type, 6);
    struct reference b = reference_multiply(1, a, x, 0, x);
    kr_array bs = to_vectors(f, b, type);
    kr_array xs = to_vectors(f, b, type);
    kr_solver *solver = NULL;
    assert_ok(f, kr_solver_create(matrix, text("rtol=1e-4 maxit=8 %s", options), &solver));
    assert_ok(f, kr_solve(solver, bs, xs, NULL));
    struct reference got = from_vectors(f, xs);
    assert_at_most(reference_distance(got, x), 1e-3);
    kr_solver_destroy(solver);
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &bs);
    reference_destroy(&got);
    reference_destroy(&b);
    reference_destroy(&x);
}

void check_solves(const struct fixture *f, struct reference a, kr_matrix *matrix)
{
    check_solver(f, a, matrix, "method=bicgstab prec=jacobi");
    if (f->ranks > 1)
        return;
    check_solver(f, a, matrix, "method=gmres prec=ilu");
    check_triangle(f, a, matrix, false);
    check_triangle(f, a, matrix, true);
}

/* ---- The suite ---- */

static kr_matrix *in_format(const struct fixture *f, struct reference a, kr_type type,
                            const char *format)
{
    set_case(text("%d x %d %s %s", a.rows, a.columns, kr_type_name(type), format));
    kr_matrix *matrix = to_matrix(f, a, type, text("format=%s", format));
    if (strcmp(format, "auto") != 0)
        assert_string_equal(kr_matrix_describe(matrix).format, format);
    return matrix;
}

/* Takes over `a`. On several ranks one operation is taken, another for each call. */
static void check_shape(const struct fixture *f, struct reference a, kr_type type,
                        const char *format)
{
    static unsigned turn;
    kr_matrix *matrix = in_format(f, a, type, format);
    if (f->ranks == 1) {
        check_products(f, a, matrix);
    } else {
        kr_operation op = turn++ % (KR_CONJUGATE_TRANSPOSE + 1);
        check_product(f, a, matrix, op, f->memory);
        check_panels(f, a, matrix, op);
    }
    assert_matrix_equal(f, matrix, a, 0);
    kr_matrix_destroy(matrix);
    reference_destroy(&a);
}

/* The values keep their symmetry, change it, and then lose it. */
static void check_new_values(const struct fixture *f, kr_type type, const char *format)
{
    enum { SIZE = 90 };
    static const enum mirror mirrors[] = {EQUAL, EQUAL, CONJUGATE, UNRELATED};
    kr_matrix *matrix = NULL;
    for (int step = 0; step < 4; step++) {
        struct reference a = banded(SIZE, SIZE, mirrors[step], type);
        for (int k = 0; k < SIZE * SIZE; k++)
            a.value[k] *= 1 << step;
        if (!matrix)
            matrix = in_format(f, a, type, format);
        kr_problem problem = to_problem(f, a, type);
        assert_ok(f, kr_matrix_set_values(matrix, problem.value));
        check_product(f, a, matrix, step % 2 ? KR_PLAIN : KR_TRANSPOSE, f->memory);
        if (step == 3) {
            check_product(f, a, matrix, KR_TRANSPOSE, f->memory);
            check_solves(f, a, matrix);
        }
        kr_problem_destroy(&problem);
        reference_destroy(&a);
    }
    kr_matrix_destroy(matrix);
}

/* Only the rows with an entry in its column meet an infinite element of x. */
static void check_infinity(const struct fixture *f, const char *format, int columns)
{
    enum { SIZE = 200, INFINITE = 100 };
    struct reference a = reference_create(SIZE, SIZE);
    struct reference x = reference_create(SIZE, columns);
    for (int i = 0; i < SIZE; i++) {
        reference_set(a, i, i, 2);
        if (i % 3 == 0 && i > 0)
            reference_set(a, i, i - 1, 1);
        for (int j = 0; j < columns; j++)
            reference_set(x, i, j, i % INFINITE == 0 ? INFINITY : 1);
    }
    kr_matrix *matrix = in_format(f, a, KR_DOUBLE, format);
    kr_array xs = to_vectors(f, x, KR_DOUBLE);
    kr_array zs = to_vectors(f, x, KR_DOUBLE);
    assert_ok(f, kr_multiply(matrix, KR_PLAIN, kr_real(1), xs, kr_real(0), zs, zs));
    struct reference z = from_vectors(f, zs);
    for (int i = 0; i < SIZE; i++)
        assert_true(creal(reference_at(z, i, columns - 1)) ==
                    (i % INFINITE == 0 ? INFINITY : 2.0 + (i % 3 == 0)));
    kr_matrix_destroy(matrix);
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &zs);
    reference_destroy(&z);
    reference_destroy(&x);
    reference_destroy(&a);
}

void check_conformance(const struct fixture *f, const char *format)
{
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[t];
        if (!f->thorough && t != 1 + (f->ranks + (int)strlen(format)) % 3)
            continue;
        check_shape(f, reference_random(131, 97, 0.1, type, 1), type, format);
        check_shape(f, banded(t % 2 ? 70 : 150, t % 2 ? 150 : 70, UNRELATED, type), type, format);
        check_shape(f, banded(139, 139, EQUAL, type), type, format);
        check_shape(f, banded(128, 128, CONJUGATE, type), type, format);
        check_new_values(f, type, format);
    }
    check_shape(f, reference_create(0, 0), KR_DOUBLE, format);
    if (f->ranks == 1) {
        check_shape(f, reference_create(40, 0), KR_FLOAT, format);
        check_shape(f, reference_create(40, 33), KR_COMPLEX_DOUBLE, format);
    }
    check_infinity(f, format, 1);
    check_infinity(f, format, 2);
}
