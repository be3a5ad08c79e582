#include "prec/lu/supernodes.h"

#include "base/ordering.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Groups of columns ---- */

/* A group is named by its last column, its top. */
struct groups {
    struct forest forest;
    int32_t *top;   /* of each column's group */
    int32_t *width; /* by top */
    int32_t *next;  /* by top: the next of the new columns that the group has to give out */
    int32_t first_hub;
};

/* Among the last columns; or else the size. */
static int32_t find_first_hub(const struct forest *f, struct rows graph)
{
    enum { WIDEST_BORDER = 256 };
    int32_t k = (int32_t)larger(0, f->size - WIDEST_BORDER);
    while (k < f->size && row_length(graph, f->vertex[k]) < hub_degree(graph))
        k++;
    return k;
}

static void resolve_tops(struct groups *g)
{
    for (int32_t k = g->forest.size - 1; k >= 0; k--)
        g->top[k] = g->top[g->top[k]];
}

static void join(struct groups *g, int32_t child, int32_t parent)
{
    if (child < g->first_hub && parent >= g->first_hub)
        return;
    g->top[child] = parent;
    g->width[parent] += g->width[child];
}

/* Joins each column to a parent with the same rows. */
static void group_exactly(struct groups *g)
{
    const struct forest *f = &g->forest;
    for (int32_t k = 0; k < f->size; k++) {
        g->top[k] = k;
        g->width[k] = 1;
    }
    for (int32_t k = 0; k < f->size; k++) {
        int32_t parent = f->parent[k];
        if (parent != NO_PARENT && g->width[parent] == 1 && f->below[k] == f->below[parent] + 1)
            join(g, k, parent);
    }
    resolve_tops(g);
}

/* Whether the zeros that a child takes on with its parent's `height` rows cost less than it does on
 * its own. The unit of cost is half a multiplication. */
static bool is_worth_joining(double width, double below, double height)
{
    const double stored_entry = 300;
    const double scattered_entry = 32;
    const double supernode = 30000;
    return width * (height - below) * (height + below + width + stored_entry) <
           scattered_entry * below * below + supernode;
}

static void group_roughly(struct groups *g)
{
    const struct forest *f = &g->forest;
    for (int32_t k = 0; k < f->size; k++) {
        if (g->top[k] != k || f->parent[k] == NO_PARENT)
            continue;
        int32_t parent = g->top[f->parent[k]];
        if (is_worth_joining(g->width[k], f->below[k], g->width[parent] + f->below[parent]))
            join(g, k, parent);
    }
    resolve_tops(g);
}

/* ---- Supernodes ---- */

/* Gives each group its range of columns, cut into panels. */
static void lay_out(struct supernodes *s, struct groups *g, int32_t widest)
{
    const struct forest *f = &g->forest;
    for (int32_t k = 0, column = 0; k < f->size; k++) {
        int32_t head = s->count;
        g->next[k] = column;
        for (int32_t left = g->top[k] == k ? g->width[k] : 0; left > 0; s->count++) {
            int32_t width = (int32_t)smaller(left, widest);
            s->node[s->count] = (struct supernode){.column = column,
                                                   .width = width,
                                                   .height = left + f->below[k],
                                                   .parent = s->count + 1,
                                                   .head = head};
            for (left -= width; width > 0; width--)
                s->owner[column++] = s->count;
        }
    }
    for (int32_t k = 0; k < f->size; k++)
        if (g->top[k] == k)
            s->node[s->owner[g->next[k] + g->width[k] - 1]].parent =
                f->parent[k] == NO_PARENT ? NO_PARENT : s->owner[g->next[g->top[f->parent[k]]]];
}

static void give_column(struct supernodes *s, struct groups *g, int32_t vertex)
{
    if (s->column_of[vertex] < 0)
        s->column_of[vertex] = g->next[g->top[g->forest.column_of[vertex]]]++;
}

/* A group's columns go in the order in which the elimination first touches them. Those that one
 * subtree touches then lie together, which makes long blocks. */
static void number_columns(struct supernodes *s, struct groups *g, struct rows graph)
{
    for (int32_t k = 0; k < s->size; k++) {
        int32_t v = g->forest.vertex[k];
        give_column(s, g, v);
        for (int64_t e = graph.start[v]; e < graph.start[v + 1]; e++)
            give_column(s, g, graph.column[e]);
    }
}

static void keep_order(struct supernodes *s, struct groups *g, const int32_t *order)
{
    for (int32_t k = 0; k < s->size; k++)
        give_column(s, g, order[k]);
}

