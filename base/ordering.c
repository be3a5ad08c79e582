#include "base/ordering.h"

#include <stdlib.h>

/* ---- Graphs ---- */

/* Advances place[v] for each end of each edge, and with `neighbour` also records the other end. */
static void list_edges(struct rows rows, int64_t *place, int32_t *neighbour)
{
    for (int32_t i = 0; i < rows.count; i++)
        for (int64_t k = rows.start[i]; k < rows.start[i + 1]; k++) {
            int32_t j = rows.column[k];
            if (j == i || j >= rows.count)
                continue;
            if (neighbour) {
                neighbour[place[i]] = j;
                neighbour[place[j]] = i;
            }
            place[i]++;
            place[j]++;
        }
}

/* `seen_by` starts as zeros. */
static void drop_repeated_edges(struct rows graph, int32_t *seen_by)
{
    int64_t kept = 0;
    int64_t k = 0;
    for (int32_t i = 0; i < graph.count; i++) {
        for (; k < graph.start[i + 1]; k++) {
            int32_t j = graph.column[k];
            graph.column[kept] = j;
            kept += seen_by[j] != i + 1;
            seen_by[j] = i + 1;
        }
        graph.start[i + 1] = kept;
    }
}

struct rows symmetric_graph(kr_context *context, struct rows host_rows)
{
    int32_t n = host_rows.count;
    struct rows graph = {n, n, host_allocate(context, (size_t)n + 2, sizeof(int64_t)), NULL};
    if (!graph.start)
        return graph;
    list_edges(host_rows, graph.start + 2, NULL);
    for (int32_t i = 0; i < n; i++)
        graph.start[i + 2] += graph.start[i + 1];
    graph.column = host_allocate(context, (size_t)graph.start[n + 1], sizeof *graph.column);
    int32_t *seen_by = host_allocate(context, (size_t)n, sizeof *seen_by);
    if (graph.column && seen_by) {
        list_edges(host_rows, graph.start + 1, graph.column);
        drop_repeated_edges(graph, seen_by);
    }
    free(seen_by);
    return graph;
}

void graph_release(struct rows *graph)
{
    free(graph->start);
    free(graph->column);
    *graph = (struct rows){0};
}

int64_t hub_degree(struct rows graph)
{
    enum { LEAST = 100, TIMES_MEAN = 20 };
    return larger(LEAST, TIMES_MEAN * graph.start[graph.count] / larger(1, graph.count));
}

/* ---- Cuthill-McKee ---- */

enum { MOST_ROOT_TRIALS = 4, FEW_VERTICES = 16 };

/* A breadth-first search of one component. */
struct search {
    int32_t count, levels;
    int32_t last_level; /* where it starts in the queue */
};

static bool comes_before(struct rows graph, int32_t a, int32_t b)
{
    int64_t difference = row_length(graph, a) - row_length(graph, b);
    return difference < 0 || (difference == 0 && a < b);
}

static int compare_vertices(const void *a, const void *b, void *graph)
{
    return comes_before(*(struct rows *)graph, *(const int32_t *)a, *(const int32_t *)b) ? -1 : 1;
}

static void sort_by_degree(struct rows graph, int32_t *vertices, int32_t count)
{
    if (count > FEW_VERTICES) {
        qsort_r(vertices, (size_t)count, sizeof *vertices, compare_vertices, &graph);
        return;
    }
    for (int32_t i = 1; i < count; i++) {
        int32_t vertex = vertices[i];
        int32_t j = i;
        for (; j > 0 && comes_before(graph, vertex, vertices[j - 1]); j--)
            vertices[j] = vertices[j - 1];
        vertices[j] = vertex;
    }
}

/* Visits each vertex's new neighbours by rising degree. */
static struct search search_from(struct rows graph, int32_t root, bool *visited, int32_t *queue)
{
    struct search search = {.count = 1};
    queue[0] = root;
    visited[root] = true;
    for (int32_t head = 0, level_end = 0; head < search.count; head++) {
        if (head == level_end) {
            search.levels++;
            search.last_level = head;
            level_end = search.count;
        }
        int32_t first_new = search.count;
        for (int64_t k = graph.start[queue[head]]; k < graph.start[queue[head] + 1]; k++)
            if (!visited[graph.column[k]]) {
                visited[graph.column[k]] = true;
                queue[search.count++] = graph.column[k];
            }
        sort_by_degree(graph, queue + first_new, search.count - first_new);
    }
    return search;
}

/* Searches again from the far end while that adds levels (George and Liu's pseudo-peripheral
 * vertex). Returns the size of the component. */
static int32_t order_component(struct rows graph, int32_t root, bool *visited, int32_t *order)
{
    struct search search = search_from(graph, root, visited, order);
    for (int trial = 0, levels = 1; trial < MOST_ROOT_TRIALS && search.levels > levels; trial++) {
        levels = search.levels;
        root = order[search.last_level];
        for (int32_t k = search.last_level; k < search.count; k++)
            root = comes_before(graph, order[k], root) ? order[k] : root;
        for (int32_t k = 0; k < search.count; k++)
            visited[order[k]] = false;
        search = search_from(graph, root, visited, order);
    }
    return search.count;
}

void reverse_cuthill_mckee(kr_context *context, struct rows host_rows, int32_t *order)
{
    int32_t n = host_rows.count;
    struct rows graph = symmetric_graph(context, host_rows);
    bool *visited = host_allocate(context, (size_t)n, sizeof *visited);
    if (visited && graph.column) {
        for (int32_t root = n - 1, ordered = 0; root >= 0; root--)
            if (!visited[root])
                ordered += order_component(graph, root, visited, order + ordered);
        for (int32_t k = 0; k < n / 2; k++) {
            int32_t vertex = order[k];
            order[k] = order[n - 1 - k];
            order[n - 1 - k] = vertex;
        }
    }
    free(visited);
    graph_release(&graph);
}
