/* Triangular solves on patterns large enough for threads and for every schedule's fast path. Each
 * rank has a block of its own, and checks the residual with textbook loops. */
#include "tests/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ROW = 1024 };

/* Lists the distinct columns of a row, the diagonal included, and returns their number. */
typedef int row_maker(int row, int rows, int *column);

static int keep_inside(int row, int rows, const int *offset, int offsets, int *column)
{
    int count = 0;
    for (int k = 0; k < offsets; k++)
        if (row + offset[k] >= 0 && row + offset[k] < rows)
            column[count++] = row + offset[k];
    return count;
}

static int chain(int row, int rows, int *column)
{
    return keep_inside(row, rows, (int[]){-1, 0, 1}, 3, column);
}

/* The neighbours within `reach` steps along the axes, on a grid of 70 x 24 x any. */
static int grid(int row, int rows, int reach, int *column)
{
    enum { NX = 70, NY = 24 };
    int offset[27];
    int offsets = 0;
    for (int k = 0; k < 27; k++) {
        int x = row % NX + k % 3 - 1;
        int y = row / NX % NY + k / 3 % 3 - 1;
        if (x >= 0 && x < NX && y >= 0 && y < NY &&
            abs(k % 3 - 1) + abs(k / 3 % 3 - 1) + abs(k / 9 - 1) <= reach)
            offset[offsets++] = k % 3 - 1 + NX * (k / 3 % 3 - 1) + NX * NY * (k / 9 - 1);
    }
    return keep_inside(row, rows, offset, offsets, column);
}

static int seven_points(int row, int rows, int *column)
{
    return grid(row, rows, 1, column);
}

static int box(int row, int rows, int *column)
{
    return grid(row, rows, 3, column);
}

/* Three colours, each a third of the rows. */
static int coloured(int row, int rows, int *column)
{
    int third = rows / 3 + 1;
    int offset[] = {-2 * third, -third - 1, -third, 0, third, third + 1, 2 * third};
    return keep_inside(row, rows, offset, 7, column);
}

/* Layers of 2000 rows, each of which meets up to 40 rows in either of the layers beside its own. */
static int in_layers(int row, int rows, int *column)
{
    enum { LAYER = 2000, MOST = 40 };
    int offset[2 * MOST + 1] = {0};
    int offsets = 1;
    for (int k = 0; k < 2 * (row % (MOST + 1)); k++)
        offset[offsets++] = (k % 2 ? LAYER : -LAYER) + (row + 23 * k) % LAYER - row % LAYER;
    return keep_inside(row, rows, offset, offsets, column);
}

/* No structure and no symmetry, with a few very long rows. */
static int scattered(int row, int rows, int *column)
{
    uint64_t seed = (uint64_t)row * 2654435761U;
    int length = row % 1777 == 5 ? LONGEST_ROW - 1 : row % 13;
    int count = 0;
    column[count++] = row;
    for (int k = 0; k < length; k++) {
        column[count] =
            (int)((k + (creal(random_value(KR_DOUBLE, &seed)) + 1) / 2) * rows / length);
        count += column[count] != row && column[count] != column[count - 1];
    }
    return count;
}

/* This rank's block on the host, with global columns, and the matrix made from it. */
struct system {
    int rows, first;
    kr_array start, column, value;
    kr_matrix *matrix;
};

static int index_at(kr_array indices, int64_t k)
{
    return ((const int *)indices.data)[k];
}

/* Values are random and diagonally dominant or, if `plain`, ones on the diagonal and -1 off it. */
static struct system system_create(const struct fixture *f, row_maker *make_row, int rows,
                                   kr_type type, bool plain)
{
    int column[LONGEST_ROW];
    int entries = 0;
    for (int i = 0; i < rows; i++)
        entries += make_row(i, rows, column);
    struct system s = {rows, f->rank * rows, host_array(f, KR_INT32, rows + 1, 1),
                       host_array(f, KR_INT32, entries, 1), host_array(f, type, entries, 1)};
    uint64_t seed = 1;
    for (int i = 0, k = 0; i < rows; i++) {
        int count = make_row(i, rows, column);
        for (int j = 0; j < count; j++, k++) {
            double complex noise = plain ? -1 : random_value(type, &seed) / (2 * count);
            array_set(s.column, k, 0, s.first + column[j]);
            array_set(s.value, k, 0, column[j] == i ? 2 + noise : noise);
        }
        array_set(s.start, i + 1, 0, k);
    }
    kr_layout *layout = NULL;
    assert_ok(f, kr_layout_contiguous(f->context, rows, &layout));
    assert_ok(f, kr_matrix_from_csr(layout, layout, s.start, s.column, s.value, NULL, &s.matrix));
    kr_layout_destroy(layout);
    return s;
}

