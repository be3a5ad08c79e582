/* Seeded random systems on random layouts, solved with random choices. Whatever happens, x is
 * finite, and "converged" is borne out by a residual that the reference computes. Formats and rank
 * counts agree with each other. KRAIT_TEST_SEEDS sets how many systems. */
#include "tests/systems.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static const char *const formats[] = {"auto", "csr", "ell", "hll", "dia", "hdia", "bsr"};
static const char *const preconditioners[] = {"auto",
                                              "auto",
                                              "none",
                                              "jacobi",
                                              "l1jacobi",
                                              "pbjacobi prec.block=1",
                                              "ssor",
                                              "ilu",
                                              "ilu prec.fill=1 prec.precision=single",
                                              "ilu prec.ordering=multicolour",
                                              "ic",
                                              "ilut",
                                              "fsai",
                                              "lu",
                                              "lu prec.precision=single",
                                              "schwarz prec.local=lu",
                                              "schwarz",
                                              "chebyshev",
                                              "amg prec.coarsest_rows=4",
                                              "solver prec.prec=jacobi"};

enum { MOST_SIZE = 72 };

static int random_below(int count, uint64_t *seed)
{
    return (int)((creal(random_value(KR_DOUBLE, seed)) + 1) / 2 * count);
}

#define RANDOM_OF(list, seed) (list)[random_below(LENGTH(list), seed)]

enum kind { DEFINITE, DOMINANT, WEAK, SINGULAR, KINDS };

/* Every value is exact in single precision, so that Krait and the reference hold the same matrix.
 */
static struct reference random_matrix(int size, enum kind kind, kr_type type, uint64_t *seed)
{
    struct reference a =
        reference_random(size, size, (1.0 + random_below(6, seed)) / size, type, *seed);
    for (int i = 0; i < size && kind == DEFINITE; i++)
        for (int j = 0; j < i; j++)
            if (reference_has(a, i, j) || reference_has(a, j, i)) {
                reference_set(a, i, j, reference_at(a, i, j));
                reference_set(a, j, i, conj(reference_at(a, i, j)));
            }
    for (int i = 0; i < size; i++) {
        double sum = 1;
        for (int j = 0; j < size; j++)
            sum += cabs(reference_at(a, i, j));
        if (kind != WEAK || random_below(8, seed))
            reference_set(a, i, i, kind == WEAK ? random_value(type, seed) : ceil(sum));
    }
    for (int j = 0; j < size && kind == SINGULAR; j++)
        if (reference_has(a, 0, j) || reference_has(a, size - 1, j))
            reference_set(a, size - 1, j, reference_at(a, 0, j));
    return a;
}

/* Scales the whole system, and each row and column, by powers of two. */
static void scale_system(struct reference a, struct reference b, kr_type type, uint64_t *seed)
{
    int most = is_single(type) ? 40 : 500;
    int spread = random_below(3, seed) ? 0 : most / 8;
    double whole = ldexp(1, random_below(2 * most, seed) - most);
    for (int i = 0; i < a.rows; i++) {
        double factor = ldexp(1, random_below(spread, seed));
        reference_set(b, i, 0, reference_at(b, i, 0) * factor * whole);
        for (int j = 0; j < a.rows; j++) {
            if (reference_has(a, i, j))
                reference_set(a, i, j, reference_at(a, i, j) * factor * whole);
            if (reference_has(a, j, i))
                reference_set(a, j, i, reference_at(a, j, i) * factor);
        }
    }
}

