#include "base/context.h"

#include "base/placement.h"

#include <stdio.h>
#include <stdlib.h>

struct context_settings {
    int threads, gpu, gpu_messages, trace;
};

const struct option backend_option[] = {
    {"backend", OPTION_CHOICE, 0, "auto", .choices = BACKEND_NAMES,
     .help = "where matrices are stored and solved; a matrix may override its context"},
    {0}};

const struct option context_options[] = {
    {"threads", OPTION_INTEGER, offsetof(struct context_settings, threads), "auto", 1, 4096,
     .help = "CPU threads of each rank; auto shares a node's cores among its ranks"},
    {"gpu", OPTION_INTEGER, offsetof(struct context_settings, gpu), "auto", 0, 4096,
     .help = "CUDA device number; auto takes the current one, or deals them out to a node's ranks",
     .per_rank = true},
    {"gpu_messages", OPTION_CHOICE, offsetof(struct context_settings, gpu_messages), "auto",
     .choices = "staged|direct",
     .help = "how GPU data reaches MPI; auto sends device buffers directly if MPI is CUDA-aware"},
    {"trace", OPTION_CHOICE, offsetof(struct context_settings, trace), "off", .choices = "off|on",
     .help = "write each call's name, status and time to standard error", .per_rank = true},
    {0}};

int read_backend_option(struct options *options)
{
    int backend = AUTOMATIC;
    options_read(options, "", backend_option, &backend);
    return backend;
}

static bool mpi_is_running(void)
{
    int initialized = 0;
    int finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized && !finalized;
}

static bool is_intracommunicator(MPI_Comm comm)
{
    int inter = 0;
    return comm != MPI_COMM_NULL && MPI_Comm_test_inter(comm, &inter) == MPI_SUCCESS && !inter;
}

static void configure(kr_context *context, const char *text)
{
    struct context_settings settings;
    struct options options = options_parse(context, text);
    options_read(&options, "", context_options, &settings);
    context->backend = read_backend_option(&options);
    options_finish(&options);
    context->traces = settings.trace;
    context->gpu_messages = settings.gpu_messages;
    context->placement = place_rank(context, settings.threads, settings.gpu);
    context->host.team =
        host_allocate(context, (size_t)context->placement.threads, sizeof *context->host.team);
    context->host.team_size = context->host.team ? context->placement.threads : 0;
    context_device(context, BACKEND_CPU);
    if (context->backend != AUTOMATIC)
        context_device(context, context->backend);
}

kr_status kr_context_create(MPI_Comm comm, const char *options, kr_context **context)
{
    if (context)
        *context = NULL;
    MPI_Comm private_comm = MPI_COMM_NULL;
    if (!mpi_is_running() || !is_intracommunicator(comm) ||
        MPI_Comm_dup(comm, &private_comm) != MPI_SUCCESS)
        return KR_ERROR_MPI;
    MPI_Comm_set_errhandler(private_comm, MPI_ERRORS_RETURN);

    kr_context *created = calloc(1, sizeof *created);
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    int all_allocated = created && c_locale;
    MPI_Allreduce(MPI_IN_PLACE, &all_allocated, 1, MPI_INT, MPI_LAND, private_comm);
    if (!created || !all_allocated) {
        if (c_locale)
            freelocale(c_locale);
        free(created);
        MPI_Comm_free(&private_comm);
        return KR_ERROR_MEMORY;
    }
    *created = (kr_context){.references = 1, .comm = private_comm, .c_locale = c_locale};
    MPI_Comm_rank(private_comm, &created->rank);
    MPI_Comm_size(private_comm, &created->ranks);
    begin_call(created);
    require_argument(created, context, "context");
    configure(created, options);
    kr_status status = end_call(created);
    if (context)
        *context = created;
    else
        kr_context_destroy(created);
    return status;
}

kr_context *context_retain(kr_context *context)
{
    context->references++;
    return context;
}

void kr_context_destroy(kr_context *context)
{
    if (!context || --context->references > 0)
        return;
    for (int id = 0; id < BACKEND_COUNT; id++)
        if (context->devices[id])
            context->devices[id]->backend->close(context->devices[id]);
    if (mpi_is_running())
        MPI_Comm_free(&context->comm);
    freelocale(context->c_locale);
    free(context->host.team);
    free(context->registered_formats);
    free(context);
}

static void enter_devices(kr_context *context)
{
    for (int id = 0; id < BACKEND_COUNT; id++)
        if (context->devices[id])
            context->devices[id]->backend->enter(context->devices[id]);
}

static void leave_devices(kr_context *context)
{
    for (int id = 0; id < BACKEND_COUNT; id++)
        if (context->devices[id])
            context->devices[id]->backend->leave(context->devices[id]);
}

void begin_light_call(kr_context *context, const char *name)
{
    range_begin(name);
    clear_error(context);
    context->call = (struct call){name, context->traces ? MPI_Wtime() : 0};
    enter_devices(context);
    if (context->traces)
        fprintf(stderr, "krait[%d]: %s begins\n", context->rank, name);
}

void begin_named_call(kr_context *context, const char *name)
{
    host_set_aside(&context->host, context->c_locale);
    begin_light_call(context, name);
}

kr_status end_local_call(kr_context *context)
{
    const struct failure *failure = &context->failure;
    leave_devices(context);
    range_end();
    if (context->traces && context->call.started != 0)
        fprintf(stderr, "krait[%d]: %s took %.3f ms: %s\n", context->rank, context->call.name,
                1e3 * (MPI_Wtime() - context->call.started),
                failed(context) ? failure->message : "ok");
    host_restore(&context->host);
    return failure->status;
}

