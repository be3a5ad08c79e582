#include "bench/survey/case.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double most_terms = 4e8;
static const double quick_seconds = 5e-3, slow_seconds = 0.5;

/* The same on every rank, by Fisher and Yates's shuffle. */
static int *random_order(int count)
{
    int *order = allocate(count, sizeof *order);
    unsigned short state[3] = {1, 2, 3};
    for (int i = 0; i < count; i++) {
        int other = (int)(nrand48(state) % (i + 1));
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

/* The CSR arrays of the matrix, in place of the problem's. */
static void replace_entries(kr_problem *problem, kr_matrix *matrix)
{
    int64_t entries = kr_matrix_describe(matrix).local_nonzeros;
    kr_array column = zero_vectors(problem->column.type, entries, 1);
    kr_array value = zero_vectors(problem->value.type, entries, 1);
    must(kr_matrix_get_csr(matrix, problem->row_start, column, value, NULL));
    release(problem->column);
    release(problem->value);
    problem->column = column;
    problem->value = value;
}

static void shuffle(kr_problem *problem)
{
    kr_layout_info rows = kr_layout_describe(problem->rows);
    int *order = random_order((int)rows.global_size);
    kr_array row_start = copy_to(KR_HOST, problem->row_start);
    kr_array column = copy_to(KR_HOST, problem->column);
    const int64_t *start = row_start.data;
    int *index = column.data;
    int *row = allocate(column.rows, sizeof *row);
#pragma omp parallel for
    for (int64_t i = 0; i < rows.local_size; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            row[k] = order[rows.first + i];
            index[k] = order[index[k]];
        }
    kr_matrix *shuffled = NULL;
    must(kr_matrix_from_triplets(problem->rows, problem->columns, kr_view(row, column.rows), column,
                                 problem->value, "format=csr", &shuffled));
    replace_entries(problem, shuffled);
    kr_matrix_destroy(shuffled);
    free(row);
    release(column);
    release(row_start);
    free(order);
}

kr_problem load_case(const char *name)
{
    const char *rest = strchrnul(name, ',');
    const char *type = "auto";
    for (kr_type known = KR_FLOAT; known <= KR_COMPLEX_DOUBLE; known++)
        if (strstr(rest, text(",%s", kr_type_name(known))) == rest)
            type = kr_type_name(known);
    kr_problem problem = load_problem(text("%.*s", (int)(rest - name), name), type);
    if (strstr(rest, ",shuffled"))
        shuffle(&problem);
    return problem;
}

char *solver_options_of(const char *name)
{
    const char *first = strchrnul(name, '=');
    while (*first && first > name && *first != ',')
        first--;
    char *options = allocate((int64_t)strlen(first) + 1, 1);
    for (size_t i = 0; first[i]; i++)
        options[i] = (char)(first[i] == ',' ? ' ' : first[i]);
    return options;
}

bool is_worth_squaring(const kr_problem *problem)
{
    kr_array row_start = copy_to(KR_HOST, problem->row_start);
    const int64_t *start = row_start.data;
    double terms = 0; /* exact for a symmetric pattern */
    for (int64_t i = 0; i + 1 < row_start.rows; i++)
        terms += pow((double)(start[i + 1] - start[i]), 2);
    release(row_start);
    MPI_Allreduce(MPI_IN_PLACE, &terms, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return terms <= most_terms;
}

double brief_seconds(work *call, void *argument)
{
    double seconds = wall_time(call, argument, 1);
    if (seconds < slow_seconds || bench.memory == KR_DEVICE)
        seconds = fmin(seconds, wall_time(call, argument, 1));
    return seconds > quick_seconds ? seconds : median_seconds(wall_time, call, argument);
}

void record(const char *name, const char *quantity, double value)
{
    say("%s %s %.9g\n", name, quantity, value);
}
