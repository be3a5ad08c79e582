/* ILUT, Saad's factorization by threshold, on the host. It gives the form of factor_kernels.h. */
#ifndef KR_THRESHOLD_KERNELS_H
#define KR_THRESHOLD_KERNELS_H

#include "base/formats/rows.h"
#include "prec/pivot_kernels.h"

struct heap_item;

/* Factors from row *next on, until the rows or the room for the factors run out. One item. */
struct factor_by_threshold {
    struct rows matrix, factors;
    const scalar *entry;
    scalar *value, *inverse;
    int64_t room;
    int64_t *next;
    double drop; /* an entry goes if it is below this share of its row's largest in the matrix */
    int keep;    /* the most by which a row of either triangle may outgrow the matrix's */
    struct pivot_rule rule;
    /* Workspace, one element for each row. The marks start as zeros. */
    int64_t *first_upper;
    scalar *dense;
    int32_t *mark;
    struct heap_item *columns, *largest;
};
TYPED_HOST_KERNEL(factor_by_threshold);

#if defined(TYPED_BODIES) && defined(HOST_BODIES)

#include "prec/heap.h"

/* The row being factored is spread out in `dense`, with its columns still to be seen in a heap. */
struct working_row {
    int32_t row;
    struct heap columns, largest;
    double threshold;
};

BODY void touch_column(const struct factor_by_threshold *a, struct working_row *w, int32_t column)
{
    if (a->mark[column] == w->row + 1)
        return;
    a->mark[column] = w->row + 1;
    a->dense[column] = ZERO;
    heap_push(&w->columns, column, column);
}

/* Returns whether an entry is large enough to use, and remembers the `most` largest of those. */
BODY bool consider(const struct factor_by_threshold *a, struct working_row *w, int32_t column,
                   int64_t most)
{
    double size = magnitude(a->dense[column]);
    if (size <= w->threshold)
        return false;
    heap_push(&w->largest, size, column);
    if (w->largest.count > most)
        heap_pop(&w->largest);
    return true;
}

/* Appends the remembered columns to the factors at entry k, in order, and returns the next. */
BODY int64_t append_largest(const struct factor_by_threshold *a, struct working_row *w, int64_t k)
{
    struct heap by_column = {w->largest.item, 0};
    for (int64_t i = 0; i < w->largest.count; i++)
        heap_push(&by_column, w->largest.item[i].index, w->largest.item[i].index);
    w->largest.count = 0;
    while (by_column.count > 0)
        a->factors.column[k++] = heap_pop(&by_column).index;
    return k;
}

/* Returns the row's largest magnitude. */
BODY real spread_row(const struct factor_by_threshold *a, struct working_row *w)
{
    real size = 0;
    for (int64_t k = a->matrix.start[w->row]; k < a->matrix.start[w->row + 1]; k++) {
        touch_column(a, w, a->matrix.column[k]);
        a->dense[a->matrix.column[k]] = a->entry[k];
        size = magnitude(a->entry[k]) > size ? magnitude(a->entry[k]) : size;
    }
    return size;
}

BODY void factor_row_by_threshold(const struct factor_by_threshold *a, int32_t row)
{
    struct working_row w = {row, {a->columns, 0}, {a->largest, 0}, 0};
    real size = spread_row(a, &w);
    w.threshold = a->drop * size;
    int64_t lower = entry_from(a->matrix, row, row) - a->matrix.start[row];
    int64_t upper = row_length(a->matrix, row) - lower - 1;
    for (int32_t column = heap_pop(&w.columns).index; column < row;
         column = heap_pop(&w.columns).index) {
        if (!consider(a, &w, column, lower + a->keep))
            continue;
        for (int64_t k = a->first_upper[column]; k < a->factors.start[column + 1]; k++) {
            touch_column(a, &w, a->factors.column[k]);
            a->dense[a->factors.column[k]] -= a->dense[column] * a->value[k];
        }
    }
    int64_t diagonal = append_largest(a, &w, a->factors.start[row]);
    a->factors.column[diagonal] = row;
    a->first_upper[row] = diagonal + 1;
    for (int64_t i = 0; i < w.columns.count; i++)
        consider(a, &w, w.columns.item[i].index, upper + a->keep);
    a->factors.start[row + 1] = append_largest(a, &w, diagonal + 1);

    a->inverse[row] = inverse_of_pivot(&a->rule, row, a->dense[row], size, ZERO);
    for (int64_t k = a->factors.start[row]; k < a->factors.start[row + 1]; k++) {
        a->value[k] = k == diagonal ? ONE : a->dense[a->factors.column[k]] * a->inverse[row];
        if (!is_finite(a->value[k]))
            note_first(a->rule.found + BAD_PIVOT, row);
    }
}

BODY void factor_by_threshold(const struct factor_by_threshold *a, int64_t item)
{
    (void)item;
    for (int64_t row = *a->next;
         row < a->matrix.count && a->factors.start[row] + a->matrix.count <= a->room;
         row = ++*a->next)
        factor_row_by_threshold(a, (int32_t)row);
}
ITEM_SHAPE(factor_by_threshold);

#endif
#endif
