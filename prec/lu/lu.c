/* A sparse direct solver as a preconditioner: Cholesky while the matrix proves definite, and LU
 * otherwise. The method around it makes up for single precision and for raised pivots. */
#include "base/types.h"
#include "prec/host_copy.h"
#include "prec/lu/factors.h"
#include "prec/lu/pairs.h"
#include "prec/prec.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* With fewer multiplications, the analysis takes most of the time. */
static const double WORTH_NARROWING = 5e9;

struct lu {
    struct linear_operator base;
    struct prec_input input;
    struct weighted a;
    struct factors factors;
    bool general; /* Cholesky has been ruled out */
    bool stable;
    int rounds;         /* of delays */
    double most_growth; /* that counts as stable */
    int64_t unmatched, raised_pivots;
    double analysis_seconds, last_factor_seconds;
};

static struct pattern *pattern_of(const struct lu *self)
{
    return self->input.matrix->local->pattern;
}

static void analyse(struct lu *self, struct pivots pivots)
{
    double started = MPI_Wtime();
    struct host_copy copy = host_copy_of(pattern_of(self), NULL, 0);
    if (!failed(self->base.device->context))
        factors_analyse(&self->factors, copy.rows, pivots, !self->general);
    host_copy_release(&copy);
    self->analysis_seconds += MPI_Wtime() - started;
}

static int64_t factor(struct lu *self, struct pivot_rule rule)
{
    double started = MPI_Wtime();
    factors_make_room(&self->factors, !self->general);
    int64_t small_pivots = factors_compute(&self->factors, self->a, rule);
    self->last_factor_seconds = MPI_Wtime() - started;
    return small_pivots;
}

/* Whether the factors are in single precision, and the user has not asked for that. */
static bool is_narrowed(const struct lu *self)
{
    return !self->input.single && self->factors.analysed && self->factors.type != self->base.type;
}

/* Any trouble in such factors is a reason to make them again in double. */
static bool widens(struct lu *self, bool trouble)
{
    if (!trouble || !is_narrowed(self))
        return false;
    factors_widen(&self->factors);
    return true;
}

/* ---- Cholesky ---- */

/* A declared null space would leave the last pivots to rounding, so the diagonal is raised. */
static bool try_cholesky(struct lu *self)
{
    struct device *device = self->base.device;
    int64_t *slot = findings_create(device, 1);
    run(weigh_by_diagonal, device, self->base.type, over(self->base.rows), self->a, slot);
    run(check_definite, device, self->base.type, over(self->a.entries), self->a, slot);
    int64_t unfit = NOT_FOUND;
    findings_collect(device, slot, 1, &unfit);
    if (unfit != NOT_FOUND)
        return false;
    if (!self->factors.analysed)
        analyse(self, (struct pivots){0});
    bool broke_down = false;
    do {
        double epsilon = type_epsilon(self->factors.type);
        broke_down = factor(self, (struct pivot_rule){self->input.singular ? 16 * epsilon : 0,
                                                      2 * epsilon}) > 0;
    } while (widens(self, broke_down));
    return !broke_down;
}

/* ---- LU ---- */

static bool is_diagonal(const int32_t *column_of_row, int64_t rows)
{
    for (int32_t i = 0; i < rows; i++)
        if (column_of_row[i] != i)
            return false;
    return true;
}

/* Scales the columns, and analyses for the matched entries as pivots. `for_diagonal` says that
 * there is an analysis for those on the diagonal. */
static void match(struct lu *self, bool for_diagonal)
{
    struct device *device = self->base.device;
    struct pattern *pattern = pattern_of(self);
    double *size = device_allocate(device, larger(pattern->entries, self->base.rows), sizeof *size);
    run(measure_entries, device, self->base.type, over(pattern->entries), self->a.value,
        self->a.scale, size);
    struct host_copy copy = host_copy_of(pattern, size, sizeof *size);
    struct matching matching = matching_find(device->context, copy.rows, copy.value);
    pair_pivots(device->context, copy.rows, copy.value, &matching);
    host_copy_release(&copy);
    device_upload(device, size, matching.column_scale, self->base.rows, sizeof *size);
    run(take_weights, device, self->base.type, over(self->base.rows), size, self->a.right);
    device_release(device, size);
    self->unmatched = matching.unmatched;
    if (matching.column_of_row &&
        !(for_diagonal && is_diagonal(matching.column_of_row, self->base.rows)))
        analyse(self, (struct pivots){matching.column_of_row});
    matching_release(&matching);
}

static void factor_general(struct lu *self, bool searches)
{
    run(weigh_by_rows, self->base.device, self->base.type, over_pattern(pattern_of(self)), self->a);
    do {
        double tiny = pow(type_epsilon(self->factors.type), 0.75);
        self->raised_pivots = factor(self, (struct pivot_rule){0, tiny, searches});
        self->stable = factors_judge(&self->factors, self->most_growth);
    } while (widens(self, !self->stable || self->raised_pivots > 0));
}

