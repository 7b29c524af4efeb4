/* For the objects that belong to a mutex. */
#ifndef LMX_MUTEX_H
#define LMX_MUTEX_H

#include "mpi/lock/lock.h"

extern const lmx_handle_kind lmx_mutex_kind;

/* By their ids. The caller frees the array, which is NULL if the call has failed. */
lmx_lock **lmx_mutexes_in_order(lmx_call *call, int count, lmx_mutex *const *mutexes);

#endif
