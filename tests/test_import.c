/* Layouts, matrices from CSR arrays, and what each refuses. */
#include "tests/entries.h"

#include <math.h>

enum { ROWS = 41, COLUMNS = 29, MOST_ENTRIES = 2 * ROWS * COLUMNS };

enum order { SORTED, REVERSED, REPEATED, ORDERS };

struct csr {
    int64_t start[ROWS + 1];
    int column[MOST_ENTRIES];
    double complex value[MOST_ENTRIES];
    int entries;
};

/* Repeated rows give each entry as a quarter and, after the whole row, three quarters. */
static void list_row(struct csr *csr, struct reference a, int row, enum order order)
{
    for (int pass = 0; pass <= (order == REPEATED); pass++)
        for (int step = 0; step < a.columns; step++) {
            int j = order == REVERSED ? a.columns - 1 - step : step;
            if (!reference_has(a, row, j))
                continue;
            csr->column[csr->entries] = j;
            csr->value[csr->entries++] =
                reference_at(a, row, j) * (order == REPEATED ? 0.25 + 0.5 * pass : 1);
        }
}

static void check_import(const struct fixture *f, struct reference a, kr_type type,
                         struct numbering numbering, enum order order)
{
    set_case(text("%s %s base %d listed %d order %d", kr_type_name(type),
                  kr_type_name(numbering.width), numbering.base, numbering.listed, order));
    kr_problem p = {.rows = numbered_layout(f, numbering, a.rows)};
    p.columns = numbered_layout(f, numbering, a.columns);
    kr_layout_info own = kr_layout_describe(p.rows);
    struct csr csr = {.start = {numbering.base}};
    for (int i = 0; i < own.local_size; i++) {
        list_row(&csr, a, (int)own.first + i, order);
        csr.start[i + 1] = csr.entries + numbering.base;
    }
    p.row_start = integer_array(f, numbering.width, csr.start, own.local_size + 1);
    p.column = label_array(f, numbering, a.columns, csr.column, csr.entries);
    p.value = scalar_array(f, type, csr.value, csr.entries);
    kr_matrix *matrix = NULL;
    assert_ok(f, kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value,
                                    base_option(numbering), &matrix));
    kr_problem_destroy(&p);
    assert_int_equal(kr_matrix_describe(matrix).local_nonzeros,
                     csr.entries / (order == REPEATED ? 2 : 1));
    assert_matrix_is(f, matrix, a);

    struct reference scaled = reference_create(a.rows, a.columns);
    for (int k = 0; k < a.rows * a.columns; k++)
        scaled.value[k] = -2 * a.value[k];
    for (int k = 0; k < csr.entries; k++)
        csr.value[k] *= -2;
    kr_array value = scalar_array(f, type, csr.value, csr.entries);
    assert_ok(f, kr_matrix_set_values(matrix, value));
    assert_matrix_is(f, matrix, scaled);
    kr_array_destroy(f->context, &value);
    reference_destroy(&scaled);
    kr_matrix_destroy(matrix);
}

static void takes_rows_in_any_order_and_numbering(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++) {
        struct reference a = reference_random(ROWS, COLUMNS, 0.4, scalar_types[t], 1);
        for (int n = 0; n < NUMBERINGS; n++)
            for (enum order order = SORTED; order < ORDERS; order++)
                if (f->ranks == 1 || t == (n + (int)order) % 4)
                    check_import(f, a, scalar_types[t], numberings[n], order);
        reference_destroy(&a);
    }
}

static void takes_empty_matrices(void **state)
{
    const struct fixture *f = use(state);
    const int sizes[][2] = {{0, 0}, {0, 3}, {3, 0}, {5, 5}};
    for (int i = 0; i < 4; i++) {
        struct reference a = reference_create(sizes[i][0], sizes[i][1]);
        check_import(f, a, KR_DOUBLE, numberings[i], SORTED);
        reference_destroy(&a);
    }
}

/* ---- A small system in host arrays, into which a test plants one fault ---- */

/* Each rank has two rows, with a diagonal entry and one in the first column. */
struct small {
    kr_layout *rows, *columns;
    int start[3], column[5];
    double value[5];
    kr_array starts, columns_given, values;
    const char *options;
};

static void reset(const struct fixture *f, struct small *s)
{
    *s = (struct small){
        s->rows, s->rows, {0, 2, 4}, {0, 2 * f->rank, 0, 2 * f->rank + 1, -7}, {1, 4, 1, 4, NAN}};
    s->starts = kr_view(s->start, 3);
    s->columns_given = kr_view(s->column, 5);
    s->values = kr_view(s->value, 5);
}

static kr_status import(const struct small *s, kr_matrix **matrix)
{
    return kr_matrix_from_csr(s->rows, s->columns, s->starts, s->columns_given, s->values,
                              s->options, matrix);
}

