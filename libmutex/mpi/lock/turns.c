#include "mpi/lock/turns.h"

#include "mpi/backend/lock_trace.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/buffer.h"
#include "mpi/lock/update.h"
#include "mpi/report/profile.h"

#include <assert.h>

/* An inbox that was read this recently is not read again. */
#define FRESH_LOOK (LMX_MICROSECOND / 2)
/* The same, for a lock whose next turn may need no message. */
#define IDLE_LOOK (100 * LMX_MICROSECOND)
#define SLOW_POLL LMX_MICROSECOND
enum { MOST_IN_ONE_LOOK = 1024, EXITS_BETWEEN_DRAINS = 4, MEDIAN_STEP_SHARE = 8, FEW_MESSAGES = 4 };

bool lmx_call_interrupts_nothing(lmx_call *call, const lmx_lock *lock)
{
    for (const lmx_waiter *wait = lmx_interrupted_wait(); wait; wait = wait->outer) {
        const lmx_lock *awaited = (const lmx_lock *)wait->port;
        if (!lock ||
            (wait->kind == LMX_FOR_LOCK && awaited >= lock && awaited < lock + lmx_lanes_of(lock)))
            return lmx_call_fail(
                call, LMX_ERR_HELD,
                "a signal handler cannot make this call while its thread waits for "
                "%s; raise an exception in the handler, or call sys.exit",
                wait->condition ? wait->condition : LMX_LABEL(awaited));
    }
    return true;
}

bool lmx_call_may_use(lmx_call *call, lmx_lock *lock)
{
    call->comm = lmx_lock_comm(lock);
    lmx_gate_shut(lock->handle);
    if (lmx_wait_is_interrupted &&
        !lmx_call_interrupts_nothing(call, call->is_collective ? NULL : lock))
        return false;
    if (!lmx_lock_offers(lock, LMX_IS_LOCAL) || call->is_collective)
        return lmx_call_has_thread(call) && lmx_call_comm_works(call, call->comm);
    lmx_is_barred_from_mpi = !lmx_thread_may_call_mpi();
    return lmx_call_comm_works(call, call->comm);
}

lmx_lock *lmx_call_lock(lmx_call *call, const void *handle, const lmx_handle_kind *kind)
{
    lmx_lock *lock = lmx_call_object(call, handle, kind);
    return lock && lmx_call_may_use(call, lock) ? lock : NULL;
}

bool lmx_lock_check_mine(lmx_call *call, const lmx_lock *lock)
{
    return lmx_lock_is_mine(lock) ||
           lmx_call_fail(
               call, LMX_ERR_NOT_HELD,
               lmx_lock_is_held(lock)
                   ? "another thread of this rank holds %s, and only that one may make this call"
                   : "this rank does not hold %s; take it first",
               LMX_LABEL(lock));
}

static bool check_open(lmx_call *call, const lmx_lock *lock)
{
    return !lock->is_closing ||
           lmx_call_fail(call, LMX_ERR_HANDLE,
                         "another thread is freeing %s, or has called MPI_Finalize",
                         LMX_LABEL(lock));
}

/* ---- The queue ---- */

static lmx_turn *join_queue(lmx_lock *lock, lmx_request request)
{
    lmx_thread *thread = &lmx_this_thread;
    lmx_turn *turn = thread->spare_turns ? thread->spare_turns : lmx_allocate(1, sizeof *turn);
    lmx_turn **end = &lock->queue;
    while (*end)
        end = &(*end)->next;
    thread->spare_turns = turn->next;
    thread->requests++;
    *turn = (lmx_turn){.thread = thread->id, .grant = {request}};
    lock->is_shared_by_threads |= lmx_lock_set_of(lock)->creator != thread->id;
    return *end = turn;
}

static void leave_queue(lmx_lock *lock, lmx_turn *turn)
{
    lmx_thread *thread = &lmx_this_thread;
    lmx_turn **link = &lock->queue;
    while (*link != turn)
        link = &(*link)->next;
    *link = turn->next;
    thread->requests -= turn->thread == thread->id;
    free(turn->items.at);
    *turn = (lmx_turn){thread->spare_turns, thread->id}; /* as the fast path needs it */
    thread->spare_turns = turn;
}

void lmx_free_spare_turns(void)
{
    for (lmx_turn *turn; (turn = lmx_this_thread.spare_turns); free(turn))
        lmx_this_thread.spare_turns = turn->next;
}

/* ---- Asking and entering ---- */

