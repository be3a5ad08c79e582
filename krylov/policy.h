/* What method=auto and prec=auto try, and in which order. */
#ifndef KR_POLICY_H
#define KR_POLICY_H

#include "krylov/method.h"
#include "krylov/scaling.h"
#include "prec/prec.h"

struct attempt {
    const struct method *method;
    const struct preconditioner *prec;
};

enum { MOST_ATTEMPTS = 8 };

struct plan {
    int count;
    struct attempt attempt[MOST_ATTEMPTS];
};

/* The parts of `chosen` that are not NULL are in every attempt. Collective. */
struct plan make_plan(const struct scaling *scaling, struct attempt chosen);

/* Whether another attempt might succeed where one ended like this. */
bool is_worth_another_attempt(kr_status status);

#endif
