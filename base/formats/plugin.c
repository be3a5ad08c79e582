/* The table of formats, and those that applications add to it. A plug-in's block is one in CSR
 * whose products with one vector are the plug-in's. */
#include "base/context.h"
#include "base/formats/block.h"
#include "base/formats/multiply/plugin_kernels.h"
#include "krait_plugin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REGISTERED = 16, NAME_SIZE = 32 };

struct registered_format {
    struct format base;
    kr_format given;
    char name[NAME_SIZE];
};

const struct format *format_at(const kr_context *context, int index)
{
    static const struct format *const built_in[BUILT_IN_FORMATS] = {
        [FORMAT_CSR] = &csr_format, [FORMAT_ELL] = &ell_format,   [FORMAT_HLL] = &hll_format,
        [FORMAT_DIA] = &dia_format, [FORMAT_HDIA] = &hdia_format, [FORMAT_BSR] = &bsr_format};
    if (index < BUILT_IN_FORMATS)
        return built_in[index];
    index -= BUILT_IN_FORMATS;
    return context && index < context->registered_format_count
               ? &context->registered_formats[index].base
               : NULL;
}

const char *format_name(const kr_context *context, int index)
{
    const struct format *format = format_at(context, index);
    return format ? format->name : NULL;
}

/* ---- A plug-in as a format ---- */

/* The extra of a block that has entries. */
struct plugged {
    void *state;
    scalar *ax;
};

static const kr_format *plugin_of(const struct block *block)
{
    return &((const struct registered_format *)block->format)->given;
}

static kr_format_block describe(const struct block *block)
{
    struct device *device = block->device;
    struct rows rows = block->pattern->rows;
    return (kr_format_block){block->type,
                             device->backend->memory,
                             rows.count,
                             rows.columns,
                             block->pattern->entries,
                             block->block_size,
                             rows.start,
                             rows.column,
                             block->storage.value,
                             is_queued(device) ? device->backend->current_stream(device) : NULL};
}

static void check_callback(const struct block *block, const char *name, const char *message)
{
    if (message)
        set_error(block->device->context, KR_ERROR_CALLBACK, "format=%s: %s failed: %.600s",
                  block->format->name, name, message);
}

static bool create(struct block *block, const scalar *values)
{
    kr_context *context = block->device->context;
    csr_format.create(block, values);
    if (block->pattern->entries == 0)
        return true;
    struct plugged *plugged = block->extra = host_allocate(context, 1, sizeof *plugged);
    if (plugged)
        plugged->ax = storage_allocate(block, block->storage.rows, kr_type_size(block->type));
    if (plugged && !failed(context)) {
        const kr_format *plugin = plugin_of(block);
        kr_format_block view = describe(block);
        check_callback(block, "create", plugin->create(plugin->data, &view, &plugged->state));
    }
    return true;
}

static void destroy(struct block *block)
{
    struct plugged *plugged = block->extra;
    if (plugged && plugged->state && plugin_of(block)->destroy)
        plugin_of(block)->destroy(plugged->state);
    if (plugged)
        device_release(block->device, plugged->ax);
    free(plugged);
    block->extra = NULL;
    csr_format.destroy(block);
}

static void transfer(struct block *block, scalar *values, enum direction direction)
{
    const struct plugged *plugged = block->extra;
    kr_format_block view = describe(block);
    csr_format.transfer(block, values, direction);
    if (plugged && plugin_of(block)->set_values && !failed(block->device->context))
        check_callback(block, "set_values", plugin_of(block)->set_values(plugged->state, &view));
}

static bool equals(kr_scalar coefficient, double value)
{
    return !coefficient.at && coefficient.re == value && coefficient.im == 0;
}

/* The plug-in knows nothing of the skip flag, so under one it writes only to the workspace. */
static void multiply(const struct block *block, const struct product *product)
{
    const struct plugged *plugged = block->extra;
    if (!plugged) {
        csr_format.multiply(block, product);
        return;
    }
    bool direct = equals(product->alpha, 1) && equals(product->beta, 0) && !product->sums &&
                  !block->device->skip;
    kr_format_block view = describe(block);
    check_callback(block, "multiply",
                   plugin_of(block)->multiply(plugged->state, &view, product->x,
                                              direct ? product->z : plugged->ax));
    if (!direct)
        run(finish_product, block->device, block->type, summing(over(view.rows), product->sums),
            *product, plugged->ax);
}

/* ---- The public call ---- */

static void check_format(kr_context *context, const kr_format *format)
{
    const char *name = format->name;
    if (!require_argument(context, name, "the format's name"))
        return;
    if (!*name || strlen(name) >= NAME_SIZE ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        set_error(context, KR_ERROR_ARGUMENT,
                  "'%.100s' cannot name a format: use up to %d lower-case letters, digits and "
                  "underscores",
                  name, NAME_SIZE - 1);
    bool taken = strcmp(name, "auto") == 0;
    for (int i = 0; format_name(context, i); i++)
        taken |= strcmp(name, format_name(context, i)) == 0;
    if (taken)
        set_error(context, KR_ERROR_ARGUMENT, "format=%s exists already; choose another name",
                  name);
    if (!format->create || !format->multiply)
        set_error(context, KR_ERROR_ARGUMENT, "format=%.100s needs a create and a multiply", name);
    if (context->registered_format_count == MOST_REGISTERED)
        set_error(context, KR_ERROR_ARGUMENT, "a context takes at most %d plug-in formats",
                  MOST_REGISTERED);
}

static int64_t fingerprint(const char *name)
{
    uint64_t key = 0;
    for (; *name; name++)
        key = scramble(key + (unsigned char)*name);
    return (int64_t)key;
}

kr_status kr_format_register(kr_context *context, const kr_format *format)
{
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    if (require_argument(context, format, "format"))
        check_format(context, format);
    if (!context->registered_formats)
        context->registered_formats =
            host_allocate(context, MOST_REGISTERED, sizeof *context->registered_formats);
    if (!all_well(context) || !format)
        return end_local_call(context);
    if (same_on_all_ranks(context, fingerprint(format->name))) {
        struct registered_format *added =
            context->registered_formats + context->registered_format_count++;
        *added = (struct registered_format){
            {added->name, create, destroy, transfer, multiply, csr_format.analyze}, *format};
        snprintf(added->name, sizeof added->name, "%s", format->name);
    } else {
        set_error(context, KR_ERROR_ARGUMENT, "the format's name differs between ranks");
    }
    return end_call(context);
}
