/* Krait: sparse linear solvers for CPUs and NVIDIA GPUs, across MPI ranks.
 *
 * A call that returns a kr_status is collective over its context's ranks unless it is marked
 * local, and returns the same status on all of them. kr_error says what went wrong.
 * `options` is a string of key=value words, and may be NULL. docs/interface.md is the manual. */
#ifndef KRAIT_H
#define KRAIT_H

#include "krait_types.h"

#include <mpi.h>

#ifdef __cplusplus
#include <complex>
#include <type_traits>
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Contexts ---- */

/* MPI must be running. After a failure *context still holds the message, unless it is NULL, and
 * must be destroyed. */
kr_status kr_context_create(MPI_Comm comm, const char *options, kr_context **context);

/* Handles may be destroyed in any order, and NULL is ignored. Destroy them before MPI_Finalize. */
void kr_context_destroy(kr_context *context);

/* The message of the context's last call; empty if it succeeded. */
const char *kr_error(const kr_context *context);

const char *kr_status_name(kr_status status);
const char *kr_type_name(kr_type type);
size_t kr_type_size(kr_type type);
const char *kr_version(void);

/* Waits for the work that calls on device arrays have enqueued. */
kr_status kr_synchronize(kr_context *context);

/* Puts all later GPU work on this cudaStream_t, after the work already enqueued. NULL is the
 * default stream. The stream must outlive its use, by the destructors too. Local. */
kr_status kr_context_set_stream(kr_context *context, void *stream);

/* ---- Options ---- */

typedef struct {
    const char *scope;   /* the object that takes it: "context", "matrix", "solver", ... */
    char applies_to[32]; /* the choice that it refines, such as "method=gmres"; or empty */
    char key[48];
    char values[160];
    const char *default_value;
    const char *help;
} kr_option_info;

/* Describes option number `index`, from 0. Returns 0 past the last one. */
int kr_option_describe(int index, kr_option_info *info);

/* ---- Arrays, for callers with no CUDA code of their own. These calls are local. ---- */

/* Allocates a zeroed array, stored by columns. Destroy it before its context. */
kr_status kr_array_create(kr_context *context, kr_memory memory, kr_type type, int64_t rows,
                          int64_t columns, kr_array *array);

/* Copies between views of one shape and type, wherever they lie. */
kr_status kr_array_copy(kr_context *context, kr_array from, kr_array to);

void kr_array_destroy(kr_context *context, kr_array *array);

/* ---- Layouts: which rank owns which rows ---- */

typedef struct {
    int64_t global_size, local_size;
    int64_t first;        /* the rows of the ranks before this one */
    const int64_t *index; /* of each own row, from 0, on the host; NULL if contiguous */
} kr_layout_info;

/* This rank owns `local_size` rows, which follow those of the rank before it. */
kr_status kr_layout_contiguous(kr_context *context, int64_t local_size, kr_layout **layout);

/* This rank owns the rows with these global indices, in this order. They may have gaps, but only
 * one rank may list each. Every later call takes and reports global indices in this numbering. */
kr_status kr_layout_from_indices(kr_context *context, kr_array index, const char *options,
                                 kr_layout **layout);

kr_layout_info kr_layout_describe(const kr_layout *layout);
void kr_layout_destroy(kr_layout *layout);

/* ---- Halos: values at any list of global indices ---- */

typedef struct kr_halo kr_halo;

/* The list may hold ghosts, this rank's own indices and repeats, in any order. */
kr_status kr_halo_create(kr_layout *layout, kr_array index, const char *options, kr_halo **halo);

/* listed[k] = the value that the owner of index[k] has in `owned`. Takes integers too. */
kr_status kr_halo_update(kr_halo *halo, kr_array owned, kr_array listed);

/* Adds listed[k] to that value, in a fixed order. This assembles right-hand sides. */
kr_status kr_halo_add(kr_halo *halo, kr_array listed, kr_array owned);

void kr_halo_destroy(kr_halo *halo);

/* ---- Matrices ---- */

