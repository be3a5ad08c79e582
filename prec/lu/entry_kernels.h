/* The kernels that scale a matrix's entries and put them in the panels. Weights are real values. */
#ifndef KR_LU_ENTRY_KERNELS_H
#define KR_LU_ENTRY_KERNELS_H

#include "base/formats/rows.h"
#include "prec/frame.h"
#include "prec/lu/panel.h"

/* diag(left) scale A diag(right) */
struct weighted {
    struct rows rows;
    int64_t entries;
    const scalar *value;
    double scale;
    scalar *left, *right;
};

/* Sets weights that make the diagonal one, if it has the same sign throughout. *unfit becomes the
 * first row where it does not. */
struct weigh_by_diagonal {
    struct weighted a;
    int64_t *unfit;
};
TYPED_KERNEL(weigh_by_diagonal);

/* Finds the first row that shows a matrix with a unit diagonal not to be Hermitian and definite. An
 * item is an entry. */
struct check_definite {
    struct weighted a;
    int64_t *unfit;
};
TYPED_KERNEL(check_definite);

/* Sets the left weights so that each row's largest entry is one, or less in a dense row: that
 * collects from the whole elimination, and its multipliers would pass for signs of weak pivots. */
struct weigh_by_rows {
    struct weighted a;
};
TYPED_KERNEL(weigh_by_rows);

/* size[k] = |scale value[k]| */
struct measure_entries {
    const scalar *value;
    double scale;
    double *size;
};
TYPED_KERNEL(measure_entries);

/* weight[i] = given[i], within a range whose products the type can hold. */
struct take_weights {
    const double *given;
    scalar *weight;
};
TYPED_KERNEL(take_weights);

/* Writes the entries over zeroed panels, with `shift` added to the diagonal. Without `upper`, those
 * above the diagonal are left out. An item is an entry, so that dense rows are no slower. */
struct load_panels {
    struct weighted a;
    const int32_t *row_position, *column_position;
    const int32_t *owner;
    const struct supernode *node;
    struct block_tables tables;
    double shift;
    bool single;
    void *lower, *upper;
};
TYPED_KERNEL(load_panels);

#ifdef TYPED_BODIES

BODY wide weighted_entry(const struct weighted *a, int64_t row, int64_t k)
{
    return (double)real_part(a->left[row]) * (a->scale * widen(a->value[k])) *
           (double)real_part(a->right[a->rows.column[k]]);
}

BODY double diagonal_of(const struct weighted *a, int64_t row)
{
    int64_t k = entry_at(a->rows, row, row);
    return k == NO_ENTRY ? 0 : a->scale * real_part(a->value[k]);
}

BODY void weigh_by_diagonal(const struct weigh_by_diagonal *a, int64_t row)
{
    double sign = diagonal_of(&a->a, 0) < 0 ? -1 : 1;
    double diagonal = sign * diagonal_of(&a->a, row);
    if (diagonal <= 0)
        note_first(a->unfit, row);
    double weight = diagonal > 0 ? 1 / sqrt(diagonal) : 0;
    a->a.left[row] = make_scalar(sign * weight, 0);
    a->a.right[row] = make_scalar(weight, 0);
}
ITEM_SHAPE(weigh_by_diagonal);

BODY void check_definite(const struct check_definite *a, int64_t k)
{
    const double rounding = 64 * REAL_EPSILON;
    struct rows rows = a->a.rows;
    int64_t row = row_holding(rows, k);
    int64_t mirror = entry_at(rows, rows.column[k], row);
    wide entry = weighted_entry(&a->a, row, k);
    wide image = mirror == NO_ENTRY ? WIDE_ZERO : weighted_entry(&a->a, rows.column[k], mirror);
    if (!(wide_magnitude(entry - wide_conjugate(image)) <= rounding &&
          wide_magnitude(entry) <= 1 + rounding))
        note_first(a->unfit, row);
}
ITEM_SHAPE(check_definite);

BODY void weigh_by_rows(const struct weigh_by_rows *a, int64_t row, struct team team)
{
    struct rows rows = a->a.rows;
    const double most_sum = 16;
    double largest = 0;
    double sum = 0;
    FOR_TEAM (k, rows.start[row], rows.start[row + 1], team) {
        double size = a->a.scale * magnitude(a->a.value[k]) * real_part(a->a.right[rows.column[k]]);
        largest = size > largest ? size : largest;
        sum += size;
    }
    largest = fmax(team_max(team, largest), team_sum(team, sum) / most_sum);
    if (team.lane == 0)
        a->a.left[row] = make_scalar(largest > 1 / (double)REAL_MAX ? 1 / largest : 1, 0);
}
TEAM_SHAPE(weigh_by_rows);

BODY void measure_entries(const struct measure_entries *a, int64_t k)
{
    a->size[k] = a->scale * magnitude(a->value[k]);
}
ITEM_SHAPE(measure_entries);

BODY void take_weights(const struct take_weights *a, int64_t i)
{
    double most = sqrt((double)REAL_MAX);
    a->weight[i] = make_scalar(fmin(most, fmax(1 / most, a->given[i])), 0);
}
ITEM_SHAPE(take_weights);

BODY void load_panels(const struct load_panels *a, int64_t k)
{
    struct rows rows = a->a.rows;
    int64_t row = row_holding(rows, k);
    int32_t i = a->row_position[row];
    int32_t j = a->column_position[rows.column[k]];
    void *panels = i >= j ? a->lower : a->upper;
    if (!panels)
        return;
    int32_t column = i < j ? i : j;
    const struct supernode *node = &a->node[a->owner[column]];
    int64_t place = place_of_row(a->tables, node->blocks, i < j ? j : i);
    wide entry = weighted_entry(&a->a, row, k) + make_wide(i == j ? a->shift : 0, 0);
    store_inner(panels, a->single,
                node->value + (int64_t)(column - node->column) * node->height + place,
                narrow(entry));
}
ITEM_SHAPE(load_panels);

#endif
#endif
