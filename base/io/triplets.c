#include "base/io/triplets.h"

#include "base/io/values.h"
#include "base/problem.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { SHORT_ROW = 32 };

static inline struct file_entry get_entry(const struct triplets *t, int64_t k)
{
    struct number value = get_value(t->value, k);
    return (struct file_entry){k, get_index(t->column, k), value.re, value.im};
}

static inline void set_entry(const struct triplets *t, int64_t k, struct file_entry entry)
{
    set_index(t->column, k, entry.column);
    set_value(t->value, k, (struct number){entry.re, entry.im});
}

/* The same triplets with new, empty arrays of columns and values. */
static struct triplets with_new_arrays(struct triplets t, int64_t capacity)
{
    t.capacity = capacity;
    t.column = problem_array(t.host, t.column.type, capacity);
    t.value = problem_array(t.host, t.value.type, capacity);
    return t;
}

struct triplets triplets_create(const kr_layout *rows, kr_type index_type, kr_type type,
                                int64_t capacity)
{
    struct device *host = context_device(rows->context, BACKEND_CPU);
    struct triplets t = {host,
                         rows->first,
                         rows->local_size,
                         .row = device_allocate(host, capacity, sizeof *t.row),
                         .column.type = index_type,
                         .value.type = type,
                         .by_rows = true};
    return with_new_arrays(t, capacity);
}

static void triplets_destroy(struct triplets *t)
{
    device_release(t->host, t->row);
    device_release(t->host, t->column.data);
    device_release(t->host, t->value.data);
}

static void grow(struct triplets *t, int64_t capacity)
{
    struct triplets grown = with_new_arrays(*t, capacity);
    grown.row = device_allocate(t->host, capacity, sizeof *t->row);
    device_copy(t->host, grown.row, t->row, t->count, sizeof *t->row);
    device_copy(t->host, grown.column.data, t->column.data, t->count, kr_type_size(t->column.type));
    device_copy(t->host, grown.value.data, t->value.data, t->count, kr_type_size(t->value.type));
    triplets_destroy(t);
    *t = grown;
}

void triplets_append(void *triplets, const struct file_entry *entries, int64_t count)
{
    struct triplets *t = triplets;
    if (t->count + count > t->capacity)
        grow(t, t->count + count + t->count / 2);
    if (count == 0 || failed(t->host->context))
        return;
    const struct triplets to = *t;
    bool by_rows = to.count == 0 || to.row[to.count - 1] <= entries[0].row - to.first_row;
    int threads = batch_threads(t->host->context, count);
#pragma omp parallel for num_threads(threads) if (threads > 1) reduction(& : by_rows) firstprivate(to)
    for (int64_t k = 0; k < count; k++) {
        to.row[to.count + k] = (int32_t)(entries[k].row - to.first_row);
        set_entry(&to, to.count + k, entries[k]);
        by_rows &= entries[k - (k > 0)].row <= entries[k].row;
    }
    t->by_rows &= by_rows;
    t->count += count;
}

/* ---- Into rows ---- */

/* Advances place[i] for each entry of row i, and with `to` also copies the entry to that place.
 * Each thread takes a range of rows, so a row's entries keep their order. */
static void deal_to_rows(const struct triplets *t, int64_t *place, const struct triplets *to)
{
    int threads = batch_threads(t->host->context, t->count);
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (int part = 0; part < threads; part++) {
        const struct triplets from = *t;
        const struct triplets into = to ? *to : from;
        int64_t first = from.rows * part / threads;
        uint64_t rows = (uint64_t)(from.rows * (part + 1) / threads - first);
        for (int64_t k = 0; k < from.count; k++) {
            if ((uint64_t)(from.row[k] - first) >= rows)
                continue;
            int64_t at = place[from.row[k]]++;
            if (to)
                set_entry(&into, at, get_entry(&from, k));
        }
    }
}

