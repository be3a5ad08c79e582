#include "base/dist/dirichlet.h"

#include "base/dist/dirichlet_kernels.h"
#include "base/dist/indices.h"
#include "base/dist/values.h"
#include "base/types.h"

#include <inttypes.h>
#include <stdlib.h>

enum { OWN_PART, GHOST_PART, PARTS };

struct dirichlet_settings {
    int index_base, symmetric, unit;
};

struct dirichlet {
    struct dirichlet_settings settings;
    struct cut cut[PARTS];
    scalar *taken[PARTS]; /* from values that may yet be refused */
    int64_t version;      /* of the matrix whose entries are saved */
};

const struct option dirichlet_options[] = {
    {"index_base", OPTION_INTEGER, offsetof(struct dirichlet_settings, index_base), "0", 0, 1,
     .help = "the first index in the array passed", .describes_input = true},
    {"symmetric", OPTION_CHOICE, offsetof(struct dirichlet_settings, symmetric), "on",
     .choices = "off|on", .help = "clear the columns too, and move them to the right-hand side",
     .describes_input = true},
    {"diagonal", OPTION_CHOICE, offsetof(struct dirichlet_settings, unit), "stored",
     .choices = "stored|unit",
     .help = "stored keeps the assembled diagonal entry, and so the row's scale, unless it is zero",
     .describes_input = true},
    {0}};

static scalar *part_of(const kr_matrix *matrix, const scalar *values, int part)
{
    return offset_by(values, matrix->type, part == OWN_PART ? 0 : matrix->local->pattern->entries);
}

/* ---- With each set of values ---- */

void dirichlet_cut(const kr_matrix *matrix, struct dirichlet *dirichlet, struct drafts drafts)
{
    for (int part = 0; dirichlet && part < PARTS; part++)
        run(apply_cut, matrix->device, matrix->type, over(dirichlet->cut[part].count),
            dirichlet->cut[part], dirichlet->settings.unit,
            part == OWN_PART ? drafts.own : drafts.ghost, dirichlet->taken[part]);
}

void dirichlet_commit(kr_matrix *matrix)
{
    struct dirichlet *dirichlet = matrix->dirichlet;
    if (!dirichlet)
        return;
    for (int part = 0; part < PARTS; part++) {
        scalar *old = dirichlet->cut[part].saved;
        dirichlet->cut[part].saved = dirichlet->taken[part];
        dirichlet->taken[part] = old;
    }
    dirichlet->version = matrix->version;
}

int64_t dirichlet_bytes(const kr_matrix *matrix)
{
    const struct dirichlet *dirichlet = matrix->dirichlet;
    size_t size = sizeof(int64_t) + 2 * sizeof(int32_t) + 2 * kr_type_size(matrix->type);
    if (!dirichlet)
        return 0;
    return (dirichlet->cut[OWN_PART].count + dirichlet->cut[GHOST_PART].count) * (int64_t)size;
}

void dirichlet_destroy(struct device *device, struct dirichlet *dirichlet)
{
    for (int part = 0; dirichlet && part < PARTS; part++) {
        device_release(device, dirichlet->cut[part].entry);
        device_release(device, dirichlet->cut[part].row);
        device_release(device, dirichlet->cut[part].column);
        device_release(device, dirichlet->cut[part].saved);
        device_release(device, dirichlet->taken[part]);
    }
    free(dirichlet);
}

/* ---- Choosing the rows ---- */

/* A new vector that is nonzero in the rows that any rank lists. Collective. */
static scalar *mark_fixed_rows(kr_matrix *matrix, kr_array index, int base)
{
    struct device *device = matrix->device;
    kr_layout *rows = matrix->rows;
    struct index_list list = index_list_open(rows, device, index, base);
    struct ghosts ghosts;
    int32_t *local = number_indices(&list, "index", &ghosts);
    index_list_close(&list);
    scalar *mark = device_zeros(device, rows->local_size, kr_type_size(matrix->type));
    struct halo *halo = halo_create(rows, device, matrix->type, ghosts.index, ghosts.count);
    if (halo) {
        run(mark_rows, device, matrix->type, over(index.rows), local, rows->local_size, mark,
            halo->ghosts);
        halo_reverse_begin(halo);
        halo_reverse_end(halo, mark);
    }
    halo_destroy(halo);
    device_release(device, local);
    return mark;
}

