/* Whole public calls, which differ between kinds of lock only in their arguments. */
#ifndef LMX_LOCK_CALLS_H
#define LMX_LOCK_CALLS_H

#include "mpi/lock/lock.h"

/* `handle` is the address of the program's. `call` has begun, and may have failed already. */
int lmx_create_call(lmx_call *call, MPI_Comm comm, const char *spec, void *handle,
                    const lmx_handle_kind *kind, lmx_family family, int units);

bool lmx_call_may_ask_for(lmx_call *call, const lmx_lock *lock, int units);

/* `seconds` is NULL for no time limit. The first leaves the call open, and is false unless the
 * thread now holds the lock. */
bool lmx_acquire_within(lmx_call *call, lmx_lock *lock, lmx_request request, const double *seconds);
int lmx_acquire_call(const char *name, void *handle, const lmx_handle_kind *kind,
                     lmx_request request, const double *seconds);

/* For a lock whose requests are all for one unit. */
int lmx_release_call(const char *name, void *handle, const lmx_handle_kind *kind);

double lmx_lock_stat(const char *name, const void *handle, const lmx_handle_kind *kind,
                     lmx_stat which);

#endif
