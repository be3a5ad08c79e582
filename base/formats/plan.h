/* A plan says how a block is to be stored. format=auto makes plans from a survey of the pattern. */
#ifndef KR_PLAN_H
#define KR_PLAN_H

#include "base/kernel.h"

enum {
    MOST_OFFSETS = 160,
    SORTED_RUN = 512 /* the rows within which HLL may sort */
};

/* Of diagonals, rising. */
struct offsets {
    int count;
    int32_t offset[MOST_OFFSETS];
};

struct format_plan {
    const struct format *format;
    double most_fill;       /* the slots for each entry beyond which the format declines */
    int64_t longest_row;    /* that the format holds */
    bool leaves_rest;       /* there may be longer rows, or entries on other diagonals */
    bool sorts_rows;        /* HLL */
    struct offsets offsets; /* DIA: the diagonals to keep; none stands for all */
};

enum { MOST_PLANS = 5 };

/* The best first. The last never declines. */
struct shortlist {
    struct format_plan plan[MOST_PLANS];
};

enum { LARGEST_BLOCK_SIZE = 4096 };

/* Refuses a block size that does not divide both dimensions. */
void check_block_size(kr_context *context, int size, int64_t rows, int64_t columns);

struct block;

/* `format` and `block_size` are as for block_create_sized. Sets the block's block size. */
struct shortlist shortlist_formats(struct block *block, const scalar *values, int format,
                                   int block_size);

#endif
