/* A warp solves one node for many columns, which lie side by side in the workspace. Its lanes go
 * across them, so it does the index work once, and holds little while it waits: many levels are
 * then under way, and each node has only its latest links left when the level before it ends. */
#ifndef KR_CUDA_NODE_SOLVER_CUH
#define KR_CUDA_NODE_SOLVER_CUH

#include "cuda/slice_solver.cuh"

enum { LANE_COLUMNS = sizeof(scalar) < 16 ? 2 : 1 };

BODY unsigned least_of_warp(unsigned value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(~0U, value);
#else
    return team_min(team_of(WARP), value);
#endif
}

/* For nodes of up to SIZE rows. */
template <int SIZE> struct node_solver {
    static constexpr int LINKS = SIZE == 1 ? 4 : 8 / SIZE; /* that are polled together */
    static constexpr int AREA = SIZE * SIZE;
    static constexpr int HELD = (LINKS * AREA + WARP - 1) / WARP;
    typedef packet<LANE_COLUMNS> values;

    /* The blocks of a batch of links, a value or two in each lane. */
    struct blocks {
        scalar held[HELD];

        /* The lane's own block has element (r, c) at first[r * row_step + c * column_step]. */
        __device__ blocks(const scalar *first, int size, int row_step, int column_step)
        {
            UNROLL
            for (int h = 0; h < HELD; h++) {
                int r = (threadIdx.x % WARP + h * WARP) % SIZE;
                int c = (threadIdx.x % WARP + h * WARP) / SIZE % SIZE;
                held[h] =
                    first && r < size && c < size ? first[r * row_step + c * column_step] : ZERO;
            }
        }

        __device__ scalar at(int link, int r, int c) const
        {
            int number = link * AREA + c * SIZE + r;
            return from_lane(held[number / WARP], number % WARP);
        }
    };

    const struct solve_slices &a;
    int column; /* the lane's first */
    int pitch;  /* the packets of one position */

    __device__ int block() const
    {
        return SIZE > 1 ? a.pack.block : 1;
    }

    __device__ bool has_work() const
    {
        return column < a.sides.columns;
    }

    __device__ values *packet_at(scalar *workspace, int32_t position) const
    {
        return (values *)(workspace + column) + (int64_t)position * pitch;
    }

    __device__ static void subtract(scalar (&sum)[LANE_COLUMNS], scalar entry, const values &x)
    {
        UNROLL
        for (int k = 0; k < LANE_COLUMNS; k++)
            sum[k] -= SIZE > 1 ? padded_product(entry, unpack(x, k)) : entry * unpack(x, k);
    }

    __device__ void fetch(const int32_t (&link)[LINKS], values (&x)[LINKS][SIZE]) const
    {
        bool wanted[LINKS];
        UNROLL
        for (int d = 0; d < LINKS; d++)
            wanted[d] = link[d] != NO_LINK && has_work();
        bool waiting;
        do {
            UNROLL
            for (int d = 0; d < LINKS; d++) {
                UNROLL
                for (int c = 0; c < SIZE; c++)
                    if (wanted[d] && c < block())
                        x[d][c] = poll<false>(packet_at(a.pack.workspace, link[d] * block() + c));
            }
            waiting = false;
            UNROLL
            for (int d = 0; d < LINKS; d++) {
                wanted[d] = false;
                UNROLL
                for (int c = 0; c < SIZE; c++)
                    wanted[d] |= !has_arrived(x[d][c]);
                waiting |= wanted[d];
            }
        } while (__any_sync(~0U, waiting));
    }

    /* Subtracts the products with the links that the lanes hold, from the earliest position on. The
     * last batch is a full one. `value` is the block that goes with lane 0. */
    __device__ void subtract_links(unsigned own, const scalar *value, int rows,
                                   scalar (&sum)[SIZE][LANE_COLUMNS]) const
    {
        int left = __popc(__ballot_sync(~0U, own != (unsigned)NO_LINK));
        for (int unused = -left & (LINKS - 1); left > 0; left -= LINKS - unused, unused = 0) {
            int32_t link[LINKS];
            int owner = -1;
            UNROLL
            for (int d = 0; d < LINKS; d++) {
                link[d] = d < unused ? NO_LINK : (int32_t)least_of_warp(own);
                bool taken = link[d] != NO_LINK && own == (unsigned)link[d];
                int lane = __ffs(__ballot_sync(~0U, taken)) - 1;
                own = taken ? (unsigned)NO_LINK : own;
                owner = threadIdx.x % WARP / AREA == d ? lane : owner;
            }
            blocks entries(owner >= 0 ? value + owner * block() * rows : nullptr, block(), 1, rows);
            values x[LINKS][SIZE] = {};
            fetch(link, x);
            UNROLL
            for (int k = 0; k < LINKS * AREA; k++)
                if (k / SIZE % SIZE < block() && k % SIZE < block())
                    subtract(sum[k % SIZE], entries.at(k / AREA, k % SIZE, k / SIZE % SIZE),
                             x[k / AREA][k / SIZE % SIZE]);
        }
    }

    __device__ void read_right_sides(int32_t position, scalar (&sum)[SIZE][LANE_COLUMNS]) const
    {
        scalar alpha = get_coefficient(a.sides.alpha);
        UNROLL
        for (int r = 0; r < SIZE; r++) {
            values b = {};
            if (r < block() && has_work())
                b = a.pack.gathered ? *packet_at(a.pack.gathered, position + r)
                                    : read_packet<LANE_COLUMNS>(a.sides.b, a.pack.row[position + r],
                                                                column, a.sides.columns);
            UNROLL
            for (int k = 0; k < LANE_COLUMNS; k++)
                sum[r][k] = alpha * conjugate_if(a.sides.conjugated, unpack(b, k));
        }
    }

    __device__ void finish(int32_t position, const blocks &diagonal,
                           scalar (&sum)[SIZE][LANE_COLUMNS]) const
    {
        values x[SIZE];
        UNROLL
        for (int r = 0; r < SIZE; r++) {
            if (r >= block())
                break;
            UNROLL
            for (int c = 0; c < r; c++)
                subtract(sum[r], diagonal.at(0, r, c), x[c]);
            scalar inverse = diagonal.at(0, r, r);
            UNROLL
            for (int k = 0; k < LANE_COLUMNS; k++)
                pack_into(x[r], k, a.pack.diagonal ? sum[r][k] * inverse : sum[r][k]);
            if (has_work())
                announce<false>(packet_at(a.pack.workspace, position + r), x[r]);
        }
        UNROLL
        for (int r = 0; r < SIZE; r++)
            if (a.sides.x.data && r < block() && has_work())
                write_packet(a.sides, a.pack.row[position + r], column, x[r]);
    }

    /* `node` is a position. */
    __device__ void solve(int32_t node) const
    {
        const struct level_pack &pack = a.pack;
        const struct level_slice *in = pack.slice + pack.slice_at[node];
        int32_t position = node * block();
        blocks diagonal(pack.diagonal ? pack.diagonal + (int64_t)position * block() : nullptr,
                        block(), block(), 1);
        scalar sum[SIZE][LANE_COLUMNS];
        read_right_sides(position, sum);
        struct level_slice slice = *in;
        int slots = (int)(in[1].start - slice.start);
        int rows = slice.nodes * block();
        for (int done = 0; done < slots; done += WARP * slice.nodes) {
            int slot = done + threadIdx.x % WARP * slice.nodes + node - slice.first;
            subtract_links(slot < slots ? pack.link[slice.start + slot] : NO_LINK,
                           pack.value +
                               ((slice.start + done) * block() + node - slice.first) * block(),
                           rows, sum);
        }
        finish(position, diagonal, sum);
    }
};

#endif
