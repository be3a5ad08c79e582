/* Updates of panels, by BLAS. A product that is to be scattered is made in the thread's workspace,
 * and added while it is still in cache. */
#include "cpu/blas.h"

/* Rows [row, row + rows) and columns [column, column + columns) of a product, into `c`. */
BODY void multiply_part(const struct operands *o, const struct update *u, int64_t row, int rows,
                        int64_t column, int columns, scalar beta, scalar *c, int pitch)
{
    blas_multiply(o->op_a, o->op_b, rows, columns, u->depth, get_coefficient(o->alpha),
                  o->a + u->a + (o->op_a == KR_PLAIN ? row : row * u->a_pitch), u->a_pitch,
                  o->b + u->b + (o->op_b == KR_PLAIN ? column * u->b_pitch : column), u->b_pitch,
                  beta, c, pitch);
}

/* Leaves out most of what lies above the diagonal, by taking the square on it in steps. */
BODY void multiply_tile_into(const struct operands *o, const struct update *u, struct tile t,
                             scalar beta, scalar *c, int pitch)
{
    enum { STEP = 96 };
    int square = u->lower_only && t.row == t.column && t.columns > 2 * STEP
                     ? (int)smaller(t.columns, t.rows)
                     : 0;
    for (int j = 0; j < square; j += STEP)
        multiply_part(o, u, t.row + j, square - j, t.column + j, (int)smaller(STEP, square - j),
                      beta, c + (int64_t)j * pitch + j, pitch);
    if (square < t.rows)
        multiply_part(o, u, t.row + square, t.rows - square, t.column, t.columns, beta, c + square,
                      pitch);
}

BODY void multiply_batch(const struct multiply_batch *a, int64_t item, int thread)
{
    (void)thread;
    struct tile t = a->tile[item];
    const struct update *u = &a->update[t.item];
    multiply_tile_into(&a->operands, u, t, get_coefficient(a->operands.beta),
                       a->operands.c + u->c + (int64_t)t.column * u->c_pitch + t.row, u->c_pitch);
}
TASK_SHAPE(multiply_batch);

BODY void multiply_large(const struct multiply_large *a, int64_t item, int thread)
{
    (void)item;
    (void)thread;
    const struct update *u = &a->update;
    multiply_part(&a->operands, u, 0, u->rows, 0, u->columns, get_coefficient(a->operands.beta),
                  a->operands.c + u->c, u->c_pitch);
}
TASK_SHAPE(multiply_large);

/* The target places of `count` rows of a product, by one walk along both block tables. */
BODY void list_places(const struct update *u, struct block_tables tables, int32_t first, int count,
                      int32_t *place)
{
    int32_t origin = u->first_place + first;
    int64_t source_end = u->source.first + u->source.count;
    int64_t source = search32(tables.place, u->source.first + 1, source_end, origin + 1) - 1;
    int64_t target = u->target.first;
    for (int i = 0; i < count; source++) {
        int32_t row = tables.row[source] + (origin + i - tables.place[source]);
        target =
            search_onward(tables.row, target + 1, u->target.first + u->target.count, row + 1) - 1;
        int32_t next = tables.place[target] + (row - tables.row[target]);
        int64_t end =
            source + 1 < source_end ? smaller(count, tables.place[source + 1] - origin) : count;
        while (i < end)
            place[i++] = next++;
    }
}

/* Whether the next CHUNK rows are adjacent in the target too, so that SIMD can add them. */
enum { CHUNK = 64 / sizeof(scalar) };

BODY void add_column(const scalar *from, const int32_t *place, int first, int rows, scalar *to)
{
    int i = first;
    for (; i + CHUNK <= rows; i += CHUNK) {
        scalar *run = to + place[i];
        if (place[i + CHUNK - 1] - place[i] == CHUNK - 1) {
            FOR_FIRST_LANES (lane, CHUNK)
                run[lane] += from[i + lane];
        } else {
            for (int k = i; k < i + CHUNK; k++)
                to[place[k]] += from[k];
        }
    }
    for (; i < rows; i++)
        to[place[i]] += from[i];
}

BODY void multiply_into_panels(const struct multiply_into_panels *a, int64_t item, int thread)
{
    struct tile t = a->tile[item];
    const struct update *u = &a->update[t.item];
    scalar *product = a->workspace + (int64_t)thread * SOLO_TILE_ROWS * SOLO_TILE_COLUMNS;
    int32_t row_place[SOLO_TILE_ROWS];
    int32_t column_place[SOLO_TILE_COLUMNS];
    list_places(u, a->tables, t.row, t.rows, row_place);
    list_places(u, a->tables, t.column, t.columns, column_place);
    multiply_tile_into(&a->operands, u, t, ZERO, product, t.rows);
    scalar beta = get_coefficient(a->operands.beta);
    for (int j = 0; j < t.columns; j++) {
        scalar *to = a->operands.c + u->c + (int64_t)column_place[j] * u->c_pitch;
        int first = u->lower_only ? (int)larger(0, t.column + j - t.row) : 0;
        for (int i = first; beta != ONE && i < t.rows; i++)
            to[row_place[i]] = padded_product(beta, to[row_place[i]]);
        add_column(product + (int64_t)j * t.rows, row_place, first, t.rows, to);
    }
}
TASK_SHAPE(multiply_into_panels);