static void group_by_rows(struct triplets *t, int64_t *start)
{
    device_set_bytes(t->host, start, 0, t->rows + 1, sizeof *start);
    deal_to_rows(t, start, NULL);
    device_scan(t->host, start, t->rows);
    if (t->by_rows)
        return;
    struct triplets grouped = with_new_arrays(*t, t->count);
    grouped.row = NULL;
    memmove(start + 1, start, (size_t)t->rows * sizeof *start);
    if (!failed(t->host->context))
        deal_to_rows(t, start + 1, &grouped);
    triplets_destroy(t);
    *t = grouped;
}

/* ---- Within rows ---- */

static bool columns_rise(const struct triplets *t, int64_t begin, int64_t end)
{
    bool rise = true;
    for (int64_t k = begin + 1; k < end; k++)
        rise &= get_index(t->column, k - 1) < get_index(t->column, k);
    return rise;
}

/* By column, and then by place, which get_entry leaves in the row. */
static int compare_entries(const void *left, const void *right)
{
    const struct file_entry *a = left;
    const struct file_entry *b = right;
    return (a->column != b->column ? a->column < b->column : a->row < b->row) ? -1 : 1;
}

static void sort_row(const struct triplets *t, int64_t begin, int64_t length,
                     struct file_entry *scratch)
{
    for (int64_t i = 0; i < length; i++) {
        struct file_entry entry = get_entry(t, begin + i);
        int64_t j = i;
        for (; length <= SHORT_ROW && j > 0 && scratch[j - 1].column > entry.column; j--)
            scratch[j] = scratch[j - 1];
        scratch[j] = entry;
    }
    if (length > SHORT_ROW)
        qsort(scratch, (size_t)length, sizeof *scratch, compare_entries);
    for (int64_t i = 0; i < length; i++)
        set_entry(t, begin + i, scratch[i]);
}

/* Returns whether any row has a column twice. */
static bool sort_rows(const struct triplets *t, const int64_t *start)
{
    int threads = batch_threads(t->host->context, t->count);
    int64_t longest = 0;
#pragma omp parallel for num_threads(threads) if (threads > 1) reduction(max : longest)
    for (int64_t row = 0; row < t->rows; row++)
        if (!columns_rise(t, start[row], start[row + 1]))
            longest = larger(longest, start[row + 1] - start[row]);
    if (longest == 0)
        return false;
    threads = (int)smaller(threads, t->count / longest);
    struct file_entry *scratch = device_allocate(t->host, threads * longest, sizeof *scratch);
    if (!scratch)
        return false;
    bool repeats = false;
#pragma omp parallel for num_threads(threads) if (threads > 1) reduction(| : repeats)
    for (int64_t row = 0; row < t->rows; row++) {
        if (columns_rise(t, start[row], start[row + 1]))
            continue;
        sort_row(t, start[row], start[row + 1] - start[row],
                 scratch + omp_get_thread_num() * longest);
        repeats |= !columns_rise(t, start[row], start[row + 1]);
    }
    device_release(t->host, scratch);
    return repeats;
}

static int64_t sum_duplicates(struct triplets *t, int64_t *start)
{
    int64_t kept = 0;
    for (int64_t row = 0, k = 0; row < t->rows; row++) {
        while (k < start[row + 1]) {
            struct file_entry sum = get_entry(t, k++);
            struct number value = {sum.re, sum.im};
            for (; k < start[row + 1] && get_index(t->column, k) == sum.column; k++)
                if (!add_value(&value, get_value(t->value, k), t->value.type))
                    return row;
            set_entry(t, kept++, (struct file_entry){row, sum.column, value.re, value.im});
        }
        start[row + 1] = kept;
    }
    t->count = kept;
    return NOT_FOUND;
}

int64_t triplets_compress(struct triplets *t, int64_t *start)
{
    if (!failed(t->host->context))
        group_by_rows(t, start);
    bool repeats = !failed(t->host->context) && sort_rows(t, start);
    return repeats ? sum_duplicates(t, start) : NOT_FOUND;
}
