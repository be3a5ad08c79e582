/* Numbers in the fixed columns of a Fortran format such as (16I5) or (1P,3D24.16). */
#ifndef KR_IO_FORTRAN_H
#define KR_IO_FORTRAN_H

#include "base/io/decimal.h"
#include "base/io/input.h"

struct fortran_format {
    int per_line, width;
    int gap;      /* columns skipped before each field */
    int decimals; /* implied where a field has no point */
    int scale;    /* the P factor, for a field with no exponent */
};

/* Takes the next format in parentheses from a line. Its width is 0 if there is none; one that is
 * not understood is an error. */
struct fortran_format take_fortran_format(const struct input *input, const char **text);

/* A list of numbers that starts on the next line. */
struct fortran_list {
    struct input *input;
    struct fortran_format format;
    const char *name; /* of its items, in the plural */
    int64_t taken;
    struct lines line;
    int width;          /* of the fields of that line */
    bool right_aligned; /* some field has reached its last column */
};

/* These give zero after any failure. */
int64_t take_fortran_integer(struct fortran_list *list);
double take_fortran_real(struct fortran_list *list, const struct decimals *decimals);

#endif
