/* What formats do with matrices too large for the dense reference: format=auto, blocks, long rows,
 * sorting and narrow indices. Entries are small integers given by a rule, so every sum is exact. */
#include "tests/reference.h"

#include <stdlib.h>
#include <string.h>

/* ---- Matrices given by a rule ---- */

enum { DIAGONAL = 64 };

struct shape;

/* Lists a row's columns, rising, and returns their number. */
typedef int row_rule(const struct shape *shape, int row, int *column);

struct shape {
    row_rule *rule;
    int rows; /* on each rank */
    int size; /* of the blocks */
    bool symmetric;
    int total; /* the rows of all ranks */
};

static unsigned mix(unsigned a, unsigned b)
{
    unsigned key = (a * 0x9e3779b1U ^ b) * 0x85ebca6bU;
    return (key ^ key >> 15) * 0xc2b2ae35U >> 8;
}

static int entry_of(const struct shape *shape, int row, int column)
{
    if (row == column)
        return DIAGONAL;
    bool mirrored = shape->symmetric && row > column;
    return (int)mix(mirrored ? column : row, mirrored ? row : column) % 5 - 2;
}

static int element_of_x(int row, int column)
{
    return (int)mix(row, column) % 7 - 3;
}

static int stencil(const struct shape *shape, int row, int *column)
{
    static const int offsets[] = {-900, -30, -1, 0, 1, 30, 900};
    int count = 0;
    for (int k = 0; k < 7; k++)
        if (row + offsets[k] >= 0 && row + offsets[k] < shape->total)
            column[count++] = row + offsets[k];
    return count;
}

/* A stencil whose last row and column have an entry for every 50th unknown. */
static int bordered(const struct shape *shape, int row, int *column)
{
    int last = shape->total - 1;
    int count = 0;
    for (int j = 0; row == last && j < last - 900; j += 50)
        column[count++] = j;
    count += stencil(shape, row, column + count);
    if (row % 50 == 0 && row < last - 900)
        column[count++] = last;
    return count;
}

/* Diagonals that change every 640 rows. */
static int patches(const struct shape *shape, int row, int *column)
{
    int count = 0;
    for (int k = -4; k <= 4; k++) {
        int j = row + k * (2 + row / 640 % 50);
        if (j >= 0 && j < shape->total)
            column[count++] = j;
    }
    return count;
}

/* About `length` columns, the diagonal among them, at random distances of up to `step`. */
static int scatter(const struct shape *shape, int row, int length, int step, int *column)
{
    int count = 0;
    for (int k = -length / 2; k <= length / 2; k++) {
        int j = k ? row + k * step + (int)(mix(row, k) % step) - step / 2 : row;
        if (j >= 0 && j < shape->total)
            column[count++] = j;
    }
    return count;
}

/* Rows of 5 to 19 entries. Some slices reach too far for narrow indices. */
static int mesh(const struct shape *shape, int row, int *column)
{
    return scatter(shape, row, 4 + (int)mix(row, 1) % 15, row % 5000 ? 40 : 4500, column);
}

static int mesh_with_wells(const struct shape *shape, int row, int *column)
{
    return row % 9001 == 7 ? scatter(shape, row, 1500, 3, column) : mesh(shape, row, column);
}

static int power_law(const struct shape *shape, int row, int *column)
{
    return scatter(shape, row, 3000 / (1 + (int)mix(row, 2) % 1000), 5, column);
}

static int far_flung(const struct shape *shape, int row, int *column)
{
    return row % 1000 ? stencil(shape, row, column) : scatter(shape, row, 40, 4200, column);
}

static int blocks(const struct shape *shape, int row, int *column)
{
    int size = shape->size;
    struct shape nodes = {.total = shape->total / size};
    int count = scatter(&nodes, row / size, 2 + (int)mix(row / size, 1) % 12, 4, column);
    for (int k = count * size - 1; k >= 0; k--)
        column[k] = column[k / size] * size + k % size;
    return count * size;
}

