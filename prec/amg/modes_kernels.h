/* Kernels that make near-null-space vectors. An item is a row. */
#ifndef KR_AMG_MODES_KERNELS_H
#define KR_AMG_MODES_KERNELS_H

#include "base/kernel.h"

/* A translation for each unknown of a node and, with coordinates, the rotations about `centre`. */
struct fill_rigid_modes {
    int node_size;
    const double *coordinates; /* by columns */
    int64_t coordinate_stride;
    double centre[3], reach;
    struct dense modes;
};
TYPED_KERNEL(fill_rigid_modes);

#ifdef TYPED_BODIES

BODY double offset_along(const struct fill_rigid_modes *a, int64_t node, int axis)
{
    return (a->coordinates[axis * a->coordinate_stride + node] - a->centre[axis]) / a->reach;
}

BODY void fill_rigid_modes(const struct fill_rigid_modes *a, int64_t row)
{
    int64_t node = (uint32_t)row / (uint32_t)a->node_size;
    int unknown = (int)(row - node * a->node_size);
    int mode = 0;
    for (; mode < a->node_size; mode++)
        *element(a->modes, row, mode) = mode == unknown ? ONE : ZERO;
    for (int from = 0; a->coordinates && from < a->node_size; from++)
        for (int to = from + 1; to < a->node_size; to++) {
            double moved = unknown == from ? -offset_along(a, node, to) : 0;
            moved += unknown == to ? offset_along(a, node, from) : 0;
            *element(a->modes, row, mode++) = make_scalar(moved, 0);
        }
}
ITEM_SHAPE(fill_rigid_modes);

#endif
#endif
