/* The pattern of a product on the CPU: one pass with a dense marker into buffers that grow, from
 * which the rows are then sorted into place. */
#include "cpu/product_parts.h"

#include <string.h>

enum {
    VECTOR_COLUMNS = VECTOR_BYTES / sizeof(int32_t),
    MOST_COPIED = 2 * VECTOR_COLUMNS,
    MOST_RANKED = 128, /* the longest row that is sorted by counting smaller keys */
    DIGIT_BITS = 8
};

/* The unsorted columns of a range of rows, with room to read a vector past them. */
struct part_columns {
    int32_t *column;
    int64_t count, room;
};

/* Runs on many threads, and so leaves it to the caller to report a failure. */
BODY bool make_room(struct device *device, struct part_columns *part, int64_t needed)
{
    int64_t room = larger(needed, 2 * part->room);
    int32_t *column = NULL;
#pragma omp critical(krait_product_memory)
    column = device->backend->allocate(device, (size_t)(room + VECTOR_COLUMNS) * sizeof *column);
    if (column && part->count > 0)
        memcpy(column, part->column, (size_t)part->count * sizeof *column);
#pragma omp critical(krait_product_memory)
    device_release(device, part->column);
    part->column = column;
    part->room = room;
    return column != NULL;
}

BODY bool have_room(struct device *device, struct part_columns *part, int64_t more)
{
    return part->count + more <= part->room || make_room(device, part, part->count + more);
}

/* Appends those of `count` columns that the row with this mark has not had. */
BODY void keep_new(struct part_columns *part, const int32_t *column, int64_t count, int32_t mark,
                   int32_t *restrict last_row)
{
    int32_t *restrict list = part->column;
    int64_t kept = part->count;
    for (int64_t j = 0; j < count; j++) {
        list[kept] = column[j];
        kept += last_row[column[j]] != mark;
        last_row[column[j]] = mark;
    }
    part->count = kept;
}

/* Appends the distinct columns of a row of A B. Returns false if memory ran out. */
BODY bool list_row(const struct pattern *a, const struct pattern *b, int64_t row, bool copies,
                   int32_t *last_row, struct part_columns *part)
{
    int32_t mark = (int32_t)row + 1;
    int32_t copied[CACHED_TERMS + MOST_COPIED];
    int64_t count = 0;
    for (int64_t k = a->rows.start[row], row_end = a->rows.start[row + 1]; k < row_end; k++) {
        int64_t from = b->rows.start[a->rows.column[k]];
        int64_t length = b->rows.start[a->rows.column[k] + 1] - from;
        if (copies)
            fetch_rows_ahead(a, b, k);
        if (copies && length <= MOST_COPIED && from + MOST_COPIED <= b->entries) {
            memcpy(copied + count, b->rows.column + from, VECTOR_BYTES);
            if (length > VECTOR_COLUMNS)
                memcpy(copied + count + VECTOR_COLUMNS, b->rows.column + from + VECTOR_COLUMNS,
                       VECTOR_BYTES);
            count += length;
        } else {
            if (!have_room(b->device, part, length))
                return false;
            keep_new(part, b->rows.column + from, length, mark, last_row);
        }
        if (count > CACHED_TERMS || (copies && k + 1 == row_end)) {
            if (!have_room(b->device, part, count))
                return false;
            keep_new(part, copied, count, mark, last_row);
            count = 0;
        }
    }
    return true;
}

/* Lists the columns of each row, and writes its length. Returns false if memory ran out. */
FOR_EVERY_SIMD_WIDTH static bool list_columns(const struct sparse_product *product, int64_t first,
                                              int64_t end, int32_t *last_row, int64_t *length,
                                              struct part_columns *result)
{
    const struct pattern a = *product->a;
    const struct pattern b = *product->b;
    int64_t entries = a.rows.start[end] - a.rows.start[first];
    int64_t likely = 2 * entries + smaller(entries, end - first) * mean_length(&b);
    struct part_columns part = {0};
    if (!make_room(b.device, &part, likely))
        return false;
    for (int64_t row = first; row < end; row++) {
        int64_t before = part.count;
        if (!(has_tiny_rows(&b) ? list_row(&a, &b, row, false, last_row, &part)
                                : list_row(&a, &b, row, true, last_row, &part)))
            return false;
        length[row] = part.count - before;
    }
    memset(part.column + part.count, 0, VECTOR_BYTES);
    *result = part;
    return true;
}

