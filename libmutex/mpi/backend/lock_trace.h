/* What the back ends and the front end write in the trace of a lock. */
#ifndef LMX_LOCK_TRACE_H
#define LMX_LOCK_TRACE_H

#include "mpi/backend/instance.h"
#include "mpi/tracing/trace_file.h"

typedef struct lmx_lock_trace {
    lmx_narrator narrator; /* its `members` are those of the algorithm, as ranks of the world */
    int *world_ranks;      /* by rank of the communicator */
} lmx_lock_trace;

/* Starts to trace the lock, if this rank is tracing. */
void lmx_lock_trace_open(lmx_instance *lock);
void lmx_lock_trace_close(lmx_instance *lock);

/* NULL if it is not traced. */
static inline lmx_lock_trace *lmx_trace_of(const lmx_instance *lock)
{
    const lmx_set *set = lmx_set_of(lock);
    return set->traces ? set->traces[set->has_lanes ? 0 : lock->place] : NULL;
}

/* Adds an event at this rank, or returns NULL if there is no trace. Flush it afterwards. */
lmx_event *lmx_trace_event(const lmx_instance *lock, lmx_event_kind kind);
void lmx_lock_trace_flush(const lmx_instance *lock);
/* Both in one, for a line on the timeline. */
void lmx_trace_note(const lmx_instance *lock, const char *format, ...) LMX_PRINTF(2, 3);

/* Order that no message gives. The event happens after each that has given the key `taken`, and
 * gives the key `given`. Each is 0 for none, and counts only within this lock and this `chain`. */
void lmx_trace_order(const lmx_instance *lock, lmx_event *event, uint64_t chain, uint64_t taken,
                     uint64_t given);

/* The same for an event in several chains of steps. In each, it follows step number `before`. */
void lmx_trace_chains(const lmx_instance *lock, lmx_event *event, int count,
                      const uint64_t (*chain_and_before)[2]);

/* Describes a lock whose processes are not simply its ranks, and whose messages are its
 * algorithm's. */
void lmx_lock_trace_declare_types(const lmx_instance *lock);
/* For a lock in which the ranks run no algorithm among themselves. */
lmx_lock_info lmx_lock_info_without_messages(const lmx_instance *lock);
/* Describes the lock, from what `info` says of its algorithm. */
void lmx_lock_trace_declare(const lmx_instance *lock, lmx_lock_info info);

#endif
