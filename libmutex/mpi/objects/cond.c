/* The public condition calls. The queue of sleepers travels with the mutex and changes only under
 * it, so no wake-up is lost. */
#include "mpi/engine/wait.h"
#include "mpi/lock/blocked.h"
#include "mpi/lock/deferred.h"
#include "mpi/lock/free.h"
#include "mpi/lock/observer.h"
#include "mpi/objects/abandoned.h"
#include "mpi/objects/guard.h"
#include "mpi/objects/mutex.h"

#include <stdio.h>

enum { RIDER_NUMBER = 2, WAKE = 0 };

typedef struct {
    lmx_lock *lock; /* NULL once the mutex has been freed */
    uintptr_t handle;
    uint32_t number;
    size_t place; /* among its rider's */
    int waiting;  /* threads of this rank */
    char label[LMX_LABEL_BYTES + 32];
} condition;

/* An entry of the queue. */
typedef struct {
    uint32_t cond, ticket;
    int32_t rank;
} sleeper;

/* The rider for all the conditions of one mutex. */
typedef struct {
    lmx_rider rider;
    LMX_ARRAY(condition *) all;
    uint32_t created, tickets;
    LMX_ARRAY(uint32_t) asleep; /* the tickets of this rank's threads that await a signal */
    lmx_probe probe;
} conditions;

static conditions *conditions_of(const lmx_lock *lock)
{
    return (conditions *)lock->riders[RIDER_NUMBER - 1];
}

/* ---- The rider ---- */

static uint32_t *find_asleep(const conditions *own, uint32_t ticket)
{
    for (size_t i = 0; i < own->asleep.count; i++)
        if (own->asleep.at[i] == ticket)
            return &own->asleep.at[i];
    return NULL;
}

static void wake_here(conditions *own, uint32_t ticket)
{
    uint32_t *asleep = find_asleep(own, ticket);
    if (asleep)
        *asleep = own->asleep.at[--own->asleep.count];
}

static void receive(lmx_rider *rider, const lmx_packet *packet)
{
    conditions *own = (conditions *)rider;
    if (packet->message.type == WAKE)
        wake_here(own, *(const uint32_t *)packet->message.body);
    else
        lmx_probe_receive(&own->probe, rider->lock, packet);
}

static bool is_in_use(const lmx_rider *rider)
{
    return ((const conditions *)rider)->asleep.count;
}

static void destroy(lmx_rider *rider)
{
    conditions *own = (conditions *)rider;
    for (size_t i = 0; i < own->all.count; i++)
        own->all.at[i]->lock = NULL;
    free(own->all.at);
    free(own->asleep.at);
    free(own);
}

/* The queue, or a signal, may have died with a rank. So all wake up, and test their conditions. */
static void restart(lmx_rider *rider, const lmx_restart *unused)
{
    ((conditions *)rider)->asleep.count = 0;
    ((conditions *)rider)->probe = (lmx_probe){0};
}

static const lmx_rider_table table = {RIDER_NUMBER, receive, destroy, .is_in_use = is_in_use,
                                      .restart = restart};

/* ---- Creating and freeing ---- */

static bool detach(lmx_call *call, condition *c)
{
    lmx_lock *lock = c->lock;
    if (!lmx_call_may_use(call, lock))
        return false;
    if (c->waiting)
        return lmx_call_fail(call, LMX_ERR_HELD, "a thread of this rank still waits on %s",
                             c->label);
    if (lmx_lock_is_mine(lock))
        return lmx_call_fail(call, LMX_ERR_HELD, "this rank still holds %s; release it first",
                             lock->label);
    char action[64];
    lmx_blocked blocked;
    snprintf(action, sizeof action, "frees condition #%u of", c->number);
    lmx_blocked_begin(&blocked, LMX_FREEING, lock->port.comm);
    bool agreed = lmx_lock_agree(call, lock, action, NULL);
    lmx_blocked_end(&blocked);
    conditions *own = conditions_of(lock);
    if (agreed)
        (own->all.at[c->place] = own->all.at[--own->all.count])->place = c->place;
    return agreed;
}

