/* Preconditioners: operators that approximate the inverse of a matrix. */
#ifndef KR_PREC_H
#define KR_PREC_H

#include "base/dist/matrix.h"

#include <stddef.h>

/* Room for the settings of any one component. */
union settings {
    max_align_t alignment;
    char bytes[256];
};

/* What to approximate the inverse of: scale * matrix, which is square and whose rows' largest
 * magnitudes lie around one. What it points to must outlive the preconditioner. */
struct prec_input {
    kr_matrix *matrix;
    double scale;
    bool singular;    /* the matrix has a declared null space */
    bool hermitian;   /* the method needs a Hermitian preconditioner */
    bool transposed;  /* it will also be applied transposed or conjugate-transposed */
    bool double_only; /* precision=auto means double, at every depth */
    /* Vectors that the matrix nearly annihilates, in its type. None stands for the constant.
     * prec_create puts the matrix's modes here, if it has any. */
    struct dense near_null;
    int near_null_count;
    /* On the device: the user's index, from 0, of each local row. NULL if the layout gives it. */
    const int64_t *user_row;
    bool single; /* set by prec_create for a preconditioner that narrows itself */
};

struct preconditioner {
    const char *name;
    const struct option *options; /* may be NULL */
    /* Collective. NULL on all ranks after a failure, and for no preconditioner at all. It copies
     * the settings that it needs later. Call it through prec_create. */
    struct linear_operator *(*create)(struct prec_input input, const void *settings);
    bool gains_from_single;  /* precision=auto means single for a large matrix */
    bool narrows_itself;     /* obeys input.single, which saves a narrowed copy of the matrix */
    bool needs_whole_matrix; /* the ranks' rows are gathered for it, unless they are uncoupled */
};

extern const struct preconditioner no_preconditioner, jacobi_preconditioner,
    l1_jacobi_preconditioner, ilu_preconditioner, ic_preconditioner, ilut_preconditioner,
    ssor_preconditioner, point_block_preconditioner, rank_block_preconditioner,
    schwarz_preconditioner, chebyshev_preconditioner, fsai_preconditioner, amg_preconditioner,
    lu_preconditioner;

/* A Krylov method with a preconditioner of its own. It is defined with the methods. */
extern const struct preconditioner solver_preconditioner;

/* Preconditioner number `index` and its name, or NULL past the last. */
const struct preconditioner *preconditioner_at(int index);
const char *preconditioner_name(const kr_context *context, int index);

/* ---- Choosing one ---- */

enum precision { SINGLE_PRECISION, DOUBLE_PRECISION };

/* A preconditioner and its options. Any table nests one by an OPTION_CHOICE whose name_of is
 * preconditioner_name and whose field is a prec_choice: key=NAME, key.precision=..., key.KEY=... */
struct prec_choice {
    int index;          /* or AUTOMATIC, which the table's owner resolves */
    int precision;      /* or AUTOMATIC */
    void *settings;     /* as read from the user's words, or NULL */
    const char *preset; /* with no settings: the library's own words, or NULL for the defaults */
};

/* The keys that every choice takes. */
extern const struct option prec_choice_options[];

/* options_read and options_preset, and then the same for each choice nested in the table. What
 * the first allocates must outlive the preconditioners made from it. */
void prec_read_options(struct options *options, const char *prefix, const struct option *table,
                       void *settings);
void prec_preset_options(kr_context *context, const char *text, const struct option *table,
                         void *settings);
void prec_release_options(const struct option *table, void *settings);

/* This preconditioner with words such as "fill=1", or NULL for its defaults. Words after a
 * semicolon are for the choice that it nests: "local=ilu; fill=1". */
struct prec_choice prec_choose(const struct preconditioner *kind, const char *preset);

/* The choice, with `kind` in place of auto. */
struct prec_choice prec_choice_or(struct prec_choice choice, const struct preconditioner *kind);

/* ---- Building one. These are collective, and give NULL on all ranks after a failure. ---- */

/* NULL too for prec=none. One preconditioner builds another by this call, on any matrix. */
struct linear_operator *prec_create(struct prec_input input, struct prec_choice choice);

/* Takes the new values of the matrix that `prec` was made for. Returns `prec`, or destroys it and
 * returns another. */
struct linear_operator *prec_refresh(struct linear_operator *prec, struct prec_input input,
                                     struct prec_choice choice);

/* Calls the describe hook, if there is one. Local. */
void prec_describe(const struct linear_operator *prec, FILE *report, int indent);

/* Refuses a matrix on which preconditioner `name` met `what` in a local row, if any rank's did.
 * Collective; returns whether no rank has failed. */
bool accept_pivots(struct prec_input input, const char *name, int64_t row, const char *what,
                   const char *advice);

/* A zeroed struct of `size` bytes, whose first member is an operator for this input. Collective. */
void *prec_allocate(struct prec_input input, const struct operator_class *kind, size_t size);

/* `prec` if no rank has failed; otherwise destroys it. Collective. */
struct linear_operator *prec_if_all_well(struct linear_operator *prec);

#endif
