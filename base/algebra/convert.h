#ifndef KR_CONVERT_H
#define KR_CONVERT_H

#include "base/options.h"

extern const struct option export_options[];

#endif