static bool free_condition(lmx_call *call, void *object)
{
    condition *c = object;
    if (c->lock && !detach(call, c))
        return false;
    lmx_handle_free(c->handle);
    free(c);
    return true;
}

static const lmx_handle_kind cond_kind = {"condition variable", free_condition};

/* Before the ranks agree, since a faster one may then send at once. */
static void add_riders(lmx_lock *lock)
{
    lmx_guard_add(lock);
    if (conditions_of(lock))
        return;
    conditions *own = lmx_allocate(1, sizeof *own);
    own->rider.table = &table;
    lmx_lock_add_rider(lock, &own->rider);
}

static lmx_cond *new_condition(lmx_lock *lock)
{
    conditions *own = conditions_of(lock);
    condition *c = lmx_allocate(1, sizeof *c);
    *c = (condition){lock, lmx_handle_new(c, &cond_kind), ++own->created, own->all.count};
    snprintf(c->label, sizeof c->label, "condition #%u of %s", c->number, lock->label);
    LMX_PUSH(own->all, c);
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
    add_riders(lock);
    if (lmx_lock_agree(&call, lock, "creates a condition on", NULL) && cond)
        *cond = new_condition(lock);
    return lmx_call_end(&call);
}

int lmx_cond_free(lmx_cond **cond)
{
    return lmx_free_handle(__func__, cond, &cond_kind);
}

/* NULL unless the calling thread holds the condition's mutex. */
static condition *held_condition(lmx_call *call, lmx_cond *cond)
{
    condition *c = lmx_call_object(call, cond, &cond_kind);
    if (c && !c->lock)
        lmx_call_fail(call, LMX_ERR_HANDLE, "the mutex of %s has been freed", c->label);
    return c && c->lock && lmx_call_may_use(call, c->lock) && lmx_lock_check_mine(call, c->lock)
               ? c
               : NULL;
}

/* ---- The queue ---- */

static size_t queue_length(lmx_lock *lock)
{
    return lmx_guard_attachment(lock)->count / sizeof(sleeper);
}

static sleeper sleeper_at(lmx_lock *lock, size_t place)
{
    sleeper found;
    memcpy(&found, lmx_guard_attachment(lock)->at + place * sizeof found, sizeof found);
    return found;
}

static void remove_sleeper(lmx_lock *lock, size_t place)
{
    lmx_text *queue = lmx_guard_attachment(lock);
    char *at = queue->at + place * sizeof(sleeper);
    queue->count -= sizeof(sleeper);
    memmove(at, at + sizeof(sleeper), queue->count - place * sizeof(sleeper));
    lmx_guard_attachment_changed(lock);
}

/* Whether it was signalled is for the queue to say: a signal may cross a time-out. */
static bool leave_queue(lmx_lock *lock, sleeper me)
{
    for (size_t place = 0; place < queue_length(lock); place++) {
        if (sleeper_at(lock, place).rank == me.rank &&
            sleeper_at(lock, place).ticket == me.ticket) {
            remove_sleeper(lock, place);
            return true;
        }
    }
    return false;
}

/* ---- Signalling ---- */

static void wake_sleepers(const condition *c, size_t most)
{
    lmx_lock *lock = c->lock;
    lmx_lock_note(lock, most == 1 ? "signals %s" : "wakes all who wait on %s", c->label);
    for (size_t place = 0; most && place < queue_length(lock);) {
        sleeper next = sleeper_at(lock, place);
        if (next.cond != c->number) {
            place++;
            continue;
        }
        remove_sleeper(lock, place);
        most--;
        lmx_packet packet = {{.type = WAKE, lmx_engine.clock, sizeof next.ticket, &next.ticket},
                             RIDER_NUMBER};
        if (next.rank == lock->port.comm->rank)
            wake_here(conditions_of(lock), next.ticket);
        else
            lmx_port_send(&lock->port, next.rank, &packet);
    }
}

