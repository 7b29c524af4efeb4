/* The front end's dealings with the threads of its rank: asking, waiting, entering and leaving. */
#include "mpi/engine/wait.h"
#include "mpi/lock/lock.h"

/* An inbox that was read this recently is not read again. */
#define FRESH_LOOK (LMX_MICROSECOND / 2)
/* The same, for a lock that needs no message itself. */
#define SLOW_POLL LMX_MICROSECOND
#define IDLE_LOOK (400 * LMX_MICROSECOND)
enum { MOST_IN_ONE_LOOK = 1024, EXITS_BETWEEN_DRAINS = 4, MEDIAN_STEP_SHARE = 8, FEW_MESSAGES = 4 };

bool lmx_call_may_use(lmx_call *call, lmx_lock *lock)
{
    call->comm = lock->port.comm;
    return lmx_call_has_thread(call) && lmx_call_comm_works(call, call->comm);
}

lmx_lock *lmx_call_lock(lmx_call *call, const void *handle, const lmx_handle_kind *kind)
{
    lmx_lock *lock = lmx_call_object(call, handle, kind);
    return lock && lmx_call_may_use(call, lock) ? lock : NULL;
}

static int place_of(const lmx_lock *lock, lmx_thread_id thread)
{
    for (size_t i = 0; i < lock->queue.count; i++)
        if (lock->queue.at[i].thread == thread)
            return (int)i;
    return -1;
}

int lmx_lock_place(const lmx_lock *lock)
{
    return place_of(lock, lmx_this_thread.id);
}

lmx_thread_request *lmx_lock_own_request(lmx_lock *lock)
{
    return &lock->queue.at[lmx_lock_place(lock)];
}

static void leave_queue(lmx_lock *lock, int place)
{
    lmx_this_thread.requests -= lock->queue.at[place].thread == lmx_this_thread.id;
    free(lock->queue.at[place].items.at);
    lock->queue.count--;
    for (size_t i = (size_t)place; i < lock->queue.count; i++)
        lock->queue.at[i] = lock->queue.at[i + 1];
}

bool lmx_lock_is_mine(const lmx_lock *lock)
{
    return lock->holding && (unsigned)lmx_lock_place(lock) < (unsigned)lock->holding;
}

int lmx_lock_units_at(const lmx_lock *lock, int place)
{
    return place < 0 || place > lock->holding ? 0
           : place < lock->holding            ? lock->queue.at[place].request.units
                                              : lmx_lock_unclaimed(lock);
}

bool lmx_lock_check_mine(lmx_call *call, const lmx_lock *lock)
{
    if (lmx_lock_is_mine(lock))
        return true;
    return lmx_call_fail(
        call, LMX_ERR_NOT_HELD,
        lock->holding ? "another thread of this rank holds %s, and only that one may make this call"
                      : "this rank does not hold %s; take it first",
        lock->label);
}

bool lmx_lock_check_open(lmx_call *call, const lmx_lock *lock)
{
    return !lock->closing ||
           lmx_call_fail(call, LMX_ERR_HANDLE,
                         "another thread is freeing %s, or has called MPI_Finalize", lock->label);
}

bool lmx_lock_check_riders(lmx_call *call, lmx_lock *lock)
{
    LMX_EACH_RIDER (rider, lock, check)
        if (!rider->table->check(rider, call))
            return false;
    return true;
}

bool lmx_lock_request(lmx_call *call, lmx_lock *lock, lmx_request request)
{
    if (lmx_lock_is_mine(lock))
        return lmx_call_fail(call, LMX_ERR_HELD,
                             "this thread already holds %s, and would wait for itself; "
                             "release it first",
                             lock->label);
    if (!lmx_lock_check_open(call, lock))
        return false;
    if (lmx_lock_place(lock) >= 0)
        return true;
    LMX_PUSH(lock->queue, (lmx_thread_request){lmx_this_thread.id, request});
    lmx_this_thread.requests++;
    lmx_lock_update(lock);
    /* The rest comes once the request is on its way. */
    lock->queue.at[lock->queue.count - 1].since = lmx_now();
    lock->shared_by_threads |= lock->creator != lmx_this_thread.id;
    return true;
}

