/* The survey of a pattern: the lengths of all its rows, and the columns of a sample of them. */
#ifndef KR_PLAN_KERNELS_H
#define KR_PLAN_KERNELS_H

#include "base/formats/hdia_kernels.h"

enum { SAMPLES = 64, SAMPLED_LENGTH = 128, LARGEST_NOTICED = 8 };

struct sample {
    int32_t length;
    int32_t slice_diagonals; /* of the row's slice, counted up to the survey's most */
    uint32_t block_sizes;    /* bit s says that the row's block row is made of full s x s blocks */
    int32_t offset[SAMPLED_LENGTH];
};

/* A row is regular if it is no longer than the survey's limit. */
enum { REGULAR_SLOTS, IRREGULAR_ROWS, IRREGULAR_ENTRIES, SURVEY_SUMS };

struct survey {
    struct number sums[SURVEY_SUMS];
    int64_t longest_row, longest_regular_row;
    struct sample sample[SAMPLES];
};

/* The launch's sums are the survey's. An item is a slice. */
struct survey_lengths {
    struct rows rows;
    int64_t limit;
    struct survey *survey;
};
INDEX_KERNEL(survey_lengths);

/* Takes one row at random from each of `samples` equal ranges. The team is that of a slice. */
struct survey_sample {
    struct rows rows;
    int64_t samples, most_diagonals;
    struct survey *survey;
};
INDEX_KERNEL(survey_sample);

#ifdef INDEX_BODIES

BODY void survey_lengths(const struct survey_lengths *a, struct span *span)
{
    int64_t sums[SURVEY_SUMS] = {0};
    int64_t longest = 0;
    int64_t longest_regular = 0;
    FOR_EACH (slice, span) {
        int width = 0;
        FOR_TEAM (row, slice * SLICE, smaller((slice + 1) * SLICE, a->rows.count), team_in(span)) {
            int64_t length = row_length(a->rows, row);
            bool regular = length <= a->limit;
            longest = larger(longest, length);
            width = (int)larger(width, regular ? length : 0);
            sums[IRREGULAR_ROWS] += !regular;
            sums[IRREGULAR_ENTRIES] += regular ? 0 : length;
        }
        width = team_max(team_in(span), width);
        sums[REGULAR_SLOTS] += (int64_t)width * LANES;
        longest_regular = larger(longest_regular, width);
    }
    note_largest_of_all(&a->survey->longest_row, longest);
    note_largest_of_all(&a->survey->longest_regular_row, longest_regular);
    for (int i = 0; i < SURVEY_SUMS; i++) {
        struct number sum = {(double)sums[i], 0};
        contribute(span, i, sum);
    }
}
SPAN_SHAPE(survey_lengths);

/* Whether `size` rows have the same columns, in whole aligned runs. Long rows are judged by their
 * first entries. */
BODY bool is_block_row(struct rows rows, int64_t first, int size, struct team team)
{
    int64_t length = row_length(rows, first);
    for (int i = 1; i < size; i++)
        if (row_length(rows, first + i) != length)
            return false;
    if (length == 0 || length % size != 0)
        return false;
    const int32_t *column = rows.column + rows.start[first];
    int faults = 0;
    FOR_TEAM (k, 0, smaller(length, SAMPLED_LENGTH), team) {
        int in_block = (int)k % size;
        faults |= column[k] != column[k - in_block] / size * size + in_block;
        for (int i = 1; i < size; i++)
            faults |= column[i * length + k] != column[k];
    }
    return !team_max(team, faults);
}

BODY void survey_sample(const struct survey_sample *a, int64_t item, struct team team)
{
    struct rows rows = a->rows;
    struct sample *sample = a->survey->sample + item;
    int64_t first = rows.count * item / a->samples;
    int64_t range = rows.count * (item + 1) / a->samples - first;
    int64_t row = first + (int64_t)(scramble((uint64_t)item + 1) % (uint64_t)range);
    FOR_TEAM (k, 0, smaller(row_length(rows, row), SAMPLED_LENGTH), team)
        sample->offset[k] = (int32_t)(rows.column[rows.start[row] + k] - row);
    uint32_t block_sizes = 0;
    for (int size = 2; size <= LARGEST_NOTICED; size++)
        if (rows.count % size == 0 && rows.columns % size == 0 &&
            is_block_row(rows, row - row % size, size, team))
            block_sizes |= 1U << size;
    int64_t diagonals = merge_diagonals(rows, slice_of(row), team, a->most_diagonals, NULL, 0);
    if (team.lane == 0) {
        sample->length = (int32_t)row_length(rows, row);
        sample->slice_diagonals = (int32_t)diagonals;
        sample->block_sizes = block_sizes;
    }
}
TEAM_SHAPE(survey_sample);

#endif
#endif
