/* The fast path: taking a lock that is free, and giving it back, with no mutex and no waiting.
 *
 * A lock's gate (call/handles.h) is open while at most one thread of the rank uses it, and that one
 * is inside. Whatever else happens shuts the gate, and takes the usual path. That finds the lock
 * just as it would have left it itself. Of a lock on ranges, it serves the first lane, while no
 * other is in use.
 */
#ifndef LMX_FAST_H
#define LMX_FAST_H

#include "mpi/lock/lock.h"

/* Each returns false if it has done nothing. The request need not have been checked. The second is
 * for all that the thread holds, which must be so many units, and that range. */
bool lmx_fast_acquire(const void *handle, const lmx_handle_kind *kind, const lmx_request *request);
bool lmx_fast_release(const void *handle, const lmx_handle_kind *kind, int units, lmx_range range);

/* As the last thing that a call does with the lock, which may be NULL. */
void lmx_lock_open_gate(lmx_lock *lock);

/* For a time from lmx_lock_time. */
double lmx_lock_seconds(const lmx_lock *lock, int64_t time);
/* Before the first lock that counts cycles. */
void lmx_start_counting_cycles(void);

#endif
