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

void sparse_product_destroy(struct sparse_product *product)
{
    if (!product)
        return;
    device_release(product->a->device, product->schedule.unmerged);
    device_release(product->a->device, product->schedule.pieces);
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
    return (schedule->unmerged ? schedule->unmerged_rows * (int64_t)sizeof(int32_t) : 0) +
           (schedule->block_pieces + schedule->warp_pieces) * (int64_t)sizeof(struct piece);
}

struct pattern *pattern_product(struct pattern *a, struct pattern *b)
{
    struct sparse_product *product = sparse_product_create(a, b);
    struct pattern *result = product ? pattern_retain(product->result) : NULL;
    sparse_product_destroy(product);
    return result;
}
