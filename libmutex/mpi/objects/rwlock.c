/* The public calls of the lock for readers and writers. */
#include "mpi/objects/common.h"
#include "mpi/objects/guard.h"

static const lmx_handle_kind rwlock_kind = {"rwlock", LMX_RWLOCK_HANDLE, lmx_lock_free,
                                            lmx_lock_let_go};
static const lmx_request to_read = {1, LMX_READ}, to_write = {1, LMX_WRITE};

int lmx_rwlock_create(MPI_Comm comm, const char *spec, lmx_rwlock **rwlock)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    return lmx_create_call(&call, comm, spec, rwlock, &rwlock_kind, LMX_RWLOCK, LMX_UNSET);
}

int lmx_rwlock_rdlock(lmx_rwlock *rwlock)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, rwlock, &rwlock_kind, to_read, NULL);
}

int lmx_rwlock_wrlock(lmx_rwlock *rwlock)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, rwlock, &rwlock_kind, to_write, NULL);
}

int lmx_rwlock_timedrdlock(lmx_rwlock *rwlock, double seconds)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, rwlock, &rwlock_kind, to_read, &seconds);
}

int lmx_rwlock_timedwrlock(lmx_rwlock *rwlock, double seconds)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, rwlock, &rwlock_kind, to_write, &seconds);
}

int lmx_rwlock_tryrdlock(lmx_rwlock *rwlock)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, rwlock, &rwlock_kind,
                            (lmx_request){1, LMX_READ, .trying = true}, NULL);
}

int lmx_rwlock_trywrlock(lmx_rwlock *rwlock)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, rwlock, &rwlock_kind,
                            (lmx_request){1, LMX_WRITE, .trying = true}, NULL);
}

int lmx_rwlock_downgrade(lmx_rwlock *rwlock)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, rwlock, &rwlock_kind);
    if (!lock || !lmx_lock_check_mine(&call, lock))
        return lmx_call_end(&call);
    if (lmx_own_turn(lock)->grant.request.mode != LMX_WRITE)
        lmx_call_fail(&call, LMX_ERR_NOT_HELD,
                      "this thread only reads %s; only a writer can downgrade", LMX_LABEL(lock));
    else if (!lmx_lock_offers(lock, LMX_CAN_DOWNGRADE))
        lmx_call_fail(&call, LMX_ERR_SPEC,
                      "%s lacks the trait LMX_DOWNGRADES; use the default algorithm",
                      lmx_lock_spec(lock)->algorithm->name);
    else
        lmx_lock_downgrade(lock, lmx_own_turn(lock));
    lmx_call_comm_works(&call, lmx_lock_comm(lock));
    return lmx_end_call_on(&call, lock);
}

int lmx_rwlock_unlock(lmx_rwlock *rwlock)
{
    return lmx_release_call(__func__, rwlock, &rwlock_kind, 1);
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
