#ifndef KR_DIST_TRIANGLE_H
#define KR_DIST_TRIANGLE_H

#include "base/options.h"

extern const struct option triangle_options[];

#endif
