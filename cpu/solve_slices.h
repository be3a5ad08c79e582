/* The level schedule on the CPU: SIMD across the rows of a slice, and a barrier between levels. */

/* Subtracts from each row's sum its products with the solved nodes. */
BODY void subtract_links(const struct level_pack *pack, int64_t index, int block, struct dense x,
                         scalar *sum)
{
    struct level_slice slice = pack->slice[index];
    int rows = slice.nodes * block;
    const scalar *value = pack->value + slice.start * block * block;
    for (int64_t slot = slice.start; slot < pack->slice[index + 1].start; slot += slice.nodes)
        for (int c = 0; c < block; c++, value += rows) {
            FOR_FIRST_LANES (lane, rows) {
                int64_t link = pack->link[slot + lane / block];
                scalar known = link == NO_LINK ? ZERO : *element(x, link * block + c, 0);
                sum[lane] -= block > 1 ? padded_product(value[lane], known) : value[lane] * known;
            }
        }
}

BODY void solve_slice(const struct solve_slices *a, int64_t index, int block, int64_t column)
{
    const struct level_pack *pack = &a->pack;
    int rows = pack->slice[index].nodes * block;
    int64_t first = (int64_t)pack->slice[index].first * block;
    const int32_t *row = pack->row + first;
    struct dense x = {element(a->sides.x, 0, column), a->sides.x.row_stride, 0};
    scalar alpha = get_coefficient(a->sides.alpha);
    scalar sum[LANES];
    FOR_FIRST_LANES (lane, rows)
        sum[lane] =
            alpha * conjugate_if(a->sides.conjugated, *element(a->sides.b, row[lane], column));
    subtract_links(pack, index, block, x, sum);
    for (int lane = 0; lane < rows; lane++) {
        if (pack->diagonal) {
            const scalar *diagonal = pack->diagonal + (first + lane) * block;
            int earlier = lane % block;
            for (int c = 0; c < earlier; c++)
                sum[lane] -= padded_product(diagonal[c], sum[lane - earlier + c]);
            sum[lane] *= diagonal[earlier];
        }
        *element(x, row[lane], 0) = sum[lane];
    }
}

BODY void solve_lent_slice(const struct solve_slices *a, struct level_slice slice, int64_t column)
{
    for (int i = 0; i < slice.nodes; i++)
        solve_lent_row(&a->lent, &a->sides, a->pack.row[slice.first + i], column);
}

BODY void solve_slices(const struct solve_slices *a, int64_t index)
{
    for (int64_t column = 0; column < a->sides.columns; column++)
        if (a->lent.range)
            solve_lent_slice(a, a->pack.slice[index], column);
        else if (a->pack.block == 1)
            solve_slice(a, index, 1, column);
        else
            solve_slice(a, index, a->pack.block, column);
}
STAGED_SHAPE(solve_slices);
