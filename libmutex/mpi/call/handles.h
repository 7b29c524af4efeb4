/* A handle is a place in a table and a serial number, and not an address. So one that has been
 * freed is recognised without reading freed memory.
 *
 * Each place also has a gate, for threads that do not hold the engine's mutex. While the gate is
 * open, one such thread at a time may go through it and use the object. Whoever holds the mutex
 * shuts the gate before touching the object, and from then on has it alone.
 */
#ifndef LMX_HANDLES_H
#define LMX_HANDLES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct lmx_call lmx_call;

/* Each kind of object defines one, with a number of its own. */
typedef struct {
    const char *name;
    unsigned number;
    /* Collective. Returns whether the object is gone. */
    bool (*free)(lmx_call *call, void *object);
    /* Gives up whatever the calling thread holds of it, or has asked for. May be NULL. */
    void (*let_go)(void *object);
} lmx_handle_kind;

enum {
    LMX_MUTEX_HANDLE = 1,
    LMX_CONDITION_HANDLE,
    LMX_SEMAPHORE_HANDLE,
    LMX_RWLOCK_HANDLE,
    LMX_ROOM_HANDLE,
    LMX_POOL_HANDLE,
    LMX_RANGES_HANDLE,
    LMX_HANDLE_KINDS = 8
};

/* From the lowest bits up, a handle has its place, its kind, two zeros, and its serial number. */
enum { LMX_MOST_HANDLES = 1 << 20 };
enum { LMX_GATE_OPEN = LMX_MOST_HANDLES * LMX_HANDLE_KINDS, LMX_GATE_IN_USE = 2 * LMX_GATE_OPEN };

int lmx_handle_count(void);
/* Its gate is shut. */
uintptr_t lmx_handle_new(void *object, const lmx_handle_kind *kind);
/* NULL unless it is a live handle of this kind. It shuts the gate. */
void *lmx_handle_object(uintptr_t handle, const lmx_handle_kind *kind);
/* NULL unless it is live. */
const lmx_handle_kind *lmx_handle_kind_of(uintptr_t handle);
/* Its gate must be shut. */
void lmx_handle_free(uintptr_t handle);

/* For the holder of the engine's mutex, with a live handle. */
void lmx_gate_shut(uintptr_t handle);
void lmx_gate_open(uintptr_t handle);

/* ---- Without the engine's mutex ---- */

typedef struct {
    _Atomic uintptr_t gate; /* the handle, plus the gate's state */
    void *object;
} lmx_handle_entry;

/* The table grows by parts, each twice as long as the one before, and no part ever moves. */
enum { LMX_FIRST_PART_BITS = 3, LMX_HANDLE_PARTS = 21 - LMX_FIRST_PART_BITS };
extern lmx_handle_entry *_Atomic lmx_handle_parts[LMX_HANDLE_PARTS];

static inline unsigned lmx_handle_part(uintptr_t handle, size_t *within)
{
    unsigned shifted = (unsigned)(handle % LMX_MOST_HANDLES) + (1U << LMX_FIRST_PART_BITS);
    unsigned top_bit = 31U - (unsigned)__builtin_clz(shifted);
    *within = shifted - (1U << top_bit);
    return top_bit - LMX_FIRST_PART_BITS;
}

/* NULL if the table has never reached that far. */
static inline lmx_handle_entry *lmx_handle_entry_of(uintptr_t handle)
{
    size_t within;
    lmx_handle_entry *part = atomic_load_explicit(
        &lmx_handle_parts[lmx_handle_part(handle, &within)], memory_order_acquire);
    return part ? part + within : NULL;
}

/* NULL unless it is a live handle of this kind, and its gate is open. */
static inline lmx_handle_entry *lmx_gate_enter(uintptr_t handle, const lmx_handle_kind *kind)
{
    lmx_handle_entry *entry = lmx_handle_entry_of(handle);
    uintptr_t open = handle + LMX_GATE_OPEN;
    return entry && handle / LMX_MOST_HANDLES % (4 * (uintptr_t)LMX_HANDLE_KINDS) == kind->number &&
                   atomic_compare_exchange_strong_explicit(
                       &entry->gate, &open, handle + LMX_GATE_IN_USE, memory_order_acquire,
                       memory_order_relaxed)
               ? entry
               : NULL;
}

static inline void lmx_gate_leave(lmx_handle_entry *entry, uintptr_t handle)
{
    atomic_store_explicit(&entry->gate, handle + LMX_GATE_OPEN, memory_order_release);
}

#endif
