/* One operator holds any preconditioner in single precision. It builds that on a narrowed copy of
 * W A W, where W is a diagonal of powers of two, and applies W M W. Rows of like size need no W. */
#include "prec/precision.h"
#include "prec/blocks.h"

#include "base/types.h"
#include "prec/precision_kernels.h"

#include <stdlib.h>

/* The rows' sizes may lie this far from one: with no weights, and with them. */
static const double EVEN_RANGE = 0x1p20, WIDEST_RANGE = 0x1p80;
/* A preconditioner that magnifies more than this turns single-precision rounding into a residual
 * of a few per cent. That residual is rough and has little energy, so a Hermitian method stands
 * more: until the rounding of the matrix itself moves the least eigenvalue. */
static const double MOST_GROWTH = 4e5, MOST_HERMITIAN_GROWTH = 4e6;
/* With fewer entries on a rank, launches or caches set the pace and not bytes. */
enum { LEAST_ENTRIES = 500000 };

struct narrowed {
    struct linear_operator base;
    struct prec_input input;
    const struct preconditioner *kind;
    union settings settings;
    bool automatic;
    /* What does the work: in single precision on `copy` if there is one, or else on the input. */
    struct linear_operator *prec;
    bool single;
    const char *why_double;
    kr_matrix *copy;
    scalar *weight;
    void *near_null, *x, *z;
};

kr_type narrowed_type(kr_type type)
{
    return is_complex_type(type) ? KR_COMPLEX_FLOAT : KR_FLOAT;
}

/* ---- Judging ---- */

static scalar *new_vector(const struct linear_operator *self)
{
    return device_allocate(self->device, self->rows, kr_type_size(self->type));
}

static scalar *row_sizes(const struct narrowed *self)
{
    const struct linear_operator *base = &self->base;
    real *largest = matrix_row_maxima(self->input.matrix);
    scalar *size = new_vector(base);
    run(size_rows, base->device, base->type, over(base->rows), largest, self->input.scale, size);
    device_release(base->device, largest);
    return size;
}

/* Collective. */
static bool all_within(const struct linear_operator *self, const scalar *x, double least,
                       double most)
{
    struct number *sum = device_allocate(self->device, 1, sizeof *sum);
    struct number outside;
    run(count_outside, self->device, self->type, summing(over(self->rows), sum), x, least, most);
    download_sums(self->device, sum, 1, &outside);
    device_release(self->device, sum);
    return outside.re == 0;
}

static bool magnifies_rounding(struct narrowed *self, const scalar *size)
{
    scalar *z = new_vector(&self->base);
    if (all_well(self->input.matrix->context))
        apply(&self->base, size, z);
    bool magnifies =
        !all_within(&self->base, z, 0, self->input.hermitian ? MOST_HERMITIAN_GROWTH : MOST_GROWTH);
    device_release(self->base.device, z);
    return magnifies;
}

/* ---- The narrowed copy ---- */

static void *weighted_entries(const struct narrowed *self, struct block *from, const int32_t *place,
                              const scalar *column_weight)
{
    struct pattern *pattern = from->pattern;
    void *values =
        device_allocate(from->device, pattern->entries, kr_type_size(narrowed_type(from->type)));
    run(narrow_entries, from->device, from->type, over_pattern(pattern), pattern->rows,
        block_hold_values(from), self->input.scale, place, self->weight, column_weight, values);
    block_drop_values(from);
    return values;
}

/* Creates *to on the pattern of `from`, or gives it new values. */
static void narrow_block(const struct narrowed *self, struct block *from, const int32_t *place,
                         const scalar *column_weight, struct block **to)
{
    kr_type type = narrowed_type(from->type);
    void *values = self->weight ? weighted_entries(self, from, place, column_weight)
                                : block_scaled_values(from, self->input.scale, type);
    block_load(to, from->pattern, type, values, place ? FORMAT_CSR : AUTOMATIC, from->block_size);
    device_release(from->device, values);
}

static void narrow_values(struct narrowed *self)
{
    kr_matrix *from = self->input.matrix;
    narrow_block(self, from->local, NULL, self->weight, &self->copy->local);
    if (from->halo && self->weight) {
        halo_begin(from->halo, self->weight);
        halo_end(from->halo);
    }
    if (from->halo)
        narrow_block(self, from->ghost, from->boundary_row,
                     self->weight ? from->halo->ghosts : NULL, &self->copy->ghost);
    self->copy->version++;
}

