/* A strip may hold no good pivot for one of its columns. Solvers with dynamic storage then pass
 * that column up the tree as they go. Here it is moved in the order, and the analysis is made
 * again: the panels keep fixed shapes, and new values find the better order waiting. */
#include "base/types.h"
#include "prec/host_copy.h"
#include "prec/lu/factors.h"
#include "prec/lu/pivot_kernels.h"

#include <math.h>
#include <stdlib.h>

/* A column with a larger multiplier has a weak pivot. */
static const double LARGEST_MULTIPLIER = 100;

bool factors_judge(struct factors *f, double most_growth)
{
    double harmful = fmin(most_growth, 1 / sqrt(type_epsilon(f->type)));
    int64_t *slot = findings_create(f->device, 1);
    int64_t harmed = NOT_FOUND;
    run(judge_pivots, f->device, f->type, over_rows(f->device, f->size, f->values), f->node,
        f->owner, f->lower, f->upper, LARGEST_MULTIPLIER, harmful, f->weak, slot);
    findings_collect(f->device, slot, 1, &harmed);
    if (harmed == NOT_FOUND)
        device_set_bytes(f->device, f->weak, 0, f->size, sizeof *f->weak);
    return harmed == NOT_FOUND;
}

/* What the factorization had at each position. */
struct positions {
    const struct supernode *node;
    const bool *weak;
    int32_t *row, *column;
    int32_t *next; /* in the chain of those that are to follow a supernode */
};

static void invert(const struct factors *f, const int32_t *on_device, int32_t *spare,
                   int32_t *inverse)
{
    device_download(f->device, spare, on_device, f->size, sizeof *spare);
    for (int32_t i = 0; i < f->size; i++)
        inverse[spare[i]] = i;
}

static void exchange_in_strip(int32_t *row, const int32_t *swap, int64_t width)
{
    for (int32_t j = 0; j < width; j++) {
        int32_t moved = row[j];
        row[j] = row[swap[j]];
        row[swap[j]] = moved;
    }
}

static void exchange_rows(const struct factors *f, struct positions at, const int32_t *wide_swap,
                          const int32_t *swap)
{
    for (const struct supernode *node = at.node; node < at.node + f->supernodes; node++)
        for (int32_t p = node->column, end = p + node->width; p < end; p += STRIP) {
            if (wide_swap)
                exchange_in_strip(at.row + p, wide_swap + p, smaller(STRIP, end - p));
            exchange_in_strip(at.row + p, swap + p, smaller(STRIP, end - p));
        }
}

/* `waiting` starts as zeros, and its chains count positions from one. */
static void reorder(const struct factors *f, struct positions at, int levels, int32_t *waiting,
                    struct pivots pivots)
{
    int32_t placed = 0;
    for (int32_t k = 0; k < f->supernodes; k++) {
        int32_t ancestor = k;
        for (int level = 0; level < levels && at.node[ancestor].parent != NO_PARENT; level++)
            ancestor = at.node[ancestor].parent;
        for (int32_t p = at.node[k].column; p < at.node[k].column + at.node[k].width; p++) {
            pivots.column[at.row[p]] = at.column[p];
            if (at.weak[p]) {
                at.next[p] = waiting[ancestor];
                waiting[ancestor] = p + 1;
            } else {
                pivots.order[placed++] = at.row[p];
            }
        }
        for (int32_t link = waiting[k]; link; link = at.next[link - 1])
            pivots.order[placed++] = at.row[link - 1];
    }
}

struct pivots improve_pivots(const struct factors *f, int levels)
{
    kr_context *context = f->device->context;
    size_t n = (size_t)f->size;
    bool *weak = host_copy_of_array(f->device, f->weak, f->size, sizeof *weak);
    int32_t *wide_swap = host_copy_of_array(f->device, f->wide_swap, f->size, sizeof *wide_swap);
    struct supernode *node = host_copy_of_array(f->device, f->node, f->supernodes, sizeof *node);
    struct pivots pivots = {host_allocate(context, n, sizeof *pivots.column),
                            host_allocate(context, n, sizeof *pivots.order)};
    int32_t *work = host_allocate(context, 3 * n + (size_t)f->supernodes, sizeof *work);
    if (work) {
        struct positions at = {node, weak, work, work + n, work + 2 * n};
        invert(f, f->rows.position, at.next, at.row);
        invert(f, f->columns.position, at.next, at.column);
        device_download(f->device, at.next, f->swap, f->size, sizeof *f->swap);
        exchange_rows(f, at, wide_swap, at.next);
        reorder(f, at, levels, work + 3 * n, pivots);
    }
    free(work);
    free(node);
    free(wide_swap);
    free(weak);
    if (failed(context))
        pivots_release(&pivots);
    return pivots;
}

void pivots_release(struct pivots *pivots)
{
    free(pivots->column);
    free(pivots->order);
    *pivots = (struct pivots){0};
}
