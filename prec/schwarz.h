/* The form of Schwarz that gathers a matrix. */
#ifndef KR_SCHWARZ_H
#define KR_SCHWARZ_H

#include "prec/prec.h"

/* prec_create for a copy of the whole matrix on the first rank. */
struct linear_operator *create_on_first_rank(struct prec_input input, struct prec_choice choice);

#endif
