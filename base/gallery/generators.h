/* Each generator makes the CSR arrays of a problem whose layouts are set. They are local. */
#ifndef KR_GENERATORS_H
#define KR_GENERATORS_H

#include "base/gallery/lattice.h"
#include "base/problem.h"

struct model_request {
    struct device *device;
    kr_type type;
    int variant; /* which of a generator's models */
    struct lattice lattice;
    struct launch each_row;
};

typedef void generator(const struct model_request *request, kr_problem *problem);

generator generate_grid, generate_mesh, generate_elasticity, generate_graph;

#endif
