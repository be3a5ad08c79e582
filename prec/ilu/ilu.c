/* Incomplete factorizations of each rank's diagonal block, as operators. A vector is reordered,
 * narrowed and divided by D in one pass, solved in place, and brought back in another. */
#include "base/types.h"
#include "prec/blocks.h"
#include "prec/frame_kernels.h"
#include "prec/ilu/factor.h"
#include "prec/ilu/substitution.h"
#include "prec/precision.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const variant_names[] = {"ilu", "ic", "ilut", "ssor"};

struct ilu {
    struct linear_operator base;
    struct prec_input input;
    struct ilu_settings settings;
    kr_type inner_type;
    struct structure structure;
    struct sweep *levels;   /* only to order a GPU's factorization, if no substitution does */
    struct factors factors; /* their values move to the substitutions */
    struct substitution *substitution[2]; /* plain and transposed */
    struct block *block_inverse;          /* of D, if that has blocks */
    scalar *work[2];
};

/* ---- Applying ---- */

static void divide_by_blocks(const struct ilu *self, kr_operation op, const scalar *x, scalar *z)
{
    if (self->block_inverse)
        block_multiply(self->block_inverse, op, &(struct product){kr_real(1), .x = x, .z = z});
}

static bool apply_column(const struct ilu *self, const struct application *a, const scalar *x,
                         scalar *z)
{
    const struct linear_operator *base = &self->base;
    const struct structure *s = &self->structure;
    bool plain = a->op == KR_PLAIN;
    bool single = self->inner_type != base->type;
    bool conjugated = a->op == KR_CONJUGATE_TRANSPOSE;
    struct frame rows = {single, s->row_position, s->row_weight,
                         s->block > 1 ? NULL : self->factors.inverse, conjugated};
    struct frame columns = {single, s->column_position, s->column_weight, NULL, conjugated};
    scalar *inner = self->work[0] ? self->work[0] : z;
    scalar *row_side = s->block > 1 ? self->work[1] : inner;

    run(enter_frame, base->device, base->type, over(base->rows), plain ? rows : columns, x,
        plain ? row_side : inner);
    if (plain)
        divide_by_blocks(self, KR_PLAIN, row_side, inner);
    substitution_solve(self->substitution[!plain], inner);
    if (plain && inner == z)
        return false;
    if (!plain)
        divide_by_blocks(self, KR_TRANSPOSE, inner, row_side);
    run(leave_frame, base->device, base->type, summing(over(base->rows), a->sums),
        plain ? columns : rows, plain ? inner : row_side, z, a->sums ? a->w : NULL, a->norm);
    return true;
}

static bool apply_ilu(struct linear_operator *base, const struct application *application)
{
    bool summed = false;
    for (int64_t j = 0; j < application->columns; j++)
        summed = apply_column((struct ilu *)base, application,
                              dense_column(application->x, base->type, j),
                              dense_column(application->z, base->type, j));
    return summed;
}

/* ---- Building. All of this is local, up to the verdict. ---- */

static void clear(struct ilu *self)
{
    struct device *device = self->base.device;
    for (int i = 0; i < 2; i++) {
        substitution_destroy(self->substitution[i]);
        device_release(device, self->work[i]);
    }
    block_destroy(self->block_inverse);
    factors_release(device, &self->factors);
    sweep_destroy(self->levels);
    structure_destroy(&self->structure);
    *self = (struct ilu){self->base, self->input, self->settings, self->inner_type,
                         .factors.bad_position = NOT_FOUND};
}

static void analyze(struct ilu *self, struct pattern *pattern)
{
    const struct block *matrix = self->input.matrix->local;
    for (int transposed = 0; pattern && transposed <= self->input.transposed; transposed++)
        self->substitution[transposed] = substitution_create(
            pattern, self->inner_type, transposed, &self->structure, &self->settings,
            pattern == matrix->pattern ? matrix->format : &csr_format);
}

/* A GPU factors the rows level by level, so that few of its threads wait. */
static const struct sweep *levels_of_nodes(struct ilu *self)
{
    const struct structure *s = &self->structure;
    if (!is_queued(s->device) || s->colours.count > 0 || self->settings.variant == VARIANT_SSOR)
        return NULL;
    if (s->block == 1 && substitution_levels(self->substitution[0]))
        return substitution_levels(self->substitution[0]);
    if (!self->levels)
        self->levels = sweep_analyze(s->nodes, self->inner_type,
                                     (struct triangle_choice){.unit = true, .schedule = AUTOMATIC});
    return self->levels;
}

