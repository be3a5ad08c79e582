#include "prec/lu/forest.h"

#include "base/metis.h"

#include <stdlib.h>
#include <string.h>

enum { NONE = -1 };

/* Liu's algorithm: row k of the factor is the paths from its entries up to k. */
static void find_parents(struct forest *f, struct rows graph, int32_t *shortcut)
{
    for (int32_t k = 0; k < f->size; k++)
        f->column_of[f->vertex[k]] = k;
    for (int32_t k = 0; k < f->size; k++) {
        f->parent[k] = shortcut[k] = NO_PARENT;
        for (int64_t e = graph.start[f->vertex[k]]; e < graph.start[f->vertex[k] + 1]; e++)
            for (int32_t j = f->column_of[graph.column[e]], next = 0; j < k; j = next) {
                next = shortcut[j];
                shortcut[j] = k;
                if (next == NO_PARENT)
                    f->parent[j] = next = k;
            }
    }
}

/* Renumbers the columns so that the subtree of k is the range from first[k] to k. */
static void put_in_postorder(struct forest *f, int32_t *first, int32_t *number, int32_t *spare)
{
    int32_t *descendants = f->below;
    int32_t *free_end = spare;
    int32_t end_of_roots = f->size;
    for (int32_t k = 0; k < f->size; k++)
        if (f->parent[k] != NO_PARENT)
            descendants[f->parent[k]] += descendants[k] + 1;
    for (int32_t k = f->size - 1; k >= 0; k--) {
        int32_t *end = f->parent[k] == NO_PARENT ? &end_of_roots : &free_end[f->parent[k]];
        number[k] = free_end[k] = *end - 1;
        first[number[k]] = *end -= descendants[k] + 1;
    }
    for (int32_t k = 0; k < f->size; k++) {
        spare[number[k]] = f->parent[k] == NO_PARENT ? NO_PARENT : number[f->parent[k]];
        f->column_of[f->vertex[k]] = number[k];
    }
    for (int32_t k = 0; k < f->size; k++) {
        f->parent[k] = spare[k];
        f->vertex[f->column_of[k]] = k;
    }
}

static int32_t find_set(int32_t *set, int32_t member)
{
    for (; set[member] != member; member = set[member])
        set[member] = set[set[member]];
    return member;
}

/* Gilbert, Ng and Peyton: a column's count is the sum over its subtree of one for each leaf of a
 * row's own tree, less one where two of those leaves meet, and less one at that tree's root. */
static void count_columns(struct forest *f, struct rows graph, const int32_t *first,
                          int32_t *last_leaf, int32_t *set)
{
    for (int32_t k = 0; k < f->size; k++) {
        f->below[k] = 0;
        last_leaf[k] = NONE;
        set[k] = k;
    }
    for (int32_t k = 0; k < f->size; k++) {
        for (int64_t e = graph.start[f->vertex[k]]; e < graph.start[f->vertex[k] + 1]; e++) {
            int32_t row = f->column_of[graph.column[e]];
            if (row < k || last_leaf[row] >= first[k])
                continue;
            f->below[k]++;
            f->below[last_leaf[row] == NONE ? row : find_set(set, last_leaf[row])]--;
            last_leaf[row] = k;
        }
        if (f->parent[k] != NO_PARENT) {
            set[k] = f->parent[k];
            f->below[f->parent[k]] += f->below[k];
        }
    }
}

struct forest forest_create(kr_context *context, struct rows graph, const int32_t *order)
{
    size_t n = (size_t)graph.count;
    struct forest f = {graph.count, host_allocate(context, 4 * n, sizeof(int32_t))};
    if (order && f.vertex)
        memcpy(f.vertex, order, n * sizeof *order);
    else
        metis_dissect(context, "lu", graph, f.vertex);
    int32_t *work = host_allocate(context, 3 * n, sizeof *work);
    if (!work || !f.vertex) {
        free(work);
        return f;
    }
    f = (struct forest){f.size, f.vertex, f.vertex + n, f.vertex + 2 * n, f.vertex + 3 * n};
    find_parents(&f, graph, work);
    put_in_postorder(&f, work, work + n, work + 2 * n);
    count_columns(&f, graph, work, work + n, work + 2 * n);
    free(work);
    return f;
}

void forest_release(struct forest *forest)
{
    free(forest->vertex);
    *forest = (struct forest){0};
}
