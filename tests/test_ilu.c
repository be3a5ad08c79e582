/* Incomplete factorizations against dense textbook ones of each rank's block. */
#include "tests/preconditioning.h"

#include "base/types.h"

#include <math.h>

/* On several ranks, every test layout of the smaller size has whole blocks of three. */
enum { SIZE = 72, SPREAD_SIZE = 33, NO_FILL = 1000 };

struct recipe {
    const char *options;
    bool cholesky, coloured;
    int fill, block, sweeps;
    double modified;
    double drop; /* for ILUT */
    int keep;
};

static double complex *at(struct reference a, int i, int j)
{
    return &a.value[i * a.columns + j];
}

/* ---- Patterns ---- */

/* Stores every entry of the blocks whose level of fill is at most the recipe's. */
static void add_fill(struct reference a, const struct recipe *recipe)
{
    int block = recipe->block ? recipe->block : 1;
    int nodes = a.rows / block;
    int level[SIZE][SIZE];
    for (int k = 0; k < SIZE * SIZE; k++)
        level[k / SIZE][k % SIZE] = NO_FILL;
    for (int k = 0; k < a.rows * a.rows; k++)
        if (a.stored[k])
            level[k / a.rows / block][k % a.rows / block] = 0;
    for (int p = 0; p < nodes; p++)
        for (int i = p + 1; i < nodes; i++)
            for (int j = p + 1; j < nodes; j++)
                level[i][j] = (int)smaller(level[i][j], level[i][p] + level[p][j] + 1);
    for (int k = 0; k < a.rows * a.rows; k++)
        a.stored[k] = level[k / a.rows / block][k % a.rows / block] <= recipe->fill;
}

static bool meets_colour(struct reference a, int block, const int *colour, int node, int wanted)
{
    for (int i = node * block; i < (node + 1) * block; i++)
        for (int j = 0; j < node * block; j++)
            if ((reference_has(a, i, j) || reference_has(a, j, i)) && colour[j / block] == wanted)
                return true;
    return false;
}

/* Greedy colours, taken from both ends in turn. */
static void list_by_colour(struct reference a, int block, int *order)
{
    int colour[SIZE] = {0};
    int colours = 0;
    for (int node = 0; node < a.rows / block; node++) {
        while (meets_colour(a, block, colour, node, colour[node]))
            colour[node]++;
        colours = (int)larger(colours, colour[node] + 1);
    }
    for (int turn = 0; turn < colours; turn++)
        for (int i = 0; i < a.rows; i++)
            if (colour[i / block] == (turn % 2 ? colours - 1 - turn / 2 : turn / 2))
                *order++ = i;
}

/* ---- Factors, in place: a unit lower triangle and an upper one ---- */

static void factor_lu(struct reference a, double modified)
{
    for (int p = 0; p < a.rows; p++) {
        for (int i = p + 1; i < a.rows; i++) {
            *at(a, i, p) /= *at(a, p, p);
            for (int j = p + 1; j < a.rows; j++) {
                double complex product = *at(a, i, p) * *at(a, p, j);
                if (reference_has(a, i, j))
                    *at(a, i, j) -= product;
                else
                    *at(a, i, i) -= modified * product;
            }
        }
    }
}

static void factor_cholesky(struct reference a)
{
    for (int j = 0; j < a.rows; j++) {
        for (int i = j; i < a.rows; i++) {
            for (int p = 0; p < j && reference_has(a, i, j); p++)
                *at(a, i, j) -= *at(a, i, p) * conj(*at(a, j, p));
            *at(a, i, j) = i == j ? csqrt(*at(a, j, j)) : *at(a, i, j) / *at(a, j, j);
        }
    }
    for (int j = 0; j < a.rows; j++) {
        double complex root = *at(a, j, j);
        for (int i = j; i < a.rows; i++) {
            double complex entry = *at(a, i, j);
            *at(a, i, j) = entry / root;
            *at(a, j, i) = root * conj(entry);
        }
    }
}