typedef struct {
    int64_t rows, columns, nonzeros; /* over all ranks */
    int64_t local_rows, local_columns, local_nonzeros;
    int64_t bytes; /* what this rank holds */
    kr_type type;
    kr_memory memory;
    const char *backend;
    const char *format;    /* of this rank's diagonal block */
    int half_stored;       /* that block is symmetric, and only one triangle of it is kept */
    const char *messages;  /* how halos reach MPI: "none", "host", "staged" or "direct" */
    int block_size;        /* of the diagonal block's dense blocks, given or noticed; else 1 */
    int64_t product_bytes; /* what one plain product reads of this rank's entries and indices */
} kr_matrix_info;

/* Copies this rank's rows. Column indices are global and in any order; duplicates are summed. */
kr_status kr_matrix_from_csr(kr_layout *rows, kr_layout *columns, kr_array row_start,
                             kr_array column, kr_array value, const char *options,
                             kr_matrix **matrix);

/* How the elements of a dense block follow each other. */
typedef enum { KR_BY_ROWS, KR_BY_COLUMNS } kr_order;

/* The same for square blocks: `row_start` and `column` count blocks, and the layouts count rows. */
kr_status kr_matrix_from_bsr(kr_layout *rows, kr_layout *columns, int block_size, kr_order order,
                             kr_array row_start, kr_array column, kr_array value,
                             const char *options, kr_matrix **matrix);

/* Entries in any order and for any rank's rows; duplicates are summed in a fixed order. */
kr_status kr_matrix_from_triplets(kr_layout *rows, kr_layout *columns, kr_array row,
                                  kr_array column, kr_array value, const char *options,
                                  kr_matrix **matrix);

/* The same for elements of one shape. `row` and `column` have a column of indices for each element,
 * and `value` is one vector of the elements' matrices, each stored by rows. */
kr_status kr_matrix_from_elements(kr_layout *rows, kr_layout *columns, kr_array row,
                                  kr_array column, kr_array value, const char *options,
                                  kr_matrix **matrix);

/* New values, in the order of those that the matrix was made from. If they are refused, the matrix
 * keeps its old ones. */
kr_status kr_matrix_set_values(kr_matrix *matrix, kr_array value);

/* Leaves only the diagonal entry in these global rows and, unless symmetric=off, in these columns:
 * now and after every kr_matrix_set_values. Any rank may list any row. Replaces an earlier list. */
kr_status kr_matrix_set_dirichlet(kr_matrix *matrix, kr_array index, const char *options);

/* Changes an assembled b so that the solution equals x in the Dirichlet rows. The other entries of
 * x do not matter. An x with no columns, such as {0}, stands for zeros. */
kr_status kr_impose_dirichlet(kr_matrix *matrix, kr_array x, kr_array b);

kr_matrix_info kr_matrix_describe(const kr_matrix *matrix);
void kr_matrix_destroy(kr_matrix *matrix);

/* z = alpha op(A) x + beta y. z may be y but not x. With beta = 0, y is not read. */
kr_status kr_multiply(kr_matrix *matrix, kr_operation op, kr_scalar alpha, kr_array x,
                      kr_scalar beta, kr_array y, kr_array z);

/* ---- Assembly element by element ---- */

typedef struct kr_assembly kr_assembly;

/* Takes the options of a matrix. */
kr_status kr_assembly_create(kr_layout *rows, kr_layout *columns, kr_type type, const char *options,
                             kr_assembly **assembly);

/* Add a dense matrix, or a vector, at these global indices of any rank. Local; kr_assembly_finish
 * reports a failure again, on all ranks. */
kr_status kr_assembly_add_matrix(kr_assembly *assembly, kr_array row, kr_array column,
                                 kr_array value);
kr_status kr_assembly_add_vector(kr_assembly *assembly, kr_array row, kr_array value);

/* Sums what was added since the last finish. If *matrix is NULL it gets a new matrix. If it is the
 * one made last, from the same elements in the same order, it gets the new values. `vector` is
 * overwritten. Pass NULL for no matrix, and an array with no columns for no vector. */