/* Each round delays the weak pivots further up the tree, and searches whole supernodes. Factors
 * that such a search has disordered are made once more, in the order that it found. The weak pivots
 * that outlast a round are few, and the method makes up for those; so each allows more growth. */
static void choose_pivots(struct lu *self)
{
    enum { MOST_ROUNDS = 16 };
    bool for_diagonal = self->factors.analysed && !self->general;
    self->general = true;
    self->most_growth = 1e5;
    match(self, for_diagonal);
    factor_general(self, false);
    if (!self->stable && !self->input.single)
        self->factors.narrow_from = INFINITY;
    for (self->rounds = 0;
         self->rounds < MOST_ROUNDS && (!self->stable || self->factors.wide_swap) &&
         !failed(self->base.device->context);
         self->rounds++) {
        struct pivots pivots = improve_pivots(&self->factors, 1 + self->rounds);
        analyse(self, pivots);
        pivots_release(&pivots);
        self->most_growth *= 10;
        factor_general(self, !self->stable && self->rounds + 1 < MOST_ROUNDS);
    }
}

/* Factors new values in the old order, and returns whether that still suits them. */
static bool try_old_pivots(struct lu *self)
{
    if (self->unmatched > 0)
        return false;
    int64_t raised_before = self->raised_pivots;
    factor_general(self, false);
    return self->raised_pivots <= raised_before && self->stable;
}

/* ---- The operator ---- */

static void refresh(struct linear_operator *base, double scale)
{
    struct lu *self = (struct lu *)base;
    struct block *block = self->input.matrix->local;
    self->a.value = block_hold_values(block);
    self->a.rows = block->pattern->rows;
    self->a.entries = block->pattern->entries;
    self->a.scale = scale;
    if (!(self->general ? try_old_pivots(self) : try_cholesky(self)))
        choose_pivots(self);
    block_drop_values(block);
    int64_t narrowed = is_narrowed(self);
    reduce_integers(base->device->context, &narrowed, 1, MPI_MAX);
    base->narrowed = narrowed;
    all_well(base->device->context);
}

static bool apply_lu(struct linear_operator *base, const struct application *application)
{
    struct lu *self = (struct lu *)base;
    factors_solve(&self->factors, &self->a, application);
    return true;
}

static void destroy(struct linear_operator *base)
{
    struct lu *self = (struct lu *)base;
    factors_clear(&self->factors);
    device_release(base->device, self->a.left);
    device_release(base->device, self->a.right);
    free(self);
}

static void describe(const struct linear_operator *base, FILE *report, int indent)
{
    const struct lu *self = (const struct lu *)base;
    const struct factors *f = &self->factors;
    fprintf(report, "%*s%s: %" PRId32 " supernodes, %" PRId64 " entries, %.3g operations\n", indent,
            "", self->general ? "LU after a weighted matching" : "Cholesky", f->supernodes,
            (self->general ? 2 : 1) * f->values, factors_operations(f, !self->general));
    fprintf(report, "%*sanalysed in %.3g s, factored in %.3g s\n", indent, "",
            self->analysis_seconds, self->last_factor_seconds);
    if (is_narrowed(self))
        fprintf(report, "%*sheld in single precision\n", indent, "");
    if (self->unmatched > 0)
        fprintf(report, "%*sthe matrix is singular: %" PRId64 " row(s) have no entry to pivot on\n",
                indent, "", self->unmatched);
    if (self->rounds > 0)
        fprintf(report, "%*sdelayed weak pivots, in %d round(s)\n", indent, "", self->rounds);
    if (self->general && !self->stable)
        fprintf(report, "%*sweak pivots remain, and the factors have grown\n", indent, "");
    if (self->raised_pivots > 0)
        fprintf(report, "%*sraised %" PRId64 " tiny pivot(s)\n", indent, "", self->raised_pivots);
}

static struct linear_operator *create(struct prec_input input, const void *settings)
{
    (void)settings;
    static const struct operator_class kind = {
        .apply = apply_lu, .destroy = destroy, .refresh = refresh, .describe = describe};
    struct lu *self = prec_allocate(input, &kind, sizeof *self);
    if (!self)
        return NULL;
    struct linear_operator *base = &self->base;
    self->input = input;
    self->factors =
        (struct factors){base->device, base->type, input.double_only ? INFINITY : WORTH_NARROWING};
    if (input.single)
        self->factors.narrow_from = 0;
    self->a.left = device_allocate(base->device, base->rows, kr_type_size(base->type));
    self->a.right = device_allocate(base->device, base->rows, kr_type_size(base->type));
    refresh(base, input.scale);
    return prec_if_all_well(base);
}

const struct preconditioner lu_preconditioner = {"lu", .create = create, .narrows_itself = true,
                                                 .needs_whole_matrix = true};
