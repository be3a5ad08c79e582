/* cuSPARSE's sums and products in double precision, at their best. Its workspaces come from a
 * memory pool, as Krait's do. */
#ifndef KR_BENCH_PEER_ALGEBRA_H
#define KR_BENCH_PEER_ALGEBRA_H

#include "bench/gpu.h"

/* Seconds; infinite where cuSPARSE refuses the matrices. */
struct peer_times {
    double first, again;
    const char *first_by, *again_by; /* the fastest algorithm */
};

/* Each also writes the result's values to `values`, which has room for as many as Krait found. */
struct peer_times time_peer_sum(const struct peer_csr *a, const struct peer_csr *b,
                                kr_array values);
struct peer_times time_peer_product(const struct peer_csr *a, const struct peer_csr *b,
                                    kr_array values);

#endif
