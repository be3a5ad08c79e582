/* A matrix that is regular but for a few entries keeps those apart, in CSR with no empty rows. */
#include "base/formats/block.h"
#include "base/formats/rest_kernels.h"

#include "krait.h"

struct pattern *pattern_of_some_rows(struct device *device, int64_t rows, int64_t columns,
                                     int64_t *lengths, int64_t *marks, int32_t **place)
{
    int64_t entries = device_scan(device, lengths, rows);
    int64_t count = device_scan(device, marks, rows);
    int64_t *start = device_zeros(device, count + 1, sizeof *start);
    *place = device_allocate(device, count, sizeof **place);
    run_index(list_rest_rows, device, over(rows), lengths, marks, start, *place);
    device_release(device, marks);
    device_release(device, lengths);
    return pattern_create(device, count, columns, start, entries);
}

/* Fills block->rest_entry too. *place is the row of each of its rows. */
static struct pattern *pattern_of_rest(struct block *block, int32_t **place)
{
    struct device *device = block->device;
    struct rows rows = block->pattern->rows;
    int64_t *lengths = device_allocate(device, rows.count + 1, sizeof *lengths);
    int64_t *marks = device_allocate(device, rows.count + 1, sizeof *marks);
    run_index(count_rest, device, row_by_row(block->pattern, rows.count), rows, block->storage,
              lengths, marks);
    struct pattern *pattern =
        pattern_of_some_rows(device, rows.count, rows.columns, lengths, marks, place);
    int64_t entries = pattern ? pattern->entries : 0;
    block->rest_entry = device_allocate(device, entries, sizeof *block->rest_entry);
    if (pattern)
        run_index(list_rest_entries, device, over(entries), rows, pattern->rows, block->storage,
                  *place, block->rest_entry);
    return pattern;
}

static void create_rest(struct block *block, const scalar *values)
{
    struct device *device = block->device;
    int32_t *place = NULL;
    struct pattern *pattern = pattern_of_rest(block, &place);
    scalar *part =
        map_values(device, block->type,
                   (struct entry_map){pattern ? pattern->entries : 0, block->rest_entry}, values);
    block->rest = block_create_sized(pattern, block->type, part, FORMAT_CSR, 1);
    if (block->rest) {
        block->rest->storage.place = place;
        block->rest->storage_bytes += pattern->rows.count * (int64_t)sizeof *place;
    } else {
        device_release(device, place);
    }
    device_release(device, part);
    pattern_release(pattern);
}

/* HLL's plan knows whether there is a rest. DIA's offsets come from a sample, so it has to look. */
void write_first_values(struct block *block, const scalar *values)
{
    int64_t found = block->plan.leaves_rest ? 0 : NOT_FOUND;
    if (block->plan.offsets.count > 0)
        block->left_out = findings_create(block->device, 1);
    block->format->transfer(block, (scalar *)values, INTO_STORAGE);
    if (block->left_out)
        findings_collect(block->device, block->left_out, 1, &found);
    block->left_out = NULL;
    if (found != NOT_FOUND)
        create_rest(block, values);
}

void transfer_rest(struct block *block, scalar *values, enum direction direction)
{
    if (block->rest)
        run(move_rest, block->device, block->type, over(block->rest->pattern->entries),
            block->rest_entry, values, block->rest->storage.value, direction == OUT_OF_STORAGE);
}
