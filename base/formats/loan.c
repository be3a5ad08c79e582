#include "base/formats/loan.h"

#include "base/context.h"
#include "base/formats/loan_kernels.h"

#include <inttypes.h>

void check_index_range(struct device *device, kr_array column, int base, int64_t least, int64_t end)
{
    int64_t item = NOT_FOUND;
    int64_t *slot = findings_create(device, 1);
    run_index(find_stray_index, device, over(column.rows * column.columns), column, least, end,
              slot);
    findings_collect(device, slot, 1, &item);
    if (item != NOT_FOUND)
        set_error(
            device->context, KR_ERROR_ARGUMENT,
            "column[%" PRId64 "] is out of range; with index_base=%d it must be in %d..%" PRId64,
            item / column.rows * column.column_stride + item % column.rows, base, base, end - 1);
}

/* The columns that one index stands for. */
static int index_width(const struct loan *loan)
{
    return loan->format == FORMAT_BSR ? loan->block_size : 1;
}

static struct columns lent_columns(const struct loan *loan)
{
    bool wide = loan->column.type == KR_INT64;
    bool low_word_is_second = wide && loan->column.data && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    return (struct columns){(const int32_t *)loan->column.data + low_word_is_second, wide,
                            (uint32_t)(loan->index_base + loan->before / index_width(loan))};
}

static int64_t lent_bytes(const struct loan *loan)
{
    int64_t indices = loan->column.rows * loan->column.columns;
    int64_t size = (int64_t)kr_type_size(loan->type);
    if (loan->format == FORMAT_DIA)
        return indices * loan->rows * size;
    if (loan->format == FORMAT_BSR)
        size *= (int64_t)loan->block_size * loan->block_size;
    return indices * (size + (int64_t)kr_type_size(loan->column.type));
}

static void refuse_repeated_offsets(const struct block *block, int64_t shift)
{
    const struct diagonal *sorted = block->extra;
    for (int64_t i = 1; i < block->storage.hdia.diagonals; i++)
        if (sorted[i].offset == sorted[i - 1].offset)
            set_error(block->device->context, KR_ERROR_ARGUMENT,
                      "offset %" PRId64 " is given twice", sorted[i].offset - shift);
}

static void describe_arrays(struct block *block, const struct loan *loan)
{
    struct storage *storage = &block->storage;
    int size = block->block_size = loan->block_size;
    block->format = format_at(NULL, loan->format);
    block->lent = storage->lent = true;
    storage->value = (scalar *)loan->value;
    storage->before = loan->before;
    storage->after = loan->after;
    block->surplus_bytes = lent_bytes(loan);
    if (loan->format == FORMAT_DIA) {
        storage->layout = IN_DIAGONALS;
        storage->hdia = (struct hdia){0};
        dia_lay_out(block, loan->column.data, loan->column.rows, loan->pitch);
        refuse_repeated_offsets(block, loan->first_row - loan->before);
        return;
    }
    storage->column = lent_columns(loan);
    if (loan->format == FORMAT_ELL) {
        storage->layout = IN_SLICES;
        storage->hll = (struct hll){loan->pitch, loan->column.columns, loan->column.columns};
    } else if (loan->format == FORMAT_BSR) {
        storage->layout = IN_BLOCKS;
        storage->bsr =
            (struct bsr){loan->start, loan->column.rows, size, loan->blocks_by_columns ? 1 : size,
                         loan->blocks_by_columns ? size : 1};
        block->storage_bytes = (loan->rows / size + 1) * (int64_t)sizeof *loan->start;
    } else {
        storage->layout = IN_ROWS;
        storage->csr = (struct csr){loan->start};
        block->storage_bytes = (loan->rows + 1) * (int64_t)sizeof *loan->start;
    }
}

struct census {
    int64_t entries, ghost_entries, longest_row;
};

