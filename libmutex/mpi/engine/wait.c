#include "mpi/engine/wait.h"

#include "mpi/engine/helper.h"
#include "mpi/engine/yield.h"
#include "mpi/transport/job.h"

#include <sched.h>

/* A waiter polls, and yields now and then since not every MPI does. Once no message has come for
 * POLLING_TIME, it sleeps for a share of that quiet time. Sleeping any sooner would hold up the
 * rank behind it, which would then fall asleep too. */
enum { POLLS_BETWEEN_YIELDS = 64, SLEEP_SHARE = 8, LAZY_TURNS = 8 };
#define POLLING_TIME (5 * LMX_MILLISECOND)
#define LONGEST_SLEEP (8 * LMX_MILLISECOND)

/* Early in a wait that usually lasts, it yields several times between polls. Where ranks share a
 * core and a poll is a system call, that lets the rank whose turn it is run sooner. */
enum { EARLY_PERCENT = 60, EARLY_YIELDS = 5 };
#define LASTING_WAIT (300 * LMX_MICROSECOND)

#define BLOCKING_NAP (5 * LMX_MICROSECOND)

#define INTERRUPTION_TIME (50 * LMX_MILLISECOND)

int (*lmx_wait_is_interrupted)(void);

static _Thread_local const lmx_waiter *interrupted_wait;
static bool blocks;
static lmx_wait_observer *observers;

void lmx_observe_waits(lmx_wait_observer *observer)
{
    observer->next = observers;
    observers = observer;
}

/* ---- LMX_WAIT=block: in a simulator, every poll costs simulated time ---- */

bool lmx_wait_configure(lmx_error *error)
{
    static const char *const ways[] = {"poll", "block", NULL};
    const char *text = lmx_environment("LMX_WAIT");
    int way = text ? lmx_choose("LMX_WAIT value", text, ways, error) : 0;
    /* The engine's mutex stays held in MPI_Waitany, which would shut other threads out. */
    blocks = way > 0 && lmx_engine.thread_level < MPI_THREAD_MULTIPLE;
    for (lmx_wait_observer *o = observers; o && way >= 0; o = o->next)
        if (o->configure && !o->configure(error))
            return false;
    return way >= 0;
}

/* Returns once a message has come or the waiter's request is complete, or else after a nap. */
static void block(lmx_waiter *waiter)
{
    int comms = 0, count = 0, which = MPI_UNDEFINED;
    for (const lmx_comm *comm = lmx_engine.comms; comm; comm = comm->next)
        comms++;
    MPI_Request requests[comms + 1];
    bool possible = waiter->untimed && !lmx_engine_timer_count();
    for (const lmx_comm *comm = lmx_engine.comms; comm; comm = comm->next) {
        requests[count] = lmx_channel_pending_receive(comm->channel);
        possible &= requests[count++] != MPI_REQUEST_NULL && !comm->failure;
    }
    if (!possible) {
        lmx_sleep(BLOCKING_NAP);
        return;
    }
    MPI_Status status;
    requests[count] = waiter->request ? *waiter->request : MPI_REQUEST_NULL;
    int result = MPI_Waitany(count + 1, requests, &which, &status);
    for (lmx_comm *comm = lmx_engine.comms; comm; comm = comm->next) {
        if (which-- == 0) {
            comm->failure = result;
            lmx_channel_received(comm->channel, &status);
        }
    }
    if (which != 0 || !waiter->request)
        return;
    *waiter->request = requests[count];
    waiter->request = NULL;
    waiter->result = result;
    if (waiter->status != MPI_STATUS_IGNORE)
        *waiter->status = status;
}

/* ---- Polling, yielding and sleeping ---- */

static void step_aside(lmx_nanoseconds sleep, int yields, bool for_a_thread)
{
    if (sleep == LONGEST_SLEEP)
        lmx_helper_park();
    lmx_engine_leave();
    if (sleep > 0)
        lmx_sleep(sleep);
    while (sleep <= 0 && yields--) {
        if (for_a_thread)
            sched_yield();
        else
            lmx_yield_to_other_ranks();
    }
    lmx_engine_enter();
}

