/* Matrix files in every form, as people have them, and malformed. */
#include "tests/reference.h"
#include "tests/scratch.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BANNER(words) "%%MatrixMarket matrix " words "\n"
#define REAL_GENERAL BANNER("coordinate real general")
#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* A Harwell-Boeing file of [1 0 -.5; 0 2 0; .0015 0 3], less its last part. */
#define BOEING(rhs_lines, formats)                                                                 \
    "A title\n 4 1 1 2 " rhs_lines "\nRUA  3 3 5 0\n(4I1) (5I1) " formats "\n"
#define BOEING_PATTERN "1346\n13213\n"
#define BOEING_VALUES " .10E+01 .15E-02 .20E+01\n-.50E+00 .30E+01\n"

enum { N = 3 };

struct sample {
    const char *name, *contents;
    double complex wanted[N][N]; /* zeros are not stored */
};

static void check_file(const struct fixture *f, const char *path, struct reference wanted)
{
    kr_problem problem;
    kr_matrix *matrix = NULL;
    assert_ok(f, kr_problem_load(f->context, path, NULL, &problem));
    assert_int_equal(problem.memory, f->memory);
    assert_ok(f, kr_matrix_from_csr(problem.rows, problem.columns, problem.row_start,
                                    problem.column, problem.value, "format=csr", &matrix));
    assert_int_equal(problem.value.rows, kr_matrix_describe(matrix).local_nonzeros);
    assert_matrix_equal(f, matrix, wanted, 0);
    kr_matrix_destroy(matrix);
    kr_problem_destroy(&problem);
}

static void check_sample(const struct fixture *f, const struct sample *sample)
{
    set_case(sample->name);
    struct reference wanted = reference_create(N, N);
    for (int k = 0; k < N * N; k++)
        if (sample->wanted[k / N][k % N] != 0)
            reference_set(wanted, k / N, k % N, sample->wanted[k / N][k % N]);
    check_file(f, scratch_file("sample", sample->contents), wanted);
    reference_destroy(&wanted);
}

static void check_refusal(const struct fixture *f, const char *path, const char *options,
                          kr_status status, const char *words)
{
    kr_problem problem;
    set_case(words);
    assert_refused(f, kr_problem_load(f->context, path, options, &problem), status, words);
    assert_non_null(strstr(kr_error(f->context), path));
    assert_null(problem.rows);
}

/* ---- Good files ---- */

