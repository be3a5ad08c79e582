/* Arithmetic for typed kernel bodies, alike for real and complex values and for C and CUDA.
 * Operators may not mix precisions: use widen and narrow. */
#ifndef KR_SCALAR_H
#define KR_SCALAR_H

#include "base/kernel.h"

#include <math.h>
#include <string.h>

#if IS_COMPLEX
#define real_part(value) COMPLEX_REAL(value)
#define imaginary_part(value) COMPLEX_IMAGINARY(value)
#define make_scalar(re, im) COMPLEX_MAKE(scalar, (real)(re), (real)(im))
#define make_wide(re, im) COMPLEX_MAKE(wide, (double)(re), (double)(im))
#else
#define real_part(value) (value)
#define imaginary_part(value) ((real)0)
#define make_scalar(re, im) ((scalar)(re))
#define make_wide(re, im) ((wide)(re))
#endif

#define ZERO make_scalar(0, 0)
#define ONE make_scalar(1, 0)
#define WIDE_ZERO make_wide(0, 0)

BODY wide widen(scalar value)
{
    return make_wide(real_part(value), imaginary_part(value));
}

BODY scalar narrow(wide value)
{
    return make_scalar(real_part(value), imaginary_part(value));
}

BODY scalar conjugate(scalar value)
{
    return make_scalar(real_part(value), -imaginary_part(value));
}

BODY wide wide_conjugate(wide value)
{
    return make_wide(real_part(value), -imaginary_part(value));
}

BODY scalar conjugate_if(bool condition, scalar value)
{
    return IS_COMPLEX && condition ? conjugate(value) : value;
}

BODY bool is_zero(scalar value)
{
    return real_part(value) == 0 && imaginary_part(value) == 0;
}

BODY bool is_finite(scalar value)
{
    return isfinite(real_part(value)) && isfinite(imaginary_part(value));
}

BODY double wide_magnitude(wide value)
{
    return IS_COMPLEX ? hypot(real_part(value), (double)imaginary_part(value))
                      : fabs(real_part(value));
}

BODY real magnitude(scalar value)
{
    if (!IS_COMPLEX && sizeof(real) == sizeof(float))
        return fabsf((float)real_part(value));
    return (real)wide_magnitude(widen(value));
}

BODY double wide_square(wide value)
{
    double re = real_part(value);
    double im = imaginary_part(value);
    return IS_COMPLEX ? re * re + im * im : re * re;
}

/* |value|^2 */
BODY double square(scalar value)
{
    return wide_square(widen(value));
}

/* conj(left) * right */
BODY wide inner(scalar left, scalar right)
{
    return widen(conjugate(left)) * widen(right);
}

/* entry * x, but zero for a zero entry even if x is not finite: padding must not spread NaN. */
BODY scalar padded_product(scalar entry, scalar x)
{
    return entry * (is_zero(entry) ? ZERO : x);
}

BODY wide get_number(const struct number *number)
{
    return make_wide(number->re, number->im);
}

BODY struct number as_number(wide value)
{
    struct number number = {real_part(value), imaginary_part(value)};
    return number;
}

BODY struct number real_number(double value)
{
    struct number number = {value, 0};
    return number;
}

BODY scalar get_coefficient(kr_scalar coefficient)
{
    return coefficient.at ? *(const scalar *)coefficient.at
                          : make_scalar(coefficient.re, coefficient.im);
}

/* numerator / denominator, or zero where that would not be a finite scalar. */
BODY wide safe_ratio(wide numerator, wide denominator)
{
    if (real_part(denominator) == 0 && imaginary_part(denominator) == 0)
        return WIDE_ZERO;
    wide ratio = numerator / denominator;
    return is_finite(narrow(ratio)) ? ratio : WIDE_ZERO;
}

/* A key that orders magnitudes as integers, with NaN above infinity. */
BODY int64_t magnitude_key(double value)
{
    int64_t key = 0;
    memcpy(&key, &value, sizeof key);
    return key & INT64_MAX;
}

/* The key of the larger part of a value, which is within a factor of sqrt(2) of its magnitude. */
BODY int64_t size_key(wide value)
{
    return larger(magnitude_key(real_part(value)), magnitude_key(imaginary_part(value)));
}

BODY scalar *element(struct dense vectors, int64_t row, int64_t column)
{
    return vectors.data + row * vectors.row_stride + column * vectors.column_stride;
}

#endif
