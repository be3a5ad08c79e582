#include "base/host.h"

#include <omp.h>
#include <string.h>

static struct arithmetic take_default_arithmetic(void)
{
    struct arithmetic old = {.exceptions = fetestexcept(FE_ALL_EXCEPT)};
    fegetmode(&old.mode);
    fesetmode(FE_DFL_MODE);
    return old;
}

/* The flags go first: one that is set when its trap comes back on may fire it. */
static void restore_arithmetic(const struct arithmetic *old)
{
    int raised = fetestexcept(FE_ALL_EXCEPT) & ~old->exceptions;
    if (raised)
        feclearexcept(raised);
    fesetmode(&old->mode);
}

static bool is_in_force(const femode_t *mode)
{
    femode_t present = {0};
    fegetmode(&present);
    return memcmp(mode, &present, sizeof present) == 0;
}

/* A thread starts with the modes of the one that made it. So if the caller's are unusual, its
 * OpenMP threads' are too; and any that are started here must be started under those. */
static void set_team_aside(struct host *host)
{
    restore_arithmetic(&host->caller);
    for (int i = 0; i < host->team_size; i++)
        host->team[i] = host->caller;
#pragma omp parallel num_threads(host->team_size)
    host->team[omp_get_thread_num()] = take_default_arithmetic();
    take_default_arithmetic(); /* LLVM's OpenMP undoes the caller's change as a region ends */
}

void host_set_aside(struct host *host, locale_t c_locale)
{
    host->is_aside = true;
    host->locale = uselocale(c_locale);
    host->caller = take_default_arithmetic();
    host->team_is_aside = host->team_size > 1 && !is_in_force(&host->caller.mode);
    if (host->team_is_aside)
        set_team_aside(host);
}

void host_restore(struct host *host)
{
    if (!host->is_aside)
        return;
    host->is_aside = false;
    uselocale(host->locale);
    if (host->team_is_aside) {
#pragma omp parallel num_threads(host->team_size)
        restore_arithmetic(&host->team[omp_get_thread_num()]);
    }
    restore_arithmetic(&host->caller);
}
