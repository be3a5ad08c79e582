/* One side of the comparison with PETSc. main.c times and checks these calls; krait.c and petsc.c
 * implement them. They make two programs, since the two libraries may be built on different MPIs.
 */
#ifndef KR_BENCH_SIDE_H
#define KR_BENCH_SIDE_H

#include <stdint.h>

/* This rank's rows of a square matrix, with global columns. */
struct rows {
    int size, first, count;
    int *start, *column;
    double *value;
};

struct triplets {
    int64_t count;
    int *row, *column;
    double *value;
};

/* MPI is running. `options` are those of the solver, in the library's own syntax. */
void side_start(const struct rows *rows, const char *options);
void side_finish(void);

/* A side holds one matrix, and at most one solver for it. */
void side_from_csr(const struct rows *rows);
void side_from_triplets(struct triplets *triplets); /* may spoil indices */
void side_refill(const struct triplets *triplets);
void side_set_up(void);
void side_refresh(void); /* as after new values */
void side_discard(void);

void side_multiply(const double *x, double *y);

/* From zero to a relative residual of 1e-8. Returns the iterations, whether it got there or not. */
int side_solve(const double *b, double *x);

#endif
