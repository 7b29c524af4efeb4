/* The threads of a rank take turns on a lock, in the order that they asked. */
#include "mpi/stall.h"

/* Sooner than this, a wait is too ordinary to be worth an event. */
#define LONG_WAIT (100 * LMX_MILLISECOND)

/* An inbox that was read this recently is not read again. */
#define FRESH_LOOK (LMX_MICROSECOND / 2)
enum { MOST_IN_ONE_LOOK = 1024, EXITS_BETWEEN_DRAINS = 4, MEDIAN_STEP_SHARE = 8, FEW_MESSAGES = 4 };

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

static bool is_granted(const lmx_lock *lock)
{
    return lock->node.self.phase == LMX_INSIDE && lmx_guard_is_current(&lock->guard) &&
           own_claim(lock) == 0;
}

static void take(lmx_lock *lock, bool waited)
{
    if (lock->guard.bytes)
        memcpy(lock->guard.buffer, lock->guard.snapshot, lock->guard.bytes);
    lock->taken = true;
    lock->taken_at = waited ? lmx_now() : lock->claims.at[0].since;
    lock->counts[LMX_STAT_ENTRIES]++;
    if (!waited)
        return;
    lmx_nanoseconds wait = lock->taken_at - lock->claims.at[0].since;
    lock->counts[LMX_STAT_SECONDS_WAITING] += wait;
    /* A running median, which one long wait cannot move far. */
    lock->usual_wait += (wait > lock->usual_wait ? 1 : -1) *
                        (lock->usual_wait / MEDIAN_STEP_SHARE + LMX_MICROSECOND);
    lock->looked_at = lock->taken_at;
}

bool lmx_lock_test(lmx_call *call, lmx_lock *lock)
{
    if (own_claim(lock) < 0)
        return lmx_call_fail(call, LMX_ERR_NOT_HELD,
                             "this thread has not asked for %s; call lmx_mutex_request first",
                             lock->label);
    lmx_engine_drain();
    if (!lock->taken && is_granted(lock))
        take(lock, true);
    return lmx_lock_is_mine(lock);
}

static void withdraw(lmx_lock *lock)
{
    int index = own_claim(lock);
    lock->counts[LMX_STAT_SECONDS_WAITING] += lmx_now() - lock->claims.at[index].since;
    remove_claim(lock, index);
    lmx_lock_follow_claims(lock);
}

/* A rank that others need many answers from must not poll lazily. */
static bool is_a_hub(const lmx_lock *lock)
{
    return lock->node.self.links.count > 1 || lock->counts[LMX_STAT_MESSAGES_RECEIVED] >=
                                                  FEW_MESSAGES * lock->counts[LMX_STAT_ENTRIES];
}

void lmx_lock_acquire(lmx_call *call, lmx_lock *lock, int units, lmx_nanoseconds deadline)
{
    bool asked_before = own_claim(lock) >= 0;
    if (!lmx_lock_claim(call, lock, units))
        return;
    lmx_waiter waiter = {.deadline = deadline, .usual = is_a_hub(lock) ? 0 : lock->usual_wait};
    bool to_record = lock->node.recorder && deadline == LMX_NEVER;
    waiter.untimed = !to_record && deadline == LMX_NEVER;
    for (bool in_time = true; !is_granted(lock); in_time = lmx_engine_wait(&waiter)) {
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
    take(lock, waiter.polls || asked_before);
}

/* A holder that never looked would take the lock again and again, so it reads until the lock has
 * gone. Any further poll only delays it. But a rank that always asks again before it has passed on
 * the requests of others can bend the order to its own favour, so now and then it reads them all.
 */
static void look_after_exit(lmx_lock *lock, int64_t sent_before, lmx_nanoseconds now)
{
    const int64_t *counts = lock->counts;
    if (now - lock->looked_at < FRESH_LOOK)
        return;
    lock->looked_at = now;
    bool thorough = lock->team->size > 2 &&
                    (is_a_hub(lock) || counts[LMX_STAT_ENTRIES] % EXITS_BETWEEN_DRAINS == 0);
    for (int i = 0;
         i < MOST_IN_ONE_LOOK && (thorough || counts[LMX_STAT_MESSAGES_SENT] == sent_before); i++)
        if (!lmx_engine_poll())
            return;
}

void lmx_lock_release(lmx_lock *lock, int units)
{
    bool whole = units == lock->node.self.units;
    if (whole) {
        lock->taken = false;
        remove_claim(lock, 0);
        lmx_guard_commit(lock);
    }
    int64_t sent = lock->counts[LMX_STAT_MESSAGES_SENT];
    lmx_lock_exit(lock, units);
    lmx_nanoseconds now = lmx_now();
    if (whole)
        lock->counts[LMX_STAT_SECONDS_HOLDING] += now - lock->taken_at;
    look_after_exit(lock, sent, now);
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
