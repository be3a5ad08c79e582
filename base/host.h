/* The application's locale and floating-point modes. A call sets them aside and works with C's
 * defaults, since it rounds to nearest, keeps denormals and may overflow on purpose. */
#ifndef KR_HOST_H
#define KR_HOST_H

#include <fenv.h>
#include <locale.h>
#include <stdbool.h>

/* One thread's traps, rounding and flushing, and the exceptions that it has seen. */
struct arithmetic {
    femode_t mode;
    int exceptions;
};

struct host {
    bool is_aside;
    locale_t locale;
    struct arithmetic caller;
    struct arithmetic *team; /* room for each OpenMP thread that a call may use */
    int team_size;
    bool team_is_aside;
};

void host_set_aside(struct host *host, locale_t c_locale);

/* Does nothing unless the host is aside. */
void host_restore(struct host *host);

#endif
