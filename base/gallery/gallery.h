/* Model problems, named NAME:N. Each rank generates its own rows on its own device, and the matrix
 * is the same on any number of ranks. docs/models.md defines them. */
#ifndef KR_GALLERY_H
#define KR_GALLERY_H

#include "base/problem.h"

/* Whether `source` has the form of a model problem, and not of a file's name. */
bool is_model_name(const char *source);

/* Collective. */
void gallery_generate(kr_context *context, const char *source, struct problem_settings settings,
                      kr_problem *problem);

#endif
