#include "base/algebra/derived.h"

#include "base/algebra/distributed.h"
#include "base/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum operation { SUM, PRODUCT, TRANSPOSE };
enum { A, B, MOST_OPERANDS };

static const char *const operation_names[] = {"sum", "product", "transpose"};
static const char *const operand_names[] = {"a", "b"};

/* One call's arguments. */
struct formula {
    enum operation operation;
    kr_matrix *operand[MOST_OPERANDS];
    kr_scalar alpha, beta;
    kr_operation op;
};

struct origin {
    struct device *device;
    enum operation operation;
    kr_operation op;
    struct rows_plan *plan;
    struct {
        kr_layout *rows, *columns;
        struct local_rows pattern;
    } operand[MOST_OPERANDS];
};

static int count_operands(enum operation operation)
{
    return operation == TRANSPOSE ? 1 : 2;
}

static int64_t origin_bytes(const struct origin *origin)
{
    return plan_bytes(origin->plan);
}

static void origin_destroy(struct origin *origin)
{
    if (!origin)
        return;
    plan_destroy(origin->plan);
    for (int i = 0; i < count_operands(origin->operation); i++) {
        local_rows_release(origin->device, &origin->operand[i].pattern);
        kr_layout_destroy(origin->operand[i].rows);
        kr_layout_destroy(origin->operand[i].columns);
    }
    free(origin);
}

static const struct origin_class origin_class = {origin_bytes, origin_destroy};

/* ---- The two phases ---- */

static void hold_operands(const struct formula *f, struct local_rows *rows)
{
    for (int i = 0; i < count_operands(f->operation); i++)
        rows[i] = matrix_hold_rows(f->operand[i]);
}

static void drop_operands(const struct formula *f, struct local_rows *rows)
{
    for (int i = 0; i < count_operands(f->operation); i++)
        matrix_drop_rows(f->operand[i], &rows[i]);
}

static struct rows_plan *make_plan(const struct formula *f, const struct local_rows *rows)
{
    kr_matrix *a = f->operand[A];
    if (f->operation == SUM)
        return plan_sum(rows[A], rows[B], a->columns);
    if (f->operation == PRODUCT)
        return plan_product(rows[A], rows[B], a->columns, f->operand[B]->columns);
    return plan_transpose(rows[A], a->rows, a->columns);
}

static void evaluate(const struct formula *f, const struct rows_plan *plan,
                     const struct local_rows *rows, scalar *result)
{
    kr_type type = f->operand[A]->type;
    if (f->operation == SUM)
        sum_values(plan, type, f->alpha, rows[A].values, f->beta, rows[B].values, result);
    else if (f->operation == PRODUCT)
        product_values(plan, type, rows[A].values, rows[B].values, result);
    else
        transpose_values(plan, type, f->op == KR_CONJUGATE_TRANSPOSE, rows[A].values, result);
}

static struct origin *origin_create(const struct formula *f, const struct local_rows *rows)
{
    struct device *device = f->operand[A]->device;
    struct origin *origin = host_allocate(device->context, 1, sizeof *origin);
    struct rows_plan *plan = make_plan(f, rows);
    if (!plan || !origin) {
        free(origin);
        return NULL;
    }
    *origin = (struct origin){device, f->operation, f->op, .plan = plan};
    for (int i = 0; i < count_operands(f->operation); i++) {
        origin->operand[i].rows = layout_retain(f->operand[i]->rows);
        origin->operand[i].columns = layout_retain(f->operand[i]->columns);
        origin->operand[i].pattern = local_rows_share(device, rows[i]);
    }
    return origin;
}

static kr_matrix *derive(const struct formula *f, int format, int block_size)
{
    kr_matrix *first = f->operand[A];
    kr_matrix *last = f->operand[count_operands(f->operation) - 1];
    struct local_rows rows[MOST_OPERANDS];
    hold_operands(f, rows);
    struct origin *origin = origin_create(f, rows);
    struct rows_plan *plan = origin ? origin->plan : NULL;
    struct local_rows result = plan_new_rows(plan, first->type);
    evaluate(f, plan, rows, (scalar *)result.values);
    drop_operands(f, rows);
    /* Blocks come from the operands, which saves looking for them again. */
    int inherited =
        first->local->block_size == last->local->block_size ? last->local->block_size : 1;
    result.block_size = block_size == AUTOMATIC ? inherited : block_size;
    bool transposes = f->operation == TRANSPOSE;
    kr_matrix *matrix = matrix_from_rows(transposes ? first->columns : first->rows,
                                         transposes ? first->rows : last->columns, first->device,
                                         first->type, result, format);
    local_rows_release(first->device, &result);
    if (matrix) {
        matrix->origin = origin;
        matrix->origin_class = &origin_class;
    } else {
        origin_destroy(origin);
    }
    return matrix;
}

