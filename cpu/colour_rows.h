/* Greedy colours on the CPU: one pass in the natural order. */

BODY void colour_rows(const struct colour_rows *a, int64_t row, struct team team)
{
    uint64_t taken = 0;
    FOR_TEAM (k, a->rows.start[row], entry_from(a->rows, row, row), team)
        taken |= colour_bit(a->colour[a->rows.column[k]]);
    a->colour[row] = __builtin_ctzll(~taken | colour_bit(MOST_COLOURS)) + 1;
    *a->highest = larger(*a->highest, a->colour[row]);
}
ORDERED_SHAPE(colour_rows);
