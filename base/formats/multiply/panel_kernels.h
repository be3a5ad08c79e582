/* Products with many vectors, in any layout. A thread keeps the sums of several columns of one row.
 * The columns are dealt out among the threads of a team and among bands. An item is a row in one
 * band; items run through all the bands of BAND_ROWS rows, which stay in the cache meanwhile. */
#ifndef KR_MULTIPLY_PANEL_KERNELS_H
#define KR_MULTIPLY_PANEL_KERNELS_H

#include "base/formats/product.h"
#include "base/formats/walk.h"

enum { BAND_ROWS = 256, PACK_BYTES = 16, STRIDED_COLUMNS = 8, WIDE_PACKS = 4, BROAD_PACKS = 2 };

struct panel_task {
    struct panel_product panel;
    struct storage matrix;
    uint32_t bands;
    int sharer_bits;         /* CSR: 2^sharer_bits adjacent threads share a row's entries */
    bool packed_results;     /* y and z divide into packs too */
    bool of_pieces;          /* the rows are the pieces of CSR's long rows */
    const scalar *piece_sum; /* or else, their sums: panel.columns for each piece */
};

/* For any strides. A thread has STRIDED_COLUMNS columns. */
struct multiply_strided {
    struct panel_task task;
};
TYPED_KERNEL(multiply_strided);

/* For an x stored by rows that divide into aligned packs of PACK_BYTES. A thread has one. */
struct multiply_packed {
    struct panel_task task;
};
TYPED_KERNEL(multiply_packed);

/* The same with WIDE_PACKS for each thread. */
struct multiply_wide {
    struct panel_task task;
};
TYPED_KERNEL(multiply_wide);

/* The same with BROAD_PACKS, for a team of at least four that has no sharers. Its threads share the
 * loading of a row's terms, and so hold little but their packs. */
struct multiply_broad {
    struct panel_task task;
};
TYPED_KERNEL(multiply_broad);

#ifdef TYPED_BODIES

enum { PACK = PACK_BYTES / sizeof(scalar) };

struct __attribute__((aligned(PACK_BYTES))) pack {
    scalar part[PACK];
};

/* A thread's columns: `count` packs or single columns of at most `most`, `step` apart. Loops over
 * the sums have literal bounds, without which nvcc keeps them in memory. */
struct share {
    bool packed;
    int count, most;
    struct team team;    /* the threads that have this row */
    struct team sharers; /* the threads that have these columns of this row */
    int64_t first, step;
    struct pack sum[STRIDED_COLUMNS];
};

/* The adjacent threads of a team, `size` of them, that this one is among. */
BODY struct team part_of(struct team team, int size)
{
#ifdef HOST_BODIES
    (void)size;
    return team;
#else
    return team_of(size);
#endif
}

BODY int pack_width(bool packed)
{
    return packed ? (int)PACK : 1;
}

BODY scalar *share_address(const struct share *share, struct dense vectors, bool packed,
                           int64_t row, int p)
{
    int64_t stride = packed ? 1 : vectors.column_stride;
    return vectors.data + share->first * stride + row * vectors.row_stride +
           p * (share->step * stride);
}

/* Zeros unless `wanted`. */
BODY struct pack load_pack(const scalar *address, bool packed, bool wanted)
{
    struct pack pack = {{ZERO}};
    if (wanted && packed)
        pack = *(const struct pack *)address;
    else if (wanted)
        pack.part[0] = *address;
    return pack;
}

/* Adds a term times a row of x. */
BODY void add_term(struct share *share, struct row_term term, struct dense x, bool live)
{
    UNROLL
    for (int p = 0; p < STRIDED_COLUMNS; p++) {
        if (p >= share->most)
            continue;
        struct pack pack =
            load_pack(share_address(share, x, share->packed, term.column, p), share->packed,
                      live && ((p == 0 && share->most != BROAD_PACKS) || p < share->count));
        UNROLL
        for (int i = 0; i < PACK; i++)
            if (i < pack_width(share->packed))
                share->sum[p].part[i] += term.value * pack.part[i];
    }
}

