/* Solving by runs. A run is small enough to stay in the cache from one column to the next. */
#ifndef KR_SWEEP_SOLVE_RUNS_KERNELS_H
#define KR_SWEEP_SOLVE_RUNS_KERNELS_H

#include "base/formats/sweep/runs_kernels.h"

/* In all three an item is a run, in the order of levels. This one is for contiguous columns. */
struct solve_runs {
    struct run_pack pack;
    struct right_sides sides;
};
TYPED_HOST_KERNEL(solve_runs);

/* For other strides: row by row, in SIMD across the columns. */
struct solve_runs_across {
    struct run_pack pack;
    struct right_sides sides;
};
TYPED_HOST_KERNEL(solve_runs_across);

struct solve_block_runs {
    struct run_pack pack;
    struct right_sides sides;
};
TYPED_HOST_KERNEL(solve_block_runs);

#if defined(TYPED_BODIES) && defined(HOST_BODIES)

/* ---- Contiguous columns ---- */

struct column {
    scalar alpha;
    bool conjugated;
    const scalar *b;
    scalar *x;
};

BODY struct column column_of(const struct right_sides *sides, int64_t j)
{
    return (struct column){get_coefficient(sides->alpha), sides->conjugated,
                           element(sides->b, 0, j), element(sides->x, 0, j)};
}

/* The rows of a window that are still to solve: `count` of them from `lane`, in steps of `step`. */
struct lanes {
    int lane, count, step;
};

BODY bool are_at_most_one(const scalar *link)
{
    int larger_links = 0;
    for (int lane = 0; lane < WINDOW; lane++)
        larger_links |= !(real_part(link[lane] * conjugate(link[lane])) <= 1);
    return !larger_links;
}

/* Each row needs the one before. Scaling comes first, so that the chain is one multiply-add a row,
 * through a register. Where no link can magnify an error, it is one for each two rows. */
BODY void finish_chain(scalar *sum, const scalar *value, const scalar *inverse, struct lanes todo,
                       scalar *x)
{
    scalar link[WINDOW];
    if (inverse) {
        FOR_FIRST_LANES (lane, WINDOW) {
            sum[lane] *= inverse[lane];
            link[lane] = value[lane] * inverse[lane];
        }
        value = link;
    }
    scalar last = x[todo.lane - todo.step];
    if (todo.count == WINDOW && are_at_most_one(value)) {
        for (int i = 0, lane = todo.lane; i < WINDOW; i += 2, lane += 2 * todo.step) {
            int next = lane + todo.step;
            x[lane] = sum[lane] - value[lane] * last;
            x[next] = last =
                (sum[next] - value[next] * sum[lane]) + value[next] * value[lane] * last;
        }
        return;
    }
    for (int i = 0, lane = todo.lane; i < todo.count; i++, lane += todo.step)
        x[lane] = last = sum[lane] - value[lane] * last;
}

BODY void finish_rows(const scalar *sum, struct stretch near, const scalar *value,
                      const scalar *inverse, struct lanes todo, scalar *x)
{
    for (int i = 0, lane = todo.lane; i < todo.count; i++, lane += todo.step) {
        scalar rest = sum[lane];
        for (int j = 0; j < near.width; j++)
            rest -= value[j * WINDOW + lane] * x[lane + near.offset[j]];
        x[lane] = inverse ? rest * inverse[lane] : rest;
    }
}

BODY void fetch_window_ahead(const scalar *value)
{
    enum { DISTANCE = 2048 };
    fetch_range_ahead(value, WINDOW * sizeof(scalar), DISTANCE);
}

