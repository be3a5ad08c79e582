/* Sums, products and transposes on one device, with rows of every length that is treated apart.
 * The matrices are too large to be dense, so the reference lists every term and sorts the list. */
#include "base/algebra/sparse.h"
#include "base/context.h"
#include "tests/reference.h"

#include <stdlib.h>

struct entry {
    int32_t row, column;
    double complex value;
};

struct listed {
    int rows, columns;
    int64_t count, room;
    struct entry *entry;
    int64_t *start;
};

static void append(struct listed *a, int row, int column, double complex value)
{
    if (a->count == a->room) {
        a->room = 2 * a->room + 64;
        a->entry = reallocarray(a->entry, (size_t)a->room, sizeof *a->entry);
        if (!a->entry)
            abort();
    }
    a->entry[a->count++] = (struct entry){row, column, value};
}

static int by_position(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    return a->row != b->row ? a->row - b->row : a->column - b->column;
}

/* Sorts the entries and adds up those at one position. */
static struct listed finish(struct listed a)
{
    if (a.entry)
        qsort(a.entry, (size_t)a.count, sizeof *a.entry, by_position);
    a.start = calloc((size_t)a.rows + 1, sizeof *a.start);
    if (!a.start)
        abort();
    int64_t kept = 0;
    for (int64_t k = 0; k < a.count; k++)
        if (kept > 0 && by_position(a.entry + kept - 1, a.entry + k) == 0) {
            a.entry[kept - 1].value += a.entry[k].value;
        } else {
            a.entry[kept++] = a.entry[k];
            a.start[a.entry[k].row + 1]++;
        }
    for (int row = 0; row < a.rows; row++)
        a.start[row + 1] += a.start[row];
    a.count = kept;
    return a;
}

static void discard(struct listed a)
{
    free(a.entry);
    free(a.start);
}

/* Rows of up to `usual` entries, and every `period`th of up to `longest`. */
struct shape {
    int rows, columns, usual, period, longest;
};

static int below(int bound, uint64_t *seed)
{
    return (int)(scramble(++*seed) % (uint64_t)bound);
}

static struct listed generate(struct shape shape, kr_type type, uint64_t seed)
{
    struct listed a = {.rows = shape.rows, .columns = shape.columns};
    uint64_t value_seed = seed;
    seed <<= 32;
    for (int row = 0; row < shape.rows; row++) {
        int most = shape.period && row % shape.period == 1 ? shape.longest : shape.usual;
        for (int length = below(most + 1, &seed); length > 0; length--)
            append(&a, row, below(shape.columns, &seed), random_value(type, &value_seed));
    }
    return finish(a);
}

struct placed {
    struct pattern *pattern;
    kr_array values;
};

static struct placed place(const struct fixture *f, struct listed a, kr_type type)
{
    struct device *device =
        context_device(f->context, f->memory == KR_HOST ? BACKEND_CPU : BACKEND_CUDA);
    kr_array column = host_array(f, KR_INT32, a.count, 1);
    kr_array values = host_array(f, type, a.count, 1);
    for (int64_t k = 0; k < a.count; k++) {
        array_set(column, k, 0, a.entry[k].column);
        array_set(values, k, 0, a.entry[k].value);
    }
    struct pattern *pattern =
        pattern_create(device, a.rows, a.columns,
                       device_from_host(device, a.start, a.rows + 1, sizeof *a.start), a.count);
    device_upload(device, pattern->rows.column, column.data, a.count, sizeof(int32_t));
    kr_array_destroy(f->context, &column);
    return (struct placed){pattern, move_to(f, f->memory, values)};
}

static void unplace(const struct fixture *f, struct placed a)
{
    pattern_release(a.pattern);
    kr_array_destroy(f->context, &a.values);
}

/* Values that the operation has to overwrite. */
static kr_array rubbish(const struct fixture *f, const struct pattern *pattern, kr_type type)
{
    assert_string_equal(kr_error(f->context), "");
    kr_array values = move_to(f, f->memory, host_array(f, type, pattern->entries, 1));
    device_set_bytes(pattern->device, values.data, 0xff, values.rows, kr_type_size(type));
    return values;
}