static void load_block_inverse(struct ilu *self)
{
    const struct structure *s = &self->structure;
    block_diagonal_load(&self->block_inverse, s->device, self->inner_type, self->base.rows,
                        s->block, self->factors.inverse);
    device_release(s->device, self->factors.inverse);
    self->factors.inverse = NULL;
}

static void factor(struct ilu *self)
{
    struct device *device = self->base.device;
    struct factor_input input = {self->input.matrix->local, self->input.scale, self->inner_type,
                                 &self->settings, .structure = &self->structure};
    factors_release(device, &self->factors);
    if (failed(device->context))
        return;
    if (self->settings.variant == VARIANT_ILUT) {
        self->factors = factor_with_threshold(input);
        analyze(self, self->factors.pattern);
    } else {
        input.levels = levels_of_nodes(self);
        self->factors = factor_on_pattern(input);
    }
    for (int i = 0; i < 2; i++)
        substitution_load(self->substitution[i], self->factors.value);
    device_release(device, self->factors.value);
    self->factors.value = NULL;
    if (self->structure.block > 1)
        load_block_inverse(self);
}

static void build(struct ilu *self, bool matched)
{
    struct structure *s = &self->structure;
    size_t size = kr_type_size(self->inner_type);
    clear(self);
    struct ilu_settings settings = self->settings;
    /* A matching moves rows out of their nodes. */
    settings.block = matched && settings.block == AUTOMATIC
                         ? 1
                         : choose_block_size(self->input.matrix, variant_names[settings.variant],
                                             settings.block);
    *s = structure_create(self->input.matrix->local, self->input.scale, &settings, matched);
    if (self->settings.variant != VARIANT_ILUT)
        analyze(self, s->pattern);
    factor(self);
    if (self->inner_type != self->base.type || s->row_position || s->block > 1)
        self->work[0] = device_allocate(s->device, self->base.rows, size);
    if (s->block > 1)
        self->work[1] = device_allocate(s->device, self->base.rows, size);
}

/* A matching spoils symmetry and a good order, so it waits until the factors show the need. */
static bool needs_matching(const struct ilu *self)
{
    const struct factors *factors = &self->factors;
    return self->settings.matching != false && !failed(self->base.device->context) &&
           (factors->bad_position != NOT_FOUND || factors->substituted > 0) &&
           has_weak_diagonal(self->input.matrix->local);
}

/* Refuses the factors if any rank's have a bad pivot. Collective. */
static void judge(const struct ilu *self)
{
    const struct ilu_settings *settings = &self->settings;
    const char *name = variant_names[settings->variant];
    int64_t missing = settings->remedies ? NOT_FOUND : self->structure.first_missing;
    int64_t row = structure_row_at(&self->structure, self->factors.bad_position);
    const char *advice = settings->remedies ? "Elimination overflowed; try prec=ilut or prec=auto."
                                            : "Try prec.remedies=on or prec=auto.";
    if (!accept_pivots(self->input, name, missing, "zero pivot: no diagonal entry is stored",
                       advice))
        return;
    if (settings->variant != VARIANT_IC)
        accept_pivots(self->input, name, row, "zero pivot", advice);
    else
        accept_pivots(self->input, name, row, "zero pivot, or one of the wrong sign,",
                      settings->remedies
                          ? "The matrix is indefinite; try prec=ilu or prec=auto."
                          : "The matrix is indefinite, or needs a shift; try prec.remedies=on.");
}

static void build_afresh(struct ilu *self)
{
    build(self, self->settings.matching == true);
    if (self->settings.matching == AUTOMATIC && needs_matching(self))
        build(self, true);
}

/* ILUT's pattern depends on the values, and so does a matching that no longer serves. */
static void refresh(struct linear_operator *base, double scale)
{
    struct ilu *self = (struct ilu *)base;
    self->input.scale = scale;
    if (self->settings.variant == VARIANT_ILUT) {
        build_afresh(self);
    } else {
        factor(self);
        if (needs_matching(self))
            build(self, true);
    }
    judge(self);
}

