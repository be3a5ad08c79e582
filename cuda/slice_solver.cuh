/* A warp solves one slice of a level for a few columns. */
#ifndef KR_CUDA_SLICE_SOLVER_CUH
#define KR_CUDA_SLICE_SOLVER_CUH

#include "cuda/polling.cuh"

/* How a row learns that the rows it needs are solved. */
enum wait_kind { AT_LAUNCH, ACROSS_GPU, WITHIN_BLOCK };

/* What a slice's nodes are, and where their values lie. */
enum node_kind { PACKED_ROWS, PACKED_BLOCKS, LENT_ROWS };

/* What a thread does in a slice. Threads `rows` apart share a row, and the first of them leads. */
struct role {
    int rows, threads;
    int row;   /* among the slice's */
    int first; /* of the row's values that it takes */
};

template <int COLUMNS>
BODY packet<COLUMNS> read_packet(struct dense vectors, int64_t row, int64_t column, int64_t columns)
{
    packet<COLUMNS> found = {};
    UNROLL
    for (int k = 0; k < COLUMNS; k++)
        if (k == 0 || column + k < columns)
            pack_into(found, k, *element(vectors, row, column + k));
    return found;
}

template <int COLUMNS>
BODY void write_packet(const struct right_sides &sides, int64_t row, int64_t column,
                       const packet<COLUMNS> &x)
{
    UNROLL
    for (int k = 0; k < COLUMNS; k++)
        if (k == 0 || column + k < sides.columns)
            *element(sides.x, row, column + k) = unpack(x, k);
}

template <wait_kind WAIT, int COLUMNS, node_kind NODES> struct slice_solver {
    static constexpr bool BLOCKED = NODES == PACKED_BLOCKS;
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

    __device__ values read(struct dense vectors, int64_t row) const
    {
        return read_packet<COLUMNS>(vectors, row, column, a.sides.columns);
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

    __device__ void subtract_batch(int32_t (&place)[DEPTH], const scalar (&entry)[DEPTH],
                                   scalar (&sum)[COLUMNS]) const
    {
        values x[DEPTH] = {};
        fetch(place, x);
        UNROLL
        for (int d = 0; d < DEPTH; d++) {
            UNROLL
            for (int k = 0; k < COLUMNS; k++)
                sum[k] -= product(entry[d], unpack(x[d], k));
        }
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
            UNROLL
            for (int d = 0; d < DEPTH; d++) {
                bool stored = d * role.threads < mine;
                place[d] = !stored ? NO_LINK : BLOCKED ? place_of(slice, role, q) : *link;
                entry[d] = stored ? *value : ZERO;
                link += role.threads;
                value += role.threads;
                q += 1 << slice.team_bits;
            }
            subtract_batch(place, entry, sum);
        }
    }

    /* The same on lent arrays. A row never waits for a later one, whatever they now hold. */
    __device__ void subtract_lent(struct level_slice slice, struct role role,
                                  scalar (&sum)[COLUMNS]) const
    {
        int32_t row = a.pack.row[slice.first + role.row];
        int count = threadIdx.x % WARP < role.threads ? lent_dependencies(&a.lent, row) : 0;
        for (int j = role.first; __any_sync(~0U, j < count);) {
            int32_t place[DEPTH];
            scalar entry[DEPTH];
            UNROLL
            for (int d = 0; d < DEPTH; d++, j += 1 << slice.team_bits) {
                struct row_term term = {ZERO, NO_LINK};
                if (j < count)
                    term = lent_dependency(&a.lent, row, j);
                place[d] = term.column;
                entry[d] = term.value;
            }
            UNROLL
            for (int d = 0; d < DEPTH && WAIT != AT_LAUNCH; d++) {
                place[d] = place[d] >= 0 ? a.pack.position_of[place[d]] : NO_LINK;
                place[d] = place[d] < slice.first ? place[d] : NO_LINK;
            }
            subtract_batch(place, entry, sum);
        }
    }

    __device__ static scalar product(scalar entry, scalar x)
    {
        return BLOCKED ? padded_product(entry, x) : entry * x;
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
            if constexpr (NODES == LENT_ROWS)
                inverse = lent_inverse_pivot(&a.lent, row);
            else if (pack.diagonal)
                inverse = pack.diagonal[(int64_t)position * block() + earlier];
            UNROLL
            for (int c = 0; c < LARGEST_SWEPT_BLOCK - 1; c++)
                if (c + 1 < block())
                    diagonal[c] = pack.diagonal[(int64_t)position * block() + c];
        }
        scalar alpha = get_coefficient(a.sides.alpha);
        scalar sum[COLUMNS] = {};
        if constexpr (NODES == LENT_ROWS)
            subtract_lent(slice, role, sum);
        else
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
        bool divides = NODES == LENT_ROWS ? !a.lent.unit : a.pack.diagonal != nullptr;
        values x;
        UNROLL
        for (int k = 0; k < COLUMNS; k++)
            pack_into(x, k, divides ? sum[k] * inverse : sum[k]);
        if constexpr (WAIT != AT_LAUNCH)
            announce<WAIT == WITHIN_BLOCK>(solution + position, x);
        if (a.sides.x.data)
            write_packet(a.sides, row, column, x);
    }
};

#endif
