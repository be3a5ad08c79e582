/* The inside of a multigrid hierarchy, against the dense reference. */
#include "prec/amg/level.h"
#include "tests/reference.h"

enum { SIDE = 14, ROWS = SIDE * SIDE };

/* Diffusion with random coefficients. `drift` makes it unsymmetric, and a complex type gives each
 * edge a small phase. */
static struct reference grid_matrix(kr_type type, double drift)
{
    struct reference a = reference_create(ROWS, ROWS);
    uint64_t seed = 7;
    for (int i = 0; i < ROWS; i++)
        reference_set(a, i, i, 0.0625);
    for (int i = 0; i < ROWS; i++)
        for (int step = 1; step <= SIDE; step += SIDE - 1) {
            int j = i + step;
            if (j >= ROWS || (step == 1 && j % SIDE == 0))
                continue;
            double complex weight = 1 + random_value(type, &seed) / 8;
            reference_set(a, i, j, -weight);
            reference_set(a, j, i, -conj(weight) - drift);
            reference_set(a, i, i, reference_at(a, i, i) + creal(weight) + 0.015625);
            reference_set(a, j, j, reference_at(a, j, j) + creal(weight) + 0.015625 + drift);
        }
    return a;
}

/* This rank's rows of the identity. */
static kr_array identity_on(const struct fixture *f, const kr_layout *layout, kr_type type)
{
    kr_array identity = host_array(f, type, layout->local_size, layout->global_size);
    for (int64_t i = 0; i < layout->local_size; i++)
        array_set(identity, i, layout->first + i, 1);
    return move_to(f, f->memory, identity);
}

/* alpha A + beta I, where a rectangular A needs beta = 0. */
static struct reference dense_of(const struct fixture *f, kr_matrix *a, double alpha, double beta)
{
    kr_array identity = identity_on(f, a->columns, a->type);
    kr_array z;
    assert_ok(f, kr_array_create(f->context, f->memory, a->type, a->rows->local_size,
                                 a->columns->global_size, &z));
    assert_ok(f, kr_multiply(a, KR_PLAIN, kr_real(alpha), identity, kr_real(beta), identity, z));
    struct reference dense = from_vectors(f, z);
    kr_array_destroy(f->context, &z);
    kr_array_destroy(f->context, &identity);
    return dense;
}

/* a = diag(left) a diag(right), with the level's scalings. */
static void into_frame(const struct fixture *f, const struct level *level, struct reference a)
{
    kr_type type = level->recipe->type;
    int64_t rows = level->rows->local_size;
    struct reference left = from_vectors(f, kr_view_as(type, level->left, rows, 1, 1, rows));
    struct reference right = from_vectors(f, kr_view_as(type, level->right, rows, 1, 1, rows));
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.columns; j++)
            reference_set(a, i, j,
                          reference_at(left, i, 0) * reference_at(a, i, j) *
                              reference_at(right, j, 0));
    reference_destroy(&left);
    reference_destroy(&right);
}

/* Checks that the level holds `wanted`, which it frees, and each level below it R A P. Returns the
 * number of levels checked. */
static int check_galerkin(const struct fixture *f, const struct level *level,
                          struct reference wanted)
{
    struct reference a = dense_of(f, level->matrix, 1, 1);
    into_frame(f, level, wanted);
    assert_at_most(reference_distance(a, wanted), tolerance(level->recipe->type));
    reference_destroy(&wanted);
    int checked = 1;
    if (level->next && level->next->matrix) {
        struct reference p = dense_of(f, level->prolongator, 1, 0);
        struct reference r = dense_of(f, level->restrictor, 1, 0);
        struct reference ap = reference_multiply(1, a, p, 0, a);
        checked += check_galerkin(f, level->next, reference_multiply(1, r, ap, 0, a));
        reference_destroy(&ap);
        reference_destroy(&r);
        reference_destroy(&p);
    }
    reference_destroy(&a);
    return checked;
}

