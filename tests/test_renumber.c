/* Partitioning and renumbering change where rows lie, and nothing that the user sees. */
#include "tests/reference.h"
#include "tests/scratch.h"

#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 40, HEIGHT = 6, N = WIDTH * HEIGHT, SCRAMBLER = 77 };

/* A grid with scrambled numbers and distinct values. Its edges across are stored one way only. */
static struct reference scrambled_grid(kr_type type)
{
    struct reference a = reference_create(N, N);
    uint64_t seed = 1;
    for (int v = 0; v < N; v++) {
        int neighbours[] = {v, v % WIDTH ? v - 1 : v, v >= WIDTH ? v - WIDTH : v,
                            v + WIDTH < N ? v + WIDTH : v};
        for (int i = 0; i < 4; i++)
            reference_set(a, v * SCRAMBLER % N, neighbours[i] * SCRAMBLER % N,
                          random_value(type, &seed));
    }
    return a;
}

static kr_problem load(const struct fixture *f, const char *source, const char *options)
{
    kr_problem problem;
    set_case(options);
    assert_ok(f, kr_problem_load(f->context, source, options, &problem));
    assert_int_equal(problem.memory, f->memory);
    return problem;
}

static int given_index(kr_layout_info rows, int64_t i)
{
    return (int)(rows.index ? rows.index[i] : rows.first + i);
}

struct quality {
    int cut, bandwidth, most_rows;
};

/* Checks every row against the reference on the way. */
static struct quality judge(const struct fixture *f, const char *options, struct reference a)
{
    kr_problem p = load(f, scratch_path("a.mtx"), options);
    kr_layout_info rows = kr_layout_describe(p.rows);
    p.row_start = move_to(f, KR_HOST, p.row_start);
    p.column = move_to(f, KR_HOST, p.column);
    p.value = move_to(f, KR_HOST, p.value);
    const int64_t *start = p.row_start.data;
    const int32_t *column = p.column.data;
    int place[N] = {0};
    for (int i = 0; i < rows.local_size; i++)
        place[given_index(rows, i)] = i + 1;
    struct quality quality = {.most_rows = (int)rows.local_size};
    for (int i = 0; i < rows.local_size; i++) {
        int64_t k = start[i];
        for (int j = 0, row = given_index(rows, i); j < N; j++) {
            if (!reference_has(a, row, j))
                continue;
            assert_int_equal(column[k], j);
            assert_true(array_at(p.value, k++, 0) == reference_at(a, row, j));
            quality.cut += !place[j];
            if (place[j] && abs(place[j] - 1 - i) > quality.bandwidth)
                quality.bandwidth = abs(place[j] - 1 - i);
        }
        assert_int_equal(k, start[i + 1]);
    }
    assert_int_equal(rows.global_size, N);
    MPI_Allreduce(MPI_IN_PLACE, &quality, 3, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    kr_problem_destroy(&p);
    return quality;
}

static void write_matrix(const struct fixture *f, struct reference a, kr_type type)
{
    kr_matrix *matrix = to_matrix(f, a, type, "format=csr");
    assert_ok(f, kr_matrix_write(matrix, scratch_path("a.mtx")));
    kr_matrix_destroy(matrix);
}

static void metis_cuts_little_and_rcm_narrows_the_band(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = scrambled_grid(KR_COMPLEX_DOUBLE);
    write_matrix(f, a, KR_COMPLEX_DOUBLE);
    struct quality blocks = judge(f, "", a);
    srandom(5);
    long wanted = random();
    srandom(5);
    struct quality both = judge(f, "partition=metis renumber=rcm", a);
    assert_int_equal(random(), wanted);
    assert_in_range(both.cut, 0, blocks.cut / 4);
    assert_in_range(both.most_rows, 1, 1.15 * N / f->ranks);
    assert_in_range(both.bandwidth, 1, 2 * HEIGHT);
    assert_int_equal(judge(f, "partition=metis", a).cut, both.cut);
    assert_int_equal(judge(f, "renumber=rcm", a).cut, blocks.cut);
    reference_destroy(&a);
}

static struct reference read_whole(const struct fixture *f, const char *name, int rows)
{
    kr_layout *layout = test_layout(f, rows);
    kr_array read;
    assert_ok(f, kr_vector_load(layout, scratch_path(name), &read));
    struct reference whole = from_vectors(f, read);
    kr_array_destroy(f->context, &read);
    kr_layout_destroy(layout);
    return whole;
}

static void files_keep_the_order_of_the_user(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = scrambled_grid(KR_DOUBLE);
    struct reference x = reference_random(N, 2, 1, KR_DOUBLE, 2);
    struct reference wanted = reference_multiply(1, a, x, 0, x);
    write_matrix(f, a, KR_DOUBLE);
    kr_layout *layout = test_layout(f, N);
    kr_array given = to_vectors(f, x, KR_DOUBLE);
    assert_ok(f, kr_vector_write(layout, scratch_path("x.mtx"), given));

    kr_problem p = load(f, scratch_path("a.mtx"), "partition=metis renumber=rcm");
    kr_matrix *matrix = NULL;
    kr_array xs;
    kr_array ys;
    assert_ok(f,
              kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, NULL, &matrix));
    assert_ok(f, kr_vector_load(p.rows, scratch_path("x.mtx"), &xs));
    assert_ok(f, kr_array_create(f->context, f->memory, KR_DOUBLE, xs.rows, 2, &ys));
    assert_ok(f, kr_multiply(matrix, KR_PLAIN, kr_real(1), xs, kr_real(0), ys, ys));
    assert_ok(f, kr_vector_write(p.rows, scratch_path("y.mtx"), ys));
    struct reference got = read_whole(f, "y.mtx", N);
    assert_at_most(reference_distance(got, wanted), tolerance(KR_DOUBLE));
    assert_ok(f, kr_matrix_write(matrix, scratch_path("a.mtx")));
    judge(f, "", a);

