#include "base/dist/indices.h"

#include "base/dist/directory.h"
#include "base/dist/halo.h"
#include "base/dist/halo_kernels.h"
#include "base/formats/pattern.h"
#include "base/operator.h"
#include "base/types.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

/* ---- Arguments ---- */

const struct option index_options[] = {{"index_base", OPTION_INTEGER, 0, "0", 0, 1,
                                        .help = "the first index in the arrays passed",
                                        .describes_input = true},
                                       {0}};

int read_index_base(kr_context *context, const char *options)
{
    int base = 0;
    struct options words = options_parse(context, options);
    options_read(&words, "", index_options, &base);
    options_finish(&words);
    return base;
}

void check_indices(kr_context *context, kr_array array, const char *name)
{
    if (check_array(context, array, name) && (!is_index_type(array.type) || array.columns != 1))
        set_error(context, KR_ERROR_ARGUMENT, "%s must be one vector of int32_t or int64_t", name);
}

struct indices staged_indices(struct staged staged, int base)
{
    return (struct indices){staged.vectors.data, staged.original.type == KR_INT64, base};
}

int64_t given_index(struct device *device, struct indices indices, int64_t k)
{
    if (indices.is_64_bit)
        return device_read_int64(device, indices.data, k);
    int32_t index = 0;
    device_download(device, &index, (const int32_t *)indices.data + k, 1, sizeof index);
    return index;
}

int64_t count_less(struct device *device, const int64_t *list, int64_t count, int64_t value)
{
    int64_t *slot = device_allocate(device, 1, sizeof *slot);
    run_index(count_below, device, over(1), list, count, value, slot);
    int64_t below = device_read_int64(device, slot, 0);
    device_release(device, slot);
    return below;
}

