/* How the ranks of one node share its cores and GPUs. */
#ifndef KR_PLACEMENT_H
#define KR_PLACEMENT_H

#include "base/device.h"

/* `threads` and `gpu` are the user's choices, or AUTOMATIC. Collective. */
struct placement place_rank(kr_context *context, int threads, int gpu);

#endif
