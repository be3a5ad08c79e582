/* Kernels that check lent arrays, and list their entries. */
#ifndef KR_LOAN_KERNELS_H
#define KR_LOAN_KERNELS_H

#include "base/formats/rows.h"
#include "base/formats/walk.h"

/* Finds the first index outside [least, end). An item is an element, counted down the columns. */
struct find_stray_index {
    kr_array index;
    int64_t least, end;
    int64_t *found;
};
INDEX_KERNEL(find_stray_index);

/* The first two are rows, and the last is a length, negated. */
enum { ROW_OUT_OF_ORDER, ROW_NOT_FINITE, LONGEST_ROW, LOAN_FINDINGS };

enum { OWN_ENTRIES, GHOST_ENTRIES, LOAN_SUMS };

struct check_loan {
    struct storage matrix;
    int64_t *found;
};
TYPED_KERNEL(check_loan);

/* Lists each row's values if there is room for them, or else its columns if there is room for
 * those, or else its length. The columns of ghosts are global. */
struct list_loan {
    struct storage matrix;
    struct rows rows;
    scalar *value;
    bool ghosts;          /* the entries in other ranks' columns, in place of the block's own */
    const int32_t *place; /* the stored row of each listed one, or NULL */
    int64_t *has_any;     /* marks the rows that have a length, or NULL */
};
TYPED_KERNEL(list_loan);

#ifdef INDEX_BODIES

BODY void find_stray_index(const struct find_stray_index *a, int64_t item)
{
    const kr_array *array = &a->index;
    int64_t k =
        array->columns == 1 ? item : item / array->rows * array->column_stride + item % array->rows;
    int64_t index = array->type == KR_INT64 ? ((const int64_t *)array->data)[k]
                                            : ((const int32_t *)array->data)[k];
    if (index < a->least || index >= a->end)
        note_first(a->found, item);
}
ITEM_SHAPE(find_stray_index);

#endif
#ifdef TYPED_BODIES

BODY void check_loan(const struct check_loan *a, struct span *span)
{
    const struct storage *m = &a->matrix;
    int64_t entries = 0;
    int64_t own = 0;
    FOR_EACH (row, span) {
        struct walk walk = begin_walk(m, m->layout, row);
        walk.across_ranks = true;
        note_first(a->found + LONGEST_ROW, -walk.left);
        for (int32_t previous = INT32_MIN; walk.left > 0;) {
            struct row_term term = next_term(m, m->layout, &walk);
            bool entry = is_entry(m, term, &previous);
            entries += entry;
            own += entry && has_column(m, term.column);
            if (entry && !is_finite(term.value))
                note_first(a->found + ROW_NOT_FINITE, row);
            if (!entry && is_in_matrix(m, term.column) &&
                (m->layout != IN_SLICES || !is_zero(term.value)))
                note_first(a->found + ROW_OUT_OF_ORDER, row);
        }
    }
    contribute(span, OWN_ENTRIES, real_number((double)own));
    contribute(span, GHOST_ENTRIES, real_number((double)(entries - own)));
}
SPAN_SHAPE(check_loan);

BODY void list_loan(const struct list_loan *a, int64_t row)
{
    const struct storage *m = &a->matrix;
    struct walk walk = begin_walk(m, m->layout, placed(a->place, row));
    walk.across_ranks = true;
    int64_t k = a->rows.column ? a->rows.start[row] : 0;
    for (int32_t previous = INT32_MIN; walk.left > 0;) {
        struct row_term term = next_term(m, m->layout, &walk);
        if (!is_entry(m, term, &previous) || has_column(m, term.column) == a->ghosts)
            continue;
        if (a->value)
            a->value[k] = term.value;
        else if (a->rows.column)
            a->rows.column[k] = term.column + (a->ghosts ? m->before : 0);
        k++;
    }
    if (!a->rows.column)
        a->rows.start[row] = k;
    if (a->has_any)
        a->has_any[row] = k > 0;
}
ITEM_SHAPE(list_loan);

#endif
#endif