bool lmx_lock_request(lmx_call *call, lmx_lock *lock, lmx_request request)
{
    lmx_turn *own = lmx_own_turn(lock);
    if (own && own->is_inside)
        return lmx_call_fail(call, LMX_ERR_HELD,
                             "this thread already holds %s, and would wait for itself; "
                             "release it first",
                             LMX_LABEL(lock));
    if (!check_open(call, lock))
        return false;
    if (own && request.trying) {
        own->grant.request.trying = true;
        own->is_asked = false;
    }
    lmx_turn *joined = own ? NULL : join_queue(lock, request);
    lmx_lock_update(lock);
    if (joined) /* only now, so that the request is on its way first */
        joined->since = lmx_lock_time(lock);
    return true;
}

void lmx_lock_watch_later(lmx_lock *lock)
{
    LMX_TELL(watch_later, LMX_BACKEND(lock), &lock->base);
    lmx_lock_update(lock);
}

static bool may_go_in(const lmx_lock *lock, const lmx_turn *turn)
{
    return lock->is_ready && turn == lmx_first_waiter(lock);
}

/* An urgent try is made within another wait, which counts in its place. */
static int64_t count_wait(lmx_lock *lock, lmx_turn *turn, bool has_entered)
{
    int64_t wait = lmx_lock_time(lock) - turn->since;
    turn->since += wait;
    if (!turn->grant.request.urgent) {
        lock->time_waiting += wait;
        lmx_profile_wait(lmx_lock_set_of(lock)->profile, wait, has_entered);
    }
    return wait;
}

static void note_wait(lmx_lock *lock, lmx_turn *turn)
{
    lmx_lock_set *set = lmx_lock_set_of(lock);
    int64_t wait = count_wait(lock, turn, true);
    if (lmx_lock_offers(lock, LMX_NEEDS_WATCHING))
        return;
    set->looked_at = turn->since;
    /* A running median, which one long wait cannot move far. */
    set->usual_wait +=
        (wait > set->usual_wait ? 1 : -1) * (set->usual_wait / MEDIAN_STEP_SHARE + LMX_MICROSECOND);
}

void lmx_lock_give_up(lmx_lock *lock, lmx_turn *turn)
{
    assert(!turn->is_inside);
    count_wait(lock, turn, false);
    leave_queue(lock, turn);
    lmx_lock_update(lock);
}

/* Returns whether the thread is inside. A call that must finish goes in even though it fails. */
static bool go_in(lmx_call *call, lmx_lock *lock, lmx_turn *turn, bool has_waited)
{
    lmx_buffer *buffer = lmx_buffer_of(lock);
    assert(may_go_in(lock, turn));
    if (buffer && !lmx_buffer_check(call, buffer) && !call->must_finish) {
        lmx_lock_give_up(lock, turn);
        return false;
    }
    LMX_DO(take, LMX_BACKEND(lock), &lock->base, &turn->grant);
    lmx_ids_add(&turn->items, turn->grant.items);
    turn->grant.items = (lmx_group){0};
    if (buffer)
        lmx_buffer_show(buffer);
    turn->is_inside = true;
    lock->base.claimed += turn->grant.request.units;
    lock->has_grant = lock->is_ready = false;
    lock->entries++;
    turn->caller = lmx_this_thread.caller;
    if (has_waited)
        note_wait(lock, turn);
    if (turn->next)
        lmx_lock_update(lock);
    return true;
}

void lmx_lock_hear_news(lmx_call *call, lmx_lock *lock)
{
    if (!lmx_lock_offers(lock, LMX_SURVIVES))
        return;
    lmx_turn *own = lmx_own_turn(lock);
    own->news = LMX_DO(tell_news, LMX_BACKEND(lock), &lock->base, &own->grant);
    call->news = own->news > call->news ? own->news : call->news;
    if (own->news)
        lmx_trace_note(&lock->base, "is told: %s", lmx_strerror(own->news));
}

bool lmx_lock_test(lmx_call *call, lmx_lock *lock)
{
    lmx_turn *own = lmx_own_turn(lock);
    if (!own)
        return lmx_call_fail(call, LMX_ERR_NOT_HELD,
                             "this thread has not asked for %s; call lmx_mutex_request first",
                             LMX_LABEL(lock));
    lmx_engine_drain();
    if (lmx_lock_offers(lock, LMX_NEEDS_WATCHING) && lock->is_asking)
        LMX_DO(watch, LMX_BACKEND(lock), &lock->base);
    lmx_lock_update(lock);
    if (may_go_in(lock, own) && go_in(call, lock, own, true))
        lmx_lock_hear_news(call, lock);
    return lmx_lock_is_mine(lock);
}

/* ---- Waiting ---- */

/* A rank that others need many answers from must not poll lazily. */
static bool is_a_hub(const lmx_lock *lock)
{
    return lmx_lock_offers(lock, LMX_IS_HUB) || lock->base.received >= FEW_MESSAGES * lock->entries;
}

