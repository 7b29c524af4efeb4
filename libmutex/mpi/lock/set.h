/* A set of locks at this rank: opening it, what arrives at its ports, and closing it. */
#ifndef LMX_LOCK_SET_H
#define LMX_LOCK_SET_H

#include "mpi/lock/lock.h"

/* `model` has all but the ports and the back ends. Returns NULL for lack of memory. */
lmx_lock_set *lmx_lock_set_new(const lmx_lock_set *model, lmx_comm *comm);
/* Once it has its back ends: gives each lock its port and its handle. */
void lmx_lock_set_open(lmx_lock_set *set, const lmx_handle_kind *kind);
/* Once every rank can take its messages. */
void lmx_lock_start(lmx_lock *lock);

/* Frees this rank's part alone. The set goes with its last lock. */
void lmx_lock_close(lmx_lock *lock);
/* For a set that was never opened. */
void lmx_lock_set_free(lmx_lock_set *set);

/* The lock after this one, over all communicators, with its gate shut. NULL starts and ends. */
lmx_lock *lmx_next_lock(const lmx_lock *lock);

#define LMX_EACH_LOCK(lock)                                                                        \
    for (lmx_lock *lock = NULL; ((lock) = lmx_next_lock(lock));) /* NOLINT */

#endif