static void store_in_blocks(const struct fixture *f, struct system *s, int size)
{
    kr_matrix *by_rows = s->matrix;
    if (size == 1)
        return;
    assert_ok(f, kr_matrix_convert(by_rows, text("format=bsr block_size=%d", size), &s->matrix));
    kr_matrix_destroy(by_rows);
}

static void system_destroy(const struct fixture *f, struct system *s)
{
    kr_matrix_destroy(s->matrix);
    kr_array_destroy(f->context, &s->start);
    kr_array_destroy(f->context, &s->column);
    kr_array_destroy(f->context, &s->value);
}

/* Overwrites the host array b with the solution, found in the fixture's memory. */
static void solve(const struct fixture *f, const struct system *s, const char *options, kr_array b)
{
    kr_triangle *triangle = NULL;
    kr_array x;
    assert_ok(f, kr_triangle_create(s->matrix, options, &triangle));
    assert_ok(f, kr_array_create(f->context, f->memory, b.type, b.rows, b.columns, &x));
    x.row_stride = b.row_stride;
    x.column_stride = b.column_stride;
    /* The second solve finds the workspace as the first left it. */
    for (int pass = 0; pass < 2; pass++) {
        assert_ok(f, kr_triangle_solve(triangle, kr_real(1), x, x));
        assert_ok(f, kr_array_copy(f->context, pass ? x : b, pass ? b : x));
    }
    kr_array_destroy(f->context, &x);
    kr_triangle_destroy(triangle);
}

static double complex right_side(int row, int column)
{
    return 1 + (row + 3 * column) % 7 / 8.0;
}

static void assert_solves(const struct system *s, bool upper, bool transposed, kr_array x,
                          int column)
{
    double complex *product = calloc((size_t)s->rows, sizeof *product);
    assert_non_null(product);
    for (int i = 0; i < s->rows; i++)
        for (int k = index_at(s->start, i); k < index_at(s->start, i + 1); k++) {
            int j = index_at(s->column, k) - s->first;
            if (upper ? j >= i : j <= i)
                product[transposed ? j : i] +=
                    array_at(s->value, k, 0) * array_at(x, transposed ? i : j, column);
        }
    double squares = 0;
    for (int i = 0; i < s->rows; i++) {
        double complex residual = product[i] - right_side(i, column);
        squares += creal(residual * conj(residual));
    }
    free(product);
    assert_at_most(sqrt(squares / s->rows), tolerance(x.type));
}

static void check_system(const struct fixture *f, const struct system *s, int variant,
                         const char *schedule, int columns)
{
    bool upper = variant % 2;
    bool transposed = variant / 2 % 2;
    kr_array x = host_array(f, s->value.type, s->rows, columns);
    for (int i = 0; i < s->rows; i++)
        for (int j = 0; j < columns; j++)
            array_set(x, i, j, right_side(i, j));
    solve(f, s,
          text("part=%s op=%s schedule=%s", upper ? "upper" : "lower",
               transposed ? "transpose" : "plain", schedule),
          x);
    for (int j = 0; j < columns; j++)
        assert_solves(s, upper, transposed, x, j);
    kr_array_destroy(f->context, &x);
}

static const char *schedule_number(const struct fixture *f, int number)
{
    static const char *const names[][3] = {
        [KR_HOST] = {"runs", "levels", "auto"}, [KR_DEVICE] = {"polling", "narrow", "levels"}};
    return names[f->memory][number % 3];
}

static void solves_every_shape_of_pattern(void **state)
{
    const struct fixture *f = use(state);
    const struct {
        row_maker *make_row;
        int rows, block;
    } shapes[] = {{chain, 5000, 1},      {seven_points, 5000, 1}, {seven_points, 70000, 1},
                  {box, 40000, 1},       {coloured, 90000, 1},    {scattered, 3000, 1},
                  {scattered, 50000, 1}, {box, 30000, 3},         {scattered, 4000, 4}};
    for (int i = 0; i < (int)(sizeof shapes / sizeof *shapes); i++) {
        kr_type type = scalar_types[(i + f->ranks) % 4];
        struct system s = system_create(f, shapes[i].make_row, shapes[i].rows, type, false);
        store_in_blocks(f, &s, shapes[i].block);
        for (int k = 0; k < (f->ranks == 1 ? 12 : 1); k += f->thorough ? 1 : 5) {
            set_case(text("shape %d, case %d", i, k));
            check_system(f, &s, (i + k) % 4, schedule_number(f, i + k / 4), k % 3 == 2 ? 6 : 1);
        }
        system_destroy(f, &s);
    }
}

