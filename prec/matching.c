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
    enum state state;
};

struct assignment {
    struct rows rows;
    double *cost, *u, *v;
    int32_t *column_of_row;
    struct column *column;
    struct heap queue;
    int32_t *seen;
    int32_t seen_count;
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

/* Offers a row's columns to the search. *end is the nearest free column so far, or FREE. */
static void relax(struct assignment *a, int32_t row, double distance, int32_t *end)
{
    for (int64_t k = a->rows.start[row]; k < a->rows.start[row + 1]; k++) {
        int32_t j = a->rows.column[k];
        struct column *column = &a->column[j];
        double through = distance + fmax(0, reduced_cost(a, row, k));
        double to_beat = *end == FREE ? INFINITY : a->column[*end].distance;
        if (through >= to_beat || column->state > QUEUED ||
            (column->state == QUEUED && through >= column->distance))
            continue;
        if (column->state == UNSEEN)
            a->seen[a->seen_count++] = j;
        *column = (struct column){through, column->row, row, QUEUED};
        if (column->row == FREE)
            *end = j;
        else
            heap_push(&a->queue, through, j);
    }
}

/* Dijkstra's search from a free row. Returns the nearest free column, or FREE. */
static int32_t search(struct assignment *a, int32_t root)
{
    int32_t end = FREE;
    a->seen_count = 0;
    a->queue.count = 0;
    relax(a, root, 0, &end);
    while (a->queue.count > 0) {
        struct column *nearest = &a->column[heap_pop(&a->queue).index];
        if (nearest->state == SETTLED)
            continue;
        if (end != FREE && nearest->distance >= a->column[end].distance)
            break;
        nearest->state = SETTLED;
        relax(a, nearest->row, nearest->distance, &end);
    }
    return end;
}

static void augment(struct assignment *a, int32_t root)
{
    int32_t end = search(a, root);
    double length = end == FREE ? 0 : a->column[end].distance;
    a->u[root] += length;
    for (int32_t s = 0; s < a->seen_count; s++) {
        struct column *column = &a->column[a->seen[s]];
        if (end != FREE && column->state == SETTLED) {
            a->u[column->row] += length - column->distance;
            a->v[a->seen[s]] -= length - column->distance;
        }
        column->state = end == FREE ? DEAD : UNSEEN;
    }
    while (end != FREE) {
        int32_t row = a->column[end].parent;
        int32_t released = a->column_of_row[row];
        join(a, row, end);
        end = released;
    }
}

/* Pairs off what is left, and returns how many rows that took. */
static int64_t complete(struct assignment *a)
{
    int64_t unmatched = 0;
    for (int32_t i = 0, j = 0; i < a->rows.count; i++) {
        if (a->column_of_row[i] != FREE)
            continue;
        while (a->column[j].row != FREE)
            j++;
        join(a, i, j);
        unmatched++;
    }
    return unmatched;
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
    for (int32_t i = 0; i < a->rows.count; i++)
        if (a->column_of_row[i] == FREE)
            augment(a, i);
    for (int32_t i = 0; i < a->rows.count; i++) {
        a->u[i] = exp(fmax(-widest_exponent, fmin(widest_exponent, a->u[i])));
        a->v[i] = exp(fmax(-widest_exponent, fmin(widest_exponent, a->v[i])));
    }
    return complete(a);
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
                           .seen = host_allocate(context, count, sizeof *a.seen)};
    if (failed(context))
        matching_release(&matching);
    else
        matching.unmatched = solve(&a, magnitude);
    free(a.seen);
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
