#include "survey.h"

#include "arrays.h"

#include <math.h>
#include <string.h>

/* A matrix equals an image of itself if the sums of their entries' 64-bit hashes agree. That needs
 * neither a transpose nor any traffic. */
enum image { ITSELF, TRANSPOSE, ADJOINT, NEGATED_TRANSPOSE, PATTERN, PATTERN_TRANSPOSE, IMAGES };

/* The finaliser of SplitMix64. */
static uint64_t mix(uint64_t bits)
{
    bits += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

static uint64_t mix_in(uint64_t hash, double part)
{
    uint64_t bits = 0;
    if (part != 0)
        memcpy(&bits, &part, sizeof bits);
    return mix(hash ^ bits);
}

static void hash_entry(uint64_t *sums, int64_t row, int64_t column, double complex value)
{
    uint64_t here = mix(mix((uint64_t)row) ^ (uint64_t)column);
    uint64_t mirror = mix(mix((uint64_t)column) ^ (uint64_t)row);
    sums[PATTERN] += here;
    sums[PATTERN_TRANSPOSE] += mirror;
    if (value == 0)
        return;
    sums[ITSELF] += mix_in(mix_in(here, creal(value)), cimag(value));
    sums[TRANSPOSE] += mix_in(mix_in(mirror, creal(value)), cimag(value));
    sums[ADJOINT] += mix_in(mix_in(mirror, creal(value)), -cimag(value));
    sums[NEGATED_TRANSPOSE] += mix_in(mix_in(mirror, -creal(value)), -cimag(value));
}

static const char *name_symmetry(const uint64_t *sums)
{
    if (sums[ITSELF] == sums[TRANSPOSE])
        return "symmetric";
    if (sums[ITSELF] == sums[ADJOINT])
        return "hermitian";
    if (sums[ITSELF] == sums[NEGATED_TRANSPOSE])
        return "skew-symmetric";
    return sums[PATTERN] == sums[PATTERN_TRANSPOSE] ? "pattern" : "none";
}

static void note(struct survey *survey, enum range range, double value)
{
    survey->least[range] = value < survey->least[range] ? value : survey->least[range];
    survey->most[range] = value > survey->most[range] ? value : survey->most[range];
}

static void survey_row(struct survey *survey, uint64_t *sums, const struct host_rows *rows,
                       int64_t i)
{
    const double rounding = 1e-14;
    int64_t row = rows->layout.first + i;
    int64_t begin = index_at(rows->start, i);
    int64_t end = index_at(rows->start, i + 1);
    double complex diagonal = 0;
    bool has_diagonal = false;
    double largest = 0;
    double others = 0;
    for (int64_t k = begin; k < end; k++) {
        int64_t column = index_at(rows->column, k);
        double complex value = value_at(rows->value, k);
        double size = cimag(value) == 0 ? fabs(creal(value)) : cabs(value);
        hash_entry(sums, row, column, value);
        note(survey, OFFSET, (double)(column - row));
        survey->count[STORED_ZEROS] += size == 0;
        survey->count[OFF_RANK_ENTRIES] += column < rows->columns.first ||
                                           column >= rows->columns.first + rows->columns.local_size;
        largest = size > largest ? size : largest;
        others += column == row ? 0 : size;
        diagonal = column == row ? value : diagonal;
        has_diagonal |= column == row;
    }
    note(survey, ROW_LENGTH, (double)(end - begin));
    if (largest > 0)
        note(survey, ROW_SCALE, largest);
    survey->count[EMPTY_ROWS] += begin == end;
    survey->count[MISSING_DIAGONAL] += !has_diagonal && row < rows->columns.global_size;
    survey->count[ZERO_DIAGONAL] += has_diagonal && diagonal == 0;
    survey->count[POSITIVE_DIAGONAL] += cimag(diagonal) == 0 && creal(diagonal) > 0;
    survey->count[NEGATIVE_DIAGONAL] += cimag(diagonal) == 0 && creal(diagonal) < 0;
    survey->count[DOMINANT_ROWS] += diagonal != 0 && cabs(diagonal) >= others * (1 - rounding);
}

struct survey survey_matrix(const struct host_rows *rows)
{
    struct survey survey = {.frobenius_norm = norm_of(rows->value)};
    uint64_t sums[IMAGES] = {0};
    for (int range = 0; range < RANGES; range++) {
        survey.least[range] = INFINITY;
        survey.most[range] = -INFINITY;
    }
    for (int64_t i = 0; i < rows->layout.local_size; i++)
        survey_row(&survey, sums, rows, i);
    MPI_Allreduce(MPI_IN_PLACE, sums, IMAGES, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, survey.count, COUNTS, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, survey.least, RANGES, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, survey.most, RANGES, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    for (int range = 0; range < RANGES; range++)
        if (survey.least[range] > survey.most[range])
            survey.least[range] = survey.most[range] = 0;
    survey.symmetry =
        rows->layout.global_size == rows->columns.global_size ? name_symmetry(sums) : "none";
    return survey;
}
