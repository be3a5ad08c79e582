/* What a cheap look at a system tells. It guides the choice of method, and decides no result. */
#ifndef KR_TRAITS_H
#define KR_TRAITS_H

#include "krylov/system.h"

/* One that no choice depends on is not looked for, and is false. */
struct traits {
    bool hermitian;      /* A, up to rounding */
    bool prec_hermitian; /* the matrix that preconditioners are built from, if there is one */
    bool one_sign;       /* its diagonal, so that it may be definite */
    bool dominant;       /* nearly all its rows nearly are, as in a discretised diffusion */
    bool heavy;          /* its diagonal clearly outweighs the rest, as in a short time step */
    bool heavy_blocks;   /* only so with the rest of the dense blocks on the diagonal left out */
    bool chain;          /* no row has over three entries */
    bool has_hubs;       /* rows far longer than a mesh has, which make coarse levels dense */
};

/* Collective. */
struct traits find_traits(const struct system *system);

#endif
