#include "base/algebra/distributed.h"

#include "base/algebra/ghosts.h"
#include "base/algebra/shipment.h"
#include "base/algebra/sparse.h"
#include "base/formats/block_kernels.h"
#include "base/types.h"

#include <stdlib.h>

/* Each operation uses some of the parts. */
struct rows_plan {
    struct device *device;
    struct local_rows result;
    struct shipment *shipment; /* NULL if no rank sends anything */
    int64_t own_entries;       /* of the result, that do not come from the shipment */
    struct rows_plan *extension;
    struct sparse_product *product;
    struct sparse_sum *sum;
    struct entry_map transposition;
};

static struct rows_plan *begin_plan(kr_context *context, struct local_rows a)
{
    struct rows_plan *plan = host_allocate(context, 1, sizeof *plan);
    if (!all_well(context) || !plan) {
        free(plan);
        return NULL;
    }
    plan->device = a.pattern->device;
    return plan;
}

static struct rows_plan *end_plan(struct rows_plan *plan)
{
    if (all_well(plan->device->context))
        return plan;
    plan_destroy(plan);
    return NULL;
}

/* Makes the result this pattern, with a copy of the ghosts of `numbering`. */
static void set_result(struct rows_plan *plan, struct pattern *pattern, struct local_rows numbering)
{
    numbering.pattern = pattern;
    plan->result = local_rows_share(plan->device, numbering);
}

static bool on_any_rank(kr_context *context, int64_t count)
{
    reduce_integers(context, &count, 1, MPI_MAX);
    return count > 0;
}

struct local_rows plan_result(const struct rows_plan *plan)
{
    return plan ? plan->result : (struct local_rows){0};
}

struct local_rows plan_new_rows(const struct rows_plan *plan, kr_type type)
{
    if (!plan)
        return (struct local_rows){0};
    struct local_rows rows = local_rows_share(plan->device, plan->result);
    rows.values = device_allocate(plan->device, plan->result.pattern->entries, kr_type_size(type));
    return rows;
}

int64_t plan_bytes(const struct rows_plan *plan)
{
    if (!plan)
        return 0;
    const struct rows_plan *extension = plan->extension;
    return (plan->result.ghosts + plan->transposition.entries) * (int64_t)sizeof(int64_t) +
           shipment_bytes(plan->shipment) + plan_bytes(extension) +
           (extension && extension->shipment ? pattern_bytes(extension->result.pattern) : 0) +
           sparse_product_bytes(plan->product) + sparse_sum_bytes(plan->sum);
}

void plan_destroy(struct rows_plan *plan)
{
    if (!plan)
        return;
    entry_map_release(plan->device, &plan->transposition);
    sparse_sum_destroy(plan->sum);
    sparse_product_destroy(plan->product);
    plan_destroy(plan->extension);
    shipment_destroy(plan->shipment);
    local_rows_release(plan->device, &plan->result);
    free(plan);
}

/* ---- Fetching rows ---- */

struct rows_plan *plan_extension(struct local_rows a, kr_layout *rows, kr_layout *columns,
                                 const int64_t *wanted, int64_t count)
{
    struct rows_plan *plan = begin_plan(rows->context, a);
    if (!plan)
        return NULL;
    plan->own_entries = a.pattern->entries;
    if (!on_any_rank(rows->context, count)) {
        set_result(plan, a.pattern, a);
        return end_plan(plan);
    }
    plan->shipment = ship_from_owners(a, rows, columns, wanted, count);
    if (plan->shipment) {
        struct pattern *stacked = stack_rows(a, plan->shipment->received);
        set_result(plan, stacked, plan->shipment->received);
        pattern_release(stacked);
    }
    return end_plan(plan);
}

void extension_values(const struct rows_plan *plan, kr_type type, const scalar *a, scalar *result)
{
    if (!plan)
        return;
    device_copy(plan->device, result, a, plan->own_entries, kr_type_size(type));
    if (plan->shipment)
        ship_values(plan->shipment, type, a, offset_by(result, type, plan->own_entries));
}

/* ---- Products ---- */

/* A product has all the ghosts of B's rows, used or not. A rank with no entries needs none, and so
 * is left out of the halo of a result that has been gathered onto others. */
static void set_product(struct rows_plan *plan, struct pattern *pattern, struct local_rows b)
{
    if (pattern->entries == 0) {
        pattern->rows.columns -= (int32_t)b.ghosts;
        b.ghosts = 0;
    }
    set_result(plan, pattern, b);
}

