/* The threads of a rank take turns on a lock, in the order that they asked. */
#include "mpi/lock.h"

static int own_claim(const lmx_lock *lock)
{
    for (size_t i = 0; i < lock->claims.count; i++)
        if (pthread_equal(lock->claims.at[i].thread, pthread_self()))
            return (int)i;
    return -1;
}

static void remove_claim(lmx_lock *lock, int index)
{
    lock->claims.count--;
    for (size_t i = (size_t)index; i < lock->claims.count; i++)
        lock->claims.at[i] = lock->claims.at[i + 1];
}

bool lmx_lock_is_mine(const lmx_lock *lock)
{
    return lock->taken && own_claim(lock) == 0;
}

bool lmx_lock_check_mine(lmx_call *call, const lmx_lock *lock)
{
    if (lmx_lock_is_mine(lock))
        return true;
    return lmx_call_fail(
        call, LMX_ERR_NOT_HELD,
        lock->taken ? "another thread of this rank holds %s, and only that one may make this call"
                    : "this rank does not hold %s; take it first",
        lock->label);
}

bool lmx_lock_claim(lmx_call *call, lmx_lock *lock, int units)
{
    if (lmx_lock_is_mine(lock))
        return lmx_call_fail(call, LMX_ERR_HELD,
                             "this thread already holds %s, and would wait for itself; "
                             "release it first",
                             lock->label);
    if (own_claim(lock) < 0)
        LMX_PUSH(lock->claims, (lmx_claim){pthread_self(), units});
    lmx_lock_follow_claims(lock);
    return true;
}

bool lmx_lock_take_if_granted(lmx_lock *lock)
{
    if (lock->node.self.phase != LMX_INSIDE || own_claim(lock) != 0)
        return false;
    lock->taken = true;
    return true;
}

bool lmx_lock_await(lmx_lock *lock, lmx_nanoseconds deadline)
{
    lmx_waiter waiter = {.deadline = deadline};
    for (bool in_time = true; !lmx_lock_take_if_granted(lock); in_time = lmx_engine_wait(&waiter)) {
        if (!in_time) {
            remove_claim(lock, own_claim(lock));
            lmx_lock_follow_claims(lock);
            return false;
        }
    }
    return true;
}

void lmx_lock_release(lmx_lock *lock, int units)
{
    if (units == lock->node.self.units) {
        lock->taken = false;
        remove_claim(lock, 0);
    }
    /* The lock is passed on first, for speed. The inbox is read next, for fairness: a holder that
     * never looked would take the lock again and again. */
    lmx_lock_exit(lock, units);
    lmx_engine_drain();
    lmx_lock_follow_claims(lock);
}