static void reads_every_form(void **state)
{
    /* clang-format off */
    static const struct sample samples[] = {
        {"pattern", BANNER("coordinate pattern symmetric") "3 3 2\n2 1\n3 3\n", {{0, 1}, {1}, {0, 0, 1}}},
        {"upper triangle", BANNER("coordinate integer symmetric") "3 3 2\n1 3 7\n2 2 -4\n", {{0, 0, 7}, {0, -4}, {7}}},
        {"skew", BANNER("coordinate complex skew-symmetric") "3 3 1\n3 1 1 2\n", {{0, 0, -1 - 2 * I}, {0}, {1 + 2 * I}}},
        {"hermitian", BANNER("coordinate complex hermitian") "3 3 2\n3 1 1 2\n2 2 5 0\n", {{0, 0, 1 - 2 * I}, {0, 5}, {1 + 2 * I}}},
        {"complex symmetric", BANNER("coordinate complex symmetric") "3 3 1\n3 1 1 2\n", {{0, 0, 1 + 2 * I}, {0}, {1 + 2 * I}}},
        {"array", BANNER("array real general") "3 3\n1\n2\n3\n4\n5\n6\n7\n8\n9\n", {{1, 4, 7}, {2, 5, 8}, {3, 6, 9}}},
        {"symmetric array", BANNER("array integer symmetric") "3 3\n1\n2\n3\n4\n5\n6\n", {{1, 2, 3}, {2, 4, 5}, {3, 5, 6}}},
        {"skew array", BANNER("array real skew-symmetric") "3 3\n1\n2\n3\n", {{0, -1, -2}, {1, 0, -3}, {2, 3}}},
        {"hermitian array", BANNER("array complex hermitian") "3 3\n1 0\n0 2\n3 0\n4 0\n5 0\n6 0\n", {{1, -2 * I, 3}, {2 * I, 4, 5}, {3, 5, 6}}},
        {"no entries", REAL_GENERAL "3 3 0\n", {{0}}},
        {"no banner, diagonal", "3 3 1\n2 2 1 -1\n", {{0}, {0, 1 - I}}},
        {"RSA", "\n3 1 1 1\nrsa 3 3 2 0\n(4I2) (2I2) (2F4.1)\n 1 3 3 3\n 1 3\n 1.5 2.5\n", {{1.5, 0, 2.5}, {0}, {2.5}}},
        {"RZA", "%\n3 1 1 1\nRZA 3 3 1\n(4I2) (2I2) (2F4.1)\n 1 2 2 2\n 2\n 1.5\n", {{0, -1.5}, {1.5}}},
        {"CHA", "1 1 1\n3 1 1 2\nCHA 3 3 1\n(4I2) (2I2) (F4.1)\n 1 2 2 2\n 2\n 1.5\n-2.0\n", {{0, 1.5 + 2 * I}, {1.5 - 2 * I}}},
        {"PUA", "P\n2 1 1 0\nPUA 3 3 2\n(4I2) (2I2)\n 1 1 2 3\n 3 1\n", {{0, 0, 1}, {0}, {0, 1}}},
        {"IUA", "I\n3 1 1 1\niua 3 3 2\n(4I2) (2I2) (2I2)\n 1 1 2 3\n 3 1\n-712\n", {{0, 0, 12}, {0}, {0, -7}}},
    };
    /* clang-format on */
    const struct fixture *f = use(state);
    for (size_t i = 0; i < LENGTH(samples); i++)
        check_sample(f, &samples[i]);
}

static void reads_every_spelling(void **state)
{
    static const char *const spellings[] = {
        REAL_GENERAL "3 3 5\n1 1 1\n3 1 .0015\n2 2 2\n1 3 -0.5\n3 3 3\n",
        "\xEF\xBB\xBF%%MATRIXMARKET Matrix COORDINATE Real General\r\n3 3 5\r\n1 1 1\r\n"
        "3 1 .0015\r\n2 2 2\r\n1 3 -0.5\r\n3 3 3",
        "\n %MatrixMarket\tmatrix coordinate double general\n%\n\n\t3\t3 5 \n\n+1 1 +1\n % note\n"
        "3\t1\t1.5D-03\n# note\n 2 2 2.  % note\n1 3 -.5\n3 3 30d-1\n\n%\n",
        "3 3 5\n1 1 1\n3 1 .0015\n2 2 2\n1 3 -0.5\n3 3 3\n",
        REAL_GENERAL "3 3 7\n3 3 1\n1 3 -0.5\n2 2 2\n3.0e+00 1.0 .0015\n3 3 4\n1 1 1\n3 3 -2\n",
        BOEING("0", "(3E8.2)") BOEING_PATTERN BOEING_VALUES,
        BOEING("", "(3d8.2)\r") "1346\r\n13213\r\n\r\n .10D 01 .15d-02 .20D+01  CARD 7\r\n-.5+000  "
                                "     3.",
        BOEING("0", "(1P,5F6.3)") BOEING_PATTERN " 10000    15 2.0E0  -5.0 30.00\n",
        BOEING("0", "(1P3(1X,ES7.1E1))") BOEING_PATTERN
        "  1.0E+0  1.5E-3  2.0E+0\n -5.0E-1  3.0E+0\n",
        BOEING("0", "(3E9.1)") BOEING_PATTERN " 1.0E+00 1.5E-03 2.0E+00\n-5.0E-01 3.0E+00",
    };
    const struct fixture *f = use(state);
    for (size_t i = 0; i < LENGTH(spellings); i++)
        check_sample(f, &(struct sample){text("spelling %zu", i),
                                         spellings[i],
                                         {{1, 0, -0.5}, {0, 2}, {0.0015, 0, 3}}});
}

