#include "base/heap.h"

#include <stdbool.h>

static bool earlier(lmx_due a, lmx_due b)
{
    return a.when != b.when ? a.when < b.when : a.tie < b.tie;
}

void lmx_heap_push(lmx_heap *heap, lmx_due entry)
{
    LMX_PUSH(*heap, entry);
    size_t hole = heap->count - 1;
    for (; hole > 0 && earlier(entry, heap->at[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap->at[hole] = heap->at[(hole - 1) / 2];
    heap->at[hole] = entry;
}

lmx_due lmx_heap_pop(lmx_heap *heap)
{
    lmx_due first = heap->at[0], last = heap->at[--heap->count];
    size_t hole = 0;
    for (size_t child = 1; child < heap->count; child = 2 * hole + 1) {
        if (child + 1 < heap->count && earlier(heap->at[child + 1], heap->at[child]))
            child++;
        if (!earlier(heap->at[child], last))
            break;
        heap->at[hole] = heap->at[child];
        hole = child;
    }
    heap->at[hole] = last;
    return first;
}