/* One turn of the wait. Returns false at the deadline, or on a failure. */
static bool wait_a_little(lmx_lock *lock, lmx_waiter *waiter)
{
    lmx_sight sight = lmx_lock_offers(lock, LMX_NEEDS_WATCHING) && lock->is_asking
                          ? LMX_DO(watch, LMX_BACKEND(lock), &lock->base)
                          : LMX_KEEP_POLLING;
    if (sight == LMX_LOOK_NOW)
        lmx_lock_update(lock);
    return sight == LMX_LOOK_NOW ||
           (sight == LMX_NEEDS_NO_MESSAGE ? lmx_wait_lazy_turn : lmx_wait_turn)(waiter);
}

static void stop_waiting(lmx_waiter *waiter)
{
    lmx_wait_end(waiter);
    ((lmx_lock *)waiter->port)->users--;
}

static void withdraw(void *waiter)
{
    lmx_lock *lock = (lmx_lock *)((lmx_waiter *)waiter)->port;
    stop_waiting(waiter);
    lmx_lock_give_up(lock, lmx_own_turn(lock));
}

/* A node whose ranks keep handing the lock to each other must still learn that another node waits.
 * A poll now costs this rank no place in the queue, even if MPI yields. */
static void look_before_waiting(lmx_lock *lock, const lmx_turn *turn)
{
    lmx_lock_set *set = lmx_lock_set_of(lock);
    if (lmx_lock_offers(lock, LMX_IS_LOCAL) || turn->since - set->looked_at < IDLE_LOOK)
        return;
    set->looked_at = turn->since;
    lmx_engine_poll();
}

/* Unless the grant comes, the thread leaves the queue, and the call has an error or a result. */
static bool await_grant(lmx_call *call, lmx_lock *lock, lmx_turn *turn, lmx_nanoseconds deadline,
                        lmx_detour *detour)
{
    bool needs_watching = lmx_lock_offers(lock, LMX_NEEDS_WATCHING), has_turned_off = false;
    lmx_waiter waiter = {deadline,
                         lmx_lock_comm(lock),
                         LMX_FOR_LOCK,
                         &lock->base.port,
                         .usual = is_a_hub(lock) ? 0 : lmx_lock_set_of(lock)->usual_wait,
                         .behind_a_thread = lock->queue->next,
                         .interruptible = !call->must_finish,
                         .untimed = deadline == LMX_NEVER && !lmx_trace_of(&lock->base) &&
                                    !needs_watching};
    if (needs_watching)
        look_before_waiting(lock, turn);
    lock->users++;
    while (!lock->is_closing && !may_go_in(lock, turn) && !turn->is_refused &&
           !(has_turned_off = detour && detour->take(call, lock, detour)) &&
           wait_a_little(lock, &waiter))
        if (waiter.waited) /* a shorter wait is not worth it */
            lmx_call_test_cancel(call, (lmx_undo){withdraw, &waiter});
    stop_waiting(&waiter);
    if (has_turned_off) {
        count_wait(lock, turn, !call->code);
        lmx_lock_give_up(lock, turn);
        return false;
    }
    if (check_open(call, lock) && may_go_in(lock, turn))
        return true;
    int result = turn->grant.request.trying ? LMX_BUSY : LMX_TIMED_OUT;
    lmx_lock_give_up(lock, turn);
    if (!call->code && lmx_call_comm_works(call, lmx_lock_comm(lock)))
        call->code = result;
    return false;
}

void lmx_lock_acquire_unheard(lmx_call *call, lmx_lock *lock, lmx_request request,
                              lmx_nanoseconds deadline, lmx_detour *detour)
{
    bool has_asked_before = lmx_own_turn(lock);
    if (!lmx_lock_request(call, lock, request))
        return;
    lmx_turn *own = lmx_own_turn(lock);
    if (may_go_in(lock, own))
        go_in(call, lock, own, has_asked_before);
    else if (await_grant(call, lock, own, deadline, detour))
        go_in(call, lock, own, true);
}

void lmx_lock_acquire(lmx_call *call, lmx_lock *lock, lmx_request request, lmx_nanoseconds deadline)
{
    lmx_lock_acquire_unheard(call, lock, request, deadline, NULL);
    if (!call->code)
        lmx_lock_hear_news(call, lock);
}

/* ---- Leaving ---- */

/* Other threads may join or leave the queue meanwhile. Returns false if MPI has failed. */
static bool await_back_end(lmx_lock *lock)
{
    if (!lock->is_busy)
        return true;
    lmx_waiter waiter = {LMX_NEVER, lmx_lock_comm(lock), LMX_FOR_RANKS};
    lock->users++;
    while (lock->is_busy && lmx_wait_turn(&waiter))
        continue;
    lmx_wait_end(&waiter);
    lock->users--;
    return !lock->is_busy;
}