static bool is_granted(const lmx_lock *lock)
{
    return lock->ready && lmx_lock_place(lock) == lock->holding;
}

static void note_wait(lmx_lock *lock, lmx_thread_request *own)
{
    lmx_nanoseconds wait = lmx_now() - own->since;
    own->since += wait;
    if (!lock->backend->table->poll)
        lock->looked_at = own->since;
    lock->counts[LMX_STAT_SECONDS_WAITING] += wait;
    /* A running median, which one long wait cannot move far. */
    lock->usual_wait += (wait > lock->usual_wait ? 1 : -1) *
                        (lock->usual_wait / MEDIAN_STEP_SHARE + LMX_MICROSECOND);
}

static void give_up(lmx_lock *lock)
{
    int place = lmx_lock_place(lock);
    lock->counts[LMX_STAT_SECONDS_WAITING] += lmx_now() - lock->queue.at[place].since;
    leave_queue(lock, place);
    lmx_lock_update(lock);
}

/* Returns whether the thread is inside. A call that must finish goes in even though it fails. */
static bool take(lmx_call *call, lmx_lock *lock, bool waited)
{
    lmx_thread_request *own = &lock->queue.at[lock->holding];
    if (lock->has_riders && !lmx_lock_check_riders(call, lock) && !call->must_finish) {
        give_up(lock);
        return false;
    }
    LMX_EACH_RIDER (rider, lock, enter)
        rider->table->enter(rider);
    if (lmx_lock_has_items(lock))
        lmx_ids_add(&own->items, lock->backend->result);
    lock->holding++;
    lock->claimed += own->request.units;
    lock->ready = false;
    lock->fence = ++lock->port.fence;
    lock->counts[LMX_STAT_ENTRIES]++;
    if (waited)
        note_wait(lock, own);
    if (lock->queue.count > (size_t)lock->holding)
        lmx_lock_update(lock);
    return true;
}

void lmx_lock_hear_news(lmx_call *call, lmx_lock *lock)
{
    LMX_EACH_RIDER (rider, lock, tell_news) {
        int news = lmx_lock_own_request(lock)->news = rider->table->tell_news(rider);
        call->news = news > call->news ? news : call->news;
    }
}

bool lmx_lock_test(lmx_call *call, lmx_lock *lock)
{
    if (lmx_lock_place(lock) < 0)
        return lmx_call_fail(call, LMX_ERR_NOT_HELD,
                             "this thread has not asked for %s; call lmx_mutex_request first",
                             lock->label);
    lmx_engine_drain();
    lmx_lock_update(lock);
    if (is_granted(lock) && take(call, lock, true))
        lmx_lock_hear_news(call, lock);
    return lmx_lock_is_mine(lock);
}

/* A rank that others need many answers from must not poll lazily. */
static bool is_a_hub(const lmx_lock *lock)
{
    return lock->backend->is_hub ||
           lock->backend->received >= FEW_MESSAGES * lock->counts[LMX_STAT_ENTRIES];
}

/* Whether the thread need wait no longer. */
static bool has_answer(lmx_lock *lock, bool trying)
{
    lmx_backend *backend = lock->backend;
    if (backend->table->poll && backend->phase == LMX_WAITING) {
        backend->table->poll(backend, true);
        if (backend->phase != LMX_WAITING)
            lmx_lock_update(lock);
    }
    return is_granted(lock) ||
           (trying && !backend->held && (backend->phase == LMX_IDLE || lock->attempts.is_taken));
}

static void stop_waiting(lmx_waiter *waiter)
{
    lmx_wait_end(waiter);
    ((lmx_lock *)waiter->port)->waiters--;
}

