/* PETSc's side of the comparison, for a build with real doubles and 32-bit indices. */
#include "bench/petsc/side.h"

#include <petscksp.h>

#define must(call) PetscCallAbort(PETSC_COMM_WORLD, call)

static Mat matrix;
static KSP solver;
static Vec input, output;
static const char *solver_options;
static int n, size;

void side_start(const struct rows *rows, const char *options)
{
    solver_options = options;
    n = rows->count;
    size = rows->size;
    must(PetscInitializeNoArguments());
    must(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, n, size, NULL, &input));
    must(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, n, size, NULL, &output));
}

void side_finish(void)
{
    must(VecDestroy(&input));
    must(VecDestroy(&output));
    must(PetscFinalize());
}

void side_from_csr(const struct rows *rows)
{
    must(MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, n, n, size, size, rows->start, rows->column,
                                   rows->value, &matrix));
}

void side_from_triplets(struct triplets *t)
{
    must(MatCreate(PETSC_COMM_WORLD, &matrix));
    must(MatSetSizes(matrix, n, n, size, size));
    must(MatSetType(matrix, MATAIJ));
    must(MatSetPreallocationCOO(matrix, t->count, t->row, t->column));
    side_refill(t);
}

void side_refill(const struct triplets *t)
{
    must(MatSetValuesCOO(matrix, t->value, INSERT_VALUES));
}

void side_set_up(void)
{
    must(PetscOptionsInsertString(NULL, "-ksp_rtol 1e-8 -ksp_norm_type unpreconditioned"));
    must(PetscOptionsInsertString(NULL, solver_options));
    must(KSPCreate(PETSC_COMM_WORLD, &solver));
    must(KSPSetOperators(solver, matrix, matrix));
    must(KSPSetFromOptions(solver));
    must(KSPSetUp(solver));
    must(KSPSetUpOnBlocks(solver));
}

void side_refresh(void)
{
    must(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    must(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
    must(KSPSetUp(solver));
}

void side_discard(void)
{
    must(KSPDestroy(&solver));
    must(MatDestroy(&matrix));
}

static void borrow(const double *x, const double *y)
{
    must(VecPlaceArray(input, x));
    must(VecPlaceArray(output, y));
}

static void give_back(void)
{
    must(VecResetArray(input));
    must(VecResetArray(output));
}

void side_multiply(const double *x, double *y)
{
    borrow(x, y);
    must(MatMult(matrix, input, output));
    give_back();
}

int side_solve(const double *b, double *x)
{
    PetscInt iterations = 0;
    borrow(b, x);
    must(KSPSolve(solver, input, output));
    give_back();
    must(KSPGetIterationNumber(solver, &iterations));
    return iterations;
}
