/* Additive Schwarz, and block Jacobi as the case of no overlap. The ranks' subdomains are the
 * blocks of one block-diagonal matrix, so any preconditioner can be the local solver. A gathered
 * solve is the case in which the first rank's subdomain is everything, and the others have none. */
#include "prec/schwarz.h"

#include "base/algebra/distributed.h"
#include "base/dist/indices.h"
#include "base/dist/lookup_kernels.h"
#include "base/types.h"
#include "prec/schwarz_kernels.h"

#include <inttypes.h>
#include <stdlib.h>

enum form { RESTRICTED, SYMMETRIC_FORM, GATHERED };

struct schwarz_settings {
    int overlap, form;
    struct prec_choice local;
};

#define LOCAL_OPTION                                                                               \
    {                                                                                              \
        "local", OPTION_CHOICE, offsetof(struct schwarz_settings, local), "auto",                  \
            .name_of = preconditioner_name,                                                        \
            .help =                                                                                \
                "the solver on each rank; auto is ic if the method needs symmetry, or else ilu"    \
    }

static const struct option schwarz_options[] = {
    {"overlap", OPTION_INTEGER, offsetof(struct schwarz_settings, overlap), "1", 0, 100,
     .help = "the layers of other ranks' rows in each subdomain"},
    {"form", OPTION_CHOICE, offsetof(struct schwarz_settings, form), "auto",
     .choices = "restricted|symmetric",
     .help = "whether results in the overlap are dropped or added; auto suits the method"},
    LOCAL_OPTION,
    {0}};

static const struct option rank_block_options[] = {LOCAL_OPTION, {0}};

struct schwarz {
    struct linear_operator base;
    struct prec_input input, local_input;
    struct schwarz_settings settings;
    struct rows_plan *extension;
    struct entry_map map; /* from the extended rows to the subdomain */
    struct halo *halo;    /* whose ghosts are the overlap */
    int64_t own, overlap; /* the subdomain's rows; all of this rank's, or none */
    struct linear_operator *local;
    scalar *x, *z;
};

/* ---- Applying ---- */

/* The subdomain's part of a vector. Collective. */
static void extend(const struct schwarz *self, const scalar *x, scalar *extended)
{
    const struct linear_operator *base = &self->base;
    size_t size = kr_type_size(base->type);
    halo_begin(self->halo, x);
    device_copy(base->device, extended, x, self->own, size);
    halo_end(self->halo);
    device_copy(base->device, offset_by(extended, base->type, self->own), self->halo->ghosts,
                self->overlap, size);
}

/* The transpose of the restricted form drops the overlap on the way in, and not on the way out. */
static void apply_column(const struct schwarz *self, kr_operation op, const scalar *x, scalar *z)
{
    const struct linear_operator *base = &self->base;
    struct device *device = base->device;
    size_t size = kr_type_size(base->type);
    bool symmetric = self->settings.form != RESTRICTED;
    if (symmetric || op == KR_PLAIN) {
        extend(self, x, self->x);
    } else {
        device_copy(device, self->x, x, self->own, size);
        device_set_bytes(device, offset_by(self->x, base->type, self->own), 0, self->overlap, size);
    }
    const scalar *solved = self->local ? self->z : self->x;
    if (self->local)
        apply_fully(self->local,
                    &(struct application){op, 1, one_vector(self->x), .z = one_vector(self->z)});
    device_copy(device, z, solved, self->own, size);
    if (self->own == 0)
        device_set_bytes(device, z, 0, base->rows, size);
    if (symmetric || op != KR_PLAIN) {
        device_copy(device, self->halo->ghosts, offset_by(solved, base->type, self->own),
                    self->overlap, size);
        halo_reverse_begin(self->halo);
        halo_reverse_end(self->halo, z);
    }
}

static bool apply_schwarz(struct linear_operator *base, const struct application *application)
{
    for (int64_t j = 0; j < application->columns; j++)
        apply_column((struct schwarz *)base, application->op,
                     dense_column(application->x, base->type, j),
                     dense_column(application->z, base->type, j));
    return false;
}

/* ---- Building ---- */

/* Each extension brings the next layer as its ghosts. Collective. */
static void find_overlap(struct schwarz *self, struct local_rows own)
{
    kr_matrix *matrix = self->input.matrix;
    self->own = self->base.rows;
    struct local_rows reach = self->settings.overlap > 0 ? own : (struct local_rows){0};
    int64_t *index = NULL;
    for (int layer = 0; layer < larger(1, self->settings.overlap); layer++) {
        device_release(matrix->device, index);
        index = copy_ghosts(matrix->device, reach.ghost_index, reach.ghosts);
        self->overlap = reach.ghosts;
        plan_destroy(self->extension);
        self->extension = plan_extension(own, matrix->rows, matrix->columns, index, self->overlap);
        reach = plan_result(self->extension);
    }
    self->halo = halo_create(matrix->columns, matrix->device, matrix->type, index, self->overlap);
}

