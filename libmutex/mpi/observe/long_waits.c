/* Traces the long waits that have no time limit, from which `lmx show` finds deadlocks. */
#include "mpi/backend/lock_trace.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/set.h"

/* Sooner than this, a wait is too ordinary to be worth an event. */
#define LONG_WAIT (100 * LMX_MILLISECOND)

/* From 1, in the order of their first long wait. */
static int thread_number(void)
{
    static int threads;
    static _Thread_local int own;
    return own = own ? own : ++threads;
}

/* A collective call is traced under any lock of its communicator, whose members are the same. */
static lmx_lock *lock_of(const lmx_waiter *waiter)
{
    if (waiter->port)
        return (lmx_lock *)waiter->port;
    for (lmx_lock *lock = NULL; waiter->comm && (lock = lmx_next_lock(lock));)
        if (lmx_lock_comm(lock) == waiter->comm)
            return lock;
    return NULL;
}

/* A lock that was granted after lmx_mutex_request counts as held, since it is kept for the thread.
 */
static void trace_wait(const lmx_waiter *waiter, lmx_lock *wanted)
{
    LMX_ARRAY(lmx_holding) held = {0};
    lmx_text labels = {0};
    bool alone = true;
    LMX_EACH_LOCK (lock) {
        alone &=
            !lock->is_shared_by_threads && lmx_lock_set_of(lock)->creator == lmx_this_thread.id;
        const lmx_turn *own = lmx_own_turn(lock);
        if (!lmx_trace_of(&lock->base) || !lmx_turn_has_grant(lock, own) ||
            (lock == wanted && waiter->kind == LMX_FOR_LOCK))
            continue;
        LMX_PUSH(held, (lmx_holding){lmx_id_of(&lock->base), own->grant.request});
        lmx_text_printf(&labels, "%s%s", labels.count ? ", " : "it holds ", LMX_LABEL(lock));
    }
    lmx_wait_info info = {waiter->kind, alone, (int)held.count, held.at};
    lmx_event *event = lmx_trace_event(&wanted->base, LMX_EVENT_WAIT);
    if (event) {
        if (waiter->kind == LMX_FOR_LOCK)
            lmx_event_set_request(event, lmx_own_turn(wanted)->grant.request);
        event->thread = thread_number();
        event->wait = &info;
        event->text = labels.at;
    }
    lmx_lock_trace_flush(&wanted->base);
    lmx_text_free(&labels);
    free(held.at);
}

/* Again whenever the rank has entered or left anything, since what the thread holds may have
 * changed. */
static void lasts(lmx_waiter *waiter)
{
    if (waiter->deadline != LMX_NEVER || waiter->waited < LONG_WAIT ||
        waiter->traced == lmx_traced_changes + 1)
        return;
    waiter->traced = lmx_traced_changes + 1;
    lmx_lock *lock = lock_of(waiter);
    if (!lock || !lmx_trace_of(&lock->base))
        return;
    const lmx_turn *own = lmx_own_turn(lock);
    if (waiter->kind != LMX_FOR_LOCK || (own && !lmx_turn_has_grant(lock, own)))
        trace_wait(waiter, lock);
}

/* The entry itself shows that a wait for a lock has ended. */
static void ends(lmx_waiter *waiter)
{
    lmx_lock *lock = waiter->traced && waiter->kind != LMX_FOR_LOCK ? lock_of(waiter) : NULL;
    lmx_event *event =
        lock && lmx_trace_of(&lock->base) ? lmx_trace_event(&lock->base, LMX_EVENT_RESUME) : NULL;
    if (!event)
        return;
    event->thread = thread_number();
    lmx_lock_trace_flush(&lock->base);
}

__attribute__((constructor(101))) static void hook_in(void)
{
    static lmx_wait_observer observer = {.lasts = lasts, .ends = ends};
    lmx_observe_waits(&observer);
}