/* Takes over the values and the reference. */
static void check_result(const struct fixture *f, const struct pattern *pattern, kr_array values,
                         struct listed wanted)
{
    assert_string_equal(kr_error(f->context), "");
    assert_int_equal(pattern->rows.count, wanted.rows);
    assert_int_equal(pattern->rows.columns, wanted.columns);
    assert_int_equal(pattern->entries, wanted.count);
    kr_array start = host_array(f, KR_INT64, wanted.rows + 1, 1);
    kr_array column = host_array(f, KR_INT32, wanted.count, 1);
    device_download(pattern->device, start.data, pattern->rows.start, start.rows, sizeof(int64_t));
    device_download(pattern->device, column.data, pattern->rows.column, column.rows,
                    sizeof(int32_t));
    values = move_to(f, KR_HOST, values);
    assert_memory_equal(start.data, wanted.start, (size_t)start.rows * sizeof(int64_t));
    for (int64_t k = 0; k < wanted.count; k++) {
        double complex value = wanted.entry[k].value;
        assert_int_equal(((int32_t *)column.data)[k], wanted.entry[k].column);
        assert_at_most(cabs(array_at(values, k, 0) - value),
                       tolerance(values.type) * (10 + cabs(value)));
    }
    kr_array_destroy(f->context, &values);
    kr_array_destroy(f->context, &column);
    kr_array_destroy(f->context, &start);
    discard(wanted);
}

static struct listed listed_product(struct listed a, struct listed b)
{
    struct listed c = {.rows = a.rows, .columns = b.columns};
    for (int64_t k = 0; k < a.count; k++)
        for (int64_t j = b.start[a.entry[k].column]; j < b.start[a.entry[k].column + 1]; j++)
            append(&c, a.entry[k].row, b.entry[j].column, a.entry[k].value * b.entry[j].value);
    return finish(c);
}

/* In host memory. */
static kr_array multiplied_values(const struct fixture *f, const struct sparse_product *product,
                                  struct placed left, struct placed right, kr_type type)
{
    kr_array values = rubbish(f, product->result, type);
    sparse_product_values(product, type, left.values.data, right.values.data, values.data);
    return move_to(f, KR_HOST, values);
}

static void check_product(const struct fixture *f, struct listed a, struct listed b, kr_type type)
{
    struct placed left = place(f, a, type);
    struct placed right = place(f, b, type);
    kr_array values[2];
    for (int i = 0; i < 2; i++) {
        struct sparse_product *product = sparse_product_create(left.pattern, right.pattern);
        assert_non_null(product);
        values[i] = multiplied_values(f, product, left, right, type);
        if (i == 0 && f->memory == KR_DEVICE) {
            sparse_product_expect_repeats(product);
            check_result(f, product->result, multiplied_values(f, product, left, right, type),
                         listed_product(a, b));
        }
        sparse_product_destroy(product);
    }
    assert_memory_equal(values[0].data, values[1].data,
                        (size_t)values[0].rows * kr_type_size(type));
    kr_array_destroy(f->context, &values[1]);
    struct pattern *pattern = pattern_product(left.pattern, right.pattern);
    check_result(f, pattern, values[0], listed_product(a, b));
    pattern_release(pattern);
    unplace(f, right);
    unplace(f, left);
}

static const struct {
    const char *name;
    struct shape a, b;
} cases[] = {
    {"one entry a row", {500, 400, 2, 0, 0}, {400, 300, 2, 0, 0}},
    {"three entries a row", {500, 400, 5, 0, 0}, {400, 300, 6, 0, 0}},
    {"short rows", {3001, 2000, 10, 0, 0}, {2000, 500, 8, 0, 0}},
    {"merged by teams", {700, 900, 50, 0, 0}, {900, 60, 8, 0, 0}},
    {"short rows among long ones", {900, 800, 8, 90, 900}, {800, 9000, 8, 70, 2500}},
    {"rows that repeat their columns", {200, 300, 90, 0, 0}, {300, 70, 30, 0, 0}},
    {"long rows of B", {60, 200, 30, 0, 0}, {200, 1500, 200, 0, 0}},
    {"many short rows of B", {70, 3000, 400, 0, 0}, {3000, 40, 2, 0, 0}},
    {"millions of columns", {40, 600, 20, 10, 700}, {600, 5000000, 30, 50, 3000}},
    {"few entries", {300, 200, 0, 100, 40}, {200, 100, 0, 3, 9}},
    {"no entries", {5, 4, 0, 0, 0}, {4, 3, 3, 0, 0}},
    {"no rows", {0, 4, 0, 0, 0}, {4, 3, 3, 0, 0}},
    {"no inner columns", {5, 0, 0, 0, 0}, {0, 3, 0, 0, 0}},
    {"no columns", {5, 4, 3, 0, 0}, {4, 0, 0, 0, 0}},
};

