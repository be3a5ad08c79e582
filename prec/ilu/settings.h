/* The settings of prec=ilu, ic, ilut and ssor, whose tables each take some of them. */
#ifndef KR_ILU_SETTINGS_H
#define KR_ILU_SETTINGS_H

#include "base/options.h"

enum { MOST_FILL = 16 };

enum variant { VARIANT_ILU, VARIANT_IC, VARIANT_ILUT, VARIANT_SSOR };
enum row_order { ORDER_NATURAL, ORDER_RCM, ORDER_MULTICOLOUR };

struct ilu_settings {
    int fill, block;
    double modified;
    double drop;
    int keep;
    double omega;
    int ordering, sweeps, format, schedule;
    int remedies, matching;
    enum variant variant;
};

extern const struct option ilu_options[], ic_options[], ilut_options[], ssor_options[];

#endif