/* After LMX_DATA_LOST, even unchanged data becomes a new version, which ends that news. */
static bool finish(lmx_lock *lock, lmx_turn *holder)
{
    lmx_buffer *buffer = lmx_buffer_of(lock);
    if (!lock->base.cargo && !holder->grant.news_for_next)
        return true;
    if (!await_back_end(lock))
        return false;
    if (buffer && holder->bails_out)
        lmx_buffer_abandon(buffer);
    else if (buffer && holder->grant.request.mode != LMX_READ)
        lmx_buffer_save(buffer, holder->news == LMX_DATA_LOST);
    LMX_TELL(finish, LMX_BACKEND(lock), &lock->base, &holder->grant);
    if (lmx_lock_offers(lock, LMX_SURVIVES))
        lmx_lock_update(lock);
    return true;
}

/* After an exit, the holder reads its inbox. Otherwise it would not see that others have asked, and
 * could take its own idle token again and again. It stops once it has sent something, since further
 * polls only delay it. But now and then it reads everything: if it always asked again before it had
 * passed on the requests of others, it would get more than its share. */
static void look_after_exit(lmx_lock *lock, int64_t sent_before, lmx_nanoseconds now)
{
    lmx_lock_set *set = lmx_lock_set_of(lock);
    if (lmx_lock_offers(lock, LMX_HAS_NO_INBOX) || lock->stays_on_node ||
        now - set->looked_at < FRESH_LOOK)
        return;
    set->looked_at = now;
    bool thorough = lmx_lock_comm(lock)->size > 2 &&
                    (is_a_hub(lock) || lock->entries % EXITS_BETWEEN_DRAINS == 0);
    /* Open MPI 5 reports a TCP message only in the poll after the slow one that has read it. */
    for (int i = 0; i < MOST_IN_ONE_LOOK && (thorough || lock->base.sent == sent_before); i++)
        if (!lmx_engine_poll() && (i > 0 || lmx_now() - now < SLOW_POLL))
            return;
}

void lmx_lock_release(lmx_lock *lock, lmx_turn *holder, int units, lmx_group items)
{
    lmx_grant given = holder->grant;
    bool is_all = units == given.request.units;
    assert(holder->is_inside && units > 0 && units <= given.request.units);
    given.request.units = units;
    given.items =
        holder->items.count && !items.count ? (lmx_group){units, holder->items.at} : items;
    bool works = (!is_all || finish(lock, holder)) && await_back_end(lock);
    int64_t sent = lock->base.sent;
    if (works) {
        LMX_DO(release, LMX_BACKEND(lock), &lock->base, &given);
        lock->base.claimed -= units;
    }
    holder->grant.request.units -= units;
    lmx_ids_remove(&holder->items, given.items);
    int64_t now = lmx_lock_time(lock);
    if (is_all) {
        lock->time_holding += now - holder->since;
        lmx_profile_hold(lmx_lock_set_of(lock)->profile, now - holder->since, holder->caller);
        leave_queue(lock, holder);
    }
    /* The next thread asks only after the look, or it could keep an idle token from other ranks. */
    lmx_lock_note_status(lock);
    look_after_exit(lock, sent, now);
    if (lock->queue)
        lmx_lock_update(lock);
}

void lmx_lock_downgrade(lmx_lock *lock, lmx_turn *writer)
{
    assert(writer->is_inside && writer->grant.request.mode == LMX_WRITE);
    if (!finish(lock, writer) || !await_back_end(lock))
        return;
    LMX_DO(downgrade, LMX_BACKEND(lock), &lock->base);
    writer->grant = (lmx_grant){{1, LMX_READ}, .suspects = writer->grant.suspects};
    lmx_lock_update(lock);
}

void lmx_lock_bail_out(lmx_lock *lock, lmx_turn *holder)
{
    holder->bails_out = true;
    if (!holder->was_cancelled)
        holder->grant.news_for_next = holder->news ? holder->news : LMX_OWNER_DIED;
    lmx_lock_release(lock, holder, holder->grant.request.units, (lmx_group){0});
}

void lmx_lock_let_go(void *object)
{
    lmx_lock *first = object;
    for (lmx_lock *lock = first; lock < first + (first->base.place ? 1 : lmx_lanes_of(first));
         lock++) {
        lmx_turn *own = lmx_own_turn(lock);
        if (own && own->is_inside)
            lmx_lock_bail_out(lock, own);
        else if (own)
            lmx_lock_give_up(lock, own);
    }
}
