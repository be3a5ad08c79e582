/* Every file of the outside collections gives what its INDEX.tsv says. */
#include "tests/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_SIZE = 2048, MOST_FIELDS = 16 };

struct figures {
    double rows, columns, entries, squares, nonzero_diagonals, rhs_columns;
};

static struct figures measure(const struct fixture *f, const char *path, const char *rhs_path)
{
    kr_problem p;
    assert_ok(f, kr_problem_load(f->context, path, NULL, &p));
    kr_layout_info rows = kr_layout_describe(p.rows);
    const int64_t *start = p.row_start.data;
    const int32_t *column = p.column.data;
    double sums[3] = {(double)p.value.rows};
    for (int64_t i = 0; i < rows.local_size; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            double complex value = array_at(p.value, k, 0);
            assert_true(k == start[i] || column[k - 1] < column[k]);
            sums[1] += creal(value * conj(value));
            sums[2] += column[k] == rows.first + i && value != 0;
        }
    MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rhs_path)
        assert_ok(f, kr_vector_load(p.rows, rhs_path, &p.rhs));
    struct figures figures = {(double)rows.global_size,
                              (double)kr_layout_describe(p.columns).global_size,
                              sums[0],
                              sums[1],
                              sums[2],
                              (double)p.rhs.columns};
    kr_problem_destroy(&p);
    return figures;
}

/* Calls `check` with the fields of each file's line; on several ranks, of a share of the files. */
static void for_each_file(const struct fixture *f, const char *folder,
                          void (*check)(const struct fixture *, const char *path,
                                        const char **field))
{
    FILE *index = fopen(data_path(text("%s/INDEX.tsv", folder)), "r");
    assert_non_null(index);
    char line[LINE_SIZE];
    int count = 0;
    for (; fgets(line, sizeof line, index); count++) {
        const char *field[MOST_FIELDS];
        char *rest = line;
        for (int i = 0; i < MOST_FIELDS; i++)
            field[i] = rest ? strsep(&rest, "\t\n") : "";
        set_case(field[0]);
        if (count > 0 && count % (f->ranks * f->ranks) == 0)
            check(f, data_path(text("%s/%s", folder, field[0])), field);
    }
    fclose(index);
    assert_true(count > 1);
}

static void check_refused(const struct fixture *f, const char *path)
{
    kr_problem problem;
    assert_refused(f, kr_problem_load(f->context, path, NULL, &problem), KR_ERROR_FILE,
                   text("%s: line ", path));
}

static void check_application(const struct fixture *f, const char *path, const char **field)
{
    enum { ROWS = 1, ENTRIES, BAD_DIAGONALS = 6, RHS, NOTES = 13 };
    if (strstr(field[NOTES], "MALFORMED")) {
        check_refused(f, path);
        return;
    }
    struct figures got = measure(
        f, path, strstr(field[RHS], ".mtx") ? data_path(text("matrices/%s", field[RHS])) : NULL);
    assert_int_equal(got.rows, atoll(field[ROWS]));
    assert_int_equal(got.entries, atoll(field[ENTRIES]));
    assert_int_equal(got.rows - got.nonzero_diagonals, atoll(field[BAD_DIAGONALS]));
    assert_int_equal(got.rhs_columns, *field[RHS] != '\0');
}

static void check_form(const struct fixture *f, const char *path, const char **field)
{
    enum { VALID = 1, ROWS, COLUMNS, ENTRIES, NORM };
    if (strcmp(field[VALID], "yes") != 0) {
        check_refused(f, path);
        return;
    }
    struct figures got = measure(f, path, NULL);
    assert_int_equal(got.rows, atoll(field[ROWS]));
    assert_int_equal(got.columns, atoll(field[COLUMNS]));
    assert_int_equal(got.entries, atoll(field[ENTRIES]));
    assert_at_most(fabs(sqrt(got.squares) - atof(field[NORM])), 1e-14 * atof(field[NORM]));
}

static void reads_the_application_matrices(void **state)
{
    for_each_file(use(state), "matrices", check_application);
}

static void reads_the_matrix_market_forms(void **state)
{
    for_each_file(use(state), "matrix-market", check_form);
}

static void boeing_and_market_copies_agree(void **state)
{
    static const char *const copies[][2] = {{"sherman5.rua", "sherman5.mtx"},
                                            {"west0479.rua", "west0479.mtx"},
                                            {"young1c.rb", "young1c.mtx"}};
    const struct fixture *f = use(state);
    for (size_t i = 0; i < sizeof copies / sizeof *copies; i++) {
        kr_problem p[2];
        for (int j = 0; j < 2; j++)
            assert_ok(f,
                      kr_problem_load(f->context, data_path(text("matrices/%s.gz", copies[i][j])),
                                      NULL, &p[j]));
        assert_int_equal(p[0].value.rows, p[1].value.rows);
        assert_memory_equal(p[0].column.data, p[1].column.data,
                            (size_t)p[0].column.rows * sizeof(int32_t));
        for (int64_t k = 0; k < p[0].value.rows; k++)
            assert_true(array_at(p[0].value, k, 0) == array_at(p[1].value, k, 0));
        kr_problem_destroy(&p[0]);
        kr_problem_destroy(&p[1]);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_CPU(reads_the_application_matrices),
                                       ON_CPU(reads_the_matrix_market_forms),
                                       ON_CPU(boeing_and_market_copies_agree)};
    return RUN_SUITE(tests, argc, argv);
}
