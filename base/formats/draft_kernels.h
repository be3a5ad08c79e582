/* Kernels that lay out a draft and check it. */
#ifndef KR_DRAFT_KERNELS_H
#define KR_DRAFT_KERNELS_H

#include "base/formats/draft.h"
#include "base/formats/rows.h"

/* number[i] = i */
struct number_slots {
    uint32_t *number;
};
INDEX_KERNEL(number_slots);

/* Marks the slots of the lower entries, and finds where those of the diagonal end. */
struct mark_mirrored {
    struct rows rows;
    uint32_t *slot;
    int64_t *diagonal_slots;
};
INDEX_KERNEL(mark_mirrored);

/* Notes whether any value differs from its mirror image. An item is a slot. */
struct compare_halves {
    struct draft draft;
    bool hermitian;
    int64_t *differs;
};
TYPED_KERNEL(compare_halves);

/* Puts the draft's values in the order of the pattern. */
struct read_draft {
    struct draft draft;
    scalar *value;
};
TYPED_KERNEL(read_draft);

#ifdef INDEX_BODIES

BODY void number_slots(const struct number_slots *a, int64_t i)
{
    a->number[i] = (uint32_t)i;
}
ITEM_SHAPE(number_slots);

BODY void mark_mirrored(const struct mark_mirrored *a, struct span *span)
{
    int64_t diagonal_slots = 0;
    FOR_EACH (row, span) {
        FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team_in(span)) {
            if (a->rows.column[k] < row)
                a->slot[k] |= MIRRORED;
            else if (a->rows.column[k] == row)
                diagonal_slots = larger(diagonal_slots, a->slot[k] + INT64_C(1));
        }
    }
    note_largest_of_all(a->diagonal_slots, diagonal_slots);
}
SPAN_SHAPE(mark_mirrored);

#endif
#ifdef TYPED_BODIES

BODY void compare_halves(const struct compare_halves *a, struct span *span)
{
    const struct draft *draft = &a->draft;
    int64_t differences = 0;
    FOR_EACH_SUM (i, span, differences) {
        scalar value = draft->value[i];
        scalar mirror = draft->mirror[i];
        scalar image = i < draft->diagonal_slots ? value : mirror;
        differences += value != conjugate_if(a->hermitian, image);
    }
    if (differences > 0)
        note_first(a->differs, 0);
}
SPAN_SHAPE(compare_halves);

BODY void read_draft(const struct read_draft *a, int64_t k)
{
    a->value[k] = *drafted(&a->draft, k);
}
ITEM_SHAPE(read_draft);

#endif
#endif
