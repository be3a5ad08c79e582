/* The level schedule on the GPU: one kernel, with no barrier between levels. The solution starts as
 * a reserved NaN, and a thread polls the entries that it needs until they are something else.
 * Blocks draw slices by ticket, so they only ever wait for blocks that are running. */

enum {
    SWEEP_BLOCK = 128,
    SWEEP_WARPS = SWEEP_BLOCK / WARP,
    SWEEP_BATCH = 4,
    SWEEP_BLOCKS_EACH = 16, /* the most on one multiprocessor */
    LEVELS_IN_FLIGHT = 12,  /* enough to have a level loaded before its turn; more only poll */
    PENDING_BYTE = 0xff     /* every byte of the reserved NaN */
};

BODY bool is_pending(float part)
{
    return __float_as_int(part) == -1;
}

BODY bool is_pending(double part)
{
    return __double_as_longlong(part) == -1;
}

/* The parts of a complex value may arrive one at a time. */
BODY bool has_arrived(scalar value)
{
    return !is_pending(real_part(value)) && !is_pending(imaginary_part(value));
}

BODY scalar poll(const scalar *address)
{
    const volatile real *part = (const volatile real *)address;
    return make_scalar(part[0], part[1]);
}

BODY void announce(scalar *address, scalar value)
{
    volatile real *part = (volatile real *)address;
    part[0] = is_pending(real_part(value)) ? (real)NAN : real_part(value);
    if (IS_COMPLEX)
        part[1] = is_pending(imaginary_part(value)) ? (real)NAN : imaginary_part(value);
}

/* The sum of one batch of a thread's slots. All of the warp leaves together. */
BODY scalar batch_sum(const struct level_pack &pack, int64_t slot, int64_t end, int stride)
{
    int32_t position[SWEEP_BATCH];
    scalar entry[SWEEP_BATCH];
    scalar x[SWEEP_BATCH];
    UNROLL
    for (int b = 0; b < SWEEP_BATCH; b++, slot += stride) {
        position[b] = slot < end ? __ldcs(pack.position + slot) : NO_POSITION;
        entry[b] = slot < end ? pack.value[slot] : ZERO;
        x[b] = ZERO;
    }
    for (bool waiting = true; __any_sync(~0U, waiting);) {
        UNROLL
        for (int b = 0; b < SWEEP_BATCH; b++)
            if (position[b] != NO_POSITION)
                x[b] = poll(pack.solution + position[b]);
        waiting = false;
        UNROLL
        for (int b = 0; b < SWEEP_BATCH; b++) {
            if (has_arrived(x[b]))
                position[b] = NO_POSITION;
            else
                waiting = true;
        }
    }
    scalar sum = ZERO;
    UNROLL
    for (int b = 0; b < SWEEP_BATCH; b++)
        sum += entry[b] * x[b];
    return sum;
}

BODY void solve_slice(const struct solve_slices &a, scalar alpha, int64_t index)
{
    const struct level_pack &pack = a.pack;
    struct level_slice slice = pack.slice[index];
    int64_t end = pack.slice[index + 1].start;
    int thread = threadIdx.x % WARP;
    int stride = slice_threads(slice);
    struct team team = team_of(1 << slice.team_bits);
    team.mask = ~0U;
    int64_t position = slice.first + (thread >> slice.team_bits);
    bool leads = thread < stride && team.lane == 0;
    int32_t row = leads ? pack.row[position] : 0;
    scalar inverse = leads && pack.inverse_pivot ? pack.inverse_pivot[position] : ONE;
    scalar right_side = leads ? a.b[row] : ZERO;

    scalar sum = ZERO;
    for (int64_t slot = slice.start; slot < end; slot += SWEEP_BATCH * stride)
        sum += batch_sum(pack, slot + thread, thread < stride ? end : 0, stride);
    scalar x = (alpha * right_side - team_sum(team, sum)) * inverse;
    if (leads) {
        announce(pack.solution + position, x);
        a.x[row] = x;
    }
}

static __global__
__launch_bounds__(SWEEP_BLOCK) void sweep_kernel(const __grid_constant__ struct solve_slices a,
                                                 const int *skip)
{
    __shared__ int64_t drawn[2];
    if (skip && *skip)
        return;
    /* The counter follows the solution, and was set to -1 with it. */
    int *tickets = (int *)(a.pack.solution + a.pack.rows);
    scalar alpha = get_coefficient(a.alpha);
    int ticket = threadIdx.x == 0 ? atomicAdd(tickets, 1) : 0;
    for (int round = 0;; round ^= 1) {
        if (threadIdx.x == 0)
            drawn[round] = (ticket + INT64_C(1)) * SWEEP_WARPS;
        __syncthreads();
        if (drawn[round] >= a.pack.slices)
            return;
        if (threadIdx.x == 0)
            ticket = atomicAdd(tickets, 1);
        int64_t index = drawn[round] + threadIdx.x / WARP;
        if (index < a.pack.slices)
            solve_slice(a, alpha, index);
    }
}

void LAUNCHER(solve_slices)(struct device *device, struct launch launch, const void *arguments)
{
    struct cuda_device *cuda = as_cuda(device);
    const struct solve_slices *a = (const struct solve_slices *)arguments;
    device_set_bytes(device, a->pack.solution, PENDING_BYTE, a->pack.rows + 1, sizeof(scalar));
    int64_t all_blocks = (launch.items + SWEEP_WARPS - 1) / SWEEP_WARPS;
    int64_t blocks = min(min(all_blocks, LEVELS_IN_FLIGHT * (all_blocks / launch.stages + 1)),
                         (int64_t)cuda->multiprocessors * SWEEP_BLOCKS_EACH);
    void *parameters[] = {(void *)a, &device->skip};
    check_cuda(device, cudaLaunchKernel(sweep_kernel, (unsigned)blocks, SWEEP_BLOCK, parameters, 0,
                                        cuda->stream));
}
