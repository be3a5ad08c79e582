/* Kernels that weigh rows and measure vectors. */
#ifndef KR_SCALING_KERNELS_H
#define KR_SCALING_KERNELS_H

#include "base/kernel.h"

/* Finds the magnitude keys of the largest row maximum and, taken from INT64_MAX, of the least
 * nonzero one. */
struct find_extreme_rows {
    const real *largest;
    int64_t *keys;
};
TYPED_KERNEL(find_extreme_rows);

/* Turns each row's largest magnitude d into the weight 1 / (scale d). An empty row has `empty`. */
struct make_weights {
    real *weight;
    double scale, empty;
};
TYPED_KERNEL(make_weights);

/* Sums the squares of factor[0] x and of factor[1] weight x, x being multiplied by `scale` first;
 * and, third, those of y_scale y, if there is a y. */
struct sum_squares {
    const scalar *x;
    const real *weight;
    double scale, factor[2];
    const scalar *y;
    double y_scale;
};
TYPED_KERNEL(sum_squares);

/* Finds the size keys of the largest elements of scale x and of scale weight x. */
struct find_largest {
    const scalar *x;
    const real *weight;
    double scale;
    int64_t *keys;
};
TYPED_KERNEL(find_largest);

/* z = factor x, multiplied or divided by the weights if there are any. z may be x. */
struct weigh {
    const scalar *x;
    const real *weight;
    bool divide;
    double factor;
    scalar *z;
};
TYPED_KERNEL(weigh);

/* Sets r to zero in the rows where |weight r| <= tolerance |x|. */
struct drop_settled_rows {
    const real *weight;
    const scalar *x;
    double tolerance;
    scalar *r;
};
TYPED_KERNEL(drop_settled_rows);

#ifdef TYPED_BODIES

BODY void find_extreme_rows(const struct find_extreme_rows *a, struct span *span)
{
    int64_t most = 0;
    int64_t least = INT64_MAX;
    FOR_EACH (i, span) {
        int64_t key = magnitude_key(a->largest[i]);
        most = larger(most, key);
        least = smaller(least, key ? key : INT64_MAX);
    }
    note_largest_of_all(a->keys, most);
    note_largest_of_all(a->keys + 1, INT64_MAX - least);
}
SPAN_SHAPE(find_extreme_rows);

BODY void make_weights(const struct make_weights *a, int64_t i)
{
    double weight = 1 / (a->scale * (a->weight[i] > 0 ? a->weight[i] : a->empty));
    a->weight[i] = weight < REAL_MAX ? (real)weight : REAL_MAX;
}
ITEM_SHAPE(make_weights);

/* weight scale x, in an order in which no partial product leaves the range unless the whole does.
 */
BODY wide weighted_element(double weight, double scale, wide x)
{
    bool opposed = (weight > 1) != (scale > 1);
    return (opposed ? weight * scale : weight) * ((opposed ? 1 : scale) * x);
}

BODY void sum_squares(const struct sum_squares *a, struct span *span)
{
    double plain = 0;
    double weighted = 0;
    double of_y = 0;
    FOR_EACH_SUM (i, span, plain, weighted, of_y) {
        wide x = widen(a->x[i]);
        plain += wide_square(a->factor[0] * (a->scale * x));
        weighted += wide_square(a->factor[1] * weighted_element(a->weight[i], a->scale, x));
        of_y += a->y ? wide_square(a->y_scale * widen(a->y[i])) : 0;
    }
    contribute(span, 0, real_number(plain));
    contribute(span, 1, real_number(weighted));
    contribute(span, 2, real_number(of_y));
}
SPAN_SHAPE(sum_squares);

BODY void find_largest(const struct find_largest *a, struct span *span)
{
    int64_t plain = 0;
    int64_t weighted = 0;
    FOR_EACH (i, span) {
        wide x = widen(a->x[i]);
        plain = larger(plain, size_key(a->scale * x));
        weighted = larger(weighted, size_key(weighted_element(a->weight[i], a->scale, x)));
    }
    note_largest_of_all(a->keys, plain);
    note_largest_of_all(a->keys + 1, weighted);
}
SPAN_SHAPE(find_largest);

BODY void weigh(const struct weigh *a, struct span *span)
{
    FOR_EACH_SIMD (i, span) {
        double weight = a->weight ? a->weight[i] : 1;
        a->z[i] = narrow((a->divide ? 1 / weight : weight) * (a->factor * widen(a->x[i])));
    }
}
SPAN_SHAPE(weigh);

BODY void drop_settled_rows(const struct drop_settled_rows *a, int64_t i)
{
    if ((double)a->weight[i] * magnitude(a->r[i]) <= a->tolerance * magnitude(a->x[i]))
        a->r[i] = ZERO;
}
ITEM_SHAPE(drop_settled_rows);

#endif
#endif
