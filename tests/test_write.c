/* Vectors in files, matrices written and read back, and output that is whole or absent. */
#include "tests/reference.h"
#include "tests/scratch.h"

#include <dirent.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_vectors_equal(const struct fixture *f, kr_array vectors, struct reference wanted)
{
    struct reference got = from_vectors(f, vectors);
    assert_int_equal(got.columns, wanted.columns);
    assert_at_most(reference_distance(got, wanted), 0);
    reference_destroy(&got);
}

static void vectors_read_back_exactly(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[t];
        struct reference x = reference_random(t == 1 ? 20000 : 9, 2, 1, type, 1);
        kr_layout *rows = test_layout(f, x.rows);
        kr_array written = to_vectors(f, x, type);
        kr_array read;
        assert_ok(f, kr_array_create(f->context, f->memory, type, 2, written.rows, &read));
        kr_array by_rows = kr_view_as(type, read.data, written.rows, 2, 2, 1);
        const char *name = t % 2 ? "x.mtx" : "x.mtx.gz";
        assert_ok(f, kr_vector_write(rows, scratch_path(name), written));
        assert_ok(f, kr_vector_read(rows, scratch_path(name), by_rows));
        assert_ok(f, kr_vector_write(rows, scratch_path(name), by_rows));
        assert_ok(f, kr_vector_read(rows, scratch_path(name), written));
        assert_vectors_equal(f, written, x);
        kr_array_destroy(f->context, &read);
        kr_array_destroy(f->context, &written);
        kr_layout_destroy(rows);
        reference_destroy(&x);
    }
}

static void matrices_read_back_exactly(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[t];
        struct reference a = reference_random(t == 1 ? 300 : 40, 70, t == 1 ? 0.5 : 0.02, type, 2);
        kr_matrix *matrix = to_matrix(f, a, type, "format=hll");
        assert_ok(f, kr_matrix_write(matrix, scratch_path("a.mtx")));
        kr_matrix_destroy(matrix);
        kr_problem p;
        assert_ok(f, kr_problem_load(f->context, scratch_path("a.mtx"),
                                     text("type=%s", kr_type_name(type)), &p));
        assert_ok(f, kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, NULL,
                                        &matrix));
        assert_matrix_equal(f, matrix, a, 0);
        kr_matrix_destroy(matrix);
        kr_problem_destroy(&p);
        reference_destroy(&a);
    }
}

static void reads_vectors_in_every_form(void **state)
{
    static const char *const forms[] = {
        "%%MatrixMarket matrix array real general\n3 1\n3\n0\n-1.5\n",
        "%%MatrixMarket matrix array complex general\n3 1\n3 0\n0 0\n-1.5 0\n",
        "%%MatrixMarket matrix coordinate real general\n3 1 3\n3 1 -1.5\n1 1 1\n1 1 2\n",
        "%%MatrixMarket vector coordinate real general\n3 2\n3 -1.5\n1 3\n",
        "3 1\n3\n0\n-1.5\n",
        "b\nrhsrd case 1   r 3 1 3\n(2F4.1)\n 3.0 0.0\n-1.5\n",
        "complex\nrhsrs          c 3 1 2\n(2I2) (2I2) (4F4.1)\n 1 3\n 1 3\n 3.0 0.0-1.5 0.0\n",
        "\xEF\xBB\xBF# b\r\n3\r\n\r\n0.\r\n-.15D+01",
        "b\n3 1 1 1\nrra 3 1 2 0\n(2I2) (2I2) (2F4.1)\n 1 3\n 1 3\n 3.0-1.5\n"};
    const struct fixture *f = use(state);
    struct reference wanted = reference_from(3, 1, (double[]){3, 0, -1.5});
    kr_layout *rows = test_layout(f, 3);
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        set_case(forms[i]);
        kr_array x;
        assert_ok(f, kr_vector_load(rows, scratch_file("b", forms[i]), &x));
        assert_int_equal(x.type, strstr(forms[i], "complex") ? KR_COMPLEX_DOUBLE : KR_DOUBLE);
        assert_vectors_equal(f, x, wanted);
        kr_array_destroy(f->context, &x);
    }
    kr_layout_destroy(rows);
    reference_destroy(&wanted);
}

