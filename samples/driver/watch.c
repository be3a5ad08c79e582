#include "watch.h"

#include <math.h>
#include <stdlib.h>

void watch_start(struct watch *watch, const struct program *program)
{
    kr_type type = program->problem.value.type;
    char *given = given_option(&program->line, SOLVER, "rtol");
    *watch =
        (struct watch){.progress = progress_start(), .tolerance = given ? strtod(given, NULL) : 0};
    if (watch->tolerance == 0)
        watch->tolerance = type == KR_FLOAT || type == KR_COMPLEX_FLOAT ? 1e-4 : 1e-8;
    if (!program->line.flag[GUESS])
        history_add(&watch->history, 0, 1);
    free(given);
}

int watch_iteration(void *watch, int iteration, double residual)
{
    struct watch *self = watch;
    history_add(&self->history, iteration, residual);
    if (progress_is_due(&self->progress))
        progress_show(&self->progress, log(residual) / log(self->tolerance),
                      "iteration %d, residual %.1e", iteration, residual);
    return was_interrupted();
}
