/* Each argument of each public call is spoilt in turn, in several ways, on the last rank. Nothing
 * crashes or hangs, every rank gets the same answer, and the call then works. */
#include "tests/scratch.h"
#include "tests/systems.h"

#include <stdio.h>
#include <string.h>

enum { OWN = 3, ROOM = 8 * OWN };

/* The first ones are always wrong. The rest may give another valid call. */
enum spoiling {
    NULL_DATA,
    OTHER_KIND,
    NO_TYPE,
    NEGATIVE_ROWS,
    ZERO_STRIDE,
    ALWAYS_WRONG,
    OTHER_WIDTH = ALWAYS_WRONG,
    ONE_ROW_LESS,
    ONE_ROW_MORE,
    NO_COLUMNS,
    TWO_COLUMNS,
    SPOILINGS
};

/* A diagonal matrix, and one of everything else. The arrays have room for any spoilt view. */
struct trial {
    const struct fixture *f;
    int seen, target; /* arguments */
    enum spoiling how;
    bool alone; /* the other ranks' arguments are good */

    int64_t start[ROOM], index[ROOM], offset[ROOM];
    double value[ROOM], x[ROOM], y[ROOM];
    char path[256];
    kr_layout *rows;
    kr_matrix *matrix, *sum, *product, *transpose;
    kr_halo *halo;
    kr_triangle *triangle;
    kr_solver *solver;

    /* What a call has made. */
    struct made {
        kr_layout *layout;
        kr_matrix *matrix;
        kr_halo *halo;
        kr_assembly *assembly;
        kr_triangle *triangle;
        kr_solver *solver;
        kr_problem problem;
        kr_array array;
        double norm;
    } made;
};

/* ---- Arguments ---- */

static bool is_spoilt(struct trial *t)
{
    return t->seen++ == t->target && (!t->alone || t->f->rank == t->f->ranks - 1);
}

static void *pointer(struct trial *t, const void *good)
{
    return is_spoilt(t) ? NULL : (void *)good;
}

/* A handle with no other beside it: without it, a rank cannot reach the others. */
static void *handle(struct trial *t, void *good)
{
    return t->alone ? good : pointer(t, good);
}

/* A size or a member of an enumeration. */
static int number(struct trial *t, int good)
{
    return is_spoilt(t) ? -7 : good;
}

static const char *options(struct trial *t)
{
    return is_spoilt(t) ? "no=such" : NULL;
}

static kr_array array(struct trial *t, kr_array view)
{
    bool is_index = view.type == KR_INT64;
    switch (is_spoilt(t) ? t->how : SPOILINGS) {
    case NULL_DATA:
        view.data = NULL;
        break;
    case OTHER_KIND:
        view.type = is_index ? KR_DOUBLE : KR_INT64;
        break;
    case NO_TYPE:
        view.type = (kr_type)99;
        break;
    case NEGATIVE_ROWS:
        view.rows = -1;
        break;
    case ZERO_STRIDE:
        view.row_stride = view.column_stride = 0;
        break;
    case OTHER_WIDTH:
        view.type = is_index ? KR_INT32 : KR_FLOAT;
        break;
    case ONE_ROW_LESS:
        view.rows--;
        break;
    case ONE_ROW_MORE:
        view.column_stride = ++view.rows;
        break;
    case NO_COLUMNS:
        view.columns = 0;
        break;
    case TWO_COLUMNS:
        view.columns = 2;
        break;
    default:
        break;
    }
    return view;
}

#define CONTEXT handle(t, t->f->context)
#define LAYOUTS pointer(t, t->rows), pointer(t, t->rows)
#define MATRIX handle(t, t->matrix)
#define OPERAND pointer(t, t->matrix)
#define START array(t, kr_view(t->start, OWN + 1))
#define INDEX array(t, kr_view(t->index, OWN))
#define VALUE array(t, kr_view(t->value, OWN))
#define X array(t, kr_view(t->x, OWN))
#define Y array(t, kr_view(t->y, OWN))
#define NEW(member) pointer(t, &t->made.member)
#define NEW_MATRIX options(t), NEW(matrix)
#define PATH pointer(t, t->path)

/* ---- The calls. Each group returns NO_CALL past its last. ---- */

#define NO_CALL ((kr_status)99)

typedef kr_status group(struct trial *t, int call);

