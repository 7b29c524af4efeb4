/* The public mutex calls. */
#include "mpi/objects/mutex.h"

#include "mpi/lock/create.h"
#include "mpi/objects/common.h"
#include "mpi/objects/guard.h"

const lmx_handle_kind lmx_mutex_kind = {"mutex", LMX_MUTEX_HANDLE, lmx_lock_free, lmx_lock_let_go};

static const lmx_request one = {1};

lmx_lock **lmx_mutexes_in_order(lmx_call *call, int count, lmx_mutex *const *mutexes)
{
    if (count < 0 || count > LMX_MOST_HANDLES)
        lmx_call_fail(call, LMX_ERR_ARGUMENT, "the number of mutexes is from 0 to %d, not %d",
                      LMX_MOST_HANDLES, count);
    if (call->code || (count && !lmx_call_has_pointer(call, mutexes, "mutexes")))
        return NULL;
    lmx_lock **locks = lmx_allocate((size_t)count, sizeof(lmx_lock *));
    for (int i = 0; i < count && !call->code; i++)
        locks[i] = lmx_call_lock(call, mutexes[i], &lmx_mutex_kind);
    if (!call->code)
        qsort(locks, (size_t)count, sizeof(lmx_lock *), lmx_by_id);
    for (int i = 1; i < count && !call->code; i++)
        if (locks[i] == locks[i - 1])
            lmx_call_fail(call, LMX_ERR_ARGUMENT, "%s is in the list twice", LMX_LABEL(locks[i]));
    if (!call->code)
        return locks;
    free(locks);
    return NULL;
}

int lmx_mutex_create(MPI_Comm comm, const char *spec, lmx_mutex **mutex)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    return lmx_create_call(&call, comm, spec, mutex, &lmx_mutex_kind, LMX_MUTEX, LMX_UNSET);
}

int lmx_mutex_free(lmx_mutex **mutex)
{
    return lmx_free_handle(__func__, mutex, &lmx_mutex_kind);
}

int lmx_mutex_create_many(MPI_Comm comm, int count, const char *spec, lmx_mutex **mutexes)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    if (count < 1 || count > LMX_MOST_HANDLES)
        lmx_call_fail(&call, LMX_ERR_ARGUMENT, "the number of mutexes is from 1 to %d, not %d",
                      LMX_MOST_HANDLES, count);
    else
        lmx_call_has_pointer(&call, mutexes, "mutexes");
    lmx_locks_create(
        &call, comm, spec,
        (lmx_lock_order){&lmx_mutex_kind, LMX_MUTEX, LMX_UNSET, call.code ? 0 : count, mutexes});
    return lmx_call_end(&call);
}

int lmx_mutex_free_many(int count, lmx_mutex **mutexes)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    lmx_lock **locks = lmx_mutexes_in_order(&call, count, mutexes);
    if (locks && count && lmx_locks_free(&call, locks, count))
        memset((void *)mutexes, 0, (size_t)count * sizeof(lmx_mutex *));
    free(locks);
    return lmx_call_end(&call);
}

int lmx_mutex_lock(lmx_mutex *mutex)
{
    LMX_NOTE_CALLER();
    return lmx_fast_acquire(mutex, &lmx_mutex_kind, &one)
               ? LMX_OK
               : lmx_acquire_slowly(__func__, mutex, &lmx_mutex_kind, one, NULL);
}

int lmx_mutex_timedlock(lmx_mutex *mutex, double seconds)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, mutex, &lmx_mutex_kind, one, &seconds);
}

int lmx_mutex_trylock(lmx_mutex *mutex)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, mutex, &lmx_mutex_kind, (lmx_request){1, .trying = true},
                            NULL);
}

int lmx_mutex_request(lmx_mutex *mutex)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, &lmx_mutex_kind);
    /* Two tasks that share a thread would each take the one grant for their own. */
    if (lock && lmx_own_turn(lock) && !lmx_lock_is_mine(lock))
        lmx_call_fail(&call, LMX_ERR_HELD,
                      "this thread has already asked for %s; finish that request first",
                      LMX_LABEL(lock));
    else if (lock && lmx_lock_request(&call, lock, one) &&
             lmx_call_comm_works(&call, lmx_lock_comm(lock)))
        lmx_lock_watch_later(lock);
    return lmx_call_end(&call);
}

int lmx_mutex_test(lmx_mutex *mutex, int *held)
{
    LMX_NOTE_CALLER();
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, &lmx_mutex_kind);
    if (lock && lmx_call_has_pointer(&call, held, "held"))
        *held = lmx_lock_test(&call, lock);
    return lmx_call_end(&call);
}

int lmx_mutex_unlock(lmx_mutex *mutex)
{
    return lmx_release_call(__func__, mutex, &lmx_mutex_kind, 1);
}

uint64_t lmx_mutex_fence(lmx_mutex *mutex)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, &lmx_mutex_kind);
    uint64_t fence = lock && lmx_lock_check_mine(&call, lock) ? lmx_own_turn(lock)->grant.fence : 0;
    lmx_end_call_on(&call, lock);
    return fence;
}

int lmx_mutex_guard(lmx_mutex *mutex, void *data, size_t bytes)
{
    return lmx_guard_call(__func__, mutex, &lmx_mutex_kind, data, bytes);
}

double lmx_mutex_stat(const lmx_mutex *mutex, lmx_stat which)
{
    return lmx_lock_stat(__func__, mutex, &lmx_mutex_kind, which);
}
