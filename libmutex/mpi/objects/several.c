/* The public calls that take several mutexes at once. Every rank takes them in the order of their
 * ids, which is the same on all, so no cycle of waiting can form. */
#include "mpi/objects/common.h"
#include "mpi/objects/mutex.h"

typedef struct {
    lmx_lock **locks;
    int count;
} taking;

/* The call may have let go of the engine's mutex since it last used this lock. */
static lmx_lock *again(lmx_lock *lock)
{
    lmx_gate_shut(lock->handle);
    return lock;
}

static void release(lmx_lock *lock)
{
    lmx_lock_release(lock, lmx_own_turn(again(lock)), 1, (lmx_group){0});
}

/* No news has been heard yet, so none is lost. */
static void back_off(void *argument)
{
    taking *taken = argument;
    while (taken->count > 0)
        release(taken->locks[--taken->count]);
    free(taken->locks);
}

static int lock_all(const char *name, int count, lmx_mutex *const *mutexes, const double *seconds)
{
    lmx_call call = lmx_call_begin(name);
    lmx_lock **locks = lmx_mutexes_in_order(&call, count, mutexes);
    lmx_nanoseconds deadline = LMX_NEVER;
    if (locks && seconds)
        lmx_call_deadline(&call, *seconds, &deadline);
    /* One that has been requested is kept for the thread, which would spoil the order. */
    for (int i = 0; locks && i < count && !call.code; i++)
        if (lmx_own_turn(locks[i]))
            lmx_call_fail(&call, LMX_ERR_HELD,
                          "this thread already holds %s, or has asked for it; release it first",
                          LMX_LABEL(locks[i]));
    taking taken = {locks};
    call.undo = (lmx_undo){back_off, &taken};
    for (; locks && taken.count < count && !call.code; taken.count += !call.code)
        lmx_lock_acquire_unheard(&call, again(locks[taken.count]), (lmx_request){1}, deadline,
                                 NULL);
    if (call.code) {
        back_off(&taken);
        return lmx_call_end(&call);
    }
    for (int i = 0; i < taken.count; i++)
        lmx_lock_hear_news(&call, again(locks[i]));
    free(locks);
    return lmx_call_end(&call);
}

int lmx_mutex_lock_all(int count, lmx_mutex *const *mutexes)
{
    LMX_NOTE_CALLER();
    return lock_all(__func__, count, mutexes, NULL);
}

int lmx_mutex_timedlock_all(int count, lmx_mutex *const *mutexes, double seconds)
{
    LMX_NOTE_CALLER();
    return lock_all(__func__, count, mutexes, &seconds);
}

int lmx_mutex_unlock_all(int count, lmx_mutex *const *mutexes)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock **locks = lmx_mutexes_in_order(&call, count, mutexes);
    for (int i = 0; locks && i < count && !call.code; i++)
        lmx_lock_check_mine(&call, locks[i]);
    for (int i = locks && !call.code ? count : 0; i-- > 0;) {
        release(locks[i]);
        lmx_call_comm_works(&call, lmx_lock_comm(locks[i]));
    }
    free(locks);
    return lmx_call_end(&call);
}
