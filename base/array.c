#include "base/array.h"

#include "base/array_kernels.h"
#include "base/types.h"

#include <inttypes.h>

/* ---- Views ---- */

static bool is_empty(kr_array array)
{
    return array.rows == 0 || array.columns == 0;
}

static bool is_packed_by_columns(kr_array array)
{
    return (array.rows <= 1 || array.row_stride == 1) &&
           (array.columns <= 1 || array.column_stride == array.rows);
}

/* Whether no two elements share an address. */
static bool has_valid_strides(kr_array array)
{
    if (is_empty(array))
        return true;
    if (array.rows == 1 || array.columns == 1)
        return (array.rows == 1 || array.row_stride >= 1) &&
               (array.columns == 1 || array.column_stride >= 1);
    return array.row_stride >= 1 && array.column_stride >= 1 &&
           (array.column_stride / array.row_stride >= array.rows ||
            array.row_stride / array.column_stride >= array.columns);
}

bool check_array(kr_context *context, kr_array array, const char *name)
{
    if (!kr_type_size(array.type))
        set_error(context, KR_ERROR_ARGUMENT, "%s has no valid type; make it with kr_view", name);
    else if (array.rows < 0 || array.columns < 0)
        set_error(context, KR_ERROR_ARGUMENT, "%s has a negative size, %" PRId64 " x %" PRId64,
                  name, array.rows, array.columns);
    else if (!array.data && !is_empty(array))
        set_error(context, KR_ERROR_ARGUMENT, "%s is NULL", name);
    else if (!has_valid_strides(array))
        set_error(context, KR_ERROR_ARGUMENT,
                  "the leading dimension of %s is too small for its size, %" PRId64 " x %" PRId64,
                  name, array.rows, array.columns);
    return !failed(context);
}

bool check_vectors(kr_context *context, kr_array array, const char *name, kr_type type,
                   int64_t rows, int64_t columns, const char *expected_by)
{
    if (!check_array(context, array, name))
        return false;
    if (array.type != type)
        set_error(context, KR_ERROR_ARGUMENT, "%s is of type %s where %s is needed", name,
                  kr_type_name(array.type), kr_type_name(type));
    else if (array.rows != rows)
        set_error(context, KR_ERROR_ARGUMENT, "%s has %" PRId64 " rows, but %s is %" PRId64, name,
                  array.rows, expected_by, rows);
    else if (array.columns != columns)
        set_error(context, KR_ERROR_ARGUMENT,
                  "%s has %" PRId64 " columns where the other arguments have %" PRId64, name,
                  array.columns, columns);
    return !failed(context);
}

static uintptr_t end_of(kr_array array)
{
    int64_t last = (array.rows - 1) * array.row_stride + (array.columns - 1) * array.column_stride;
    return (uintptr_t)offset_by(array.data, array.type, last + 1);
}

/* Whether two views are separate bands of one larger array, such as its upper and lower rows. */
static bool are_interleaved(kr_array low, kr_array high)
{
    bool by_columns = low.columns > 1 && (low.rows == 1 || low.column_stride > low.row_stride);
    int64_t period = by_columns ? low.column_stride : low.row_stride;
    if (period < 1 || period != (by_columns ? high.column_stride : high.row_stride))
        return false;
    int64_t low_band =
        by_columns ? (low.rows - 1) * low.row_stride : (low.columns - 1) * low.column_stride;
    int64_t high_band =
        by_columns ? (high.rows - 1) * high.row_stride : (high.columns - 1) * high.column_stride;
    uintptr_t distance = ((uintptr_t)high.data - (uintptr_t)low.data) / kr_type_size(low.type);
    int64_t shift = (int64_t)distance % period;
    return shift > low_band && shift + high_band < period;
}

bool arrays_overlap(kr_array first, kr_array second)
{
    if (is_empty(first) || is_empty(second))
        return false;
    bool in_order = (uintptr_t)first.data <= (uintptr_t)second.data;
    kr_array low = in_order ? first : second;
    kr_array high = in_order ? second : first;
    return (uintptr_t)high.data < end_of(low) && !are_interleaved(low, high);
}

bool arrays_coincide(kr_array first, kr_array second)
{
    return first.data == second.data &&
           (first.rows <= 1 || first.row_stride == second.row_stride) &&
           (first.columns <= 1 || first.column_stride == second.column_stride);
}

static struct device *device_of(kr_context *context, kr_array array)
{
    return device_holding(context, is_empty(array) ? NULL : array.data);
}

bool array_is_on_gpu(kr_context *context, kr_array array)
{
    struct device *device = device_of(context, array);
    return device && is_queued(device);
}

kr_array array_column(kr_array array, int64_t column)
{
    array.data = offset_by(array.data, array.type, column * array.column_stride);
    array.columns = 1;
    return array;
}

/* ---- Copies ---- */

static kr_array packed_like(struct device *device, kr_array array)
{
    void *data = device_allocate(device, array.rows * array.columns, kr_type_size(array.type));
    return kr_view_as(array.type, data, array.rows, array.columns, 1, array.rows);
}

static void copy_within(struct device *device, kr_array from, kr_array to)
{
    size_t size = kr_type_size(from.type);
    if (is_packed_by_columns(from) && is_packed_by_columns(to))
        device_copy(device, to.data, from.data, from.rows * from.columns, size);
    else
        run_index(copy_strided, device, over(from.rows), from, to, (int)(size / sizeof(uint32_t)));
}