static void reads_the_right_hand_sides_of_a_boeing_file(void **state)
{
    static const char *const files[] = {
        BOEING("2", "(3E8.2) (4F3.0)") "F 2 0\n" BOEING_PATTERN BOEING_VALUES
                                       " 1. 0. 3. 0.\n 5. 0.\n",
        BOEING("4",
               "(3E8.2) (6F3.0)") "FGX 2\n" BOEING_PATTERN BOEING_VALUES
                                  " 1. 0. 3. 0. 5. 0.\n 9. 9. 9. 9. 9. 9.\n 9. 9. 9. 9. 9. 9.\n",
        BOEING("3", "(3E8.2) (4F3.0)") "M 2 3\n" BOEING_PATTERN BOEING_VALUES
                                       "134\n132\n 1. 3. 5.\n"};
    const struct fixture *f = use(state);
    struct reference wanted = reference_from(N, 2, (double[]){1, 0, 0, 5, 3, 0});
    for (size_t i = 0; i < LENGTH(files); i++) {
        kr_problem problem;
        assert_ok(f, kr_problem_load(f->context, scratch_file("a.rua", files[i]),
                                     "type=complex_float", &problem));
        assert_int_equal(problem.rhs.type, KR_COMPLEX_FLOAT);
        assert_int_equal(problem.rhs.columns, 2);
        problem.rhs = move_to(f, KR_HOST, problem.rhs);
        int first = (int)kr_layout_describe(problem.rows).first;
        for (int k = 0; k < 2 * problem.rhs.rows; k++)
            assert_true(array_at(problem.rhs, k / 2, k % 2) ==
                        reference_at(wanted, first + k / 2, k % 2));
        kr_problem_destroy(&problem);
    }
    reference_destroy(&wanted);
}

/* Several buffers long, in a scrambled order, with comments and duplicates. Most entries belong to
 * the last rank. Returns the number of lines. */
static int write_long_file(char *contents, struct reference a, int extra)
{
    enum { ENTRIES = 150000 };
    int lines = 2;
    contents += sprintf(contents, "%s%d %d %d\n", BANNER("coordinate real symmetric"), a.rows,
                        a.rows, ENTRIES);
    uint64_t seed = 1;
    for (int k = 0; k < ENTRIES + extra; k++, lines++) {
        int row = (int)(a.rows * (0.9 + 0.1 * creal(random_value(KR_DOUBLE, &seed))));
        int column = k * 31 % (row + 1);
        double value = 1 + k % 64 / 64.0;
        reference_set(a, row, column, reference_at(a, row, column) + value);
        reference_set(a, column, row, reference_at(a, row, column));
        contents += sprintf(contents, "%s%d %d %.16e\n", k % 1000 ? "" : "% a note\n", row + 1,
                            column + 1, value);
        lines += k % 1000 == 0;
    }
    return lines;
}

static void reads_a_long_file_on_several_threads(void **state)
{
    struct fixture f = *use(state);
    const char *options = text("backend=%s threads=%d", f.backend, f.ranks == 1 ? 3 : 1);
    assert_int_equal(kr_context_create(MPI_COMM_WORLD, options, &f.context), KR_OK);
    char *contents = malloc(6 << 20);
    struct reference a = reference_create(400, 400);
    write_long_file(contents, a, 0);
    check_file(&f, scratch_file("long.mtx", contents), a);
    int lines = write_long_file(contents, a, 1);
    check_refusal(&f, scratch_file("long.mtx", contents), NULL, KR_ERROR_FILE,
                  text("line %d: there are more entries", lines));
    *strrchr(contents, 'e') = 'x';
    check_refusal(&f, scratch_file("long.mtx", contents), NULL, KR_ERROR_FILE,
                  text("line %d: '1.", lines));
    memset(strchr(contents, '\n') + 1, ' ', 4 << 20);
    check_refusal(&f, scratch_file("long.mtx", contents), NULL, KR_ERROR_FILE,
                  "line 2: the line is longer than the limit");
    reference_destroy(&a);
    free(contents);
    kr_context_destroy(f.context);
}