/* The term that a lane of the team holds. */
BODY struct row_term term_of_lane(struct team team, struct row_term term, int lane)
{
    term.value = team_value(team, term.value, lane);
    term.column = team_value(team, term.column, lane);
    return term;
}

/* Padding, and a term in another rank's column, become zero. */
BODY struct row_term own_term(const struct storage *m, enum layout layout, struct row_term term)
{
    term.value = layout == IN_DIAGONALS || has_column(m, term.column) ? term.value : ZERO;
    return term;
}

/* Each thread loads the terms for itself. */
BODY void add_row_alone(const struct panel_task *t, enum layout layout, struct walk walk,
                        struct share *share)
{
    const struct storage *m = &t->matrix;
    const int batch = BATCH == 1 || share->most == 1 ? BATCH : BATCH / 2;
    while (walk.left > 0) {
        struct row_term term[BATCH];
        UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (b >= batch)
                continue;
            term[b] = own_term(m, layout, next_term(m, layout, &walk));
            if (layout == IN_ROWS)
                skip_terms(m, layout, &walk, share->sharers.size - 1);
        }
        UNROLL
        for (int b = 0; b < BATCH; b++)
            if (b < batch)
                add_term(share, term[b], t->panel.x, !is_zero(term[b].value));
    }
}

/* Each thread of the team loads a different term, and all use all. */
BODY void add_row_together(const struct panel_task *t, enum layout layout, struct walk walk,
                           struct share *share)
{
    enum { AT_ONCE = (BATCH + 1) / 2 };
    const struct storage *m = &t->matrix;
    struct team team = share->team;
    for (; walk.left > 0; skip_terms(m, layout, &walk, team.size)) {
        struct row_term held = own_term(m, layout, later_term(m, layout, walk, team.lane));
        held.column = is_zero(held.value) ? -1 : held.column;
        for (int first = 0; first < team.size && first < walk.left; first += AT_ONCE) {
            struct row_term term[AT_ONCE];
            UNROLL
            for (int b = 0; b < AT_ONCE; b++)
                term[b] = term_of_lane(team, held, first + b);
            UNROLL
            for (int b = 0; b < AT_ONCE; b++)
                add_term(share, term[b], t->panel.x, term[b].column >= 0);
        }
    }
}

BODY void add_row(const struct panel_task *t, enum layout layout, struct walk walk,
                  struct share *share)
{
    if (share->most == BROAD_PACKS)
        add_row_together(t, layout, walk, share);
    else
        add_row_alone(t, layout, walk, share);
}

BODY void add_csr_row(const struct panel_task *t, int64_t row, struct share *share)
{
    const struct csr *csr = &t->matrix.csr;
    struct walk walk = begin_walk(&t->matrix, IN_ROWS, t->of_pieces ? 0 : row);
    if (t->of_pieces) {
        walk.next = csr->piece_start[row];
        walk.left = (int)(piece_end(csr, row) - walk.next);
    }
    if (walk.left < PIECED_ROW) {
        skip_terms(&t->matrix, IN_ROWS, &walk, share->sharers.lane);
        add_row(t, IN_ROWS, walk, share);
    } else {
        struct dense sums = {(scalar *)t->piece_sum, t->panel.columns, 1};
        int64_t first = first_piece(csr, row);
        FOR_TEAM (piece, first, first + divide_up(walk.left, TILE_ENTRIES), share->sharers) {
            struct row_term term = {ONE, (int32_t)piece};
            add_term(share, term, sums, true);
        }
    }
    UNROLL
    for (int k = 0; k < STRIDED_COLUMNS * PACK; k++)
        if (k / PACK < share->most && k % PACK < pack_width(share->packed))
            share->sum[k / PACK].part[k % PACK] =
                team_sum(share->sharers, share->sum[k / PACK].part[k % PACK]);
}

