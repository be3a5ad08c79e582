/* Matrices on lent arrays, against the dense reference. */
#include "tests/conformance.h"

#include <math.h>
#include <stdio.h>

/* The test layout of SIZE splits no block on up to 4 ranks. */
enum { SIZE = 216, BLOCK = 3 };
enum layout { CSR, BSR_BY_ROWS, BSR_BY_COLUMNS, ELL, DIA, LAYOUTS };

static const char *const format_names[] = {"csr", "bsr", "bsr", "ell", "dia"};

/* A caller's arrays of the rows from `first` up to `end`. `index` holds the columns, or DIA's
 * offsets. */
struct arrays {
    enum layout layout;
    int base, first, end;
    kr_array start, index, value;
};

static bool has_block(struct reference a, int block_row, int block_column, int size)
{
    bool found = false;
    for (int k = 0; k < size * size; k++)
        found |= reference_has(a, block_row * size + k / size, block_column * size + k % size);
    return found;
}

static void fill_block_rows(struct arrays *arrays, struct reference a, int size)
{
    int count = 0;
    array_set(arrays->start, 0, 0, arrays->base);
    for (int row = arrays->first / size; row < arrays->end / size; row++) {
        for (int column = 0; column < a.columns / size; column++) {
            if (!has_block(a, row, column, size))
                continue;
            for (int k = 0; k < size * size; k++) {
                int i = arrays->layout == BSR_BY_COLUMNS ? k % size : k / size;
                int j = arrays->layout == BSR_BY_COLUMNS ? k / size : k % size;
                array_set(arrays->value, count * size * size + k, 0,
                          reference_at(a, row * size + i, column * size + j));
            }
            array_set(arrays->index, count++, 0, column + arrays->base);
        }
        array_set(arrays->start, row - arrays->first / size + 1, 0, count + arrays->base);
    }
}

/* Even rows are padded with NaN in no column, and odd ones with zeros in the first column. */
static void fill_ell(struct arrays *arrays, struct reference a)
{
    for (int i = 0; i < arrays->end - arrays->first; i++) {
        int k = 0;
        for (int j = 0; j < a.columns; j++)
            if (reference_has(a, arrays->first + i, j)) {
                array_set(arrays->index, i, k, j + arrays->base);
                array_set(arrays->value, i, k++, reference_at(a, arrays->first + i, j));
            }
        for (; k < arrays->index.columns; k++) {
            array_set(arrays->index, i, k, i % 2 ? arrays->base : -1);
            array_set(arrays->value, i, k, i % 2 ? 0 : NAN);
        }
    }
}

/* The offsets fall, and what lies outside the matrix is NaN. */
static void fill_dia(struct arrays *arrays, struct reference a)
{
    int count = 0;
    for (int offset = a.columns - 1; offset > -a.rows; offset--) {
        bool used = false;
        for (int i = arrays->first; i < arrays->end; i++) {
            bool inside = i + offset >= 0 && i + offset < a.columns;
            used |= inside && reference_has(a, i, i + offset);
            array_set(arrays->value, i - arrays->first, count,
                      inside ? reference_at(a, i, i + offset) : NAN);
        }
        array_set(arrays->index, count, 0, offset);
        count += used;
    }
    arrays->index.rows = arrays->value.columns = count;
}

/* In host memory. The arrays of CSR and BSR have room to spare. */
static struct arrays to_arrays(const struct fixture *f, struct reference a, kr_type type,
                               enum layout layout, kr_type index_type, int base)
{
    enum { WIDTH = 16 };
    kr_layout *rows = test_layout(f, a.rows);
    kr_layout_info own = kr_layout_describe(rows);
    kr_layout_destroy(rows);
    struct arrays arrays = {layout, base, (int)own.first, (int)(own.first + own.local_size)};
    if (layout >= ELL) {
        arrays.index = host_array(f, index_type, own.local_size + WIDTH, layout == ELL ? WIDTH : 1);
        arrays.value = host_array(f, type, own.local_size + WIDTH, WIDTH);
        (layout == ELL ? fill_ell : fill_dia)(&arrays, a);
        return arrays;
    }
    int size = layout == CSR ? 1 : BLOCK;
    arrays.start = host_array(f, index_type, own.local_size / size + 1, 1);
    arrays.index = host_array(f, index_type, own.local_size * WIDTH, 1);
    arrays.value = host_array(f, type, arrays.index.rows * size * size, 1);
    fill_block_rows(&arrays, a, size);
    return arrays;
}