static void check_patterns(const struct formula *f, const struct origin *origin,
                           const struct local_rows *rows)
{
    for (int i = 0; i < count_operands(f->operation); i++)
        if (!layouts_match(f->operand[i]->rows, origin->operand[i].rows) ||
            !layouts_match(f->operand[i]->columns, origin->operand[i].columns) ||
            !same_pattern(rows[i], origin->operand[i].pattern))
            set_error(origin->device->context, KR_ERROR_ARGUMENT,
                      "%s does not have the pattern and the layouts that the %s was made from; "
                      "make a new one with kr_matrix_%s",
                      operand_names[i], operation_names[f->operation],
                      operation_names[f->operation]);
}

static void update(const struct formula *f, kr_matrix *result)
{
    const struct rows_plan *plan = result->origin->plan;
    struct local_rows rows[MOST_OPERANDS];
    hold_operands(f, rows);
    check_patterns(f, result->origin, rows);
    plan_expect_repeats(plan);
    /* A CSR matrix without ghosts stores just the array that the plan writes. */
    bool in_place = !result->ghost && result->local->format == &csr_format &&
                    result != f->operand[A] && result != f->operand[B];
    scalar *values = in_place ? (scalar *)block_hold_values(result->local)
                              : device_allocate(result->device, plan_result(plan).pattern->entries,
                                                kr_type_size(result->type));
    if (all_well(result->context))
        evaluate(f, plan, rows, values);
    drop_operands(f, rows);
    matrix_set_rows(result, values);
    if (in_place)
        block_drop_values(result->local);
    else
        device_release(result->device, values);
}

kr_matrix *matrix_transpose(kr_matrix *a, kr_operation op)
{
    return derive(&(struct formula){TRANSPOSE, {a}, .op = op}, AUTOMATIC, AUTOMATIC);
}

void matrix_update_transpose(kr_matrix *a, kr_matrix *transposed)
{
    update(&(struct formula){TRANSPOSE, {a}, .op = transposed->origin->op}, transposed);
}

/* ---- The public calls ---- */

/* Checks that a matrix can work together with `a`. */
static bool check_companion(const kr_matrix *a, const kr_matrix *other, const char *name)
{
    kr_context *context = a->context;
    if (!require_argument(context, other, name))
        return false;
    if (other->context != context)
        set_error(context, KR_ERROR_ARGUMENT, "a and %s belong to different contexts", name);
    else if (other->type != a->type)
        set_error(context, KR_ERROR_ARGUMENT, "a is of type %s, but %s is of type %s",
                  kr_type_name(a->type), name, kr_type_name(other->type));
    else if (other->device != a->device)
        set_error(context, KR_ERROR_ARGUMENT,
                  "a is on the back end %s, but %s is on %s; move one with kr_matrix_convert",
                  a->device->backend->name, name, other->device->backend->name);
    return !failed(context);
}

static void check_layouts(const kr_layout *of_a, const char *a_side, const kr_layout *of_b,
                          const char *b_side)
{
    if (of_a->global_size != of_b->global_size)
        set_error(of_a->context, KR_ERROR_ARGUMENT,
                  "a has %" PRId64 " %s, but b has %" PRId64 " %s", of_a->global_size, a_side,
                  of_b->global_size, b_side);
    else if (!layouts_match(of_a, of_b))
        set_error(of_a->context, KR_ERROR_ARGUMENT,
                  "the %s of a and the %s of b are spread differently over the ranks; make both "
                  "from one layout",
                  a_side, b_side);
}

static kr_scalar checked_coefficient(const kr_matrix *a, kr_scalar value, const char *name)
{
    value = stage_coefficient(a->device, a->type, value, name);
    if (!isfinite(value.re) || !isfinite(value.im))
        set_error(a->context, KR_ERROR_ARGUMENT, "%s is NaN or infinite", name);
    return value;
}