kr_status kr_assembly_finish(kr_assembly *assembly, kr_matrix **matrix, kr_array vector);

void kr_assembly_destroy(kr_assembly *assembly);

/* ---- Lent arrays, on contiguous layouts ----
 * The matrix reads `column` and `value` where they lie, so they must outlive it and all that is
 * made from it. Columns are global, and rise within a row. Krait never writes them. */

kr_status kr_matrix_lend_csr(kr_layout *rows, kr_layout *columns, kr_array row_start,
                             kr_array column, kr_array value, const char *options,
                             kr_matrix **matrix);
kr_status kr_matrix_lend_bsr(kr_layout *rows, kr_layout *columns, int block_size, kr_order order,
                             kr_array row_start, kr_array column, kr_array value,
                             const char *options, kr_matrix **matrix);

/* Both are rows by slots, stored by columns with one pitch. A column below index_base is padding.
 */
kr_status kr_matrix_lend_ell(kr_layout *rows, kr_layout *columns, kr_array column, kr_array value,
                             const char *options, kr_matrix **matrix);

/* `value` is rows by diagonals, stored by columns: value(i, d) is the entry (i, i + offset[d]). */
kr_status kr_matrix_lend_dia(kr_layout *rows, kr_layout *columns, kr_array offset, kr_array value,
                             const char *options, kr_matrix **matrix);

/* Must follow every change of lent values, before the matrix is used again. */
kr_status kr_matrix_values_changed(kr_matrix *matrix);

/* ---- Matrix algebra ---- */

/* Copies out this rank's rows, with global columns in rising order. The arrays have room for
 * local_rows + 1 and local_nonzeros elements. One with no columns, such as {0}, is skipped. */
kr_status kr_matrix_get_csr(kr_matrix *matrix, kr_array row_start, kr_array column, kr_array value,
                            const char *options);

/* A copy in the format and on the back end that `options` name; by default on the same back end. */
kr_status kr_matrix_convert(kr_matrix *matrix, const char *options, kr_matrix **converted);

/* alpha A + beta B, A B and op(A), on the back end of A. `options` choose the result's format. */
kr_status kr_matrix_sum(kr_scalar alpha, kr_matrix *a, kr_scalar beta, kr_matrix *b,
                        const char *options, kr_matrix **result);
kr_status kr_matrix_product(kr_matrix *a, kr_matrix *b, const char *options, kr_matrix **result);
kr_status kr_matrix_transpose(kr_matrix *a, kr_operation op, const char *options,
                              kr_matrix **result);

/* Recomputes the values of such a result, from matrices with the patterns that it was made from. */
kr_status kr_matrix_update_sum(kr_scalar alpha, kr_matrix *a, kr_scalar beta, kr_matrix *b,
                               kr_matrix *result);
kr_status kr_matrix_update_product(kr_matrix *a, kr_matrix *b, kr_matrix *result);
kr_status kr_matrix_update_transpose(kr_matrix *a, kr_matrix *result);

/* A(i, i) for each of this rank's rows, or zero where that is not stored. */
kr_status kr_matrix_get_diagonal(kr_matrix *matrix, kr_array diagonal);

/* A = diag(left) A diag(right). A vector with no columns, such as {0}, stands for ones. */
kr_status kr_matrix_scale(kr_matrix *matrix, kr_array left, kr_array right);

typedef enum { KR_NORM_ONE, KR_NORM_INFINITY, KR_NORM_FROBENIUS, KR_NORM_LARGEST } kr_norm;

kr_status kr_matrix_norm(kr_matrix *matrix, kr_norm which, double *norm);

/* Tell prec=amg what its coarse levels must represent, before a solver is made. Elasticity gives
 * the coordinates of this rank's nodes, in double, with a column for each of 2 or 3 dimensions.
 * Other problems may give the vectors themselves. A node is `node_size` adjacent rows. */
kr_status kr_matrix_set_coordinates(kr_matrix *matrix, kr_array coordinates);
kr_status kr_matrix_set_near_null_space(kr_matrix *matrix, int node_size, kr_array vectors);

/* ---- Triangular solves, on each rank's diagonal block ---- */

