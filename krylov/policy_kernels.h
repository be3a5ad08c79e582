/* Kernels that look at a matrix for the policy. */
#ifndef KR_POLICY_KERNELS_H
#define KR_POLICY_KERNELS_H

#include "base/formats/rows.h"
#include "base/formats/walk.h"

/* Fills x with values in (-1, 1) that depend only on the seed and the global row, each times the
 * root of its row's weight. */
struct fill_probe {
    int64_t first;
    uint64_t seed;
    const real *weight;
    scalar *x;
};
TYPED_KERNEL(fill_probe);

enum {
    SAMPLED_ROWS,
    POSITIVE_ROWS,
    NEGATIVE_ROWS,
    DOMINANT_ROWS,
    HEAVY_ROWS,
    HEAVY_BLOCK_ROWS,
    BRANCHING_ROWS,
    HUB_ENTRIES,
    SURVEY_COUNTS
};

/* Counts rows by the sign of their diagonal entry, and by whether it nearly or clearly outweighs
 * the rest, or the rest outside its block; those with over three entries; and the entries that lead
 * to a row longer than `hub`. Each item takes one row out of `stride`. */
struct survey_rows {
    struct rows rows;
    struct storage matrix;
    int64_t stride, hub;
    int block;
};
TYPED_KERNEL(survey_rows);

#ifdef TYPED_BODIES

BODY void fill_probe(const struct fill_probe *a, int64_t i)
{
    uint64_t bits = scramble(2 * (uint64_t)(a->first + i + 1) + a->seed);
    double size = sqrt((double)a->weight[i]) / INT32_MAX;
    a->x[i] = make_scalar(size * (int32_t)bits, size * (int32_t)(bits >> 32));
}
ITEM_SHAPE(fill_probe);

BODY void survey_rows(const struct survey_rows *a, struct span *span)
{
    double count[SURVEY_COUNTS] = {0};
    FOR_EACH (item, span) {
        const struct storage *m = &a->matrix;
        int64_t stored =
            item * a->stride + (int64_t)(scramble((uint64_t)item) % (uint64_t)a->stride);
        int64_t row = placed(m->place, stored);
        if (row_length(a->rows, row) > a->hub) {
            count[HUB_ENTRIES]++;
            continue;
        }
        scalar diagonal = ZERO;
        double rest = 0;
        double outside_block = 0;
        for (struct walk walk = begin_walk(m, m->layout, stored); walk.left > 0;) {
            struct row_term term = next_term(m, m->layout, &walk);
            if (!has_column(m, term.column) || is_zero(term.value))
                continue;
            count[HUB_ENTRIES] += row_length(a->rows, term.column) > a->hub;
            if (term.column / a->block != row / a->block)
                outside_block += magnitude(term.value);
            if (term.column == row)
                diagonal = term.value;
            else
                rest += magnitude(term.value);
        }
        count[DOMINANT_ROWS] += rest <= 1.5 * magnitude(diagonal);
        count[HEAVY_ROWS] += rest < 0.9 * magnitude(diagonal);
        count[HEAVY_BLOCK_ROWS] += outside_block < 0.9 * magnitude(diagonal);
        count[BRANCHING_ROWS] += row_length(a->rows, row) > 3;
        count[SAMPLED_ROWS]++;
        count[POSITIVE_ROWS] += real_part(diagonal) > 0;
        count[NEGATIVE_ROWS] += real_part(diagonal) < 0;
    }
    for (int i = 0; i < SURVEY_COUNTS; i++)
        contribute(span, i, real_number(count[i]));
}
SPAN_SHAPE(survey_rows);

#endif
#endif
