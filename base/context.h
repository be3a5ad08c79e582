/* The context: a communicator, its open back ends and the state of the running call. */
#ifndef KR_CONTEXT_H
#define KR_CONTEXT_H

#include "base/device.h"
#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "krait.h"

/* Adds to a string in a buffer of `size` bytes, as far as there is room. */
void append_text(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

struct failure {
    kr_status status;
    char message[MESSAGE_SIZE];
};

enum gpu_messages { MESSAGES_STAGED, MESSAGES_DIRECT };

/* The public call that is running. */
struct call {
    const char *name;
    double started; /* if it is traced */
};

struct kr_context {
    int references;
    MPI_Comm comm; /* a private duplicate */
    int rank, ranks;
    struct placement placement;
    int backend;      /* the default for matrices: an enum backend_id, or AUTOMATIC */
    int gpu_messages; /* an enum gpu_messages, or AUTOMATIC */
    struct device *devices[BACKEND_COUNT];
    struct gpu_probe gpu_probe;
    struct registered_format *registered_formats;
    int registered_format_count;
    locale_t c_locale; /* numbers in files and options do not follow the host's locale */
    struct host host;
    struct failure failure;
    bool failure_voted;
    bool traces;
    struct call call;
};

extern const struct option context_options[];

/* The one key of the context that a call which makes a matrix takes too. */
extern const struct option backend_option[];
int read_backend_option(struct options *options);

kr_context *context_retain(kr_context *context);

/* Brackets a public call. end_call is collective and end_local_call is not. */
#define begin_call(context) begin_named_call(context, __func__)
void begin_named_call(kr_context *context, const char *name);
/* For a call that only copies and is made very often: it runs in the host's own modes. */
void begin_light_call(kr_context *context, const char *name);
kr_status end_call(kr_context *context);
kr_status end_local_call(kr_context *context);

/* What a call puts aside while the user's code runs, which may make calls of its own. */
struct suspension {
    struct failure failure;
    bool failure_voted;
    struct call call;
    bool host_was_aside;
    const int *skip[BACKEND_COUNT];
};

/* Brackets a callback. If that returns nonzero, resume_call records the failure of `name`. */
void suspend_call(kr_context *context, struct suspension *suspension);
void resume_call(kr_context *context, const struct suspension *suspension, const char *name,
                 int returned);

/* Brackets work that must run after a failure too, such as putting the caller's x in order. */
kr_status set_failure_aside(kr_context *context);
void restore_failure(kr_context *context, kr_status status);

/* Zeroed host memory for `count` objects, to be given to free; NULL after any failure. */
void *host_allocate(kr_context *context, size_t count, size_t size);

/* The device of a back end, opened on first use. Local; NULL, with an error, if it has none. */
struct device *context_device(kr_context *context, enum backend_id id);

/* The device for a matrix of which this rank has `entries`. `backend` is the user's choice, and
 * `on_gpu` says whether the input lies there. Collective; NULL on all ranks after a failure. */
struct device *choose_device(kr_context *context, int backend, int64_t entries, bool on_gpu);

/* The device whose memory holds `pointer`; NULL, with an error, if Krait cannot use it. */
struct device *device_holding(kr_context *context, const void *pointer);

/* Reductions of host values over the ranks, in place. They run after a failure too. */
void reduce_integers(kr_context *context, int64_t *values, int count, MPI_Op op);
void reduce_reals(kr_context *context, double *values, int count, MPI_Op op);

/* Whether `value` is the same on every rank. Collective. */
bool same_on_all_ranks(kr_context *context, int64_t value);

#endif
