/* Linear finite elements for the Laplacian on an irregular tetrahedral mesh.
 *
 * The vertices are lattice points moved at random. Each cube is cut into six tetrahedra: every face
 * along the diagonal from its corner of least random bits, and the cube from its own such corner to
 * the faces that do not touch it. Neighbouring cubes therefore agree on the face that they share.
 * Positions are integers, so that an entry and its mirror image are sums of the same terms. */
#ifndef KR_MESH_KERNELS_H
#define KR_MESH_KERNELS_H

#include "base/gallery/lattice.h"

struct count_mesh_entries {
    struct lattice lattice;
    int64_t *length;
};
INDEX_KERNEL(count_mesh_entries);

struct fill_mesh_rows {
    struct lattice lattice;
    struct model_rows rows;
};
TYPED_KERNEL(fill_mesh_rows);

enum {
    MESH_TILE = 8, /* the vertices along one edge of a tile */
    MESH_SPACING = 256,
    MESH_JITTER = 30, /* an eighth of the spacing could flatten a tetrahedron */
    CUBE_TETRAHEDRA = 6
};

/* ---- The numbering: tiles in natural order, and a random order inside each ---- */

struct mesh_tile {
    struct point corner, size;
    int64_t first_node;
};

BODY int64_t tile_extent(const struct lattice *lattice, int64_t from)
{
    return smaller(MESH_TILE, lattice->n - from);
}

BODY struct mesh_tile tile_holding(const struct lattice *lattice, struct point point)
{
    struct point at = {point.x & -MESH_TILE, point.y & -MESH_TILE, point.z & -MESH_TILE};
    struct point size = {tile_extent(lattice, at.x), tile_extent(lattice, at.y),
                         tile_extent(lattice, at.z)};
    struct mesh_tile tile = {
        at, size, (at.z * lattice->n + at.y * size.z) * lattice->n + at.x * size.y * size.z};
    return tile;
}

BODY int64_t shuffle_in_tile(struct mesh_tile tile, int64_t index, bool inverse)
{
    return shuffle(point_bits(tile.corner), tile.size.x * tile.size.y * tile.size.z, index,
                   inverse);
}

BODY int64_t mesh_node_at(const struct lattice *lattice, struct point point)
{
    struct mesh_tile tile = tile_holding(lattice, point);
    int64_t index = point.x % MESH_TILE +
                    tile.size.x * (point.y % MESH_TILE + tile.size.y * (point.z % MESH_TILE));
    return tile.first_node + shuffle_in_tile(tile, index, false);
}

BODY struct point mesh_point_of(const struct lattice *lattice, int64_t node)
{
    int64_t n = lattice->n;
    int64_t z = node / (n * n) & -MESH_TILE;
    int64_t in_layer = (node - z * n * n) / tile_extent(lattice, z);
    int64_t y = in_layer / n & -MESH_TILE;
    struct point in_tile = {(in_layer - y * n) / tile_extent(lattice, y), y, z};
    struct mesh_tile tile = tile_holding(lattice, in_tile);
    return point_in(tile.corner, tile.size, shuffle_in_tile(tile, node - tile.first_node, true));
}

/* ---- The tetrahedra round a vertex ---- */

struct mesh_patch {
    struct point centre;
    uint64_t bits[STENCIL_POINTS];
};

/* Places in the stencil. */
struct tetrahedron {
    int vertex[4];
};

BODY void find_patch(const struct lattice *lattice, int64_t row, struct mesh_patch *patch)
{
    patch->centre = mesh_point_of(lattice, global_row(lattice, row));
    for (int place = 0; place < STENCIL_POINTS; place++)
        patch->bits[place] = point_bits(moved(patch->centre, stencil_step(place)));
}

/* The corner of least bits, among those that agree with `like` on the axes in `fixed`. */
BODY int least_corner(const struct mesh_patch *patch, int cube, int fixed, int like)
{
    int least = like;
    for (int corner = 0; corner < CUBE_CORNERS; corner++)
        if (((corner ^ like) & fixed) == 0 &&
            patch->bits[corner_place(cube, corner)] < patch->bits[corner_place(cube, least)])
            least = corner;
    return least;
}

BODY void cut_cube(const struct mesh_patch *patch, int cube, struct tetrahedron *pieces)
{
    int apex = least_corner(patch, cube, 0, 0);
    for (int axis = 0; axis < 3; axis++) {
        int normal = 1 << axis;
        int from = least_corner(patch, cube, normal, apex ^ normal);
        for (int half = 0; half < 2; half++) {
            struct tetrahedron piece = {{corner_place(cube, apex), corner_place(cube, from),
                                         corner_place(cube, from ^ 7 ^ normal),
                                         corner_place(cube, from ^ 1 << (axis + 1 + half) % 3)}};
            pieces[2 * axis + half] = piece;
        }
    }
}

