/* cuSPARSE's other formats, converted on the host and outside any timing. */
#ifndef KR_BENCH_PEER_FORMATS_H
#define KR_BENCH_PEER_FORMATS_H

#include "bench/gpu.h"

struct peer_format {
    const char *name;
    cusparseSpMatDescr_t matrix; /* NULL if the format does not suit the matrix */
    cusparseSpMVAlg_t algorithm;
    kr_array start, column, value;
};

enum { PEER_SLICED_ELL, PEER_BSR, PEER_FORMATS };

void peer_formats_create(const kr_problem *problem, struct peer_format formats[PEER_FORMATS]);
void peer_formats_destroy(struct peer_format formats[PEER_FORMATS]);

#endif
