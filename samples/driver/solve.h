/* A run of `krait solve`, from its vectors to its report. */
#ifndef SOLVE_H
#define SOLVE_H

#include "matrix.h"
#include "watch.h"

enum rhs_kind { RHS_OWN, RHS_FROM_FILE, RHS_ONES, RHS_MANUFACTURED };

struct solve {
    struct program *program;
    enum rhs_kind rhs_kind;
    kr_array b, x, guess; /* in the problem's memory; the guess may have no columns */
    kr_matrix *matrix;
    kr_matrix_info matrix_info;
    kr_solver *solver;
    struct watch watch;
    kr_result result; /* of all columns: the worst of each figure, and the total time */
    char *message;    /* why it did not converge */
    double setup_seconds;
    double error; /* |x - exact| / |exact|, if b is manufactured */
};

/* Makes b, x and the guess. Complex ones make a real problem complex. */
void prepare_vectors(struct solve *solve);

double manufactured_error(const struct solve *solve);

/* On rank 0. */
void report_solve(const struct solve *solve);

#endif
