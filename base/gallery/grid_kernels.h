/* Finite differences on a regular grid; docs/models.md defines each model. */
#ifndef KR_GRID_KERNELS_H
#define KR_GRID_KERNELS_H

#include "base/gallery/lattice.h"

enum grid_model { POISSON5, POISSON7, POISSON27, DIFFUSION7, CONVDIFF7, ANISOTROPIC, HELMHOLTZ };

struct grid_shape {
    int model; /* an enum grid_model */
    struct lattice lattice;
    const double *wave; /* sin 7t, sin 11t and sin 13t at the N cell centres, one after another */
};

struct count_grid_entries {
    struct grid_shape grid;
    int64_t *length;
};
INDEX_KERNEL(count_grid_entries);

struct fill_grid_rows {
    struct grid_shape grid;
    struct model_rows rows;
};
TYPED_KERNEL(fill_grid_rows);

BODY bool is_in_stencil(const struct grid_shape *grid, struct point step)
{
    if (grid->model == POISSON5 && step.z != 0)
        return false;
    return grid->model == POISSON27 || (step.x != 0) + (step.y != 0) + (step.z != 0) <= 1;
}

#ifdef INDEX_BODIES

BODY void count_grid_entries(const struct count_grid_entries *a, int64_t row)
{
    const struct lattice *lattice = &a->grid.lattice;
    struct point cell = point_of(lattice, global_row(lattice, row));
    int length = 0;
    for (int place = 0; place < STENCIL_POINTS; place++)
        length += is_in_stencil(&a->grid, stencil_step(place)) &&
                  is_inside(lattice, moved(cell, stencil_step(place)));
    a->length[row] = length;
}
ITEM_SHAPE(count_grid_entries);

#endif
#ifdef TYPED_BODIES

BODY double wave_at(const struct grid_shape *grid, int wave, int64_t cell)
{
    return grid->wave[wave * grid->lattice.n + cell];
}

BODY double conductivity(const struct grid_shape *grid, struct point cell)
{
    return exp10(2 * wave_at(grid, 0, cell.x) * wave_at(grid, 1, cell.y) *
                 wave_at(grid, 2, cell.z));
}

BODY double diffusion_weight(const struct grid_shape *grid, struct point cell, struct point step)
{
    double own = conductivity(grid, cell);
    if (!is_inside(&grid->lattice, moved(cell, step)))
        return own;
    double other = conductivity(grid, moved(cell, step));
    return 2 * own * other / (own + other);
}

BODY double upwind_weight(const struct grid_shape *grid, struct point cell, struct point step)
{
    double along = (double)step.x * wave_at(grid, 0, cell.y) +
                   (double)step.y * wave_at(grid, 1, cell.z) +
                   (double)step.z * wave_at(grid, 2, cell.x);
    return along < 0 ? 1 - along : 1;
}

BODY double neighbour_weight(const struct grid_shape *grid, struct point cell, struct point step)
{
    if (grid->model == DIFFUSION7)
        return diffusion_weight(grid, cell, step);
    if (grid->model == CONVDIFF7)
        return upwind_weight(grid, cell, step);
    if (grid->model == ANISOTROPIC && step.x == 0)
        return step.y != 0 ? 1e-2 : 1e-3;
    return 1;
}

BODY void fill_grid_rows(const struct fill_grid_rows *a, int64_t row)
{
    const struct grid_shape *grid = &a->grid;
    struct point cell = point_of(&grid->lattice, global_row(&grid->lattice, row));
    int64_t k = a->rows.start[row];
    int64_t diagonal = k;
    double sum = 0;
    for (int place = 0; place < STENCIL_POINTS; place++) {
        struct point step = stencil_step(place);
        if (!is_in_stencil(grid, step))
            continue;
        double weight = place == STENCIL_CENTRE ? 0 : neighbour_weight(grid, cell, step);
        sum += weight;
        if (!is_inside(&grid->lattice, moved(cell, step)))
            continue;
        diagonal = place == STENCIL_CENTRE ? k : diagonal;
        set_entry(&a->rows, k++, node_at(&grid->lattice, moved(cell, step)),
                  make_scalar(-weight, 0));
    }
    a->rows.value[diagonal] =
        grid->model == HELMHOLTZ ? make_scalar(sum - 0.4, -0.04) : make_scalar(sum, 0);
}
ITEM_SHAPE(fill_grid_rows);

#endif
#endif
