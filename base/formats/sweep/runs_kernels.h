/* The storage of the run schedule. A run is adjacent nodes, such as some lines of a grid, that one
 * thread solves in their natural order. Runs have levels, as nodes do in the other schedules.
 *
 * A run is a list of stretches. A stretch is one node, or at least WINDOW rows whose dependencies
 * lie at the same offsets from them, as on diagonals; those share one list of offsets. */
#ifndef KR_SWEEP_RUNS_KERNELS_H
#define KR_SWEEP_RUNS_KERNELS_H

#include "base/formats/sweep/triangle.h"

enum { WINDOW = 16 }; /* the rows of a stretch that are taken together, in SIMD */

#define INDEX_HOST_KERNEL(name) DECLARE_KERNEL_(ON_HOST_, name, i, i, i, i)

struct node_run {
    int64_t first_word, first_value;
    int32_t step; /* of its first node in the natural order */
    int32_t level;
};

struct run_pack {
    int64_t nodes, runs;
    int block;
    bool upper;
    bool has_diagonal;    /* false if it would all be ones */
    struct node_run *run; /* in the natural order, with one more to end the last */
    int32_t *by_level;    /* the numbers of the runs */
    /* For each stretch: minus its rows unless it is one node, its width, and that many offsets. */
    int32_t *word;
    /* For one node: a block by columns for each offset, then the rows from load_diagonal. For a
     * longer stretch, window by window: WINDOW values for each offset, then the inverse pivots.
     * Its last window overlaps the one before. */
    scalar *value;
};

struct stretch {
    int nodes, width;
    const int32_t *offset; /* the farthest first, and followed by the next stretch's words */
};

/* Starts each run where the chain of nodes is weakest, among the `length` steps from its number
 * times that: at a new plane of a grid, or else at a new line. */
struct cut_runs {
    struct triangle triangle;
    int64_t length;
    struct node_run *run;
};
INDEX_HOST_KERNEL(cut_runs);

/* Writes each run's words or, if there is no room for them yet, counts its words and values. */
struct encode_runs {
    struct triangle triangle;
    struct run_pack pack;
};
INDEX_HOST_KERNEL(encode_runs);

struct load_runs {
    struct run_pack pack;
    struct triangle_values values;
};
TYPED_HOST_KERNEL(load_runs);

BODY struct stretch stretch_at(const int32_t *word)
{
    struct stretch one = {1, word[0], word + 1};
    if (word[0] >= 0)
        return one;
    struct stretch several = {-word[0], word[1], word + 2};
    return several;
}

BODY const int32_t *after_stretch(struct stretch stretch)
{
    return stretch.offset + stretch.width;
}

BODY int64_t values_in_stretch(const struct run_pack *pack, struct stretch stretch)
{
    int64_t each = stretch.width + pack->has_diagonal;
    return each * (stretch.nodes > 1 ? round_up(stretch.nodes, WINDOW)
                                     : (int64_t)pack->block * pack->block);
}

BODY int64_t node_of_step(const struct run_pack *pack, int64_t step)
{
    return pack->upper ? pack->nodes - 1 - step : step;
}

/* The lowest row of the window that solves a stretch's rows from number `done` on. */
BODY int64_t window_start(const struct run_pack *pack, int64_t step, struct stretch stretch,
                          int done)
{
    int64_t first = node_of_step(pack, step + smaller(done, stretch.nodes - WINDOW));
    return pack->upper ? first - (WINDOW - 1) : first;
}

/* How many steps back the nearest node is that a step needs, or the most there can be. */
BODY int64_t distance_to_nearest(struct triangle triangle, int64_t step)
{
    struct dependencies needs = dependencies_of(triangle, in_sweep_order(triangle, step));
    if (needs.count == 0)
        return INT32_MAX;
    return step - in_sweep_order(triangle, needed_node(triangle, needs, needs.count - 1));
}

#if defined(INDEX_BODIES) && defined(HOST_BODIES)

BODY void cut_runs(const struct cut_runs *a, int64_t index)
{
    int64_t end = smaller(a->triangle.rows.count, (index + 1) * a->length);
    int64_t widest = 0;
    for (int64_t step = index * a->length; step < end && widest < INT32_MAX; step++) {
        int64_t gap = distance_to_nearest(a->triangle, step);
        if (gap > widest)
            a->run[index].step = (int32_t)step;
        widest = larger(widest, gap);
    }
}
ITEM_SHAPE(cut_runs);