static void find_cut(const kr_matrix *matrix, struct dirichlet *dirichlet, int part,
                     const scalar *row_mark, const scalar *column_mark)
{
    struct device *device = matrix->device;
    const struct pattern *pattern = (part == OWN_PART ? matrix->local : matrix->ghost)->pattern;
    const int32_t *own_row = part == OWN_PART ? NULL : matrix->boundary_row;
    struct launch each_row = row_by_row(pattern, pattern->rows.count);
    struct cut *cut = &dirichlet->cut[part];
    int64_t *start = device_allocate(device, each_row.items + 1, sizeof *start);
    int64_t *slot = findings_create(device, 1);
    run(list_cut, device, matrix->type, each_row, pattern->rows, own_row, row_mark, column_mark,
        start, *cut, slot);
    cut->count = device_scan(device, start, each_row.items);
    cut->entry = device_allocate(device, cut->count, sizeof *cut->entry);
    cut->row = device_allocate(device, cut->count, sizeof *cut->row);
    cut->column = device_allocate(device, cut->count, sizeof *cut->column);
    cut->saved = device_allocate(device, cut->count, kr_type_size(matrix->type));
    dirichlet->taken[part] = device_allocate(device, cut->count, kr_type_size(matrix->type));
    run(list_cut, device, matrix->type, each_row, pattern->rows, own_row, row_mark, column_mark,
        start, *cut, slot);
    device_release(device, start);

    int64_t row = NOT_FOUND;
    findings_collect(device, slot, 1, &row);
    if (row != NOT_FOUND)
        set_error(matrix->context, KR_ERROR_ARGUMENT,
                  "Dirichlet row %" PRId64
                  ", counting from 1, has no diagonal entry; assemble one, "
                  "even if it is zero",
                  layout_number(matrix->rows, row));
}

static void find_cuts(kr_matrix *matrix, struct dirichlet *dirichlet, kr_array index)
{
    bool symmetric = dirichlet->settings.symmetric;
    scalar *mark = mark_fixed_rows(matrix, index, dirichlet->settings.index_base);
    find_cut(matrix, dirichlet, OWN_PART, mark, symmetric ? mark : NULL);
    if (matrix->halo) {
        halo_begin(matrix->halo, mark);
        halo_end(matrix->halo);
        find_cut(matrix, dirichlet, GHOST_PART, mark, symmetric ? matrix->halo->ghosts : NULL);
    }
    device_release(matrix->device, mark);
}

/* Whether a call that knows nothing of Dirichlet rows has changed the values since. */
static bool is_stale(const kr_matrix *matrix)
{
    return matrix->dirichlet->version != matrix->version;
}

/* A new array of the values as they were assembled, in the order of the blocks. */
static scalar *assembled_values(kr_matrix *matrix)
{
    size_t size = kr_type_size(matrix->type);
    scalar *values = device_allocate(matrix->device, matrix->feed.entries, size);
    struct block *blocks[PARTS] = {matrix->local, matrix->ghost};
    for (int part = 0; part < PARTS && blocks[part]; part++) {
        scalar *of_part = part_of(matrix, values, part);
        device_copy(matrix->device, of_part, block_hold_values(blocks[part]),
                    blocks[part]->pattern->entries, size);
        block_drop_values(blocks[part]);
        if (matrix->dirichlet && !is_stale(matrix))
            run(undo_cut, matrix->device, matrix->type, over(matrix->dirichlet->cut[part].count),
                matrix->dirichlet->cut[part], of_part);
    }
    return values;
}

