/* Elements of host arrays whose type is known only at run time. `k` is an offset in elements. */
#ifndef KR_IO_VALUES_H
#define KR_IO_VALUES_H

#include "base/kernel.h"
#include "base/types.h"

#include <float.h>
#include <math.h>

static inline int64_t get_index(kr_array array, int64_t k)
{
    return array.type == KR_INT32 ? ((const int32_t *)array.data)[k]
                                  : ((const int64_t *)array.data)[k];
}

static inline void set_index(kr_array array, int64_t k, int64_t index)
{
    if (array.type == KR_INT32)
        ((int32_t *)array.data)[k] = (int32_t)index;
    else
        ((int64_t *)array.data)[k] = index;
}

static inline struct number get_value(kr_array array, int64_t k)
{
    const double *doubles = array.data;
    const float *floats = array.data;
    switch (array.type) {
    case KR_DOUBLE:
        return (struct number){doubles[k], 0};
    case KR_COMPLEX_DOUBLE:
        return (struct number){doubles[2 * k], doubles[2 * k + 1]};
    case KR_FLOAT:
        return (struct number){floats[k], 0};
    default:
        return (struct number){floats[2 * k], floats[2 * k + 1]};
    }
}

static inline void set_value(kr_array array, int64_t k, struct number value)
{
    double *doubles = array.data;
    float *floats = array.data;
    switch (array.type) {
    case KR_DOUBLE:
        doubles[k] = value.re;
        break;
    case KR_COMPLEX_DOUBLE:
        doubles[2 * k] = value.re;
        doubles[2 * k + 1] = value.im;
        break;
    case KR_FLOAT:
        floats[k] = (float)value.re;
        break;
    default:
        floats[2 * k] = (float)value.re;
        floats[2 * k + 1] = (float)value.im;
    }
}

/* Adds a term, unless the sum would overflow `type`. */
static inline bool add_value(struct number *sum, struct number term, kr_type type)
{
    double half = (is_single_precision(type) ? FLT_MAX : DBL_MAX) / 2;
    if (fabs(sum->re / 2 + term.re / 2) > half || fabs(sum->im / 2 + term.im / 2) > half)
        return false;
    *sum = (struct number){sum->re + term.re, sum->im + term.im};
    return true;
}

#endif