static void reads_gzip_and_pipes(void **state)
{
    static const char contents[] = BOEING("0", "(3E8.2)") BOEING_PATTERN BOEING_VALUES;
    const struct fixture *f = use(state);
    struct reference wanted = reference_from(N, N, (double[]){1, 0, -0.5, 0, 2, 0, 0.0015, 0, 3});
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], contents, strlen(contents)), strlen(contents));
    close(ends[1]);
    check_file(f, text("/dev/fd/%d", ends[0]), wanted);
    close(ends[0]);

    assert_ok(f, kr_file_write(f->context, scratch_path("a.gz"), contents));
    check_file(f, scratch_path("a.gz"), wanted);
    const char *path = scratch_path("a.gz");
    struct stat status;
    if (f->rank == 0)
        assert_true(stat(path, &status) == 0 && truncate(path, status.st_size - 5) == 0);
    check_refusal(f, path, NULL, KR_ERROR_FILE, "the gzip data is truncated");
    reference_destroy(&wanted);
}

/* ---- Bad files ---- */

/* With the traps of a host that stops at any invalid operation. */
static void names_the_line_and_the_cause(void **state)
{
    static const char *const faults[][2] = {
        {"", "line 1: the file is empty"},
        {"<html>\n", "line 1: '<html>' is not a %%MatrixMarket banner"},
        {"\x1B[2J\xFF\n", "line 1: '\\x1B[2J\\xFF' is not"},
        {"1 1 1\r1 1 1\r", "line 1: the lines end in a carriage return alone"},
        {"%%MatrixMarkit matrix array real general\n1 1\n1\n", "line 1: the banner starts with"},
        {BANNER("coordinate real") "1 1 0\n", "line 1: the banner has '' where"},
        {BANNER("array pattern general") "1 1\n", "line 1: a pattern can be neither"},
        {REAL_GENERAL "%\n", "line 2: the file ends before its size line"},
        {REAL_GENERAL "2 2\n1 1 1\n", "line 2: expected a size line"},
        {REAL_GENERAL "2 -2 0\n", "line 2: a size is negative"},
        {REAL_GENERAL "2 2 99999999999999999999\n", "line 2: expected a size line"},
        {REAL_GENERAL "2 2 5000000\n1 1 1\n", "line 2: 5000000 entries are declared, more than"},
        {BANNER("array real general") "4294967296 4294967296\n1\n", "more than the file can hold"},
        {REAL_GENERAL "2 2 2\n1 1 1\n", "line 3: the file ends after 1 of the 2 entries"},
        {REAL_GENERAL "2 2 2\n1 1 1\n2 2", "line 4: expected a row and a column, then one value"},
        {REAL_GENERAL "2 2 1\n1 1 1\n%\n2 2 1\n", "line 5: there are more entries than the 1"},
        {REAL_GENERAL "2 2 1\n1 1 1 0\n", "line 3: expected a row and a column, then one value"},
        {REAL_GENERAL "2 2 2\n0 1 1\nx\n",
         "line 3: entry (0, 1) is outside the 2 x 2 matrix; indices count from 1"},
        {REAL_GENERAL "2 2 1\n\n1 3 1\n", "line 4: entry (1, 3) is outside"},
        {REAL_GENERAL "2 2 1\n1.5 1 1\n", "line 3: the index '1.5' is not a whole number"},
        {REAL_GENERAL "2 2 1\n1 1 1,5\n", "line 3: '1,5' has a comma"},
        {REAL_GENERAL "2 2 1\n1 1 NaN\n", "line 3: 'NaN' is not a finite number"},
        {REAL_GENERAL "2 2 1\n1 1 1e999\n", "line 3: a value is too large for double precision"},
        {REAL_GENERAL "2 2 2\n2 1 1e308\n2 1 1e308\n", "the duplicate entries in row 2 overflows"},
        {BANNER("coordinate real symmetric") "3 2 0\n",
         "line 2: a symmetric matrix must be square"},
        {BANNER("coordinate real symmetric") "2 2 2\n2 1 1\n1 2 1\n",
         "line 4: the matrix is declared symmetric, but both triangles are stored (the other on "
         "line 3)"},
        {BANNER("coordinate real skew-symmetric") "2 2 1\n2 2 1\n",
         "line 3: the diagonal of a skew"},
        {BANNER("coordinate complex hermitian") "2 2 1\n2 2 1 1\n",
         "line 3: the diagonal of a Hermitian"},
        {"2 2 2\n1 1 1\n2 1 1\n", "line 1: the file has no banner and holds one triangle only"},
        {"T\n4 1 1 2\nRSE 3 3 5 9\n", "line 3: type RSE is a list of element matrices"},
        {"T\n4 1 1 2\nRUA 3 3 5\n", "line 3: the file ends inside its Harwell-Boeing header"},
        {BOEING("0", ""), "line 4: expected a Fortran format"},
        {BOEING("0", "(3A8)"), "line 4: the Fortran format '(3A8)'"},
        {BOEING("0", "(3E8.2)") "1326\n", "line 5: column pointer 3 is 2"},
        {BOEING("0", "(3E8.2)") "1345\n", "line 5: column pointer 4 is 5"},
        {BOEING("0", "(3E8.2)") "1346\n13413\n" BOEING_VALUES, "line 6: entry (4, 2) is outside"},
        {BOEING("0", "(3E8.2)") BOEING_PATTERN, "line 6: the file ends after 0 values"},
        {BOEING("0", "(3E8.2)") BOEING_PATTERN "1. 2. 3.\n", "line 7: columns 1 to 8 should hold"},
        {BOEING("0", "(3E8.2)") BOEING_PATTERN " .10E+01 .15E-02 .20E+01\n-.50E+00 .30E+0",
         "line 8: the file ends before column 16"},
        {BOEING("0", "(3E8.2)") BOEING_PATTERN " ,10E+01\n", "write decimals with a point"},
        {BOEING("0", "(3E8.2)") BOEING_PATTERN BOEING_VALUES "1.\n", "line 9: there is more data"},
    };
    const struct fixture *f = use(state);
    for (size_t i = 0; i < LENGTH(faults); i++) {
        const char *path = scratch_file("bad", faults[i][0]);
        feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
        check_refusal(f, path, NULL, KR_ERROR_FILE, faults[i][1]);
        fedisableexcept(FE_ALL_EXCEPT);
    }
    check_refusal(f, "/proc/self/exe", NULL, KR_ERROR_FILE, "not plain or gzipped text");
    check_refusal(f, scratch_path("absent.mtx"), NULL, KR_ERROR_FILE, "No such file");
    check_refusal(f, scratch_path("."), NULL, KR_ERROR_FILE, "Is a directory");
}

