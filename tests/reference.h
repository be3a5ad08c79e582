/* The dense reference: small matrices and vectors that every rank holds whole, in complex double,
 * with textbook loops that share nothing with the library. */
#ifndef KR_TESTS_REFERENCE_H
#define KR_TESTS_REFERENCE_H

#include "tests/harness.h"

#include <complex.h>

extern const kr_type scalar_types[4];

/* By rows. `stored` is the pattern, which may include zeros. */
struct reference {
    int rows, columns;
    double complex *value;
    bool *stored;
};

struct reference reference_create(int rows, int columns);
void reference_destroy(struct reference *a);
double complex reference_at(struct reference a, int row, int column);
bool reference_has(struct reference a, int row, int column);
void reference_set(struct reference a, int row, int column, double complex value);

/* From a list of values by rows, in which zeros are not stored. */
struct reference reference_from(int rows, int columns, const double *values);

/* A number in (-1, 1), with an imaginary part for a complex type, that the type holds exactly. */
double complex random_value(kr_type type, uint64_t *seed);

/* Stores about `density` of the entries; 1 gives dense vectors. */
struct reference reference_random(int rows, int columns, double density, kr_type type,
                                  uint64_t seed);

/* op(a), and alpha a b + beta c. c is not read if beta is zero. */
struct reference reference_op(struct reference a, kr_operation op);
struct reference reference_multiply(double complex alpha, struct reference a, struct reference b,
                                    double complex beta, struct reference c);

/* |a - b| / |b| in the Frobenius norm, or |a| if b is zero. */
double reference_distance(struct reference a, struct reference b);

/* What rounding may cost a short sum in this type. */
double tolerance(kr_type type);

/* ---- Between the reference and Krait ---- */

/* An uneven layout. From three ranks up, rank 1 is empty. */
kr_layout *test_layout(const struct fixture *f, int size);

/* A host array of this type, for kr_array_destroy, and its elements. */
kr_array host_array(const struct fixture *f, kr_type type, int64_t rows, int64_t columns);
double complex array_at(kr_array host, int64_t row, int64_t column);
void array_set(kr_array host, int64_t row, int64_t column, double complex value);

/* Replaces an array with a copy in `memory`. */
kr_array move_to(const struct fixture *f, kr_memory memory, kr_array array);

/* This rank's rows as CSR arrays in the fixture's memory, to be freed by kr_problem_destroy. */
kr_problem to_problem(const struct fixture *f, struct reference a, kr_type type);

/* A matrix on test layouts. */
kr_matrix *to_matrix(const struct fixture *f, struct reference a, kr_type type,
                     const char *options);

/* The matrix has exactly the reference's pattern, and its values within a relative distance. */
void assert_matrix_equal(const struct fixture *f, kr_matrix *matrix, struct reference wanted,
                         double distance);

/* This rank's rows of dense vectors on a test layout, in the fixture's memory; and the reverse. */
kr_array to_vectors(const struct fixture *f, struct reference vectors, kr_type type);
struct reference from_vectors(const struct fixture *f, kr_array vectors);

#endif