static kr_status layouts_and_halos(struct trial *t, int call)
{
    switch (call) {
    case 0:
        return kr_synchronize(CONTEXT);
    case 1:
        return kr_layout_contiguous(CONTEXT, number(t, OWN), NEW(layout));
    case 2:
        return kr_layout_from_indices(CONTEXT, INDEX, options(t), NEW(layout));
    case 3:
        return kr_halo_create(handle(t, t->rows), INDEX, options(t), NEW(halo));
    case 4:
        return kr_halo_update(handle(t, t->halo), X, Y);
    case 5:
        return kr_halo_add(handle(t, t->halo), X, Y);
    default:
        return NO_CALL;
    }
}

static kr_status constructors(struct trial *t, int call)
{
    switch (call) {
    case 0:
        return kr_matrix_from_csr(LAYOUTS, START, INDEX, VALUE, NEW_MATRIX);
    case 1:
        return kr_matrix_from_bsr(LAYOUTS, number(t, 1), number(t, KR_BY_ROWS), START, INDEX, VALUE,
                                  NEW_MATRIX);
    case 2:
        return kr_matrix_from_triplets(LAYOUTS, INDEX, INDEX, VALUE, NEW_MATRIX);
    case 3:
        return kr_matrix_from_elements(LAYOUTS, INDEX, INDEX,
                                       array(t, kr_view(t->value, (int64_t)OWN * OWN)), NEW_MATRIX);
    case 4:
        return kr_assembly_create(LAYOUTS, number(t, KR_DOUBLE), options(t), NEW(assembly));
    default:
        return NO_CALL;
    }
}

static kr_status loans(struct trial *t, int call)
{
    switch (call) {
    case 0:
        return kr_matrix_lend_csr(LAYOUTS, START, INDEX, VALUE, NEW_MATRIX);
    case 1:
        return kr_matrix_lend_bsr(LAYOUTS, number(t, 1), number(t, KR_BY_ROWS), START, INDEX, VALUE,
                                  NEW_MATRIX);
    case 2:
        return kr_matrix_lend_ell(LAYOUTS, INDEX, VALUE, NEW_MATRIX);
    case 3:
        return kr_matrix_lend_dia(LAYOUTS, array(t, kr_view(t->offset, 2)),
                                  array(t, kr_view_columns(t->value, OWN, 2, OWN)), NEW_MATRIX);
    default:
        return NO_CALL;
    }
}

/* The additions are local, and the finish reports their failure. */
static kr_status assembly(struct trial *t, int call)
{
    if (call > 0)
        return NO_CALL;
    kr_assembly_create(t->rows, t->rows, KR_DOUBLE, NULL, &t->made.assembly);
    kr_assembly_add_matrix(t->made.assembly, INDEX, INDEX,
                           array(t, kr_view_columns(t->value, OWN, OWN, OWN)));
    kr_assembly_add_vector(t->made.assembly, INDEX, VALUE);
    return kr_assembly_finish(handle(t, t->made.assembly), &t->made.matrix, Y);
}

static kr_status matrices(struct trial *t, int call)
{
    switch (call) {
    case 0:
        return kr_matrix_set_values(MATRIX, VALUE);
    case 1:
        return kr_matrix_set_dirichlet(MATRIX, INDEX, options(t));
    case 2:
        return kr_impose_dirichlet(MATRIX, X, Y);
    case 3:
        return kr_multiply(MATRIX, number(t, KR_PLAIN), kr_real(1), VALUE, kr_real(1), X, Y);
    case 4:
        return kr_matrix_get_csr(MATRIX, START, INDEX, Y, options(t));
    case 5:
        return kr_matrix_get_diagonal(MATRIX, Y);
    case 6:
        return kr_matrix_scale(handle(t, t->sum), X, X);
    case 7:
        return kr_matrix_norm(MATRIX, number(t, KR_NORM_ONE), NEW(norm));
    case 8:
        return kr_matrix_set_coordinates(MATRIX, array(t, kr_view_columns(t->x, 1, 3, 1)));
    case 9:
        return kr_matrix_set_near_null_space(MATRIX, number(t, 1), X);
    default:
        return NO_CALL;
    }
}

static kr_status algebra(struct trial *t, int call)
{
    switch (call) {
    case 0:
        return kr_matrix_convert(MATRIX, NEW_MATRIX);
    case 1:
        return kr_matrix_sum(kr_real(1), OPERAND, kr_real(1), OPERAND, NEW_MATRIX);
    case 2:
        return kr_matrix_product(OPERAND, OPERAND, NEW_MATRIX);
    case 3:
        return kr_matrix_transpose(MATRIX, number(t, KR_TRANSPOSE), NEW_MATRIX);
    case 4:
        return kr_matrix_update_sum(kr_real(1), OPERAND, kr_real(1), OPERAND, pointer(t, t->sum));
    case 5:
        return kr_matrix_update_product(OPERAND, OPERAND, pointer(t, t->product));
    case 6:
        return kr_matrix_update_transpose(OPERAND, pointer(t, t->transpose));
    default:
        return NO_CALL;
    }
}

