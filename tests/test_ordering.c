/* Reverse Cuthill-McKee on graphs whose best bandwidth is known. */
#include "base/ordering.h"
#include "tests/harness.h"

#include <stdlib.h>

enum { SCRAMBLER = 7919 };

static int32_t scrambled(int32_t vertex, int32_t n)
{
    return (int32_t)(((int64_t)vertex * SCRAMBLER + 5) % n);
}

/* `copies` separate grids with scrambled numbers, then checks the order and gives its bandwidth.
 * Each edge is stored once, beside a diagonal entry and a column to be ignored. */
static int32_t ordered_bandwidth(const struct fixture *f, int32_t width, int32_t height,
                                 int32_t copies)
{
    int32_t n = width * height * copies;
    struct rows rows = {n, n + 1, calloc((size_t)n + 1, sizeof(int64_t)),
                        calloc(4 * (size_t)n + 1, sizeof(int32_t))};
    for (int32_t v = 0; v < n; v++) {
        int32_t row = scrambled(v, n);
        int32_t *column = rows.column + 4 * (int64_t)row;
        column[0] = scrambled(v % width > 0 ? v - 1 : v, n);
        column[1] = scrambled(v / width % height > 0 ? v - width : v, n);
        column[2] = row;
        column[3] = n;
        rows.start[v + 1] = 4 * ((int64_t)v + 1);
    }
    int32_t *order = calloc((size_t)n + 1, sizeof *order);
    int32_t *place = calloc((size_t)n + 1, sizeof *place);
    reverse_cuthill_mckee(f->context, rows, order);
    for (int32_t k = 0; k < n; k++) {
        assert_in_range(order[k], 0, n - 1);
        assert_int_equal(place[order[k]], 0);
        place[order[k]] = k + 1;
    }
    int32_t bandwidth = 0;
    for (int64_t k = 0; k < rows.start[n]; k++)
        if (rows.column[k] < n)
            bandwidth = (int32_t)larger(bandwidth, abs(place[k / 4] - place[rows.column[k]]));
    free(place);
    free(order);
    graph_release(&rows);
    return bandwidth;
}

static void recovers_the_bandwidth_of_scrambled_grids(void **state)
{
    const struct fixture *f = use(state);
    assert_int_equal(ordered_bandwidth(f, 1, 1, 0), 0);
    assert_int_equal(ordered_bandwidth(f, 1, 1, 50), 0);
    assert_int_equal(ordered_bandwidth(f, 500, 1, 1), 1);
    assert_int_equal(ordered_bandwidth(f, 30, 1, 7), 1);
    assert_in_range(ordered_bandwidth(f, 90, 10, 1), 10, 11);
    assert_in_range(ordered_bandwidth(f, 12, 40, 3), 12, 13);
}

static void symmetrises_without_repeats(void **state)
{
    const struct fixture *f = use(state);
    struct rows rows = {3, 4, (int64_t[]){0, 3, 5, 6}, (int32_t[]){0, 1, 2, 0, 3, 2}};
    struct rows graph = symmetric_graph(f->context, rows);
    assert_memory_equal(graph.start, ((int64_t[]){0, 2, 3, 4}), 4 * sizeof(int64_t));
    assert_memory_equal(graph.column, ((int32_t[]){1, 2, 0, 0}), 4 * sizeof(int32_t));
    graph_release(&graph);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_CPU(recovers_the_bandwidth_of_scrambled_grids),
                                       ON_CPU(symmetrises_without_repeats)};
    return RUN_SUITE(tests, argc, argv);
}
