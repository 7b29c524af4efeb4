/* A priority queue: the smallest (when, tie) comes first. */
#ifndef LMX_HEAP_H
#define LMX_HEAP_H

#include "base/memory.h"

#include <stdint.h>

typedef struct {
    int64_t when;
    uint64_t tie;
    int64_t what;
} lmx_due;

typedef LMX_ARRAY(lmx_due) lmx_heap;

void lmx_heap_push(lmx_heap *heap, lmx_due entry);
/* The heap must not be empty. To look without removing, read at[0]. */
lmx_due lmx_heap_pop(lmx_heap *heap);

#endif
