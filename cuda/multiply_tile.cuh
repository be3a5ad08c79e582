/* One tile of a CSR product. A warp forms the terms in the order of the entries, so that every load
 * is coalesced whatever the rows' lengths, and then adds them up by rows in shared memory. */
#ifndef KR_CUDA_MULTIPLY_TILE_CUH
#define KR_CUDA_MULTIPLY_TILE_CUH

enum { TERMS_EACH = TILE_ENTRIES / WARP, TERMS_PER_GAP = 16 };

/* Gaps keep rows whose length is a power of two out of each other's banks. */
BODY int spaced(int k)
{
    return k + (int)((unsigned)k / TERMS_PER_GAP);
}

/* The thread's terms among `entries` from `begin`, a warp apart. All its loads are in flight. */
BODY void form_terms(const struct csr_multiply *a, int64_t begin, int entries,
                     scalar (&term)[TERMS_EACH])
{
    const struct storage *m = &a->matrix;
    int32_t word[TERMS_EACH];
    UNROLL
    for (int b = 0; b < TERMS_EACH; b++) {
        int k = threadIdx.x % WARP + b * WARP;
        word[b] = k < entries ? load_once(column_word(m->column, begin + k)) : -1;
        term[b] = k < entries ? load_once(m->value + begin + k) : ZERO;
    }
    UNROLL
    for (int b = 0; b < TERMS_EACH; b++)
        term[b] *= gather_from(m, a->product.x, column_from(m->column, word[b]));
}

/* A x over a range of entries, by the whole warp. */
BODY scalar sum_entries(const struct csr_multiply *a, int64_t begin, int64_t end)
{
    scalar sum = ZERO;
#pragma unroll 1
    for (; begin < end; begin += TILE_ENTRIES) {
        scalar term[TERMS_EACH];
        form_terms(a, begin, (int)(end - begin), term);
        UNROLL
        for (int b = 0; b < TERMS_EACH; b++)
            sum += term[b];
    }
    return team_sum(team_of(WARP), sum);
}

/* The last of `count` warps sees what all have written, and leaves the counter at zero. */
BODY bool is_last_to_arrive(unsigned *arrived, unsigned count)
{
    __threadfence();
    bool last =
        __any_sync(~0U, threadIdx.x % WARP == 0 && atomicInc(arrived, count - 1) == count - 1);
    if (last)
        __threadfence();
    return last;
}

BODY scalar add_terms(const scalar *term, int begin, int end, struct team team)
{
    scalar sum = ZERO;
    UNROLL_SOME
    for (int k = begin + team.lane; k < end; k += team.size)
        sum += term[spaced(k)];
    return team_sum(team, sum);
}

/* Each team adds up its own row, but the whole warp adds up one that would keep it waiting. */
BODY scalar add_rows(const scalar *term, int begin, int end, struct team team)
{
    bool slow = end - begin > WARP * team.size;
    scalar sum = add_terms(term, begin, slow ? begin : end, team);
    for (unsigned left = __ballot_sync(~0U, slow && team.lane == 0); left; left &= left - 1) {
        int owner = __ffs(left) - 1;
        scalar total = add_terms(term, __shfl_sync(~0U, begin, owner), __shfl_sync(~0U, end, owner),
                                 team_of(WARP));
        if (threadIdx.x % WARP == owner)
            sum = total;
    }
    return sum;
}

BODY void multiply_tile(const struct csr_multiply *a, struct finisher *finisher, int64_t first,
                        int count)
{
    enum { ROOM = TILE_ENTRIES + TILE_ENTRIES / TERMS_PER_GAP };
    __shared__ __align__(16) real room[BLOCK / WARP][ROOM * (1 + IS_COMPLEX)];
    int team_bits = __clz(count - 1) - __clz(WARP - 1);
    struct team team = team_of(1 << team_bits);
    int own = threadIdx.x % WARP >> team_bits;
    const int64_t *start = a->matrix.csr.start + first;
    int64_t origin = start[0];
    int begin = (int)(start[min(own, count)] - origin);
    int end = (int)(start[min(own + 1, count)] - origin);
    scalar formed[TERMS_EACH];
    form_terms(a, origin, (int)(start[count] - origin), formed);
    scalar *term = (scalar *)room[threadIdx.x / WARP];
    UNROLL
    for (int b = 0; b < TERMS_EACH; b++)
        term[spaced(threadIdx.x % WARP + b * WARP)] = formed[b];
    __syncwarp();
    scalar sum = add_rows(term, begin, end, team);
    __syncwarp();
    if (team.lane == 0 && own < count)
        finish_rows(&a->product, finisher, a->matrix.place, first + own, 1, &sum);
}

#endif
