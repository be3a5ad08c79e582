/* The preconditioners other than ILU against their dense definitions, and nested options. */
#include "tests/preconditioning.h"

#include <math.h>
#include <string.h>

/* Every test layout of this size has whole blocks of three. */
enum { SIZE = 33 };

/* Runs `check` on a matrix of each type that is tried. */
static void for_each_type(void **state, double density, bool hermitian,
                          void (*check)(const struct fixture *, struct reference, kr_type))
{
    const struct fixture *f = use(state);
    for (kr_type type = KR_FLOAT; type <= KR_COMPLEX_DOUBLE; type++) {
        struct reference a = dominant_matrix(SIZE, density, type, hermitian, 5);
        if (is_tried(f, type))
            check(f, a, type);
        reference_destroy(&a);
    }
}

/* The blocks of this size that lie on (0), below (-1) or above (1) the diagonal. */
static struct reference blocks_of(struct reference a, int size, int side)
{
    struct reference part = reference_create(a.rows, a.rows);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.rows; j++)
            if ((j / size > i / size) - (j / size < i / size) == side)
                reference_set(part, i, j, reference_at(a, i, j));
    return part;
}

static struct reference inverse_of_diagonal(struct reference a, int size)
{
    struct reference inverse = blocks_of(a, size, 0);
    dense_invert(&inverse);
    return inverse;
}

/* ---- Jacobi ---- */

static void check_jacobi(const struct fixture *f, struct reference a, kr_type type)
{
    check_preconditioner(f, a, type, "prec=jacobi", inverse_of_diagonal(a, 1));
    check_preconditioner(f, a, type, "prec=jacobi prec.precision=single",
                         inverse_of_diagonal(a, 1));
    check_preconditioner(f, a, type, "prec=pbjacobi prec.block=3", inverse_of_diagonal(a, 3));
    struct reference l1 = reference_create(SIZE, SIZE);
    for (int i = 0; i < SIZE; i++) {
        double norm = 0;
        for (int j = 0; j < SIZE; j++)
            norm += cabs(reference_at(a, i, j));
        reference_set(l1, i, i, cabs(reference_at(a, i, i)) / reference_at(a, i, i) / norm);
    }
    check_preconditioner(f, a, type, "prec=l1jacobi", l1);
}

static void jacobi_and_its_kin(void **state)
{
    for_each_type(state, 0.2, false, check_jacobi);
}

/* ---- SSOR ---- */

struct relaxation {
    double omega;
    int block;
};

/* omega (2 - omega) (D + omega U)^-1 D (D + omega L)^-1 */
static void invert_by_ssor(struct reference *a, const void *how)
{
    const struct relaxation *relaxation = how;
    struct reference diagonal = blocks_of(*a, relaxation->block, 0);
    struct reference inverse = dense_identity(a->rows);
    for (int side = -1; side <= 1; side += 2) {
        struct reference strict = blocks_of(*a, relaxation->block, side);
        struct reference triangle = blocks_of(*a, relaxation->block, 0);
        dense_add(&triangle, relaxation->omega, strict);
        dense_invert(&triangle);
        dense_premultiply(triangle, &inverse);
        if (side < 0)
            dense_premultiply(diagonal, &inverse);
        reference_destroy(&triangle);
        reference_destroy(&strict);
    }
    dense_add(&inverse, relaxation->omega * (2 - relaxation->omega) - 1, inverse);
    reference_destroy(&diagonal);
    reference_destroy(a);
    *a = inverse;
}

static void check_ssor(const struct fixture *f, struct reference a, kr_type type)
{
    check_preconditioner(f, a, type, "prec=ssor",
                         on_each_block(f, a, invert_by_ssor, &(struct relaxation){1, 1}));
    check_preconditioner(f, a, type, "prec=ssor prec.omega=1.5",
                         on_each_block(f, a, invert_by_ssor, &(struct relaxation){1.5, 1}));
    check_preconditioner(f, a, type, "prec=ssor prec.omega=0.75 prec.block=3",
                         on_each_block(f, a, invert_by_ssor, &(struct relaxation){0.75, 3}));
}

static void ssor_is_the_textbook_one(void **state)
{
    for_each_type(state, 0.2, false, check_ssor);
}

/* ---- Chebyshev ---- */

