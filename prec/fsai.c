/* The factorized sparse approximate inverse of each rank's diagonal block (Kolotilina and Yeremin):
 * the product of an upper and a lower triangle, so that it takes two products and no solve. For a
 * Hermitian matrix the two mirror each other, and for any other this is the nonsymmetric form. */
#include "base/algebra/sparse.h"
#include "prec/blocks.h"
#include "prec/fsai_kernels.h"
#include "prec/graph.h"
#include "prec/prec.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WORKSPACE_BYTES = 1 << 26 };

struct fsai_settings {
    int power, keep;
};

static const struct option fsai_options[] = {
    {"power", OPTION_INTEGER, offsetof(struct fsai_settings, power), "1", 1, 8,
     .help = "the factors have the pattern of this power of the matrix"},
    {"keep", OPTION_INTEGER, offsetof(struct fsai_settings, keep), "64", 1, 1024,
     .help = "the most entries in a row of a factor; those nearest the diagonal stay"},
    {0}};

struct fsai {
    struct linear_operator base;
    struct prec_input input;
    struct pattern *lower_pattern, *upper_pattern;
    struct entry_map transposition;
    struct block *lower, *upper;
    scalar *middle;
};

static bool apply_fsai(struct linear_operator *base, const struct application *a)
{
    struct fsai *self = (struct fsai *)base;
    bool plain = a->op == KR_PLAIN;
    for (int64_t j = 0; j < a->columns; j++) {
        block_multiply(plain ? self->lower : self->upper, a->op,
                       &(struct product){kr_real(1), .x = dense_column(a->x, base->type, j),
                                         .z = self->middle});
        block_multiply(plain ? self->upper : self->lower, a->op,
                       &(struct product){kr_real(1), .x = self->middle,
                                         .z = dense_column(a->z, base->type, j), .sums = a->sums,
                                         .w = a->w, .norm = a->norm});
    }
    return true;
}

static struct pattern *lower_pattern(struct pattern *matrix, const struct fsai_settings *settings)
{
    int32_t rows = matrix->rows.count;
    struct pattern *graph = graph_with_diagonal(matrix);
    graph_replace(&graph, graph_symmetrized(graph));
    struct pattern *power = graph ? pattern_retain(graph) : NULL;
    for (int k = 1; k < settings->power; k++)
        graph_replace(&power, pattern_product(power, graph));
    pattern_release(graph);
    graph_replace(
        &power,
        graph_part(power, (struct part){.rows = rows, .columns = rows, .longest = settings->keep}));
    return power;
}

static int64_t longest_row(const struct pattern *pattern)
{
    int64_t *slot = device_zeros(pattern->device, 1, sizeof *slot);
    run_index(find_longest_row, pattern->device, over(pattern->rows.count), pattern->rows, slot);
    int64_t longest = device_read_int64(pattern->device, slot, 0);
    device_release(pattern->device, slot);
    return longest;
}

/* Works in batches, which share one workspace. Returns the first row with a zero pivot. */
static int64_t solve_rows(const struct fsai *self, double scale, scalar *lower, scalar *upper)
{
    const struct linear_operator *base = &self->base;
    struct block *matrix = self->input.matrix->local;
    size_t size = kr_type_size(base->type);
    int64_t width = larger(1, longest_row(self->lower_pattern));
    int64_t batch = smaller(base->rows, WORKSPACE_BYTES / (width * width * (int64_t)size));
    scalar *workspace = device_allocate(base->device, batch * width * width, size);
    int64_t *slot = findings_create(base->device, 1);
    const scalar *entries = block_hold_values(matrix);
    for (int64_t first = 0; first < base->rows; first += batch) {
        int64_t rows = smaller(batch, base->rows - first);
        run(fsai_rows, base->device, base->type, over_rows(base->device, rows, 2 * rows * width),
            matrix->pattern->rows, self->lower_pattern->rows, entries, scale, first, width,
            workspace, lower, upper, slot);
    }
    block_drop_values(matrix);
    device_release(base->device, workspace);
    int64_t zero_pivot = NOT_FOUND;
    findings_collect(base->device, slot, 1, &zero_pivot);
    return zero_pivot;
}

static int64_t compute(struct fsai *self, double scale)
{
    struct device *device = self->base.device;
    kr_type type = self->base.type;
    scalar *lower = device_allocate(device, self->lower_pattern->entries, kr_type_size(type));
    scalar *by_columns = device_allocate(device, self->lower_pattern->entries, kr_type_size(type));
    int64_t zero_pivot = solve_rows(self, scale, lower, by_columns);
    scalar *upper = map_values(device, type, self->transposition, by_columns);
    block_load(&self->lower, self->lower_pattern, type, lower, AUTOMATIC, 1);
    block_load(&self->upper, self->upper_pattern, type, upper, AUTOMATIC, 1);
    device_release(device, upper);
    device_release(device, by_columns);
    device_release(device, lower);
    return zero_pivot;
}

static void refresh(struct linear_operator *base, double scale)
{
    struct fsai *self = (struct fsai *)base;
    accept_pivots(self->input, "fsai",
                  self->lower_pattern && self->upper_pattern ? compute(self, scale) : NOT_FOUND,
                  "zero pivot", "Try a higher prec.power, or prec=ilu.");
}

static void destroy(struct linear_operator *base)
{
    struct fsai *self = (struct fsai *)base;
    block_destroy(self->lower);
    block_destroy(self->upper);
    pattern_release(self->lower_pattern);
    pattern_release(self->upper_pattern);
    entry_map_release(base->device, &self->transposition);
    device_release(base->device, self->middle);
    free(self);
}

static void describe(const struct linear_operator *base, FILE *report, int indent)
{
    const struct fsai *self = (const struct fsai *)base;
    fprintf(report, "%*sfsai: %" PRId64 " entries in each factor, stored as %s\n", indent, "",
            self->lower_pattern->entries, self->lower->format->name);
}

static struct linear_operator *create(struct prec_input input, const void *settings)
{
    static const struct operator_class kind = {
        .apply = apply_fsai, .destroy = destroy, .refresh = refresh, .describe = describe};
    struct fsai *self = prec_allocate(input, &kind, sizeof *self);
    if (!self)
        return NULL;
    self->input = input;
    self->lower_pattern = lower_pattern(input.matrix->local->pattern, settings);
    if (self->lower_pattern)
        self->upper_pattern = pattern_transpose(self->lower_pattern, &self->transposition);
    self->middle =
        device_allocate(self->base.device, self->base.rows, kr_type_size(self->base.type));
    refresh(&self->base, input.scale);
    return prec_if_all_well(&self->base);
}

const struct preconditioner fsai_preconditioner = {"fsai", fsai_options, create,
                                                   .gains_from_single = true};