static void withdraw(void *waiter)
{
    stop_waiting(waiter);
    give_up((lmx_lock *)((lmx_waiter *)waiter)->port);
}

/* Unless the grant comes, the thread leaves the queue. The call then has an error, or `result`. */
static bool await_grant(lmx_call *call, lmx_lock *lock, lmx_nanoseconds deadline, int result)
{
    lmx_waiter waiter = {deadline,
                         lock->port.comm,
                         LMX_FOR_LOCK,
                         &lock->port,
                         .usual = is_a_hub(lock) ? 0 : lock->usual_wait,
                         .behind_a_thread = lock->queue.count > 1,
                         .interruptible = !call->must_finish,
                         .untimed =
                             deadline == LMX_NEVER && !lock->trace && !lock->backend->table->poll};
    lmx_nanoseconds asked_at = lock->queue.at[lock->queue.count - 1].since;
    /* Its turn may come without a poll. Here one costs no place in the queue, even if MPI yields.
     */
    if (lock->backend->table->poll && asked_at - lock->looked_at >= IDLE_LOOK / 4) {
        lock->looked_at = asked_at;
        lmx_engine_poll();
    }
    lock->waiters++;
    while (!lock->closing && !has_answer(lock, result == LMX_BUSY) &&
           (lock->backend->needs_no_look ? lmx_wait_lazy_turn : lmx_wait_turn)(&waiter))
        if (waiter.waited) /* a shorter wait is not worth it */
            lmx_call_test_cancel(call, (lmx_undo){withdraw, &waiter});
    stop_waiting(&waiter);
    if (lmx_lock_check_open(call, lock) && is_granted(lock))
        return true;
    give_up(lock);
    if (!call->code && lmx_call_comm_works(call, lock->port.comm))
        call->code = result;
    return false;
}

void lmx_lock_acquire_unheard(lmx_call *call, lmx_lock *lock, lmx_request request,
                              lmx_nanoseconds deadline)
{
    bool asked_before = lmx_lock_place(lock) >= 0;
    if (!lmx_lock_request(call, lock, request))
        return;
    if (is_granted(lock))
        take(call, lock, asked_before);
    else if (await_grant(call, lock, deadline, LMX_TIMED_OUT))
        take(call, lock, true);
}

void lmx_lock_acquire(lmx_call *call, lmx_lock *lock, lmx_request request, lmx_nanoseconds deadline)
{
    lmx_lock_acquire_unheard(call, lock, request, deadline);
    if (!call->code)
        lmx_lock_hear_news(call, lock);
}

static bool is_a_rider_busy(const lmx_lock *lock)
{
    LMX_EACH_RIDER (rider, lock, is_busy)
        if (rider->table->is_busy(rider))
            return true;
    return false;
}

/* Other threads may join or leave the queue meanwhile. */
static void await_riders(lmx_lock *lock)
{
    if (!is_a_rider_busy(lock))
        return;
    lmx_waiter waiter = {LMX_NEVER, lock->port.comm, LMX_FOR_RANKS};
    lock->waiters++;
    while (is_a_rider_busy(lock) && lmx_wait_turn(&waiter))
        continue;
    lmx_wait_end(&waiter);
    lock->waiters--;
}

static void try_once(lmx_call *call, lmx_lock *lock, lmx_request request)
{
    lmx_backend *backend = lock->backend;
    if (lock->queue.count && lmx_lock_place(lock) != 0) {
        call->code = LMX_BUSY;
        return;
    }
    /* Otherwise a request is under way already, and this one takes it up. */
    request.trying = backend->refuses && backend->phase == LMX_IDLE;
    if (!lmx_lock_request(call, lock, request))
        return;
    if (request.trying) {
        backend->table->request(backend, lock->asked = request);
        lmx_lock_update(lock);
    }
    lock->attempts.is_taken = false;
    if (backend->phase == LMX_WAITING && !(request.trying && backend->decides))
        lmx_attempt_begin(&lock->attempts, &lock->port);
    else
        lock->attempts.serial++;
    if ((is_granted(lock) || await_grant(call, lock, LMX_NEVER, LMX_BUSY)) &&
        take(call, lock, true))
        lmx_lock_hear_news(call, lock);
}