/* (I - T(Y) / T(centre / radius)) A^-1, where Y = (centre - M A) / radius. Destroys M. */
static struct reference chebyshev_inverse(struct reference a, struct reference m, int degree,
                                          double least, double most)
{
    double centre = (most + least) / 2;
    double radius = (most - least) / 2;
    struct reference before = dense_identity(SIZE);
    struct reference y = reference_multiply(-1 / radius, m, a, centre / radius, before);
    struct reference t = reference_multiply(1, y, before, 0, y);
    for (int k = 1; k < degree; k++) {
        struct reference next = reference_multiply(2, y, t, -1, before);
        reference_destroy(&before);
        before = t;
        t = next;
    }
    struct reference exact = reference_op(a, KR_PLAIN);
    dense_invert(&exact);
    struct reference inverse =
        reference_multiply(-1 / cosh(degree * acosh(centre / radius)), t, exact, 1, exact);
    reference_destroy(&exact);
    reference_destroy(&t);
    reference_destroy(&y);
    reference_destroy(&before);
    reference_destroy(&m);
    return inverse;
}

static void check_chebyshev(const struct fixture *f, struct reference a, kr_type type)
{
    check_preconditioner(f, a, type, "prec=chebyshev prec.largest=2 prec.ratio=8",
                         chebyshev_inverse(a, inverse_of_diagonal(a, 1), 3, 0.25, 2));

    check_preconditioner(f, a, type,
                         "prec=chebyshev prec.largest=2 prec.ratio=4 prec.degree=2 "
                         "prec.inner=pbjacobi prec.inner.block=3 prec.precision=single",
                         chebyshev_inverse(a, inverse_of_diagonal(a, 3), 2, 0.5, 2));
}

static void chebyshev_is_its_polynomial(void **state)
{
    for_each_type(state, 0.2, false, check_chebyshev);
}

static void chebyshev_estimates_the_largest_eigenvalue(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_create(SIZE, SIZE);
    for (int i = 0; i < SIZE; i++)
        reference_set(a, i, i, i == 17 ? -40 : -1 - i % 5);
    check_preconditioner(f, a, KR_DOUBLE,
                         "prec=chebyshev prec.inner=none prec.ratio=44 prec.degree=4",
                         chebyshev_inverse(a, dense_identity(SIZE), 4, -1, -44));
    reference_destroy(&a);
}

/* ---- FSAI ---- */

/* Marks the columns within one more step of those marked. */
static void widen(struct reference a, bool *marked, bool both_ways)
{
    bool before[SIZE];
    memcpy(before, marked, sizeof before);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.rows && before[i]; j++)
            marked[j] |= reference_has(a, i, j) || (both_ways && reference_has(a, j, i));
}

static int list_marked(const bool *marked, int end, int *index)
{
    int count = 0;
    for (int j = 0; j < end; j++)
        if (marked[j])
            index[count++] = j;
    return count;
}

struct sparsity {
    int power, keep;
};

/* The sum over the rows of (last column)(last row) / (last entry) of the inverse of A(J, J). */
static void invert_by_fsai(struct reference *a, const void *how)
{
    const struct sparsity *sparsity = how;
    struct reference inverse = reference_create(a->rows, a->rows);
    for (int row = 0; row < a->rows; row++) {
        bool marked[SIZE] = {false};
        int all[SIZE];
        marked[row] = true;
        for (int k = 0; k < sparsity->power; k++)
            widen(*a, marked, true);
        int count = list_marked(marked, row + 1, all);
        int size = (int)smaller(count, sparsity->keep);
        struct reference part = dense_select(*a, all + count - size, size);
        dense_invert(&part);
        for (int k = 0, last = size - 1; k < size * size; k++)
            part.value[k] = reference_at(part, k / size, last) *
                            reference_at(part, last, k % size) / reference_at(part, last, last);
        dense_add_at(inverse, all + count - size, part);
        reference_destroy(&part);
    }
    reference_destroy(a);
    *a = inverse;
}

static void check_fsai(const struct fixture *f, struct reference a, kr_type type)
{
    check_preconditioner(f, a, type, "prec=fsai",
                         on_each_block(f, a, invert_by_fsai, &(struct sparsity){1, SIZE}));
    check_preconditioner(f, a, type, "prec=fsai prec.power=2 prec.keep=9 prec.precision=single",
                         on_each_block(f, a, invert_by_fsai, &(struct sparsity){2, 9}));
}

static void fsai_is_the_textbook_one(void **state)
{
    for_each_type(state, 0.1, false, check_fsai);
    for_each_type(state, 0.1, true, check_fsai);
}

/* ---- Schwarz ---- */