static void measure(struct supernodes *s)
{
    for (struct supernode *node = s->node; node < s->node + s->count; node++) {
        double width = node->width;
        double below = node->height - width;
        node->value = s->values;
        node->slot = (int32_t)smaller(s->slots, INT32_MAX);
        s->values += (int64_t)node->width * node->height;
        s->slots += node->height;
        s->multiplications += width * (width * width / 6 + below * (width + below) / 2);
    }
}

/* The copies add at most an eighth to the panels. */
static void add_border(struct supernodes *s, bool has_hubs)
{
    enum { MOST_COPIES = 4096 };
    s->border = (struct border){s->size};
    if (!has_hubs)
        return;
    const struct supernode *last = &s->node[s->count - 1];
    int64_t values = s->values - last->value;
    int64_t spares = smaller(MOST_COPIES - 1, s->values / 8 / values);
    s->border = (struct border){last->column, (int32_t)(1 + spares), last->value, values};
    s->values += spares * values;
}

struct supernodes supernodes_create(kr_context *context, struct rows graph, const int32_t *order)
{
    size_t n = (size_t)graph.count;
    struct groups g = {forest_create(context, graph, order)};
    struct supernodes s = {graph.count, .node = host_allocate(context, n, sizeof *s.node),
                           .column_of = host_allocate(context, n, sizeof *s.column_of),
                           .owner = host_allocate(context, n, sizeof *s.owner)};
    int32_t *work = host_allocate(context, 3 * n, sizeof *work);
    if (work) {
        g = (struct groups){g.forest, work, work + n, work + 2 * n,
                            find_first_hub(&g.forest, graph)};
        group_exactly(&g);
        group_roughly(&g);
        lay_out(&s, &g, order ? INT32_MAX : WIDEST_PANEL);
        memset(s.column_of, -1, n * sizeof *s.column_of);
        if (order)
            keep_order(&s, &g, order);
        else
            number_columns(&s, &g, graph);
        measure(&s);
        add_border(&s, g.first_hub < s.size);
    }
    free(work);
    forest_release(&g.forest);
    return s;
}

/* ---- Rows and blocks ---- */

/* Puts `row` in the panels from that of `column` upward, as far as one that has it already. */
static void add_row_upward(struct supernodes *s, int32_t *end, int32_t column, int32_t row)
{
    for (int32_t k = s->node[s->owner[column]].head; s->row[end[k] - 1] != row;
         k = s->node[k].parent)
        s->row[end[k]++] = row;
}

static void fill_rows(struct supernodes *s, struct rows graph, int32_t *vertex, int32_t *end)
{
    for (int32_t v = 0; v < s->size; v++)
        vertex[s->column_of[v]] = v;
    for (int32_t k = 0; k < s->count; k++)
        end[k] = s->node[k].slot;
    for (int32_t i = 0; i < s->size; i++) {
        s->row[end[s->owner[i]]++] = i;
        add_row_upward(s, end, i, i);
        for (int64_t e = graph.start[vertex[i]]; e < graph.start[vertex[i] + 1]; e++)
            if (s->column_of[graph.column[e]] < i)
                add_row_upward(s, end, s->column_of[graph.column[e]], i);
    }
}

/* Counts the blocks and, once there is room, lists them. */
static void find_blocks(struct supernodes *s)
{
    s->blocks = 0;
    for (struct supernode *node = s->node; node < s->node + s->count; node++) {
        const int32_t *row = s->row + node->slot;
        node->blocks.first = s->blocks;
        for (int32_t place = 0; place < node->height; place++) {
            if (place > 0 && row[place] == row[place - 1] + 1)
                continue;
            if (s->block_place) {
                s->block_row[s->blocks] = row[place];
                s->block_place[s->blocks] = place;
            }
            s->blocks++;
        }
        node->blocks.count = s->blocks - node->blocks.first;
    }
}

void supernodes_list_rows(kr_context *context, struct supernodes *s, struct rows graph)
{
    if (s->slots > INT32_MAX)
        set_error(context, KR_ERROR_MEMORY,
                  "lu: the factor's panels would have %" PRId64 " rows, and the limit is 2^31",
                  s->slots);
    s->row = host_allocate(context, (size_t)s->slots, sizeof *s->row);
    int32_t *work = host_allocate(context, (size_t)s->size + (size_t)s->count, sizeof *work);
    if (work) {
        fill_rows(s, graph, work, work + s->size);
        find_blocks(s);
    }
    free(work);
    s->block_row = host_allocate(context, (size_t)s->blocks, sizeof *s->block_row);
    s->block_place = host_allocate(context, (size_t)s->blocks, sizeof *s->block_place);
    if (s->block_place)
        find_blocks(s);
}

void supernodes_release(struct supernodes *s)
{
    void *arrays[] = {s->node, s->column_of, s->owner, s->row, s->block_row, s->block_place};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    *s = (struct supernodes){0};
}