/* Krait's residual is rounded in the matrix's precision, for which each row is allowed. */
static void check_converged(struct reference a, struct reference b, struct reference x,
                            kr_type type)
{
    double rtol = is_single(type) ? 1e-4 : 1e-8;
    double epsilon = is_single(type) ? 0x1p-23 : 0x1p-52;
    for (int weighted = 0; weighted < 2; weighted++) {
        double residual = 0;
        double rounding = 0;
        double size = 0;
        for (int i = 0; i < a.rows; i++) {
            long double complex r = reference_at(b, i, 0);
            double terms = cabs(reference_at(b, i, 0));
            double largest = 0;
            for (int j = 0; j < a.rows; j++) {
                r -= (long double complex)reference_at(a, i, j) * reference_at(x, j, 0);
                terms += cabs(reference_at(a, i, j) * reference_at(x, j, 0));
                largest = fmax(largest, cabs(reference_at(a, i, j)));
            }
            double weight = weighted && largest > 0 ? largest : 1;
            residual = hypot(residual, (double)cabsl(r) / weight);
            rounding = hypot(rounding, epsilon * terms / weight);
            size = hypot(size, cabs(reference_at(b, i, 0)) / weight);
        }
        assert_at_most(residual, rtol * size + fmin(2 * rounding, 4 * rtol * size));
    }
}

/* ---- Solving on a random layout ---- */

struct system {
    kr_type type;
    struct reference a, b;
    kr_operation op;
};

/* The rows of one rank: a range, or any in any order. Ranks may have none. */
struct share {
    int count, row[MOST_SIZE];
    kr_layout *layout;
};

static struct share random_share(const struct fixture *f, int size, uint64_t seed)
{
    struct share share = {0};
    bool listed = random_below(2, &seed);
    int owner = 0;
    for (int i = 0; i < size; i++) {
        int drawn = random_below(listed ? f->ranks : size, &seed);
        owner = listed ? drawn : owner + (drawn < f->ranks && owner + 1 < f->ranks);
        if (owner != f->rank)
            continue;
        int place = listed ? (i * 7919) % (share.count + 1) : share.count;
        share.row[share.count++] = share.row[place];
        share.row[place] = i;
    }
    assert_ok(f, listed ? kr_layout_from_indices(f->context, kr_view(share.row, share.count), NULL,
                                                 &share.layout)
                        : kr_layout_contiguous(f->context, share.count, &share.layout));
    return share;
}

/* The ranks take turns to give the entries, whoever owns them. */
static kr_matrix *assemble(const struct fixture *f, const struct system *s, kr_layout *layout,
                           const char *format)
{
    int row[MOST_SIZE * MOST_SIZE];
    int column[MOST_SIZE * MOST_SIZE];
    int size = s->a.rows;
    int count = 0;
    kr_array value = host_array(f, s->type, (int64_t)size * size, 1);
    for (int k = f->rank; k < size * size; k += f->ranks) {
        row[count] = k % size;
        column[count] = k / size;
        array_set(value, count, 0, reference_at(s->a, k % size, k / size));
        count += reference_has(s->a, k % size, k / size);
    }
    kr_matrix *matrix = NULL;
    assert_ok(f,
              kr_matrix_from_triplets(layout, layout, kr_view(row, count), kr_view(column, count),
                                      kr_view_as(s->type, value.data, count, 1, 1, count),
                                      text("format=%s", format), &matrix));
    kr_array_destroy(f->context, &value);
    return matrix;
}

/* x starts as b. */
static struct outcome solve(const struct fixture *f, const struct system *s, const char *format,
                            const char *options, uint64_t seed)
{
    struct share share = random_share(f, s->a.rows, seed);
    kr_matrix *matrix = assemble(f, s, share.layout, format);
    kr_array b = host_array(f, s->type, share.count, 1);
    kr_array x = host_array(f, s->type, share.count, 1);
    for (int i = 0; i < share.count; i++)
        array_set(b, i, 0, reference_at(s->b, share.row[i], 0));
    assert_ok(f, kr_array_copy(f->context, b, x));
    kr_solver *solver = NULL;
    kr_status status = kr_solver_create(matrix, options, &solver);
    if (status == KR_OK)
        status = kr_solve_transposed(solver, s->op, b, x, NULL);
    if (status != KR_OK)
        assert_refused(f, status, status > 0 || status == KR_ERROR_OPTION ? status : KR_ERROR_PIVOT,
                       " ");
    struct outcome outcome = {status, .x = reference_create(s->a.rows, 1)};
    for (int i = 0; i < share.count; i++)
        reference_set(outcome.x, share.row[i], 0, array_at(x, i, 0));
    if (f->ranks > 1)
        MPI_Allreduce(MPI_IN_PLACE, outcome.x.value, 2 * s->a.rows, MPI_DOUBLE, MPI_SUM,
                      MPI_COMM_WORLD);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    kr_layout_destroy(share.layout);
    kr_array_destroy(f->context, &x);
    kr_array_destroy(f->context, &b);
    return outcome;
}