/* The planted fault is refused on all ranks, and the next call works. */
static void check_refusal(const struct fixture *f, struct small *s, kr_status status,
                          const char *words)
{
    kr_matrix *matrix = NULL;
    set_case(words);
    assert_refused(f, import(s, &matrix), status, words);
    assert_null(matrix);
    reset(f, s);
    assert_ok(f, import(s, &matrix));
    assert_int_equal(kr_matrix_describe(matrix).nonzeros, 4 * f->ranks - 1);
    kr_matrix_destroy(matrix);
}

static struct small *open_small(const struct fixture *f, struct small *s)
{
    static struct small unused;
    assert_ok(f, kr_layout_contiguous(f->context, 2, &s->rows));
    reset(f, s);
    return is_last_rank(f) ? s : &unused;
}

static void refuses_bad_entries_on_one_rank(void **state)
{
    const struct fixture *f = use(state);
    struct small s;
    struct small *faulty = open_small(f, &s);
    int n = 2 * f->ranks;
    faulty->column[3] = n;
    check_refusal(f, &s, KR_ERROR_ARGUMENT,
                  text("column[3], in row %d counting from 1, is %d; with index_base=0 it must be "
                       "in 0..%d%s",
                       n, n, n - 1, f->ranks > 1 ? text(" (rank %d)", f->ranks - 1) : ""));
    faulty->column[0] = INT32_MIN;
    check_refusal(f, &s, KR_ERROR_ARGUMENT, text("column[0], in row %d counting", n - 1));
    faulty->value[2] = NAN;
    check_refusal(f, &s, KR_ERROR_ARGUMENT,
                  text("value[2], in row %d and column 1 counting from 1, is NaN", n));
    faulty->value[1] = -INFINITY;
    check_refusal(f, &s, KR_ERROR_ARGUMENT, "value[1]");
    faulty->column[3] = 0;
    faulty->value[2] = faulty->value[3] = 1e308;
    check_refusal(f, &s, KR_ERROR_ARGUMENT, text("duplicate entries in row %d, counting", n));
    faulty->start[0] = 1;
    check_refusal(f, &s, KR_ERROR_ARGUMENT, "row_start[0] is 1, but with index_base=0");
    faulty->start[2] = 1;
    check_refusal(f, &s, KR_ERROR_ARGUMENT, "row_start[2] is 1, less than the one before");
    faulty->start[2] = 6;
    check_refusal(f, &s, KR_ERROR_ARGUMENT, "row_start[2] is 6, but column and value have only 5");
    kr_layout_destroy(s.rows);
}

static void refuses_bad_arguments_on_one_rank(void **state)
{
    const struct fixture *f = use(state);
    struct small s;
    struct small *faulty = open_small(f, &s);
    faulty->starts.rows = 2;
    check_refusal(f, &s, KR_ERROR_ARGUMENT, "row_start has 2 elements, but 2 rows need one more");
    faulty->values.rows = 4;
    check_refusal(f, &s, KR_ERROR_ARGUMENT, "value has 4 rows, but the length of column is 5");
    faulty->values.data = NULL;
    check_refusal(f, &s, KR_ERROR_ARGUMENT, "value is NULL");
    faulty->values.type = KR_INT64;
    check_refusal(f, &s, KR_ERROR_ARGUMENT, "value must be of a real or complex type");
    faulty->columns_given.type = KR_FLOAT;
    check_refusal(f, &s, KR_ERROR_ARGUMENT, "column must be one vector of int32_t or int64_t");
    faulty->columns = NULL;
    check_refusal(f, &s, KR_ERROR_ARGUMENT, "columns is NULL");
    faulty->options = "formt=csr";
    check_refusal(f, &s, KR_ERROR_OPTION, "'formt' is unknown");
    faulty->options = "index_base=2";
    check_refusal(f, &s, KR_ERROR_OPTION, "index_base=2");
    if (f->ranks > 1) {
        faulty->values.type = KR_FLOAT;
        check_refusal(f, &s, KR_ERROR_ARGUMENT, "the type of value differs between ranks");
        faulty->options = "format=csr";
        check_refusal(f, &s, KR_ERROR_OPTION, "option format differs between ranks");
    }
    kr_matrix *matrix = NULL;
    assert_refused(f, import(&s, is_last_rank(f) ? NULL : &matrix), KR_ERROR_ARGUMENT,
                   "matrix is NULL");
    assert_null(matrix);
    kr_layout_destroy(s.rows);
}

static void refuses_cuda_without_a_gpu(void **state)
{
    const struct fixture *f = use(state);
    kr_context *context = NULL;
    kr_status status = kr_context_create(MPI_COMM_WORLD, "backend=cuda", &context);
    kr_context_destroy(context);
    if (status == KR_OK)
        skip();
    struct small s;
    open_small(f, &s);
    s.options = "backend=cuda";
    check_refusal(f, &s, KR_ERROR_DEVICE, "use backend=cpu");
    kr_layout_destroy(s.rows);
}

