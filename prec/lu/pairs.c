#include "prec/lu/pairs.h"

#include "base/ordering.h"

#include <stdlib.h>

/* ---- Making pairs ---- */

struct scaled {
    struct rows rows;
    const double *magnitude;
    const double *row_scale, *column_scale;
    int32_t *pivot_column;
};

/* At most one. */
static double size_at(const struct scaled *a, int32_t i, int32_t j)
{
    int64_t k = entry_at(a->rows, i, j);
    return k == NO_ENTRY ? 0 : a->row_scale[i] * a->magnitude[k] * a->column_scale[j];
}

static double size_of_pair(const struct scaled *a, int32_t i, int32_t j)
{
    return size_at(a, i, j) * size_at(a, j, i);
}

static void pair(const struct scaled *a, int32_t i, int32_t j)
{
    a->pivot_column[i] = j;
    a->pivot_column[j] = i;
}

/* Of the rows at an even distance along the cycle, the one with the largest diagonal. */
static int32_t best_alone(const struct scaled *a, int32_t start, int32_t length)
{
    int32_t best = start;
    for (int32_t k = 0, i = start; k < length; k += 2, i = a->pivot_column[a->pivot_column[i]])
        best = size_at(a, i, i) > size_at(a, best, best) ? i : best;
    return best;
}

/* Pairs the rows along a cycle from a weak link onward, unless many links are weak. */
static void break_cycle(const struct scaled *a, int32_t start, bool *seen)
{
    enum { SHORTEST = 4, LINKS_PER_WEAK_ONE = 4 };
    const int32_t *next = a->pivot_column;
    int32_t length = 0;
    int32_t weak_links = 0;
    for (int32_t i = start; !seen[i]; i = next[i], length++) {
        seen[i] = true;
        if (size_of_pair(a, i, next[i]) < SMALLEST_MIRROR) {
            weak_links++;
            start = next[i];
        }
    }
    if (length < SHORTEST || weak_links > length / LINKS_PER_WEAK_ONE)
        return;
    int32_t alone = length % 2 ? best_alone(a, start, length) : -1;
    for (int32_t i = start, pairs = (length + 1) / 2; pairs > 0; pairs--) {
        int32_t j = i == alone ? i : next[i];
        int32_t after = next[j];
        pair(a, i, j);
        i = after;
    }
}

/* Pairs a row that is alone with the best neighbour that is too, if that makes larger pivots. */
static void find_mate(const struct scaled *a, int32_t i)
{
    int32_t best = i;
    double largest = 0;
    for (int64_t k = a->rows.start[i]; k < a->rows.start[i + 1]; k++) {
        int32_t j = a->rows.column[k];
        double size = a->pivot_column[j] == j ? size_of_pair(a, i, j) : 0;
        if (size > largest && size > size_at(a, i, i) * size_at(a, j, j)) {
            best = j;
            largest = size;
        }
    }
    pair(a, i, best);
}

void pair_pivots(kr_context *context, struct rows rows, const double *magnitude,
                 struct matching *matching)
{
    const double small_diagonal = 0.1;
    struct scaled a = {rows, magnitude, matching->row_scale, matching->column_scale,
                       matching->column_of_row};
    bool *seen = host_allocate(context, (size_t)rows.count, sizeof *seen);
    if (!seen)
        return;
    for (int32_t i = 0; i < rows.count; i++)
        if (!seen[i] && a.pivot_column[i] != i)
            break_cycle(&a, i, seen);
    for (int32_t i = 0; i < rows.count; i++)
        if (a.pivot_column[i] == i && size_at(&a, i, i) < small_diagonal)
            find_mate(&a, i);
    free(seen);
}

/* ---- Keeping them together ---- */

/* A row that is in no pair is its own. */
static int32_t mate_of(const int32_t *pivot_column, int32_t i)
{
    return pivot_column[pivot_column[i]] == i ? pivot_column[i] : i;
}

/* Appends to the last row of `tied` those of u and its mate that come before the diagonal. */
static void append_pair(struct rows tied, int32_t row, const int32_t *pivot_column, int32_t u)
{
    int32_t mate = mate_of(pivot_column, u);
    if (u < row)
        tied.column[tied.start[row + 1]++] = u;
    if (mate < row && mate != u)
        tied.column[tied.start[row + 1]++] = mate;
}

static void append_neighbours(struct rows tied, int32_t row, const int32_t *pivot_column,
                              struct rows graph, int32_t v)
{
    for (int64_t k = graph.start[v]; k < graph.start[v + 1]; k++)
        append_pair(tied, row, pivot_column, graph.column[k]);
}

void tie_pairs(kr_context *context, struct rows *graph, const int32_t *pivot_column)
{
    int32_t n = graph->count;
    bool has_pairs = false;
    for (int32_t v = 0; v < n; v++)
        has_pairs |= mate_of(pivot_column, v) != v;
    if (!has_pairs || failed(context))
        return;
    struct rows tied = {
        n, n, host_allocate(context, (size_t)n + 1, sizeof(int64_t)),
        host_allocate(context, 4 * (size_t)graph->start[n] + (size_t)n, sizeof(int32_t))};
    for (int32_t v = 0; tied.column && v < n; v++) {
        int32_t mate = mate_of(pivot_column, v);
        tied.start[v + 1] = tied.start[v];
        append_pair(tied, v, pivot_column, v);
        append_neighbours(tied, v, pivot_column, *graph, v);
        if (mate != v)
            append_neighbours(tied, v, pivot_column, *graph, mate);
    }
    graph_release(graph);
    *graph = symmetric_graph(context, tied);
    graph_release(&tied);
}
