/* The weighted Laplacian, plus the identity, of a random graph whose degrees follow a power law.
 *
 * The vertices are ranked at random by popularity. In each of GRAPH_LINKS draws every vertex gets a
 * different ticket, and links to the vertex whose rank is n (ticket / n)^3. Ranks and tickets are
 * permutations that can be inverted, so a vertex can list those that link to it. */
#ifndef KR_GRAPH_KERNELS_H
#define KR_GRAPH_KERNELS_H

#include "base/gallery/lattice.h"

/* Each row's links, with itself and with repeats. A key is the row above the column's bits. */
struct graph_links {
    struct lattice lattice;
    int64_t vertices;
    int column_bits;
    int64_t *start;
    uint64_t *key;
};

struct count_graph_links {
    struct graph_links links;
};
INDEX_KERNEL(count_graph_links);

struct list_graph_links {
    struct graph_links links;
};
INDEX_KERNEL(list_graph_links);

/* These two need the keys sorted. */
struct count_graph_entries {
    struct graph_links links;
    int64_t *length;
};
INDEX_KERNEL(count_graph_entries);

struct fill_graph_rows {
    struct graph_links links;
    struct model_rows rows;
};
TYPED_KERNEL(fill_graph_rows);

enum { GRAPH_LINKS = 4, POPULARITY = GRAPH_LINKS };

BODY bool is_repeated_link(const struct graph_links *links, int64_t k)
{
    return k > 0 && links->key[k] == links->key[k - 1];
}

#ifdef INDEX_BODIES

/* `order` is a draw, or POPULARITY. */
BODY int64_t place_in(const struct graph_links *links, int order, int64_t vertex)
{
    return shuffle(scramble((uint64_t)order + 1), links->vertices, vertex, false);
}

BODY int64_t vertex_in(const struct graph_links *links, int order, int64_t place)
{
    return shuffle(scramble((uint64_t)order + 1), links->vertices, place, true);
}

BODY int64_t rank_drawn(const struct graph_links *links, int64_t ticket)
{
    double share = (double)ticket / (double)links->vertices;
    return (int64_t)(share * share * (double)ticket);
}

/* The first ticket that draws this rank or a later one. */
BODY int64_t first_ticket(const struct graph_links *links, int64_t rank)
{
    int64_t begin = 0;
    for (int64_t end = links->vertices; begin < end;) {
        int64_t middle = (begin + end) >> 1;
        if (rank_drawn(links, middle) < rank)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

BODY void count_graph_links(const struct count_graph_links *a, int64_t row)
{
    const struct graph_links *links = &a->links;
    int64_t rank = place_in(links, POPULARITY, global_row(&links->lattice, row));
    int64_t tickets = first_ticket(links, rank + 1) - first_ticket(links, rank);
    links->start[row] = 1 + GRAPH_LINKS * (1 + tickets);
}
ITEM_SHAPE(count_graph_links);

BODY void list_graph_links(const struct list_graph_links *a, int64_t row)
{
    const struct graph_links *links = &a->links;
    int64_t vertex = global_row(&links->lattice, row);
    uint64_t in_row = (uint64_t)row << links->column_bits;
    int64_t k = links->start[row];
    links->key[k++] = in_row | (uint64_t)vertex;
    for (int draw = 0; draw < GRAPH_LINKS; draw++) {
        int64_t rank = rank_drawn(links, place_in(links, draw, vertex));
        links->key[k++] = in_row | (uint64_t)vertex_in(links, POPULARITY, rank);
    }
    int64_t ticket = first_ticket(links, place_in(links, POPULARITY, vertex));
    for (; k < links->start[row + 1]; ticket++)
        for (int draw = 0; draw < GRAPH_LINKS; draw++)
            links->key[k++] = in_row | (uint64_t)vertex_in(links, draw, ticket);
}
ITEM_SHAPE(list_graph_links);

BODY void count_graph_entries(const struct count_graph_entries *a, int64_t row)
{
    int64_t length = 0;
    for (int64_t k = a->links.start[row]; k < a->links.start[row + 1]; k++)
        length += !is_repeated_link(&a->links, k);
    a->length[row] = length;
}
ITEM_SHAPE(count_graph_entries);

#endif
#ifdef TYPED_BODIES

/* A multiple of 1/16 in (0, 1], which even single precision sums exactly. */
BODY double link_weight(int64_t first, int64_t second)
{
    uint64_t bits = scramble(scramble((uint64_t)first) + scramble((uint64_t)second));
    return (double)(bits % 16 + 1) / 16;
}

BODY void fill_graph_rows(const struct fill_graph_rows *a, int64_t row)
{
    const struct graph_links *links = &a->links;
    int64_t vertex = global_row(&links->lattice, row);
    int64_t k = a->rows.start[row];
    int64_t diagonal = k;
    double sum = 1;
    for (int64_t link = links->start[row]; link < links->start[row + 1]; link++) {
        if (is_repeated_link(links, link))
            continue;
        int64_t column = (int64_t)(links->key[link] ^ (uint64_t)row << links->column_bits);
        double weight = column == vertex ? 0 : link_weight(vertex, column);
        sum += weight;
        diagonal = column == vertex ? k : diagonal;
        set_entry(&a->rows, k++, column, make_scalar(-weight, 0));
    }
    a->rows.value[diagonal] = make_scalar(sum, 0);
}
ITEM_SHAPE(fill_graph_rows);

#endif
#endif