void refuse_index(const struct index_list *list, int64_t k, const char *format, ...)
{
    char name[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    const kr_layout *layout = list->layout;
    int64_t index = given_index(list->staged.device, list->given, k);
    int base = list->given.base;
    if (layout->index)
        set_error(layout->context, KR_ERROR_ARGUMENT,
                  "%s is %" PRId64 "; with index_base=%d no rank has listed that in its layout",
                  name, index, base);
    else
        set_error(layout->context, KR_ERROR_ARGUMENT,
                  "%s is %" PRId64 "; with index_base=%d it must be in %d..%" PRId64, name, index,
                  base, base, layout->global_size - 1 + base);
}

/* ---- Ghosts ---- */

struct launch over_chunks(const struct device *device, int64_t count)
{
    return (struct launch){
        .items = divide_up(count, CHUNK), .work = count, .team = device->backend->largest_team};
}

struct foreign foreign_list(struct device *device, const int32_t *local, int64_t count, int64_t own)
{
    struct launch chunks = over_chunks(device, count);
    struct foreign foreign = {.before = device_allocate(device, chunks.items + 1, sizeof(int64_t))};
    run_index(find_foreign, device, chunks, local, count, own, foreign);
    foreign.count = device_scan(device, foreign.before, chunks.items);
    foreign.position = device_allocate(device, foreign.count, sizeof *foreign.position);
    run_index(find_foreign, device, over(chunks.items), local, count, own, foreign);
    return foreign;
}

void foreign_release(struct device *device, struct foreign *foreign)
{
    device_release(device, foreign->position);
    device_release(device, foreign->before);
    *foreign = (struct foreign){0};
}

/* All the indices that are not below `limit` become one ghost, with that index. */
static struct ghosts number_below(int64_t limit, int64_t own, struct device *device,
                                  struct joined_indices indices, int64_t count, int32_t *local)
{
    struct foreign foreign = foreign_list(device, local, count, INT32_MAX);
    uint64_t *key = device_allocate(device, foreign.count, sizeof *key);
    run_index(key_by_index, device, over(foreign.count), indices, limit, foreign.position, key);
    int64_t *rank = NULL;
    struct ghosts ghosts = {.count = sort_and_rank(device, key, foreign.position, foreign.count,
                                                   bits_below(limit + 1), &rank)};
    if (own + ghosts.count > MOST_LOCAL_SIZE)
        set_error(device->context, KR_ERROR_ARGUMENT,
                  "one rank refers to more than 2^31 rows or columns; use more ranks");
    ghosts.index = device_allocate(device, ghosts.count, sizeof *ghosts.index);
    run_index(assign_ghosts, device, over(foreign.count), key, foreign.position, rank, own, local,
              ghosts.index);
    device_release(device, rank);
    device_release(device, key);
    foreign_release(device, &foreign);
    ghosts.count = failed(device->context) ? 0 : ghosts.count;
    return ghosts;
}

struct ghosts number_ghosts(const kr_layout *layout, struct device *device,
                            struct joined_indices indices, int64_t count, int32_t *local)
{
    return number_below(layout->global_size, layout->local_size, device, indices, count, local);
}

/* ---- From the user's indices to inner ones ---- */

static int64_t *translate(kr_layout *layout, struct device *device, struct indices given,
                          int64_t count)
{
    int32_t *local = device_allocate(device, count, sizeof *local);
    run_index(find_own_indices, device, over(count), given, directory_own_rows(layout, device),
              layout->first, local);
    struct ghosts ghosts = number_below(layout->index_limit, layout->local_size, device,
                                        (struct joined_indices){given, count}, count, local);
    int64_t *asked = host_allocate(layout->context, (size_t)ghosts.count, sizeof *asked);
    device_download(device, asked, ghosts.index, ghosts.count, sizeof *asked);
    directory_ask(layout, asked, ghosts.count);
    device_upload(device, ghosts.index, asked, ghosts.count, sizeof *asked);
    free(asked);

    int64_t *inner = device_allocate(device, count, sizeof *inner);
    run_index(globalize_indices, device, over(count), local, layout->first, layout->local_size,
              ghosts.index, inner);
    device_release(device, ghosts.index);
    device_release(device, local);
    return inner;
}

struct index_list index_list_open(kr_layout *layout, struct device *device, kr_array array,
                                  int base)
{
    struct index_list list = {layout, stage(device, array, READ), array.rows};
    list.inner = list.given = staged_indices(list.staged, base);
    if (layout->index)
        list.inner = (struct indices){translate(layout, device, list.given, list.count), true, 0};
    return list;
}

void index_list_close(struct index_list *list)
{
    if (list->layout->index)
        device_release(list->staged.device, list->inner.data);
    unstage(&list->staged);
}

/* ---- From inner indices to local ones ---- */

struct localized localize(const kr_layout *layout, struct device *device, struct indices inner,
                          int64_t count, int32_t *local)
{
    int64_t found[INDEX_FINDINGS];
    int64_t *slots = findings_create(device, INDEX_FINDINGS);
    run_index(localize_indices, device, over(count), inner, layout->first, layout->local_size,
              layout->global_size, local, slots);
    findings_collect(device, slots, INDEX_FINDINGS, found);
    return (struct localized){found[BAD_INDEX], found[ANY_GHOST] != NOT_FOUND};
}

int32_t *number_indices(const struct index_list *list, const char *name, struct ghosts *ghosts)
{
    struct device *device = list->staged.device;
    int64_t count = list->count;
    int32_t *local = device_allocate(device, count, sizeof *local);
    int64_t bad = localize(list->layout, device, list->inner, count, local).first_bad;
    if (bad != NOT_FOUND)
        refuse_index(list, bad, "%s[%" PRId64 "]", name, bad);
    *ghosts = number_ghosts(list->layout, device, (struct joined_indices){list->inner, count},
                            count, local);
    return local;
}

/* ---- And back ---- */

void indices_to_given(kr_layout *layout, struct device *device, int64_t *index, int64_t count)
{
    if (!layout->index)
        return;
    struct indices inner = {index, true, 0};
    int32_t *local = device_allocate(device, count, sizeof *local);
    localize(layout, device, inner, count, local);
    struct ghosts ghosts =
        number_ghosts(layout, device, (struct joined_indices){inner, count}, count, local);
    int64_t *own = device_from_host(device, layout->index, layout->local_size, sizeof *own);
    struct halo *halo = halo_create(layout, device, KR_INT64, ghosts.index, ghosts.count);
    if (halo) {
        halo_begin(halo, own);
        halo_end(halo);
        run(pick_rows, device, type_to_copy(KR_INT64), over(count), local, layout->local_size, 1,
            one_vector(own), one_vector(halo->ghosts), one_vector(index));
    }
    halo_destroy(halo);
    device_release(device, own);
    device_release(device, local);
}
