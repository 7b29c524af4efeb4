/* The one progress engine of a process. It serves every port on every communicator, driven by
 * whichever thread is inside the library, or else by the helper.
 *
 * One mutex guards all of the library's state. Functions here and in the layers above expect it
 * held, unless they say otherwise. Under MPI_THREAD_MULTIPLE it is never held in a blocking MPI
 * call. At a lower level it is, since then no second thread may be in MPI anyway.
 */
#ifndef LMX_ENGINE_H
#define LMX_ENGINE_H

#include "mpi/engine/port.h"

#include <stdatomic.h>

typedef struct {
    uint64_t clock; /* the process's Lamport clock */
    /* The same for threads on the fast path, which have no mutex. The two are brought together
     * whenever the mutex is taken or released. It stays 0 until a lock has a fast path. */
    _Atomic uint64_t outside_clock;
    lmx_comm *comms; /* that the engine polls */
    int thread_level;
    uint64_t work;                     /* messages handled so far, background ones aside */
    atomic_int contenders;             /* threads that wait for the mutex */
    atomic_uint_fast64_t caller_polls; /* by threads of the program */
} lmx_engine_state;

extern lmx_engine_state lmx_engine;

/* Set while a thread that may not call MPI uses a lock that needs none. Its polls then do nothing.
 */
extern _Thread_local bool lmx_is_barred_from_mpi;

/* For the fast path: makes the process's clock at least `least`. Needs no mutex. */
static inline void lmx_raise_clock(uint64_t least)
{
    uint64_t seen = atomic_load_explicit(&lmx_engine.outside_clock, memory_order_relaxed);
    while (seen < least && !atomic_compare_exchange_weak(&lmx_engine.outside_clock, &seen, least))
        continue;
}

/* Take and release the mutex. */
void lmx_engine_enter(void);
void lmx_engine_leave(void);
/* For the helper: fails if a caller is inside, or has polled since *polls_seen. */
bool lmx_engine_enter_if_unattended(uint64_t *polls_seen);
/* Around a blocking MPI call, for which all ranks have already arrived. */
void lmx_engine_before_blocking(void);
void lmx_engine_after_blocking(void);

/* At most one message from each communicator, so that a waiter learns at once of the one it needs.
 */
lmx_activity lmx_engine_poll(void);
/* Handles all that has arrived or fallen due. */
lmx_activity lmx_engine_drain(void);
size_t lmx_engine_timer_count(void);

#endif