static void check_formula(struct formula *f)
{
    const kr_matrix *a = f->operand[A];
    const kr_matrix *b = f->operand[B];
    if (f->operation == TRANSPOSE || !check_companion(a, b, "b"))
        return;
    if (f->operation == PRODUCT) {
        check_layouts(a->columns, "columns", b->rows, "rows");
        return;
    }
    check_layouts(a->rows, "rows", b->rows, "rows");
    check_layouts(a->columns, "columns", b->columns, "columns");
    f->alpha = checked_coefficient(a, f->alpha, "alpha");
    f->beta = checked_coefficient(a, f->beta, "beta");
}

static void check_transposition(kr_context *context, kr_operation op)
{
    if (op != KR_TRANSPOSE && op != KR_CONJUGATE_TRANSPOSE)
        set_error(context, KR_ERROR_ARGUMENT, "op must be KR_TRANSPOSE or KR_CONJUGATE_TRANSPOSE");
    if (!same_on_all_ranks(context, op) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT, "op differs between ranks");
}

/* That of the first matrix that is not NULL, so that a missing one is an error on all ranks. */
static kr_context *context_of_call(const struct formula *f, const kr_matrix *result)
{
    const kr_matrix *given = f->operand[A] ? f->operand[A] : f->operand[B];
    given = given ? given : result;
    return given ? given->context : NULL;
}

static kr_status call_derive(const char *call, struct formula f, const char *options,
                             kr_matrix **result)
{
    if (result)
        *result = NULL;
    kr_context *context = context_of_call(&f, NULL);
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_named_call(context, call);
    require_argument(context, result, "result");
    struct matrix_settings settings;
    struct options words = options_parse(context, options);
    options_read(&words, "", matrix_options, &settings);
    options_finish(&words);
    if (require_argument(context, f.operand[A], "a"))
        check_formula(&f);
    if (f.operation == TRANSPOSE)
        check_transposition(context, f.op);
    if (all_well(context) && result)
        *result = derive(&f, settings.format, settings.block_size);
    return end_call(context);
}

static kr_status call_update(const char *call, struct formula f, kr_matrix *result)
{
    kr_context *context = context_of_call(&f, result);
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_named_call(context, call);
    if (require_argument(context, f.operand[A], "a"))
        check_formula(&f);
    if (f.operand[A] && check_companion(f.operand[A], result, "result")) {
        if (result->dirichlet)
            set_error(context, KR_ERROR_ARGUMENT,
                      "result has Dirichlet rows; impose them on a copy from kr_matrix_convert");
        else if (result->origin && result->origin->operation == f.operation)
            f.op = result->origin->op;
        else
            set_error(context, KR_ERROR_ARGUMENT, "result was not made by kr_matrix_%s",
                      operation_names[f.operation]);
    }
    if (all_well(context) && result && result->origin)
        update(&f, result);
    return end_call(context);
}

kr_status kr_matrix_sum(kr_scalar alpha, kr_matrix *a, kr_scalar beta, kr_matrix *b,
                        const char *options, kr_matrix **result)
{
    return call_derive(__func__, (struct formula){SUM, {a, b}, alpha, .beta = beta}, options,
                       result);
}

kr_status kr_matrix_update_sum(kr_scalar alpha, kr_matrix *a, kr_scalar beta, kr_matrix *b,
                               kr_matrix *result)
{
    return call_update(__func__, (struct formula){SUM, {a, b}, alpha, .beta = beta}, result);
}

kr_status kr_matrix_product(kr_matrix *a, kr_matrix *b, const char *options, kr_matrix **result)
{
    return call_derive(__func__, (struct formula){PRODUCT, .operand = {a, b}}, options, result);
}

kr_status kr_matrix_update_product(kr_matrix *a, kr_matrix *b, kr_matrix *result)
{
    return call_update(__func__, (struct formula){PRODUCT, .operand = {a, b}}, result);
}

kr_status kr_matrix_transpose(kr_matrix *a, kr_operation op, const char *options,
                              kr_matrix **result)
{
    return call_derive(__func__, (struct formula){TRANSPOSE, {a}, .op = op}, options, result);
}

kr_status kr_matrix_update_transpose(kr_matrix *a, kr_matrix *result)
{
    return call_update(__func__, (struct formula){TRANSPOSE, .operand = {a}}, result);
}
