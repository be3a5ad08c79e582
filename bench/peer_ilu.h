/* cuSPARSE's ILU(0) in double precision: csrilu02, and cusparseSpSV for both sweeps. */
#ifndef KR_BENCH_PEER_ILU_H
#define KR_BENCH_PEER_ILU_H

#include "bench/gpu.h"

enum { LOWER, UPPER, PARTS };

struct peer_ilu {
    const struct peer_csr *a;
    double *value; /* of L and U, in the order of the matrix's */
    kr_array between;
    cusparseMatDescr_t general;
    csrilu02Info_t info;
    void *factor_buffer;
    cusparseDnVecDescr_t vector[PARTS + 1]; /* each sweep goes from one to the next */
    cusparseSpMatDescr_t factor[PARTS];
    cusparseSpSVDescr_t analysis[PARTS];
    void *buffer[PARTS];
};

/* Analyses and factors. The sweeps go from b to x. */
struct peer_ilu peer_ilu_create(const struct peer_csr *a, kr_array b, kr_array x);
void peer_ilu_destroy(struct peer_ilu *s);

/* Makes the sweeps go between other vectors. */
void peer_ilu_redirect(struct peer_ilu *s, kr_array b, kr_array x);

/* As work to time: the numeric factorization alone, and both sweeps. */
work run_peer_factorization;
work run_peer_sweeps;

#endif
