#ifndef KR_MULTIPLY_BSR_KERNELS_H
#define KR_MULTIPLY_BSR_KERNELS_H

#include "base/formats/product.h"

/* Moves the values and one index for each block, and the vectors. An item is a row of the matrix,
 * whose team shares the blocks. */
struct bsr_multiply {
    struct product product;
    struct storage matrix;
};
TYPED_KERNEL(bsr_multiply);

#ifdef TYPED_BODIES

enum { LARGEST_SPECIALISED = 8, STRIP_VALUES = BATCH == 1 ? 1 : 96 / sizeof(scalar) };

/* This thread's part of a row of A x, for a constant `size`. It loads whole rows of blocks, up to
 * about STRIP_VALUES values, before it uses the first. */
BODY scalar sum_small_blocks(const struct bsr_multiply *a, int64_t row, struct team team, int size)
{
    enum { MOST_AHEAD = 4 };
    const struct storage *m = &a->matrix;
    const int ahead = (int)larger(1, smaller(MOST_AHEAD, STRIP_VALUES / size));
    uint32_t block_row = (uint32_t)row / (uint32_t)size;
    const scalar *strip = m->value + (row - (int64_t)block_row * size) * m->bsr.row_step;
    int64_t end = m->bsr.start[block_row + 1];
    scalar sum = ZERO;
    for (int64_t k = m->bsr.start[block_row] + team.lane; k < end;
         k += (int64_t)ahead * team.size) {
        int32_t column[MOST_AHEAD];
        scalar entry[MOST_AHEAD][LARGEST_SPECIALISED];
        UNROLL
        for (int64_t b = 0; b < ahead; b++) {
            int64_t at = k + b * team.size;
            column[b] = b == 0 || at < end ? column_at(m->column, at) * size : -1;
            UNROLL
            for (int64_t j = 0; j < size; j++)
                entry[b][j] =
                    b == 0 || at < end ? strip[at * size * size + j * m->bsr.column_step] : ZERO;
        }
        UNROLL
        for (int b = 0; b < ahead; b++) {
            bool own = has_column(m, column[b]);
            const scalar *x = a->product.x + column[b];
            scalar part = entry[b][0] * (own ? x[0] : ZERO);
            UNROLL
            for (int j = 1; j < size; j++)
                part += entry[b][j] * (own ? x[j] : ZERO);
            sum += part;
        }
    }
    return sum;
}

/* The same for any size, skipping the zeros that fill the blocks out. */
BODY scalar sum_any_blocks(const struct bsr_multiply *a, int64_t row, struct team team)
{
    const struct storage *m = &a->matrix;
    int64_t size = m->bsr.size;
    int64_t block_row = (uint32_t)row / (uint32_t)size;
    const scalar *strip = m->value + (row - block_row * size) * m->bsr.row_step;
    scalar sum = ZERO;
    FOR_TEAM (k, m->bsr.start[block_row], m->bsr.start[block_row + 1], team) {
        int32_t column = column_at(m->column, k) * m->bsr.size;
        if (!has_column(m, column))
            continue;
        const scalar *x = a->product.x + column;
        UNROLL_SOME
        for (int64_t j = 0; j < size; j++)
            sum += padded_product(strip[k * size * size + j * m->bsr.column_step], x[j]);
    }
    return sum;
}

/* NaN for a size that has no code of its own. */
BODY scalar sum_specialised(const struct bsr_multiply *a, int64_t row, struct team team)
{
    switch (a->matrix.bsr.size) {
    case 2:
        return sum_small_blocks(a, row, team, 2);
    case 3:
        return sum_small_blocks(a, row, team, 3);
    case 4:
        return sum_small_blocks(a, row, team, 4);
    case 5:
        return sum_small_blocks(a, row, team, 5);
    case 6:
        return sum_small_blocks(a, row, team, 6);
    case 7:
        return sum_small_blocks(a, row, team, 7);
    case LARGEST_SPECIALISED:
        return sum_small_blocks(a, row, team, LARGEST_SPECIALISED);
    default:
        return make_scalar(NAN, 0);
    }
}

BODY void bsr_multiply(const struct bsr_multiply *a, struct span *span)
{
    struct team team = team_in(span);
    struct finisher finisher;
    begin_product(&a->product, &finisher);
    FOR_EACH_GROUP (first, span) {
        scalar sum[LANES];
        for (int lane = 0; lane < LANES && first + lane < span->end; lane++) {
            scalar part = sum_specialised(a, first + lane, team);
            if (!is_finite(part))
                part = sum_any_blocks(a, first + lane, team);
            sum[lane] = team_sum(team, part);
        }
        if (team.lane == 0)
            finish_group(&a->product, &finisher, NULL, first, span->end, sum);
    }
    end_product(&a->product, &finisher, span);
}
SPAN_SHAPE(bsr_multiply);

#endif
#endif
