/* A warp solves one slice of a level for a few columns. */
#ifndef KR_CUDA_SLICE_SOLVER_CUH
#define KR_CUDA_SLICE_SOLVER_CUH

#include "cuda/polling.cuh"

/* How a row learns that the rows it needs are solved. */
enum wait { AT_LAUNCH, ACROSS_GPU, WITHIN_BLOCK };

/* What a thread does in a slice. Threads `rows` apart share a row, and the first of them leads. */
struct role {
    int rows, threads;
    int row;   /* among the slice's */
    int first; /* of the row's values that it takes */
};

template <enum wait WAIT, int COLUMNS, bool BLOCKED> struct slice_solver {
    static constexpr int DEPTH = BLOCKED ? 6 : 4; /* the values that a thread loads together */
    typedef packet<COLUMNS> values;

    const struct solve_slices &a;
    int64_t column;         /* the first */
    values *solution;       /* by position */
    const values *gathered; /* b in the same order, or NULL */

    __device__ int block() const
    {
        return BLOCKED ? a.pack.block : 1;
    }

    __device__ bool has_column(int k) const
    {
        return k == 0 || column + k < a.sides.columns;
    }

    __device__ values read(struct dense vectors, int64_t row) const
    {
        values found = {};
        UNROLL
        for (int k = 0; k < COLUMNS; k++)
            if (has_column(k))
                pack_into(found, k, *element(vectors, row, column + k));
        return found;
    }

    /* Gets the solutions at a batch's places. All of the warp leaves together. */
    __device__ void fetch(int32_t (&place)[DEPTH], values (&x)[DEPTH]) const
    {
        bool waiting;
        do {
            UNROLL
            for (int d = 0; d < DEPTH; d++)
                if (place[d] >= 0)
                    x[d] = WAIT == AT_LAUNCH ? read(a.sides.x, place[d])
                                             : poll<WAIT == WITHIN_BLOCK>(solution + place[d]);
            waiting = false;
            UNROLL
            for (int d = 0; d < DEPTH; d++) {
                if (has_arrived(x[d]))
                    place[d] = NO_LINK;
                else
                    waiting = true;
            }
        } while (WAIT != AT_LAUNCH && __any_sync(~0U, waiting));
    }

    /* The place of the solution that goes with value q of the thread's row; negative for none. */
    __device__ int32_t place_of(struct level_slice slice, struct role role, int q) const
    {
        int j = q / block();
        int32_t link = a.pack.link[slice.start + (int64_t)j * slice.nodes + role.row / block()];
        return link * block() + (q - j * block());
    }

    /* Subtracts the thread's products with solved rows. */
    __device__ void subtract_links(struct level_slice slice, int64_t links, struct role role,
                                   scalar (&sum)[COLUMNS]) const
    {
        int thread = threadIdx.x % WARP;
        const int32_t *link = a.pack.link + slice.start + thread;
        const scalar *value = a.pack.value + slice.start * block() * block() + thread;
        int q = role.first;
        for (int64_t left = links * block() * block(); left > 0; left -= DEPTH * role.threads) {
            int mine = thread < role.threads ? (int)min(left, (int64_t)DEPTH * WARP) - thread : 0;
            int32_t place[DEPTH];
            scalar entry[DEPTH];
            values x[DEPTH] = {};
            UNROLL
            for (int d = 0; d < DEPTH; d++) {
                bool stored = d * role.threads < mine;
                place[d] = !stored ? NO_LINK : BLOCKED ? place_of(slice, role, q) : *link;
                entry[d] = stored ? *value : ZERO;
                link += role.threads;
                value += role.threads;
                q += 1 << slice.team_bits;
            }
            fetch(place, x);
            UNROLL
            for (int d = 0; d < DEPTH; d++) {
                UNROLL
                for (int k = 0; k < COLUMNS; k++)
                    sum[k] -= product(entry[d], unpack(x[d], k));
            }
        }
    }

    __device__ static scalar product(scalar entry, scalar x)
    {
        return BLOCKED ? padded_product(entry, x) : entry * x;
    }

    __device__ static scalar from_lane(scalar value, int lane)
    {
        return make_scalar(__shfl_sync(~0U, real_part(value), lane),
                           __shfl_sync(~0U, imaginary_part(value), lane));
    }

    /* Each leader has its row of the diagonal block, and hands its result to those after it. */
    __device__ void solve_diagonal_block(const scalar (&diagonal)[LARGEST_SWEPT_BLOCK], int earlier,
                                         scalar (&sum)[COLUMNS]) const
    {
        UNROLL
        for (int c = 0; c < LARGEST_SWEPT_BLOCK - 1; c++) {
            if (c + 1 >= block())
                break;
            UNROLL
            for (int k = 0; k < COLUMNS; k++) {
                scalar known = from_lane(sum[k] * diagonal[c], threadIdx.x % WARP - earlier + c);
                if (earlier > c)
                    sum[k] -= product(diagonal[c], known);
            }
        }
    }

    __device__ void solve(int64_t index) const
    {
        const struct level_pack &pack = a.pack;
        struct level_slice slice = pack.slice[index];
        int64_t links = pack.slice[index + 1].start - slice.start;
        int thread = threadIdx.x % WARP;
        int rows = slice.nodes * block();
        struct role role = {rows, rows << slice.team_bits, thread % rows, thread / rows};
        bool leads = thread < rows;
        int32_t position = slice.first * block() + thread;
        int earlier = thread % block();

        int32_t row = 0;
        values b = {};
        scalar inverse = ONE;
        scalar diagonal[LARGEST_SWEPT_BLOCK] = {};
        if (leads) {
            row = pack.row[position];
            b = COLUMNS > 1 && gathered ? gathered[position]
                                        : read(a.sides.b, a.row_of_b[position]);
            if (pack.diagonal)
                inverse = pack.diagonal[(int64_t)position * block() + earlier];
            UNROLL
            for (int c = 0; c < LARGEST_SWEPT_BLOCK - 1; c++)
                if (c + 1 < block())
                    diagonal[c] = pack.diagonal[(int64_t)position * block() + c];
        }
        scalar alpha = get_coefficient(a.sides.alpha);
        scalar sum[COLUMNS] = {};
        subtract_links(slice, links, role, sum);
        UNROLL
        for (int k = 0; k < COLUMNS; k++)
            sum[k] += alpha * conjugate_if(a.sides.conjugated, unpack(b, k));
        for (int distance = role.threads / 2; distance >= rows; distance /= 2) {
            UNROLL
            for (int k = 0; k < COLUMNS; k++)
                sum[k] += from_lane(sum[k], thread + distance);
        }
        solve_diagonal_block(diagonal, earlier, sum);
        if (leads)
            finish(position, row, sum, inverse);
    }

    __device__ void finish(int32_t position, int32_t row, const scalar (&sum)[COLUMNS],
                           scalar inverse) const
    {
        values x;
        UNROLL
        for (int k = 0; k < COLUMNS; k++)
            pack_into(x, k, a.pack.diagonal ? sum[k] * inverse : sum[k]);
        if constexpr (WAIT != AT_LAUNCH)
            announce<WAIT == WITHIN_BLOCK>(solution + position, x);
        UNROLL
        for (int k = 0; k < COLUMNS; k++)
            if (a.sides.x.data && has_column(k))
                *element(a.sides.x, row, column + k) = unpack(x, k);
    }
};

#endif