/* Whether `other` has the dependencies of `node`, moved along the diagonal. */
BODY bool has_same_offsets(struct triangle triangle, int64_t node, struct dependencies needs,
                           int64_t other)
{
    const int64_t *start = triangle.rows.start + other;
    int64_t length = start[1] - start[0];
    struct dependencies its = {triangle.upper ? start[1] - 1 : start[0], needs.count, needs.step};
    if (length < needs.count)
        return false;
    for (int j = 0; j < needs.count; j++)
        if (needed_node(triangle, its, j) - other != needed_node(triangle, needs, j) - node)
            return false;
    return length == needs.count ||
           (needed_node(triangle, its, needs.count) - other) * needs.step >= 0;
}

/* The nodes of the stretch that starts at `step`. */
BODY int stretch_length(const struct encode_runs *a, int64_t step, int64_t end,
                        struct dependencies needs)
{
    int64_t node = in_sweep_order(a->triangle, step);
    int nodes = 1;
    while (a->pack.block == 1 && step + nodes < end &&
           has_same_offsets(a->triangle, node, needs, node + (int64_t)nodes * needs.step))
        nodes++;
    return nodes >= WINDOW ? nodes : 1;
}

BODY void encode_runs(const struct encode_runs *a, int64_t index)
{
    struct node_run *run = a->pack.run + index;
    int64_t words = 0;
    int64_t values = 0;
    for (int64_t step = run[0].step; step < run[1].step;) {
        int64_t node = in_sweep_order(a->triangle, step);
        struct dependencies needs = dependencies_of(a->triangle, node);
        struct stretch stretch = {stretch_length(a, step, run[1].step, needs), needs.count, NULL};
        if (a->pack.word) {
            int32_t *word = a->pack.word + run->first_word + words;
            if (stretch.nodes > 1)
                *word++ = -stretch.nodes;
            *word++ = needs.count;
            for (int j = 0; j < needs.count; j++)
                word[j] = (int32_t)(needed_node(a->triangle, needs, j) - node);
        }
        words += (stretch.nodes > 1) + 1 + needs.count;
        values += values_in_stretch(&a->pack, stretch);
        step += stretch.nodes;
    }
    if (!a->pack.word) {
        run->first_word = words;
        run->first_value = values;
    }
}
ITEM_SHAPE(encode_runs);

#endif
#if defined(TYPED_BODIES) && defined(HOST_BODIES)

BODY void load_node(const struct load_runs *a, int64_t node, struct stretch stretch, scalar *to)
{
    int block = a->pack.block;
    for (int j = 0; j < stretch.width; j++)
        for (int c = 0; c < block; c++)
            for (int r = 0; r < block; r++)
                *to++ = dependency_value(
                    &a->values, row_of_node(node, block, a->pack.upper, r), j,
                    row_of_node(node + stretch.offset[j], block, a->pack.upper, c));
    for (int r = 0; r < block && a->pack.has_diagonal; r++, to += block)
        load_diagonal(&a->values, row_of_node(node, block, a->pack.upper, r), r, to);
}

/* A window reads its rows' values across, in no order that a CPU could foresee. */
BODY void fetch_later_window(const struct load_runs *a, int64_t first)
{
    enum { WINDOWS_AHEAD = 2, MOST_BYTES = 1 << 14 };
    const int64_t *start = a->values.rows.start + first;
    int bytes = (int)smaller(MOST_BYTES, (start[WINDOW] - start[0]) * (int64_t)sizeof(scalar));
    int distance = (a->pack.upper ? -WINDOWS_AHEAD : WINDOWS_AHEAD) * bytes;
    fetch_range_ahead(a->values.value + start[0], bytes, distance);
}

BODY void load_windows(const struct load_runs *a, int64_t step, struct stretch stretch, scalar *to)
{
    for (int done = 0; done < stretch.nodes; done += WINDOW) {
        int64_t first = window_start(&a->pack, step, stretch, done);
        fetch_later_window(a, first);
        for (int j = 0; j < stretch.width; j++)
            for (int64_t row = first; row < first + WINDOW; row++)
                *to++ = dependency_value(&a->values, row, j, row + stretch.offset[j]);
        for (int64_t row = first; row < first + WINDOW && a->pack.has_diagonal; row++)
            *to++ = inverse_pivot(&a->values, row);
    }
}

BODY void load_runs(const struct load_runs *a, int64_t index)
{
    const struct node_run *run = a->pack.run + index;
    const int32_t *word = a->pack.word + run->first_word;
    scalar *to = a->pack.value + run->first_value;
    for (int64_t step = run[0].step; step < run[1].step;) {
        struct stretch stretch = stretch_at(word);
        if (stretch.nodes > 1)
            load_windows(a, step, stretch, to);
        else
            load_node(a, node_of_step(&a->pack, step), stretch, to);
        word = after_stretch(stretch);
        to += values_in_stretch(&a->pack, stretch);
        step += stretch.nodes;
    }
}
ITEM_SHAPE(load_runs);

#endif
#endif