static void copy_between(struct device *source, kr_array from, struct device *target, kr_array to)
{
    kr_array sent = is_packed_by_columns(from) ? from : packed_like(source, from);
    kr_array received = is_packed_by_columns(to) ? to : packed_like(target, to);
    int64_t count = from.rows * from.columns;
    copy_within(source, from, sent);
    if (is_queued(target))
        device_upload(target, received.data, sent.data, count, kr_type_size(from.type));
    else if (!failed(source->context))
        device_download(source, received.data, sent.data, count, kr_type_size(from.type));
    copy_within(target, received, to);
    if (sent.data != from.data)
        device_release(source, sent.data);
    if (received.data != to.data)
        device_release(target, received.data);
}

void array_copy(kr_context *context, kr_array from, kr_array to)
{
    struct device *source = device_of(context, from);
    struct device *target = device_of(context, to);
    if (failed(context) || is_empty(from))
        return;
    if (source == target)
        copy_within(source, from, to);
    else
        copy_between(source, from, target, to);
}

/* ---- Staging ---- */

/* A GPU loads a complex value whole, and so needs more alignment than C gives it. */
static bool is_usable_in_place(struct device *device, kr_array array)
{
    return device_of(device->context, array) == device &&
           (!is_queued(device) || (uintptr_t)array.data % kr_type_size(array.type) == 0);
}

static struct staged stage_with(struct device *device, kr_array array, enum access access,
                                bool any_strides)
{
    struct dense vectors = {array.data, array.rows > 1 ? array.row_stride : 1, array.column_stride};
    struct staged staged = {vectors, device, array, access, NULL};
    if (failed(device->context) || is_empty(array) ||
        ((any_strides || vectors.row_stride == 1) && is_usable_in_place(device, array)))
        return staged;
    kr_array copy = packed_like(device, array);
    if (access & READ)
        array_copy(device->context, array, copy);
    staged.copy = copy.data;
    staged.vectors = (struct dense){copy.data, 1, array.rows};
    return staged;
}

struct staged stage(struct device *device, kr_array array, enum access access)
{
    return stage_with(device, array, access, false);
}

struct staged stage_strided(struct device *device, kr_array array, enum access access)
{
    return stage_with(device, array, access, true);
}

void unstage(struct staged *staged)
{
    kr_array to = staged->original;
    if (staged->copy && (staged->access & WRITE))
        array_copy(staged->device->context,
                   kr_view_as(to.type, staged->copy, to.rows, to.columns, 1, to.rows), to);
    device_release(staged->device, staged->copy);
    staged->copy = NULL;
}

static kr_scalar read_coefficient(struct device *holder, kr_type type, const void *address)
{
    union {
        float single[2];
        double twice[2];
    } parts = {.twice = {0, 0}};
    device_download(holder, &parts, address, 1, kr_type_size(type));
    return is_single_precision(type) ? kr_complex(parts.single[0], parts.single[1])
                                     : kr_complex(parts.twice[0], parts.twice[1]);
}

kr_scalar stage_coefficient(struct device *device, kr_type type, kr_scalar value, const char *name)
{
    if (!value.at) {
        if (value.im != 0 && !is_complex_type(type))
            set_error(device->context, KR_ERROR_ARGUMENT,
                      "%s has an imaginary part, but the matrix is real", name);
        return value;
    }
    struct device *holder = device_holding(device->context, value.at);
    if (!holder ||
        (holder == device && is_queued(device) && (uintptr_t)value.at % kr_type_size(type) == 0))
        return value;
    return read_coefficient(holder, type, value.at);
}

/* ---- The public calls ---- */

kr_status kr_array_create(kr_context *context, kr_memory memory, kr_type type, int64_t rows,
                          int64_t columns, kr_array *array)
{
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    if (!require_argument(context, array, "array"))
        return end_local_call(context);
    *array = kr_view_as(type, NULL, 0, 0, 1, 0);
    int64_t count = 0;
    if (!kr_type_size(type) || rows < 0 || columns < 0 || (unsigned)memory > KR_DEVICE ||
        __builtin_mul_overflow(rows, columns, &count))
        set_error(context, KR_ERROR_ARGUMENT,
                  "kr_array_create: the memory, the type or the size, %" PRId64 " x %" PRId64
                  ", is not valid",
                  rows, columns);
    struct device *device = context_device(context, memory == KR_HOST ? BACKEND_CPU : BACKEND_CUDA);
    if (!failed(context))
        *array = kr_view_as(type, device_zeros(device, count, kr_type_size(type)), rows, columns, 1,
                            rows);
    return end_local_call(context);
}

kr_status kr_array_copy(kr_context *context, kr_array from, kr_array to)
{
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    if (check_array(context, from, "from") &&
        check_vectors(context, to, "to", from.type, from.rows, from.columns, "that of from")) {
        if (!arrays_overlap(from, to))
            array_copy(context, from, to);
        else if (!arrays_coincide(from, to))
            set_error(context, KR_ERROR_ARGUMENT, "from and to overlap");
    }
    return end_local_call(context);
}

void kr_array_destroy(kr_context *context, kr_array *array)
{
    if (!context || !array || !array->data)
        return;
    struct device *device = device_holding(context, array->data);
    if (device)
        device_release(device, array->data);
    *array = kr_view_as(array->type, NULL, 0, 0, 1, 0);
}
