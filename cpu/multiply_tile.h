/* One tile of a CSR product, row by row. */
#ifndef KR_CPU_MULTIPLY_TILE_H
#define KR_CPU_MULTIPLY_TILE_H

BODY void multiply_tile(const struct csr_multiply *a, struct finisher *finisher, int64_t first,
                        int count)
{
    scalar sum[LANES];
    for (int lane = 0; lane < count; lane++)
        sum[lane] = csr_row_sum(&a->matrix, a->product.x, first + lane, SOLO_);
    finish_group(&a->product, finisher, a->matrix.place, first, first + count, sum);
}

#endif
