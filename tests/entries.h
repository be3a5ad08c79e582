/* Lists of entries for the assembly suites, in the numberings that a user may have. */
#ifndef KR_TESTS_ENTRIES_H
#define KR_TESTS_ENTRIES_H

#include "tests/reference.h"

/* How a test writes its indices. A listed layout has them scattered, with gaps. */
struct numbering {
    kr_type width;
    int base;
    bool listed;
};

enum { NUMBERINGS = 4 };
extern const struct numbering numberings[NUMBERINGS];

/* The index of row `i` of a reference with `size` rows, which is no multiple of 37. */
int64_t label(struct numbering numbering, int size, int i);
const char *base_option(struct numbering numbering);

/* A test layout, whose ranks hold the reference's rows in order under their labels. */
kr_layout *numbered_layout(const struct fixture *f, struct numbering numbering, int size);

/* New arrays in the fixture's memory. */
kr_array integer_array(const struct fixture *f, kr_type type, const int64_t *values, int64_t count);
kr_array label_array(const struct fixture *f, struct numbering numbering, int size, const int *rows,
                     int count);
kr_array scalar_array(const struct fixture *f, kr_type type, const double complex *values,
                      int64_t count);

/* Checks every entry, by a product with the identity. */
void assert_matrix_is(const struct fixture *f, kr_matrix *matrix, struct reference wanted);
void assert_vectors_are(const struct fixture *f, kr_array vectors, struct reference wanted);

/* A pseudo-random integer below `limit`. */
int random_below(int limit, uint64_t *seed);

/* Whether this is the one rank on which a test plants its fault. */
bool is_last_rank(const struct fixture *f);

#endif
