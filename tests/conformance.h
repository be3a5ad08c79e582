/* What any format must do, built in or plugged in, checked against the dense reference. */
#ifndef KR_TESTS_CONFORMANCE_H
#define KR_TESTS_CONFORMANCE_H

#include "tests/reference.h"

/* The whole suite for format=`format`, which the fixture's context must know, in all four types:
 * products, new values, triangular solves and solvers. On several ranks it takes a selection. */
void check_conformance(const struct fixture *f, const char *format);

/* ---- Its parts ---- */

enum mirror { UNRELATED, EQUAL, CONJUGATE };

/* Whole diagonals near the main one, a far one, and two that start and stop inside slices. The main
 * one dominates. */
struct reference banded(int rows, int columns, enum mirror mirror, kr_type type);

/* Products of one vector in `memory`: into a separate z, into y, and with beta = 0 over NaN. */
void check_product(const struct fixture *f, struct reference a, kr_matrix *matrix, kr_operation op,
                   kr_memory memory);

/* Products of many vectors, by rows and by columns, inside larger arrays. */
void check_panels(const struct fixture *f, struct reference a, kr_matrix *matrix, kr_operation op);

/* Both, for every operation. */
void check_products(const struct fixture *f, struct reference a, kr_matrix *matrix);

/* For a square matrix with a dominant diagonal. The triangles are checked on one rank. */
void check_solves(const struct fixture *f, struct reference a, kr_matrix *matrix);

#endif
