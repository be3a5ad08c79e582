/* A preconditioner may work in a frame of its own: on vectors that are reordered, scaled and in
 * single precision. */
#ifndef KR_FRAME_H
#define KR_FRAME_H

#include "base/kernel.h"

/* Outer element i corresponds to inner element p = position[i], by the factor weight[i] times
 * diagonal[p]. Each array may be NULL. */
struct frame {
    bool single; /* the inner type is the outer one in single precision */
    const int32_t *position;
    const scalar *weight; /* real values */
    const void *diagonal; /* of the inner type */
    bool conjugated;      /* the inner vector stands for the conjugate of the outer one */
};

#ifdef TYPED_BODIES

BODY scalar load_inner(const void *inner, bool single, int64_t i)
{
    const float *part = (const float *)inner + (1 + IS_COMPLEX) * i;
    return single ? make_scalar(part[0], part[1]) : ((const scalar *)inner)[i];
}

BODY void store_inner(void *inner, bool single, int64_t i, scalar value)
{
    float *part = (float *)inner + (1 + IS_COMPLEX) * i;
    if (!single) {
        ((scalar *)inner)[i] = value;
        return;
    }
    part[0] = (float)real_part(value);
    if (IS_COMPLEX)
        part[1] = (float)imaginary_part(value);
}

#endif
#endif
