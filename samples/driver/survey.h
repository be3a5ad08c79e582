/* The properties of a matrix that matter for solving with it. */
#ifndef SURVEY_H
#define SURVEY_H

#include "program.h"

/* This rank's rows in host memory, with columns in the order of their layout. */
struct host_rows {
    kr_layout_info layout, columns;
    kr_array start, column, value;
};

enum count {
    MISSING_DIAGONAL,
    ZERO_DIAGONAL,
    POSITIVE_DIAGONAL,
    NEGATIVE_DIAGONAL,
    DOMINANT_ROWS,
    EMPTY_ROWS,
    STORED_ZEROS,
    OFF_RANK_ENTRIES,
    COUNTS
};

/* ROW_SCALE is a row's largest magnitude, and leaves out rows of zeros. */
enum range { ROW_LENGTH, ROW_SCALE, OFFSET, RANGES };

struct survey {
    const char *symmetry; /* symmetric, hermitian, skew-symmetric, pattern or none */
    double frobenius_norm;
    int64_t count[COUNTS];
    double least[RANGES], most[RANGES]; /* zero if there is nothing to measure */
};

/* Over all ranks. */
struct survey survey_matrix(const struct host_rows *rows);

#endif
