/* A table from scattered indices to values, as kernels see it. */
#ifndef KR_LOOKUP_KERNELS_H
#define KR_LOOKUP_KERNELS_H

#include "base/kernel.h"

/* Sorted keys, cut by their high bits into about as many buckets as there are keys. */
struct lookup {
    int64_t count, lowest, highest;
    int shift;
    int64_t *key, *value, *bucket_start;
};

enum { ABSENT = -1 };

BODY int64_t bucket_of(const struct lookup *lookup, int64_t key)
{
    return (key - lookup->lowest) >> lookup->shift;
}

/* The value of a key, or ABSENT. */
BODY int64_t look_up(const struct lookup *lookup, int64_t key)
{
    if (lookup->count == 0 || key < lookup->lowest || key > lookup->highest)
        return ABSENT;
    const int64_t *start = lookup->bucket_start + bucket_of(lookup, key);
    int64_t place = search64(lookup->key, start[0], start[1], key);
    return lookup->key[place] == key ? lookup->value[place] : (int64_t)ABSENT;
}

/* An item is a bucket, or the end. */
struct start_buckets {
    struct lookup lookup;
};
INDEX_KERNEL(start_buckets);

/* value[i] = first + i */
struct fill_sequence {
    int64_t first;
    int64_t *value;
};
INDEX_KERNEL(fill_sequence);

#ifdef INDEX_BODIES

BODY void start_buckets(const struct start_buckets *a, int64_t bucket)
{
    const struct lookup *lookup = &a->lookup;
    lookup->bucket_start[bucket] =
        bucket > bucket_of(lookup, lookup->highest)
            ? lookup->count
            : search64(lookup->key, 0, lookup->count, lookup->lowest + (bucket << lookup->shift));
}
ITEM_SHAPE(start_buckets);

BODY void fill_sequence(const struct fill_sequence *a, int64_t i)
{
    a->value[i] = a->first + i;
}
ITEM_SHAPE(fill_sequence);

#endif
#endif
