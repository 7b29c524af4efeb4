/* The public mutex calls. */
#include "mpi/objects/mutex.h"

#include "mpi/lock/create.h"
#include "mpi/lock/deferred.h"
#include "mpi/lock/free.h"

const lmx_handle_kind lmx_mutex_kind = {"mutex", lmx_lock_free, lmx_lock_let_go};

static const lmx_request one = {1};

int lmx_mutex_create(MPI_Comm comm, const char *spec, lmx_mutex **mutex)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    lmx_call_has_pointer(&call, mutex, "mutex");
    lmx_mutex *created = lmx_lock_create(&call, comm, spec, &lmx_mutex_kind, LMX_MUTEX, LMX_UNSET);
    if (mutex)
        *mutex = created;
    return lmx_call_end(&call);
}

int lmx_mutex_free(lmx_mutex **mutex)
{
    return lmx_free_handle(__func__, mutex, &lmx_mutex_kind);
}

int lmx_mutex_lock(lmx_mutex *mutex)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, &lmx_mutex_kind);
    if (lock)
        lmx_lock_acquire(&call, lock, one, LMX_NEVER);
    return lmx_call_end(&call);
}

int lmx_mutex_timedlock(lmx_mutex *mutex, double seconds)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, &lmx_mutex_kind);
    lmx_nanoseconds deadline;
    if (lock && lmx_call_deadline(&call, seconds, &deadline))
        lmx_lock_acquire(&call, lock, one, deadline);
    return lmx_call_end(&call);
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
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, &lmx_mutex_kind);
    if (lock && lmx_lock_check_mine(&call, lock)) {
        lmx_lock_release(lock, 1);
        lmx_call_comm_works(&call, lock->port.comm);
    }
    return lmx_call_end(&call);
}

double lmx_mutex_stat(const lmx_mutex *mutex, lmx_stat which)
{
    return lmx_lock_stat(__func__, mutex, &lmx_mutex_kind, which);
}