static struct level *build_levels(const struct fixture *f, const struct recipe *recipe,
                                  int node_size)
{
    kr_matrix *matrix = recipe->input.matrix;
    begin_call(f->context);
    struct local_rows shape = matrix_shape(matrix);
    struct level *level = level_create(recipe, matrix->rows, shape, node_size);
    struct level_values values = {matrix_scaled_values(matrix, shape, 1, matrix->type),
                                  level_modes_create(level)};
    set_constant_modes(level, values.modes);
    pattern_release(shape.pattern);
    level_update(level, values);
    assert_ok(f, end_call(f->context));
    return level;
}

static void coarse_levels_are_galerkin_products(void **state)
{
    const struct fixture *f = use(state);
    for (int variant = 0; variant < 8; variant++) {
        kr_type type = scalar_types[variant % 4];
        bool hermitian = variant < 4;
        int node_size = f->ranks == 1 && variant % 3 == 0 ? 2 : 1;
        set_case(text("%s, hermitian %d, node size %d", kr_type_name(type), hermitian, node_size));
        struct reference a = grid_matrix(type, hermitian ? 0 : 0.5);
        kr_matrix *matrix = to_matrix(f, a, type, NULL);
        struct recipe recipe = {.input = {matrix, 1, .hermitian = hermitian},
                                .device = matrix->device,
                                .type = type,
                                .strength = 0.25,
                                .aggregation_passes = 1 + variant % 2,
                                .coarsest_rows = 2,
                                .modes = node_size,
                                .smoother = {AUTOMATIC}};
        struct level *level = build_levels(f, &recipe, node_size);
        assert_true(check_galerkin(f, level, a) >= 2);
        level_destroy(level);
        kr_matrix_destroy(matrix);
    }
}

static struct reference dense_cycle(const struct fixture *f, kr_matrix *matrix, const char *options)
{
    kr_array identity = identity_on(f, matrix->rows, matrix->type);
    kr_array z = identity_on(f, matrix->rows, matrix->type);
    begin_call(f->context);
    struct linear_operator *m = prec_create((struct prec_input){matrix, 1, .hermitian = true},
                                            prec_choose(&amg_preconditioner, options));
    if (m)
        apply_fully(
            m, &(struct application){
                   KR_PLAIN, ROWS, {identity.data, 1, identity.rows}, .z = {z.data, 1, z.rows}});
    assert_ok(f, end_call(f->context));
    struct reference dense = from_vectors(f, z);
    operator_destroy(m);
    kr_array_destroy(f->context, &z);
    kr_array_destroy(f->context, &identity);
    return dense;
}

/* Eliminates in place; a Hermitian matrix is positive definite if every pivot is positive. */
static bool is_positive_definite(struct reference m)
{
    for (int k = 0; k < m.rows; k++) {
        if (!(creal(reference_at(m, k, k)) > 0))
            return false;
        for (int i = k + 1; i < m.rows; i++) {
            double complex multiple = reference_at(m, i, k) / reference_at(m, k, k);
            for (int j = k + 1; j < m.rows; j++)
                reference_set(m, i, j, reference_at(m, i, j) - multiple * reference_at(m, k, j));
        }
    }
    return true;
}

static void the_cycle_is_hermitian_and_definite(void **state)
{
    static const char *const cycles[] = {"coarsest_rows=8", "coarsest_rows=2 cycle=w sweeps=2",
                                         "coarsest_rows=8 smoother=ic"};
    const struct fixture *f = use(state);
    for (int variant = 0; variant < (f->thorough ? 6 : 1); variant++) {
        kr_type type = variant < 3 ? KR_COMPLEX_DOUBLE : KR_DOUBLE;
        set_case(text("%s, %s", kr_type_name(type), cycles[variant % 3]));
        struct reference a = grid_matrix(type, 0);
        kr_matrix *matrix = to_matrix(f, a, type, NULL);
        struct reference m = dense_cycle(f, matrix, cycles[variant % 3]);
        struct reference adjoint = reference_op(m, KR_CONJUGATE_TRANSPOSE);
        assert_at_most(reference_distance(m, adjoint), tolerance(type));
        assert_true(is_positive_definite(m));
        reference_destroy(&adjoint);
        reference_destroy(&m);
        reference_destroy(&a);
        kr_matrix_destroy(matrix);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(coarse_levels_are_galerkin_products),
                                       ON_BOTH_BACKENDS(the_cycle_is_hermitian_and_definite)};
    return RUN_SUITE(tests, argc, argv);
}
