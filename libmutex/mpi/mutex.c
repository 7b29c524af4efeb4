/* The public mutex calls. */
#include "mpi/lock.h"

int lmx_mutex_create(MPI_Comm comm, const char *spec, lmx_mutex **mutex)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_call_has_pointer(&call, mutex, "mutex");
    lmx_mutex *created = lmx_lock_create(&call, comm, spec, LMX_UNSET);
    if (mutex)
        *mutex = created;
    return lmx_call_end(&call);
}

int lmx_mutex_free(lmx_mutex **mutex)
{
    lmx_call call = lmx_call_begin(__func__);
    if (lmx_call_has_pointer(&call, mutex, "mutex")) {
        lmx_lock *lock = lmx_call_lock(&call, *mutex, LMX_MUTEX_HANDLE);
        if (lock && lmx_lock_free(&call, lock))
            *mutex = NULL;
    }
    return lmx_call_end(&call);
}

int lmx_mutex_lock(lmx_mutex *mutex)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, LMX_MUTEX_HANDLE);
    if (lock && lmx_lock_claim(&call, lock, 1))
        lmx_lock_await(lock, LMX_NEVER);
    return lmx_call_end(&call);
}

int lmx_mutex_unlock(lmx_mutex *mutex)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, LMX_MUTEX_HANDLE);
    if (lock && lmx_lock_check_mine(&call, lock))
        lmx_lock_release(lock, 1);
    return lmx_call_end(&call);
}