static void move_arrays(const struct fixture *f, struct arrays *arrays)
{
    arrays->index = move_to(f, f->memory, arrays->index);
    arrays->value = move_to(f, f->memory, arrays->value);
}

static void destroy_arrays(const struct fixture *f, struct arrays *arrays)
{
    kr_array_destroy(f->context, &arrays->start);
    kr_array_destroy(f->context, &arrays->index);
    kr_array_destroy(f->context, &arrays->value);
}

static kr_status lend(const struct fixture *f, struct reference a, struct arrays s,
                      kr_matrix **matrix)
{
    kr_layout *rows = test_layout(f, a.rows);
    kr_layout *columns = test_layout(f, a.columns);
    const char *options = text("index_base=%d", s.base);
    kr_status status = KR_OK;
    if (s.layout >= ELL)
        s.value.rows = s.end - s.first;
    if (s.layout == CSR) {
        status = kr_matrix_lend_csr(rows, columns, s.start, s.index, s.value, options, matrix);
    } else if (s.layout == ELL) {
        s.index.rows = s.value.rows;
        status = kr_matrix_lend_ell(rows, columns, s.index, s.value, options, matrix);
    } else if (s.layout == DIA) {
        status = kr_matrix_lend_dia(rows, columns, s.index, s.value, options, matrix);
    } else {
        status = kr_matrix_lend_bsr(rows, columns, BLOCK,
                                    s.layout == BSR_BY_ROWS ? KR_BY_ROWS : KR_BY_COLUMNS, s.start,
                                    s.index, s.value, options, matrix);
    }
    kr_layout_destroy(columns);
    kr_layout_destroy(rows);
    return status;
}

static const struct fixture *use_one_rank(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    return f;
}

static void change_lent_values(const struct fixture *f, struct reference a, struct arrays arrays,
                               kr_matrix *matrix)
{
    struct arrays changed =
        to_arrays(f, a, arrays.value.type, arrays.layout, arrays.index.type, arrays.base);
    assert_ok(f, kr_array_copy(f->context, changed.value, arrays.value));
    assert_ok(f, kr_matrix_values_changed(matrix));
    destroy_arrays(f, &changed);
}

static void check_loan(const struct fixture *f, kr_type type, enum layout layout, int variant)
{
    set_case(text("%s, layout %d, variant %d", kr_type_name(type), layout, variant));
    kr_type index_type = variant & 1 ? KR_INT64 : KR_INT32;
    struct reference a = banded(SIZE, variant == 1 ? 2 * SIZE : SIZE, UNRELATED, type);
    struct arrays arrays = to_arrays(f, a, type, layout, index_type, variant >> 1);
    move_arrays(f, &arrays);
    kr_matrix *matrix = NULL;
    assert_ok(f, lend(f, a, arrays, &matrix));
    assert_string_equal(kr_matrix_describe(matrix).format, format_names[layout]);
    check_product(f, a, matrix, KR_PLAIN, f->memory);
    check_panels(f, a, matrix, KR_PLAIN);
    if (f->ranks == 1)
        assert_at_most((double)kr_matrix_describe(matrix).bytes, 9 * SIZE);
    check_product(f, a, matrix, KR_TRANSPOSE, f->memory);

    for (int k = 0; k < a.rows * a.columns; k++)
        a.value[k] *= -2;
    change_lent_values(f, a, arrays, matrix);
    check_product(f, a, matrix, KR_PLAIN, f->memory);
    check_product(f, a, matrix, KR_CONJUGATE_TRANSPOSE, f->memory);
    check_panels(f, a, matrix, KR_TRANSPOSE);
    if (a.rows == a.columns)
        check_solves(f, a, matrix);
    kr_matrix_destroy(matrix);
    destroy_arrays(f, &arrays);
    reference_destroy(&a);
}

