/* A sweep solves with one triangle of a square pattern. Its analysis depends on the pattern alone,
 * and repacks the triangle in the order in which the rows will be solved. */
#ifndef KR_SWEEP_H
#define KR_SWEEP_H

#include "base/formats/pattern.h"
#include "base/formats/triangle.h"

/* How rows are ordered: by levels, in slices, for threads in lockstep; or in runs of adjacent
 * rows, for threads with caches. */
enum schedule { BY_LEVELS, BY_RUNS };
#define SCHEDULE_NAMES "levels|runs"

struct triangle_choice {
    bool upper; /* of the matrix as it is stored */
    bool unit;  /* take ones for the diagonal */
    kr_operation op;
    int schedule; /* an enum schedule, or AUTOMATIC */
};

/* The first member of each schedule's own struct. */
struct sweep {
    const struct sweep_class *kind;
    struct device *device;
    kr_type type;
    struct pattern *pattern; /* transposed already, if that was asked for */
    struct entry_map map;    /* from the given values to those of a transposed pattern */
    struct triangle triangle;
    const int32_t *order; /* the rows, independent ones together; NULL for the natural order */
    int64_t levels;
    int64_t bytes;
};

struct sweep_class {
    size_t size;
    void (*analyze)(struct sweep *sweep);
    /* Notes the first row whose pivot cannot be divided by. */
    void (*load)(struct sweep *sweep, struct triangle_values values, int64_t *zero_pivot);
    void (*solve)(struct sweep *sweep, kr_scalar alpha, const scalar *b, scalar *x);
    void (*destroy)(struct sweep *sweep);
};

extern const struct sweep_class level_sweep_class, run_sweep_class;

/* Whether runs suit this triangle better than levels do. Host memory only. */
bool has_chains(struct triangle triangle);

/* NULL after any failure, which the calls below ignore. */
struct sweep *sweep_analyze(struct pattern *pattern, kr_type type, struct triangle_choice choice);

/* Takes values in the order of the pattern. Returns the first row whose pivot is missing or cannot
 * be divided by, or NOT_FOUND. */
int64_t sweep_load(struct sweep *sweep, const scalar *values);

/* x = alpha T^-1 b. x may be b. Allocates nothing. */
void sweep_solve(struct sweep *sweep, kr_scalar alpha, const scalar *b, scalar *x);

void sweep_destroy(struct sweep *sweep);

#endif
