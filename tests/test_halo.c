/* The public halo exchange. */
#include "tests/entries.h"

#include <stdlib.h>
#include <string.h>

enum { SIZE = 53, LISTED = 40 };

/* Rank r lists rows of all ranks, its own too, with repeats; rank 2 lists nothing. */
static int draw_list(int rank, int *rows)
{
    uint64_t seed = (uint64_t)rank + 1;
    int count = rank == 2 ? 0 : LISTED;
    for (int k = 0; k < count; k++)
        rows[k] = random_below(SIZE, &seed);
    return count;
}

/* The owned values lie by columns, and the listed ones by rows. */
static void check_exchanges(const struct fixture *f, kr_halo *halo, kr_type type, int columns)
{
    set_case(text("%s, %d columns", kr_type_name(type), columns));
    bool integers = type == KR_INT32 || type == KR_INT64;
    struct reference x = reference_random(SIZE, columns, 1, type, 7);
    for (int k = 0; k < SIZE * columns && integers; k++)
        x.value[k] = k - 20;
    int rows[LISTED];
    int count = draw_list(f->rank, rows);
    kr_array owned = to_vectors(f, x, type);
    kr_array room = move_to(f, f->memory, host_array(f, type, columns, count));
    kr_array listed = kr_view_as(type, room.data, count, columns, columns, 1);
    assert_ok(f, kr_halo_update(halo, owned, listed));
    kr_array got = host_array(f, type, count, columns);
    assert_ok(f, kr_array_copy(f->context, listed, got));
    for (int k = 0; k < count * columns; k++)
        assert_true(array_at(got, k % count, k / count) ==
                    reference_at(x, rows[k % count], k / count));

    if (!integers) {
        int mentions[SIZE] = {0};
        for (int rank = 0; rank < f->ranks; rank++)
            for (int k = draw_list(rank, rows); k-- > 0;)
                mentions[rows[k]]++;
        for (int i = 0; i < SIZE; i++)
            for (int j = 0; j < columns; j++)
                reference_set(x, i, j, reference_at(x, i, j) * (1 + mentions[i]));
        assert_ok(f, kr_halo_add(halo, listed, owned));
        assert_vectors_are(f, owned, x);
    }
    kr_array_destroy(f->context, &got);
    kr_array_destroy(f->context, &room);
    kr_array_destroy(f->context, &owned);
    reference_destroy(&x);
}

static kr_halo *create(const struct fixture *f, struct numbering numbering)
{
    int rows[LISTED];
    int count = draw_list(f->rank, rows);
    kr_layout *layout = numbered_layout(f, numbering, SIZE);
    kr_array index = label_array(f, numbering, SIZE, rows, count);
    kr_halo *halo = NULL;
    assert_ok(f, kr_halo_create(layout, index, base_option(numbering), &halo));
    kr_array_destroy(f->context, &index);
    kr_layout_destroy(layout);
    return halo;
}

static void updates_and_adds_any_type(void **state)
{
    const struct fixture *f = use(state);
    for (int n = 0; n<NUMBERINGS; n += f->ranks> 1 ? 3 : 1) {
        kr_halo *halo = create(f, numberings[n]);
        for (kr_type type = KR_FLOAT; type <= KR_INT64; type++)
            check_exchanges(f, halo, type, 1 + 2 * (((int)type + n) % 2));
        kr_halo_destroy(halo);
    }
}

static void serves_host_and_device_arrays(void **state)
{
    const struct fixture *f = use(state);
    struct fixture on_host = *f;
    on_host.memory = KR_HOST;
    for (int made_on_host = 0; made_on_host < 2; made_on_host++) {
        kr_halo *halo = create(made_on_host ? &on_host : f, numberings[2]);
        check_exchanges(f, halo, KR_DOUBLE, 2);
        check_exchanges(&on_host, halo, KR_DOUBLE, 1);
        kr_halo_destroy(halo);
    }
}

static void refuses_faults_on_one_rank(void **state)
{
    const struct fixture *f = use(state);
    bool last = is_last_rank(f);
    kr_layout *layout = NULL;
    kr_halo *halo = NULL;
    int index[] = {0, last ? f->ranks : 0};
    assert_ok(f, kr_layout_contiguous(f->context, 1, &layout));
    assert_refused(f, kr_halo_create(layout, kr_view(index, 2), NULL, &halo), KR_ERROR_ARGUMENT,
                   text("index[1] is %d", f->ranks));
    assert_null(halo);
    assert_ok(f, kr_halo_create(layout, kr_view(index, 1), NULL, &halo));
    double x[4] = {f->rank + 3};
    kr_array owned = kr_view(x, 1);
    assert_refused(f, kr_halo_update(halo, owned, kr_view(x + 1, 1 + last)), KR_ERROR_ARGUMENT,
                   "listed has 2 rows, but the length of the halo's list is 1");
    assert_refused(f, kr_halo_add(halo, kr_view(x + !last, 1), owned), KR_ERROR_ARGUMENT,
                   "overlap");
    assert_refused(f, kr_halo_add(halo, kr_view(index, 1), kr_view(index + 1, 1)),
                   KR_ERROR_ARGUMENT, "only real or complex values");
    if (f->ranks > 1)
        assert_refused(f,
                       kr_halo_update(halo, kr_view_columns(x, 1, 1 + last, 1),
                                      kr_view_columns(x + 2, 1, 1 + last, 1)),
                       KR_ERROR_ARGUMENT, "differs between ranks");
    assert_ok(f, kr_halo_update(halo, owned, kr_view(x + 1, 1)));
    assert_true(x[1] == 3);
    kr_halo_destroy(halo);
    kr_layout_destroy(layout);
}

/* KRAIT_TEST_MESSAGES, if set, is the path that gpu_messages=auto must take under this MPI. */
static void says_how_messages_travel(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_random(SIZE, SIZE, 0.3, KR_DOUBLE, 1);
    const char *const choices[] = {"auto", "staged", "direct"};
    const char *automatic = getenv("KRAIT_TEST_MESSAGES");
    for (int i = 0; i < 3; i++) {
        struct fixture own = *f;
        const char *options = text("backend=%s gpu_messages=%s", f->backend, choices[i]);
        assert_false(kr_context_create(MPI_COMM_WORLD, options, &own.context));
        kr_problem p = to_problem(&own, a, KR_DOUBLE);
        kr_matrix *matrix = NULL;
        kr_status status =
            kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, NULL, &matrix);
        if (status == KR_OK) {
            const char *path = kr_matrix_describe(matrix).messages;
            automatic = automatic ? automatic : path;
            if (f->ranks == 1 || f->memory == KR_HOST)
                assert_string_equal(path, f->ranks == 1 ? "none" : "host");
            else
                assert_string_equal(path, i == 0 ? automatic : choices[i]);
            assert_matrix_is(&own, matrix, a);
        } else {
            assert_true(i == 2 && automatic && strcmp(automatic, "staged") == 0);
            assert_refused(&own, status, KR_ERROR_OPTION, "not CUDA-aware");
        }
        kr_matrix_destroy(matrix);
        kr_problem_destroy(&p);
        kr_context_destroy(own.context);
    }
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(updates_and_adds_any_type), ON_GPU(serves_host_and_device_arrays),
        ON_BOTH_BACKENDS(says_how_messages_travel), ON_CPU(refuses_faults_on_one_rank)};
    return RUN_SUITE(tests, argc, argv);
}