void suspend_call(kr_context *context, struct suspension *suspension)
{
    *suspension = (struct suspension){context->failure, context->failure_voted, context->call,
                                      context->host.is_aside};
    for (int id = 0; id < BACKEND_COUNT; id++)
        if (context->devices[id]) {
            suspension->skip[id] = context->devices[id]->skip;
            context->devices[id]->skip = NULL;
        }
    clear_error(context);
    leave_devices(context);
    host_restore(&context->host);
}

void resume_call(kr_context *context, const struct suspension *suspension, const char *name,
                 int returned)
{
    struct failure inner = context->failure;
    if (suspension->host_was_aside)
        host_set_aside(&context->host, context->c_locale);
    context->failure = suspension->failure;
    context->failure_voted = suspension->failure_voted;
    context->call = suspension->call;
    for (int id = 0; id < BACKEND_COUNT; id++)
        if (context->devices[id])
            context->devices[id]->skip = suspension->skip[id];
    enter_devices(context);
    if (returned != 0)
        set_error(context, KR_ERROR_CALLBACK, "the %s callback returned %d%s%s", name, returned,
                  inner.status ? ", after this: " : "", inner.message);
}

kr_status end_call(kr_context *context)
{
    all_well(context);
    return end_local_call(context);
}

kr_status kr_synchronize(kr_context *context)
{
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    if (context->devices[BACKEND_CUDA])
        device_synchronize(context->devices[BACKEND_CUDA]);
    return end_call(context);
}

kr_status kr_context_set_stream(kr_context *context, void *stream)
{
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    struct device *gpu = context_device(context, BACKEND_CUDA);
    if (gpu)
        gpu->backend->use_stream(gpu, stream);
    return end_local_call(context);
}

void *host_allocate(kr_context *context, size_t count, size_t size)
{
    if (failed(context))
        return NULL;
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        set_error(context, KR_ERROR_MEMORY, "out of host memory: could not allocate %.3g MB",
                  1e-6 * (double)count * (double)size);
    return memory;
}

struct device *context_device(kr_context *context, enum backend_id id)
{
    if (!context->devices[id] && !failed(context))
        context->devices[id] = open_device(context, id, context->placement);
    return context->devices[id];
}

/* Opens the GPU on every rank if each has one, and reports no error if not. */
static bool all_ranks_have_a_gpu(kr_context *context)
{
    int64_t opened = context_device(context, BACKEND_CUDA) != NULL;
    clear_error(context);
    reduce_integers(context, &opened, 1, MPI_MIN);
    return opened;
}

/* The entries that this rank's threads solve in about the time that a GPU takes to start. */
static int64_t entries_worth_a_gpu(const kr_context *context)
{
    enum { ENTRIES_A_THREAD = 500000, MOST_THREADS = 16 };
    return ENTRIES_A_THREAD * (1 + smaller(context->placement.threads, MOST_THREADS));
}

struct device *choose_device(kr_context *context, int backend, int64_t entries, bool on_gpu)
{
    enum { ENTRIES, WORTHY_ENTRIES, RANKS_ON_GPU, TOTALS };
    int64_t totals[TOTALS] = {entries, entries_worth_a_gpu(context), on_gpu};
    reduce_integers(context, totals, TOTALS, MPI_SUM);
    if (!all_well(context))
        return NULL;
    if (backend == AUTOMATIC)
        backend = context->backend;
    if (backend == AUTOMATIC) {
        bool large = totals[ENTRIES] >= totals[WORTHY_ENTRIES];
        bool use_gpu = totals[RANKS_ON_GPU] > 0 || (large && all_ranks_have_a_gpu(context));
        backend = use_gpu ? BACKEND_CUDA : BACKEND_CPU;
    }
    struct device *device = context_device(context, backend);
    return all_well(context) ? device : NULL;
}

struct device *device_holding(kr_context *context, const void *pointer)
{
    int gpu = pointer ? gpu_holding(&context->gpu_probe, pointer) : NO_GPU;
    if (gpu == NO_GPU)
        return context_device(context, BACKEND_CPU);
    if (context->placement.gpu == AUTOMATIC)
        context->placement.gpu = gpu;
    struct device *device = context_device(context, BACKEND_CUDA);
    if (device && device->number != gpu) {
        set_error(context, KR_ERROR_DEVICE,
                  "an array lies on GPU %d, but this context works on GPU %d; create the context "
                  "with gpu=%d",
                  gpu, device->number, gpu);
        return NULL;
    }
    return device;
}

static void reduce_over_ranks(kr_context *context, void *values, int count, MPI_Datatype type,
                              MPI_Op op)
{
    if (context->ranks > 1)
        check_mpi(context, MPI_Allreduce(MPI_IN_PLACE, values, count, type, op, context->comm));
}

void reduce_integers(kr_context *context, int64_t *values, int count, MPI_Op op)
{
    reduce_over_ranks(context, values, count, MPI_INT64_T, op);
}

void reduce_reals(kr_context *context, double *values, int count, MPI_Op op)
{
    reduce_over_ranks(context, values, count, MPI_DOUBLE, op);
}

bool same_on_all_ranks(kr_context *context, int64_t value)
{
    int64_t extremes[2] = {value, ~value};
    reduce_integers(context, extremes, 2, MPI_MAX);
    return extremes[0] == ~extremes[1];
}

const char *kr_version(void)
{
    return PACKAGE_VERSION;
}