static void multiplies_and_solves_on_lent_arrays(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++)
        for (enum layout layout = CSR; layout < LAYOUTS; layout++)
            if (f->thorough || t == (f->ranks + (int)layout) % 4)
                check_loan(f, scalar_types[t], layout, (t + (int)layout + f->ranks / 2) % 4);
}

static struct reference solve_with(const struct fixture *f, kr_triangle *triangle,
                                   struct reference b, kr_type type)
{
    kr_array x = to_vectors(f, b, type);
    assert_ok(f, kr_triangle_solve(triangle, kr_real(2), x, x));
    struct reference solution = from_vectors(f, x);
    kr_array_destroy(f->context, &x);
    return solution;
}

/* The lent triangle solves as that of a copy of `a` does. */
static void assert_solves_alike(const struct fixture *f, kr_triangle *lent, struct reference a,
                                kr_type type, const char *options, int columns)
{
    kr_matrix *matrix = to_matrix(f, a, type, "format=csr");
    kr_triangle *copied = NULL;
    assert_ok(f, kr_triangle_create(matrix, options, &copied));
    struct reference b = reference_random(a.rows, columns, 1, type, 7);
    struct reference got = solve_with(f, lent, b, type);
    struct reference wanted = solve_with(f, copied, b, type);
    assert_at_most(reference_distance(got, wanted), tolerance(type));
    reference_destroy(&wanted);
    reference_destroy(&got);
    reference_destroy(&b);
    kr_triangle_destroy(copied);
    kr_matrix_destroy(matrix);
}

/* Some values start as zeros, and do not stay so. */
static void check_lent_triangle(const struct fixture *f, enum layout layout, int k)
{
    static const char *const ops[] = {"plain", "transpose", "conjugate_transpose"};
    static const char *const schedules[][3] = {
        [KR_HOST] = {"runs", "levels", "auto"}, [KR_DEVICE] = {"polling", "narrow", "levels"}};
    kr_type type = scalar_types[(k + k / 4 + (int)layout) % 4];
    bool unit = k % 5 == 4;
    char options[128];
    snprintf(options, sizeof options, "part=%s op=%s diagonal=%s schedule=%s",
             k % 2 ? "upper" : "lower", ops[k % 3], unit ? "unit" : "stored",
             schedules[f->memory][k / 6]);
    set_case(text("%s, layout %d, %s", kr_type_name(type), layout, options));
    struct reference a = banded(SIZE, SIZE, UNRELATED, type);
    struct reference first = reference_op(a, KR_PLAIN);
    for (int i = 0; i < SIZE * SIZE; i++) {
        a.value[i] /= i % (SIZE + 1) ? 8 : 1;
        first.value[i] = i % (SIZE + 1) && i / SIZE % 4 ? 0 : a.value[i];
    }
    struct arrays arrays =
        to_arrays(f, first, type, layout, k % 4 ? KR_INT32 : KR_INT64, k / 2 % 2);
    move_arrays(f, &arrays);
    kr_matrix *matrix = NULL;
    kr_triangle *triangle = NULL;
    assert_ok(f, lend(f, a, arrays, &matrix));
    int64_t bytes = kr_matrix_describe(matrix).bytes;
    assert_ok(f, kr_triangle_create(matrix, options, &triangle));
    assert_int_equal(kr_matrix_describe(matrix).bytes, bytes);
    assert_solves_alike(f, triangle, first, type, options, 1);
    change_lent_values(f, a, arrays, matrix);
    assert_solves_alike(f, triangle, a, type, options, k % 4 ? 6 : 1);
    reference_set(a, 150, 150, 0);
    change_lent_values(f, a, arrays, matrix);
    assert_refused(f, kr_triangle_refresh(triangle), unit ? KR_OK : KR_ERROR_PIVOT,
                   unit ? "" : "row 151:");
    kr_triangle_destroy(triangle);
    kr_matrix_destroy(matrix);
    destroy_arrays(f, &arrays);
    reference_destroy(&first);
    reference_destroy(&a);
}

static void solves_with_lent_triangles(void **state)
{
    enum { CASES = 18 };
    const struct fixture *f = use(state);
    for (enum layout layout = CSR; layout < LAYOUTS; layout++)
        for (int k = 0; k < CASES; k++)
            if (f->thorough || k == (5 * (int)layout + f->ranks) % CASES)
                check_lent_triangle(f, layout, k);
}

