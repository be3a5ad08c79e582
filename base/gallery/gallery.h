/* Model problems, named NAME:N. Each rank generates its own rows on its own device. */
#ifndef KR_GALLERY_H
#define KR_GALLERY_H

#include "base/problem.h"

struct model_request {
    kr_context *context;
    int64_t size; /* the N of NAME:N */
    int variant;  /* which of a generator's models */
    struct problem_settings settings;
};

/* Whether `source` has the form of a model problem, and not of a file's name. */
bool is_model_name(const char *source);

/* Collective, as are the generators. */
void gallery_generate(kr_context *context, const char *source, struct problem_settings settings,
                      kr_problem *problem);

void generate_grid(struct model_request request, kr_problem *problem);

#endif