/* The same with a third of the entries off the diagonal missing. */
static int partial_blocks(const struct shape *shape, int row, int *column)
{
    int kept = 0;
    for (int k = 0, count = blocks(shape, row, column); k < count; k++)
        if (column[k] == row || mix(row, column[k]) % 3)
            column[kept++] = column[k];
    return kept;
}

enum { LONGEST = 1 << 16 };

static kr_problem problem_of(const struct fixture *f, struct shape *shape, kr_type type)
{
    static int column[LONGEST];
    shape->total = shape->rows * f->ranks;
    kr_problem p = {.row_start = host_array(f, KR_INT32, shape->rows + 1, 1)};
    assert_ok(f, kr_layout_contiguous(f->context, shape->rows, &p.rows));
    int32_t *start = p.row_start.data;
    for (int i = 0; i < shape->rows; i++)
        start[i + 1] = start[i] + shape->rule(shape, f->rank * shape->rows + i, column);
    p.column = host_array(f, KR_INT32, start[shape->rows], 1);
    p.value = host_array(f, type, start[shape->rows], 1);
    for (int i = 0; i < shape->rows; i++) {
        int row = f->rank * shape->rows + i;
        for (int k = 0, count = shape->rule(shape, row, column); k < count; k++) {
            array_set(p.column, start[i] + k, 0, column[k]);
            array_set(p.value, start[i] + k, 0, entry_of(shape, row, column[k]));
        }
    }
    return p;
}

/* ---- Checks ---- */

static void check_exact_product(const struct fixture *f, const kr_problem *p, kr_matrix *matrix,
                                int columns, bool by_rows)
{
    int rows = (int)p->row_start.rows - 1;
    kr_array x = host_array(f, p->value.type, (int64_t)rows * columns, 1);
    kr_array view =
        kr_view_as(x.type, x.data, rows, columns, by_rows ? columns : 1, by_rows ? 1 : rows);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            array_set(view, i, j, element_of_x(f->rank * rows + i, j));
    kr_array z = host_array(f, x.type, x.rows, 1);
    assert_ok(f, kr_array_copy(f->context, x, z));
    x = move_to(f, f->memory, x);
    z = move_to(f, f->memory, z);
    kr_array xs = view;
    xs.data = x.data;
    view.data = z.data;
    assert_ok(f, kr_multiply(matrix, KR_PLAIN, kr_real(2), xs, kr_real(-1), view, view));
    z = move_to(f, KR_HOST, z);
    view.data = z.data;
    const int32_t *start = p->row_start.data;
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) {
            double sum = -element_of_x(f->rank * rows + i, j);
            for (int k = start[i]; k < start[i + 1]; k++)
                sum += 2 * creal(array_at(p->value, k, 0)) *
                       element_of_x(((const int32_t *)p->column.data)[k], j);
            assert_at_most(cabs(array_at(view, i, j) - sum), 0);
        }
    kr_array_destroy(f->context, &z);
    kr_array_destroy(f->context, &x);
}

static void assert_same_values(const struct fixture *f, kr_matrix *matrix, kr_array wanted)
{
    kr_array got = host_array(f, wanted.type, wanted.rows, 1);
    assert_ok(f, kr_matrix_get_csr(matrix, (kr_array){0}, (kr_array){0}, got, NULL));
    assert_memory_equal(got.data, wanted.data, (size_t)wanted.rows * kr_type_size(wanted.type));
    kr_array_destroy(f->context, &got);
}

static void check_diagonal(const struct fixture *f, kr_matrix *matrix)
{
    kr_matrix_info info = kr_matrix_describe(matrix);
    kr_array diagonal = host_array(f, info.type, info.local_rows, 1);
    assert_ok(f, kr_matrix_get_diagonal(matrix, diagonal));
    for (int i = 0; i < info.local_rows; i++)
        assert_true(array_at(diagonal, i, 0) == DIAGONAL);
    kr_array_destroy(f->context, &diagonal);
}

