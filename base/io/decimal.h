/* Numbers from and to decimal text, exactly, whatever the locale and the floating-point mode.
 * Text that is read must end in some character that is no part of a number, with
 * READ_AHEAD bytes from there on that can be loaded. */
#ifndef KR_IO_DECIMAL_H
#define KR_IO_DECIMAL_H

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LEAST_POWER = -330, MOST_POWER = 345, LONGEST_NUMBER = 2000, READ_AHEAD = 8 };

/* 10^p is just above significand[p - LEAST_POWER] * 2^exponent[p - LEAST_POWER]. */
struct decimals {
    uint64_t significand[MOST_POWER - LEAST_POWER + 1];
    int16_t exponent[MOST_POWER - LEAST_POWER + 1];
    locale_t c_locale;
};

void decimals_init(struct decimals *decimals, locale_t c_locale);

/* Reads 1, +1, -.5, 12., 1.5e3, and Fortran's 1.5D-03 and 1.5-300, times 10^shift. Returns where
 * the number ends, or NULL if there is none. One that is too large is infinite. */
const char *parse_real(const struct decimals *decimals, const char *text, int shift, double *value);

/* These write at most 25 characters, and return where they end. A real number reads back exactly,
 * from no more digits than its precision may need, and from few if it has a short form. */
char *format_real(const struct decimals *decimals, double value, bool single_precision, char *text);
char *format_count(uint64_t count, char *text);

static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') <= 9;
}

/* Appends a run of digits to a sum, which wraps round past 19 of them. Returns where it ends. */
static inline const char *append_digits(const char *text, uint64_t *sum)
{
    uint64_t digits = *sum;
    for (unsigned digit; (digit = (unsigned char)*text - (unsigned)'0') <= 9; text++)
        digits = 10 * digits + digit;
    *sum = digits;
    return text;
}

/* Reads a whole number of up to 18 digits. Returns where it ends, or NULL if there is none. */
static inline const char *parse_integer(const char *text, int64_t *value)
{
    bool negative = *text == '-';
    const char *first = text + (negative || *text == '+');
    uint64_t digits = 0;
    text = append_digits(first, &digits);
    *value = (int64_t)(negative ? -digits : digits);
    return text > first && text - first <= 18 ? text : NULL;
}

#endif