static void a_refused_read_leaves_the_vector_alone(void **state)
{
    static const char *const faults[][2] = {
        {"1\n2\n", "line 2: the file ends after 2 of the 3 entries"},
        {"3\n1\n2\n3\n", "line 4: there are more entries than the 3"},
        {"1,5\n2,5\n3,5\n", "line 1: '1,5' has a comma"},
        {"1.0 0.5\n2.0 0.5\n3.0 0.5\n", "line 1: '1.0 0.5' is not"},
        {"2 1\n1\n2\n", "line 1: the file is 2 x 1, but vectors of 3 rows are needed"},
        {"3 2\n1\n2\n3\n4\n5\n6\n", "has 2 columns, but vector has 1"},
        {"3 1\n1 1\n2 1\n3 1\n", "the values are complex"}};
    const struct fixture *f = use(state);
    struct reference before = reference_from(3, 1, (double[]){7, 8, 9});
    kr_layout *rows = test_layout(f, 3);
    kr_array x = to_vectors(f, before, KR_DOUBLE);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        assert_refused(f, kr_vector_read(rows, scratch_file("b", faults[i][0]), x), KR_ERROR_FILE,
                       faults[i][1]);
    assert_vectors_equal(f, x, before);

    const char *path = scratch_path("b");
    kr_array indices = kr_view_as(KR_INT64, x.data, x.rows, 1, 1, x.rows);
    assert_refused(f, kr_vector_read(rows, f->rank ? path : NULL, x), KR_ERROR_ARGUMENT,
                   "path is NULL");
    assert_refused(f, kr_vector_write(rows, NULL, x), KR_ERROR_ARGUMENT, "path is NULL");
    assert_refused(f, kr_vector_load(rows, path, NULL), KR_ERROR_ARGUMENT, "vector is NULL");
    assert_refused(f, kr_vector_write(rows, path, indices), KR_ERROR_ARGUMENT, "real or complex");
    assert_refused(f, kr_vector_read(rows, path, kr_view((double[4]){0}, 4)), KR_ERROR_ARGUMENT,
                   "4 rows");
    assert_refused(f, kr_file_write(f->context, path, NULL), KR_ERROR_ARGUMENT, "text is NULL");
    assert_int_equal(kr_matrix_write(NULL, path), KR_ERROR_ARGUMENT);
    kr_array_destroy(f->context, &x);
    kr_layout_destroy(rows);
    reference_destroy(&before);
}

static int count_temporary_files(void)
{
    DIR *folder = opendir(scratch_path("."));
    assert_non_null(folder);
    int count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += strstr(entry->d_name, ".tmp") != NULL;
    if (folder)
        closedir(folder);
    MPI_Barrier(MPI_COMM_WORLD);
    return count;
}

/* A limit on the size of files stands in for a full disk. */
static void a_failed_write_keeps_the_old_file(void **state)
{
    const struct fixture *f = use(state);
    struct reference values = reference_random(9000, 1, 1, KR_DOUBLE, 3);
    kr_layout *rows = test_layout(f, values.rows);
    kr_array x = to_vectors(f, values, KR_DOUBLE);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    const char *path = scratch_file("x.mtx", "old");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){50000, usual.rlim_max});
    kr_status status = kr_vector_write(rows, path, x);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_refused(f, status, KR_ERROR_FILE, "x.mtx: File too large");
    assert_string_equal(file_contents(path), "old");
    assert_int_equal(count_temporary_files(), 0);
    assert_refused(f, kr_vector_write(rows, scratch_path("no/x"), x), KR_ERROR_FILE,
                   "No such file");
    kr_array_destroy(f->context, &x);
    kr_layout_destroy(rows);
    reference_destroy(&values);
}

static void a_check_changes_nothing(void **state)
{
    const struct fixture *f = use(state);
    assert_ok(f, kr_file_check(f->context, scratch_file("kept", "old")));
    assert_string_equal(file_contents(scratch_path("kept")), "old");
    assert_ok(f, kr_file_check(f->context, scratch_path("new")));
    assert_int_not_equal(access(scratch_path("new"), F_OK), 0);
    assert_int_equal(count_temporary_files(), 0);
    assert_refused(f, kr_file_check(f->context, scratch_path("no/x")), KR_ERROR_FILE,
                   "No such file");
    assert_refused(f, kr_file_check(f->context, scratch_path("kept/x")), KR_ERROR_FILE,
                   "Not a directory");
    assert_refused(f, kr_file_check(f->context, scratch_path(".")), KR_ERROR_FILE,
                   "Is a directory");
    assert_refused(f, kr_file_check(f->context, ""), KR_ERROR_FILE, "cannot write");
}

static void a_write_follows_a_link_and_keeps_the_mode(void **state)
{
    const struct fixture *f = use(state);
    const char *target = scratch_file("target", "old");
    const char *link = scratch_path("link");
    if (f->rank == 0)
        assert_true(chmod(target, 0640) == 0 && symlink("target", link) == 0);
    assert_ok(f, kr_file_write(f->context, link, "new"));
    struct stat status;
    assert_true(stat(target, &status) == 0 && (status.st_mode & 0777) == 0640);
    assert_string_equal(file_contents(target), "new");
    const char *dangling = scratch_path("dangling");
    if (f->rank == 0)
        assert_int_equal(symlink("not yet", dangling), 0);
    assert_ok(f, kr_file_write(f->context, dangling, "first"));
    assert_string_equal(file_contents(scratch_path("not yet")), "first");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(vectors_read_back_exactly),
                                       ON_BOTH_BACKENDS(matrices_read_back_exactly),
                                       ON_CPU(reads_vectors_in_every_form),
                                       ON_BOTH_BACKENDS(a_refused_read_leaves_the_vector_alone),
                                       ON_CPU(a_failed_write_keeps_the_old_file),
                                       ON_CPU(a_check_changes_nothing),
                                       ON_CPU(a_write_follows_a_link_and_keeps_the_mode)};
    return RUN_SUITE(tests, argc, argv);
}
