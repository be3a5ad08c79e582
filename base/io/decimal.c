/* The first 19 digits times a 64-bit power of ten decide the rounding, unless the product lies very
 * near the middle between two doubles (Eisel and Lemire's method). strtod settles those few. */
#include "base/io/decimal.h"

#include <endian.h>
#include <float.h>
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

/* ---- Reading ---- */

/* append_digits, eight at a time while there are so many. */
static inline const char *append_many_digits(const char *text, uint64_t *sum)
{
    const uint64_t each_byte = 0x0101010101010101;
    for (uint64_t bytes = 0;; text += sizeof bytes) {
        memcpy(&bytes, text, sizeof bytes);
        bytes = le64toh(bytes) ^ ('0' * each_byte);
        if ((bytes | (bytes + (0x80 - 10) * each_byte)) & (0x80 * each_byte))
            return append_digits(text, sum);
        uint64_t pairs = (10 * bytes + (bytes >> 8)) & 0x00FF00FF00FF00FF;
        uint64_t fours = (100 * pairs + (pairs >> 16)) & 0x0000FFFF0000FFFF;
        *sum = 100000000 * *sum + ((10000 * fours + (fours >> 32)) & 0xFFFFFFFF);
    }
}

static struct decimal keep_leading_digits(struct decimal number)
{
    int kept = 0;
    number.digits = 0;
    for (const char *c = number.first; c < number.last; c++) {
        if (*c == '.')
            continue;
        if (kept == KEPT_DIGITS) {
            number.power++;
            continue;
        }
        number.digits = 10 * number.digits + (uint64_t)(*c - '0');
        kept += number.digits != 0;
    }
    return number;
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
static inline bool round_quickly(const struct decimals *decimals, struct decimal number,
                                 double *value)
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

static __attribute__((noinline, cold)) double round_slowly(const struct decimals *decimals,
                                                           struct decimal number)
{
    char text[LONGEST_NUMBER + 16];
    snprintf(text, sizeof text, "%.*se%d", (int)(number.last - number.first), number.first,
             number.exponent);
    return strtod_l(text, NULL, decimals->c_locale);
}

const char *parse_real(const struct decimals *decimals, const char *text, int shift, double *value)
{
    bool negative = *text == '-';
    struct decimal number = {.first = text + (negative || *text == '+')};
    const char *point = append_digits(number.first, &number.digits);
    bool has_point = *point == '.';
    number.last = has_point ? append_many_digits(point + 1, &number.digits) : point;
    ptrdiff_t length = number.last - number.first - has_point;
    if (length == 0 || length > LONGEST_NUMBER)
        return NULL;
    number.power = -(int)(number.last - point - has_point);
    if (length > KEPT_DIGITS)
        number = keep_leading_digits(number);
    const char *end = parse_exponent(number.last, has_point, &number.exponent);
    number.exponent += shift;
    double size = 0;
    if (number.digits != 0 && !round_quickly(decimals, number, &size))
        size = round_slowly(decimals, number);
    *value = copysign(size, 1 - 2 * negative);
    return end;
}

/* ---- Writing ---- */

char *format_count(uint64_t count, char *text)
{
    char digits[20];
    char *first = digits + sizeof digits;
    do {
        *--first = (char)('0' + count % 10);
        count /= 10;
    } while (count > 0);
    return mempcpy(text, first, (size_t)(digits + sizeof digits - first));
}

/* A positive number to 18 or 19 digits, with an error of about one in the last. */
static struct decimal leading_digits(const struct decimals *decimals, double size)
{
    int binary = 0;
    uint64_t significand = (uint64_t)(frexp(size, &binary) * 0x1p64);
    int power = 17 - (int)floor((binary - 1) * (M_LN2 / M_LN10));
    uint128 product = (uint128)significand * decimals->significand[power - LEAST_POWER];
    int shift = 64 - binary - decimals->exponent[power - LEAST_POWER];
    return (struct decimal){(uint64_t)(product >> shift), .power = -power};
}

/* Rounds it to a number of digits that is below `limit`. */
static struct decimal shorten(struct decimal number, uint64_t limit)
{
    for (; number.digits >= 10 * limit; number.power++)
        number.digits /= 10;
    return (struct decimal){(number.digits + 5) / 10, .power = number.power + 1};
}

static bool reads_back(const struct decimals *decimals, struct decimal number, double size,
                       bool single_precision)
{
    double read = 0;
    return round_quickly(decimals, number, &read) &&
           (single_precision ? read <= FLT_MAX && (float)read == (float)size : read == size);
}

/* As %g would lay it out. */
static char *format_decimal(struct decimal number, char *text)
{
    for (; number.digits % 10000 == 0; number.power += 4)
        number.digits /= 10000;
    for (; number.digits % 10 == 0; number.power++)
        number.digits /= 10;
    char digits[20];
    int length = (int)(format_count(number.digits, digits) - digits);
    int exponent = length + number.power - 1;
    bool scientific = exponent < -4 || exponent >= DBL_DIG;
    int before_point = scientific ? 1 : exponent + 1;
    for (int i = before_point > 0 ? 0 : before_point - 1; i < length || i < before_point; i++) {
        if (i == before_point)
            *text++ = '.';
        *text++ = (char)(i >= 0 && i < length ? digits[i] : '0');
    }
    if (!scientific)
        return text;
    text = stpcpy(text, exponent < 0 ? "e-" : "e+");
    return format_count((uint64_t)abs(exponent), text);
}

char *format_real(const struct decimals *decimals, double value, bool single_precision, char *text)
{
    if (signbit(value))
        *text++ = '-';
    if (!isfinite(value))
        return stpcpy(text, isnan(value) ? "nan" : "inf");
    if (value == 0)
        return stpcpy(text, "0");
    struct decimal precise = leading_digits(decimals, fabs(value));
    struct decimal number = shorten(precise, (uint64_t)(single_precision ? 1e6 : 1e15));
    if (!reads_back(decimals, number, fabs(value), single_precision))
        number = shorten(precise, (uint64_t)(single_precision ? 1e9 : 1e17));
    return format_decimal(number, text);
}
