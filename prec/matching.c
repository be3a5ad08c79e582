/* An assignment problem on the costs -log|a_ij|, solved by shortest augmenting paths. The dual
 * variables u and v, for which cost_ij - u_i - v_j is never negative, give the scalings. */
#include "prec/matching.h"

#include "prec/heap.h"

#include <math.h>
#include <stdlib.h>

enum { FREE = -1 };

/* A dead column was reached by a search that failed, and so leads to no free one. */
enum state { UNSEEN, QUEUED, SETTLED, DEAD };

struct column {
    double distance;
    int32_t row;    /* that it is matched with, or FREE */
    int32_t parent; /* the row from which the search came */
    int32_t tree;
    enum state state;
};

/* The part of a search that is nearest to one free row. */
struct tree {
    int32_t root;
    int32_t end; /* its nearest free column, or FREE */
};

struct assignment {
    struct rows rows;
    double *cost, *u, *v;
    int32_t *column_of_row;
    struct column *column;
    struct heap queue;
    struct tree *tree;
    int32_t *seen;
    int32_t seen_count;
    bool mirrored;
};

static double reduced_cost(const struct assignment *a, int32_t row, int64_t k)
{
    return a->cost[k] - a->v[a->rows.column[k]] - a->u[row];
}

static void join(struct assignment *a, int32_t row, int32_t column)
{
    a->column_of_row[row] = column;
    a->column[column].row = row;
}

/* Makes u as large as v allows, and v as large as u allows. An empty line gets zero. */
static void raise_u(struct assignment *a)
{
    for (int32_t i = 0; i < a->rows.count; i++) {
        double least = INFINITY;
        for (int64_t k = a->rows.start[i]; k < a->rows.start[i + 1]; k++)
            least = fmin(least, a->cost[k] - a->v[a->rows.column[k]]);
        a->u[i] = isfinite(least) ? least : 0;
    }
}

static void raise_v(struct assignment *a)
{
    for (int32_t j = 0; j < a->rows.count; j++)
        a->v[j] = INFINITY;
    for (int32_t i = 0; i < a->rows.count; i++)
        for (int64_t k = a->rows.start[i]; k < a->rows.start[i + 1]; k++)
            a->v[a->rows.column[k]] = fmin(a->v[a->rows.column[k]], a->cost[k] - a->u[i]);
    for (int32_t j = 0; j < a->rows.count; j++)
        a->v[j] = isfinite(a->v[j]) ? a->v[j] : 0;
}

/* Matches along entries of no reduced cost, the diagonal first so that a good one stays. */
static void match_greedily(struct assignment *a)
{
    for (int32_t i = 0; i < a->rows.count; i++) {
        int64_t k = entry_at(a->rows, i, i);
        a->column_of_row[i] = a->column[i].row = FREE;
        if (k != NO_ENTRY && reduced_cost(a, i, k) <= 0)
            join(a, i, i);
    }
    for (int32_t i = 0; i < a->rows.count; i++)
        for (int64_t k = a->rows.start[i]; k < a->rows.start[i + 1]; k++)
            if (a->column_of_row[i] == FREE && a->column[a->rows.column[k]].row == FREE &&
                reduced_cost(a, i, k) <= 0)
                join(a, i, a->rows.column[k]);
}

/* Offers a row's columns to the search. Each step costs a little, so that where many entries are
 * alike the search spreads evenly and finds the nearest free column. */
static void relax(struct assignment *a, int32_t row, double distance, int32_t tree)
{
    const double step = 1e-9;
    for (int64_t k = a->rows.start[row]; k < a->rows.start[row + 1]; k++) {
        int32_t j = a->rows.column[k];
        struct column *column = &a->column[j];
        double cost = reduced_cost(a, row, k);
        double through = distance + (cost > 0 ? cost : 0) + step;
        if (column->state > QUEUED ||
            through >= (column->state == QUEUED ? column->distance : INFINITY))
            continue;
        if (column->state == UNSEEN)
            a->seen[a->seen_count++] = j;
        *column = (struct column){through, column->row, row, tree, QUEUED};
        heap_push(&a->queue, through, j);
    }
}

/* Dijkstra's search from all these trees' roots at once, until all have an end or `most_seen`
 * columns have been met. Returns the distance of the last end, or 0 for none. */
static double search(struct assignment *a, struct tree *tree, int32_t trees, int32_t most_seen)
{
    double length = 0;
    a->seen_count = 0;
    a->queue.count = 0;
    for (int32_t t = 0; t < trees; t++)
        relax(a, tree[t].root, 0, t);
    for (int32_t ends = 0; ends < trees && a->queue.count > 0 && a->seen_count <= most_seen;) {
        int32_t j = heap_pop(&a->queue).index;
        struct column *nearest = &a->column[j];
        if (nearest->state == SETTLED)
            continue;
        nearest->state = SETTLED;
        if (nearest->row != FREE) {
            relax(a, nearest->row, nearest->distance, nearest->tree);
        } else if (tree[nearest->tree].end == FREE) {
            tree[nearest->tree].end = j;
            length = nearest->distance;
            ends++;
        }
    }
    return length;
}

/* Leaves no reduced cost on the search's paths, up to this length. */
static void end_search(struct assignment *a, double length, bool has_failed)
{
    for (int32_t s = 0; s < a->seen_count; s++) {
        struct column *column = &a->column[a->seen[s]];
        double shift = fmax(0, length - column->distance);
        a->v[a->seen[s]] -= shift;
        if (column->row != FREE)
            a->u[column->row] += shift;
        column->state = has_failed ? DEAD : UNSEEN;
    }
}

