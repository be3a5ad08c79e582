/* Dense textbook preconditioners, and the comparison of Krait's with them. */
#ifndef KR_TESTS_PRECONDITIONING_H
#define KR_TESTS_PRECONDITIONING_H

#include "prec/prec.h"
#include "tests/reference.h"

/* Sparse, with a dominant diagonal; `hermitian` makes it positive definite too. */
struct reference dominant_matrix(int size, double density, kr_type type, bool hermitian,
                                 uint64_t seed);

struct reference dense_identity(int size);

/* These replace *a: with its inverse, by pivoted elimination; with b a; and with a + factor b. */
void dense_invert(struct reference *a);
void dense_premultiply(struct reference b, struct reference *a);
void dense_add(struct reference *a, double complex factor, struct reference b);

/* The rows and columns that `index` lists, and the reverse: adds `part` there. */
struct reference dense_select(struct reference a, const int *index, int count);
void dense_add_at(struct reference a, const int *index, struct reference part);

/* The matrix whose diagonal blocks are what `invert` makes of the ranks' blocks of `a`. */
struct reference on_each_block(const struct fixture *f, struct reference a,
                               void (*invert)(struct reference *block, const void *how),
                               const void *how);

/* A preconditioner for half of a matrix, made from options such as "prec=ilu prec.fill=1". */
struct subject {
    kr_matrix *matrix;
    struct prec_choice choice;
    struct prec_input input;
    struct linear_operator *prec;
};

kr_status subject_create(const struct fixture *f, struct reference a, kr_type type,
                         const char *options, struct subject *subject);
void subject_destroy(struct subject *subject);

/* Gives the matrix the values of `a`, which has its pattern, and refreshes the preconditioner. */
kr_status subject_refresh(const struct fixture *f, struct subject *subject, struct reference a);

/* The subject applies `inverse`, its transpose and its conjugate transpose, and makes its sums. */
void assert_applies(const struct fixture *f, const struct subject *subject,
                    struct reference inverse, double distance);

/* Whether some rank's description has these words. */
bool subject_reports(const struct subject *subject, const char *words);

/* All four types are tried on one rank, but only one on several, where each collective is slow. */
bool is_tried(const struct fixture *f, kr_type type);

/* Makes the subject, checks it against `inverse`, and destroys both. */
void check_preconditioner(const struct fixture *f, struct reference a, kr_type type,
                          const char *options, struct reference inverse);

#endif
