#include "base/formats/block.h"

#include "base/context.h"
#include "base/formats/block_kernels.h"
#include "base/types.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct format *const formats[] = {
    [FORMAT_CSR] = &csr_format, &ell_format, &hll_format, &dia_format, &hdia_format};

/* format=auto takes the first of these whose padding is within its limit. A diagonal format has no
 * column indices, which pays for more padding. */
static const struct {
    const struct format *format;
    double most_fill;
} preferences[] = {
    {&dia_format, 1.25}, {&hdia_format, 1.35}, {&hll_format, 1.25}, {&csr_format, INFINITY}};

const char *format_name(const kr_context *context, int index)
{
    (void)context;
    return index < (int)(sizeof formats / sizeof *formats) ? formats[index]->name : NULL;
}

static bool try_format(struct block *block, const struct format *format, const scalar *values,
                       double most_fill)
{
    block->format = format;
    return format->create(block, values, most_fill) || failed(block->device->context);
}

struct block *block_create(struct pattern *pattern, kr_type type, const scalar *values, int format)
{
    if (!pattern)
        return NULL;
    kr_context *context = pattern->device->context;
    struct block *block = host_allocate(context, 1, sizeof *block);
    if (!block)
        return NULL;
    *block = (struct block){pattern->device, type, .pattern = pattern_retain(pattern)};
    if (format != AUTOMATIC) {
        try_format(block, formats[format], values, INFINITY);
    } else {
        int i = 0;
        while (!try_format(block, preferences[i].format, values, preferences[i].most_fill))
            i++;
    }
    if (!failed(context))
        block->format->write(block, values);
    if (!failed(context))
        return block;
    block_destroy(block);
    return NULL;
}

static void forget_transposes(struct block *block)
{
    for (int conjugated = 0; conjugated < 2; conjugated++) {
        block_destroy(block->transposed[conjugated]);
        block->transposed[conjugated] = NULL;
    }
}

void block_set_values(struct block *block, const scalar *values)
{
    enum symmetry relied_on = block->symmetry;
    forget_transposes(block);
    block->symmetry = UNCHECKED;
    if (block->half_stored && block_symmetry(block, values) != relied_on) {
        block->format->destroy(block);
        block->format->create(block, values, INFINITY);
    }
    if (!failed(block->device->context))
        block->format->write(block, values);
}

void block_destroy(struct block *block)
{
    if (!block)
        return;
    forget_transposes(block);
    if (block->storage)
        block->format->destroy(block);
    pattern_release(block->pattern);
    free(block);
}

int64_t block_bytes(const struct block *block)
{
    if (!block)
        return 0;
    return pattern_bytes(block->pattern) + block->storage_bytes +
           block_bytes(block->transposed[0]) + block_bytes(block->transposed[1]);
}

bool exceeds_fill(const struct block *block, double slots, double most_fill)
{
    return slots / most_fill > (double)block->pattern->entries;
}

bool block_has_room(const struct block *block, double bytes)
{
    char what[64];
    snprintf(what, sizeof what, "format=%s, with its padding,", block->format->name);
    return device_has_room(block->device, bytes, what, "use format=auto or format=csr");
}

static enum symmetry find_symmetry(const struct block *block, const scalar *values)
{
    struct device *device = block->device;
    const struct pattern *pattern = block->pattern;
    if (pattern->rows.count != pattern->rows.columns)
        return GENERAL;
    int64_t *slots = findings_create(device, SYMMETRY_FINDINGS);
    struct number *excess = device_allocate(device, 1, sizeof *excess);
    struct launch launch = summing(over(pattern->rows.count), excess);
    launch.work = pattern->entries;
    launch.team = over_rows(device, pattern->rows.count, pattern->entries / 2).team;
    run(compare_with_transpose, device, block->type, launch, pattern->rows, values, slots);
    int64_t found[SYMMETRY_FINDINGS];
    struct number upper_excess;
    findings_collect(device, slots, SYMMETRY_FINDINGS, found);
    device_download(device, &upper_excess, excess, 1, sizeof *excess);
    device_release(device, excess);
    if (upper_excess.re != 0)
        return GENERAL;
    if (found[NOT_SYMMETRIC] == NOT_FOUND)
        return SYMMETRIC;
    return found[NOT_HERMITIAN] == NOT_FOUND ? HERMITIAN : GENERAL;
}

enum symmetry block_symmetry(struct block *block, const scalar *values)
{
    if (block->symmetry == UNCHECKED)
        block->symmetry = find_symmetry(block, values);
    return block->symmetry;
}

const scalar *block_hold_values(struct block *block)
{
    if (block->format->values)
        return block->format->values(block);
    if (block->holders++ == 0) {
        scalar *values =
            device_allocate(block->device, block->pattern->entries, kr_type_size(block->type));
        block->format->read(block, values);
        block->held_values = values;
    }
    return block->held_values;
}

void block_drop_values(struct block *block)
{
    if (block->format->values || --block->holders > 0)
        return;
    device_release(block->device, block->held_values);
    block->held_values = NULL;
}

static struct block *transpose_block(struct block *block, bool conjugated)
{
    struct device *device = block->device;
    struct entry_map map;
    struct pattern *pattern = pattern_transpose(block->pattern, &map);
    scalar *values = map_values(device, block->type, map, block_hold_values(block));
    block_drop_values(block);
    entry_map_release(device, &map);
    if (conjugated)
        run(conjugate_values, device, block->type, over(block->pattern->entries), values);
    struct block *transposed = block_create(pattern, block->type, values, AUTOMATIC);
    device_release(device, values);
    pattern_release(pattern);
    return transposed;
}

/* The block whose plain product is op(block). A stored transpose needs no atomics, so that its
 * sums have a fixed order. */
static struct block *operand(struct block *block, kr_operation op)
{
    bool conjugated = op == KR_CONJUGATE_TRANSPOSE && is_complex_type(block->type);
    if (op == KR_PLAIN || block->symmetry == (conjugated ? HERMITIAN : SYMMETRIC))
        return block;
    if (!block->transposed[conjugated])
        block->transposed[conjugated] = transpose_block(block, conjugated);
    return block->transposed[conjugated];
}

void block_multiply(struct block *block, kr_operation op, const struct product *product)
{
    block = operand(block, op);
    if (block)
        block->format->multiply(block, product);
}

struct sweep *block_sweep(struct block *block, struct triangle_choice choice, int64_t *zero_pivot)
{
    struct sweep *sweep = block->format->analyze(block->pattern, block->type, choice);
    *zero_pivot = sweep_load(sweep, block_hold_values(block));
    block_drop_values(block);
    return sweep;
}

void block_diagonal(struct block *block, scalar *diagonal)
{
    struct rows rows = block->pattern->rows;
    const scalar *values = block_hold_values(block);
    run(take_diagonal, block->device, block->type, over(rows.count), rows, values, diagonal);
    block_drop_values(block);
}

void block_row_maxima(struct block *block, const int32_t *place, real *largest)
{
    const scalar *values = block_hold_values(block);
    run(raise_row_maxima, block->device, block->type, over_pattern(block->pattern),
        block->pattern->rows, values, place, largest);
    block_drop_values(block);
}