BODY void store_share(const struct panel_task *t, const struct share *share, int64_t row)
{
    const struct panel_product *panel = &t->panel;
    scalar alpha = get_coefficient(panel->alpha);
    scalar beta = get_coefficient(panel->beta);
    bool whole = share->packed && t->packed_results;
    UNROLL
    for (int p = 0; p < STRIDED_COLUMNS; p++) {
        if (p >= share->most || p >= share->count)
            continue;
        const scalar *y = share_address(share, panel->y, false, row, p);
        scalar *z = share_address(share, panel->z, false, row, p);
        struct pack pack = load_pack(y, true, whole && !is_zero(beta));
        UNROLL
        for (int i = 0; i < PACK; i++) {
            if (i >= pack_width(share->packed))
                continue;
            if (!whole && !is_zero(beta))
                pack.part[i] = y[i * panel->y.column_stride];
            pack.part[i] = alpha * share->sum[p].part[i] + beta * pack.part[i];
            if (!whole)
                z[i * panel->z.column_stride] = pack.part[i];
        }
        if (whole)
            *(struct pack *)z = pack;
    }
}

BODY void multiply_share(const struct panel_task *t, int64_t row, struct team team, bool packed,
                         int most, int64_t first, int64_t step)
{
    const struct storage *m = &t->matrix;
    struct share share;
    share.packed = packed;
    share.count = 0;
    share.most = most;
    share.team = team;
    share.sharers = part_of(team, 1 << t->sharer_bits);
    share.first = first;
    share.step = step;
    UNROLL
    for (int p = 0; p < STRIDED_COLUMNS; p++) {
        share.count += p < most && first + p * step < t->panel.columns;
        share.sum[p] = load_pack(NULL, packed, false);
    }
    if (m->layout == IN_ROWS)
        add_csr_row(t, row, &share);
    else if (m->layout == IN_SLICES)
        add_row(t, IN_SLICES, begin_walk(m, IN_SLICES, row), &share);
    else if (m->layout == IN_DIAGONALS)
        add_row(t, IN_DIAGONALS, begin_walk(m, IN_DIAGONALS, row), &share);
    else
        add_row(t, IN_BLOCKS, begin_walk(m, IN_BLOCKS, row), &share);
    if (share.sharers.lane == 0)
        store_share(t, &share, placed(t->panel.place, row));
}

BODY void multiply_panel(const struct panel_task *t, struct span *span, bool packed, int most)
{
    struct team team = team_in(span);
    int64_t step = (int64_t)(team.size >> t->sharer_bits) * pack_width(packed);
    int64_t own = (int64_t)(team.lane >> t->sharer_bits) * pack_width(packed);
    FOR_EACH (item, span) {
        uint32_t place = (uint32_t)((uint64_t)item / BAND_ROWS);
        uint32_t run = t->bands == 1 ? place : place / t->bands;
        uint32_t band = place - run * t->bands;
        int64_t row = (int64_t)run * BAND_ROWS + (item & (BAND_ROWS - 1));
        if (row >= (t->of_pieces ? t->matrix.csr.pieces : t->matrix.rows))
            continue;
        for (int64_t first = band * step * most;
             first + (most == BROAD_PACKS ? 0 : own) < t->panel.columns;
             first += t->bands * step * most)
            multiply_share(t, row, team, packed, most, first + own, step);
    }
}

BODY void multiply_strided(const struct multiply_strided *a, struct span *span)
{
    multiply_panel(&a->task, span, false, STRIDED_COLUMNS);
}
CROWDED_SPAN_SHAPE(multiply_strided, IS_COMPLEX ? 0 : 3);

BODY void multiply_packed(const struct multiply_packed *a, struct span *span)
{
    multiply_panel(&a->task, span, true, 1);
}
SPAN_SHAPE(multiply_packed);

BODY void multiply_wide(const struct multiply_wide *a, struct span *span)
{
    multiply_panel(&a->task, span, true, WIDE_PACKS);
}
CROWDED_SPAN_SHAPE(multiply_wide, IS_COMPLEX ? 0 : 3);

BODY void multiply_broad(const struct multiply_broad *a, struct span *span)
{
    multiply_panel(&a->task, span, true, BROAD_PACKS);
}
SPAN_SHAPE(multiply_broad);

#endif
#endif
