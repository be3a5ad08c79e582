/* A device is one back end as opened by one context: its memory and its queue of work.
 * Every call here but the releases does nothing once the context has failed. */
#ifndef KR_DEVICE_H
#define KR_DEVICE_H

#include "base/error.h"
#include "base/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What an option's "auto" reads as. */
enum { AUTOMATIC = -1 };

enum backend_id { BACKEND_CPU, BACKEND_CUDA, BACKEND_COUNT };
#define BACKEND_NAMES "cpu|cuda"

/* What one rank may use of its node. */
struct placement {
    int threads;
    int gpu; /* a device number, or AUTOMATIC */
    int node_rank, node_ranks;
};

/* Points in the queue that the host can wait for. */
enum mark { MARK_HALO, MARK_EVEN_BATCH, MARK_ODD_BATCH, MARK_ALL, MARK_COUNT };

enum { MAILBOX_BYTES = 256 };

/* A recorded sequence of work. */
struct graph;

struct backend {
    const char *name;
    kr_memory memory; /* KR_DEVICE: work is queued, and the host cannot touch its memory */
    int largest_team; /* the threads that can work on one item together */
    void (*close)(struct device *);

    void *(*allocate)(struct device *, size_t bytes);
    void *(*allocate_shared)(struct device *, size_t bytes);
    void (*release)(struct device *, void *memory);
    /* Host memory that kernels and queued copies can reach. */
    void *(*allocate_staging)(struct device *, size_t bytes);
    void (*release_staging)(struct device *, void *memory);
    size_t (*available_bytes)(struct device *);
    size_t (*used_bytes)(struct device *);

    void (*set_bytes)(struct device *, void *memory, int byte, size_t bytes);
    /* Queued, among device and staging memory. */
    void (*copy)(struct device *, void *to, const void *from, size_t bytes);
    /* From and to any host memory, which is free to use on return. */
    void (*upload)(struct device *, void *to, const void *from, size_t bytes);
    void (*download)(struct device *, void *to, const void *from, size_t bytes);

    /* Exclusive prefix sums, in place. */
    void (*scan)(struct device *, int64_t *values, int64_t count);
    /* Stable sort by the low `bits` of the keys, in place. `values` may be NULL. */
    void (*sort)(struct device *, uint64_t *keys, int64_t *values, int64_t count, int bits);

    /* These bracket a public call. */
    void (*enter)(struct device *);
    void (*leave)(struct device *);

    /* Only where work is queued. */
    void (*use_stream)(struct device *, void *stream);
    void *(*current_stream)(struct device *);
    void (*mark)(struct device *, enum mark);
    void (*wait)(struct device *, enum mark);
    struct graph *(*record)(struct device *, void (*enqueue)(void *), void *argument);
    void (*replay)(struct device *, struct graph *);
    void (*forget)(struct device *, struct graph *);
};

struct device {
    const struct backend *backend;
    enum backend_id id;
    kr_context *context;
    int number;      /* which GPU */
    int threads;     /* how many run at once */
    void *mailbox;   /* where work is queued: MAILBOX_BYTES of staging memory, for polling */
    const int *skip; /* if set, kernels do nothing while this flag in device memory is nonzero */
    int64_t allocations; /* how many there have been */
};

/* Each back end's entry point. NULL, with an error, if it cannot run here. */
struct device *cpu_open(kr_context *context, struct placement placement);
struct device *cuda_open(kr_context *context, struct placement placement);
struct device *open_device(kr_context *context, enum backend_id id, struct placement placement);

/* What is known of the CUDA driver in this process. Starts zeroed. */
struct gpu_probe {
    unsigned long long libraries_seen;
    void *pointer_query;
};

enum { NO_GPU = -1 };

/* The number of the GPU whose memory holds `pointer`, or NO_GPU. Does not start CUDA. */
int gpu_holding(struct gpu_probe *probe, const void *pointer);

/* Brackets a range that GPU profilers show by name. Does not start CUDA. */
void range_begin(const char *name);
void range_end(void);

static inline bool is_queued(const struct device *device)
{
    return device->backend->memory == KR_DEVICE;
}

/* Room for `count` objects of `size` bytes: uninitialised, zeroed, or a copy of host memory. */
void *device_allocate(struct device *device, int64_t count, size_t size);
void *device_zeros(struct device *device, int64_t count, size_t size);
void *device_from_host(struct device *device, const void *from, int64_t count, size_t size);
/* Memory that MPI can map into other processes. Slow to allocate on a GPU. */
void *device_allocate_shared(struct device *device, int64_t count, size_t size);
void device_release(struct device *device, const void *memory);

void *staging_allocate(struct device *device, int64_t count, size_t size);
void staging_release(struct device *device, void *memory);

/* Refuses at once a structure that the device has no room for. `what` names it in the message. */
bool device_has_room(struct device *device, double bytes, const char *what, const char *advice);

/* Sets the function pointer at `function` from a library that dlopen gave, or else to NULL. */
bool find_function(void *library, const char *name, void *function);

void device_set_bytes(struct device *device, void *memory, int byte, int64_t count, size_t size);
void device_copy(struct device *device, void *to, const void *from, int64_t count, size_t size);
void device_upload(struct device *device, void *to, const void *from, int64_t count, size_t size);
/* Gives zeros after a failure. */
void device_download(struct device *device, void *to, const void *from, int64_t count, size_t size);

/* The element at `index` of an array on the device. */
int64_t device_read_int64(struct device *device, const int64_t *array, int64_t index);

/* Turns `count` lengths into count + 1 offsets, in place, and returns the total. */
int64_t device_scan(struct device *device, int64_t *values, int64_t count);
void device_sort(struct device *device, uint64_t *keys, int64_t *values, int64_t count, int bits);

void device_mark(struct device *device, enum mark mark);
void device_wait(struct device *device, enum mark mark);
void device_synchronize(struct device *device);

/* Slots in which kernels record the first index at which something is found; see note_first.
 * findings_collect frees them. A slot with no finding, or any after a failure, is NOT_FOUND. */
int64_t *findings_create(struct device *device, int count);
void findings_collect(struct device *device, int64_t *slots, int count, int64_t *found);

/* One item for each of `rows` rows that hold `entries` in all, with a team to suit their length. */
struct launch over_rows(const struct device *device, int64_t rows, int64_t entries);

/* One item for each slice of `rows` rows, with a team of SLICE / LANES threads. */
struct launch over_slices(const struct device *device, int64_t rows);

#ifdef __cplusplus
}
#endif

#endif
