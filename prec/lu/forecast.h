/* A quick estimate of a factor's size, on the host. */
#ifndef KR_LU_FORECAST_H
#define KR_LU_FORECAST_H

#include "base/context.h"
#include "base/formats/rows.h"

struct forecast {
    double values, multiplications; /* of one set of panels */
};

/* For nested dissection of a symmetric_graph, in a twentieth of its time. It errs low: a large 3D
 * mesh gets over a third of its values, other graphs less, and a small one none. Local. */
struct forecast forecast_factor(kr_context *context, struct rows graph);

#endif
