/* Holding a preconditioner in single precision inside a double-precision solve. */
#ifndef KR_PRECISION_H
#define KR_PRECISION_H

#include "prec/prec.h"

/* prec_create, once the settings are known. `precision` is an enum precision, or AUTOMATIC. */
struct linear_operator *create_in_precision(struct prec_input input,
                                            const struct preconditioner *kind,
                                            const union settings *settings, int precision);

/* The single-precision type that is real or complex as `type` is. */
kr_type narrowed_type(kr_type type);

#endif
