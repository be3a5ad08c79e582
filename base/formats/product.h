/* What the product kernels of all formats share: their operands, and how a row is finished. */
#ifndef KR_PRODUCT_H
#define KR_PRODUCT_H

#include "base/formats/storage.h"

/* z = alpha A x + beta y on contiguous vectors. With `sums`, also sums[0] = w'z and, with `norm`,
 * sums[1] = z'z. */
struct product {
    kr_scalar alpha, beta;
    const scalar *x, *y;
    scalar *z;
    struct number *sums;
    const scalar *w;
    bool norm;
    bool streams; /* z will have left a CPU's cache before it is read again */
};

/* The same on any number of vectors with any strides. With `place`, row i of A x is combined with
 * row place[i] of y and z. */
struct panel_product {
    kr_scalar alpha, beta;
    int64_t columns;
    struct dense x, y, z;
    const int32_t *place;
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

/* Stores `count` rows of z, given the stored rows of A x from `first` on. */
BODY void finish_rows(const struct product *p, struct finisher *f, const int32_t *place,
                      int64_t first, int count, scalar *sum)
{
    if (is_zero(f->beta)) {
        FOR_FIRST_LANES (lane, count)
            sum[lane] = f->alpha * sum[lane];
    } else {
        FOR_FIRST_LANES (lane, count)
            sum[lane] = f->alpha * sum[lane] + f->beta * p->y[placed(place, first + lane)];
    }
    if (p->sums) {
        FOR_FIRST_LANES (lane, count) {
            f->dot[lane] += inner(p->w[placed(place, first + lane)], sum[lane]);
            f->norm[lane] += square(sum[lane]);
        }
    }
    if (LANES > 1 && p->streams && !place && count == LANES) {
        stream_out(p->z + first, sum, LANES * sizeof *sum);
        return;
    }
    FOR_FIRST_LANES (lane, count)
        p->z[placed(place, first + lane)] = sum[lane];
}

/* The same for a group that may be cut short by `end`. */
BODY void finish_group(const struct product *p, struct finisher *f, const int32_t *place,
                       int64_t first, int64_t end, scalar *sum)
{
    int count = LANES == 1 ? 1 : (int)smaller(LANES, end - first);
    if (LANES == 1 || place)
        finish_rows(p, f, place, first, count, sum);
    else if (count == LANES)
        finish_rows(p, f, NULL, first, LANES, sum);
    else
        finish_rows(p, f, NULL, first, count, sum);
}

/* x[column], or zero for a column that the block does not have. */
BODY scalar gather_from(const struct storage *m, const scalar *x, int32_t column)
{
    return has_column(m, column) ? x[column] : ZERO;
}

/* Asks for the group of elements that lies some way beyond this one. A CPU follows only so many
 * streams by itself. */
BODY void fetch_lanes_ahead(const void *group, int size)
{
    enum { DISTANCE = 512 };
    fetch_range_ahead(group, (int64_t)LANES * size, DISTANCE);
}

BODY void fetch_group_ahead(const scalar *group)
{
    fetch_lanes_ahead(group, sizeof(scalar));
}

BODY void clear_group(scalar *sum)
{
    FOR_LANES (lane)
        sum[lane] = ZERO;
}

/* Padding times an infinite x is NaN. That is rare, so kernels first multiply without looking, and
 * do a group again with padded_product unless this holds. */
BODY bool is_finite_group(const scalar *sum)
{
    int faults = 0;
    for (int lane = 0; lane < LANES; lane++)
        faults |= !is_finite(sum[lane]);
    return !faults;
}

BODY void end_product(const struct product *p, struct finisher *f, struct span *span)
{
    if (p->streams)
        end_streaming();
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
