/* The threads of a rank take turns on a lock, in the order that they asked. */
#include "mpi/stall.h"

/* Sooner than this, a wait is too ordinary to be worth an event. */
#define LONG_WAIT (100 * LMX_MILLISECOND)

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
    if (lock->closing)
        return lmx_call_fail(call, LMX_ERR_HANDLE, "another thread is freeing %s", lock->label);
    if (own_claim(lock) >= 0)
        return true;
    LMX_PUSH(lock->claims, (lmx_claim){pthread_self(), units});
    lmx_lock_follow_claims(lock);
    /* The rest comes once the request is on its way. */
    lock->claims.at[lock->claims.count - 1].since = lmx_now();
    lock->shared_by_threads |= !pthread_equal(lock->creator, pthread_self());
    return true;
}

static bool take_if_granted(lmx_lock *lock)
{
    if (lock->node.self.phase != LMX_INSIDE || !lmx_guard_is_current(&lock->guard) ||
        own_claim(lock) != 0)
        return false;
    if (lock->guard.bytes)
        memcpy(lock->guard.buffer, lock->guard.snapshot, lock->guard.bytes);
    lock->taken = true;
    lock->taken_at = lmx_now();
    lock->counts[LMX_STAT_ENTRIES]++;
    lock->counts[LMX_STAT_SECONDS_WAITING] += lock->taken_at - lock->claims.at[0].since;
    return true;
}

bool lmx_lock_test(lmx_call *call, lmx_lock *lock)
{
    if (own_claim(lock) < 0)
        return lmx_call_fail(call, LMX_ERR_NOT_HELD,
                             "this thread has not asked for %s; call lmx_mutex_request first",
                             lock->label);
    lmx_engine_drain();
    return lmx_lock_is_mine(lock) || take_if_granted(lock);
}

static void withdraw(lmx_lock *lock)
{
    int index = own_claim(lock);
    lock->counts[LMX_STAT_SECONDS_WAITING] += lmx_now() - lock->claims.at[index].since;
    remove_claim(lock, index);
    lmx_lock_follow_claims(lock);
}

void lmx_lock_acquire(lmx_call *call, lmx_lock *lock, int units, lmx_nanoseconds deadline)
{
    if (!lmx_lock_claim(call, lock, units))
        return;
    lmx_waiter waiter = {.deadline = deadline};
    bool to_record = lock->node.recorder && deadline == LMX_NEVER;
    for (bool in_time = true; !take_if_granted(lock); in_time = lmx_engine_wait(&waiter)) {
        if (!in_time) {
            withdraw(lock);
            call->code = LMX_TIMED_OUT;
            return;
        }
        if (!waiter.waited)
            continue;
        lmx_stall_check(&waiter, lock->label);
        if (to_record && waiter.waited > LONG_WAIT && lock->node.self.phase == LMX_WAITING) {
            lmx_stall_record(lock, units);
            to_record = false;
        }
    }
}

void lmx_lock_release(lmx_lock *lock, int units)
{
    bool whole = units == lock->node.self.units;
    if (whole) {
        lock->taken = false;
        remove_claim(lock, 0);
        lmx_guard_commit(lock);
    }
    /* The lock is passed on first, for speed. The inbox is read next, for fairness: a holder that
     * never looked would take the lock again and again. */
    lmx_lock_exit(lock, units);
    if (whole)
        lock->counts[LMX_STAT_SECONDS_HOLDING] += lmx_now() - lock->taken_at;
    lmx_engine_drain();
    lmx_lock_follow_claims(lock);
}

double lmx_lock_stat(const char *name, const void *handle, lmx_handle_kind kind, lmx_stat which)
{
    lmx_call call = lmx_call_begin(name);
    const lmx_lock *lock = lmx_call_lock(&call, handle, kind);
    double value = -1;
    if (lock && (unsigned)which >= LMX_STAT_COUNT)
        lmx_call_fail(&call, LMX_ERR_ARGUMENT, "%d is no LMX_STAT_ value", (int)which);
    else if (lock)
        value = (double)lock->counts[which];
    if (lock && (which == LMX_STAT_SECONDS_WAITING || which == LMX_STAT_SECONDS_HOLDING))
        value /= LMX_SECOND;
    lmx_call_end(&call);
    return value;
}