struct rows_plan *plan_product(struct local_rows a, struct local_rows b, kr_layout *inner,
                               kr_layout *columns)
{
    struct rows_plan *plan = begin_plan(inner->context, a);
    if (!plan)
        return NULL;
    plan->extension = plan_extension(b, inner, columns, a.ghost_index, a.ghosts);
    struct local_rows extended = plan_result(plan->extension);
    plan->product = sparse_product_create(a.pattern, extended.pattern);
    if (plan->product)
        set_product(plan, plan->product->result, extended);
    return end_plan(plan);
}

void plan_expect_repeats(const struct rows_plan *plan)
{
    if (plan && plan->product)
        sparse_product_expect_repeats(plan->product);
}

void product_values(const struct rows_plan *plan, kr_type type, const scalar *a, const scalar *b,
                    scalar *result)
{
    if (!plan)
        return;
    scalar *extended = NULL;
    if (plan->extension->shipment) {
        extended = device_allocate(plan->device, plan->product->b->entries, kr_type_size(type));
        extension_values(plan->extension, type, b, extended);
    }
    sparse_product_values(plan->product, type, a, extended ? extended : b, result);
    device_release(plan->device, extended);
}

/* ---- Sums ---- */

struct rows_plan *plan_sum(struct local_rows a, struct local_rows b, kr_layout *columns)
{
    struct rows_plan *plan = begin_plan(columns->context, a);
    if (!plan)
        return NULL;
    plan->result = unite_ghosts(plan->device, columns, a, b.ghost_index, b.ghosts);
    struct pattern *left = renumber_ghosts(a, plan->result);
    struct pattern *right = renumber_ghosts(b, plan->result);
    plan->sum = sparse_sum_create(left, right);
    if (plan->sum)
        plan->result.pattern = pattern_retain(plan->sum->result);
    pattern_release(right);
    pattern_release(left);
    return end_plan(plan);
}

void sum_values(const struct rows_plan *plan, kr_type type, kr_scalar alpha, const scalar *a,
                kr_scalar beta, const scalar *b, scalar *result)
{
    if (plan)
        sparse_sum_values(plan->sum, type, alpha, a, beta, b, result);
}

/* ---- Transposes ---- */

/* The local transpose has a row for each ghost of A, which is added to its owner's row. */
static void return_ghost_rows(struct rows_plan *plan, struct pattern *transposed,
                              struct local_rows a, kr_layout *a_rows, kr_layout *a_columns)
{
    plan->shipment = ship_to_owners((struct local_rows){.pattern = transposed}, a_columns, a_rows,
                                    a.ghost_index, a.ghosts);
    if (!plan->shipment)
        return;
    struct local_rows received = plan->shipment->received;
    struct pattern own = *transposed;
    own.rows.count = received.pattern->rows.count;
    own.rows.columns = received.pattern->rows.columns;
    own.entries = device_read_int64(plan->device, own.rows.start, own.rows.count);
    plan->sum = sparse_sum_create(&own, received.pattern);
    if (plan->sum)
        set_result(plan, plan->sum->result, received);
}

struct rows_plan *plan_transpose(struct local_rows a, kr_layout *rows, kr_layout *columns)
{
    struct rows_plan *plan = begin_plan(rows->context, a);
    if (!plan)
        return NULL;
    struct pattern *transposed = pattern_transpose(a.pattern, &plan->transposition);
    if (on_any_rank(rows->context, a.ghosts))
        return_ghost_rows(plan, transposed, a, rows, columns);
    else
        set_result(plan, transposed, (struct local_rows){0});
    pattern_release(transposed);
    return end_plan(plan);
}

void transpose_values(const struct rows_plan *plan, kr_type type, bool conjugated, const scalar *a,
                      scalar *result)
{
    if (!plan)
        return;
    struct device *device = plan->device;
    if (plan->shipment) {
        scalar *local = map_values(device, type, plan->transposition, a);
        scalar *received =
            device_allocate(device, plan->shipment->received.pattern->entries, kr_type_size(type));
        ship_values(plan->shipment, type, local, received);
        sparse_sum_values(plan->sum, type, kr_real(1), local, kr_real(1), received, result);
        device_release(device, received);
        device_release(device, local);
    } else {
        map_values_into(device, type, plan->transposition, a, result);
    }
    if (conjugated && is_complex_type(type))
        run(conjugate_values, device, type, over(plan->result.pattern->entries), result);
}
