/* The public calls of the lock for readers and writers. */
#include "mpi/lock/calls.h"
#include "mpi/lock/deferred.h"
#include "mpi/lock/free.h"
#include "mpi/objects/guard.h"

static const lmx_handle_kind rwlock_kind = {"rwlock", lmx_lock_free, lmx_lock_let_go};
static const lmx_request to_read = {1, LMX_READ}, to_write = {1, LMX_WRITE};

int lmx_rwlock_create(MPI_Comm comm, const char *spec, lmx_rwlock **rwlock)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    return lmx_create_call(&call, comm, spec, rwlock, &rwlock_kind, LMX_RWLOCK, LMX_UNSET);
}

int lmx_rwlock_rdlock(lmx_rwlock *rwlock)
{
    return lmx_acquire_call(__func__, rwlock, &rwlock_kind, to_read, NULL);
}

int lmx_rwlock_wrlock(lmx_rwlock *rwlock)
{
    return lmx_acquire_call(__func__, rwlock, &rwlock_kind, to_write, NULL);
}

int lmx_rwlock_timedrdlock(lmx_rwlock *rwlock, double seconds)
{
    return lmx_acquire_call(__func__, rwlock, &rwlock_kind, to_read, &seconds);
}

int lmx_rwlock_timedwrlock(lmx_rwlock *rwlock, double seconds)
{
    return lmx_acquire_call(__func__, rwlock, &rwlock_kind, to_write, &seconds);
}

int lmx_rwlock_unlock(lmx_rwlock *rwlock)
{
    return lmx_release_call(__func__, rwlock, &rwlock_kind);
}

int lmx_rwlock_guard(lmx_rwlock *rwlock, void *data, size_t bytes)
{
    return lmx_guard_call(__func__, rwlock, &rwlock_kind, data, bytes);
}

int lmx_rwlock_free(lmx_rwlock **rwlock)
{
    return lmx_free_handle(__func__, rwlock, &rwlock_kind);
}

double lmx_rwlock_stat(const lmx_rwlock *rwlock, lmx_stat which)
{
    return lmx_lock_stat(__func__, rwlock, &rwlock_kind, which);
}