/* The ranks share the cases, since nothing here is collective. */
static void for_each_case(const struct fixture *f,
                          void check(const struct fixture *, struct listed, struct listed, kr_type),
                          bool same_size)
{
    int types = f->memory == KR_DEVICE && f->thorough ? 4 : 1;
    for (int i = f->rank; i < (int)(sizeof cases / sizeof *cases); i += f->ranks)
        for (int t = 0; t < types; t++) {
            kr_type type = scalar_types[(i + t) % 4];
            set_case(text("%s, %s", cases[i].name, kr_type_name(type)));
            struct listed a = generate(same_size ? cases[i].b : cases[i].a, type, 1);
            struct listed b = generate(cases[i].b, type, 2);
            check(f, a, b, type);
            discard(b);
            discard(a);
        }
}

static void check_sum(const struct fixture *f, struct listed a, struct listed b, kr_type type)
{
    struct listed c = {.rows = a.rows, .columns = a.columns};
    for (int64_t k = 0; k < a.count; k++)
        append(&c, a.entry[k].row, a.entry[k].column, 2 * a.entry[k].value);
    for (int64_t k = 0; k < b.count; k++)
        append(&c, b.entry[k].row, b.entry[k].column, -0.5 * b.entry[k].value);
    struct placed left = place(f, a, type);
    struct placed right = place(f, b, type);
    struct sparse_sum *sum = sparse_sum_create(left.pattern, right.pattern);
    assert_non_null(sum);
    kr_array values = rubbish(f, sum->result, type);
    sparse_sum_values(sum, type, kr_real(2), left.values.data, kr_real(-0.5), right.values.data,
                      values.data);
    check_result(f, sum->result, values, finish(c));
    sparse_sum_destroy(sum);
    unplace(f, right);
    unplace(f, left);
}

static void check_sums(const struct fixture *f, struct listed a, struct listed b, kr_type type)
{
    check_sum(f, a, b, type);
    check_sum(f, a, a, type);
}

static void check_transpose(const struct fixture *f, struct listed a, kr_type type)
{
    struct listed t = {.rows = a.columns, .columns = a.rows};
    for (int64_t k = 0; k < a.count; k++)
        append(&t, a.entry[k].column, a.entry[k].row, a.entry[k].value);
    struct placed placed = place(f, a, type);
    struct device *device = placed.pattern->device;
    struct entry_map map;
    pattern_release(pattern_transpose(placed.pattern, &map));
    struct pattern *pattern = pattern_transpose(placed.pattern, NULL);
    kr_array values = rubbish(f, pattern, type);
    map_values_into(device, type, map, placed.values.data, values.data);
    check_result(f, pattern, values, finish(t));
    entry_map_release(device, &map);
    pattern_release(pattern);
    unplace(f, placed);
}

static void check_transposes(const struct fixture *f, struct listed a, struct listed b,
                             kr_type type)
{
    check_transpose(f, a, type);
    check_transpose(f, b, type);
}

static void multiplies_rows_of_any_length(void **state)
{
    for_each_case(use(state), check_product, false);
}

static void adds_rows_of_any_length(void **state)
{
    for_each_case(use(state), check_sums, true);
}

static void transposes_rows_of_any_length(void **state)
{
    for_each_case(use(state), check_transposes, false);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(multiplies_rows_of_any_length),
                                       ON_BOTH_BACKENDS(adds_rows_of_any_length),
                                       ON_BOTH_BACKENDS(transposes_rows_of_any_length)};
    return RUN_SUITE(tests, argc, argv);
}