/* Matches the roots that find an end. Returns how many others still may, and puts them first. */
static int32_t augment(struct assignment *a, struct tree *tree, int32_t trees, int32_t most_seen)
{
    double length = search(a, tree, trees, most_seen);
    bool has_failed = length == 0 && a->queue.count == 0;
    end_search(a, length, has_failed);
    int32_t left = 0;
    for (int32_t t = 0; t < trees && !has_failed; t++) {
        a->u[tree[t].root] += length;
        for (int32_t end = tree[t].end; end != FREE;) {
            int32_t row = a->column[end].parent;
            int32_t released = a->column_of_row[row];
            join(a, row, end);
            end = released;
        }
        if (tree[t].end == FREE)
            tree[left++] = tree[t];
    }
    return left;
}

/* Identity rows do not count against it. */
static bool has_nearly_symmetric_pattern(struct rows rows)
{
    int64_t unmirrored = 0;
    for (int32_t i = 0; i < rows.count; i++)
        for (int64_t k = rows.start[i]; k < rows.start[i + 1]; k++)
            unmirrored += row_length(rows, rows.column[k]) > 1 &&
                          entry_at(rows, rows.column[k], i) == NO_ENTRY;
    return 10 * unmirrored <= rows.start[rows.count];
}

/* Whether the matched entries off the diagonal have large mirror images by the matrix's nature, and
 * not because its rows are out of order. */
static bool is_mirrored(const struct assignment *a)
{
    const double least_mean = 0.25;
    double surplus = 0;
    for (int32_t i = 0; i < a->rows.count; i++) {
        int32_t j = a->column_of_row[i];
        if (j == FREE || j == i)
            continue;
        int64_t k = entry_at(a->rows, j, i);
        surplus += (k == NO_ENTRY ? 0 : exp(-fmax(0, reduced_cost(a, j, k)))) - least_mean;
    }
    return surplus > 0 && has_nearly_symmetric_pattern(a->rows);
}

/* Most free rows find a column nearby. The others would each search much of the matrix, and so
 * search it together. On a flow's mesh that can still take a pass for each row, and spoil the
 * scalings; so where pairs can serve, it gives up. Returns on how many rows. */
static int32_t match_by_paths(struct assignment *a)
{
    enum { NEARBY = 1000, ENOUGH = 300000 };
    int32_t trees = 0;
    for (int32_t i = 0; i < a->rows.count; i++)
        if (a->column_of_row[i] == FREE) {
            a->tree[trees] = (struct tree){i, FREE};
            trees += augment(a, a->tree + trees, 1, NEARBY);
        }
    a->mirrored = is_mirrored(a);
    for (int64_t effort = a->mirrored ? ENOUGH : INT64_MAX; trees > 0 && effort > 0;
         effort -= a->seen_count)
        trees = augment(a, a->tree, trees, INT32_MAX);
    return trees;
}

/* The matched entries form cycles, and chains from a free column to a free row. Closes each chain,
 * and returns how many there were. */
static int64_t complete(struct assignment *a)
{
    int64_t chains = 0;
    for (int32_t j = 0; j < a->rows.count; j++) {
        if (a->column[j].row != FREE)
            continue;
        int32_t i = j;
        while (a->column_of_row[i] != FREE)
            i = a->column_of_row[i];
        join(a, i, j);
        chains++;
    }
    return chains;
}

static int64_t solve(struct assignment *a, const double *magnitude)
{
    const double widest_exponent = 700;
    for (int64_t k = 0; k < a->rows.start[a->rows.count]; k++)
        a->cost[k] = magnitude[k] > 0 ? -log(magnitude[k]) : INFINITY;
    raise_u(a);
    raise_v(a);
    raise_u(a);
    match_greedily(a);
    int32_t given_up = match_by_paths(a);
    for (int32_t i = 0; i < a->rows.count; i++) {
        a->u[i] = exp(fmax(-widest_exponent, fmin(widest_exponent, a->u[i])));
        a->v[i] = exp(fmax(-widest_exponent, fmin(widest_exponent, a->v[i])));
    }
    return complete(a) - given_up;
}

struct matching matching_find(kr_context *context, struct rows rows, const double *magnitude)
{
    size_t count = (size_t)rows.count;
    size_t entries = failed(context) ? 0 : (size_t)rows.start[rows.count];
    struct matching matching = {host_allocate(context, count, sizeof(int32_t)),
                                host_allocate(context, count, sizeof(double)),
                                host_allocate(context, count, sizeof(double)), 0};
    struct assignment a = {rows,
                           .cost = host_allocate(context, entries, sizeof *a.cost),
                           .u = matching.row_scale,
                           .v = matching.column_scale,
                           .column_of_row = matching.column_of_row,
                           .column = host_allocate(context, count, sizeof *a.column),
                           .queue.item = host_allocate(context, entries, sizeof *a.queue.item),
                           .tree = host_allocate(context, count, sizeof *a.tree),
                           .seen = host_allocate(context, count, sizeof *a.seen)};
    if (failed(context))
        matching_release(&matching);
    else
        matching.unmatched = solve(&a, magnitude);
    matching.mirrored = a.mirrored;
    free(a.seen);
    free(a.tree);
    free(a.queue.item);
    free(a.column);
    free(a.cost);
    return matching;
}

void matching_release(struct matching *matching)
{
    free(matching->column_of_row);
    free(matching->row_scale);
    free(matching->column_scale);
    *matching = (struct matching){0};
}
