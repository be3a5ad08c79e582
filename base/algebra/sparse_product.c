#include "base/algebra/sparse.h"
#include "base/algebra/sparse_product_kernels.h"
#include "base/context.h"

#include <stdlib.h>

struct sparse_product *sparse_product_create(struct pattern *a, struct pattern *b)
{
    struct sparse_product *product =
        a && b ? host_allocate(a->device->context, 1, sizeof *product) : NULL;
    if (!product)
        return NULL;
    *product = (struct sparse_product){.a = pattern_retain(a), .b = pattern_retain(b)};
    run_index(find_product, a->device, over(1), product);
    if (!failed(a->device->context))
        return product;
    sparse_product_destroy(product);
    return NULL;
}

void sparse_product_values(const struct sparse_product *product, kr_type type, const scalar *a,
                           const scalar *b, scalar *result)
{
    if (product)
        run(multiply_rows, product->a->device, type, over(product->result->entries), product, a, b,
            result);
}

void sparse_product_expect_repeats(struct sparse_product *product)
{
    /* A row's sums must fit in a warp's shared memory, and the record be a few times the result. */
    enum { LONGEST_ROW = 512, TERMS_PER_ENTRY = 24 };
    struct device *device = product->a->device;
    if (!is_queued(device) || product->record.longest_row > 0 || product->result->entries == 0 ||
        product->b->entries > UINT32_MAX)
        return;
    struct rows a = product->a->rows;
    struct launch launch = over_pattern(product->b);
    launch.items = a.count;
    struct term_record record = {.start = device_allocate(device, a.count + 1, sizeof(int64_t))};
    int64_t *longest = device_zeros(device, 1, sizeof *longest);
    run_index(record_terms, device, launch, a, product->b->rows, product->result->rows, record,
              longest);
    record.terms = device_scan(device, record.start, a.count);
    record.longest_row = device_read_int64(device, longest, 0);
    device_release(device, longest);
    if (record.longest_row <= LONGEST_ROW &&
        record.terms <= TERMS_PER_ENTRY * product->result->entries)
        record.place = device_allocate(device, record.terms, sizeof *record.place);
    if (record.place) {
        run_index(record_terms, device, launch, a, product->b->rows, product->result->rows, record);
    } else {
        device_release(device, record.start);
        record.start = NULL;
    }
    product->record = record;
}

void sparse_product_destroy(struct sparse_product *product)
{
    if (!product)
        return;
    device_release(product->a->device, product->schedule.unmerged);
    device_release(product->a->device, product->schedule.pieces);
    device_release(product->a->device, product->record.start);
    device_release(product->a->device, product->record.place);
    pattern_release(product->result);
    pattern_release(product->b);
    pattern_release(product->a);
    free(product);
}

int64_t sparse_product_bytes(const struct sparse_product *product)
{
    if (!product)
        return 0;
    const struct product_schedule *schedule = &product->schedule;
    int64_t recorded = product->record.terms * (int64_t)sizeof(uint16_t) +
                       (product->a->rows.count + INT64_C(1)) * (int64_t)sizeof(int64_t);
    return (product->record.place ? recorded : 0) +
           (schedule->unmerged ? schedule->unmerged_rows * (int64_t)sizeof(int32_t) : 0) +
           (schedule->block_pieces + schedule->warp_pieces) * (int64_t)sizeof(struct piece);
}

struct pattern *pattern_product(struct pattern *a, struct pattern *b)
{
    struct sparse_product *product = sparse_product_create(a, b);
    struct pattern *result = product ? pattern_retain(product->result) : NULL;
    sparse_product_destroy(product);
    return result;
}
