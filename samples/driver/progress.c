#include "progress.h"

#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static const double QUIET_SECONDS = 0.5;
static const double UPDATE_SECONDS = 0.1;

static bool line_is_shown;
static volatile sig_atomic_t interrupted;

struct progress progress_start(void)
{
    double now = MPI_Wtime();
    return (struct progress){is_first_rank() && isatty(STDERR_FILENO), now, now + QUIET_SECONDS};
}

bool progress_is_due(struct progress *progress)
{
    if (!progress->visible || MPI_Wtime() < progress->next_update)
        return false;
    progress->next_update = MPI_Wtime() + UPDATE_SECONDS;
    return true;
}

void progress_show(const struct progress *progress, double done, const char *format, ...)
{
    char text[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    double elapsed = MPI_Wtime() - progress->started;
    if (done > 0 && done < 1)
        fprintf(stderr, "\r%s, about %.0f s left\033[K", text, ceil(elapsed * (1 - done) / done));
    else
        fprintf(stderr, "\r%s, %.0f s so far\033[K", text, elapsed);
    line_is_shown = true;
}

void progress_erase(void)
{
    if (line_is_shown)
        fputs("\r\033[K", stderr);
    line_is_shown = false;
}

static void note_interrupt(int number)
{
    (void)number;
    interrupted = 1;
}

void defer_interrupt(const struct program *program)
{
    struct sigaction action = {.sa_flags = SA_RESTART | (int)SA_RESETHAND};
    action.sa_handler = note_interrupt;
    sigaction(SIGINT, &action, NULL);
    /* Open MPI's launcher passes Ctrl-C on as this. */
    if (program->ranks > 1)
        sigaction(SIGTERM, &action, NULL);
}

bool was_interrupted(void)
{
    return interrupted;
}
