/* The transpose on the GPU: a stable radix sort of the entries' rows by their columns, 32 bits
 * each, whose time does not depend on the lengths of rows or columns. */

struct expand_rows {
    struct rows rows;
    int32_t *row;
};
C_LINKAGE launcher LAUNCHER(expand_rows);

BODY void expand_rows(const struct expand_rows *a, int64_t row, struct team team)
{
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team)
        a->row[k] = (int32_t)row;
}
TEAM_SHAPE(expand_rows);

/* An item is both a row start and an entry of the transpose, as far as there are such. */
struct link_transpose {
    struct transpose_rows t;
    const int32_t *row;
    int64_t entries;
};
C_LINKAGE launcher LAUNCHER(link_transpose);

BODY void link_transpose(const struct link_transpose *a, int64_t i)
{
    if (i <= a->t.to.count)
        a->t.to.start[i] = search32(a->row, 0, a->entries, i);
    if (i < a->entries && a->t.source)
        a->t.source[i] = entry_from(a->t.from, a->t.to.column[i], a->row[i]);
}
ITEM_SHAPE(link_transpose);

void LAUNCHER(transpose_rows)(struct device *device, struct launch launch, const void *arguments)
{
    const struct transpose_rows t = *(const struct transpose_rows *)arguments;
    int64_t entries = launch.items;
    int32_t *old_row = (int32_t *)device_allocate(device, entries, sizeof *old_row);
    int32_t *new_row = (int32_t *)device_allocate(device, entries, sizeof *new_row);
    if (new_row) {
        struct expand_rows expand = {t.from, old_row};
        LAUNCHER(expand_rows)(device, over_rows(device, t.from.count, entries), &expand);
        cuda_sort_indices(device, t.from.column, old_row, entries,
                          (int)larger(1, bits_below(t.from.columns)), new_row, t.to.column);
    }
    if (!failed(device->context)) {
        struct link_transpose link = {t, new_row, entries};
        int64_t items = t.source ? larger(entries, t.to.count + 1) : t.to.count + 1;
        LAUNCHER(link_transpose)(device, over(items), &link);
    }
    device_release(device, new_row);
    device_release(device, old_row);
}
