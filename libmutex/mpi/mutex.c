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
    if (lmx_call_has_pointer(&call, mutex, "mutex") &&
        lmx_lock_free(&call, lmx_call_lock(&call, *mutex, LMX_MUTEX_HANDLE)))
        *mutex = NULL;
    return lmx_call_end(&call);
}

int lmx_mutex_lock(lmx_mutex *mutex)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, LMX_MUTEX_HANDLE);
    if (lock)
        lmx_lock_acquire(&call, lock, 1, LMX_NEVER);
    return lmx_call_end(&call);
}

int lmx_mutex_timedlock(lmx_mutex *mutex, double seconds)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, LMX_MUTEX_HANDLE);
    lmx_nanoseconds deadline;
    if (lock && lmx_call_deadline(&call, seconds, &deadline))
        lmx_lock_acquire(&call, lock, 1, deadline);
    return lmx_call_end(&call);
}

int lmx_mutex_request(lmx_mutex *mutex)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, LMX_MUTEX_HANDLE);
    if (lock)
        lmx_lock_claim(&call, lock, 1);
    return lmx_call_end(&call);
}

int lmx_mutex_test(lmx_mutex *mutex, int *held)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, LMX_MUTEX_HANDLE);
    if (lock && lmx_call_has_pointer(&call, held, "held"))
        *held = lmx_lock_test(&call, lock);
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

int lmx_mutex_guard(lmx_mutex *mutex, void *data, size_t bytes)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, LMX_MUTEX_HANDLE);
    if (lock)
        lmx_guard_attach(&call, lock, data, bytes);
    return lmx_call_end(&call);
}

double lmx_mutex_stat(const lmx_mutex *mutex, lmx_stat which)
{
    return lmx_lock_stat(__func__, mutex, LMX_MUTEX_HANDLE, which);
}
