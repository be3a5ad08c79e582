#include "prec/amg/aggregate.h"

#include "prec/amg/aggregate_kernels.h"

/* A round with nothing left to decide costs less than asking whether there is. */
enum { FIRST_ROUNDS = 4, LATER_ROUNDS = 2 };

/* Most nodes leave early in most rounds, so teams are smaller than for a pass over all entries. */
static struct launch over_nodes(const struct pattern *graph)
{
    struct launch launch = over_rows(graph->device, graph->rows.count, graph->entries / 4);
    launch.work = graph->entries;
    return launch;
}

static void elect(const struct pattern *graph, struct election election, int least_degree)
{
    struct device *device = graph->device;
    struct launch each_node = row_by_row(graph, graph->rows.count);
    int64_t *unfinished = device_zeros(device, 1, sizeof *unfinished);
    run_index(nominate_roots, device, each_node, election, least_degree);
    int64_t round = 0;
    do {
        for (int left = round ? LATER_ROUNDS : FIRST_ROUNDS; left > 0; left--) {
            run_index(spread_keys, device, over_nodes(graph), election);
            run_index(elect_roots, device, over_nodes(graph), election);
            run_index(spread_roots, device, over(graph->rows.count), election);
            run_index(drop_out, device, over_nodes(graph), election, ++round, unfinished);
        }
    } while (device_read_int64(device, unfinished, 0) == round);
    run_index(join_adjacent_root, device, each_node, election);
    device_release(device, unfinished);
}

struct pattern *aggregate_nodes(const struct pattern *graph, kr_type type, const scalar *weights,
                                int passes)
{
    struct device *device = graph->device;
    int64_t nodes = graph->rows.count;
    int64_t keys = larger(nodes, graph->rows.columns);
    struct election election = {graph->rows, device_zeros(device, keys, sizeof(uint32_t)),
                                device_zeros(device, keys, sizeof(uint32_t)),
                                device_allocate(device, nodes, sizeof(int32_t))};
    device_set_bytes(device, election.root_of, NO_ROOT, nodes, sizeof(int32_t));
    for (int pass = 1; pass <= passes; pass++)
        elect(graph, election, pass);

    int32_t *final_root = (int32_t *)election.key;
    int64_t *roots_before = device_allocate(device, nodes + 1, sizeof *roots_before);
    int64_t *start = device_allocate(device, nodes + 1, sizeof *start);
    run(join_strongest, device, type, row_by_row(graph, nodes), graph->rows, weights,
        election.root_of, final_root, roots_before, start);
    int64_t aggregates = device_scan(device, roots_before, nodes);
    int64_t members = device_scan(device, start, nodes);
    struct pattern *membership = pattern_create(device, nodes, aggregates, start, members);
    if (membership)
        run_index(number_aggregates, device, over(nodes), final_root, roots_before,
                  membership->rows);
    device_release(device, roots_before);
    device_release(device, election.root_of);
    device_release(device, election.nearby);
    device_release(device, election.key);
    return membership;
}