/* BiCGStab converges this fast only if the sums that come with the products are right. */
static void check_sums(const struct fixture *f, kr_matrix *matrix)
{
    kr_matrix_info info = kr_matrix_describe(matrix);
    kr_array b = host_array(f, info.type, info.local_rows, 1);
    kr_array x = host_array(f, info.type, info.local_rows, 1);
    for (int i = 0; i < info.local_rows; i++)
        array_set(b, i, 0, element_of_x(i, 9));
    kr_solver *solver = NULL;
    assert_ok(f,
              kr_solver_create(matrix, "method=bicgstab prec=jacobi rtol=1e-3 maxit=9", &solver));
    assert_ok(f, kr_solve(solver, b, x, NULL));
    kr_solver_destroy(solver);
    kr_array_destroy(f->context, &x);
    kr_array_destroy(f->context, &b);
}

/* Returns what the matrix was before its values lost any symmetry. */
static kr_matrix_info check_shape(const struct fixture *f, struct shape shape, kr_type type,
                                  const char *options)
{
    set_case(text("%d rows of %s, %s", shape.rows, kr_type_name(type), options));
    kr_problem p = problem_of(f, &shape, type);
    kr_matrix *matrix = NULL;
    assert_ok(f,
              kr_matrix_from_csr(p.rows, p.rows, p.row_start, p.column, p.value, options, &matrix));
    kr_matrix_info info = kr_matrix_describe(matrix);
    check_exact_product(f, &p, matrix, 1, false);
    check_exact_product(f, &p, matrix, 4, true);
    assert_same_values(f, matrix, p.value);
    check_diagonal(f, matrix);
    if (f->ranks == 1)
        check_sums(f, matrix);
    for (int64_t k = 0; k < p.value.rows; k += 3)
        array_set(p.value, k, 0, creal(array_at(p.value, k, 0)) + 1);
    assert_ok(f, kr_matrix_set_values(matrix, p.value));
    check_exact_product(f, &p, matrix, shape.rows <= 4000 ? 11 : 2, false);
    if (shape.rows <= 4000)
        check_exact_product(f, &p, matrix, 40, true);
    kr_matrix_destroy(matrix);
    kr_problem_destroy(&p);
    return info;
}

/* Enough rows that the back end treats the matrix as a large one. */
static int many_rows(const struct fixture *f)
{
    return f->memory == KR_DEVICE ? 360000 : 12000;
}

/* ---- Tests ---- */

static void auto_finds_diagonals(void **state)
{
    const struct fixture *f = use(state);
    int rows = many_rows(f);
    kr_matrix_info info = check_shape(f, (struct shape){stencil, rows, 1, true}, KR_FLOAT, "");
    assert_string_equal(info.format, "dia");
    assert_true(info.half_stored && info.block_size == 1);
    info = check_shape(f, (struct shape){patches, 3 * rows}, KR_DOUBLE, "");
    assert_string_equal(info.format, "hdia");
}

static void auto_sets_irregular_rows_apart(void **state)
{
    const struct fixture *f = use(state);
    int rows = many_rows(f) * (f->memory == KR_HOST ? 3 : 1);
    for (int symmetric = 0; symmetric < 2; symmetric++) {
        kr_matrix_info info =
            check_shape(f, (struct shape){bordered, rows, 1, symmetric}, KR_DOUBLE, "");
        assert_string_equal(info.format, "dia");
        assert_int_equal(info.half_stored, symmetric);
    }
    kr_matrix_info info =
        check_shape(f, (struct shape){mesh_with_wells, many_rows(f)}, KR_FLOAT, "");
    assert_string_equal(info.format, "hll");
}

static void hll_sorts_rows_and_narrows_indices(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix_info info =
        check_shape(f, (struct shape){mesh, many_rows(f)}, KR_COMPLEX_FLOAT, "format=hll");
    assert_at_most((double)info.product_bytes, 11.9 * (double)info.local_nonzeros);
    if (f->ranks == 1)
        check_shape(f, (struct shape){far_flung, 100000}, KR_COMPLEX_FLOAT, "format=hll");
}