static void *duplicate(struct device *device, const void *array, int64_t count, size_t size)
{
    void *copy = device_allocate(device, count, size);
    device_copy(device, copy, array, count, size);
    return copy;
}

/* A matrix like `from` in single precision, with no blocks yet. Collective. */
static kr_matrix *empty_copy(kr_matrix *from)
{
    struct device *device = from->device;
    kr_matrix *copy = host_allocate(from->context, 1, sizeof *copy);
    if (!all_well(from->context) || !copy) {
        free(copy);
        return NULL;
    }
    *copy = (kr_matrix){.references = 1,
                        .context = from->context,
                        .device = device,
                        .type = narrowed_type(from->type),
                        .rows = layout_retain(from->rows),
                        .columns = layout_retain(from->columns),
                        .nonzeros = from->nonzeros,
                        .node_size = from->node_size};
    if (!from->halo)
        return copy;
    struct rows ghost = from->ghost->pattern->rows;
    copy->boundary_row = duplicate(device, from->boundary_row, ghost.count, sizeof(int32_t));
    copy->boundary_vector = device_allocate(device, ghost.count, kr_type_size(copy->type));
    copy->halo = halo_create(
        copy->columns, device, copy->type,
        duplicate(device, from->halo->ghost_index, ghost.columns, sizeof(int64_t)), ghost.columns);
    return copy;
}

/* The input as the copy sees it. Under weights the constant vector must be spelt out. */
static struct prec_input narrow_input(struct narrowed *self)
{
    const struct linear_operator *base = &self->base;
    struct prec_input input = self->input;
    kr_type type = narrowed_type(base->type);
    int64_t pitch = pitch_for(base->rows);
    int given = input.near_null_count;
    input.near_null_count = self->weight && !given ? 1 : given;
    if (input.near_null_count > 0)
        self->near_null =
            device_allocate(base->device, input.near_null_count * pitch, kr_type_size(type));
    for (int j = 0; j < input.near_null_count; j++)
        run(narrow_solution, base->device, base->type, over(base->rows),
            given ? dense_column(input.near_null, base->type, j) : NULL, self->weight,
            offset_by(self->near_null, type, j * pitch));
    input.near_null = (struct dense){self->near_null, 1, pitch};
    input.matrix = self->copy;
    input.scale = 1;
    return input;
}

static void build_on_copy(struct narrowed *self, const scalar *size, bool weighted)
{
    const struct linear_operator *base = &self->base;
    size_t element_size = kr_type_size(narrowed_type(base->type));
    if (weighted) {
        self->weight = duplicate(base->device, size, base->rows, kr_type_size(base->type));
        run(weigh_rows, base->device, base->type, over(base->rows), self->weight);
    }
    self->x = device_allocate(base->device, base->rows, element_size);
    self->z = device_allocate(base->device, base->rows, element_size);
    self->copy = empty_copy(self->input.matrix);
    if (!self->copy)
        return;
    narrow_values(self);
    struct prec_input input = narrow_input(self);
    if (all_well(base->device->context))
        self->prec = self->kind->create(input, &self->settings);
}

/* ---- The operator ---- */

static void clear(struct narrowed *self)
{
    struct device *device = self->base.device;
    operator_destroy(self->prec);
    kr_matrix_destroy(self->copy);
    device_release(device, self->weight);
    device_release(device, self->near_null);
    device_release(device, self->x);
    device_release(device, self->z);
    self->prec = NULL;
    self->copy = NULL;
    self->weight = self->near_null = self->x = self->z = NULL;
    self->single = false;
}

static void build_single(struct narrowed *self, const scalar *size, bool even)
{
    struct prec_input input = self->input;
    input.single = self->single = true;
    if (!even && !all_within(&self->base, size, 1 / WIDEST_RANGE, WIDEST_RANGE))
        set_error(input.matrix->context, KR_ERROR_OPTION,
                  "%s: the rows differ in size by more than precision=single can hold; use "
                  "precision=auto or precision=double",
                  self->kind->name);
    else if (even && self->kind->narrows_itself)
        self->prec = self->kind->create(input, &self->settings);
    else
        build_on_copy(self, size, !even);
}