/* Collective. */
static void overlap_everything(struct schwarz *self, struct local_rows own)
{
    /* The copies that gathering and a direct solver's analysis hold at once. */
    enum { INDEX_BYTES = 56, VALUE_COPIES = 4 };
    kr_matrix *matrix = self->input.matrix;
    const kr_layout *rows = matrix->rows;
    const char *name = preconditioner_at(self->settings.local.index)->name;
    bool gathers = matrix->context->rank == 0;
    char what[64];
    snprintf(what, sizeof what, "%s: the matrix, gathered on one rank,", name);
    if (rows->global_size > MOST_LOCAL_SIZE)
        set_error(matrix->context, KR_ERROR_MEMORY, "%s would have more than 2^31 rows", what);
    if (gathers)
        device_has_room(matrix->device,
                        (double)matrix->nonzeros *
                            (double)(INDEX_BYTES + VALUE_COPIES * kr_type_size(matrix->type)),
                        what, "try it as the local solver of prec=schwarz");
    self->own = gathers ? rows->local_size : 0;
    self->overlap = gathers && !failed(matrix->context) ? rows->global_size - self->own : 0;
    int64_t *index = device_allocate(matrix->device, self->overlap, sizeof *index);
    run_index(fill_sequence, matrix->device, over(self->overlap), self->own, index);
    self->extension = plan_extension(own, matrix->rows, matrix->columns, index, self->overlap);
    self->halo = halo_create(matrix->columns, matrix->device, matrix->type, index, self->overlap);
}

static struct pattern *subdomain_pattern(struct schwarz *self)
{
    struct device *device = self->base.device;
    struct local_rows extended = plan_result(self->extension);
    struct subdomain from = {extended.pattern->rows, (int32_t)self->base.rows, extended.ghost_index,
                             self->halo->ghost_index, self->overlap};
    int64_t rows = self->own + self->overlap;
    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    run_index(cut_subdomain, device, over(rows), from, {.start = start}, NULL);
    self->map.entries = device_scan(device, start, rows);
    self->map.source = device_allocate(device, self->map.entries, sizeof *self->map.source);
    struct pattern *pattern = pattern_create(device, rows, rows, start, self->map.entries);
    if (pattern && pattern->entries > 0)
        run_index(cut_subdomain, device, over(rows), from, pattern->rows, self->map.source);
    return pattern;
}

/* A new array. Collective. */
static scalar *subdomain_values(const struct schwarz *self, struct local_rows own)
{
    const struct linear_operator *base = &self->base;
    scalar *extended = device_allocate(base->device, plan_result(self->extension).pattern->entries,
                                       kr_type_size(base->type));
    extension_values(self->extension, base->type, own.values, extended);
    scalar *values = map_values(base->device, base->type, self->map, extended);
    device_release(base->device, extended);
    return values;
}

/* Lets the local solver's messages name the user's rows. Collective. */
static int64_t *user_rows(const struct schwarz *self)
{
    const kr_matrix *matrix = self->input.matrix;
    int64_t own = self->own;
    int64_t *index = device_allocate(matrix->device, own + self->overlap, sizeof *index);
    run_index(fill_sequence, matrix->device, over(own), matrix->rows->first, index);
    device_copy(matrix->device, offset_by(index, KR_INT64, own), self->halo->ghost_index,
                self->overlap, sizeof *index);
    indices_to_given(matrix->rows, matrix->device, index, own + self->overlap);
    return index;
}

/* Collective. */
static void extend_modes(struct schwarz *self)
{
    const struct linear_operator *base = &self->base;
    int count = self->input.near_null_count;
    int64_t rows = self->own + self->overlap;
    if (count == 0)
        return;
    struct dense modes = {device_allocate(base->device, count * rows, kr_type_size(base->type)), 1,
                          rows};
    for (int j = 0; j < count; j++)
        extend(self, dense_column(self->input.near_null, base->type, j),
               dense_column(modes, base->type, j));
    self->local_input.near_null = modes;
    self->local_input.near_null_count = count;
}