static void refuses_bad_layouts(void **state)
{
    const struct fixture *f = use(state);
    kr_context *context = f->context;
    kr_layout *layout = NULL;
    bool last = is_last_rank(f);
    assert_refused(f, kr_layout_contiguous(context, last ? -1 : 2, &layout), KR_ERROR_ARGUMENT,
                   "cannot own -1 rows");
    assert_refused(f, kr_layout_contiguous(context, last ? INT64_C(1) << 31 : 2, &layout),
                   KR_ERROR_ARGUMENT, "use more ranks");
    int index[] = {10 * f->rank + 7, last ? 7 : 10 * f->rank + 3};
    assert_refused(f, kr_layout_from_indices(context, kr_view(index, 2), "index_base=1", &layout),
                   KR_ERROR_ARGUMENT,
                   text("index 7 is listed by rank 0 and again by rank %d", f->ranks - 1));
    index[1] = last ? 0 : index[1];
    assert_refused(f, kr_layout_from_indices(context, kr_view(index, 2), "index_base=1", &layout),
                   KR_ERROR_ARGUMENT, "index[1] is 0; with index_base=1");
    assert_null(layout);
    assert_ok(f, kr_layout_from_indices(context, kr_view(index, 2), NULL, &layout));
    assert_int_equal(kr_layout_describe(layout).global_size, 2 * f->ranks);
    kr_layout_destroy(layout);
}

static void names_rows_by_the_users_index(void **state)
{
    const struct fixture *f = use(state);
    int index[] = {500 - f->rank, 100 + f->rank};
    int start[] = {0, 1, 2};
    int column[] = {index[0], is_last_rank(f) ? 300 : index[1]};
    double value[] = {1, is_last_rank(f) ? 0 : 1};
    kr_layout *rows = NULL;
    kr_matrix *matrix = NULL;
    assert_ok(f, kr_layout_from_indices(f->context, kr_view(index, 2), NULL, &rows));
    kr_array starts = kr_view(start, 3);
    assert_refused(
        f,
        kr_matrix_from_csr(rows, rows, starts, kr_view(column, 2), kr_view(value, 2), "", &matrix),
        KR_ERROR_ARGUMENT,
        text("column[1], in row %d counting from 1, is 300; with index_base=0 no rank has listed",
             100 + f->ranks));
    assert_ok(f, kr_matrix_from_csr(rows, rows, starts, kr_view(index, 2), kr_view(value, 2), "",
                                    &matrix));
    kr_triangle *triangle = NULL;
    assert_refused(f, kr_triangle_create(matrix, NULL, &triangle), KR_ERROR_PIVOT,
                   text("row %d", 100 + f->ranks));
    kr_matrix_destroy(matrix);
    kr_layout_destroy(rows);
}

/* Whichever handle is left last still works. */
static void destroys_handles_in_any_order(void **state)
{
    const struct fixture *f = use(state);
    int index[] = {f->ranks - 1 - f->rank};
    int start[] = {0, 1};
    int first[] = {0};
    for (int last = 0; last < 2; last++) {
        kr_context *context = NULL;
        kr_layout *rows = NULL;
        kr_matrix *matrix = NULL;
        kr_halo *halo = NULL;
        double x[] = {index[0] + 5};
        double y[] = {0};
        assert_false(kr_context_create(MPI_COMM_WORLD, text("backend=%s", f->backend), &context));
        assert_false(kr_layout_from_indices(context, kr_view(index, 1), NULL, &rows));
        kr_context_destroy(context);
        assert_false(kr_matrix_from_csr(rows, rows, kr_view(start, 2), kr_view(first, 1),
                                        kr_view(x, 1), NULL, &matrix));
        assert_false(kr_halo_create(rows, kr_view(first, 1), NULL, &halo));
        kr_layout_destroy(rows);
        if (last == 0) {
            kr_halo_destroy(halo);
            assert_false(kr_multiply(matrix, KR_PLAIN, kr_real(1), kr_view(x, 1), kr_real(0),
                                     kr_view(y, 1), kr_view(y, 1)));
            kr_matrix_destroy(matrix);
        } else {
            kr_matrix_destroy(matrix);
            assert_false(kr_halo_update(halo, kr_view(x, 1), kr_view(y, 1)));
            kr_halo_destroy(halo);
        }
        assert_true(y[0] == (last == 0 ? 5 * x[0] : 5));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(takes_rows_in_any_order_and_numbering),
                                       ON_BOTH_BACKENDS(takes_empty_matrices),
                                       ON_BOTH_BACKENDS(refuses_bad_entries_on_one_rank),
                                       ON_BOTH_BACKENDS(refuses_bad_arguments_on_one_rank),
                                       ON_CPU(refuses_cuda_without_a_gpu),
                                       ON_CPU(refuses_bad_layouts),
                                       ON_BOTH_BACKENDS(names_rows_by_the_users_index),
                                       ON_BOTH_BACKENDS(destroys_handles_in_any_order)};
    return RUN_SUITE(tests, argc, argv);
}
