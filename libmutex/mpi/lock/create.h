/* Creating a lock of any kind. */
#ifndef LMX_CREATE_H
#define LMX_CREATE_H

#include "mpi/lock/lock.h"

/* Collective: a rank must call it even if `call` has already failed. `units` is LMX_UNSET for a
 * lock without units, such as a mutex. Returns the public handle, or NULL. */
void *lmx_lock_create(lmx_call *call, MPI_Comm original, const char *spec,
                      const lmx_handle_kind *kind, lmx_family family, int units);

#endif
