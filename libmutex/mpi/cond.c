/* The public condition calls. The queue of sleepers changes only under the mutex, so no wake-up is
 * lost. */
#include "mpi/stall.h"
#include "mpi/tracing.h"

#include <stdio.h>

#define LOOKOUT_INTERVAL (250 * LMX_MILLISECOND)
/* A thread that has never used the mutex is unknown here, and gets this long to show itself. */
#define GRACE (2 * LMX_SECOND)

struct lmx_condition {
    lmx_lock *lock; /* NULL once the mutex has been freed */
    uintptr_t handle;
    uint32_t number;
    int waiting; /* threads of this rank */
    char label[LMX_LABEL_BYTES + 32];
};

/* ---- Creating and freeing ---- */

int lmx_cond_create(lmx_mutex *mutex, lmx_cond **cond)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, LMX_MUTEX_HANDLE);
    if (lock && lmx_call_has_pointer(&call, cond, "cond"))
        lmx_call_has_handle_to_spare(&call);
    if (cond)
        *cond = NULL;
    if (lock && lmx_lock_agree(&call, lock, "creates a condition on") && cond) {
        lmx_condition *c = lmx_allocate(1, sizeof *c);
        *c = (lmx_condition){lock, lmx_handle_new(c, LMX_COND_HANDLE), ++lock->conditions.created};
        snprintf(c->label, sizeof c->label, "condition #%u of %s", c->number, lock->label);
        LMX_PUSH(lock->conditions.all, c);
        *cond = lmx_public_handle(c->handle);
    }
    return lmx_call_end(&call);
}

static bool detach(lmx_call *call, lmx_condition *c)
{
    lmx_lock *lock = lmx_call_lock(call, lmx_public_handle(c->lock->handle), LMX_MUTEX_HANDLE);
    if (c->waiting)
        return lmx_call_fail(call, LMX_ERR_HELD, "a thread of this rank still waits on %s",
                             c->label);
    if (lmx_lock_is_mine(lock))
        return lmx_call_fail(call, LMX_ERR_HELD, "this rank still holds %s; release it first",
                             lock->label);
    char action[64];
    snprintf(action, sizeof action, "frees condition #%u of", c->number);
    lmx_lookout_leave(lock->team);
    if (!lmx_lock_agree(call, lock, action))
        return false;
    size_t at = 0;
    while (lock->conditions.all.at[at] != c)
        at++;
    lock->conditions.all.at[at] = lock->conditions.all.at[--lock->conditions.all.count];
    return true;
}

int lmx_cond_free(lmx_cond **cond)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_condition *c = lmx_call_has_pointer(&call, cond, "cond")
                           ? lmx_call_object(&call, *cond, LMX_COND_HANDLE)
                           : NULL;
    if (c && (!c->lock || detach(&call, c))) {
        lmx_handle_free(c->handle);
        free(c);
        *cond = NULL;
    }
    return lmx_call_end(&call);
}

void lmx_conditions_free(lmx_lock *lock)
{
    for (size_t i = 0; i < lock->conditions.all.count; i++)
        lock->conditions.all.at[i]->lock = NULL;
    free(lock->conditions.all.at);
    free(lock->conditions.asleep.at);
    free(lock->conditions.lookout);
}

/* NULL unless the calling thread holds the condition's mutex. */
static lmx_condition *held_condition(lmx_call *call, lmx_cond *cond)
{
    lmx_condition *c = lmx_call_object(call, cond, LMX_COND_HANDLE);
    if (c && !c->lock)
        lmx_call_fail(call, LMX_ERR_HANDLE, "the mutex of %s has been freed", c->label);
    if (!c || !c->lock)
        return NULL;
    lmx_call_lock(call, lmx_public_handle(c->lock->handle), LMX_MUTEX_HANDLE);
    return lmx_lock_check_mine(call, c->lock) ? c : NULL;
}

/* ---- Signalling ---- */

static uint32_t *find_asleep(const lmx_lock *lock, uint32_t ticket)
{
    for (size_t i = 0; i < lock->conditions.asleep.count; i++)
        if (lock->conditions.asleep.at[i] == ticket)
            return &lock->conditions.asleep.at[i];
    return NULL;
}

void lmx_cond_on_wake(lmx_lock *lock, const void *payload)
{
    uint32_t *asleep = find_asleep(lock, *(const uint32_t *)payload);
    if (asleep)
        *asleep = lock->conditions.asleep.at[--lock->conditions.asleep.count];
}

