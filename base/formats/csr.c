/* CSR: the values in the order of the pattern. */
#include "base/formats/block.h"
#include "base/formats/csr_kernels.h"

#include "krait.h"

static bool create(struct block *block, const scalar *values, double most_fill)
{
    (void)values;
    (void)most_fill;
    size_t size = kr_type_size(block->type);
    block->storage = device_allocate(block->device, block->pattern->entries, size);
    block->storage_bytes = block->pattern->entries * (int64_t)size;
    return true;
}

static void destroy(struct block *block)
{
    device_release(block->device, block->storage);
}

static void write_values(struct block *block, const scalar *values)
{
    device_copy(block->device, block->storage, values, block->pattern->entries,
                kr_type_size(block->type));
}

static const scalar *stored_values(const struct block *block)
{
    return block->storage;
}

static void multiply(const struct block *block, const struct product *product)
{
    run(csr_multiply, block->device, block->type,
        summing(over_pattern(block->pattern), product->sums), *product, block->pattern->rows,
        block->storage);
}

const struct format csr_format = {.name = "csr",
                                  .create = create,
                                  .destroy = destroy,
                                  .write = write_values,
                                  .values = stored_values,
                                  .multiply = multiply,
                                  .analyze = sweep_analyze};