/* Wide levels with many columns, which a GPU solves with a warp for each node. */
static void solves_many_columns(void **state)
{
    const struct fixture *f = use(state);
    const struct {
        row_maker *make_row;
        int rows, block, columns;
    } shapes[] = {{coloured, 30000, 1, 37},  {coloured, 30000, 3, 70},  {coloured, 30000, 5, 64},
                  {in_layers, 30000, 1, 67}, {in_layers, 30000, 2, 64}, {in_layers, 30000, 8, 65}};
    for (int i = 0; i < (f->thorough && f->memory == KR_DEVICE ? 12 : 1); i++) {
        set_case(text("case %d", i));
        struct system s = system_create(f, shapes[i / 2].make_row, shapes[i / 2].rows,
                                        scalar_types[(i + i / 4) % 4], false);
        store_in_blocks(f, &s, shapes[i / 2].block);
        int columns = shapes[i / 2].columns;
        kr_array x = host_array(f, s.value.type, s.rows, columns);
        if (i % 2)
            x = kr_view_as(x.type, x.data, s.rows, columns, columns, 1);
        for (int k = 0; k < s.rows * columns; k++)
            array_set(x, k / columns, k % columns, right_side(k / columns, k % columns));
        solve(f, &s,
              text("part=%s columns=%d schedule=%s", i % 3 ? "lower" : "upper", columns,
                   schedule_number(f, 0)),
              x);
        for (int j = columns - 1; j >= 0; j -= 11)
            assert_solves(&s, i % 3 == 0, false, x, j);
        kr_array_destroy(f->context, &x);
        system_destroy(f, &s);
    }
}

static void solves_a_million_levels(void **state)
{
    const struct fixture *f = use(state);
    struct system s = system_create(f, chain, 1000000 / f->ranks, KR_DOUBLE, true);
    kr_array x = host_array(f, KR_DOUBLE, s.rows, 1);
    double *value = x.data;
    for (int k = 0; k < (f->memory == KR_HOST && f->ranks == 1 ? 2 : 1); k++) {
        for (int i = 0; i < s.rows; i++)
            value[i] = 1;
        solve(f, &s, k ? "schedule=levels" : NULL, x);
        for (int i = 0; i < s.rows; i++)
            assert_true(value[i] == i + 1);
    }
    kr_array_destroy(f->context, &x);
    system_destroy(f, &s);
}

/* One of these is the pattern that the GPU reserves for values still to come. The NaN spreads to
 * the last row, which needs its row, and not to the rows before it. */
static void ends_on_any_nan(void **state)
{
    const struct fixture *f = use(state);
    const uint64_t patterns[] = {UINT64_MAX, INT64_MAX, UINT64_C(0xfff7ffffffbfffff)};
    for (int k = 0; k < (f->thorough ? 8 : 1); k++) {
        kr_type type = scalar_types[k % 4];
        struct system s = system_create(f, seven_points, k < 4 ? 3360 : 67200, type, false);
        for (int p = 0; p < 3; p++) {
            kr_array x = host_array(f, type, s.rows, 1 + (p + k) % 2);
            for (size_t byte = 0; byte < kr_type_size(type); byte += sizeof *patterns)
                memcpy((char *)x.data + 100 * kr_type_size(type) + byte, patterns + p,
                       type == KR_FLOAT ? sizeof(float) : sizeof *patterns);
            solve(f, &s, text("diagonal=unit schedule=%s", schedule_number(f, p)), x);
            assert_true(array_at(x, 99, 0) == 0);
            assert_true(isnan(creal(array_at(x, s.rows - 1, 0))));
            kr_array_destroy(f->context, &x);
        }
        system_destroy(f, &s);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(solves_every_shape_of_pattern), ON_BOTH_BACKENDS(solves_many_columns),
        ON_BOTH_BACKENDS(solves_a_million_levels), ON_BOTH_BACKENDS(ends_on_any_nan)};
    return RUN_SUITE(tests, argc, argv);
}
