/* What the user has asked of a solver: its operators and its options, checked. */
#ifndef KR_REQUEST_H
#define KR_REQUEST_H

#include "krylov/nullspace.h"
#include "prec/prec.h"

enum criterion { ON_RESIDUAL, ON_FIRST_RESIDUAL, ON_BACKWARD_ERROR };

struct solver_settings {
    int guess_given, refresh_is_manual, monitor_is_sampled;
    char dump[OPTION_TEXT_SIZE];
    int method; /* an index, or AUTOMATIC */
    struct prec_choice prec;
    double rtol;
    int maxit, criterion, has_constant_nullspace;
    union settings of_method;
};

extern const struct option solver_options[];

/* The end of that table: the options that a replay of one solve needs. */
extern const struct option *const replayed_options;

struct request {
    kr_context *context;
    struct device *device;
    /* It holds references, and has rows and a type. Its prec_matrix is the matrix by default. */
    kr_system system;
    bool monitored; /* on any rank */
    struct solver_settings settings;
    struct nullspace nullspace;
};

/* The context of a system, or NULL if it has no handle. */
kr_context *context_of_system(const kr_system *system);

/* Collective. To be destroyed after a failure too. */
void request_create(struct request *request, const kr_system *system, const char *options);
void request_destroy(struct request *request);

/* Lets KRAIT_OPTIONS hold the keys that other calls than kr_solver_create read. */
void tolerate_other_scopes(struct options *options);

#endif