/* What speaks against the single-precision preconditioner that was just tried, or NULL. */
static const char *objection(struct narrowed *self, const scalar *size)
{
    kr_context *context = self->input.matrix->context;
    if (all_well(context))
        return magnifies_rounding(self, size) ? "single would magnify its rounding errors" : NULL;
    if (context->failure.status != KR_ERROR_PIVOT)
        return NULL;
    clear_error(context);
    return "single met a bad pivot";
}

static void refresh_prec(struct narrowed *self)
{
    if (self->copy)
        narrow_values(self);
    if (all_well(self->input.matrix->context))
        self->prec->kind->refresh(self->prec, self->copy ? 1 : self->input.scale);
}

/* Builds the preconditioner, or refreshes it where the present values allow. */
static void set_up(struct narrowed *self)
{
    scalar *size = row_sizes(self);
    bool even = all_within(&self->base, size, 1 / EVEN_RANGE, EVEN_RANGE);
    if (self->prec && self->prec->kind->refresh && (!self->single || (even && !self->weight))) {
        refresh_prec(self);
    } else {
        clear(self);
        if (self->automatic && !even)
            self->why_double = "the rows differ too much in size for single";
        if (!self->why_double)
            build_single(self, size, even);
    }
    if (self->automatic && self->single)
        self->why_double = objection(self, size);
    device_release(self->base.device, size);
    if (self->why_double && (self->single || !self->prec)) {
        clear(self);
        if (all_well(self->input.matrix->context))
            self->prec = self->kind->create(self->input, &self->settings);
    }
    self->base.narrowed = self->automatic && self->single;
    operator_inherit(&self->base, self->prec);
}

static bool apply_narrowed(struct linear_operator *base, const struct application *application)
{
    struct narrowed *self = (struct narrowed *)base;
    if (!self->copy)
        return self->prec->kind->apply(self->prec, application);
    struct frame frame = {.single = true, .weight = self->weight};
    for (int64_t j = 0; j < application->columns; j++) {
        run(enter_frame, base->device, base->type, over(base->rows), frame,
            dense_column(application->x, base->type, j), self->x);
        apply_fully(self->prec, &(struct application){application->op, 1, one_vector(self->x),
                                                      .z = one_vector(self->z)});
        run(leave_frame, base->device, base->type, summing(over(base->rows), application->sums),
            frame, self->z, dense_column(application->z, base->type, j),
            application->sums ? application->w : NULL, application->norm);
    }
    return true;
}

static void destroy(struct linear_operator *base)
{
    clear((struct narrowed *)base);
    free(base);
}

static void refresh(struct linear_operator *base, double scale)
{
    struct narrowed *self = (struct narrowed *)base;
    self->input.scale = scale;
    set_up(self);
    all_well(base->device->context);
}

static void describe(const struct linear_operator *base, FILE *report, int indent)
{
    const struct narrowed *self = (const struct narrowed *)base;
    if (self->single)
        fprintf(report, "%*sheld in single precision%s\n", indent, "",
                self->weight ? ", scaled by the sizes of the rows" : "");
    else
        fprintf(report, "%*sheld in double precision: %s\n", indent, "", self->why_double);
    prec_describe(self->prec, report, indent);
}

struct linear_operator *create_in_precision(struct prec_input input,
                                            const struct preconditioner *kind,
                                            const union settings *settings, int precision)
{
    static const struct operator_class narrowed_class = {
        .apply = apply_narrowed, .destroy = destroy, .refresh = refresh, .describe = describe};
    const kr_matrix *matrix = input.matrix;
    kr_context *context = matrix->context;
    bool worth_trying = kind->gains_from_single && !input.double_only &&
                        matrix->nonzeros / context->ranks >= LEAST_ENTRIES;
    if (is_single_precision(matrix->type) && precision == DOUBLE_PRECISION) {
        set_error(context, KR_ERROR_OPTION,
                  "%s: precision=double needs a matrix in double precision", kind->name);
        return NULL;
    }
    input.double_only |= precision == DOUBLE_PRECISION;
    if (is_single_precision(matrix->type) ||
        !(precision == AUTOMATIC ? worth_trying : precision == SINGLE_PRECISION))
        return kind->create(input, settings);

    struct narrowed *self = prec_allocate(input, &narrowed_class, sizeof *self);
    if (!self)
        return NULL;
    *self =
        (struct narrowed){self->base, input, kind, *settings, .automatic = precision == AUTOMATIC};
    set_up(self);
    if (all_well(context) && self->prec)
        return &self->base;
    destroy(&self->base);
    return NULL;
}
