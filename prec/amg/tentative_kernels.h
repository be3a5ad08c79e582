#ifndef KR_AMG_TENTATIVE_KERNELS_H
#define KR_AMG_TENTATIVE_KERNELS_H

#include "base/formats/rows.h"

/* Gives each unknown of a member node a column for each mode. An item is a row, or the end. */
struct lay_out_tentative {
    struct rows membership, tentative;
    int node_size, modes;
};
INDEX_KERNEL(lay_out_tentative);

/* Factors the modes on an aggregate as Q R, by modified Gram-Schmidt. Q goes into T, and R is the
 * coarse modes. A mode that depends on the earlier ones there gets a column of zeros. */
struct orthonormalize_modes {
    struct rows members;
    const int64_t *start; /* of T's rows */
    int node_size, modes;
    struct dense fine, coarse;
    scalar *value;
};
TYPED_KERNEL(orthonormalize_modes);

#ifdef INDEX_BODIES

BODY void lay_out_tentative(const struct lay_out_tentative *a, int64_t row)
{
    uint32_t node = (uint32_t)row / (uint32_t)a->node_size;
    int64_t member = a->membership.start[node];
    bool is_member = row < a->tentative.count && row_length(a->membership, node) > 0;
    int64_t within = is_member ? row - (int64_t)node * a->node_size : 0;
    int64_t start = a->tentative.start[row] = (member * a->node_size + within) * a->modes;
    for (int mode = 0; is_member && mode < a->modes; mode++)
        a->tentative.column[start + mode] = a->membership.column[member] * a->modes + mode;
}
ITEM_SHAPE(lay_out_tentative);

#endif
#ifdef TYPED_BODIES

/* Takes `known` times column `last` off column `mode` of an aggregate, and returns the product of
 * column `next` with what is left. With `last` below zero it starts the column from its mode. */
BODY wide orthogonalize(const struct orthonormalize_modes *a, int64_t aggregate, int mode, int last,
                        scalar known, int next, struct team team)
{
    wide product = WIDE_ZERO;
    FOR_TEAM (j, a->members.start[aggregate], a->members.start[aggregate + 1], team) {
        int64_t first = (int64_t)a->members.column[j] * a->node_size;
        scalar *q = a->value + a->start[first];
        for (int64_t row = first; row < first + a->node_size; row++, q += a->modes) {
            q[mode] = last < 0 ? *element(a->fine, row, mode) : q[mode] - known * q[last];
            product += inner(q[next], q[mode]);
        }
    }
    return team_sum(team, product);
}

BODY void scale_column(const struct orthonormalize_modes *a, int64_t aggregate, int mode,
                       real factor, struct team team)
{
    FOR_TEAM (j, a->members.start[aggregate], a->members.start[aggregate + 1], team) {
        scalar *q = a->value + a->start[(int64_t)a->members.column[j] * a->node_size] + mode;
        for (int unknown = 0; unknown < a->node_size; unknown++, q += a->modes)
            *q *= factor;
    }
}

BODY void orthonormalize_modes(const struct orthonormalize_modes *a, int64_t aggregate,
                               struct team team)
{
    const double dependent = 64 * REAL_EPSILON;
    for (int mode = 0; mode < a->modes; mode++) {
        scalar *r = element(a->coarse, aggregate * a->modes, mode);
        wide product = orthogonalize(a, aggregate, mode, -1, ZERO, 0, team);
        double taken = 0;
        for (int earlier = 0; earlier < mode; earlier++) {
            if (team.lane == 0)
                r[earlier] = narrow(product);
            taken += wide_square(product);
            product =
                orthogonalize(a, aggregate, mode, earlier, narrow(product), earlier + 1, team);
        }
        double left = real_part(product);
        double length = left > dependent * dependent * taken ? sqrt(left) : 0;
        scale_column(a, aggregate, mode, length > 1 / REAL_MAX ? (real)(1 / length) : 0, team);
        for (int later = mode; later < a->modes && team.lane == 0; later++)
            r[later] = later == mode ? make_scalar(length, 0) : ZERO;
    }
}
TEAM_SHAPE(orthonormalize_modes);

#endif
#endif
