/* The user's function as an operator. */
#ifndef KR_CALLBACK_H
#define KR_CALLBACK_H

#include "base/context.h"
#include "base/operator.h"

/* The operator factor * F, or factor * F' if it is the adjoint. */
struct callback {
    struct linear_operator base;
    const char *name;
    kr_apply *function;
    void *user;
    bool adjoint;
    double factor;
};

struct callback callback_create(struct device *device, kr_type type, int64_t rows, const char *name,
                                kr_apply *function, void *user, bool adjoint);

/* z = F x, or F' x if exactly one of the callback and `adjoint` says so; with no factor. */
void callback_call(const struct callback *callback, bool adjoint, const scalar *x, scalar *z);

#endif
