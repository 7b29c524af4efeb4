/* Whole public calls, which differ between kinds of lock only in their arguments. */
#ifndef LMX_OBJECTS_COMMON_H
#define LMX_OBJECTS_COMMON_H

#include "mpi/call/deferred.h"
#include "mpi/lock/fast.h"
#include "mpi/lock/free.h"
#include "mpi/lock/turns.h"
#include "mpi/report/sites.h"

/* `handle` is the address of the program's. `call` has begun, and may have failed already. */
int lmx_create_call(lmx_call *call, MPI_Comm comm, const char *spec, void *handle,
                    const lmx_handle_kind *kind, lmx_family family, int units);

/* Checks the request, and waits for it. `seconds` is NULL for no time limit. The first leaves the
 * call open, and is false unless the thread now holds the lock. */
bool lmx_acquire_within(lmx_call *call, lmx_lock *lock, lmx_request request, const double *seconds);
int lmx_acquire_slowly(const char *name, void *handle, const lmx_handle_kind *kind,
                       lmx_request request, const double *seconds);
int lmx_release_slowly(const char *name, void *handle, const lmx_handle_kind *kind, int units);

/* These two try the fast path first. */
static inline int lmx_acquire_call(const char *name, void *handle, const lmx_handle_kind *kind,
                                   lmx_request request, const double *seconds)
{
    return (!seconds || *seconds >= 0) && lmx_fast_acquire(handle, kind, &request)
               ? LMX_OK
               : lmx_acquire_slowly(name, handle, kind, request, seconds);
}

static inline int lmx_release_call(const char *name, void *handle, const lmx_handle_kind *kind,
                                   int units)
{
    return lmx_fast_release(handle, kind, units, (lmx_range){0})
               ? LMX_OK
               : lmx_release_slowly(name, handle, kind, units);
}

/* lmx_call_end, for a call after which the lock's fast path may be used. The lock may be NULL. */
int lmx_end_call_on(lmx_call *call, lmx_lock *lock);

double lmx_lock_stat(const char *name, const void *handle, const lmx_handle_kind *kind,
                     lmx_stat which);

#endif
