/* Levels on the CPU: one pass in the natural order. */

BODY void find_levels(const struct find_levels *a, int64_t step, struct team team)
{
    int64_t node = in_sweep_order(a->triangle, step);
    struct dependencies needs = dependencies_of(a->triangle, node);
    int64_t level = 0;
    FOR_TEAM (j, 0, needs.count, team)
        level = larger(level, a->level[needed_node(a->triangle, needs, j)]);
    a->level[node] = (int32_t)level + 1;
    *a->highest = larger(*a->highest, level + 1);
}
ORDERED_SHAPE(find_levels);