static void destroy(struct linear_operator *base)
{
    clear((struct ilu *)base);
    free(base);
}

static void describe(const struct linear_operator *base, FILE *report, int indent)
{
    static const char *const orderings[] = {"natural", "reverse Cuthill-McKee", "multicolour"};
    const struct ilu *self = (const struct ilu *)base;
    const struct structure *s = &self->structure;
    const struct factors *factors = &self->factors;
    fprintf(report, "%*s%s: %" PRId64 " entries in the factors, %s order", indent, "",
            variant_names[self->settings.variant], factors->pattern->entries,
            orderings[s->ordering]);
    if (s->colours.count > 0)
        fprintf(report, " with %d colours", s->colours.count);
    if (s->block > 1)
        fprintf(report, ", blocks of %d", s->block);
    fputc('\n', report);
    substitution_describe(self->substitution[0], report, indent);
    if (s->row_weight)
        fprintf(report, "%*sremedy: rows matched and scaled\n", indent, "");
    if (s->inserted > 0)
        fprintf(report, "%*sremedy: diagonal entries inserted: %" PRId64 "\n", indent, "",
                s->inserted);
    if (factors->substituted > 0)
        fprintf(report, "%*sremedy: tiny pivots shifted: %" PRId64 "\n", indent, "",
                factors->substituted);
    if (factors->shift > 0)
        fprintf(report, "%*sremedy: restarted with the diagonal raised by %g of itself\n", indent,
                "", factors->shift);
}

/* Resolves what the settings leave open, and refuses those that conflict. Local. */
static void settle(struct ilu_settings *settings, struct prec_input input)
{
    const kr_matrix *matrix = input.matrix;
    const char *name = variant_names[settings->variant];
    if (settings->matching == AUTOMATIC && (!settings->remedies || input.hermitian))
        settings->matching = false;
    if (settings->variant == VARIANT_ILUT ||
        (settings->block == AUTOMATIC && settings->modified > 0))
        settings->block = 1;
    if (settings->block > 1 && settings->modified > 0)
        set_error(matrix->context, KR_ERROR_OPTION, "%s: modified factors need block=1", name);
    if (settings->sweeps > 0 && settings->schedule != AUTOMATIC)
        set_error(matrix->context, KR_ERROR_OPTION,
                  "%s: a schedule is for exact sweeps, and needs sweeps=0", name);
}

static struct linear_operator *create(struct prec_input input, const void *settings,
                                      enum variant variant)
{
    static const struct operator_class kind = {
        .apply = apply_ilu, .destroy = destroy, .refresh = refresh, .describe = describe};
    struct ilu_settings settled = *(const struct ilu_settings *)settings;
    settled.variant = variant;
    settle(&settled, input);
    struct ilu *self = prec_allocate(input, &kind, sizeof *self);
    if (!self)
        return NULL;
    self->input = input;
    self->settings = settled;
    self->inner_type = input.single ? narrowed_type(self->base.type) : self->base.type;
    build_afresh(self);
    judge(self);
    return prec_if_all_well(&self->base);
}

static struct linear_operator *create_ilu(struct prec_input input, const void *settings)
{
    return create(input, settings, VARIANT_ILU);
}

static struct linear_operator *create_ic(struct prec_input input, const void *settings)
{
    return create(input, settings, VARIANT_IC);
}

static struct linear_operator *create_ilut(struct prec_input input, const void *settings)
{
    return create(input, settings, VARIANT_ILUT);
}

static struct linear_operator *create_ssor(struct prec_input input, const void *settings)
{
    return create(input, settings, VARIANT_SSOR);
}

/* ILUT is for hard matrices, where single precision seldom pays. */
const struct preconditioner ilut_preconditioner = {"ilut", ilut_options, create_ilut,
                                                   .narrows_itself = true};
const struct preconditioner ilu_preconditioner = {
    "ilu", ilu_options, create_ilu, .gains_from_single = true, .narrows_itself = true};
const struct preconditioner ic_preconditioner = {"ic", ic_options, create_ic,
                                                 .gains_from_single = true, .narrows_itself = true};
const struct preconditioner ssor_preconditioner = {
    "ssor", ssor_options, create_ssor, .gains_from_single = true, .narrows_itself = true};