static int wake(const char *name, lmx_cond *cond, size_t most)
{
    lmx_call call = lmx_call_begin(name);
    condition *c = held_condition(&call, cond);
    if (c) {
        wake_sleepers(c, most);
        lmx_call_comm_works(&call, c->lock->port.comm);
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
    condition *c;
    sleeper me;
    lmx_waiter waiter;
    bool needs_others; /* no time limit, and no thread of this rank, can end it */
    lmx_blocked blocked;
} waiting;

/* Takes the mutex again, unless it is being freed. Returns whether the thread was signalled. */
static bool get_up(waiting *w)
{
    lmx_lock *lock = w->c->lock;
    if (w->needs_others)
        lmx_blocked_end(&w->blocked);
    lmx_wait_end(&w->waiter);
    wake_here(conditions_of(lock), w->me.ticket);
    w->call->must_finish = true;
    lmx_lock_acquire(w->call, lock, (lmx_request){1}, LMX_NEVER);
    w->c->waiting--;
    lock->waiters--;
    return lmx_lock_is_mine(lock) && !leave_queue(lock, w->me);
}

/* As in POSIX, the thread's clean-up handlers find the mutex held, and it uses up no signal. */
static void get_up_cancelled(void *argument)
{
    waiting *w = argument;
    if (get_up(w))
        wake_sleepers(w->c, 1);
    if (!lmx_lock_is_mine(w->c->lock))
        return;
    lmx_thread_request *own = lmx_lock_own_request(w->c->lock);
    own->was_cancelled = true;
    own->news_for_next = own->news;
}

static void sleep_until_woken(waiting *w)
{
    lmx_lock *lock = w->c->lock;
    conditions *own = conditions_of(lock);
    if (w->needs_others) {
        lmx_blocked_begin(&w->blocked, LMX_ASLEEP, lock->port.comm);
        lmx_probe_begin(&own->probe);
    }
    while (find_asleep(own, w->me.ticket) && !lock->closing && lmx_wait_turn(&w->waiter)) {
        if (w->waiter.waited)
            lmx_call_test_cancel(w->call, (lmx_undo){get_up_cancelled, w});
        if (w->needs_others &&
            lmx_probe_is_hopeless(&own->probe, lock, RIDER_NUMBER, w->waiter.waited))
            break;
    }
}

static void await_signal(lmx_call *call, condition *c, lmx_nanoseconds deadline)
{
    lmx_lock *lock = c->lock;
    conditions *own = conditions_of(lock);
    waiting w = {call,
                 c,
                 {c->number, ++own->tickets, lock->port.comm->rank},
                 {deadline, lock->port.comm, LMX_FOR_SIGNAL, &lock->port, c->label,
                  .behind_a_thread = lock->shared_by_threads, .interruptible = true},
                 deadline == LMX_NEVER && !lock->shared_by_threads};
    lmx_lock_note(lock, "waits on %s", c->label);
    lmx_text_add_bytes(lmx_guard_attachment(lock), &w.me, sizeof w.me);
    lmx_guard_attachment_changed(lock);
    LMX_PUSH(own->asleep, w.me.ticket);
    c->waiting++;
    lock->waiters++;
    bool passes_news_on = lmx_lock_own_request(lock)->news_for_next;
    lmx_lock_release(lock, 1);
    sleep_until_woken(&w);
    if (get_up(&w) || call->code || (call->news && !passes_news_on))
        return;
    /* News that has come back to this thread must not hide every time-out. It stays unread. */
    lmx_lock_own_request(lock)->news_for_next = call->news;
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
    lmx_call call = lmx_call_begin(__func__);
    condition *c = held_condition(&call, cond);
    if (c)
        await_signal(&call, c, LMX_NEVER);
    return lmx_call_end(&call);
}

int lmx_cond_timedwait(lmx_cond *cond, double seconds)
{
    lmx_call call = lmx_call_begin(__func__);
    condition *c = held_condition(&call, cond);
    lmx_nanoseconds deadline;
    if (c && lmx_call_deadline(&call, seconds, &deadline))
        await_signal(&call, c, deadline);
    return lmx_call_end(&call);
}
