/* A sweep solves with one triangle of a square pattern. Its analysis depends on the pattern alone,
 * and repacks the triangle in the order in which the rows will be solved, unless that lies in
 * lent arrays. */
#ifndef KR_SWEEP_H
#define KR_SWEEP_H

#include "base/formats/pattern.h"
#include "base/formats/sweep/lent.h"

enum schedule {
    BY_LEVELS,  /* one level after another */
    BY_RUNS,    /* CPU: runs of adjacent rows, each in its natural order */
    BY_POLLING, /* GPU: all levels in one kernel, whose rows wait for what they need */
    NARROW      /* GPU: the same on one multiprocessor, where a wait is much shorter */
};
#define SCHEDULE_NAMES "levels|runs|polling|narrow"

struct triangle_choice {
    bool upper; /* of the matrix as it is stored */
    bool unit;  /* take ones for the diagonal */
    kr_operation op;
    int schedule; /* an enum schedule, or AUTOMATIC */
    /* The rest may be left zero. */
    int block;   /* the size of the pattern's dense blocks */
    int columns; /* the right-hand sides that a GPU keeps workspace for; more take turns */
    const struct sweep *after; /* the first sweep, if this is the second of sweep_solve_pair */
};

/* The first member of each schedule's own struct. */
struct sweep {
    const struct sweep_class *kind;
    struct device *device;
    kr_type type;
    struct pattern *pattern;       /* as it was given */
    struct triangle_choice choice; /* with nothing left open */
    const int32_t *order; /* the rows, independent ones together; NULL for the natural order */
    int64_t levels;
    int64_t bytes; /* beside the pattern's */
    struct lent_triangle lent;
    struct pattern *transposed; /* what that refers to, or NULL */
};

struct sweep_class {
    size_t size;
    void (*analyze)(struct sweep *sweep, struct triangle triangle);
    void (*load)(struct sweep *sweep, struct triangle_values values);
    void (*solve)(struct sweep *sweep, const struct right_sides *sides);
    void (*destroy)(struct sweep *sweep);
};

/* NULL after any failure, which the calls below ignore. */
struct sweep *sweep_analyze(struct pattern *pattern, kr_type type, struct triangle_choice choice);

/* The same on lent arrays, whose pattern need not be listed. The sweep goes by single rows. */
struct sweep *sweep_analyze_lent(struct pattern *pattern, const struct storage *lent, kr_type type,
                                 struct triangle_choice choice);

/* Whether that analysis depends on which values are zero, and has to be repeated for new ones. */
bool analysis_needs_values(const struct storage *lent);

/* Takes values in the order of the pattern, or none if they are lent. Returns the first row whose
 * pivot is missing or cannot be divided by, or NOT_FOUND. */
int64_t sweep_load(struct sweep *sweep, const scalar *values);

/* X = alpha T^-1 B, for any number of vectors with any strides. X may be B. No solve allocates. */
void sweep_solve_many(struct sweep *sweep, const struct right_sides *sides);

/* X = alpha second^-1 first^-1 B */
void sweep_solve_pair(struct sweep *first, struct sweep *second, const struct right_sides *sides);

void sweep_destroy(struct sweep *sweep);

/* ---- For the schedules ---- */

extern const struct sweep_class level_sweep_class, run_sweep_class;

static inline bool is_lent(const struct sweep *sweep)
{
    return sweep->lent.range != NULL;
}

/* Sets sweep->lent. Returns the pattern of op(T), without the diagonal. */
struct pattern *prepare_lent_triangle(struct sweep *sweep, const struct storage *lent);

/* Whether many nodes need one that comes just before them. Host memory only. */
bool has_chains(struct triangle triangle);

/* Solves a pair with the first result kept in level order. False if these two cannot. */
bool solve_handing_over(struct sweep *first, struct sweep *second, const struct right_sides *sides);

/* Memory that counts towards the sweep's bytes. */
void *sweep_allocate(struct sweep *sweep, int64_t count, size_t size);

#endif