static void remove_sleeper(lmx_guard *guard, size_t at)
{
    memmove(guard->sleepers.at + at, guard->sleepers.at + at + 1,
            (--guard->sleepers.count - at) * sizeof(lmx_sleeper));
    guard->sleepers_changed = true;
}

static int wake(const char *name, lmx_cond *cond, size_t most)
{
    lmx_call call = lmx_call_begin(name);
    lmx_condition *c = held_condition(&call, cond);
    if (!c)
        return lmx_call_end(&call);
    lmx_lock *lock = c->lock;
    lmx_trace_note(lock, most == 1 ? "signals " : "wakes all who wait on ", c->label);
    for (size_t at = 0; most && at < lock->guard.sleepers.count;) {
        lmx_sleeper sleeper = lock->guard.sleepers.at[at];
        if (sleeper.cond != c->number) {
            at++;
            continue;
        }
        remove_sleeper(&lock->guard, at);
        most--;
        if (sleeper.rank == lock->team->rank)
            lmx_cond_on_wake(lock, &sleeper.ticket);
        else
            lmx_lock_control(lock, sleeper.rank, LMX_WAKE, &sleeper.ticket, sizeof sleeper.ticket);
    }
    return lmx_call_end(&call);
}

int lmx_cond_signal(lmx_cond *cond)
{
    return wake(__func__, cond, 1);
}

int lmx_cond_broadcast(lmx_cond *cond)
{
    return wake(__func__, cond, SIZE_MAX);
}

/* ---- Waiting ---- */

static void sleep_until_woken(lmx_condition *c, lmx_sleeper me, lmx_nanoseconds deadline)
{
    lmx_waiter waiter = {.deadline = deadline};
    lmx_nanoseconds next_look = LOOKOUT_INTERVAL, last_hope = 0;
    while (find_asleep(c->lock, me.ticket) && lmx_engine_wait(&waiter)) {
        lmx_stall_check(&waiter, c->label);
        if (!me.helpless || waiter.waited < next_look)
            continue;
        next_look = waiter.waited + LOOKOUT_INTERVAL;
        if (c->lock->shared_by_threads || !lmx_lookout_is_hopeless(c->lock))
            last_hope = waiter.waited;
        if (waiter.waited - last_hope >= GRACE)
            break;
    }
    lmx_cond_on_wake(c->lock, &me.ticket);
}

/* Whether it was signalled is for the queue to say: a signal may cross a time-out. */
static bool leave_queue(lmx_guard *guard, lmx_sleeper me)
{
    for (size_t at = 0; at < guard->sleepers.count; at++) {
        if (guard->sleepers.at[at].rank == me.rank && guard->sleepers.at[at].ticket == me.ticket) {
            remove_sleeper(guard, at);
            return true;
        }
    }
    return false;
}

static void await_signal(lmx_call *call, lmx_condition *c, lmx_nanoseconds deadline)
{
    lmx_lock *lock = c->lock;
    lmx_sleeper me = {c->number, ++lock->conditions.tickets, lock->team->rank,
                      deadline == LMX_NEVER && !lock->shared_by_threads};
    lmx_trace_note(lock, "waits on ", c->label);
    LMX_PUSH(lock->guard.sleepers, me);
    lock->guard.sleepers_changed = true;
    LMX_PUSH(lock->conditions.asleep, me.ticket);
    c->waiting++;
    lmx_lock_release(lock, 1);
    sleep_until_woken(c, me, deadline);
    lmx_lock_acquire(call, lock, 1, LMX_NEVER);
    c->waiting--;
    if (!leave_queue(&lock->guard, me))
        return;
    if (deadline != LMX_NEVER)
        call->code = LMX_TIMED_OUT;
    else
        lmx_call_fail(call, LMX_ERR_ABANDONED,
                      "nobody is left to signal %s: every other rank has finished, or waits too; "
                      "have the last one set a flag in the guarded data and broadcast",
                      c->label);
}

int lmx_cond_wait(lmx_cond *cond)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_condition *c = held_condition(&call, cond);
    if (c)
        await_signal(&call, c, LMX_NEVER);
    return lmx_call_end(&call);
}

int lmx_cond_timedwait(lmx_cond *cond, double seconds)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_condition *c = held_condition(&call, cond);
    lmx_nanoseconds deadline;
    if (c && lmx_call_deadline(&call, seconds, &deadline))
        await_signal(&call, c, deadline);
    return lmx_call_end(&call);
}