/* Offsets that reach past a window are summed in SIMD, and the nearer ones row by row. */
BODY void solve_windows(const struct run_pack *pack, struct column v, int64_t step,
                        struct stretch stretch, const scalar *value)
{
    int far = stretch.width;
    while (far > 0 && stretch.offset[far - 1] < WINDOW && stretch.offset[far - 1] > -WINDOW)
        far--;
    struct stretch near = {stretch.nodes, stretch.width - far, stretch.offset + far};
    int direction = pack->upper ? -1 : 1;
    bool is_chain = near.width == 1 && near.offset[0] == -direction;
    for (int done = 0; done < stretch.nodes; done += WINDOW) {
        int64_t first = window_start(pack, step, stretch, done);
        scalar *x = v.x + first;
        scalar sum[WINDOW];
        FOR_FIRST_LANES (lane, WINDOW)
            sum[lane] = v.alpha * conjugate_if(v.conjugated, v.b[first + lane]);
        for (int j = 0; j < far; j++, value += WINDOW) {
            fetch_window_ahead(value);
            FOR_FIRST_LANES (lane, WINDOW)
                sum[lane] -= value[lane] * x[lane + stretch.offset[j]];
        }
        fetch_window_ahead(value);
        const scalar *inverse = pack->has_diagonal ? value + (int64_t)near.width * WINDOW : NULL;
        int count = (int)smaller(WINDOW, stretch.nodes - done);
        struct lanes todo = {pack->upper ? count - 1 : WINDOW - count, count, direction};
        if (!is_chain)
            finish_rows(sum, near, value, inverse, todo, x);
        else if (count < WINDOW)
            finish_chain(sum, value, inverse, todo, x);
        else if (pack->upper) /* constant lanes unroll */
            finish_chain(sum, value, inverse, (struct lanes){WINDOW - 1, WINDOW, -1}, x);
        else
            finish_chain(sum, value, inverse, (struct lanes){0, WINDOW, 1}, x);
        value += (int64_t)(near.width + pack->has_diagonal) * WINDOW;
    }
}

BODY void solve_row(const struct run_pack *pack, struct column v, int64_t row,
                    struct stretch stretch, const scalar *value)
{
    scalar *x = v.x + row;
    scalar sum = v.alpha * conjugate_if(v.conjugated, v.b[row]);
    for (int j = stretch.width; j > 0; j--)
        sum -= *value++ * x[*stretch.offset++];
    *x = pack->has_diagonal ? sum * *value : sum;
}

BODY void solve_runs(const struct solve_runs *a, int64_t item)
{
    const struct run_pack *pack = &a->pack;
    const struct node_run *run = pack->run + pack->by_level[item];
    for (int64_t j = 0; j < a->sides.columns; j++) {
        struct column v = column_of(&a->sides, j);
        const int32_t *word = pack->word + run->first_word;
        const scalar *value = pack->value + run->first_value;
        for (int64_t step = run[0].step, end = run[1].step; step < end;) {
            struct stretch stretch = stretch_at(word);
            if (stretch.nodes > 1)
                solve_windows(pack, v, step, stretch, value);
            else
                solve_row(pack, v, node_of_step(pack, step), stretch, value);
            word = after_stretch(stretch);
            value += values_in_stretch(pack, stretch);
            step += stretch.nodes;
        }
    }
}
STAGED_SHAPE(solve_runs);

/* ---- Other strides ---- */

/* The row's values lie `pitch` apart. */
BODY void solve_row_across(const struct solve_runs_across *a, int64_t row, struct stretch stretch,
                           const scalar *value, int64_t pitch)
{
    const struct right_sides *sides = &a->sides;
    scalar alpha = get_coefficient(sides->alpha);
    scalar *x = element(sides->x, row, 0);
    int64_t stride = sides->x.column_stride;
    int columns = (int)sides->columns;
    FOR_FIRST_LANES (c, columns)
        x[c * stride] = alpha * conjugate_if(sides->conjugated, *element(sides->b, row, c));
    for (int j = 0; j < stretch.width; j++, value += pitch) {
        const scalar *known = x + stretch.offset[j] * sides->x.row_stride;
        FOR_FIRST_LANES (c, columns)
            x[c * stride] -= *value * known[c * stride];
    }
    if (a->pack.has_diagonal) {
        FOR_FIRST_LANES (c, columns)
            x[c * stride] *= *value;
    }
}