static void csr_splits_long_rows(void **state)
{
    const struct fixture *f = use(state);
    for (int t = f->ranks == 1 ? 0 : 3; t < 4; t++) {
        kr_matrix_info info = check_shape(f, (struct shape){power_law, 4000}, scalar_types[t], "");
        assert_string_equal(info.format, "csr");
    }
}

static void converts_to_blocks_of_any_size(void **state)
{
    const struct fixture *f = use(state);
    for (int size = 2; size <= 11; size += f->ranks == 1 ? 1 : 5)
        for (int t = f->ranks == 1 ? 0 : 3; t < 4; t++) {
            struct shape shape = {t % 2 ? blocks : partial_blocks, 50 * size, size};
            kr_matrix_info info =
                check_shape(f, shape, scalar_types[t], text("block_size=%d", size));
            assert_string_equal(info.format, "bsr");
            assert_int_equal(info.block_size, size);
        }
}

static void auto_notices_blocks(void **state)
{
    const struct fixture *f = use(state);
    for (int size = 3; size <= 6; size += 3) {
        kr_matrix_info info = check_shape(f, (struct shape){blocks, 2400, size}, KR_DOUBLE, "");
        assert_string_equal(info.format, "bsr");
        assert_int_equal(info.block_size, size);
    }
    struct shape shape = {blocks, 120, 4};
    assert_int_equal(check_shape(f, shape, KR_FLOAT, "format=csr").block_size, 4);
}

/* The BSR arrays of a problem of full blocks: from 1, and with each row's blocks reversed. */
static kr_problem to_blocks(const struct fixture *f, const kr_problem *p, int size, kr_order order)
{
    const int32_t *start = p->row_start.data;
    int rows = (int)p->row_start.rows - 1;
    int area = size * size;
    kr_problem b = {.row_start = host_array(f, KR_INT64, rows / size + 1, 1),
                    .column = host_array(f, KR_INT64, start[rows] / area, 1),
                    .value = host_array(f, p->value.type, start[rows], 1)};
    assert_ok(f, kr_layout_contiguous(f->context, rows / size, &b.rows));
    for (int row = 0; row <= rows; row += size)
        ((int64_t *)b.row_start.data)[row / size] = start[row] / area + 1;
    for (int row = 0; row < rows; row++)
        for (int k = start[row]; k < start[row + 1]; k++) {
            int i = row % size;
            int j = (k - start[row]) % size;
            int block = start[row - i + size] / area - 1 - (k - start[row]) / size;
            ((int64_t *)b.column.data)[block] = ((int32_t *)p->column.data)[k] / size + 1;
            array_set(b.value, block * area + (order == KR_BY_ROWS ? i * size + j : j * size + i),
                      0, array_at(p->value, k, 0));
        }
    return b;
}

static void takes_blocks_by_rows_or_columns(void **state)
{
    const struct fixture *f = use(state);
    for (kr_order order = KR_BY_ROWS; order <= KR_BY_COLUMNS; order++) {
        int size = order == KR_BY_ROWS ? 3 : 10;
        kr_problem p = problem_of(f, &(struct shape){blocks, 30 * size, size}, KR_DOUBLE);
        kr_problem b = to_blocks(f, &p, size, order);
        kr_array zeros = host_array(f, KR_DOUBLE, b.value.rows, 1);
        kr_matrix *matrix = NULL;
        assert_ok(f, kr_matrix_from_bsr(p.rows, p.rows, size, order, b.row_start, b.column,
                                        order == KR_BY_ROWS ? b.value : zeros, "index_base=1",
                                        &matrix));
        assert_string_equal(kr_matrix_describe(matrix).format, "bsr");
        if (order == KR_BY_COLUMNS)
            assert_ok(f, kr_matrix_set_values(matrix, b.value));
        check_exact_product(f, &p, matrix, 1, false);
        kr_matrix_destroy(matrix);
        kr_array_destroy(f->context, &zeros);
        kr_problem_destroy(&b);
        kr_problem_destroy(&p);
    }
}

