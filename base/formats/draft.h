/* A draft is room for a block's next values, in which they can still be refused. Where it can be,
 * it is laid out as the storage is, and the block accepts it by exchanging the two. */
#ifndef KR_DRAFT_H
#define KR_DRAFT_H

#include "base/kernel.h"

/* Marks the slot of an entry that half storage leaves out. */
#define MIRRORED UINT32_C(0x80000000)

struct draft {
    scalar *value;
    uint32_t *slot;         /* of each entry; NULL if the values are in the order of the pattern */
    scalar *mirror;         /* the entries left out, each in the slot of its mirror image */
    int64_t diagonal_slots; /* those before the first that has a mirror image */
};

#ifdef TYPED_BODIES

BODY scalar *drafted(const struct draft *draft, int64_t entry)
{
    if (!draft->slot)
        return draft->value + entry;
    uint32_t slot = draft->slot[entry];
    return (slot & MIRRORED ? draft->mirror : draft->value) + (slot & ~MIRRORED);
}

#endif
#endif
