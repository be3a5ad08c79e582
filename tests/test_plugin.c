/* A format from outside the library: entries listed by columns, which it scatters. */
#include "tests/conformance.h"

#include <krait_plugin.h>
#include <stdlib.h>
#include <string.h>

struct record {
    int live, products;
    const char *failing; /* the name of the function that should fail */
};

struct triplets {
    struct record *record;
    struct triplet {
        int32_t row, column;
        int64_t source;
        double complex value;
    } entry[];
};

static const char *outcome(const struct record *record, const char *function)
{
    return record->failing && strcmp(record->failing, function) == 0 ? "as asked" : NULL;
}

static int by_columns(const void *first, const void *second)
{
    const struct triplet *a = first;
    const struct triplet *b = second;
    return a->column != b->column ? a->column - b->column : a->row - b->row;
}

static const char *create(void *data, const kr_format_block *block, void **state)
{
    struct triplets *t = *state = malloc(sizeof *t + (size_t)block->entries * sizeof *t->entry);
    if (!t)
        return "out of memory";
    t->record = data;
    t->record->live++;
    for (int32_t row = 0; row < block->rows; row++)
        for (int64_t k = block->row_start[row]; k < block->row_start[row + 1]; k++)
            t->entry[k] = (struct triplet){row, block->column[k], k};
    qsort(t->entry, (size_t)block->entries, sizeof *t->entry, by_columns);
    return outcome(t->record, "create");
}

static kr_array view_of(const kr_format_block *block, const void *data)
{
    return kr_view_as(block->type, data, 0, 1, 1, 0);
}

static const char *set_values(void *state, const kr_format_block *block)
{
    struct triplets *t = state;
    for (int64_t k = 0; k < block->entries; k++)
        t->entry[k].value = array_at(view_of(block, block->value), t->entry[k].source, 0);
    return outcome(t->record, "set_values");
}

static const char *multiply(void *state, const kr_format_block *block, const void *x, void *z)
{
    struct triplets *t = state;
    memset(z, 0, (size_t)block->rows * kr_type_size(block->type));
    for (const struct triplet *e = t->entry; e < t->entry + block->entries; e++)
        array_set(view_of(block, z), e->row, 0,
                  array_at(view_of(block, z), e->row, 0) +
                      e->value * array_at(view_of(block, x), e->column, 0));
    t->record->products++;
    return outcome(t->record, "multiply");
}

static void destroy(void *state)
{
    ((struct triplets *)state)->record->live--;
    free(state);
}

/* A fixture with a context of its own, which knows format=coo. */
static struct fixture with_plugin(void **state, struct record *record)
{
    struct fixture f = *use(state);
    assert_int_equal(kr_context_create(MPI_COMM_WORLD, "backend=cpu", &f.context), KR_OK);
    assert_ok(&f, kr_format_register(f.context, &(kr_format){"coo", record, create, set_values,
                                                             multiply, destroy}));
    return f;
}

static void a_plugin_conforms(void **state)
{
    struct record record = {0};
    struct fixture f = with_plugin(state, &record);
    check_conformance(&f, "coo");
    assert_true(f.rank > 0 || record.products > 0);
    assert_int_equal(record.live, 0);
    kr_context_destroy(f.context);
}

static void failures_reach_every_rank(void **state)
{
    static const char *const functions[] = {"create", "set_values", "multiply"};
    struct record record = {0};
    struct fixture f = with_plugin(state, &record);
    struct reference a = banded(60, 60, EQUAL, KR_DOUBLE);
    struct reference ones = reference_random(60, 1, 1, KR_DOUBLE, 1);
    kr_problem p = to_problem(&f, a, KR_DOUBLE);
    kr_array x = to_vectors(&f, ones, KR_DOUBLE);
    kr_array z = to_vectors(&f, ones, KR_DOUBLE);
    for (int i = 0; i < 3; i++) {
        record.failing = f.rank == f.ranks - 1 ? functions[i] : NULL;
        kr_matrix *matrix = NULL;
        kr_status status = kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value,
                                              "format=coo", &matrix);
        if (status == KR_OK)
            status = kr_multiply(matrix, KR_PLAIN, kr_real(1), x, kr_real(0), z, z);
        assert_refused(&f, status, KR_ERROR_CALLBACK,
                       text("format=coo: %s failed: as asked", functions[i]));
        kr_matrix_destroy(matrix);
        assert_int_equal(record.live, 0);
    }
    kr_array_destroy(f.context, &z);
    kr_array_destroy(f.context, &x);
    kr_problem_destroy(&p);
    reference_destroy(&ones);
    reference_destroy(&a);
    kr_context_destroy(f.context);
}

static void registration_is_checked_and_private(void **state)
{
    struct record record = {0};
    struct fixture f = with_plugin(state, &record);
    const struct {
        kr_format format;
        const char *words;
    } cases[] = {{{"coo", NULL, create, NULL, multiply}, "exists already"},
                 {{"auto", NULL, create, NULL, multiply}, "exists already"},
                 {{"my format", NULL, create, NULL, multiply}, "cannot name a format"},
                 {{NULL, NULL, create, NULL, multiply}, "name"},
                 {{"other", NULL, create}, "needs a create and a multiply"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(&f, kr_format_register(f.context, &cases[i].format), KR_ERROR_ARGUMENT,
                       cases[i].words);
    if (f.ranks > 1)
        assert_refused(&f,
                       kr_format_register(f.context, &(kr_format){f.rank ? "a" : "b", NULL, create,
                                                                  NULL, multiply}),
                       KR_ERROR_ARGUMENT, "differs between ranks");
    kr_context_destroy(f.context);

    const struct fixture *other = use(state);
    struct reference a = banded(9, 9, EQUAL, KR_DOUBLE);
    kr_problem p = to_problem(other, a, KR_DOUBLE);
    kr_matrix *matrix = NULL;
    assert_refused(other,
                   kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value,
                                      "format=coo", &matrix),
                   KR_ERROR_OPTION, "format=coo");
    kr_problem_destroy(&p);
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_CPU(a_plugin_conforms), ON_CPU(failures_reach_every_rank),
                                       ON_CPU(registration_is_checked_and_private)};
    return RUN_SUITE(tests, argc, argv);
}