static void refuses_bad_blocks(void **state)
{
    const struct fixture *f = use(state);
    kr_problem p = problem_of(f, &(struct shape){blocks, 30, 3}, KR_DOUBLE);
    kr_problem b = to_blocks(f, &p, 3, KR_BY_ROWS);
    kr_matrix *matrix = NULL;
    assert_refused(
        f,
        kr_matrix_from_csr(p.rows, p.rows, p.row_start, p.column, p.value, "block_size=4", &matrix),
        KR_ERROR_ARGUMENT, "does not divide");
    const struct {
        int size;
        const char *options, *words;
    } cases[] = {{0, "index_base=1", "must be in 1.."},
                 {4, "index_base=1", "does not divide"},
                 {2, "index_base=1", "15 block rows"},
                 {3, "index_base=0", "row_start[0] is 1"},
                 {3, "index_base=1", "column[2] is out of range"}};
    array_set(b.column, 2, 0, 1 + 10 * f->ranks);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(f,
                       kr_matrix_from_bsr(p.rows, p.rows, cases[i].size, KR_BY_ROWS, b.row_start,
                                          b.column, b.value, cases[i].options, &matrix),
                       KR_ERROR_ARGUMENT, cases[i].words);
    assert_null(matrix);
    kr_problem_destroy(&b);
    kr_problem_destroy(&p);
}

/* With x = 1, a row of poisson27 gives the number of its neighbours that lie outside the grid. */
static void assert_outside_neighbours(const struct fixture *f, kr_matrix *matrix, int64_t n)
{
    kr_array x = host_array(f, KR_FLOAT, n * n * n, 1);
    kr_array z = host_array(f, KR_FLOAT, n * n * n, 1);
    for (int64_t i = 0; i < x.rows; i++)
        ((float *)x.data)[i] = 1;
    assert_ok(f, kr_multiply(matrix, KR_PLAIN, kr_real(1), x, kr_real(0), z, z));
    const float *got = z.data;
    int64_t wrong = 0;
    for (int64_t line = 0; line < n * n; line++) {
        int across = (3 - (line % n % (n - 1) == 0)) * (3 - (line / n % (n - 1) == 0));
        for (int64_t i = 0; i < n; i++)
            wrong += *got++ != (float)(27 - across * (3 - (i == 0 || i == n - 1)));
    }
    assert_int_equal(wrong, 0);
    kr_array_destroy(f->context, &z);
    kr_array_destroy(f->context, &x);
}

static void multiplies_more_than_2_to_the_31_entries(void **state)
{
    static const char *const formats[] = {"format=csr", "format=hll", "format=auto"};
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    kr_problem p;
    kr_status status = kr_problem_load(f->context, "poisson27:432", "type=float", &p);
    for (size_t i = 0; i < sizeof formats / sizeof *formats && status == KR_OK; i++) {
        kr_matrix *matrix = NULL;
        status = kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, formats[i],
                                    &matrix);
        if (status == KR_OK) {
            assert_true(kr_matrix_describe(matrix).local_nonzeros > INT32_MAX);
            assert_outside_neighbours(f, matrix, 432);
        }
        kr_matrix_destroy(matrix);
    }
    kr_problem_destroy(&p);
    if (status == KR_ERROR_MEMORY)
        skip();
    assert_ok(f, status);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(auto_finds_diagonals),
                                       ON_BOTH_BACKENDS(auto_sets_irregular_rows_apart),
                                       ON_BOTH_BACKENDS(hll_sorts_rows_and_narrows_indices),
                                       ON_BOTH_BACKENDS(csr_splits_long_rows),
                                       ON_BOTH_BACKENDS(converts_to_blocks_of_any_size),
                                       ON_BOTH_BACKENDS(auto_notices_blocks),
                                       ON_BOTH_BACKENDS(takes_blocks_by_rows_or_columns),
                                       ON_BOTH_BACKENDS(refuses_bad_blocks),
                                       ON_GPU(multiplies_more_than_2_to_the_31_entries)};
    return RUN_SUITE(tests, argc, argv);
}
