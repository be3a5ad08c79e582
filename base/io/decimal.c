/* The first 19 digits times a 64-bit power of ten decide the rounding, unless the product lies very
 * near the middle between two doubles (Eisel and Lemire's method). strtod settles those few. */
#include "base/io/decimal.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 uint128;

enum { KEPT_DIGITS = 19, HUGE_EXPONENT = 100000 };

/* digits * 10^power, as written from `first` up to `last` and then `exponent`. */
struct decimal {
    uint64_t digits;
    int power, exponent;
    const char *first, *last;
};

/* Walks from 10^0 in steps of one power, with 60 bits to spare for the error that builds up. */
static void tabulate(struct decimals *decimals, int step)
{
    const uint128 top = (uint128)1 << 123;
    uint128 significand = top;
    int exponent = -123;
    for (int power = 0; power >= LEAST_POWER && power <= MOST_POWER; power += step) {
        decimals->significand[power - LEAST_POWER] = (uint64_t)(significand >> 60);
        decimals->exponent[power - LEAST_POWER] = (int16_t)(exponent + 60);
        significand = step > 0 ? significand * 10 : (significand << 4) / 10;
        exponent -= step > 0 ? 0 : 4;
        for (; significand >= 2 * top; exponent++)
            significand >>= 1;
    }
}

void decimals_init(struct decimals *decimals, locale_t c_locale)
{
    tabulate(decimals, 1);
    tabulate(decimals, -1);
    decimals->c_locale = c_locale;
}

/* Appends a run of digits. The sum wraps round past 19 of them. */
static inline const char *append_digits(const char *text, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; is_digit(*text); text++)
        sum = 10 * sum + (uint64_t)(*text - '0');
    *digits = sum;
    return text;
}

static void keep_leading_digits(struct decimal *number)
{
    int kept = 0;
    number->digits = 0;
    for (const char *c = number->first; c < number->last; c++) {
        if (*c == '.')
            continue;
        if (kept == KEPT_DIGITS) {
            number->power++;
            continue;
        }
        number->digits = 10 * number->digits + (uint64_t)(*c - '0');
        kept += number->digits != 0;
    }
}

/* Fortran drops the letter before an exponent of three digits. */
static const char *parse_exponent(const char *text, bool after_point, int *exponent)
{
    bool lettered = (*text | 0x20) == 'e' || (*text | 0x20) == 'd';
    const char *sign = text + lettered;
    bool has_sign = *sign == '-' || *sign == '+';
    if (!lettered && !(has_sign && after_point))
        return text;
    const char *first = sign + has_sign;
    int size = 0;
    for (text = first; is_digit(*text); text++)
        size = size < HUGE_EXPONENT ? 10 * size + (*text - '0') : size;
    *exponent = *sign == '-' ? -size : size;
    return (lettered ? text > first : text - first == 3) ? text : NULL;
}

/* Gives the nearest double, if it is a normal one and there is no doubt. */
static bool round_quickly(const struct decimals *decimals, struct decimal number, double *value)
{
    /* In units of the last of 64 bits: 37 for the digits dropped, and 5 for the power and product.
     */
    enum { SPARE_BITS = 11, HALF = 1 << (SPARE_BITS - 1), MOST_ERROR = 48 };
    int power = number.power + number.exponent;
    if (power < LEAST_POWER || power > MOST_POWER)
        return false;
    int zeros = __builtin_clzll(number.digits);
    uint128 product =
        (uint128)(number.digits << zeros) * decimals->significand[power - LEAST_POWER];
    uint64_t high = (uint64_t)(product >> 64);
    int lead = (int)(~high >> 63);
    high <<= lead;
    uint64_t spare = high % (1 << SPARE_BITS);
    int biased = decimals->exponent[power - LEAST_POWER] + 127 - zeros - lead + 1023;
    if ((spare <= HALF && spare + MOST_ERROR >= HALF) || biased < 1 || biased > 2045)
        return false;
    uint64_t bits = ((uint64_t)(biased - 1) << 52) + (high >> SPARE_BITS) + (spare > HALF);
    memcpy(value, &bits, sizeof bits);
    return true;
}

static __attribute__((noinline)) double round_slowly(const struct decimals *decimals,
                                                     struct decimal number)
{
    char text[LONGEST_NUMBER + 16];
    snprintf(text, sizeof text, "%.*se%d", (int)(number.last - number.first), number.first,
             number.exponent);
    fenv_t host_mode;
    feholdexcept(&host_mode);
    fesetround(FE_TONEAREST);
    double value = strtod_l(text, NULL, decimals->c_locale);
    fesetenv(&host_mode);
    return value;
}

const char *parse_real(const struct decimals *decimals, const char *text, int shift, double *value)
{
    bool negative = *text == '-';
    struct decimal number = {.first = text + (negative || *text == '+')};
    const char *point = append_digits(number.first, &number.digits);
    bool has_point = *point == '.';
    number.last = has_point ? append_digits(point + 1, &number.digits) : point;
    ptrdiff_t length = number.last - number.first - has_point;
    if (length == 0 || length > LONGEST_NUMBER)
        return NULL;
    number.power = -(int)(number.last - point - has_point);
    if (length > KEPT_DIGITS)
        keep_leading_digits(&number);
    const char *end = parse_exponent(number.last, has_point, &number.exponent);
    number.exponent += shift;
    double size = 0;
    if (number.digits != 0 && !round_quickly(decimals, number, &size))
        size = round_slowly(decimals, number);
    *value = copysign(size, 1 - 2 * negative);
    return end;
}
