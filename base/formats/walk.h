/* Walks along one stored row in any layout. Given a constant layout, only its own code is left. */
#ifndef KR_WALK_H
#define KR_WALK_H

#include "base/formats/storage.h"

#ifdef TYPED_BODIES

struct walk {
    int left; /* the terms to come */
    int64_t row;
    int64_t next; /* the slot, the diagonal or the block */
    int in_block;
    const int32_t *window;
    const uint16_t *code;
    bool across_ranks; /* diagonals are read in other ranks' columns too */
};

/* Padding is a zero, or lies in a column that the block does not have. */
struct row_term {
    scalar value;
    int32_t column;
};

/* Whether any rank has the column. */
BODY bool is_in_matrix(const struct storage *m, int32_t column)
{
    return (uint32_t)column + (uint32_t)m->before < (uint32_t)(m->before + m->columns + m->after);
}

/* A lent term is an entry if it lies in the matrix, and to the right of the entry before it. */
BODY bool is_entry(const struct storage *m, struct row_term term, int32_t *previous)
{
    bool entry = is_in_matrix(m, term.column) && term.column > *previous;
    *previous = entry ? term.column : *previous;
    return entry;
}

BODY struct walk begin_walk(const struct storage *m, enum layout layout, int64_t row)
{
    struct walk walk = {0, row, 0, 0, NULL, NULL, false};
    if (layout == IN_ROWS) {
        walk.next = m->csr.start[row];
        walk.left = (int)(m->csr.start[row + 1] - walk.next);
    } else if (layout == IN_SLICES) {
        walk.next = first_slot(&m->hll, row);
        walk.left = slots_of(&m->hll, row);
        walk.window = windows_of(&m->hll, row);
        walk.code = codes_of(m->column, walk.next);
    } else if (layout == IN_DIAGONALS) {
        walk.next = first_diagonal(&m->hdia, row) - m->hdia.diagonal;
        walk.left = diagonals_of(&m->hdia, row);
    } else {
        uint32_t block_row = (uint32_t)row / (uint32_t)m->bsr.size;
        walk.row = row - (int64_t)block_row * m->bsr.size;
        walk.next = m->bsr.start[block_row];
        walk.left = (int)(m->bsr.start[block_row + 1] - walk.next) * m->bsr.size;
    }
    return walk;
}

BODY struct row_term next_in_diagonals(const struct storage *m, struct walk *walk)
{
    struct diagonal diagonal = m->hdia.diagonal[walk->next++];
    struct row_term term = {ZERO, (int32_t)((uint32_t)walk->row + (uint32_t)diagonal.offset)};
    if (walk->across_ranks ? is_in_matrix(m, term.column) : has_column(m, term.column))
        term.value = conjugate_if(m->hdia.hermitian && diagonal.offset < 0,
                                  m->value[diagonal.base + walk->row]);
    return term;
}

BODY struct row_term next_in_blocks(const struct storage *m, struct walk *walk)
{
    const struct bsr *bsr = &m->bsr;
    int j = walk->in_block;
    int in_block = (int)walk->row * bsr->row_step + j * bsr->column_step;
    struct row_term term = {m->value[walk->next * bsr->size * bsr->size + in_block],
                            column_at(m->column, walk->next) * bsr->size + j};
    walk->next += j + 1 == bsr->size;
    walk->in_block = j + 1 == bsr->size ? 0 : j + 1;
    return term;
}

BODY void skip_terms(const struct storage *m, enum layout layout, struct walk *walk, int count)
{
    walk->left -= count;
    if (layout == IN_BLOCKS) {
        count += walk->in_block;
        walk->in_block = count % m->bsr.size;
        count /= m->bsr.size;
    }
    walk->next += layout == IN_SLICES ? count * m->hll.pitch : count;
}

/* The next term, or padding past the row's end. */
BODY struct row_term next_term(const struct storage *m, enum layout layout, struct walk *walk)
{
    struct row_term term = {ZERO, -1};
    if (walk->left-- <= 0)
        return term;
    if (layout == IN_DIAGONALS)
        return next_in_diagonals(m, walk);
    if (layout == IN_BLOCKS)
        return next_in_blocks(m, walk);
    term.value = m->value[walk->next];
    term.column = layout == IN_SLICES && walk->window
                      ? decode_column(walk->window, walk->code[walk->next])
                      : column_at(m->column, walk->next);
    walk->next += layout == IN_SLICES ? m->hll.pitch : 1;
    return term;
}

/* The term that comes after `count` others. */
BODY struct row_term later_term(const struct storage *m, enum layout layout, struct walk walk,
                                int count)
{
    skip_terms(m, layout, &walk, count);
    return next_term(m, layout, &walk);
}

#endif
#endif
