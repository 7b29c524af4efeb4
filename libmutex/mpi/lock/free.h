/* Collective calls on a lock that exists: agreeing on one, and freeing it. */
#ifndef LMX_FREE_H
#define LMX_FREE_H

#include "mpi/lock/lock.h"

/* lmx_agree for a call on a lock. `action` is such as "frees". */
bool lmx_lock_agree(lmx_call *call, lmx_lock *lock, const char *action, int64_t *most);

/* They must be of one communicator, and in the same order on every rank. */
bool lmx_locks_free(lmx_call *call, lmx_lock *const *locks, int count);
/* For lmx_handle_kind. */
bool lmx_lock_free(lmx_call *call, void *lock);
/* Frees this rank's part alone, for when MPI has failed. */
void lmx_lock_destroy(lmx_lock *lock);

/* The whole public call that frees an object of any kind. `address` is that of the program's
 * handle. */
int lmx_free_handle(const char *name, void *address, const lmx_handle_kind *kind);

#endif