/* ---- The properties ---- */

static uint64_t seed_of(const struct fixture *f, long number)
{
    return (uint64_t)(number + 100000L * (f->ranks - 1)) * UINT64_C(0x9e3779b97f4a7c15);
}

static struct system random_system(enum kind kind, uint64_t *seed)
{
    struct system s = {RANDOM_OF(scalar_types, seed)};
    int size = 1 + random_below(MOST_SIZE, seed);
    s.a = random_matrix(size, kind, s.type, seed);
    s.b = reference_random(size, 1, 0.75, s.type, *seed);
    s.op = random_below(3, seed) ? KR_PLAIN : KR_TRANSPOSE + random_below(2, seed);
    return s;
}

static bool solve_random_system(const struct fixture *f, long number)
{
    uint64_t seed = seed_of(f, number);
    enum kind kind = (enum kind)random_below(KINDS, &seed);
    struct system s = random_system(kind, &seed);
    scale_system(s.a, s.b, s.type, &seed);
    const char *format = RANDOM_OF(formats, &seed);
    const char *method = random_below(6, &seed) ? RANDOM_OF(method_names, &seed) : "auto";
    const char *guess = random_below(4, &seed) ? "zero" : "given";
    const char *options = text("maxit=120 guess=%s method=%s prec=%s", guess, method,
                               RANDOM_OF(preconditioners, &seed));
    set_case(text("seed %ld: %s, kind %d, size %d, op %d, format=%s %s", number,
                  kr_type_name(s.type), kind, s.a.rows, s.op, format, options));
    struct outcome outcome = solve(f, &s, format, options, seed);
    for (int i = 0; i < s.a.rows; i++)
        assert_at_most(cabs(reference_at(outcome.x, i, 0)), DBL_MAX);
    struct reference op_a = reference_op(s.a, s.op);
    if (outcome.status == KR_OK)
        check_converged(op_a, s.b, outcome.x, s.type);
    destroy_all(&op_a, &outcome.x, &s.a, &s.b);
    return outcome.status == KR_OK;
}

static long number_of_systems(const struct fixture *f)
{
    const char *wanted = getenv("KRAIT_TEST_SEEDS");
    long usual = f->thorough ? 600 : 36;
    return wanted ? strtol(wanted, NULL, 10) : usual;
}

static void converged_means_converged(void **state)
{
    const struct fixture *f = use(state);
    long converged = 0;
    for (long i = 1; i <= number_of_systems(f); i++)
        converged += solve_random_system(f, i);
    assert_true(converged > number_of_systems(f) / 5);
}

/* Each rank solves alone with CSR, and then all together with the other formats in turn. */
static void formats_and_rank_counts_agree(void **state)
{
    const struct fixture *f = use(state);
    struct fixture alone = {.ranks = 1};
    assert_int_equal(
        kr_context_create(MPI_COMM_SELF, text("backend=%s", f->backend), &alone.context), KR_OK);
    for (long i = 1; i <= number_of_systems(f) / 5; i++) {
        uint64_t seed = seed_of(f, i);
        struct system s = random_system(i % 2 ? DEFINITE : DOMINANT, &seed);
        const char *format = formats[i % LENGTH(formats)];
        set_case(text("seed %ld, format=%s", i, format));
        struct outcome first = solve(&alone, &s, "csr", NULL, seed + 1);
        struct outcome second = solve(f, &s, format, NULL, seed);
        assert_at_most(first.status != KR_OK || second.status != KR_OK, 0);
        assert_at_most(reference_distance(second.x, first.x), 20 * accepted_residual(s.type));
        destroy_all(&first.x, &second.x, &s.a, &s.b);
    }
    kr_context_destroy(alone.context);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(converged_means_converged),
                                       ON_BOTH_BACKENDS(formats_and_rank_counts_agree)};
    return RUN_SUITE(tests, argc, argv);
}
