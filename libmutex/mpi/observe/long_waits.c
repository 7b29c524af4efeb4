/* Records the long waits that have no time limit, from which `lmx show` finds deadlocks. */
#include "mpi/engine/wait.h"
#include "mpi/observe/trace_file.h"
#include "mpi/observe/tracing.h"

/* Sooner than this, a wait is too ordinary to be worth an event. */
#define LONG_WAIT (100 * LMX_MILLISECOND)

/* From 1, in the order of their first long wait. */
static int thread_number(void)
{
    static int threads;
    static _Thread_local int own;
    return own = own ? own : ++threads;
}

/* A collective call is recorded under any lock of its communicator, whose members are the same. */
static lmx_lock *lock_of(const lmx_waiter *waiter)
{
    if (waiter->port)
        return (lmx_lock *)waiter->port;
    for (lmx_lock *lock = NULL; waiter->comm && (lock = lmx_next_lock(lock));)
        if (lock->port.comm == waiter->comm)
            return lock;
    return NULL;
}

/* A lock that was granted after lmx_mutex_request counts as held, since it is kept for the thread.
 */
static void record(const lmx_waiter *waiter, lmx_lock *wanted)
{
    LMX_ARRAY(lmx_holding) held = {0};
    lmx_text labels = {0};
    bool alone = true;
    LMX_EACH_LOCK (lock) {
        alone &= !lock->shared_by_threads && lock->creator == lmx_this_thread.id;
        int place = lmx_lock_place(lock);
        if (!lock->trace || !lmx_lock_units_at(lock, place) ||
            (lock == wanted && waiter->kind == LMX_FOR_LOCK))
            continue;
        LMX_PUSH(held, (lmx_holding){lock->id, lock->queue.at[place].request});
        lmx_text_printf(&labels, "%s%s", labels.count ? ", " : "it holds ", lock->label);
    }
    lmx_wait_info info = {waiter->kind, alone, (int)held.count, held.at};
    lmx_event *event = lmx_trace_event(wanted, LMX_EVENT_WAIT);
    if (event) {
        if (waiter->kind == LMX_FOR_LOCK)
            lmx_event_set_request(event, wanted->queue.at[lmx_lock_place(wanted)].request);
        event->thread = thread_number();
        event->wait = &info;
        event->text = labels.at;
    }
    lmx_trace_flush(wanted->label);
    lmx_text_free(&labels);
    free(held.at);
}

/* Again whenever the rank has entered or left anything, since what the thread holds may have
 * changed. */
static void lasts(lmx_waiter *waiter)
{
    if (waiter->deadline != LMX_NEVER || waiter->waited < LONG_WAIT ||
        waiter->recorded == lmx_traced_changes + 1)
        return;
    waiter->recorded = lmx_traced_changes + 1;
    lmx_lock *lock = lock_of(waiter);
    if (!lock || !lock->trace)
        return;
    int place = lmx_lock_place(lock);
    if (waiter->kind != LMX_FOR_LOCK || (place >= 0 && !lmx_lock_units_at(lock, place)))
        record(waiter, lock);
}

/* The entry itself shows that a wait for a lock has ended. */
static void ends(lmx_waiter *waiter)
{
    lmx_lock *lock = waiter->recorded && waiter->kind != LMX_FOR_LOCK ? lock_of(waiter) : NULL;
    lmx_event *event = lock && lock->trace ? lmx_trace_event(lock, LMX_EVENT_RESUME) : NULL;
    if (!event)
        return;
    event->thread = thread_number();
    lmx_trace_flush(lock->label);
}

__attribute__((constructor(101))) static void hook_in(void)
{
    static lmx_wait_observer observer = {.lasts = lasts, .ends = ends};
    lmx_observe_waits(&observer);
}