/* A full triangle has a hundred values in a row, and its analysis less than eight words. */
static void keeps_no_copy_of_a_triangle(void **state)
{
    const struct fixture *f = use_one_rank(state);
    struct reference a = reference_random(SIZE, SIZE, 1, KR_DOUBLE, 1);
    kr_problem p = to_problem(f, a, KR_DOUBLE);
    kr_matrix *matrix = NULL;
    kr_triangle *triangle = NULL;
    assert_ok(f,
              kr_matrix_lend_csr(p.rows, p.columns, p.row_start, p.column, p.value, NULL, &matrix));
    assert_ok(f, kr_triangle_create(matrix, "columns=1", &triangle));
    assert_at_most(
        (double)(kr_matrix_describe(matrix).bytes + kr_triangle_describe(triangle).bytes),
        64 * SIZE);
    kr_triangle_destroy(triangle);
    kr_matrix_destroy(matrix);
    kr_problem_destroy(&p);
    reference_destroy(&a);
}

/* Makes call number `call`, and returns the matrix that it makes, if any. */
static kr_matrix *make_call(const struct fixture *f, int call, kr_matrix *matrix, kr_array v)
{
    static const char *const solvers[] = {"", "prec=schwarz", "prec=jacobi", "prec=ilu",
                                          "prec=fsai"};
    kr_matrix *made = NULL;
    kr_solver *solver = NULL;
    kr_triangle *triangle = NULL;
    double norm = 0;
    switch (call) {
    case 0:
        assert_ok(f, kr_matrix_convert(matrix, "format=hll", &made));
        break;
    case 1:
        assert_ok(f, kr_matrix_sum(kr_real(1), matrix, kr_real(2), matrix, NULL, &made));
        break;
    case 2:
        assert_ok(f, kr_matrix_product(matrix, matrix, NULL, &made));
        break;
    case 3:
        assert_ok(f, kr_matrix_transpose(matrix, KR_TRANSPOSE, NULL, &made));
        break;
    case 4:
        assert_ok(f, kr_matrix_get_diagonal(matrix, v));
        break;
    case 5:
    case 6:
        assert_ok(f, kr_matrix_norm(matrix, call == 5 ? KR_NORM_ONE : KR_NORM_INFINITY, &norm));
        *(double *)v.data = norm;
        break;
    case 7:
        assert_ok(f, kr_triangle_create(matrix, "op=transpose", &triangle));
        assert_ok(f, kr_triangle_solve(triangle, kr_real(1), v, v));
        break;
    default:
        assert_ok(f, kr_solver_create(matrix, solvers[call - 8], &solver));
    }
    kr_triangle_destroy(triangle);
    kr_solver_destroy(solver);
    return made;
}

/* A lent matrix lists its pattern only when it is first needed, which any call may be. */
static void any_call_may_come_first(void **state)
{
    enum { CALLS = 13 };
    const struct fixture *f = use(state);
    struct reference a = banded(SIZE, SIZE, UNRELATED, KR_DOUBLE);
    struct arrays arrays = to_arrays(f, a, KR_DOUBLE, f->ranks % 2 ? ELL : CSR, KR_INT64, 1);
    int rows = arrays.end - arrays.first;
    move_arrays(f, &arrays);
    for (int call = 0; call < CALLS; call++) {
        set_case(text("call %d", call));
        kr_matrix *matrix[2] = {to_matrix(f, a, KR_DOUBLE, "format=ell")};
        assert_ok(f, lend(f, a, arrays, matrix + 1));
        kr_array v[2];
        for (int i = 0; i < 2; i++) {
            v[i] = host_array(f, KR_DOUBLE, rows + 1, 1);
            array_set(v[i], rows - (rows > 0), 0, 1);
            v[i].rows = rows;
            kr_matrix *made = make_call(f, call, matrix[i], v[i]);
            if (made)
                assert_ok(f, kr_matrix_norm(made, KR_NORM_FROBENIUS, v[i].data));
            kr_matrix_destroy(made);
            kr_matrix_destroy(matrix[i]);
        }
        assert_memory_equal(v[0].data, v[1].data, (size_t)(rows + 1) * sizeof(double));
        kr_array_destroy(f->context, v);
        kr_array_destroy(f->context, v + 1);
    }
    destroy_arrays(f, &arrays);
    reference_destroy(&a);
}

