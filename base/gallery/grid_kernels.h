/* Finite differences on an N x N x N grid; docs/program.md defines each model. */
#ifndef KR_GRID_KERNELS_H
#define KR_GRID_KERNELS_H

#include "base/kernel.h"

enum grid_model { POISSON7, POISSON27, DIFFUSION7, CONVDIFF7 };

struct grid_shape {
    int model; /* an enum grid_model */
    int64_t n;
    int64_t first_row;
    const double *wave; /* sin 7t, sin 11t and sin 13t at the N cell centres, one after another */
};

struct count_grid_entries {
    struct grid_shape grid;
    int64_t *length;
};
INDEX_KERNEL(count_grid_entries);

struct fill_grid_rows {
    struct grid_shape grid;
    const int64_t *start;
    int32_t *column32; /* or, if that is NULL: */
    int64_t *column64;
    scalar *value, *rhs;
};
TYPED_KERNEL(fill_grid_rows);

struct cell {
    int64_t x, y, z;
};

enum { STENCIL_POINTS = 27, STENCIL_CENTRE = 13 };

BODY struct cell cell_of(const struct grid_shape *grid, int64_t row)
{
    struct cell cell = {row % grid->n, row / grid->n % grid->n, row / grid->n / grid->n};
    return cell;
}

/* The step to point `point` of the 3 x 3 x 3 stencil, in the order of the rows. */
BODY struct cell stencil_step(int point)
{
    struct cell step = {point % 3 - 1, point / 3 % 3 - 1, point / 9 - 1};
    return step;
}

BODY bool is_in_stencil(const struct grid_shape *grid, struct cell step)
{
    return grid->model == POISSON27 || (step.x != 0) + (step.y != 0) + (step.z != 0) <= 1;
}

BODY struct cell moved(struct cell cell, struct cell step)
{
    struct cell sum = {cell.x + step.x, cell.y + step.y, cell.z + step.z};
    return sum;
}

BODY bool is_inside(const struct grid_shape *grid, struct cell cell)
{
    return smaller(cell.x, smaller(cell.y, cell.z)) >= 0 &&
           larger(cell.x, larger(cell.y, cell.z)) < grid->n;
}

#ifdef INDEX_BODIES

BODY void count_grid_entries(const struct count_grid_entries *a, int64_t row)
{
    struct cell cell = cell_of(&a->grid, a->grid.first_row + row);
    int length = 0;
    for (int point = 0; point < STENCIL_POINTS; point++)
        length += is_in_stencil(&a->grid, stencil_step(point)) &&
                  is_inside(&a->grid, moved(cell, stencil_step(point)));
    a->length[row] = length;
}
ITEM_SHAPE(count_grid_entries);

#endif
#ifdef TYPED_BODIES

BODY double conductivity(const struct grid_shape *grid, struct cell cell)
{
    const double *wave = grid->wave;
    return exp10(2 * wave[cell.x] * wave[grid->n + cell.y] * wave[2 * grid->n + cell.z]);
}

BODY double neighbour_weight(const struct grid_shape *grid, struct cell cell, struct cell step)
{
    if (grid->model == DIFFUSION7) {
        double own = conductivity(grid, cell);
        if (!is_inside(grid, moved(cell, step)))
            return own;
        double other = conductivity(grid, moved(cell, step));
        return 2 * own * other / (own + other);
    }
    if (grid->model == CONVDIFF7) {
        const double *wave = grid->wave;
        double along = (double)step.x * wave[cell.y] + (double)step.y * wave[grid->n + cell.z] +
                       (double)step.z * wave[2 * grid->n + cell.x];
        return along < 0 ? 1 - along : 1;
    }
    return 1;
}

BODY void fill_grid_rows(const struct fill_grid_rows *a, int64_t row)
{
    const struct grid_shape *grid = &a->grid;
    struct cell cell = cell_of(grid, grid->first_row + row);
    int64_t k = a->start[row];
    int64_t diagonal = k;
    double sum = 0;
    for (int point = 0; point < STENCIL_POINTS; point++) {
        struct cell step = stencil_step(point);
        if (!is_in_stencil(grid, step))
            continue;
        double weight = point == STENCIL_CENTRE ? 0 : neighbour_weight(grid, cell, step);
        sum += weight;
        if (!is_inside(grid, moved(cell, step)))
            continue;
        int64_t column = grid->first_row + row + step.x + grid->n * (step.y + grid->n * step.z);
        if (a->column32)
            a->column32[k] = (int32_t)column;
        else
            a->column64[k] = column;
        diagonal = point == STENCIL_CENTRE ? k : diagonal;
        a->value[k++] = make_scalar(-weight, 0);
    }
    a->value[diagonal] = make_scalar(sum, 0);
    a->rhs[row] = ONE;
}
ITEM_SHAPE(fill_grid_rows);

#endif
#endif