/* Zeroes all but the largest of a row's entries from `begin` to `end`. */
static void keep_largest(struct reference a, int row, int begin, int end, int extra, double least)
{
    double size[SIZE];
    int allowed = extra;
    for (int j = begin; j < end; j++) {
        size[j] = cabs(*at(a, row, j));
        allowed += reference_has(a, row, j);
    }
    for (int j = begin; j < end; j++) {
        int larger_ones = 0;
        for (int other = begin; other < end; other++)
            larger_ones += size[other] > size[j];
        if (larger_ones >= allowed || size[j] <= least)
            *at(a, row, j) = 0;
    }
}

static void factor_threshold(struct reference a, const struct recipe *recipe)
{
    for (int i = 0; i < a.rows; i++) {
        double least = 0;
        for (int j = 0; j < a.rows; j++)
            least = fmax(least, recipe->drop * cabs(*at(a, i, j)));
        for (int p = 0; p < i; p++)
            for (int j = p + 1; j < a.rows && cabs(*at(a, i, p)) > least; j++)
                *at(a, i, j) -= *at(a, i, p) / *at(a, p, p) * *at(a, p, j);
        keep_largest(a, i, 0, i, recipe->keep, least);
        keep_largest(a, i, i + 1, a.rows, recipe->keep, least);
        for (int p = 0; p < i; p++)
            *at(a, i, p) /= *at(a, p, p);
    }
}

/* ---- Their inverse ---- */

/* Exactly, or by Jacobi iterations from the inverse of the diagonal. */
static struct reference invert_triangle(struct reference factors, bool upper, int sweeps)
{
    struct reference triangle = dense_identity(factors.rows);
    struct reference diagonal = dense_identity(factors.rows);
    for (int i = 0; i < factors.rows; i++) {
        for (int j = upper ? i : 0; j < (upper ? factors.rows : i); j++)
            reference_set(triangle, i, j, *at(factors, i, j));
        *at(diagonal, i, i) /= *at(triangle, i, i);
    }
    struct reference inverse = reference_op(sweeps ? diagonal : triangle, KR_PLAIN);
    if (!sweeps)
        dense_invert(&inverse);
    dense_premultiply(diagonal, &triangle);
    for (int sweep = 0; sweep < sweeps; sweep++) {
        struct reference next = reference_multiply(-1, triangle, inverse, 1, diagonal);
        dense_add(&inverse, 1, next);
        reference_destroy(&next);
    }
    reference_destroy(&diagonal);
    reference_destroy(&triangle);
    return inverse;
}

static void invert_by_recipe(struct reference *block, const void *how)
{
    const struct recipe *recipe = how;
    int order[SIZE];
    for (int i = 0; i < SIZE; i++)
        order[i] = i;
    if (recipe->coloured)
        list_by_colour(*block, recipe->block ? recipe->block : 1, order);
    struct reference factors = dense_select(*block, order, block->rows);
    add_fill(factors, recipe);
    if (recipe->drop > 0)
        factor_threshold(factors, recipe);
    else if (recipe->cholesky)
        factor_cholesky(factors);
    else
        factor_lu(factors, recipe->modified);
    struct reference inverse = invert_triangle(factors, false, recipe->sweeps);
    struct reference upper = invert_triangle(factors, true, recipe->sweeps);
    dense_premultiply(upper, &inverse);
    reference_destroy(block);
    *block = reference_create(factors.rows, factors.rows);
    dense_add_at(*block, order, inverse);
    reference_destroy(&upper);
    reference_destroy(&inverse);
    reference_destroy(&factors);
}

/* ---- Tests ---- */

static void check_recipes(const struct fixture *f, const struct recipe *recipes, size_t count,
                          bool hermitian)
{
    for (kr_type type = KR_FLOAT; type <= KR_COMPLEX_DOUBLE; type++) {
        struct reference a = f->ranks == 1 ? dominant_matrix(SIZE, 0.05, type, hermitian, 1)
                                           : dominant_matrix(SPREAD_SIZE, 0.25, type, hermitian, 1);
        for (size_t i = 0; i < count && is_tried(f, type); i++)
            check_preconditioner(f, a, type, recipes[i].options,
                                 on_each_block(f, a, invert_by_recipe, &recipes[i]));
        reference_destroy(&a);
    }
}