/* A restart loses the question, so it is asked again. */
void lmx_lock_try(lmx_call *call, lmx_lock *lock, lmx_request request)
{
    uint64_t base;
    do {
        await_riders(lock);
        base = lock->restart.base;
        call->code = LMX_OK;
        try_once(call, lock, request);
    } while (call->code == LMX_BUSY && lock->restart.base != base);
}

/* After an exit, the holder reads its inbox. Otherwise it would not see that others have asked, and
 * could take its own idle token again and again. It stops once it has sent something, since further
 * polls only delay it. But now and then it reads everything: if it always asked again before it had
 * passed on the requests of others, it would get more than its share. */
static void look_after_exit(lmx_lock *lock, int64_t sent_before, lmx_nanoseconds now)
{
    if (now - lock->looked_at < (lock->backend->needs_no_look ? IDLE_LOOK : FRESH_LOOK))
        return;
    lock->looked_at = now;
    bool thorough = lock->port.comm->size > 2 &&
                    (is_a_hub(lock) || lock->counts[LMX_STAT_ENTRIES] % EXITS_BETWEEN_DRAINS == 0);
    /* Open MPI 5 reports a TCP message only in the poll after the slow one that has read it. */
    for (int i = 0; i < MOST_IN_ONE_LOOK && (thorough || lock->backend->sent == sent_before); i++)
        if (!lmx_engine_poll() && (i > 0 || lmx_now() - now < SLOW_POLL))
            return;
}

/* Returns where the holder at this place then is. */
static int take_leave_of_riders(lmx_lock *lock, int place, int units)
{
    lmx_thread_request own = lock->queue.at[place];
    await_riders(lock);
    if (units == own.request.units)
        LMX_EACH_RIDER (rider, lock, leave)
            rider->table->leave(rider, &own);
    await_riders(lock);
    return place_of(lock, own.thread);
}

void lmx_lock_release_at(lmx_lock *lock, int place, int units, lmx_group items)
{
    lmx_backend *backend = lock->backend;
    if (lock->has_riders)
        place = take_leave_of_riders(lock, place, units);
    lmx_thread_request *own = &lock->queue.at[place];
    bool whole = units == own->request.units;
    if (own->items.count && !items.count)
        items = (lmx_group){units, own->items.at};
    int64_t sent = backend->sent;
    lmx_lock_give_back(lock, units, items);
    lock->claimed -= units;
    own->request.units -= units;
    lmx_ids_remove(&own->items, items);
    lmx_nanoseconds now = lmx_now();
    if (whole) {
        lock->counts[LMX_STAT_SECONDS_HOLDING] += now - own->since;
        lock->holding--;
        leave_queue(lock, place);
    }
    look_after_exit(lock, sent, now);
    if (lock->queue.count || backend->phase != LMX_IDLE)
        lmx_lock_update(lock);
}

void lmx_lock_release(lmx_lock *lock, int units)
{
    lmx_lock_release_at(lock, lock->holding == 1 ? 0 : lmx_lock_place(lock), units, (lmx_group){0});
}

void lmx_lock_bail_out(lmx_lock *lock, int place)
{
    lmx_thread_request *holder = &lock->queue.at[place];
    holder->bails_out = true;
    if (!holder->was_cancelled)
        holder->news_for_next = holder->news ? holder->news : LMX_OWNER_DIED;
    lmx_lock_release_at(lock, place, holder->request.units, (lmx_group){0});
}

void lmx_lock_let_go(void *object)
{
    lmx_lock *lock = object;
    if (lmx_lock_is_mine(lock))
        lmx_lock_bail_out(lock, lmx_lock_place(lock));
    else if (lmx_lock_place(lock) >= 0)
        give_up(lock);
}
