#include "base/metis.h"

#include "base/ordering.h"

#include <inttypes.h>
#include <metis.h>
#include <signal.h>
#include <stdlib.h>

/* The state of the process that METIS changes: it seeds rand and catches two signals. */
struct host_state {
    struct sigaction on_abort, on_terminate;
    char *random_state;
    int32_t own_random_state[32];
};

static void save_host_state(struct host_state *state)
{
    sigaction(SIGABRT, NULL, &state->on_abort);
    sigaction(SIGTERM, NULL, &state->on_terminate);
    state->random_state =
        initstate(1, (char *)state->own_random_state, sizeof state->own_random_state);
}

static void restore_host_state(const struct host_state *state)
{
    setstate(state->random_state);
    sigaction(SIGTERM, &state->on_terminate, NULL);
    sigaction(SIGABRT, &state->on_abort, NULL);
}

/* A graph in METIS's own integers, with two arrays of one for each vertex. */
struct job {
    idx_t vertices;
    idx_t setting; /* the parts, or the tenths of the mean degree that make a hub */
    idx_t *start, *neighbour, *extra, *result;
};

static int partition(struct job *job)
{
    return METIS_PartGraphKway(&job->vertices, &(idx_t){1}, job->start, job->neighbour, job->extra,
                               NULL, NULL, &job->setting, NULL, NULL, NULL, &(idx_t){0},
                               job->result);
}

/* One pass of refinement in place of ten saves a fifth of the time, for up to 5% more work in the
 * factors. */
static int dissect(struct job *job)
{
    idx_t options[METIS_NOPTIONS];
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_PFACTOR] = job->setting;
    options[METIS_OPTION_NITER] = 1;
    return METIS_NodeND(&job->vertices, job->start, job->neighbour, NULL, options, job->result,
                        job->extra);
}

static void call(kr_context *context, const char *user, int (*routine)(struct job *),
                 struct rows graph, const int32_t *weight, int setting, int32_t *result)
{
    size_t n = (size_t)graph.count;
    int64_t ends = failed(context) ? 0 : graph.start[n];
    if (ends > IDX_MAX)
        set_error(context, KR_ERROR_MEMORY,
                  "%s: a graph of %" PRId64 " edges is too large for METIS's indices", user,
                  ends / 2);
    idx_t *memory = host_allocate(context, 3 * n + 1 + (size_t)ends, sizeof *memory);
    if (!memory)
        return;
    struct job job = {graph.count,        setting,        memory,
                      memory + 3 * n + 1, memory + n + 1, memory + 2 * n + 1};
    for (size_t v = 0; v < n; v++) {
        job.start[v + 1] = (idx_t)graph.start[v + 1];
        job.extra[v] = weight ? weight[v] : 0;
    }
    for (int64_t k = 0; k < ends; k++)
        job.neighbour[k] = graph.column[k];
    struct host_state host;
    int status = METIS_OK;
#pragma omp critical(kr_metis)
    {
        save_host_state(&host);
        status = routine(&job);
        restore_host_state(&host);
    }
    /* On a sound graph METIS fails only by catching this signal, which is the application's. */
    if (status == METIS_ERROR)
        raise(SIGTERM);
    if (status != METIS_OK)
        set_error(context, status == METIS_ERROR_MEMORY ? KR_ERROR_MEMORY : KR_ERROR_ARGUMENT,
                  "%s: METIS %s", user,
                  status == METIS_ERROR_MEMORY ? "ran out of host memory" : "was interrupted");
    for (size_t v = 0; v < n; v++)
        result[v] = (int32_t)job.result[v];
    free(memory);
}

void metis_partition(kr_context *context, const char *user, struct rows graph,
                     const int32_t *weight, int parts, int32_t *part)
{
    call(context, user, partition, graph, weight, parts, part);
}

void metis_dissect(kr_context *context, const char *user, struct rows graph, int32_t *order)
{
    if (graph.count == 0 || failed(context))
        return;
    int64_t tenths = 10 * hub_degree(graph) * graph.count / larger(1, graph.start[graph.count]);
    call(context, user, dissect, graph, NULL, (int)smaller(tenths, INT32_MAX), order);
}