#define CHECK_RECIPES(state, recipes, hermitian)                                                   \
    check_recipes(use(state), recipes, sizeof(recipes) / sizeof *(recipes), hermitian)

static void ilu_is_the_textbook_one(void **state)
{
    static const struct recipe recipes[] = {
        {"prec=ilu"},
        {"prec=ilu prec.schedule=levels prec.remedies=off"},
        {"prec=ilu prec.fill=1", .fill = 1},
        {"prec=ilu prec.fill=3", .fill = 3},
        {"prec=ilu prec.modified=1", .modified = 1},
        {"prec=ilu prec.modified=0.5 prec.fill=1", .fill = 1, .modified = 0.5},
        {"prec=ilu prec.precision=single"},
        {"prec=ilut prec.ordering=natural prec.drop=0.003 prec.keep=2", .drop = 0.003, .keep = 2},
        {"prec=ilut prec.drop=1e-30 prec.keep=72", .drop = 1e-30, .keep = SIZE},
    };
    CHECK_RECIPES(state, recipes, false);
}

static void ic_is_the_textbook_one(void **state)
{
    static const struct recipe recipes[] = {
        {"prec=ic", .cholesky = true},
        {"prec=ic prec.schedule=levels prec.remedies=off", .cholesky = true},
        {"prec=ic prec.fill=2", .cholesky = true, .fill = 2},
        {"prec=ic prec.block=3", .cholesky = true, .block = 3},
        {"prec=ic prec.ordering=multicolour prec.format=hll prec.precision=single",
         .cholesky = true, .coloured = true},
    };
    CHECK_RECIPES(state, recipes, true);
}

static void runs_give_the_same_factors(void **state)
{
    static const struct recipe recipes[] = {{"prec=ilu prec.schedule=runs"},
                                            {"prec=ic prec.schedule=runs", .cholesky = true}};
    CHECK_RECIPES(state, recipes, true);
}

static void polling_gives_the_same_factors(void **state)
{
    static const struct recipe recipes[] = {
        {"prec=ilu prec.schedule=polling"},
        {"prec=ic prec.schedule=polling prec.block=3", .cholesky = true, .block = 3}};
    CHECK_RECIPES(state, recipes, true);
}

static void colours_blocks_and_iterations(void **state)
{
    static const struct recipe recipes[] = {
        {"prec=ilu prec.ordering=multicolour", .coloured = true},
        {"prec=ilu prec.ordering=multicolour prec.format=csr", .coloured = true},
        {"prec=ilu prec.ordering=multicolour prec.fill=1", .coloured = true, .fill = 1},
        {"prec=ilu prec.block=3 prec.fill=1", .block = 3, .fill = 1},
        {"prec=ilu prec.block=3 prec.ordering=multicolour prec.format=hll prec.precision=single",
         .coloured = true, .block = 3},
        {"prec=ilu prec.sweeps=1", .sweeps = 1},
        {"prec=ilu prec.sweeps=2 prec.fill=1", .fill = 1, .sweeps = 2},
    };
    CHECK_RECIPES(state, recipes, false);
}

static void factors_take_every_format(void **state)
{
    const struct fixture *f = use(state);
    kr_type type = scalar_types[f->ranks % 4];
    struct reference a = dominant_matrix(SIZE, 0.1, type, false, 2);
    for (int i = f->ranks - 1; format_name(f->context, i); i += f->ranks) {
        char options[100];
        struct recipe recipe = {options, .coloured = i % 2, .sweeps = i % 2 ? 0 : 3};
        snprintf(options, sizeof options, "prec=ilu prec.format=%s %s", format_name(f->context, i),
                 i % 2 ? "prec.ordering=multicolour" : "prec.sweeps=3");
        check_preconditioner(f, a, type, options, on_each_block(f, a, invert_by_recipe, &recipe));
    }
    reference_destroy(&a);
}

