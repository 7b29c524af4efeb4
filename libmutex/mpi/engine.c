#include "mpi/engine.h"

#include "core/heap.h"
#include "mpi/handles.h"
#include "mpi/stall.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

/* A waiter polls, and yields now and then since not every MPI does. Sleeping any sooner makes
 * convoys. After that it sleeps for a share of what it has waited, which bounds the relative delay.
 */
enum { POLLS_BETWEEN_YIELDS = 64, SLEEP_SHARE = 8, MOST_IN_ONE_DRAIN = 1024 };
#define POLLING_TIME (5 * LMX_MILLISECOND)
#define LONGEST_SLEEP (8 * LMX_MILLISECOND)

/* Early in a wait that usually lasts, it yields several times between polls. Where ranks share a
 * core and a poll is a system call, that lets the rank whose turn it is run sooner. */
enum { EARLY_PERCENT = 60, EARLY_YIELDS = 5 };
#define LASTING_WAIT (300 * LMX_MICROSECOND)

uint64_t lmx_process_clock;
lmx_team *lmx_teams;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int contenders;
static atomic_uint_fast64_t caller_polls;
static lmx_heap timers; /* of lock handles; an entry counts only if the lock agrees */

lmx_nanoseconds lmx_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * LMX_SECOND + now.tv_nsec;
}

void lmx_sleep(lmx_nanoseconds duration)
{
    struct timespec time = {duration / LMX_SECOND, duration % LMX_SECOND};
    nanosleep(&time, NULL);
}

void lmx_engine_enter(void)
{
    if (pthread_mutex_trylock(&mutex) == 0)
        return;
    contenders++;
    pthread_mutex_lock(&mutex);
    contenders--;
}

void lmx_engine_leave(void)
{
    pthread_mutex_unlock(&mutex);
}

bool lmx_engine_enter_if_unattended(uint64_t *polls_seen)
{
    uint64_t before = *polls_seen;
    *polls_seen = atomic_load_explicit(&caller_polls, memory_order_relaxed);
    return *polls_seen == before && pthread_mutex_trylock(&mutex) == 0;
}

/* ---- Timers ---- */

void lmx_engine_set_timer(lmx_lock *lock, lmx_nanoseconds due)
{
    lock->timer_due = due;
    if (due != LMX_NEVER)
        lmx_heap_push(&timers, (lmx_due){due, 0, (int64_t)lock->handle});
}

size_t lmx_engine_timer_count(void)
{
    return timers.count;
}

static bool fire_a_timer(void)
{
    for (lmx_nanoseconds now = lmx_now(); timers.count && timers.at[0].when <= now;) {
        lmx_due due = lmx_heap_pop(&timers);
        lmx_lock *lock = lmx_handle_object((uintptr_t)due.what, LMX_ANY_HANDLE);
        if (lock && lock->timer_due == due.when) {
            lmx_lock_on_timer(lock);
            return true;
        }
    }
    return false;
}

void lmx_engine_release(void)
{
    free(timers.at);
    timers = (lmx_heap){0};
}

/* ---- Polling ---- */

typedef enum { NOTHING, WANDERING, WORK } activity;

/* At most one message from each team, so that a waiter learns at once of the one that it needs. */
static activity poll_once(void)
{
    activity found = timers.count && fire_a_timer() ? WANDERING : NOTHING;
    for (lmx_team *team = lmx_teams; team; team = team->next) {
        int from;
        const lmx_envelope *envelope = lmx_channel_receive(team->channel, &from);
        if (!envelope)
            continue;
        if (found != WORK)
            found = envelope->pauses < (uint32_t)team->size ? WORK : WANDERING;
        lmx_lock_on_message(team->locks.at[envelope->lock], envelope, from);
    }
    return found;
}

bool lmx_engine_poll(void)
{
    return poll_once() != NOTHING;
}

bool lmx_engine_drain(void)
{
    bool worked = false;
    activity found;
    for (int i = 0; i < MOST_IN_ONE_DRAIN && (found = poll_once()) != NOTHING; i++)
        worked |= found == WORK;
    return worked;
}

static void step_aside(lmx_nanoseconds sleep, int yields)
{
    if (sleep == LONGEST_SLEEP)
        lmx_helper_park();
    lmx_engine_leave();
    if (sleep > 0)
        lmx_sleep(sleep);
    else
        while (yields--)
            sched_yield();
    lmx_engine_enter();
}

static lmx_nanoseconds sleep_after(const lmx_waiter *waiter, lmx_nanoseconds now)
{
    lmx_nanoseconds sleep = waiter->waited < POLLING_TIME ? 0 : waiter->waited / SLEEP_SHARE;
    sleep = sleep < LONGEST_SLEEP ? sleep : LONGEST_SLEEP;
    return sleep < waiter->deadline - now ? sleep : waiter->deadline - now;
}

bool lmx_engine_wait(lmx_waiter *waiter)
{
    /* Only the mutex's holder writes it, so this needs no atomic addition. */
    atomic_store_explicit(&caller_polls,
                          atomic_load_explicit(&caller_polls, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    activity found = poll_once();
    if (lmx_waits_block && found == NOTHING)
        lmx_block(waiter);
    bool early = waiter->usual > LASTING_WAIT && waiter->waited < POLLING_TIME &&
                 waiter->waited < waiter->usual / 100 * EARLY_PERCENT;
    bool contended = atomic_load_explicit(&contenders, memory_order_relaxed);
    bool due_a_break =
        ++waiter->polls % POLLS_BETWEEN_YIELDS == 0 || waiter->waited >= POLLING_TIME;
    if (!contended && !due_a_break && !early && waiter->deadline == LMX_NEVER)
        return true;

    lmx_nanoseconds now = lmx_now();
    waiter->since = waiter->since ? waiter->since : now;
    waiter->waited = now - waiter->since;
    if (lmx_waits_block)
        return now < waiter->deadline;
    if (found == NOTHING && due_a_break && now < waiter->deadline)
        step_aside(sleep_after(waiter, now), 1);
    else if (contended || (found == NOTHING && early))
        step_aside(0, early ? EARLY_YIELDS : 1);
    return now < waiter->deadline;
}

int lmx_engine_complete(MPI_Request *request, MPI_Status *status)
{
    int complete;
    lmx_waiter waiter = {
        .deadline = LMX_NEVER, .untimed = true, .request = request, .status = status};
    while (waiter.request &&
           (waiter.result = MPI_Test(request, &complete, status)) == MPI_SUCCESS && !complete) {
        lmx_engine_wait(&waiter);
        lmx_stall_check(&waiter, "other ranks, in a collective call or lmx_wait");
    }
    lmx_helper_unpark(); /* a blocking call may follow */
    return waiter.result;
}
