/* What the product kernels of all formats share: their operands, and how a row is finished. */
#ifndef KR_PRODUCT_H
#define KR_PRODUCT_H

#include "base/kernel.h"

/* z = alpha A x + beta y on contiguous vectors. With `sums`, also sums[0] = w'z and, with `norm`,
 * sums[1] = z'z. */
struct product {
    kr_scalar alpha, beta;
    const scalar *x, *y;
    scalar *z;
    struct number *sums;
    const scalar *w;
    bool norm;
};

#ifdef TYPED_BODIES

/* One thread's state while it finishes rows. */
struct finisher {
    scalar alpha, beta;
    wide dot[LANES];
    double norm[LANES];
};

BODY void begin_product(const struct product *p, struct finisher *f)
{
    f->alpha = get_coefficient(p->alpha);
    f->beta = get_coefficient(p->beta);
    FOR_LANES (lane) {
        f->dot[lane] = WIDE_ZERO;
        f->norm[lane] = 0;
    }
}

/* Stores `count` rows of z from `first` on, given those rows of A x. */
BODY void finish_rows(const struct product *p, struct finisher *f, int64_t first, int count,
                      scalar *sum)
{
    if (is_zero(f->beta)) {
        FOR_FIRST_LANES (lane, count)
            sum[lane] = f->alpha * sum[lane];
    } else {
        FOR_FIRST_LANES (lane, count)
            sum[lane] = f->alpha * sum[lane] + f->beta * p->y[first + lane];
    }
    if (p->sums) {
        FOR_FIRST_LANES (lane, count) {
            f->dot[lane] += inner(p->w[first + lane], sum[lane]);
            f->norm[lane] += square(sum[lane]);
        }
    }
    FOR_FIRST_LANES (lane, count)
        p->z[first + lane] = sum[lane];
}

/* The same for a group, of which only the last can be short. */
BODY void finish_group(const struct product *p, struct finisher *f, int64_t first, int64_t rows,
                       scalar *sum)
{
    if (LANES == 1 || first + LANES <= rows)
        finish_rows(p, f, first, LANES, sum);
    else
        finish_rows(p, f, first, (int)(rows - first), sum);
}

BODY void end_product(const struct product *p, struct finisher *f, struct span *span)
{
    if (!p->sums)
        return;
    for (int lane = 1; lane < LANES; lane++) {
        f->dot[0] += f->dot[lane];
        f->norm[0] += f->norm[lane];
    }
    contribute(span, 0, as_number(f->dot[0]));
    if (p->norm)
        contribute(span, 1, real_number(f->norm[0]));
}

#endif
#endif
