/* The graph is contracted to a few thousand cells, and those are dissected in its place. A cell in
 * a separator stands for as many columns as a cut through it has vertices. Hubs and stray edges are
 * left out, since they would make the cells' graph far harder than the true one. */
#include "prec/lu/forecast.h"

#include "base/ordering.h"
#include "prec/lu/forest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct cell {
    int32_t vertices;
    float degrees; /* of those, summed */
    float surface; /* its faces, summed */
};

/* At first each vertex is a cell: the graph is the caller's, and the other arrays are NULL. */
struct cells {
    struct rows graph;
    float *face; /* for each edge, how many true ones it stands for */
    struct cell *cell;
};

static float face_at(const struct cells *c, int64_t edge)
{
    return c->face ? c->face[edge] : 1;
}

static struct cell cell_at(const struct cells *c, int32_t v)
{
    return c->cell ? c->cell[v] : (struct cell){1, (float)row_length(c->graph, v)};
}

static void cells_release(struct cells *c)
{
    if (!c->cell)
        return;
    graph_release(&c->graph);
    free(c->face);
    free(c->cell);
}

/* ---- Contracting ---- */

enum { END = -1, FREE = -1, LEFT_OUT = -2 };

/* The cells that become one of the next graph, as chains. */
struct groups {
    int32_t count;
    int32_t *of_cell, *first, *next;
    struct cell *cell;
};

static void enrol(struct groups *g, const struct cells *c, int32_t v, int32_t group)
{
    g->of_cell[v] = group;
    g->next[v] = g->first[group];
    g->first[group] = v;
    g->cell[group].vertices += cell_at(c, v).vertices;
    g->cell[group].degrees += cell_at(c, v).degrees;
}

/* The neighbour with the largest face for its size, or its group's; this keeps the cells compact
 * and alike. END if there is none. */
static int32_t choose_mate(const struct groups *g, const struct cells *c, int32_t v)
{
    int32_t best = END;
    float best_rating = 0;
    for (int64_t k = c->graph.start[v]; k < c->graph.start[v + 1]; k++) {
        int32_t u = c->graph.column[k];
        if (g->of_cell[u] == LEFT_OUT)
            continue;
        struct cell joined = g->of_cell[u] == FREE ? cell_at(c, u) : g->cell[g->of_cell[u]];
        float rating = face_at(c, k) * face_at(c, k) / (float)joined.vertices;
        if (rating > best_rating) {
            best = u;
            best_rating = rating;
        }
    }
    return best;
}

/* Each group has two cells or more. */
static void form_groups(struct groups *g, const struct cells *c)
{
    enum { HUB_TIMES_MEAN = 4 };
    struct rows graph = c->graph;
    int64_t hub = c->cell ? INT64_MAX : HUB_TIMES_MEAN * graph.start[graph.count] / graph.count;
    for (int32_t v = 0; v < graph.count; v++)
        g->of_cell[v] = row_length(graph, v) > hub ? LEFT_OUT : FREE;
    for (int32_t v = 0; v < graph.count; v++) {
        int32_t mate = g->of_cell[v] == FREE ? choose_mate(g, c, v) : END;
        if (mate == END)
            continue;
        if (g->of_cell[mate] == FREE) {
            g->first[g->count] = END;
            enrol(g, c, mate, g->count++);
        }
        enrol(g, c, v, g->of_cell[mate]);
    }
}

/* Fills a group's row of `to`. edge_to[h] is the last edge so far that leads to group h. */
static void join_faces(struct cells *to, const struct cells *from, const struct groups *g,
                       int32_t group, int64_t *edge_to)
{
    int64_t end = to->graph.start[group];
    for (int32_t v = g->first[group]; v != END; v = g->next[v])
        for (int64_t k = from->graph.start[v]; k < from->graph.start[v + 1]; k++) {
            int32_t other = g->of_cell[from->graph.column[k]];
            if (other == group || other < 0)
                continue;
            if (edge_to[other] < to->graph.start[group]) {
                edge_to[other] = end;
                to->graph.column[end++] = other;
            }
            to->face[edge_to[other]] += face_at(from, k);
            to->cell[group].surface += face_at(from, k);
        }
    to->graph.start[group + 1] = end;
}

static struct cells contract(kr_context *context, const struct cells *from)
{
    size_t n = (size_t)from->graph.count;
    size_t edges = (size_t)from->graph.start[n];
    struct cells to = {.cell = host_allocate(context, n / 2, sizeof *to.cell)};
    to.graph.start = host_allocate(context, n / 2 + 1, sizeof *to.graph.start);
    to.graph.column = host_allocate(context, edges, sizeof *to.graph.column);
    to.face = host_allocate(context, edges, sizeof *to.face);
    int64_t *edge_to = host_allocate(context, n / 2, sizeof *edge_to);
    int32_t *work = host_allocate(context, 3 * n, sizeof *work);
    if (work) {
        struct groups g = {0, work, work + n, work + 2 * n, to.cell};
        form_groups(&g, from);
        memset(edge_to, END, n / 2 * sizeof *edge_to);
        for (int32_t group = 0; group < g.count; group++)
            join_faces(&to, from, &g, group, edge_to);
        to.graph.count = g.count;
    }
    free(work);
    free(edge_to);
    return to;
}

/* ---- Estimating ---- */

/* A face that is small for either of its cells gets a column that symmetric_graph ignores. */
static void drop_strays(struct cells *c)
{
    enum { MOST_FACES = 16 };
    for (int32_t v = 0; v < c->graph.count; v++)
        for (int64_t k = c->graph.start[v]; k < c->graph.start[v + 1]; k++)
            if (MOST_FACES * c->face[k] <
                fmaxf(c->cell[v].surface, c->cell[c->graph.column[k]].surface))
                c->graph.column[k] = c->graph.count;
}

/* The vertices in a cut through a cell: one face, for a cube of a 7-point grid. A wider stencil has
 * more edges to each of them, and cells with more faces make thicker separators. The powers are
 * fitted to keep the forecast under the truth on grids and meshes. */
static double width_of(struct cell cell, int64_t faces)
{
    const double cube = 6;
    double stencil = fmax(1, (double)cell.degrees / cell.vertices / cube);
    return (double)cell.surface / cube / pow(stencil, 1.2) / sqrt(fmax(1, (double)faces / cube));
}

static struct forecast dissect_cells(kr_context *context, struct cells *c)
{
    drop_strays(c);
    struct rows graph = symmetric_graph(context, c->graph);
    struct forest forest = forest_create(context, graph, NULL);
    struct forecast forecast = {0};
    for (int32_t k = 0; k < graph.count && !failed(context); k++) {
        double width = width_of(c->cell[forest.vertex[k]], row_length(graph, forest.vertex[k]));
        double height = width * forest.below[k];
        forecast.values += width * height;
        forecast.multiplications += width * height * height / 2;
    }
    forest_release(&forest);
    graph_release(&graph);
    return forecast;
}

struct forecast forecast_factor(kr_context *context, struct rows graph)
{
    enum { FEW_CELLS = 16384 };
    struct cells cells = {graph};
    while (cells.graph.count > FEW_CELLS && !failed(context)) {
        struct cells next = contract(context, &cells);
        cells_release(&cells);
        cells = next;
    }
    struct forecast forecast = {0};
    if (cells.cell && !failed(context))
        forecast = dissect_cells(context, &cells);
    cells_release(&cells);
    return forecast;
}
