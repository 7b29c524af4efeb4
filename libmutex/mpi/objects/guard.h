/* Giving a lock something to carry. */
#ifndef LMX_GUARD_H
#define LMX_GUARD_H

#include "mpi/lock/lock.h"

/* Collective, once the ranks have agreed on it. Gives the lock this parcel on every rank, or on
 * none. `what` names the parcel in an error. */
bool lmx_lock_carry(lmx_call *call, lmx_lock *lock, int which, size_t room, const char *what);

/* A whole public call. */
int lmx_guard_call(const char *name, void *handle, const lmx_handle_kind *kind, void *data,
                   size_t bytes);

#endif