static struct census check_entries(const struct block *block, int64_t first_row)
{
    struct device *device = block->device;
    int64_t found[LOAN_FINDINGS];
    int64_t *slots = findings_create(device, LOAN_FINDINGS);
    struct number entries[LOAN_SUMS];
    struct number *sum = device_allocate(device, LOAN_SUMS, sizeof *sum);
    run(check_loan, device, block->type, summing(over(block->storage.rows), sum), block->storage,
        slots);
    device_download(device, entries, sum, LOAN_SUMS, sizeof *entries);
    device_release(device, sum);
    findings_collect(device, slots, LOAN_FINDINGS, found);
    if (found[ROW_OUT_OF_ORDER] != NOT_FOUND)
        set_error(device->context, KR_ERROR_ARGUMENT,
                  "the columns of row %" PRId64 ", counting from 1, do not rise; lent arrays must "
                  "be sorted and free of duplicates, which copied ones need not be",
                  first_row + found[ROW_OUT_OF_ORDER] + 1);
    if (found[ROW_NOT_FINITE] != NOT_FOUND)
        set_error(device->context, KR_ERROR_ARGUMENT,
                  "a value in row %" PRId64 ", counting from 1, is NaN or infinite",
                  first_row + found[ROW_NOT_FINITE] + 1);
    return (struct census){(int64_t)entries[OWN_ENTRIES].re, (int64_t)entries[GHOST_ENTRIES].re,
                           larger(0, -found[LONGEST_ROW])};
}

void check_lent_values(const struct block *block, int64_t first_row)
{
    check_entries(block, first_row);
}

struct block *block_borrow(const struct loan *loan, int64_t *ghost_entries)
{
    struct device *device = loan->device;
    int base = loan->index_base;
    if (loan->format != FORMAT_DIA)
        check_index_range(
            device, loan->column, base, loan->format == FORMAT_ELL ? -INT32_MAX : base,
            (int64_t)(loan->before + loan->columns + loan->after) / index_width(loan) + base);
    struct pattern *pattern = pattern_create(device, loan->rows, loan->columns, NULL, 0);
    struct block *block = block_allocate(pattern, loan->type);
    pattern_release(pattern);
    if (!block) {
        device_release(device, loan->start);
        return NULL;
    }
    describe_arrays(block, loan);
    struct census census = check_entries(block, loan->first_row);
    *ghost_entries = census.ghost_entries;
    block->pattern->entries = census.entries;
    if (loan->format == FORMAT_CSR)
        csr_cut_into_tiles(block, census.longest_row);
    if (!failed(device->context))
        return block;
    block_destroy(block);
    return NULL;
}

void block_need_pattern(struct block *block)
{
    struct device *device = block->device;
    struct pattern *pattern = block->pattern;
    if (!block->lent || pattern->rows.start)
        return;
    struct rows rows = {pattern->rows.count, pattern->rows.columns,
                        device_allocate(device, pattern->rows.count + 1, sizeof *rows.start)};
    struct launch launch = row_by_row(pattern, rows.count);
    run(list_loan, device, block->type, launch, block->storage, rows);
    if (device_scan(device, rows.start, rows.count) != pattern->entries)
        set_error(device->context, KR_ERROR_ARGUMENT,
                  "the matrix's lent indices have changed; only the values may");
    rows.column = device_allocate(device, pattern->entries, sizeof *rows.column);
    run(list_loan, device, block->type, launch, block->storage, rows);
    if (!failed(device->context)) {
        struct rows unlisted = pattern->rows;
        pattern->rows = rows;
        rows = unlisted;
    }
    device_release(device, rows.column);
    device_release(device, rows.start);
}

void read_lent_values(const struct block *block, scalar *values)
{
    run(list_loan, block->device, block->type, row_by_row(block->pattern, block->storage.rows),
        block->storage, block->pattern->rows, values);
}

struct pattern *lent_ghost_pattern(const struct block *block, int32_t **place)
{
    struct device *device = block->device;
    const struct storage *storage = &block->storage;
    int32_t rows = storage->rows;
    int64_t *entries_before = device_allocate(device, rows + 1, sizeof *entries_before);
    int64_t *rows_before = device_allocate(device, rows + 1, sizeof *rows_before);
    run(list_loan, device, block->type, row_by_row(block->pattern, rows), *storage,
        {.start = entries_before}, .ghosts = true, .has_any = rows_before);
    struct pattern *pattern =
        pattern_of_some_rows(device, rows, storage->before + storage->columns + storage->after,
                             entries_before, rows_before, place);
    if (pattern)
        run(list_loan, device, block->type, over(pattern->rows.count), *storage, pattern->rows,
            .ghosts = true, .place = *place);
    return pattern;
}

scalar *lent_ghost_values(const struct block *block, const struct pattern *ghosts,
                          const int32_t *place)
{
    scalar *values = device_allocate(block->device, ghosts->entries, kr_type_size(block->type));
    run(list_loan, block->device, block->type, over(ghosts->rows.count), block->storage,
        ghosts->rows, values, true, place);
    return values;
}
