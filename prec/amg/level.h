/* One level of a smoothed-aggregation hierarchy.
 *
 * A level works in a frame of its own, on A = diag(left) A_given diag(right), scaled so that
 * x += b - A x is a sweep of damped l1-Jacobi. It stores S = A - I, with which each step of a cycle
 * is one plain product: the residual after a sweep from zero is -S b, and a sweep is b - S x. */
#ifndef KR_AMG_LEVEL_H
#define KR_AMG_LEVEL_H

#include "base/algebra/distributed.h"
#include "prec/prec.h"

enum { MOST_MODES = 32 };

/* The choices that hold for all levels, with nothing left automatic. */
struct recipe {
    struct prec_input input;
    struct device *device;
    kr_type type;
    double strength;
    int aggregation_passes, coarsest_rows;
    int sweeps, coarse_sweeps, visits;
    int modes; /* near-null-space vectors, and so unknowns in a coarse node */
    struct prec_choice smoother;
};

/* What new values change. Modes are `pitch` apart, with room for ghosts. */
struct level_values {
    scalar *entries, *modes;
};

/* The piecewise prolongator T, whose columns are the modes, orthonormalised on each aggregate. */
struct tentative {
    struct pattern *members; /* the nodes of each aggregate */
    struct local_rows shape;
    kr_layout *columns;
    int ranks_in_group;
    struct halo *delivery; /* of coarse modes, if the next level is gathered onto fewer ranks */
};

/* What is kept of the set-up, so that new values need only its arithmetic. */
struct coarsening {
    struct local_rows smoothing; /* the shape of F, where P = F T */
    bool *is_strong;             /* which of A's entries it has; NULL for all */
    struct tentative tentative;
    struct rows_plan *p, *transposed, *r, *ap, *rap;
};

struct level {
    const struct recipe *recipe;
    int depth;
    kr_layout *rows;
    int ranks_in_group; /* of which only the first has rows */
    int node_size, sweeps;
    struct local_rows shape; /* of A */
    int64_t entries;         /* over all ranks */
    int64_t pitch;           /* own rows and ghosts */
    struct halo *halo;       /* for the set-up; NULL on one rank */
    scalar *left, *right;

    kr_matrix *matrix;                /* S or, beside a smoother, A */
    struct linear_operator *smoother; /* NULL for the built-in one */
    void *inverse;                    /* of A, dense, in place of both */
    struct linear_operator *factors;  /* of A, in place of a large inverse */
    bool is_direct;

    struct coarsening coarsening;
    kr_matrix *prolongator, *restrictor;
    struct level *next;

    scalar *b, *x[2], *residual;
};

/* ---- level.c. All that takes a level is collective. ---- */

/* A level with no values yet. NULL on all ranks after a failure. */
struct level *level_create(const struct recipe *recipe, kr_layout *rows, struct local_rows shape,
                           int node_size);

/* Destroys the coarser levels too. */
void level_destroy(struct level *level);

/* Room for this level's modes. */
scalar *level_modes_create(const struct level *level);

/* Gives a level and all below it their values, and frees `values`. */
void level_update(struct level *level, struct level_values values);

/* Fills in the ghosts that follow a vector's own rows. */
void level_extend(const struct level *level, scalar *vector);

/* Makes *matrix from these rows, or gives it their values. */
void level_store(const struct level *level, kr_matrix **matrix, kr_layout *rows, kr_layout *columns,
                 struct local_rows shape, const scalar *values);

/* ---- strength.c ---- */

/* Whether the level has one unknown a node and one mode. Local. */
bool is_scalar_level(const struct level *level);

/* Whether new values have much the same strong connections as those that were aggregated. */
bool aggregates_still_suit(const struct level *level, struct level_values values);

/* Sets the shape of F, which has A's strong entries. */
void choose_strong_entries(struct level *level, struct level_values values);

/* A new array of F = I - omega A, with A's weak entries moved onto the diagonal. */
scalar *smoothing_values(const struct level *level, struct level_values values);

/* The strong connections between nodes of several unknowns, and a new array of their sizes. Local.
 */
struct pattern *node_graph(const struct level *level, const scalar *entries, scalar **weights);

/* ---- tentative.c ---- */

/* Lays out T for these aggregates of the graph's nodes. False if they would not coarsen enough. */
bool tentative_create(struct level *level, const struct pattern *graph, const scalar *weights);

/* A new array of T's values. Writes the next level's modes. */
scalar *tentative_values(const struct level *level, const scalar *modes, scalar *coarse_modes);

void tentative_destroy(struct device *device, struct tentative *tentative);

/* ---- transfer.c ---- */

/* Updates the transfers, and returns the next level's values. Makes that level if there is none or
 * the old one no longer suits, or leaves level->next NULL if the matrix cannot be coarsened. */
struct level_values coarsen(struct level *level, struct level_values values);

/* Destroys the transfers and the coarser levels. Local. */
void discard_coarser_levels(struct level *level);

/* ---- coarsest.c ---- */

void invert_level(struct level *level, const scalar *entries);
void solve_directly(const struct level *level, scalar *x);

/* ---- cycle.c ---- */

/* Approximates the solution for level->b, in the level's frame. Returns one of level->x. */
scalar *cycle(struct level *level);

/* ---- modes.c ---- */

/* The translations: mode m is one on unknown m of each node. */
void set_constant_modes(const struct level *level, scalar *modes);

#endif