static void refuses_what_the_type_or_the_memory_cannot_hold(void **state)
{
    const struct fixture *f = use(state);
    check_refusal(f, scratch_file("a", "1 1 1\n1 1 1 1\n"), "type=double", KR_ERROR_FILE,
                  "the values are complex");
    check_refusal(f, scratch_file("a", "1 1 1\n1 1 1e39\n"), "type=float", KR_ERROR_FILE,
                  "line 2: a value is too large for single precision");
    check_refusal(f, scratch_file("a", "1 1 2\n1 1 3e38\n1 1 3e38\n"), "type=float", KR_ERROR_FILE,
                  "overflows");
    check_refusal(f, scratch_file("a", REAL_GENERAL "900000000000000000 1 1\n1 1 1\n"), NULL,
                  KR_ERROR_MEMORY, "whose header declares 900000000000000000 x 1");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(reads_every_form),
        ON_CPU(reads_every_spelling),
        ON_BOTH_BACKENDS(reads_the_right_hand_sides_of_a_boeing_file),
        ON_CPU(reads_a_long_file_on_several_threads),
        ON_CPU(reads_gzip_and_pipes),
        ON_CPU(names_the_line_and_the_cause),
        ON_CPU(refuses_what_the_type_or_the_memory_cannot_hold)};
    return RUN_SUITE(tests, argc, argv);
}