static void make_subdomains(struct schwarz *self, struct local_rows own)
{
    const struct linear_operator *base = &self->base;
    kr_layout *layout = layout_contiguous(base->device->context, self->own + self->overlap);
    if (!layout)
        return;
    struct local_rows rows = {.pattern = subdomain_pattern(self)};
    rows.values = subdomain_values(self, own);
    self->local_input.user_row = user_rows(self);
    extend_modes(self);
    self->x = device_allocate(base->device, layout->local_size, kr_type_size(base->type));
    self->z = device_allocate(base->device, layout->local_size, kr_type_size(base->type));
    self->local_input.matrix =
        matrix_create(layout, layout, base->device, base->type, rows,
                      self->settings.form == GATHERED ? FORMAT_CSR : AUTOMATIC);
    if (self->local_input.matrix && self->settings.overlap == 0)
        self->local_input.matrix->node_size = self->input.matrix->node_size;
    local_rows_release(base->device, &rows);
    kr_layout_destroy(layout);
}

static void refresh(struct linear_operator *base, double scale)
{
    struct schwarz *self = (struct schwarz *)base;
    struct local_rows own = matrix_hold_rows(self->input.matrix);
    scalar *values = subdomain_values(self, own);
    matrix_drop_rows(self->input.matrix, &own);
    block_set_values(self->local_input.matrix->local, values);
    device_release(base->device, values);
    self->local_input.matrix->version++;
    self->local_input.scale = scale;
    self->local = prec_refresh(self->local, self->local_input, self->settings.local);
    operator_inherit(base, self->local);
}

static void destroy(struct linear_operator *base)
{
    struct schwarz *self = (struct schwarz *)base;
    operator_destroy(self->local);
    kr_matrix_destroy(self->local_input.matrix);
    halo_destroy(self->halo);
    plan_destroy(self->extension);
    entry_map_release(base->device, &self->map);
    device_release(base->device, self->local_input.user_row);
    device_release(base->device, self->local_input.near_null.data);
    device_release(base->device, self->x);
    device_release(base->device, self->z);
    free(self);
}

static void describe(const struct linear_operator *base, FILE *report, int indent)
{
    const struct schwarz *self = (const struct schwarz *)base;
    if (self->settings.form == GATHERED)
        fprintf(report, "%*sgathered on rank 0\n", indent, "");
    else
        fprintf(report, "%*sschwarz: %s, overlap %d (%" PRId64 " rows on this rank), over %s\n",
                indent, "", self->settings.form == RESTRICTED ? "restricted" : "symmetric",
                self->settings.overlap, self->overlap,
                preconditioner_at(self->settings.local.index)->name);
    prec_describe(self->local, report, indent + 2);
}

static struct linear_operator *build(struct prec_input input, struct schwarz_settings settings)
{
    static const struct operator_class kind = {
        .apply = apply_schwarz, .destroy = destroy, .refresh = refresh, .describe = describe};
    struct schwarz *self = prec_allocate(input, &kind, sizeof *self);
    if (!self)
        return NULL;
    self->input = input;
    self->settings = settings;
    self->local_input = (struct prec_input){.scale = input.scale,
                                            .singular = input.singular && settings.form == GATHERED,
                                            .hermitian = input.hermitian,
                                            .transposed = input.transposed,
                                            .double_only = input.double_only};
    struct local_rows own = matrix_hold_rows(input.matrix);
    (settings.form == GATHERED ? overlap_everything : find_overlap)(self, own);
    if (self->halo)
        make_subdomains(self, own);
    matrix_drop_rows(input.matrix, &own);
    if (self->local_input.matrix)
        self->local = prec_create(self->local_input, settings.local);
    operator_inherit(&self->base, self->local);
    return prec_if_all_well(&self->base);
}

struct linear_operator *create_on_first_rank(struct prec_input input, struct prec_choice choice)
{
    return build(input, (struct schwarz_settings){.form = GATHERED, .local = choice});
}

static struct linear_operator *create(struct prec_input input, const void *given)
{
    struct schwarz_settings settings = *(const struct schwarz_settings *)given;
    settings.local =
        prec_choice_or(settings.local, input.hermitian ? &ic_preconditioner : &ilu_preconditioner);
    if (settings.form == AUTOMATIC)
        settings.form = input.hermitian ? SYMMETRIC_FORM : RESTRICTED;
    return input.matrix->halo ? build(input, settings) : prec_create(input, settings.local);
}

const struct preconditioner schwarz_preconditioner = {"schwarz", schwarz_options, .create = create};
const struct preconditioner rank_block_preconditioner = {"bjacobi", rank_block_options,
                                                         .create = create};