BODY void solve_runs_across(const struct solve_runs_across *a, int64_t item)
{
    const struct run_pack *pack = &a->pack;
    const struct node_run *run = pack->run + pack->by_level[item];
    const int32_t *word = pack->word + run->first_word;
    const scalar *value = pack->value + run->first_value;
    for (int64_t step = run[0].step; step < run[1].step;) {
        struct stretch stretch = stretch_at(word);
        bool in_windows = stretch.nodes > 1;
        for (int i = 0; i < stretch.nodes; i++) {
            int64_t row = node_of_step(pack, step + i);
            int done = i / WINDOW * WINDOW;
            int64_t place = (int64_t)done * (stretch.width + pack->has_diagonal) +
                            (in_windows ? row - window_start(pack, step, stretch, done) : 0);
            solve_row_across(a, row, stretch, value + place, in_windows ? WINDOW : 1);
        }
        word = after_stretch(stretch);
        value += values_in_stretch(pack, stretch);
        step += stretch.nodes;
    }
}
STAGED_SHAPE(solve_runs_across);

/* ---- Blocks ---- */

/* Solves a node into `sum`, and returns whether that is finite. x is its first row to be solved,
 * and its others follow `next` apart. With `care`, a block's padding does not spread NaN. */
BODY bool solve_node(const scalar *x, int64_t next, int64_t node_stride, int block, bool care,
                     struct stretch stretch, const scalar *value, scalar *sum)
{
    for (int j = 0; j < stretch.width; j++) {
        const scalar *known = x + stretch.offset[j] * node_stride;
        for (int r = 0; r < block; r++) {
            scalar part = care ? padded_product(value[r], *known) : value[r] * *known;
            for (int c = 1; c < block; c++)
                part += care ? padded_product(value[c * block + r], known[c * next])
                             : value[c * block + r] * known[c * next];
            sum[r] -= part;
        }
        value += (int64_t)block * block;
    }
    for (int r = 0; r < block; r++, value += block) {
        for (int c = 0; c < r; c++)
            sum[r] -= care ? padded_product(value[c], sum[c]) : value[c] * sum[c];
        sum[r] *= value[r];
    }
    /* Whatever is not finite has spread to the last row. */
    return is_finite(sum[block - 1]);
}

BODY void solve_block_run(const struct solve_block_runs *a, const struct node_run *run,
                          struct column v, int block)
{
    const struct run_pack *pack = &a->pack;
    const int32_t *word = pack->word + run->first_word;
    const scalar *value = pack->value + run->first_value;
    int64_t stride = a->sides.x.row_stride;
    int64_t direction = pack->upper ? -1 : 1;
    for (int64_t step = run[0].step; step < run[1].step; step++) {
        struct stretch stretch = stretch_at(word);
        int64_t row = row_of_node(node_of_step(pack, step), block, pack->upper, 0);
        scalar *x = v.x + row * stride;
        scalar sum[LARGEST_SWEPT_BLOCK];
        for (int care = 0; care < 2; care++) {
            for (int r = 0; r < block; r++)
                sum[r] = v.alpha * conjugate_if(v.conjugated,
                                                v.b[(row + r * direction) * a->sides.b.row_stride]);
            if (solve_node(x, direction * stride, block * stride, block, care, stretch, value, sum))
                break;
        }
        for (int r = 0; r < block; r++)
            x[r * direction * stride] = sum[r];
        word = after_stretch(stretch);
        value += (int64_t)(stretch.width + 1) * block * block;
    }
}

BODY void solve_block_runs(const struct solve_block_runs *a, int64_t item)
{
    const struct node_run *run = a->pack.run + a->pack.by_level[item];
    for (int64_t j = 0; j < a->sides.columns; j++) {
        struct column v = column_of(&a->sides, j);
        if (a->pack.block == 2)
            solve_block_run(a, run, v, 2);
        else if (a->pack.block == 3)
            solve_block_run(a, run, v, 3);
        else if (a->pack.block > 3)
            solve_block_run(a, run, v, (int)smaller(a->pack.block, LARGEST_SWEPT_BLOCK));
    }
}
STAGED_SHAPE(solve_block_runs);

#endif
#endif
