/* Matrices on lent arrays, against the dense reference. */
#include "tests/conformance.h"

#include <math.h>

enum { SIZE = 66, BLOCK = 3, GAP = 5 };
enum layout { CSR, BSR_BY_ROWS, BSR_BY_COLUMNS, ELL, DIA, LAYOUTS };

static const char *const format_names[] = {"csr", "bsr", "bsr", "ell", "dia"};

/* A caller's arrays. `index` holds the columns, or DIA's offsets. */
struct arrays {
    enum layout layout;
    int base;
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
    for (int row = 0; row < a.rows / size; row++) {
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
        array_set(arrays->start, row + 1, 0, count + arrays->base);
    }
}

/* Even rows are padded with NaN in no column, and odd ones with zeros in the first column. */
static void fill_ell(struct arrays *arrays, struct reference a)
{
    for (int i = 0; i < a.rows; i++) {
        int k = 0;
        for (int j = 0; j < a.columns; j++)
            if (reference_has(a, i, j)) {
                array_set(arrays->index, i, k, j + arrays->base);
                array_set(arrays->value, i, k++, reference_at(a, i, j));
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
        for (int i = 0; i < a.rows; i++) {
            bool inside = i + offset >= 0 && i + offset < a.columns;
            used |= inside && reference_has(a, i, i + offset);
            array_set(arrays->value, i, count, inside ? reference_at(a, i, i + offset) : NAN);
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
    struct arrays arrays = {layout, base};
    if (layout >= ELL) {
        arrays.index = host_array(f, index_type, a.rows + GAP, layout == ELL ? WIDTH : 1);
        arrays.value = host_array(f, type, a.rows + GAP, WIDTH);
        (layout == ELL ? fill_ell : fill_dia)(&arrays, a);
        return arrays;
    }
    int size = layout == CSR ? 1 : BLOCK;
    arrays.start = host_array(f, index_type, a.rows / size + 1, 1);
    arrays.index = host_array(f, index_type, (int64_t)a.rows * WIDTH, 1);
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
        s.value.rows = a.rows;
    if (s.layout == CSR) {
        status = kr_matrix_lend_csr(rows, columns, s.start, s.index, s.value, options, matrix);
    } else if (s.layout == ELL) {
        s.index.rows = a.rows;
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

static void check_loan(const struct fixture *f, kr_type type, enum layout layout, int variant)
{
    set_case(text("%s, layout %d, variant %d", kr_type_name(type), layout, variant));
    kr_type index_type = variant & 1 ? KR_INT64 : KR_INT32;
    struct reference a = banded(SIZE, variant == 1 ? SIZE + 9 : SIZE, UNRELATED, type);
    struct arrays arrays = to_arrays(f, a, type, layout, index_type, variant >> 1);
    move_arrays(f, &arrays);
    kr_matrix *matrix = NULL;
    assert_ok(f, lend(f, a, arrays, &matrix));
    assert_string_equal(kr_matrix_describe(matrix).format, format_names[layout]);
    check_product(f, a, matrix, KR_PLAIN, f->memory);
    check_panels(f, a, matrix, KR_PLAIN);
    assert_at_most((double)kr_matrix_describe(matrix).bytes, 9 * SIZE);
    check_product(f, a, matrix, KR_TRANSPOSE, f->memory);

    for (int k = 0; k < a.rows * a.columns; k++)
        a.value[k] *= -2;
    struct arrays changed = to_arrays(f, a, type, layout, index_type, variant >> 1);
    assert_ok(f, kr_array_copy(f->context, changed.value, arrays.value));
    assert_ok(f, kr_matrix_values_changed(matrix));
    check_products(f, a, matrix);
    if (a.rows == a.columns)
        check_solves(f, a, matrix);
    kr_matrix_destroy(matrix);
    destroy_arrays(f, &changed);
    destroy_arrays(f, &arrays);
    reference_destroy(&a);
}

static void multiplies_and_solves_on_lent_arrays(void **state)
{
    const struct fixture *f = use_one_rank(state);
    for (int t = 0; t < 4; t++)
        for (enum layout layout = CSR; layout < LAYOUTS; layout++) {
            check_loan(f, scalar_types[t], layout, t);
            check_loan(f, scalar_types[t], layout, 3 - t);
        }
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
        array_set(v, 0, 0, norm);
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
    const struct fixture *f = use_one_rank(state);
    struct reference a = banded(SIZE, SIZE, UNRELATED, KR_DOUBLE);
    struct arrays arrays = to_arrays(f, a, KR_DOUBLE, ELL, KR_INT64, 1);
    move_arrays(f, &arrays);
    for (int call = 0; call < CALLS; call++) {
        set_case(text("call %d", call));
        kr_matrix *matrix[2] = {to_matrix(f, a, KR_DOUBLE, "format=ell")};
        assert_ok(f, lend(f, a, arrays, matrix + 1));
        kr_array v[2];
        for (int i = 0; i < 2; i++) {
            v[i] = host_array(f, KR_DOUBLE, SIZE, 1);
            array_set(v[i], SIZE - 1, 0, 1);
            kr_matrix *made = make_call(f, call, matrix[i], v[i]);
            if (made)
                assert_ok(f, kr_matrix_norm(made, KR_NORM_FROBENIUS, v[i].data));
            kr_matrix_destroy(made);
            kr_matrix_destroy(matrix[i]);
        }
        assert_memory_equal(v[0].data, v[1].data, SIZE * sizeof(double));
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
                 {BSR_BY_ROWS, false, 1, 22, "must be in 0..21"},
                 {ELL, false, 4, SIZE, "column[4] is out of range"},
                 {ELL, false, 4, 60, "row 5, counting from 1, do not rise"},
                 {DIA, false, 0, 7, "offset 7 is given twice"},
                 {DIA, false, 0, -SIZE, "offset[0] is -66"}};
    struct reference a = banded(SIZE, SIZE, UNRELATED, KR_DOUBLE);
    for (size_t i = 0; i < (f->ranks == 1 ? sizeof cases / sizeof *cases : 1); i++) {
        struct arrays arrays = to_arrays(f, a, KR_DOUBLE, cases[i].layout, KR_INT64, 0);
        if (cases[i].in_value)
            array_set(arrays.value, cases[i].at, 0, cases[i].wrong);
        else
            array_set(arrays.index, cases[i].at, 0, cases[i].wrong);
        kr_matrix *matrix = NULL;
        if (f->memory == KR_DEVICE && f->ranks == 1)
            assert_refused(f, lend(f, a, arrays, &matrix), KR_ERROR_ARGUMENT,
                           "must lie in the memory");
        move_arrays(f, &arrays);
        assert_refused(f, lend(f, a, arrays, &matrix), KR_ERROR_ARGUMENT,
                       f->ranks == 1 ? cases[i].words : "MPI_COMM_SELF");
        assert_null(matrix);
        destroy_arrays(f, &arrays);
    }
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(multiplies_and_solves_on_lent_arrays),
                                       ON_BOTH_BACKENDS(any_call_may_come_first),
                                       ON_BOTH_BACKENDS(never_writes_lent_arrays),
                                       ON_BOTH_BACKENDS(refuses_bad_arrays)};
    return RUN_SUITE(tests, argc, argv);
}