typedef struct {
    int64_t levels; /* the steps that must follow one another; 0 if one thread takes all rows */
    int64_t bytes;  /* what this rank's analysis holds, beside the matrix */
    const char *schedule;
    int block_size; /* of the blocks that are solved as one; 1 for single rows */
    int columns;    /* the right-hand sides that are solved at once; 0 for any number */
} kr_triangle_info;

/* Analyses one triangle of the matrix. A zero pivot is an error that names its row. */
kr_status kr_triangle_create(kr_matrix *matrix, const char *options, kr_triangle **triangle);

/* Takes the matrix's new values, if it has any, and keeps the analysis. A solve would do so too. */
kr_status kr_triangle_refresh(kr_triangle *triangle);

/* Solves op(T) X = alpha B, for any number of columns in either layout. X may be B. */
kr_status kr_triangle_solve(kr_triangle *triangle, kr_scalar alpha, kr_array b, kr_array x);

kr_triangle_info kr_triangle_describe(const kr_triangle *triangle);
void kr_triangle_destroy(kr_triangle *triangle);

/* ---- Solvers ---- */

/* Sets z = op(F) x on this rank's rows, and returns 0. The views are contiguous vectors in the back
 * end's memory. op is KR_PLAIN but for method=bicg and transposed solves. */
typedef int kr_apply(void *user, kr_operation op, kr_array x, kr_array z);

/* Sees the method's estimate of the relative residual after each iteration. Nonzero on any rank
 * stops the solve. */
typedef int kr_monitor(void *user, int iteration, double residual);

/* A system in full. Leave zero what does not apply. */
typedef struct {
    kr_matrix *matrix;  /* A, or else */
    kr_apply *multiply; /* A as a function */
    kr_layout *rows;    /* these two only if there is no matrix of either kind */
    kr_type type;
    kr_matrix *prec_matrix; /* to build the preconditioner from, in place of A; or else */
    kr_apply *precondition; /* an approximate inverse of A */
    kr_array nullspace;     /* columns that span A's null space */
    kr_monitor *monitor;
    void *user; /* for all three callbacks */
} kr_system;

typedef struct {
    kr_status status;
    int iterations;
    double residual;          /* |b - Ax| / |b|, recomputed from x */
    double weighted_residual; /* the same with each row divided by its largest magnitude */
    double backward_error;    /* |b - Ax| / (|A| |x| + |b|) */
    double inconsistency;     /* the part of b in a declared null space, relative to |b| */
    double condition;         /* CG's estimate, with method.condition=on; or 0 */
    double setup_seconds;     /* all the set-up that this solver has done */
    double solve_seconds;
    const char *method, *prec; /* what ran last */
    const char
        *tried; /* what gave way to that and why, or empty; valid until the solver's next call */
} kr_result;

/* Chooses a method and builds the preconditioner. */
kr_status kr_solver_create(kr_matrix *matrix, const char *options, kr_solver **solver);
kr_status kr_solver_create_for(const kr_system *system, const char *options, kr_solver **solver);

/* Solves A x = b, with the matrix's present values. `results` is NULL or has room for one result
 * for each column of b. x is finite whenever the status is not an error. */
kr_status kr_solve(kr_solver *solver, kr_array b, kr_array x, kr_result *results);

/* The same for op(A) x = b. */
kr_status kr_solve_transposed(kr_solver *solver, kr_operation op, kr_array b, kr_array x,
                              kr_result *results);

/* Renews the preconditioner now. A solve does that by itself after new values, unless
 * refresh=manual. */
kr_status kr_solver_refresh(kr_solver *solver);

/* Every choice and default, and time and memory by phase. Valid until the next such call. Local. */
const char *kr_solver_describe(kr_solver *solver);

void kr_solver_destroy(kr_solver *solver);

/* ---- Files and model problems ---- */

/* This rank's rows of a system, as kr_matrix_from_csr takes them: indices from 0, columns sorted
 * and distinct. The arrays lie in the memory of the back end that will solve it. */