static lmx_nanoseconds sleep_after(const lmx_waiter *waiter, lmx_nanoseconds now)
{
    lmx_nanoseconds sleep = waiter->sleepy ? (now - waiter->last_work) / SLEEP_SHARE : 0;
    sleep = sleep < LONGEST_SLEEP ? sleep : LONGEST_SLEEP;
    return sleep < waiter->deadline - now ? sleep : waiter->deadline - now;
}

static lmx_nanoseconds look_at_time(lmx_waiter *waiter)
{
    lmx_nanoseconds now = lmx_now();
    if (!waiter->since || waiter->work_seen != lmx_engine.work)
        waiter->last_work = now;
    waiter->work_seen = lmx_engine.work;
    waiter->since = waiter->since ? waiter->since : now;
    waiter->waited = now - waiter->since;
    waiter->sleepy = now - waiter->last_work >= POLLING_TIME;
    for (lmx_wait_observer *o = observers; o && waiter->waited >= POLLING_TIME; o = o->next)
        o->lasts(waiter);
    return now;
}

static bool is_interrupted(lmx_waiter *waiter)
{
    if (!waiter->interruptible || !lmx_wait_is_interrupted ||
        waiter->waited - waiter->asked_after < INTERRUPTION_TIME)
        return false;
    waiter->asked_after = waiter->waited;
    waiter->outer = interrupted_wait;
    interrupted_wait = waiter;
    lmx_engine_leave();
    waiter->interrupted = lmx_wait_is_interrupted();
    lmx_engine_enter();
    interrupted_wait = waiter->outer;
    return waiter->interrupted;
}

const lmx_waiter *lmx_interrupted_wait(void)
{
    return interrupted_wait;
}

bool lmx_wait_turn(lmx_waiter *waiter)
{
    /* Only the mutex's holder writes it, so this needs no atomic addition. */
    atomic_store_explicit(&lmx_engine.caller_polls,
                          atomic_load_explicit(&lmx_engine.caller_polls, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    lmx_activity found = lmx_engine_poll();
    if (waiter->comm && waiter->comm->failure)
        return false;
    if (blocks && !found && !lmx_is_barred_from_mpi)
        block(waiter);
    bool early = waiter->usual > LASTING_WAIT && waiter->waited < POLLING_TIME &&
                 waiter->waited < waiter->usual / 100 * EARLY_PERCENT;
    bool contended = atomic_load_explicit(&lmx_engine.contenders, memory_order_relaxed);
    bool due_a_break = ++waiter->polls % POLLS_BETWEEN_YIELDS == 0 || waiter->sleepy;
    if (!contended && !due_a_break && !early && waiter->deadline == LMX_NEVER)
        return true;

    lmx_nanoseconds now = look_at_time(waiter);
    if (is_interrupted(waiter))
        return false;
    if (blocks)
        return now < waiter->deadline;
    if (!found && due_a_break && now < waiter->deadline)
        step_aside(sleep_after(waiter, now), 1, contended || waiter->behind_a_thread);
    else if (contended || (!found && early))
        step_aside(0, early ? EARLY_YIELDS : 1, contended || waiter->behind_a_thread);
    return now < waiter->deadline;
}

bool lmx_wait_lazy_turn(lmx_waiter *waiter)
{
    if (waiter->sleepy || waiter->deadline != LMX_NEVER || ++waiter->lazy_turns % LAZY_TURNS == 0)
        return lmx_wait_turn(waiter);
    step_aside(0, 1, waiter->behind_a_thread);
    return true;
}

void lmx_wait_end(lmx_waiter *waiter)
{
    if (waiter->waited < POLLING_TIME)
        return;
    lmx_helper_unpark(); /* a blocking call may follow */
    for (lmx_wait_observer *o = observers; o; o = o->next)
        if (o->ends)
            o->ends(waiter);
}

int lmx_wait_for_request(MPI_Request *request, MPI_Status *status, const lmx_comm *comm)
{
    int complete;
    lmx_waiter waiter = {LMX_NEVER,       comm, LMX_FOR_RANKS, .untimed = true, .request = request,
                         .status = status};
    while (waiter.request &&
           (waiter.result = MPI_Test(request, &complete, status)) == MPI_SUCCESS && !complete &&
           lmx_wait_turn(&waiter))
        continue;
    lmx_wait_end(&waiter);
    return comm && comm->failure ? comm->failure : waiter.result;
}
