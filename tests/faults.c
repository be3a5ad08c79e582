#include "tests/faults.h"

#include "base/context.h"

/* The allocations that will still succeed; negative once one has failed, or if none is to. */
static int64_t allowance = -1;
static const struct backend *real_backend;

static bool may_allocate(void)
{
    return allowance < 0 || allowance-- > 0;
}

void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__real_reallocarray(void *memory, size_t count, size_t size);
void *__wrap_reallocarray(void *memory, size_t count, size_t size);

void *__wrap_reallocarray(void *memory, size_t count, size_t size)
{
    return may_allocate() ? __real_reallocarray(memory, count, size) : NULL;
}

/* On a GPU the wrapper would catch the calls of CUDA's static runtime too. */
void *__wrap_calloc(size_t count, size_t size)
{
    bool is_spared = real_backend && real_backend->memory == KR_DEVICE;
    return is_spared || may_allocate() ? __real_calloc(count, size) : NULL;
}

static void *allocate(struct device *device, size_t bytes)
{
    return may_allocate() ? real_backend->allocate(device, bytes) : NULL;
}

static void *allocate_shared(struct device *device, size_t bytes)
{
    return may_allocate() ? real_backend->allocate_shared(device, bytes) : NULL;
}

static void *allocate_staging(struct device *device, size_t bytes)
{
    return may_allocate() ? real_backend->allocate_staging(device, bytes) : NULL;
}

struct device *device_of(const struct fixture *f)
{
    return f->context->devices[f->memory == KR_HOST ? BACKEND_CPU : BACKEND_CUDA];
}

void fail_allocation(const struct fixture *f, int64_t successes)
{
    static struct backend failing;
    struct device *device = device_of(f);
    failing = *(real_backend = device->backend);
    failing.allocate = allocate;
    failing.allocate_shared = allocate_shared;
    failing.allocate_staging = allocate_staging;
    device->backend = &failing;
    allowance = f->rank == f->ranks - 1 ? successes : -1;
}

bool stop_failing(const struct fixture *f)
{
    int reached = allowance < 0;
    allowance = -1;
    device_of(f)->backend = real_backend;
    MPI_Bcast(&reached, 1, MPI_INT, f->ranks - 1, MPI_COMM_WORLD);
    return reached;
}

size_t used_bytes(const struct fixture *f)
{
    device_synchronize(device_of(f));
    return device_of(f)->backend->used_bytes(device_of(f));
}
