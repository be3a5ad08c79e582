/* Seeded random systems, solved with random choices. Whatever happens, x is finite, and "converged"
 * is borne out by a residual that the reference computes. KRAIT_TEST_SEEDS sets how many. */
#include "tests/reference.h"

#include <math.h>
#include <stdlib.h>

static const char *const formats[] = {"auto", "csr", "ell", "hll", "dia", "hdia", "bsr"};
static const char *const methods[] = {"auto",     "auto",      "cg",  "fcg",       "pipecg",
                                      "minres",   "bicg",      "cgs", "gmres",     "fgmres",
                                      "bicgstab", "bicgstabl", "gcr", "richardson"};
static const char *const preconditioners[] = {"auto",
                                              "auto",
                                              "none",
                                              "jacobi",
                                              "l1jacobi",
                                              "ssor",
                                              "ilu",
                                              "ic",
                                              "ilut",
                                              "fsai",
                                              "schwarz",
                                              "chebyshev",
                                              "amg prec.coarsest_rows=4"};

static int random_below(int count, uint64_t *seed)
{
    return (int)((creal(random_value(KR_DOUBLE, seed)) + 1) / 2 * count);
}

#define RANDOM_OF(list, seed) (list)[random_below((int)(sizeof(list) / sizeof *(list)), seed)]

enum kind { DEFINITE, DOMINANT, WEAK, SINGULAR, KINDS };

static bool is_single(kr_type type)
{
    return type == KR_FLOAT || type == KR_COMPLEX_FLOAT;
}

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
        assert_at_most(residual, rtol * size + fmin(2 * rounding, 100 * rtol * size));
    }
}

static bool solve_random_system(const struct fixture *f, uint64_t number)
{
    uint64_t seed = number * UINT64_C(0x9e3779b97f4a7c15);
    kr_type type = RANDOM_OF(scalar_types, &seed);
    enum kind kind = (enum kind)random_below(KINDS, &seed);
    int size = 2 + random_below(70, &seed);
    const char *format = RANDOM_OF(formats, &seed);
    const char *method = RANDOM_OF(methods, &seed);
    const char *options =
        text("maxit=120 method=%s prec=%s", method, RANDOM_OF(preconditioners, &seed));
    set_case(text("seed %d: %s, kind %d, size %d, format=%s %s", (int)number, kr_type_name(type),
                  kind, size, format, options));
    struct reference a = random_matrix(size, kind, type, &seed);
    struct reference b = reference_random(size, 1, 1, type, seed);
    scale_system(a, b, type, &seed);

    kr_matrix *matrix = to_matrix(f, a, type, text("format=%s", format));
    kr_array bs = to_vectors(f, b, type);
    kr_array xs = to_vectors(f, b, type);
    kr_solver *solver = NULL;
    kr_status status = kr_solver_create(matrix, options, &solver);
    if (status == KR_OK)
        status = kr_solve(solver, bs, xs, NULL);
    if (status != KR_OK)
        assert_refused(f, status, status > 0 || status == KR_ERROR_OPTION ? status : KR_ERROR_PIVOT,
                       " ");
    struct reference x = from_vectors(f, xs);
    for (int i = 0; i < size; i++)
        assert_true(isfinite(cabs(reference_at(x, i, 0))));
    if (status == KR_OK)
        check_converged(a, b, x, type);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &bs);
    reference_destroy(&x);
    reference_destroy(&b);
    reference_destroy(&a);
    return status == KR_OK;
}

static void converged_means_converged(void **state)
{
    const struct fixture *f = use(state);
    const char *wanted = getenv("KRAIT_TEST_SEEDS");
    long usual = f->thorough ? 600 : 24;
    long count = wanted ? strtol(wanted, NULL, 10) : usual;
    long converged = 0;
    for (long i = 1; i <= count; i++)
        converged += solve_random_system(f, (uint64_t)(i + 100000L * (f->ranks - 1)));
    assert_true(converged > count / 5);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(converged_means_converged)};
    return RUN_SUITE(tests, argc, argv);
}
