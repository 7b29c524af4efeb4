/* The public mutex calls. */
#include "mpi/objects/mutex.h"

#include "mpi/lock/calls.h"
#include "mpi/lock/deferred.h"
#include "mpi/lock/free.h"
#include "mpi/objects/guard.h"

const lmx_handle_kind lmx_mutex_kind = {"mutex", lmx_lock_free, lmx_lock_let_go};

static const lmx_request one = {1};

int lmx_mutex_create(MPI_Comm comm, const char *spec, lmx_mutex **mutex)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    return lmx_create_call(&call, comm, spec, mutex, &lmx_mutex_kind, LMX_MUTEX, LMX_UNSET);
}

int lmx_mutex_free(lmx_mutex **mutex)
{
    return lmx_free_handle(__func__, mutex, &lmx_mutex_kind);
}

int lmx_mutex_lock(lmx_mutex *mutex)
{
    return lmx_acquire_call(__func__, mutex, &lmx_mutex_kind, one, NULL);
}

int lmx_mutex_timedlock(lmx_mutex *mutex, double seconds)
{
    return lmx_acquire_call(__func__, mutex, &lmx_mutex_kind, one, &seconds);
}

int lmx_mutex_request(lmx_mutex *mutex)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, &lmx_mutex_kind);
    if (lock && lmx_lock_request(&call, lock, one))
        lmx_call_comm_works(&call, lock->port.comm);
    return lmx_call_end(&call);
}

int lmx_mutex_test(lmx_mutex *mutex, int *held)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, &lmx_mutex_kind);
    if (lock && lmx_call_has_pointer(&call, held, "held"))
        *held = lmx_lock_test(&call, lock);
    return lmx_call_end(&call);
}

int lmx_mutex_unlock(lmx_mutex *mutex)
{
    return lmx_release_call(__func__, mutex, &lmx_mutex_kind);
}

int lmx_mutex_guard(lmx_mutex *mutex, void *data, size_t bytes)
{
    return lmx_guard_call(__func__, mutex, &lmx_mutex_kind, data, bytes);
}

double lmx_mutex_stat(const lmx_mutex *mutex, lmx_stat which)
{
    return lmx_lock_stat(__func__, mutex, &lmx_mutex_kind, which);
}