static void never_writes_lent_arrays(void **state)
{
    const struct fixture *f = use_one_rank(state);
    struct reference a = banded(SIZE, SIZE, EQUAL, KR_DOUBLE);
    struct arrays arrays = to_arrays(f, a, KR_DOUBLE, CSR, KR_INT32, 0);
    move_arrays(f, &arrays);
    for (int call = 0; call < 3; call++) {
        kr_matrix *matrix = NULL;
        assert_ok(f, lend(f, a, arrays, &matrix));
        kr_array zeros =
            host_array(f, KR_DOUBLE, call ? SIZE : kr_matrix_describe(matrix).nonzeros, 1);
        kr_status status = call == 0 ? kr_matrix_set_values(matrix, zeros)
                           : call == 1
                               ? kr_matrix_scale(matrix, zeros, zeros)
                               : kr_matrix_set_dirichlet(matrix, kr_view((int[]){3}, 1), NULL);
        assert_refused(f, status, KR_ERROR_ARGUMENT, "kr_matrix_values_changed");
        check_product(f, a, matrix, KR_PLAIN, f->memory);
        kr_array_destroy(f->context, &zeros);
        kr_matrix_destroy(matrix);
    }
    kr_matrix *copied = to_matrix(f, a, KR_DOUBLE, NULL);
    assert_refused(f, kr_matrix_values_changed(copied), KR_ERROR_ARGUMENT, "kr_matrix_set_values");
    kr_matrix_destroy(copied);
    destroy_arrays(f, &arrays);
    reference_destroy(&a);
}

static void refuses_bad_arrays(void **state)
{
    const struct fixture *f = use(state);
    const struct {
        enum layout layout;
        bool in_value;
        int at;
        double wrong;
        const char *words;
    } cases[] = {{CSR, false, 2, SIZE, "column[2] is out of range"},
                 {CSR, false, 2, 0x1p32 + 7, "column[2] is out of range"},
                 {CSR, false, 1, 0, "row 1, counting from 1, do not rise"},
                 {CSR, true, 5, INFINITY, "row 2, counting from 1, is NaN or infinite"},
                 {BSR_BY_ROWS, false, 1, 72, "must be in 0..71"},
                 {ELL, false, 4, SIZE, "column[4] is out of range"},
                 {ELL, false, 4, 200, "row 5, counting from 1, do not rise"},
                 {DIA, false, 0, 7, "offset 7 is given twice"},
                 {DIA, false, 0, -SIZE, "offset[0] is -216"}};
    struct reference a = banded(SIZE, SIZE, UNRELATED, KR_DOUBLE);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct arrays arrays = to_arrays(f, a, KR_DOUBLE, cases[i].layout, KR_INT64, 0);
        if (f->rank == 0)
            array_set(cases[i].in_value ? arrays.value : arrays.index, cases[i].at, 0,
                      cases[i].wrong);
        kr_matrix *matrix = NULL;
        if (f->memory == KR_DEVICE && f->ranks == 1)
            assert_refused(f, lend(f, a, arrays, &matrix), KR_ERROR_ARGUMENT,
                           "must lie in the memory");
        move_arrays(f, &arrays);
        assert_refused(f, lend(f, a, arrays, &matrix), KR_ERROR_ARGUMENT, cases[i].words);
        assert_null(matrix);
        destroy_arrays(f, &arrays);
    }
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(multiplies_and_solves_on_lent_arrays),
                                       ON_BOTH_BACKENDS(solves_with_lent_triangles),
                                       ON_BOTH_BACKENDS(keeps_no_copy_of_a_triangle),
                                       ON_BOTH_BACKENDS(any_call_may_come_first),
                                       ON_BOTH_BACKENDS(never_writes_lent_arrays),
                                       ON_BOTH_BACKENDS(refuses_bad_arrays)};
    return RUN_SUITE(tests, argc, argv);
}