    kr_matrix_destroy(matrix);
    kr_array_destroy(f->context, &ys);
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &given);
    kr_problem_destroy(&p);
    kr_layout_destroy(layout);
    reference_destroy(&got);
    reference_destroy(&wanted);
    reference_destroy(&x);
    reference_destroy(&a);
}

static void a_problems_own_right_hand_side_moves_with_its_rows(void **state)
{
    const struct fixture *f = use(state);
    char contents[2048];
    char *end =
        contents + sprintf(contents, "T\n7 1 1 1 1\nPUA 40 40 40\n(41I3) (40I3) (80F4.0)\nF 2\n");
    for (int j = 1; j <= 41; j++)
        end += sprintf(end, j < 41 ? "%3d" : "%3d\n", j);
    for (int j = 1; j <= 40; j++)
        end += sprintf(end, j < 40 ? "%3d" : "%3d\n", (j + 16) % 40 + 1);
    for (int k = 0; k < 80; k++)
        end += sprintf(end, "%3d.", k);
    kr_problem p =
        load(f, scratch_file("ring.pua", contents), "partition=metis renumber=rcm type=float");
    kr_layout_info rows = kr_layout_describe(p.rows);
    p.rhs = move_to(f, KR_HOST, p.rhs);
    assert_int_equal(p.rhs.rows, rows.local_size);
    for (int i = 0; i < rows.local_size; i++)
        assert_true(array_at(p.rhs, i, 0) == rows.index[i] &&
                    array_at(p.rhs, i, 1) == 40 + rows.index[i]);
    kr_problem_destroy(&p);
}

static void takes_tiny_and_edgeless_matrices_and_refuses_the_rest(void **state)
{
    static const char *const files[] = {"0 0 0\n", "1 1 1\n1 1 1\n", "100 100 0\n"};
    const struct fixture *f = use(state);
    kr_problem p;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        p = load(f, scratch_file("a", files[i]), "partition=metis renumber=rcm");
        assert_int_equal(kr_layout_describe(p.rows).global_size, strtol(files[i], NULL, 10));
        kr_problem_destroy(&p);
    }
    assert_refused(f, kr_problem_load(f->context, scratch_file("a", "2 3 0\n"), "renumber=rcm", &p),
                   KR_ERROR_OPTION, "must be square");
    kr_layout *gaps = NULL;
    int64_t index = 5 + f->rank;
    assert_ok(f, kr_layout_from_indices(f->context, kr_view(&index, 1), NULL, &gaps));
    assert_refused(f, kr_vector_write(gaps, scratch_path("x"), kr_view(&(double){1}, 1)),
                   KR_ERROR_ARGUMENT, "without gaps");
    kr_layout_destroy(gaps);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_CPU(metis_cuts_little_and_rcm_narrows_the_band),
        ON_BOTH_BACKENDS(files_keep_the_order_of_the_user),
        ON_BOTH_BACKENDS(a_problems_own_right_hand_side_moves_with_its_rows),
        ON_CPU(takes_tiny_and_edgeless_matrices_and_refuses_the_rest)};
    return RUN_SUITE(tests, argc, argv);
}