static void replace_rows(kr_matrix *matrix, struct dirichlet *dirichlet, kr_array index)
{
    find_cuts(matrix, dirichlet, index);
    scalar *values = assembled_values(matrix);
    dirichlet_cut(matrix, dirichlet,
                  drafts_in(values, matrix->type, matrix->local->pattern->entries));
    if (all_well(matrix->context)) {
        dirichlet_destroy(matrix->device, matrix->dirichlet);
        matrix->dirichlet = dirichlet;
        matrix_store_values(matrix, values);
    }
    device_release(matrix->device, values);
}

kr_status kr_matrix_set_dirichlet(kr_matrix *matrix, kr_array index, const char *options)
{
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    kr_context *context = matrix->context;
    begin_call(context);
    struct dirichlet_settings settings;
    struct options words = options_parse(context, options);
    options_read(&words, "", dirichlet_options, &settings);
    options_finish(&words);
    if (require_own_values(matrix->local))
        require_square(matrix, "kr_matrix_set_dirichlet");
    check_indices(context, index, "index");
    struct dirichlet *dirichlet = host_allocate(context, 1, sizeof *dirichlet);
    if (all_well(context) && dirichlet) {
        dirichlet->settings = settings;
        replace_rows(matrix, dirichlet, index);
    }
    if (matrix->dirichlet != dirichlet)
        dirichlet_destroy(matrix->device, dirichlet);
    return end_call(context);
}

/* ---- Right-hand sides ---- */

static void lift(kr_matrix *matrix, const scalar *x, scalar *b, bool exchanges)
{
    const struct dirichlet *dirichlet = matrix->dirichlet;
    const struct cut *cut = dirichlet->cut;
    if (exchanges)
        halo_begin(matrix->halo, x);
    run(lift_values, matrix->device, matrix->type, over(cut[OWN_PART].count), cut[OWN_PART],
        dirichlet->settings.unit, x, b);
    if (!exchanges)
        return;
    halo_end(matrix->halo);
    run(lift_values, matrix->device, matrix->type, over(cut[GHOST_PART].count), cut[GHOST_PART],
        false, matrix->halo->ghosts, b);
}

static void check_lift(const kr_matrix *matrix, kr_array x, kr_array b)
{
    kr_context *context = matrix->context;
    int64_t rows = matrix->rows->local_size;
    if (!matrix->dirichlet)
        set_error(context, KR_ERROR_ARGUMENT,
                  "the matrix has no Dirichlet rows; call kr_matrix_set_dirichlet first");
    else if (is_stale(matrix))
        set_error(context, KR_ERROR_ARGUMENT,
                  "the matrix was changed in place after its Dirichlet rows were imposed; give it "
                  "its values again with kr_matrix_set_values");
    check_vectors(context, b, "b", matrix->type, rows, b.columns, "the matrix's local row count");
    if (x.columns != 0 &&
        check_vectors(context, x, "x", matrix->type, rows, b.columns,
                      "the matrix's local row count") &&
        arrays_overlap(x, b))
        set_error(context, KR_ERROR_ARGUMENT, "x and b overlap");
    int64_t shape = failed(context) ? -1 : 2 * b.columns + (x.columns > 0);
    if (!same_on_all_ranks(context, shape) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT,
                  "the number of columns of x or b differs between ranks");
}

kr_status kr_impose_dirichlet(kr_matrix *matrix, kr_array x, kr_array b)
{
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    kr_context *context = matrix->context;
    begin_call(context);
    check_lift(matrix, x, b);
    if (failed(context) || !matrix->dirichlet)
        return end_call(context);
    bool has_x = x.columns > 0;
    struct staged xs = stage(matrix->device, x, READ);
    struct staged bs = stage(matrix->device, b, READ | WRITE);
    int64_t columns = all_well(context) ? b.columns : 0; /* b changes on all ranks or none */
    for (int64_t j = 0; j < columns; j++)
        lift(matrix, has_x ? dense_column(xs.vectors, matrix->type, j) : NULL,
             dense_column(bs.vectors, matrix->type, j),
             has_x && matrix->halo && matrix->dirichlet->settings.symmetric);
    unstage(&bs);
    unstage(&xs);
    return end_call(context);
}
