/* Linear elasticity with trilinear elements on unit cubes. The plane of nodes at x = -1 is clamped,
 * and the other faces are free. The sums are of integers, so the matrix is exactly symmetric. */
#ifndef KR_ELASTICITY_KERNELS_H
#define KR_ELASTICITY_KERNELS_H

#include "base/gallery/lattice.h"

struct count_elasticity_entries {
    struct lattice lattice;
    int64_t *length;
};
INDEX_KERNEL(count_elasticity_entries);

struct fill_elasticity_rows {
    struct lattice lattice;
    struct model_rows rows;
};
TYPED_KERNEL(fill_elasticity_rows);

/* One item for each node. */
struct locate_nodes {
    struct lattice lattice;
    double *x, *y, *z;
};
INDEX_KERNEL(locate_nodes);

#ifdef INDEX_BODIES

BODY void count_elasticity_entries(const struct count_elasticity_entries *a, int64_t row)
{
    struct point node = point_of(&a->lattice, global_row(&a->lattice, row) / 3);
    int64_t neighbours = 0;
    for (int place = 0; place < STENCIL_POINTS; place++)
        neighbours += is_inside(&a->lattice, moved(node, stencil_step(place)));
    a->length[row] = 3 * neighbours;
}
ITEM_SHAPE(count_elasticity_entries);

BODY void locate_nodes(const struct locate_nodes *a, int64_t node)
{
    struct point point = point_of(&a->lattice, global_row(&a->lattice, 3 * node) / 3);
    a->x[node] = ((double)point.x + 0.5) / (double)a->lattice.n;
    a->y[node] = ((double)point.y + 0.5) / (double)a->lattice.n;
    a->z[node] = ((double)point.z + 0.5) / (double)a->lattice.n;
}
ITEM_SHAPE(locate_nodes);

#endif
#ifdef TYPED_BODIES

/* Lame's constants for Poisson's ratio 0.3, Young's modulus, and the integrals, are fractions. */
enum { LAMBDA = 15, MU = 10, LAME_DIVISOR = 26, MODULUS_DIVISOR = 256, INTEGRAL_DIVISOR = 216 };

/* The integral over a cube of dNa/dp dNb/dq, for the basis functions of corners a and b. */
BODY int gradient_integral(int a, int p, int b, int q)
{
    int product = 1;
    for (int axis = 0; axis < 3; axis++) {
        int slope_a = (a >> axis & 1) * 2 - 1;
        int slope_b = (b >> axis & 1) * 2 - 1;
        if (axis == p)
            product *= axis == q ? 6 * slope_a * slope_b : 3 * slope_a;
        else if (axis == q)
            product *= 3 * slope_b;
        else
            product *= slope_a == slope_b ? 2 : 1;
    }
    return product;
}

/* The force along p at corner a from a displacement along q at corner b. */
BODY int element_stiffness(int a, int p, int b, int q)
{
    int stiffness = LAMBDA * gradient_integral(a, p, b, q) + MU * gradient_integral(a, q, b, p);
    for (int axis = 0; p == q && axis < 3; axis++)
        stiffness += MU * gradient_integral(a, axis, b, axis);
    return stiffness;
}

/* From 1 to 2 at random, or zero for a cube outside the body. */
BODY int youngs_modulus(const struct lattice *lattice, struct point node, int cube)
{
    struct point last = moved(node, stencil_step(corner_place(cube, CUBE_CORNERS - 1)));
    if (!is_inside(lattice, last) || last.y == 0 || last.z == 0)
        return 0;
    return MODULUS_DIVISOR + (int)(point_bits(last) % MODULUS_DIVISOR);
}

BODY void fill_elasticity_rows(const struct fill_elasticity_rows *a, int64_t row)
{
    struct point node = point_of(&a->lattice, global_row(&a->lattice, row) / 3);
    int sum[STENCIL_POINTS][3] = {{0}};
    for (int cube = 0; cube < CUBE_CORNERS; cube++) {
        int modulus = youngs_modulus(&a->lattice, node, cube);
        for (int corner = 0; corner < CUBE_CORNERS; corner++)
            for (int q = 0; q < 3; q++)
                sum[corner_place(cube, corner)][q] +=
                    modulus * element_stiffness(CUBE_CORNERS - 1 - cube, (int)(row % 3), corner, q);
    }
    const double divisor = (double)LAME_DIVISOR * MODULUS_DIVISOR * INTEGRAL_DIVISOR;
    int64_t k = a->rows.start[row];
    for (int place = 0; place < STENCIL_POINTS; place++) {
        struct point other = moved(node, stencil_step(place));
        for (int q = 0; q < 3 && is_inside(&a->lattice, other); q++)
            set_entry(&a->rows, k++, 3 * node_at(&a->lattice, other) + q,
                      make_scalar(sum[place][q] / divisor, 0));
    }
}
ITEM_SHAPE(fill_elasticity_rows);

#endif
#endif
