/* The door through which global indices pass. A user's index becomes an inner one, which differs
 * only in a listed layout, and then a local one: own indices first, and ghosts after them. */
#ifndef KR_INDICES_H
#define KR_INDICES_H

#include "base/array.h"
#include "base/dist/index_kernels.h"
#include "base/dist/layout.h"

/* The one option of calls that take only indices. */
extern const struct option index_options[];
int read_index_base(kr_context *context, const char *options);

/* Checks that an array is one vector of integers. */
void check_indices(kr_context *context, kr_array array, const char *name);

struct indices staged_indices(struct staged staged, int base);

/* Element k as it was given, for a message. */
int64_t given_index(struct device *device, struct indices indices, int64_t k);

/* How many elements of a rising list on the device are less than `value`. */
int64_t count_less(struct device *device, const int64_t *list, int64_t count, int64_t value);

/* A caller's indices into a layout, on a device. */
struct index_list {
    kr_layout *layout;
    struct staged staged;
    int64_t count;
    struct indices given, inner; /* an index that the layout lacks is out of range in `inner` */
};

/* Collective. */
struct index_list index_list_open(kr_layout *layout, struct device *device, kr_array array,
                                  int base);
void index_list_close(struct index_list *list);

/* Refuses element k, which the layout lacks. The format gives its name, such as "row[3]". */
void refuse_index(const struct index_list *list, int64_t k, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

struct localized {
    int64_t first_bad; /* a position, or NOT_FOUND */
    bool has_ghosts;
};

/* Sets local[k] to the own index of inner[k], or to GHOST. */
struct localized localize(const kr_layout *layout, struct device *device, struct indices inner,
                          int64_t count, int32_t *local);

/* A launch with a team for each CHUNK of a list. */
struct launch over_chunks(const struct device *device, int64_t count);

/* The elements of `local` that are GHOST or a ghost's number. */
struct foreign foreign_list(struct device *device, const int32_t *local, int64_t count,
                            int64_t own);
void foreign_release(struct device *device, struct foreign *foreign);

struct ghosts {
    int64_t *index; /* rising, on the device */
    int64_t count;
};

/* Replaces each GHOST among the `count` elements of `local` by the number of its index. */
struct ghosts number_ghosts(const kr_layout *layout, struct device *device,
                            struct joined_indices indices, int64_t count, int32_t *local);

/* Both steps, for a list called `name`. Returns a new array of local indices. */
int32_t *number_indices(const struct index_list *list, const char *name, struct ghosts *ghosts);

/* Replaces inner indices on the device by the user's, counted from 0. Collective. */
void indices_to_given(kr_layout *layout, struct device *device, int64_t *index, int64_t count);

#endif
