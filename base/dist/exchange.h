/* The public halo: moves values between their owners and any list of global indices. */
#ifndef KR_EXCHANGE_H
#define KR_EXCHANGE_H

#include "base/dist/indices.h"

/* `name` is what a message calls the list. Collective; NULL on all ranks after any failure. */
kr_halo *exchange_create(kr_layout *layout, kr_array index, int base, const char *name);

/* Checks the arrays, and updates `listed` from `owned` or else adds it to that. Collective. */
void exchange_values(kr_halo *halo, kr_array owned, kr_array listed, bool adds);

#endif