static struct reference schwarz_inverse(const struct fixture *f, struct reference a, int overlap,
                                        bool restricted)
{
    struct reference inverse = reference_create(SIZE, SIZE);
    kr_layout *layout = test_layout(f, SIZE);
    for (int rank = 0; rank < f->ranks; rank++) {
        bool marked[SIZE];
        int index[SIZE];
        for (int i = 0; i < SIZE; i++)
            marked[i] = layout_owner(layout, i) == rank;
        for (int layer = 0; layer < overlap; layer++)
            widen(a, marked, false);
        struct reference part = dense_select(a, index, list_marked(marked, SIZE, index));
        dense_invert(&part);
        for (int k = 0; k < part.rows * part.rows && restricted; k++)
            part.value[k] *= layout_owner(layout, index[k / part.rows]) == rank;
        dense_add_at(inverse, index, part);
        reference_destroy(&part);
    }
    kr_layout_destroy(layout);
    return inverse;
}

#define EXACT_LOCAL " prec.local=ilut prec.local.drop=0 prec.local.keep=60"

static void check_schwarz(const struct fixture *f, struct reference a, kr_type type)
{
    check_preconditioner(f, a, type, "prec=bjacobi" EXACT_LOCAL, schwarz_inverse(f, a, 0, true));
    check_preconditioner(f, a, type, "prec=schwarz" EXACT_LOCAL, schwarz_inverse(f, a, 1, true));
    check_preconditioner(f, a, type, "prec=schwarz prec.overlap=2 prec.form=symmetric" EXACT_LOCAL,
                         schwarz_inverse(f, a, 2, false));
    check_preconditioner(f, a, type, "prec=schwarz prec.local=jacobi prec.local.precision=single",
                         inverse_of_diagonal(a, 1));
}

static void schwarz_is_the_textbook_one(void **state)
{
    for_each_type(state, 0.06, false, check_schwarz);
}

/* ---- Precision and options ---- */

/* Scales row and column i by 2^(spread (i mod 3 - 1)). */
static void spread_out(struct reference a, int spread)
{
    for (int k = 0; k < SIZE * SIZE; k++)
        a.value[k] *= ldexp(1, spread * (k / SIZE % 3 + k % 3 - 2));
}

static void single_precision_is_scaled(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = dominant_matrix(SIZE, 0.1, KR_DOUBLE, true, 6);
    struct reference inverse = on_each_block(f, a, invert_by_ssor, &(struct relaxation){1, 1});
    struct subject subject;
    const char *options = "prec=ssor prec.remedies=off prec.precision=single";
    spread_out(a, 36);
    spread_out(inverse, -36);
    assert_ok(f, subject_create(f, a, KR_DOUBLE, options, &subject));
    assert_true(subject_reports(&subject, "single precision, scaled"));
    assert_applies(f, &subject, inverse, tolerance(KR_FLOAT));
    subject_destroy(&subject);

    spread_out(a, 100);
    assert_refused(f, subject_create(f, a, KR_DOUBLE, options, &subject), KR_ERROR_OPTION,
                   "precision=double");
    subject_destroy(&subject);
    reference_destroy(&inverse);
    reference_destroy(&a);
}

static void refuses_bad_options(void **state)
{
    static const struct {
        const char *options, *words;
    } cases[] = {
        {"prec=schwarz prec.local=ilu prec.local.fil=1", "'prec.local.fill'"},
        {"prec=chebyshev prec.inner=ssor prec.inner.omega=2", "prec.inner.omega=2"},
        {"prec=chebyshev prec.inner=none prec.largest=2", "largest=auto"},
        {"prec=ilu prec.block=7", "block=7 does not divide"},
        {"prec=ic prec.block=3 prec.modified=1", "block=1"},
        {"prec=jacobi prec.precision=double", "needs a matrix in double"},
    };
    const struct fixture *f = use(state);
    struct reference a = dense_identity(SIZE);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct subject subject;
        assert_refused(f, subject_create(f, a, KR_FLOAT, cases[i].options, &subject),
                       KR_ERROR_OPTION, cases[i].words);
        subject_destroy(&subject);
    }
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(jacobi_and_its_kin),
                                       ON_BOTH_BACKENDS(ssor_is_the_textbook_one),
                                       ON_BOTH_BACKENDS(chebyshev_is_its_polynomial),
                                       ON_BOTH_BACKENDS(chebyshev_estimates_the_largest_eigenvalue),
                                       ON_BOTH_BACKENDS(fsai_is_the_textbook_one),
                                       ON_BOTH_BACKENDS(schwarz_is_the_textbook_one),
                                       ON_BOTH_BACKENDS(single_precision_is_scaled),
                                       ON_CPU(refuses_bad_options)};
    return RUN_SUITE(tests, argc, argv);
}
