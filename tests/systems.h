/* Small linear systems, and solves whose results are checked against the dense reference. */
#ifndef KR_TESTS_SYSTEMS_H
#define KR_TESTS_SYSTEMS_H

#include "tests/reference.h"

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* The Hermitian ones come first, and among those the ones that need a definite matrix. */
enum { DEFINITE_METHODS = 3, HERMITIAN_METHODS = 4, METHODS = 12 };
extern const char *const method_names[METHODS];

/* Five points on a square, in values that every type holds exactly. With no wind it is Hermitian
 * and positive definite; `shift` is added to the diagonal. */
struct reference grid_system(int side, kr_type type, double wind, double shift);

/* The tridiagonal matrix (-1, diagonal, -1), whose first and last diagonal entries are `ends`. */
struct reference chain_system(int size, double diagonal, double ends);

struct reference vector_of(int size, const double *values);
struct reference constant_vector(int size, double value);
struct reference scaled_copy(struct reference a, double factor);
struct reference product_of(struct reference a, struct reference x);

/* The larger of |r| / |b| and |r/d| / |b/d|, where d is each row's largest magnitude. */
double true_residual(struct reference a, struct reference b, struct reference x);

bool is_single(kr_type type);

/* The default rtol, with room for the rounding of a residual. */
double accepted_residual(kr_type type);

/* The texts are copies that last until the next solve here. */
struct outcome {
    kr_status status;
    kr_result result;
    const char *message;
    struct reference x;
};

/* Solves op(A) x = b for one column. With no guess, x starts full of NaN. */
struct outcome solve_by(const struct fixture *f, kr_solver *solver, kr_type type, kr_operation op,
                        struct reference b, const struct reference *guess);

/* The same with a new matrix and solver. */
struct outcome solve_once(const struct fixture *f, struct reference a, kr_type type,
                          struct reference b, const struct reference *guess, const char *options);

/* The same with a new solver for a system. */
struct outcome solve_system(const struct fixture *f, kr_system system, kr_type type,
                            kr_operation op, struct reference b, const char *options);

/* Solves a file or a model problem for b = 1; or for the b of a known x, in which case *error is
 * that of the solution. Checks that no attempt has given way, unless the end is the precision
 * limit. */
kr_result solve_source(const struct fixture *f, const char *source, const char *options,
                       double *error);

/* Checks that a solve has converged to the default tolerance, and frees its x. */
kr_result expect_solved(struct reference a, kr_type type, struct reference b,
                        struct outcome outcome);

/* Checks that it has converged to within `error` of these values, and frees its x. */
kr_result expect_solution(struct outcome outcome, const double *wanted, double error);

/* Checks that it has ended with this status and message and a finite x, and frees that. */
kr_result expect_unsolved(struct outcome outcome, kr_status status, const char *words);

#define destroy_all(...) destroy_references((struct reference *[]){__VA_ARGS__, NULL})
void destroy_references(struct reference **references);

#endif
