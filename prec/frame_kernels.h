/* One pass takes a vector into a frame, and one brings it out. */
#ifndef KR_FRAME_KERNELS_H
#define KR_FRAME_KERNELS_H

#include "prec/frame.h"

struct enter_frame {
    struct frame frame;
    const scalar *x;
    void *inner;
};
TYPED_KERNEL(enter_frame);

/* With `w`, also sums[0] = w'z and, with `norm`, sums[1] = z'z. */
struct leave_frame {
    struct frame frame;
    const void *inner;
    scalar *z;
    const scalar *w;
    bool norm;
};
TYPED_KERNEL(leave_frame);

#ifdef TYPED_BODIES

/* Which parts a frame has. The usual cases are compiled apart, so that their loops vectorise. */
struct frame_parts {
    bool single, position, weight, diagonal;
};

BODY struct frame_parts parts_of(bool single, bool position, bool weight, bool diagonal)
{
    struct frame_parts parts = {single, position, weight, diagonal};
    return parts;
}

BODY scalar across_frame(const struct frame *frame, struct frame_parts has, int64_t i, int64_t p,
                         scalar value)
{
    if (has.weight)
        value *= real_part(frame->weight[i]);
    return has.diagonal ? value * load_inner(frame->diagonal, has.single, p) : value;
}

BODY void enter_with(const struct enter_frame *a, struct span *span, struct frame_parts has)
{
    FOR_EACH_SIMD (i, span) {
        int64_t p = has.position ? a->frame.position[i] : i;
        scalar x = conjugate_if(a->frame.conjugated, a->x[i]);
        store_inner(a->inner, has.single, p, across_frame(&a->frame, has, i, p, x));
    }
}

BODY void enter_frame(const struct enter_frame *a, struct span *span)
{
    const struct frame *f = &a->frame;
    bool in_place = LANES > 1 && !f->position && !f->weight;
    if (in_place && f->single && f->diagonal)
        enter_with(a, span, parts_of(true, false, false, true));
    else if (in_place && f->single)
        enter_with(a, span, parts_of(true, false, false, false));
    else if (in_place && f->diagonal)
        enter_with(a, span, parts_of(false, false, false, true));
    else
        enter_with(a, span, parts_of(f->single, f->position, f->weight, f->diagonal));
}
SPAN_SHAPE(enter_frame);

BODY void leave_with(const struct leave_frame *a, struct span *span, struct frame_parts has,
                     bool sums)
{
    wide product = WIDE_ZERO;
    double norm = 0;
    FOR_EACH_SUM (i, span, product, norm) {
        int64_t p = has.position ? a->frame.position[i] : i;
        scalar w = sums ? a->w[i] : ZERO;
        scalar z = across_frame(&a->frame, has, i, p, load_inner(a->inner, has.single, p));
        a->z[i] = z = conjugate_if(a->frame.conjugated, z);
        if (sums) {
            product += inner(w, z);
            norm += square(z);
        }
    }
    contribute(span, 0, as_number(product));
    if (a->norm)
        contribute(span, 1, real_number(norm));
}

BODY void leave_frame(const struct leave_frame *a, struct span *span)
{
    const struct frame *f = &a->frame;
    bool widens = LANES > 1 && f->single && !f->position && !f->weight;
    if (widens && f->diagonal && a->w)
        leave_with(a, span, parts_of(true, false, false, true), true);
    else if (widens && f->diagonal)
        leave_with(a, span, parts_of(true, false, false, true), false);
    else if (widens && a->w)
        leave_with(a, span, parts_of(true, false, false, false), true);
    else if (widens)
        leave_with(a, span, parts_of(true, false, false, false), false);
    else
        leave_with(a, span, parts_of(f->single, f->position, f->weight, f->diagonal), a->w);
}
SPAN_SHAPE(leave_frame);

#endif
#endif
