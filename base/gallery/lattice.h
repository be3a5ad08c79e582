/* What the kernels of the model problems share: a lattice of nodes, and the rows that they fill. */
#ifndef KR_LATTICE_H
#define KR_LATTICE_H

#include "base/kernel.h"

/* N x N x depth nodes, and the rows that this rank owns. */
struct lattice {
    int64_t n, depth;
    int64_t first_row;
    const int64_t *row; /* or NULL if they run on from first_row */
};

struct point {
    int64_t x, y, z;
};

/* CSR arrays whose row starts are known. */
struct model_rows {
    const int64_t *start;
    int32_t *column32; /* or, if that is NULL: */
    int64_t *column64;
    scalar *value;
};

enum { STENCIL_POINTS = 27, STENCIL_CENTRE = 13, CUBE_CORNERS = 8 };

BODY int64_t global_row(const struct lattice *lattice, int64_t row)
{
    return lattice->row ? lattice->row[row] : lattice->first_row + row;
}

/* In the natural numbering, where x runs fastest. */
BODY struct point point_of(const struct lattice *lattice, int64_t node)
{
    struct point point = {node % lattice->n, node / lattice->n % lattice->n,
                          node / lattice->n / lattice->n};
    return point;
}

BODY int64_t node_at(const struct lattice *lattice, struct point point)
{
    return point.x + lattice->n * (point.y + lattice->n * point.z);
}

BODY bool is_inside(const struct lattice *lattice, struct point point)
{
    return smaller(point.x, smaller(point.y, point.z)) >= 0 &&
           larger(point.x, point.y) < lattice->n && point.z < lattice->depth;
}

BODY struct point moved(struct point point, struct point step)
{
    struct point sum = {point.x + step.x, point.y + step.y, point.z + step.z};
    return sum;
}

/* Point number `index` of a box, in the natural order. */
BODY struct point point_in(struct point corner, struct point size, int64_t index)
{
    struct point step = {index % size.x, index / size.x % size.y, index / size.x / size.y};
    return moved(corner, step);
}

/* The step to one place of the 3 x 3 x 3 stencil, whose places have the natural order. */
BODY struct point stencil_step(int place)
{
    struct point step = {place % 3 - 1, place / 3 % 3 - 1, place / 9 - 1};
    return step;
}

/* The place of a corner of one of the eight cubes round the stencil's centre. Bits 0, 1 and 2 of
 * a cube's or a corner's number are its x, y and z; so the centre is corner 7 - cube. */
BODY int corner_place(int cube, int corner)
{
    return (cube & 1) + (corner & 1) + 3 * ((cube >> 1 & 1) + (corner >> 1 & 1)) +
           9 * ((cube >> 2) + (corner >> 2));
}

/* Random bits that belong to a point, which may lie one step outside the lattice. */
BODY uint64_t point_bits(struct point point)
{
    return scramble((uint64_t)((point.x + 2) | (point.y + 2) << 21 | (point.z + 2) << 42));
}

/* A random permutation of [0, count) for each key, or its inverse: a Feistel network on the
 * index's bits, applied until the result is in range. */
BODY int64_t shuffle(uint64_t key, int64_t count, int64_t index, bool inverse)
{
    enum { ROUNDS = 4 };
    int bits = bits_below(count);
    uint64_t all = (UINT64_C(1) << bits) - 1;
    uint64_t low = all >> bits / 2;
    uint64_t value = (uint64_t)index;
    do {
        for (int step = 0; step < ROUNDS; step++) {
            int round = inverse ? ROUNDS - 1 - step : step;
            uint64_t kept = round % 2 ? low : all & ~low;
            value ^= scramble(key + (value & kept) * ROUNDS + (uint64_t)round) & all & ~kept;
        }
    } while (value >= (uint64_t)count);
    return (int64_t)value;
}

#ifdef TYPED_BODIES

BODY void set_entry(const struct model_rows *rows, int64_t k, int64_t column, scalar value)
{
    if (rows->column32)
        rows->column32[k] = (int32_t)column;
    else
        rows->column64[k] = column;
    rows->value[k] = value;
}

#endif
#endif