typedef struct {
    kr_layout *rows, *columns;
    kr_array row_start, column, value;
    kr_array rhs; /* has no columns if the source gives no right-hand side */
    /* x, y and z of each node, as doubles; a node has three rows. Only elasticity:N gives them. */
    kr_array coordinates;
    kr_memory memory; /* where the arrays lie */
} kr_problem;

/* `source` is a Matrix Market, Harwell-Boeing or Rutherford-Boeing file, plain or gzipped, or a
 * model problem such as "poisson7:128". Rows are spread evenly over the ranks. */
kr_status kr_problem_load(kr_context *context, const char *source, const char *options,
                          kr_problem *problem);

/* The same, and rank 0 calls `progress` now and then with the share of the file that has been read:
 * from 0 to 1, or always 0 for a pipe. It must not call Krait. */
typedef void kr_progress(void *user, double done);
kr_status kr_problem_load_watched(kr_context *context, const char *source, const char *options,
                                  kr_progress *progress, void *user, kr_problem *problem);

void kr_problem_destroy(kr_problem *problem);

/* Reads or writes a Matrix Market array, of which `vector` is this rank's rows. */
kr_status kr_vector_read(kr_layout *rows, const char *path, kr_array vector);
kr_status kr_vector_write(kr_layout *rows, const char *path, kr_array vector);

/* Reads into a new host array, for kr_array_destroy, with as many columns as the file has. Its type
 * is KR_DOUBLE or KR_COMPLEX_DOUBLE. */
kr_status kr_vector_load(kr_layout *rows, const char *path, kr_array *vector);

/* Writes a Matrix Market coordinate file. Like every file that Krait writes, it appears whole or
 * not at all, and is compressed if the path ends in ".gz". */
kr_status kr_matrix_write(kr_matrix *matrix, const char *path);

/* Writes rank 0's text in the same way. */
kr_status kr_file_write(kr_context *context, const char *path, const char *text);

/* Finds out, before long work, whether a file could be written. It changes nothing. */
kr_status kr_file_check(kr_context *context, const char *path);

#pragma GCC visibility pop

/* ---- Views ---- */

#ifdef __cplusplus
}

template <class T> constexpr kr_type kr_type_of(const T *)
{
    static_assert((std::is_integral<T>::value && std::is_signed<T>::value) ||
                      std::is_floating_point<T>::value,
                  "Krait takes signed integers, and real or std::complex values");
    static_assert(sizeof(T) == 4 || sizeof(T) == 8, "Krait takes 32- and 64-bit numbers");
    return std::is_integral<T>::value ? (sizeof(T) == 4 ? KR_INT32 : KR_INT64)
                                      : (sizeof(T) == 4 ? KR_FLOAT : KR_DOUBLE);
}

template <class T> constexpr kr_type kr_type_of(const std::complex<T> *)
{
    return kr_type_of(static_cast<const T *>(nullptr)) == KR_FLOAT ? KR_COMPLEX_FLOAT
                                                                   : KR_COMPLEX_DOUBLE;
}
#else
/* clang-format off */
#define kr_type_of(pointer) _Generic(*(pointer),                                                   \
    float: KR_FLOAT,                                                                               \
    double: KR_DOUBLE,                                                                             \
    float _Complex: KR_COMPLEX_FLOAT,                                                              \
    double _Complex: KR_COMPLEX_DOUBLE,                                                            \
    int: KR_INT32,                                                                                 \
    long: sizeof(long) == 8 ? KR_INT64 : KR_INT32,                                                 \
    long long: KR_INT64)
/* clang-format on */
#endif

/* One vector of n elements. */
#define kr_view(pointer, n) kr_view_columns(pointer, n, 1, n)

/* A dense matrix stored by columns, or by rows, whose starts lie `leading` elements apart. */
#define kr_view_columns(pointer, rows, columns, leading)                                           \
    kr_view_as(kr_type_of(pointer), pointer, rows, columns, 1, leading)
#define kr_view_rows(pointer, rows, columns, leading)                                              \
    kr_view_as(kr_type_of(pointer), pointer, rows, columns, leading, 1)

#endif
