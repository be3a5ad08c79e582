/* SVG plots, written to the path of --plot. All ranks make these calls together. */
#ifndef PLOT_H
#define PLOT_H

#include "history.h"
#include "survey.h"

void plot_pattern(const struct program *program, const struct host_rows *rows, int64_t entries);

/* `verified` is the true residual at the end. */
void plot_history(const struct program *program, const struct history *history, double verified,
                  const char *subtitle);

#endif
