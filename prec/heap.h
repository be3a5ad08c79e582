/* A binary heap in host memory that the caller provides, with the least key on top. */
#ifndef KR_HEAP_H
#define KR_HEAP_H

#include <stdint.h>

struct heap_item {
    double key;
    int32_t index;
};

struct heap {
    struct heap_item *item;
    int64_t count;
};

static inline void heap_push(struct heap *heap, double key, int32_t index)
{
    int64_t at = heap->count++;
    for (; at > 0 && heap->item[(at - 1) / 2].key > key; at = (at - 1) / 2)
        heap->item[at] = heap->item[(at - 1) / 2];
    heap->item[at] = (struct heap_item){key, index};
}

static inline struct heap_item heap_pop(struct heap *heap)
{
    struct heap_item top = heap->item[0];
    struct heap_item last = heap->item[--heap->count];
    int64_t at = 0;
    for (int64_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && heap->item[child + 1].key < heap->item[child].key;
        if (heap->item[child].key >= last.key)
            break;
        heap->item[at] = heap->item[child];
    }
    heap->item[at] = last;
    return top;
}

#endif
