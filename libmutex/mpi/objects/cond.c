/* The public condition calls. */
#include "mpi/engine/helper.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/blocked.h"
#include "mpi/lock/sleepers.h"
#include "mpi/objects/common.h"
#include "mpi/objects/guard.h"
#include "mpi/objects/mutex.h"

#include <stdio.h>

/* ---- Creating and freeing ---- */

static bool detach(lmx_call *call, lmx_condition *c)
{
    lmx_lock *lock = c->lock;
    if (!lmx_call_may_use(call, lock))
        return false;
    if (c->waiting)
        return lmx_call_fail(call, LMX_ERR_HELD, "a thread of this rank still waits on %s",
                             c->label);
    if (lmx_lock_is_mine(lock))
        return lmx_call_fail(call, LMX_ERR_HELD, "this rank still holds %s; release it first",
                             LMX_LABEL(lock));
    char action[64];
    lmx_blocked blocked;
    snprintf(action, sizeof action, "frees condition #%u of", c->number);
    lmx_blocked_begin(&blocked, LMX_FREEING, lmx_lock_comm(lock));
    bool agreed = lmx_lock_agree(call, lock, action, NULL);
    lmx_blocked_end(&blocked);
    lmx_sleepers *own = lmx_sleepers_of(lock);
    if (agreed)
        (own->conditions.at[c->place] = own->conditions.at[--own->conditions.count])->place =
            c->place;
    return agreed;
}

static bool free_condition(lmx_call *call, void *object)
{
    lmx_condition *c = object;
    if (c->lock && !detach(call, c))
        return false;
    lmx_handle_free(c->handle);
    free(c);
    return true;
}

static const lmx_handle_kind cond_kind = {"condition variable", LMX_CONDITION_HANDLE,
                                          free_condition};

/* For a mutex's first condition. */
static bool add_sleepers(lmx_call *call, lmx_lock *lock)
{
    lmx_extras *extras = lmx_lock_extras(lock);
    extras->first_threads = lmx_count_other_threads();
    /* Before the ranks agree, since a faster one may then send at once. */
    extras->sleepers = lmx_allocate(1, sizeof *extras->sleepers);
    if (lmx_lock_carry(call, lock, LMX_SLEEPERS, lmx_most_sleepers(lock) * sizeof(lmx_sleeper),
                       "the queue of a condition"))
        return true;
    lmx_sleepers_free(extras->sleepers);
    extras->sleepers = NULL;
    return false;
}

static lmx_cond *new_condition(lmx_lock *lock)
{
    lmx_sleepers *own = lmx_sleepers_of(lock);
    lmx_condition *c = lmx_allocate(1, sizeof *c);
    *c =
        (lmx_condition){lock, lmx_handle_new(c, &cond_kind), ++own->created, own->conditions.count};
    snprintf(c->label, sizeof c->label, "condition #%u of %s", c->number, LMX_LABEL(lock));
    LMX_PUSH(own->conditions, c);
    return lmx_public_handle(c->handle);
}

int lmx_cond_create(lmx_mutex *mutex, lmx_cond **cond)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    lmx_lock *lock = lmx_call_lock(&call, mutex, &lmx_mutex_kind);
    if (cond)
        *cond = NULL;
    if (!lock)
        return lmx_call_end(&call);
    if (lmx_call_has_pointer(&call, cond, "cond"))
        lmx_call_has_handles_to_spare(&call, 1);
    if (lmx_lock_agree(&call, lock, "creates a condition on", NULL) && cond &&
        (lmx_sleepers_of(lock) || add_sleepers(&call, lock)))
        *cond = new_condition(lock);
    return lmx_call_end(&call);
}

int lmx_cond_free(lmx_cond **cond)
{
    return lmx_free_handle(__func__, cond, &cond_kind);
}

/* NULL unless the calling thread holds the condition's mutex. */
static lmx_condition *held_condition(lmx_call *call, lmx_cond *cond)
{
    lmx_condition *c = lmx_call_object(call, cond, &cond_kind);
    if (c && !c->lock)
        lmx_call_fail(call, LMX_ERR_HANDLE, "the mutex of %s has been freed", c->label);
    return c && c->lock && lmx_call_may_use(call, c->lock) && lmx_lock_check_mine(call, c->lock)
               ? c
               : NULL;
}

/* ---- Signalling ---- */

