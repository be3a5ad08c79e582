/* Three ways to solve with the factors. Sweeps serve any pattern. Colours need only one product for
 * each colour and triangle, and Jacobi iterations a few with the whole triangle; the factors are
 * then ordinary blocks, and move as few bytes as their format allows. */
#include "prec/ilu/substitution.h"
#include "base/operator.h"
#include "prec/blocks.h"

#include "base/context.h"
#include "base/types.h"
#include "prec/graph.h"

#include <inttypes.h>
#include <stdlib.h>

/* With fewer entries for each colour, one polling sweep beats a launch for each. */
enum { LEAST_COLOUR_ENTRIES = 100000 };

struct portion {
    struct part part;
    struct block *block;
};

struct substitution {
    struct device *device;
    kr_type type;
    struct pattern *pattern;
    struct entry_map map; /* to the values of a transposed pattern */
    int format;
    struct sweep *sweep[2];
    int portions; /* in the order of their use */
    struct portion portion[2 * MOST_COLOURS];
    int iterations;
    scalar *iterate[2];
};

/* ---- Analysis ---- */

static void cut_triangles(struct substitution *self, int block)
{
    int32_t rows = self->pattern->rows.count;
    for (int upper = 0; upper < 2; upper++) {
        self->portion[self->portions++].part =
            (struct part){0, rows, 0, rows, upper, .block = block};
        self->iterate[upper] = device_allocate(self->device, rows, kr_type_size(self->type));
    }
}

/* The first colour has no lower entries, and the last no upper ones. */
static void cut_colours(struct substitution *self, const struct colours *colours, int block)
{
    int32_t rows = self->pattern->rows.count;
    for (int step = 1; step <= 2 * colours->count - 2; step++) {
        bool upper = step >= colours->count;
        int colour = upper ? 2 * colours->count - 2 - step : step;
        int32_t first = colours->start[colour] * block;
        int32_t end = colours->start[colour + 1] * block;
        self->portion[self->portions++].part = (struct part){
            first, end - first, upper ? end : 0, upper ? rows - end : first, upper, .block = block};
    }
}

static void analyze_sweeps(struct substitution *self, const struct format *format, int schedule,
                           int block)
{
    for (int upper = 0; upper < 2; upper++)
        self->sweep[upper] = format->analyze(self->pattern, self->type,
                                             (struct triangle_choice){.upper = upper,
                                                                      .unit = true,
                                                                      .schedule = schedule,
                                                                      .block = block,
                                                                      .after = self->sweep[0]});
}

static bool suits_colours(const struct substitution *self, const struct colours *colours,
                          const struct ilu_settings *settings)
{
    return colours->count > 0 && settings->schedule == AUTOMATIC &&
           (settings->format != AUTOMATIC ||
            self->pattern->entries / colours->count >= LEAST_COLOUR_ENTRIES);
}

struct substitution *substitution_create(struct pattern *pattern, kr_type type, bool transposed,
                                         const struct structure *structure,
                                         const struct ilu_settings *settings,
                                         const struct format *format)
{
    struct device *device = structure->device;
    struct substitution *self = host_allocate(device->context, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (struct substitution){device, type, .format = settings->format,
                                  .iterations = settings->sweeps};
    self->pattern = transposed ? pattern_transpose(pattern, &self->map) : pattern_retain(pattern);
    if (self->pattern && self->iterations > 0)
        cut_triangles(self, structure->block);
    else if (self->pattern && suits_colours(self, &structure->colours, settings))
        cut_colours(self, &structure->colours, structure->block);
    else if (self->pattern)
        analyze_sweeps(self,
                       settings->format == AUTOMATIC ? format
                                                     : format_at(device->context, settings->format),
                       settings->schedule, structure->block);
    if (!failed(device->context))
        return self;
    substitution_destroy(self);
    return NULL;
}

void substitution_destroy(struct substitution *self)
{
    if (!self)
        return;
    for (int i = 0; i < self->portions; i++)
        block_destroy(self->portion[i].block);
    for (int i = 0; i < 2; i++) {
        sweep_destroy(self->sweep[i]);
        device_release(self->device, self->iterate[i]);
    }
    entry_map_release(self->device, &self->map);
    pattern_release(self->pattern);
    free(self);
}

const struct sweep *substitution_levels(const struct substitution *self)
{
    return self ? self->sweep[0] : NULL;
}

/* ---- Values ---- */

static void load_portion(const struct substitution *self, struct portion *portion,
                         const scalar *values)
{
    struct pattern *pattern = portion->block ? pattern_retain(portion->block->pattern)
                                             : graph_part(self->pattern, portion->part);
    if (!pattern)
        return;
    scalar *own = graph_part_values(self->pattern, self->type, values, portion->part, pattern);
    block_load(&portion->block, pattern, self->type, own, self->format, portion->part.block);
    device_release(self->device, own);
    pattern_release(pattern);
}

void substitution_load(struct substitution *self, const scalar *values)
{
    if (!self)
        return;
    scalar *mapped =
        self->map.source ? map_values(self->device, self->type, self->map, values) : NULL;
    for (int i = 0; i < 2; i++)
        sweep_load(self->sweep[i], mapped ? mapped : values);
    for (int i = 0; i < self->portions; i++)
        load_portion(self, &self->portion[i], mapped ? mapped : values);
    device_release(self->device, mapped);
}

/* ---- Solving ---- */

/* z = y - T x, on the portion's rows. */
static void subtract_product(const struct substitution *self, const struct portion *portion,
                             const scalar *x, const scalar *y, scalar *z)
{
    block_multiply(portion->block, KR_PLAIN,
                   &(struct product){.alpha = kr_real(-1),
                                     .beta = kr_real(1),
                                     .x = offset_by(x, self->type, portion->part.first_column),
                                     .y = offset_by(y, self->type, portion->part.first_row),
                                     .z = offset_by(z, self->type, portion->part.first_row)});
}

/* x becomes the sum of (-T)^k x for k up to the number of iterations. */
static void iterate(const struct substitution *self, const struct portion *triangle, scalar *x)
{
    const scalar *previous = x;
    for (int k = 1; k <= self->iterations; k++) {
        scalar *next = k == self->iterations && k > 1 ? x : self->iterate[k % 2];
        subtract_product(self, triangle, previous, x, next);
        previous = next;
    }
    device_copy(self->device, x, previous, triangle->part.rows, kr_type_size(self->type));
}

void substitution_solve(struct substitution *self, scalar *x)
{
    if (self->sweep[0])
        sweep_solve_pair(self->sweep[0], self->sweep[1],
                         &(struct right_sides){kr_real(1), one_vector(x), one_vector(x), 1});
    for (int i = 0; i < self->portions; i++) {
        if (self->iterations > 0)
            iterate(self, &self->portion[i], x);
        else
            subtract_product(self, &self->portion[i], x, x, x);
    }
}

void substitution_describe(const struct substitution *self, FILE *report, int indent)
{
    if (self->iterations > 0)
        fprintf(report, "%*s%d Jacobi iterations for each triangle, stored as %s\n", indent, "",
                self->iterations, self->portion[0].block->format->name);
    else if (self->portions > 0)
        fprintf(report, "%*sexact sweeps by colours, the first stored as %s\n", indent, "",
                self->portion[self->portions - 1].block->format->name);
    else
        fprintf(report, "%*sexact sweeps\n", indent, "");
}
