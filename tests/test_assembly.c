/* Assembly element by element, over several passes. */
#include "tests/entries.h"

enum { SIZE = 38, ELEMENTS = 50, LARGEST = 4 };

struct system {
    struct reference a, b;
};

static const struct numbering numbering = {KR_INT32, 1, true};

static void add_element(const struct fixture *f, kr_assembly *assembly, const int *nodes, int n,
                        const double complex *values, bool by_rows, bool with_matrix)
{
    kr_array index = label_array(f, numbering, SIZE, nodes, n);
    kr_array all = scalar_array(f, KR_COMPLEX_DOUBLE, values, (int64_t)n * n);
    kr_array matrix = kr_view_as(all.type, all.data, n, n, by_rows ? n : 1, by_rows ? 1 : n);
    if (with_matrix)
        assert_ok(f, kr_assembly_add_matrix(assembly, index, index, matrix));
    assert_ok(f,
              kr_assembly_add_vector(assembly, index, kr_view_as(all.type, all.data, n, 1, 1, n)));
    kr_array_destroy(f->context, &all);
    kr_array_destroy(f->context, &index);
}

/* The ranks take turns at elements of mixed sizes and storage orders. Returns their sum. */
static struct system add_mesh(const struct fixture *f, kr_assembly *assembly, uint64_t mesh_seed,
                              uint64_t value_seed, bool with_matrix)
{
    struct system sum = {reference_create(SIZE, SIZE), reference_create(SIZE, 1)};
    for (int e = 0; e < ELEMENTS; e++) {
        int n = random_below(LARGEST + 1, &mesh_seed);
        bool by_rows = e % 3;
        int nodes[LARGEST] = {0};
        double complex values[LARGEST * LARGEST];
        for (int i = 0; i < n; i++)
            nodes[i] = random_below(SIZE, &mesh_seed);
        for (int k = 0; k < n * n; k++) {
            values[k] = random_value(KR_COMPLEX_DOUBLE, &value_seed);
            int i = nodes[by_rows ? k / n : k % n];
            int j = nodes[by_rows ? k % n : k / n];
            reference_set(sum.a, i, j, reference_at(sum.a, i, j) + values[k]);
            if (k < n)
                reference_set(sum.b, nodes[k], 0, reference_at(sum.b, nodes[k], 0) + values[k]);
        }
        if (e % f->ranks == f->rank)
            add_element(f, assembly, nodes, n, values, by_rows, with_matrix);
    }
    return sum;
}

static void discard(struct system system)
{
    reference_destroy(&system.a);
    reference_destroy(&system.b);
}

static void check_pass(const struct fixture *f, kr_assembly *assembly, kr_matrix **matrix,
                       uint64_t mesh_seed, uint64_t value_seed)
{
    struct system sum = add_mesh(f, assembly, mesh_seed, value_seed, matrix != NULL);
    kr_array b = to_vectors(f, sum.b, KR_COMPLEX_DOUBLE);
    assert_ok(f, kr_assembly_finish(assembly, matrix, b));
    assert_vectors_are(f, b, sum.b);
    if (matrix)
        assert_matrix_is(f, *matrix, sum.a);
    kr_array_destroy(f->context, &b);
    discard(sum);
}

static kr_assembly *create(const struct fixture *f)
{
    kr_layout *rows = numbered_layout(f, numbering, SIZE);
    kr_assembly *assembly = NULL;
    assert_ok(f, kr_assembly_create(rows, rows, KR_COMPLEX_DOUBLE, "index_base=1", &assembly));
    kr_layout_destroy(rows);
    return assembly;
}

static void refills_its_matrix_or_makes_a_new_one(void **state)
{
    const struct fixture *f = use(state);
    kr_assembly *assembly = create(f);
    kr_matrix *matrix = NULL;
    check_pass(f, assembly, &matrix, 1, 1);
    kr_matrix *first = matrix;
    check_pass(f, assembly, NULL, 2, 2);
    check_pass(f, assembly, &matrix, 1, 3);
    assert_ptr_equal(matrix, first);

    discard(add_mesh(f, assembly, 4, 4, true));
    assert_refused(f, kr_assembly_finish(assembly, &matrix, (kr_array){0}), KR_ERROR_ARGUMENT,
                   "not those that the matrix was made from");
    check_pass(f, assembly, &matrix, 1, 5);
    matrix = NULL;
    check_pass(f, assembly, &matrix, 4, 4);
    assert_refused(f, kr_assembly_finish(assembly, &first, (kr_array){0}), KR_ERROR_ARGUMENT,
                   "the matrix that this assembly made last");
    kr_matrix_destroy(first);
    kr_matrix_destroy(matrix);
    kr_assembly_destroy(assembly);
}

static void tells_all_ranks_of_a_bad_addition(void **state)
{
    const struct fixture *f = use(state);
    kr_assembly *assembly = create(f);
    kr_matrix *matrix = NULL;
    int nodes[] = {1, 2};
    double complex values[4] = {0};
    kr_array one = kr_view(nodes, 1);
    kr_array two = kr_view(nodes, 2);
    kr_array none = {0};
    if (is_last_rank(f))
        assert_int_equal(kr_assembly_add_matrix(assembly, two, two, kr_view(values, 4)),
                         KR_ERROR_ARGUMENT);
    assert_refused(f, kr_assembly_finish(assembly, &matrix, none), KR_ERROR_ARGUMENT,
                   "an earlier addition failed: value has 4 rows, but the length of row is 2");

    assert_ok(f, kr_assembly_add_matrix(assembly, one, one, kr_view(values, 1)));
    if (is_last_rank(f))
        assert_ok(f, kr_assembly_add_matrix(assembly, one, two, kr_view_rows(values, 1, 2, 2)));
    assert_refused(f, kr_assembly_finish(assembly, &matrix, none), KR_ERROR_ARGUMENT,
                   "column[1] of element 1 is 2; with index_base=1 no rank has listed");

    if (is_last_rank(f))
        assert_ok(f, kr_assembly_add_vector(assembly, one, kr_view(values, 1)));
    assert_refused(f, kr_assembly_finish(assembly, &matrix, none), KR_ERROR_ARGUMENT,
                   "element vectors were added");
    assert_null(matrix);
    check_pass(f, assembly, &matrix, 1, 1);
    kr_assembly_destroy(assembly);
    kr_matrix_destroy(matrix);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(refills_its_matrix_or_makes_a_new_one),
                                       ON_CPU(tells_all_ranks_of_a_bad_addition)};
    return RUN_SUITE(tests, argc, argv);
}