static int wake(const char *name, lmx_cond *cond, size_t most)
{
    lmx_call call = lmx_call_begin(name);
    lmx_condition *c = held_condition(&call, cond);
    if (c) {
        lmx_sleepers_wake(c, most);
        lmx_call_comm_works(&call, lmx_lock_comm(c->lock));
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

/* One thread's wait on a condition. */
typedef struct {
    lmx_call *call;
    lmx_condition *c;
    lmx_sleeper me;
    lmx_waiter waiter;
    bool needs_others; /* no time limit, and no thread of this rank, can end it */
    lmx_blocked blocked;
    uint64_t epoch; /* see has_restarted */
} waiting;

/* The queue, or a signal, may die with a rank. So after a restart, all sleepers wake up and test
 * their conditions. */
static bool has_restarted(const waiting *w)
{
    return w->c->lock->base.cargo->least_version != w->epoch;
}

/* Takes the mutex again, unless it is being freed. Returns whether the thread was signalled. */
static bool get_up(waiting *w)
{
    lmx_lock *lock = w->c->lock;
    if (w->needs_others)
        lmx_blocked_end(&w->blocked);
    lmx_wait_end(&w->waiter);
    lmx_sleeper_get_up(lock, w->me);
    if (has_restarted(w))
        lmx_sleepers_of(lock)->probe = (lmx_probe){0};
    w->call->must_finish = true;
    lmx_lock_acquire(w->call, lock, (lmx_request){1}, LMX_NEVER);
    w->c->waiting--;
    lock->users--;
    return lmx_lock_is_mine(lock) && !lmx_sleepers_leave(lock, w->me);
}

/* As in POSIX, the thread's clean-up handlers find the mutex held, and it uses up no signal. */
static void get_up_cancelled(void *argument)
{
    waiting *w = argument;
    if (get_up(w))
        lmx_sleepers_wake(w->c, 1);
    if (!lmx_lock_is_mine(w->c->lock))
        return;
    lmx_turn *own = lmx_own_turn(w->c->lock);
    own->was_cancelled = true;
    own->grant.news_for_next = own->news;
}

static void sleep_until_woken(waiting *w)
{
    lmx_lock *lock = w->c->lock;
    lmx_sleepers *own = lmx_sleepers_of(lock);
    uint64_t version_seen = 0;
    if (w->needs_others) {
        lmx_blocked_begin(&w->blocked, LMX_ASLEEP, lmx_lock_comm(lock));
        lmx_probe_begin(&own->probe);
    }
    while (lmx_sleeper_is_asleep(lock, w->me, &version_seen) && !has_restarted(w) &&
           !lock->is_closing && lmx_wait_turn(&w->waiter)) {
        if (w->waiter.waited)
            lmx_call_test_cancel(w->call, (lmx_undo){get_up_cancelled, w});
        if (w->needs_others && lmx_probe_is_hopeless(&own->probe, lock, w->waiter.waited))
            break;
    }
}

/* A death wakes all sleepers. One that came while this thread was inside must wake it too, since it
 * may have asked lmx_dead_ranks just before. The fence says in which epoch it went in. */
static bool has_missed_a_death(lmx_lock *lock)
{
    return lmx_own_turn(lock)->grant.fence < lock->base.cargo->least_version;
}

static void await_signal(lmx_call *call, lmx_condition *c, lmx_nanoseconds deadline)
{
    lmx_lock *lock = c->lock;
    bool is_woken = has_missed_a_death(lock);
    waiting w = {call, c,
                 .waiter = {deadline, lmx_lock_comm(lock), LMX_FOR_SIGNAL, &lock->base.port,
                            c->label, .behind_a_thread = lock->is_shared_by_threads,
                            .interruptible = true},
                 .needs_others = !is_woken && deadline == LMX_NEVER && !lock->is_shared_by_threads,
                 .epoch = lock->base.cargo->least_version};
    if (!lmx_sleepers_join(c, &w.me)) {
        lmx_call_fail(call, LMX_ERR_MEMORY, "at most %zu threads may wait on the conditions of %s",
                      lmx_most_sleepers(lock), LMX_LABEL(lock));
        return;
    }
    c->waiting++;
    lock->users++;
    bool passes_news_on = lmx_own_turn(lock)->grant.news_for_next;
    lmx_lock_release(lock, lmx_own_turn(lock), 1, (lmx_group){0});
    if (!is_woken)
        sleep_until_woken(&w);
    if (get_up(&w) || is_woken || call->code || (call->news && !passes_news_on))
        return;
    /* News that has come back to this thread must not hide every time-out. It stays unread. */
    lmx_own_turn(lock)->grant.news_for_next = call->news;
    if (deadline != LMX_NEVER || w.waiter.interrupted)
        call->code = LMX_TIMED_OUT;
    else
        lmx_call_fail(call, LMX_ERR_ABANDONED,
                      "nobody is left to signal %s: every other rank has finished, or waits too; "
                      "have the last one set a flag in the guarded data and broadcast",
                      c->label);
}

int lmx_cond_wait(lmx_cond *cond)
{
    LMX_NOTE_CALLER();
    lmx_call call = lmx_call_begin(__func__);
    lmx_condition *c = held_condition(&call, cond);
    if (c)
        await_signal(&call, c, LMX_NEVER);
    return lmx_call_end(&call);
}

int lmx_cond_timedwait(lmx_cond *cond, double seconds)
{
    LMX_NOTE_CALLER();
    lmx_call call = lmx_call_begin(__func__);
    lmx_condition *c = held_condition(&call, cond);
    lmx_nanoseconds deadline;
    if (c && lmx_call_deadline(&call, seconds, &deadline))
        await_signal(&call, c, deadline);
    return lmx_call_end(&call);
}
