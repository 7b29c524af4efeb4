#include "mpi/call/handles.h"

#include "base/memory.h"

#include <assert.h>
#include <sched.h>

enum { GATE_BITS = LMX_GATE_OPEN | LMX_GATE_IN_USE, FIRST_SERIAL = 2 * LMX_GATE_IN_USE };

lmx_handle_entry *_Atomic lmx_handle_parts[LMX_HANDLE_PARTS];

static const lmx_handle_kind *kinds[LMX_HANDLE_KINDS];
static uintptr_t places_used, serial;
static int count;
/* A vacant place keeps, in its gate, the next vacant one plus 1. That is never a live handle. */
static uintptr_t first_vacancy;

int lmx_handle_count(void)
{
    return count;
}

static uintptr_t take_place(void)
{
    uintptr_t place = first_vacancy ? first_vacancy - 1 : places_used++;
    size_t within;
    unsigned part = lmx_handle_part(place, &within);
    if (!lmx_handle_parts[part])
        lmx_handle_parts[part] =
            lmx_allocate((size_t)1 << (part + LMX_FIRST_PART_BITS), sizeof(lmx_handle_entry));
    first_vacancy = atomic_load_explicit(&lmx_handle_entry_of(place)->gate, memory_order_relaxed);
    return place;
}

uintptr_t lmx_handle_new(void *object, const lmx_handle_kind *kind)
{
    assert(count < LMX_MOST_HANDLES && kind->number);
    count++;
    kinds[kind->number] = kind;
    uintptr_t handle =
        ++serial * FIRST_SERIAL + (uintptr_t)kind->number * LMX_MOST_HANDLES + take_place();
    lmx_handle_entry *entry = lmx_handle_entry_of(handle);
    entry->object = object;
    atomic_store_explicit(&entry->gate, handle, memory_order_relaxed);
    return handle;
}

const lmx_handle_kind *lmx_handle_kind_of(uintptr_t handle)
{
    const lmx_handle_entry *entry = lmx_handle_entry_of(handle);
    bool is_live = entry && entry->object && (entry->gate & ~(uintptr_t)GATE_BITS) == handle;
    return is_live ? kinds[handle / LMX_MOST_HANDLES % LMX_HANDLE_KINDS] : NULL;
}

void *lmx_handle_object(uintptr_t handle, const lmx_handle_kind *kind)
{
    if (lmx_handle_kind_of(handle) != kind)
        return NULL;
    lmx_gate_shut(handle);
    return lmx_handle_entry_of(handle)->object;
}

/* A thread that is using the gate waits for nothing there, and so is soon through. */
void lmx_gate_shut(uintptr_t handle)
{
    lmx_handle_entry *entry = lmx_handle_entry_of(handle);
    while (atomic_load_explicit(&entry->gate, memory_order_relaxed) != handle)
        if (!atomic_compare_exchange_strong(&entry->gate, &(uintptr_t){handle + LMX_GATE_OPEN},
                                            handle))
            sched_yield();
}

void lmx_gate_open(uintptr_t handle)
{
    assert(lmx_handle_entry_of(handle)->gate == handle);
    lmx_gate_leave(lmx_handle_entry_of(handle), handle);
}

void lmx_handle_free(uintptr_t handle)
{
    lmx_handle_entry *entry = lmx_handle_entry_of(handle);
    assert(entry->gate == handle);
    entry->object = NULL;
    atomic_store_explicit(&entry->gate, first_vacancy, memory_order_relaxed);
    first_vacancy = handle % LMX_MOST_HANDLES + 1;
    count--;
}
