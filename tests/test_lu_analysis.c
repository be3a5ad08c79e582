/* The symbolic work of the direct solver, on graphs made from a cube of grid points. */
#include "base/ordering.h"
#include "prec/lu/forecast.h"
#include "prec/lu/schedule.h"
#include "tests/entries.h"

#include <stdlib.h>

struct shape {
    int side, layers;
    int hubs;     /* vertices that are coupled to all of the grid */
    int strays;   /* edges between random points */
    int isolated; /* further vertices with no edge */
};

/* Adds the edges from a point to its lower neighbours. */
static void connect_point(struct shape shape, struct rows rows, int32_t point, int64_t *end)
{
    int32_t stride[] = {1, shape.side, shape.side * shape.side};
    for (int axis = 0; axis < 3; axis++)
        if (axis == 2 ? point >= stride[2] : point / stride[axis] % shape.side > 0)
            rows.column[(*end)++] = point - stride[axis];
}

static struct rows graph_of(const struct fixture *f, struct shape shape)
{
    int32_t points = shape.side * shape.side * shape.layers;
    int32_t n = points + shape.hubs + shape.isolated;
    struct rows rows = {n, n, calloc((size_t)n + 1, sizeof(int64_t)),
                        calloc((size_t)points * (4 + (size_t)shape.hubs), sizeof(int32_t))};
    uint64_t seed = 1;
    int64_t end = 0;
    for (int32_t v = 0; v < n; rows.start[++v] = end) {
        if (v >= points)
            continue;
        connect_point(shape, rows, v, &end);
        for (int hub = 0; hub < shape.hubs; hub++)
            rows.column[end++] = points + hub;
        if (random_below(points, &seed) < shape.strays)
            rows.column[end++] = random_below(points, &seed);
    }
    struct rows graph = symmetric_graph(f->context, rows);
    graph_release(&rows);
    return graph;
}

struct analysis {
    double values, forecast;
    int64_t batches;
};

static struct analysis analyse(void **state, struct shape shape)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    begin_call(f->context);
    struct device *device = context_device(f->context, BACKEND_CPU);
    struct rows graph = graph_of(f, shape);
    struct supernodes s = supernodes_create(f->context, graph, NULL);
    supernodes_list_rows(f->context, &s, graph);
    struct lu_schedule schedule = schedule_create(device, &s);
    struct stretch last = schedule.step[schedule.steps - 1].batches;
    struct analysis analysis = {(double)s.values, forecast_factor(f->context, graph).values,
                                last.first + last.count};
    schedule_release(device, &schedule);
    supernodes_release(&s);
    graph_release(&graph);
    assert_ok(f, end_call(f->context));
    return analysis;
}

static void the_forecast_is_a_little_low_for_a_cube(void **state)
{
    struct analysis cube = analyse(state, (struct shape){42, 42});
    assert_at_most(cube.forecast, cube.values);
    assert_at_most(cube.values, 3 * cube.forecast);
}

/* It must never refuse factors that would fit. */
static void the_forecast_is_not_misled_by_long_edges(void **state)
{
    const struct shape shapes[] = {
        {300, 1, .strays = 1000}, {300, 1, .strays = 10000}, {150, 3, .hubs = 2}, {10, 900}};
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
        struct analysis analysis = analyse(state, shapes[k]);
        assert_true(analysis.forecast > 0);
        assert_at_most(analysis.forecast, analysis.values);
    }
}

static void hubs_leave_the_updates_in_large_batches(void **state)
{
    struct analysis plain = analyse(state, (struct shape){150, 1});
    struct analysis bordered = analyse(state, (struct shape){150, 1, .hubs = 3});
    assert_at_most((double)bordered.batches, 2.0 * (double)plain.batches);
    assert_at_most(bordered.values, 1.5 * plain.values);
}

/* They bring the mean degree so low that the grid's points could all pass for hubs. */
static void identity_rows_leave_the_order_as_good(void **state)
{
    enum { ISOLATED = 200000 };
    struct analysis plain = analyse(state, (struct shape){18, 18});
    struct analysis masked = analyse(state, (struct shape){18, 18, .isolated = ISOLATED});
    assert_at_most(masked.values - ISOLATED, 1.2 * plain.values);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_CPU(the_forecast_is_a_little_low_for_a_cube),
        ON_CPU(the_forecast_is_not_misled_by_long_edges),
        ON_CPU(hubs_leave_the_updates_in_large_batches),
        ON_CPU(identity_rows_leave_the_order_as_good),
    };
    return RUN_SUITE(tests, argc, argv);
}
