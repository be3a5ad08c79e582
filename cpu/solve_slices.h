/* The level schedule on the CPU: SIMD across the rows of a slice, and a barrier between levels. */

BODY void solve_slices(const struct solve_slices *a, int64_t index)
{
    const struct level_pack *pack = &a->pack;
    struct level_slice slice = pack->slice[index];
    const int32_t *row = pack->row + slice.first;
    scalar alpha = get_coefficient(a->alpha);
    scalar sum[LANES];
    FOR_FIRST_LANES (lane, slice.rows)
        sum[lane] = alpha * a->b[row[lane]];
    for (int64_t slot = slice.start; slot < pack->slice[index + 1].start; slot += slice.rows) {
        /* Padding reads the zero that follows the solution. */
        FOR_FIRST_LANES (lane, slice.rows) {
            int32_t position = pack->position[slot + lane];
            sum[lane] -= pack->value[slot + lane] *
                         pack->solution[position == NO_POSITION ? (int32_t)pack->rows : position];
        }
    }
    if (pack->inverse_pivot) {
        FOR_FIRST_LANES (lane, slice.rows)
            sum[lane] *= pack->inverse_pivot[slice.first + lane];
    }
    for (int lane = 0; lane < slice.rows; lane++)
        a->x[row[lane]] = pack->solution[slice.first + lane] = sum[lane];
}
STAGED_SHAPE(solve_slices);
