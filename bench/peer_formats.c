#include "bench/peer_formats.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* With more padding than this, sliced ELL cannot beat CSR. */
enum { SLICE_ROWS = 32, MOST_PADDING = 4, LARGEST_BLOCK = 8 };

struct host_csr {
    int64_t rows, columns, entries;
    const int64_t *start;
    const int *column;
    const char *value;
    kr_type type;
    int64_t value_size;
};

static int64_t row_length(const struct host_csr *a, int64_t row)
{
    return row < a->rows ? a->start[row + 1] - a->start[row] : 0;
}

/* Frees the host's array. */
static kr_array move_to_gpu(kr_type type, void *data, int64_t length)
{
    kr_array array = copy_to(KR_DEVICE, kr_view_as(type, data, length, 1, 1, length));
    free(data);
    return array;
}

/* Returns the number of slots, or 0 if there would be too many. */
static int64_t find_slice_starts(const struct host_csr *a, int64_t slices, int *start)
{
    int64_t slots = 0;
    for (int64_t slice = 0; slice < slices; slice++) {
        int64_t width = 0;
        for (int64_t row = slice * SLICE_ROWS; row < (slice + 1) * SLICE_ROWS; row++)
            width = row_length(a, row) > width ? row_length(a, row) : width;
        slots += width * SLICE_ROWS;
        if (slots > INT_MAX || slots > MOST_PADDING * a->entries)
            return 0;
        start[slice + 1] = (int)slots;
    }
    return slots;
}

static struct peer_format to_sliced_ell(const struct host_csr *a)
{
    struct peer_format format = {"sliced ELL", NULL, CUSPARSE_SPMV_SELL_ALG1};
    int64_t slices = (a->rows + SLICE_ROWS - 1) / SLICE_ROWS;
    int *start = allocate(slices + 1, sizeof *start);
    int64_t slots = find_slice_starts(a, slices, start);
    if (slots == 0) {
        free(start);
        return format;
    }
    int *column = allocate(slots, sizeof *column);
    char *value = allocate(slots, (size_t)a->value_size);
#pragma omp parallel for
    for (int64_t row = 0; row < slices * SLICE_ROWS; row++) {
        int64_t slot = start[row / SLICE_ROWS] + row % SLICE_ROWS;
        for (int64_t j = 0; j < row_length(a, row); j++, slot += SLICE_ROWS) {
            int64_t k = a->start[row] + j;
            column[slot] = a->column[k];
            memcpy(value + slot * a->value_size, a->value + k * a->value_size,
                   (size_t)a->value_size);
        }
        for (; slot < start[row / SLICE_ROWS + 1]; slot += SLICE_ROWS)
            column[slot] = -1;
    }
    format.start = move_to_gpu(KR_INT32, start, slices + 1);
    format.column = move_to_gpu(KR_INT32, column, slots);
    format.value = move_to_gpu(a->type, value, slots);
    must_gpu(cusparseCreateSlicedEll(&format.matrix, a->rows, a->columns, a->entries, slots,
                                     SLICE_ROWS, format.start.data, format.column.data,
                                     format.value.data, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                     CUSPARSE_INDEX_BASE_ZERO, cuda_type(a->type)));
    return format;
}

/* cusparseSpMV takes BSR from this version on. */
#if CUSPARSE_VERSION >= 12603

static bool has_full_blocks(const struct host_csr *a, int size)
{
    if (a->rows % size != 0 || a->columns % size != 0)
        return false;
    for (int64_t row = 0; row < a->rows; row++) {
        int64_t top = row - row % size;
        if (row_length(a, row) != row_length(a, top) || row_length(a, row) % size != 0)
            return false;
        for (int64_t j = 0; j < row_length(a, row); j++)
            if (a->column[a->start[row] + j] !=
                a->column[a->start[top] + j - j % size] / size * (int64_t)size + j % size)
                return false;
    }
    return true;
}

static struct peer_format to_bsr(const struct host_csr *a)
{
    struct peer_format format = {"BSR", NULL, CUSPARSE_SPMV_BSR_ALG1};
    int size = LARGEST_BLOCK;
    while (size > 1 && !has_full_blocks(a, size))
        size--;
    if (size == 1)
        return format;
    int64_t block_rows = a->rows / size;
    int64_t blocks = a->entries / size / size;
    int *start = allocate(block_rows + 1, sizeof *start);
    int *column = allocate(blocks, sizeof *column);
    char *value = allocate(a->entries, (size_t)a->value_size);
#pragma omp parallel for
    for (int64_t i = 0; i < block_rows; i++) {
        const int64_t *from = a->start + i * size;
        start[i + 1] = (int)(from[size] / size / size);
        for (int64_t j = 0; j < from[1] - from[0]; j += size) {
            column[(from[0] / size + j) / size] = a->column[from[0] + j] / size;
            for (int64_t row = 0; row < size; row++)
                memcpy(value + (from[0] + (j + row) * size) * a->value_size,
                       a->value + (from[row] + j) * a->value_size, (size_t)(size * a->value_size));
        }
    }
    format.start = move_to_gpu(KR_INT32, start, block_rows + 1);
    format.column = move_to_gpu(KR_INT32, column, blocks);
    format.value = move_to_gpu(a->type, value, a->entries);
    must_gpu(cusparseCreateBsr(&format.matrix, block_rows, a->columns / size, blocks, size, size,
                               format.start.data, format.column.data, format.value.data,
                               CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                               cuda_type(a->type), CUSPARSE_ORDER_ROW));
    return format;
}

#else

static struct peer_format to_bsr(const struct host_csr *a)
{
    (void)a;
    return (struct peer_format){"BSR"};
}

#endif

void peer_formats_create(const kr_problem *problem, struct peer_format formats[PEER_FORMATS])
{
    kr_array start = copy_to(KR_HOST, problem->row_start);
    kr_array column = copy_to(KR_HOST, problem->column);
    kr_array value = copy_to(KR_HOST, problem->value);
    struct host_csr a = {.rows = start.rows - 1,
                         .columns = kr_layout_describe(problem->columns).global_size,
                         .entries = value.rows,
                         .start = start.data,
                         .column = column.data,
                         .value = value.data,
                         .type = value.type,
                         .value_size = (int64_t)kr_type_size(value.type)};
    formats[PEER_SLICED_ELL] = to_sliced_ell(&a);
    formats[PEER_BSR] = to_bsr(&a);
    release(start);
    release(column);
    release(value);
}

void peer_formats_destroy(struct peer_format formats[PEER_FORMATS])
{
    for (struct peer_format *format = formats; format < formats + PEER_FORMATS; format++) {
        if (format->matrix)
            must_gpu(cusparseDestroySpMat(format->matrix));
        release(format->start);
        release(format->column);
        release(format->value);
    }
}
