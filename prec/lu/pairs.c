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

/* Pairs the rows along a cycle, and drops its weakest link. */
static void break_cycle(const struct scaled *a, int32_t first, bool *seen)
{
    const int32_t *next = a->pivot_column;
    int32_t length = 0;
    int32_t weakest = first;
    for (int32_t i = first; !seen[i]; i = next[i], length++) {
        seen[i] = true;
        if (size_of_pair(a, i, next[i]) < size_of_pair(a, weakest, next[weakest]))
            weakest = i;
    }
    int32_t start = next[weakest];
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
    bool *seen =
        matching->mirrored ? host_allocate(context, (size_t)rows.count, sizeof *seen) : NULL;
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

/* Sets each row's mate, or else the row itself, and returns whether any has one. Two rows that are
 * not neighbours may lie far apart, and tying those would spoil the separators. */
static bool list_mates(struct rows graph, const int32_t *pivot_column, int32_t *mate)
{
    bool has_pairs = false;
    for (int32_t v = 0; v < graph.count; v++) {
        int32_t u = pivot_column[v];
        mate[v] = v;
        for (int64_t k = graph.start[v]; u != v && pivot_column[u] == v && k < graph.start[v + 1];
             k++)
            mate[v] = graph.column[k] == u ? u : mate[v];
        has_pairs |= mate[v] != v;
    }
    return has_pairs;
}

/* Appends to the last row of `tied` the neighbours of v and their mates, below the diagonal. */
static void append_neighbours(struct rows tied, int32_t row, struct rows graph, const int32_t *mate,
                              int32_t v)
{
    for (int64_t k = graph.start[v]; k < graph.start[v + 1]; k++) {
        int32_t u = graph.column[k];
        if (u < row)
            tied.column[tied.start[row + 1]++] = u;
        if (mate[u] < row && mate[u] != u)
            tied.column[tied.start[row + 1]++] = mate[u];
    }
}

static struct rows tied_graph(kr_context *context, struct rows graph, const int32_t *mate)
{
    int32_t n = graph.count;
    struct rows tied = {n, n, host_allocate(context, (size_t)n + 1, sizeof(int64_t)),
                        host_allocate(context, 4 * (size_t)graph.start[n], sizeof(int32_t))};
    for (int32_t v = 0; tied.column && v < n; v++) {
        tied.start[v + 1] = tied.start[v];
        append_neighbours(tied, v, graph, mate, v);
        if (mate[v] != v)
            append_neighbours(tied, v, graph, mate, mate[v]);
    }
    struct rows whole = symmetric_graph(context, tied);
    graph_release(&tied);
    return whole;
}

void tie_pairs(kr_context *context, struct rows *graph, const int32_t *pivot_column)
{
    int32_t *mate = host_allocate(context, (size_t)graph->count, sizeof *mate);
    if (mate && list_mates(*graph, pivot_column, mate)) {
        struct rows tied = tied_graph(context, *graph, mate);
        graph_release(graph);
        *graph = tied;
    }
    free(mate);
}
