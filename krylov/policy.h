/* What method=auto and prec=auto try, and in which order. */
#ifndef KR_POLICY_H
#define KR_POLICY_H

#include "krylov/method.h"
#include "krylov/pace.h"
#include "krylov/traits.h"

struct attempt {
    const struct method *method;
    const char *method_preset; /* the library's own words for it, or NULL */
    struct prec_choice prec;
    struct patience patience;
};

enum { MOST_ATTEMPTS = 16 };

struct plan {
    int count;
    struct attempt attempt[MOST_ATTEMPTS];
};

/* What the user has chosen is in every attempt. */
struct plan make_plan(const struct request *request, struct traits traits);

bool same_preconditioner(const struct attempt *first, const struct attempt *second);

bool is_direct(const struct attempt *attempt);

/* Whether an attempt that has failed in single precision is to be made again in double. */
bool is_worth_repeating(const struct plan *plan, int attempt);

/* What method=auto takes in place of `method` if the preconditioner varies. */
const struct method *flexible_form(const struct method *method);

/* Whether another attempt might succeed where one ended like this, in its set-up or its solve. */
bool is_worth_another_attempt(kr_status status);

#endif