/* Quadratic, but in whole vectors and without a branch on the keys, which must be distinct. */
BODY void sort_by_rank(const int32_t *keys, int64_t count, int32_t *sorted)
{
    typedef int32_t lanes __attribute__((vector_size(VECTOR_BYTES)));
    for (int64_t first = 0; first < count; first += VECTOR_COLUMNS) {
        lanes mine;
        lanes rank = {0};
        memcpy(&mine, keys + first, sizeof mine);
        for (int64_t j = 0; j < count; j++)
            rank -= (keys[j] - mine) >> 31;
        for (int64_t lane = 0; lane < smaller(VECTOR_COLUMNS, count - first); lane++)
            sorted[rank[lane]] = keys[first + lane];
    }
}

/* Overwrites the keys. */
static void sort_by_digits(int32_t *keys, int64_t count, int bits, int32_t *sorted)
{
    enum { DIGITS = 1 << DIGIT_BITS };
    int32_t *from = keys;
    int32_t *to = sorted;
    for (int shift = 0; shift < bits; shift += DIGIT_BITS) {
        int32_t next[DIGITS + 1] = {0};
        for (int64_t j = 0; j < count; j++)
            next[(from[j] >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++)
            next[digit + 1] += next[digit];
        for (int64_t j = 0; j < count; j++)
            to[next[(from[j] >> shift) % DIGITS]++] = from[j];
        int32_t *spent = from;
        from = to;
        to = spent;
    }
    if (from != sorted)
        memcpy(sorted, from, (size_t)count * sizeof *sorted);
}

FOR_EVERY_SIMD_WIDTH static void sort_rows(struct rows c, int64_t first, int64_t end, int32_t *list)
{
    int bits = bits_below(c.columns);
    for (int64_t row = first; row < end; row++) {
        int64_t length = row_length(c, row);
        if (length <= MOST_RANKED)
            sort_by_rank(list, length, c.column + c.start[row]);
        else
            sort_by_digits(list, length, bits, c.column + c.start[row]);
        list += length;
    }
}

static void list_parts(const struct sparse_product *product, int threads, int64_t *length,
                       struct part_columns *lists)
{
    struct rows a = product->a->rows;
    int parts = product_parts(threads);
    int32_t *last_row = dense_rows(product, threads, sizeof *last_row);
    if (!last_row)
        return;
    bool fits = true;
#pragma omp parallel for schedule(dynamic) num_threads(threads) reduction(&& : fits)
    for (int part = 0; part < parts; part++)
        fits = fits &&
               list_columns(product, part_of_rows(a, part, parts), part_of_rows(a, part + 1, parts),
                            last_row + own_dense_row(product), length, lists + part);
    if (!fits)
        set_error(
            product->a->device->context, KR_ERROR_MEMORY,
            "out of host memory for the pattern of a matrix product; use more ranks or nodes");
    free(last_row);
}

void LAUNCHER(find_product)(struct device *device, struct launch launch, const void *arguments)
{
    (void)launch;
    struct sparse_product *product = ((const struct find_product *)arguments)->product;
    struct rows a = product->a->rows;
    int threads = product_threads(product);
    int parts = product_parts(threads);
    struct part_columns *lists = host_allocate(device->context, (size_t)parts, sizeof *lists);
    if (!lists)
        return;
    int64_t *start = device_allocate(device, a.count + 1, sizeof *start);
    list_parts(product, threads, start, lists);
    product->result = pattern_create(device, a.count, product->b->rows.columns, start,
                                     device_scan(device, start, a.count));
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int part = 0; part < parts; part++)
        if (product->result)
            sort_rows(product->result->rows, part_of_rows(a, part, parts),
                      part_of_rows(a, part + 1, parts), lists[part].column);
    for (int part = 0; part < parts; part++)
        device_release(device, lists[part].column);
    free(lists);
}