static kr_status solves(struct trial *t, int call)
{
    switch (call) {
    case 0:
        return kr_triangle_create(MATRIX, options(t), NEW(triangle));
    case 1:
        return kr_triangle_refresh(handle(t, t->triangle));
    case 2:
        return kr_triangle_solve(handle(t, t->triangle), kr_real(1), X, Y);
    case 3:
        return kr_solver_create(MATRIX, options(t), NEW(solver));
    case 4:
        return kr_solver_create_for(
            handle(t, &(kr_system){.matrix = OPERAND, .prec_matrix = t->matrix}), options(t),
            NEW(solver));
    case 5:
        return kr_solve(handle(t, t->solver), X, Y, NULL);
    case 6:
        return kr_solve_transposed(handle(t, t->solver), number(t, KR_TRANSPOSE), X, Y, NULL);
    case 7:
        return kr_solver_refresh(handle(t, t->solver));
    default:
        return NO_CALL;
    }
}

static kr_status files(struct trial *t, int call)
{
    switch (call) {
    case 0:
        return kr_problem_load(CONTEXT, pointer(t, "poisson7:2"), options(t), NEW(problem));
    case 1:
        return kr_file_check(CONTEXT, PATH);
    case 2:
        return kr_file_write(CONTEXT, PATH, handle(t, &(char){0}));
    case 3:
        return kr_matrix_write(MATRIX, PATH);
    case 4:
        return kr_vector_write(handle(t, t->rows), PATH, X);
    case 5:
        return kr_vector_read(handle(t, t->rows), PATH, Y);
    case 6:
        return kr_vector_load(handle(t, t->rows), PATH, NEW(array));
    default:
        return NO_CALL;
    }
}

static kr_status local_calls(struct trial *t, int call)
{
    switch (call) {
    case 0:
        return kr_array_create(CONTEXT, number(t, KR_HOST), number(t, KR_DOUBLE), number(t, 1),
                               number(t, 1), NEW(array));
    case 1:
        return kr_array_copy(CONTEXT, X, Y);
    default:
        return NO_CALL;
    }
}

/* ---- The sweep ---- */

static void fill_arrays(struct trial *t)
{
    for (int i = 0; i < ROOM; i++) {
        t->start[i] = i;
        t->offset[i] = i;
        t->index[i] = OWN * t->f->rank + i % OWN;
        t->value[i] = 2;
        t->x[i] = t->y[i] = 1;
    }
}

static void set_up(struct trial *t)
{
    const struct fixture *f = t->f;
    fill_arrays(t);
    snprintf(t->path, sizeof t->path, "%s", scratch_path("file"));
    assert_ok(f, kr_layout_contiguous(f->context, OWN, &t->rows));
    assert_ok(f, kr_matrix_from_csr(t->rows, t->rows, START, INDEX, VALUE, NULL, &t->matrix));
    assert_ok(f, kr_matrix_sum(kr_real(1), t->matrix, kr_real(1), t->matrix, NULL, &t->sum));
    assert_ok(f, kr_matrix_product(t->matrix, t->matrix, NULL, &t->product));
    assert_ok(f, kr_matrix_transpose(t->matrix, KR_TRANSPOSE, NULL, &t->transpose));
    assert_ok(f, kr_halo_create(t->rows, INDEX, NULL, &t->halo));
    assert_ok(f, kr_triangle_create(t->matrix, NULL, &t->triangle));
    assert_ok(f, kr_solver_create(t->matrix, NULL, &t->solver));
}

static void tear_down(struct trial *t)
{
    kr_solver_destroy(t->solver);
    kr_triangle_destroy(t->triangle);
    kr_halo_destroy(t->halo);
    kr_matrix_destroy(t->transpose);
    kr_matrix_destroy(t->product);
    kr_matrix_destroy(t->sum);
    kr_matrix_destroy(t->matrix);
    kr_layout_destroy(t->rows);
}