/* The vertices as a set of places, or none if the centre is not among them. */
BODY unsigned places_joined(struct tetrahedron piece)
{
    unsigned places = 0;
    for (int i = 0; i < 4; i++)
        places |= 1U << piece.vertex[i];
    return places >> STENCIL_CENTRE & 1 ? places : 0;
}

BODY bool has_mesh_entry(const struct lattice *lattice, const struct mesh_patch *patch,
                         unsigned joined, int place)
{
    return (joined >> place & 1) && is_inside(lattice, moved(patch->centre, stencil_step(place)));
}

#ifdef INDEX_BODIES

BODY void count_mesh_entries(const struct count_mesh_entries *a, int64_t row)
{
    struct mesh_patch patch;
    find_patch(&a->lattice, row, &patch);
    unsigned joined = 0;
    for (int cube = 0; cube < CUBE_CORNERS; cube++) {
        struct tetrahedron pieces[CUBE_TETRAHEDRA];
        cut_cube(&patch, cube, pieces);
        for (int i = 0; i < CUBE_TETRAHEDRA; i++)
            joined |= places_joined(pieces[i]);
    }
    int length = 0;
    for (int place = 0; place < STENCIL_POINTS; place++)
        length += has_mesh_entry(&a->lattice, &patch, joined, place);
    a->length[row] = length;
}
ITEM_SHAPE(count_mesh_entries);

#endif
#ifdef TYPED_BODIES

BODY int64_t jittered(int64_t step, uint64_t bits)
{
    return step * MESH_SPACING + (int64_t)(bits & 0xffff) % (2 * MESH_JITTER + 1) - MESH_JITTER;
}

BODY struct point vertex_position(const struct mesh_patch *patch, int place)
{
    struct point step = stencil_step(place);
    uint64_t bits = patch->bits[place];
    struct point position = {jittered(step.x, bits), jittered(step.y, bits >> 16),
                             jittered(step.z, bits >> 32)};
    return position;
}

BODY struct point edge_between(struct point from, struct point to)
{
    struct point edge = {to.x - from.x, to.y - from.y, to.z - from.z};
    return edge;
}

BODY struct point cross_product(struct point a, struct point b)
{
    struct point product = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return product;
}

BODY int64_t scalar_product(struct point a, struct point b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* Adds the centre's row of an element matrix to `row`, which is indexed by place. */
BODY void add_tetrahedron(const struct mesh_patch *patch, struct tetrahedron piece, double *row)
{
    int others[3] = {0, 0, 0};
    struct point edge[3];
    for (int i = 0, found = 0; i < 4; i++)
        if (piece.vertex[i] != STENCIL_CENTRE)
            others[found++] = piece.vertex[i];
    for (int i = 0; i < 3; i++)
        edge[i] =
            edge_between(vertex_position(patch, STENCIL_CENTRE), vertex_position(patch, others[i]));
    /* A basis function's gradient is the normal of the opposite face over the determinant. */
    struct point own =
        cross_product(edge_between(edge[0], edge[2]), edge_between(edge[0], edge[1]));
    double divisor = 6.0 * MESH_SPACING * fabs((double)scalar_product(own, edge[0]));
    row[STENCIL_CENTRE] += (double)scalar_product(own, own) / divisor;
    for (int i = 0; i < 3; i++) {
        struct point normal = cross_product(edge[(i + 1) % 3], edge[(i + 2) % 3]);
        row[others[i]] += (double)scalar_product(own, normal) / divisor;
    }
}

BODY void fill_mesh_rows(const struct fill_mesh_rows *a, int64_t row)
{
    struct mesh_patch patch;
    find_patch(&a->lattice, row, &patch);
    double value[STENCIL_POINTS] = {0};
    unsigned joined = 0;
    for (int cube = 0; cube < CUBE_CORNERS; cube++) {
        struct tetrahedron pieces[CUBE_TETRAHEDRA];
        cut_cube(&patch, cube, pieces);
        for (int i = 0; i < CUBE_TETRAHEDRA; i++) {
            joined |= places_joined(pieces[i]);
            if (places_joined(pieces[i]))
                add_tetrahedron(&patch, pieces[i], value);
        }
    }
    int64_t column[STENCIL_POINTS];
    for (int place = 0; place < STENCIL_POINTS; place++)
        column[place] = has_mesh_entry(&a->lattice, &patch, joined, place)
                            ? mesh_node_at(&a->lattice, moved(patch.centre, stencil_step(place)))
                            : NOT_FOUND;
    for (int place = 0; place < STENCIL_POINTS; place++) {
        int before = 0;
        for (int other = 0; other < STENCIL_POINTS; other++)
            before += column[other] < column[place];
        if (column[place] != NOT_FOUND)
            set_entry(&a->rows, a->rows.start[row] + before, column[place],
                      make_scalar(value[place], 0));
    }
}
ITEM_SHAPE(fill_mesh_rows);

#endif
#endif