/* The rows of a dense matrix need more colours than there are. */
static void survives_too_many_colours(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    struct reference a = dominant_matrix(70, 1, KR_DOUBLE, false, 3);
    struct reference inverse = reference_op(a, KR_PLAIN);
    dense_invert(&inverse);
    check_preconditioner(f, a, KR_DOUBLE, "prec=ilu prec.ordering=multicolour", inverse);
    reference_destroy(&a);
}

static void searches_the_row_of_a_hub(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = dense_identity(SIZE);
    for (int i = 1; i < SIZE; i++) {
        reference_set(a, i, i, 2 + i % 3);
        reference_set(a, 0, i, 0.125);
        reference_set(a, i, 0, 0.125);
        reference_set(a, i, SIZE - i, 2 * i == SIZE ? 3 : -0.5);
    }
    for (int cholesky = 0; cholesky < 2; cholesky++) {
        struct recipe recipe = {cholesky ? "prec=ic" : "prec=ilu", .cholesky = cholesky};
        check_preconditioner(f, a, KR_DOUBLE, recipe.options,
                             on_each_block(f, a, invert_by_recipe, &recipe));
    }
    reference_destroy(&a);
}

static void invert_exactly(struct reference *block, const void *how)
{
    (void)how;
    dense_invert(block);
}

/* A chain has exact factors in its own order, and in no shuffled one. */
static void rcm_finds_a_shuffled_chain(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_create(SIZE, SIZE);
    for (int k = 0; k < SIZE; k++) {
        int row = k * 7 % SIZE;
        reference_set(a, row, row, 3);
        if (k > 0) {
            reference_set(a, row, (k - 1) * 7 % SIZE, -1);
            reference_set(a, (k - 1) * 7 % SIZE, row, -1.5);
        }
    }
    check_preconditioner(f, a, KR_DOUBLE, "prec=ilu prec.ordering=rcm",
                         on_each_block(f, a, invert_exactly, NULL));
    reference_destroy(&a);
}

/* Modified factors have the matrix's row sums, so they solve for a constant exactly. */
static void modified_ic_keeps_row_sums(void **state)
{
    const struct fixture *f = use(state);
    struct recipe recipe = {"prec=ic prec.modified=1", .modified = 1};
    struct reference a = dominant_matrix(SIZE, 0.1, KR_DOUBLE, true, 4);
    struct reference inverse = on_each_block(f, a, invert_by_recipe, &recipe);
    struct reference ones = reference_create(SIZE, 1);
    for (int i = 0; i < SIZE; i++)
        reference_set(ones, i, 0, 1);
    struct reference solved = reference_multiply(1, a, ones, 0, ones);
    dense_premultiply(inverse, &solved);
    if (f->ranks == 1)
        assert_at_most(reference_distance(solved, ones), tolerance(KR_DOUBLE));
    check_preconditioner(f, a, KR_DOUBLE, recipe.options, inverse);
    reference_destroy(&solved);
    reference_destroy(&ones);
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(ilu_is_the_textbook_one),
                                       ON_BOTH_BACKENDS(ic_is_the_textbook_one),
                                       ON_CPU(runs_give_the_same_factors),
                                       ON_GPU(polling_gives_the_same_factors),
                                       ON_BOTH_BACKENDS(colours_blocks_and_iterations),
                                       ON_BOTH_BACKENDS(factors_take_every_format),
                                       ON_BOTH_BACKENDS(survives_too_many_colours),
                                       ON_BOTH_BACKENDS(searches_the_row_of_a_hub),
                                       ON_BOTH_BACKENDS(rcm_finds_a_shuffled_chain),
                                       ON_BOTH_BACKENDS(modified_ic_keeps_row_sums)};
    return RUN_SUITE(tests, argc, argv);
}