static kr_status play(struct trial *t, group *calls, int call)
{
    t->seen = 0;
    fill_arrays(t);
    kr_status status = calls(t, call);
    struct made *made = &t->made;
    if (status != KR_OK)
        assert_true(!made->layout && !made->matrix && !made->halo && !made->triangle &&
                    !made->solver && !made->problem.rows && !made->array.data);
    kr_layout_destroy(made->layout);
    kr_matrix_destroy(made->matrix);
    kr_halo_destroy(made->halo);
    kr_assembly_destroy(made->assembly);
    kr_triangle_destroy(made->triangle);
    kr_solver_destroy(made->solver);
    kr_problem_destroy(&made->problem);
    kr_array_destroy(t->f->context, &made->array);
    *made = (struct made){0};
    return status;
}

static void check_answer(const struct trial *t, kr_status status)
{
    int extremes[] = {status, -status};
    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    assert_at_most(extremes[0] + extremes[1], 0);
    assert_at_most(status, t->how < ALWAYS_WRONG ? KR_ERROR_ARGUMENT : KR_OK);
    assert_at_most(KR_ERROR_FILE, status);
}

/* The one matrix that all of a group's calls share goes on working. */
static void sweep(const struct fixture *f, const char *name, group *calls, bool alone)
{
    struct trial *t = &(struct trial){f, .target = -1, .alone = alone};
    set_up(t);
    for (int call = 0; play(t, calls, call) != NO_CALL; call++) {
        int arguments = t->seen;
        for (t->target = 0; t->target < arguments; t->target++)
            for (t->how = 0; t->how < SPOILINGS; t->how++) {
                set_case(text("%s %d, argument %d, spoiling %d", name, call, t->target, t->how));
                check_answer(t, play(t, calls, call));
            }
        t->target = -1;
        set_case(text("%s %d", name, call));
        assert_ok(f, play(t, calls, call));
    }
    tear_down(t);
}

#define SWEEP(f, calls) sweep(f, #calls, calls, (f)->ranks > 1)

static void collective_calls_refuse_together(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks != 1 && f->ranks != 2)
        skip();
    SWEEP(f, layouts_and_halos);
    SWEEP(f, constructors);
    SWEEP(f, assembly);
    SWEEP(f, matrices);
    SWEEP(f, algebra);
    SWEEP(f, solves);
    SWEEP(f, files);
}

static void local_calls_refuse(void **state)
{
    const struct fixture *f = use(state);
    sweep(f, "local", local_calls, false);
    if (f->ranks == 1)
        SWEEP(f, loans);
}

static void a_context_with_nowhere_to_go_is_refused_on_all_ranks(void **state)
{
    struct fixture f = *use(state);
    bool is_last = f.rank == f.ranks - 1;
    f.context = NULL;
    assert_int_equal(kr_context_create(MPI_COMM_WORLD, NULL, is_last ? NULL : &f.context),
                     KR_ERROR_ARGUMENT);
    assert_true(is_last || strstr(kr_error(f.context), "context is NULL"));
    kr_context_destroy(f.context);
}

static void null_handles_are_empty(void **state)
{
    use(state);
    assert_int_equal(kr_layout_describe(NULL).global_size, 0);
    assert_int_equal(kr_matrix_describe(NULL).rows, 0);
    assert_int_equal(kr_triangle_describe(NULL).levels, 0);
    assert_string_equal(kr_solver_describe(NULL), "");
    assert_int_equal(kr_option_describe(0, NULL), 0);
    assert_int_equal(kr_option_describe(-1, &(kr_option_info){0}), 0);
    assert_int_equal(kr_type_size((kr_type)99), 0);
    assert_non_null(kr_type_name((kr_type)99));
    assert_non_null(kr_status_name((kr_status)99));
    assert_int_equal(kr_context_set_stream(NULL, NULL), KR_ERROR_ARGUMENT);
    assert_int_equal(kr_matrix_values_changed(NULL), KR_ERROR_ARGUMENT);
    assert_int_equal(kr_assembly_add_vector(NULL, (kr_array){0}, (kr_array){0}), KR_ERROR_ARGUMENT);
    assert_int_equal(kr_assembly_add_matrix(NULL, (kr_array){0}, (kr_array){0}, (kr_array){0}),
                     KR_ERROR_ARGUMENT);
    kr_array_destroy(NULL, NULL);
    kr_problem_destroy(NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(collective_calls_refuse_together),
                                       ON_CPU(local_calls_refuse),
                                       ON_CPU(a_context_with_nowhere_to_go_is_refused_on_all_ranks),
                                       ON_CPU(null_handles_are_empty)};
    return RUN_SUITE(tests, argc, argv);
}
