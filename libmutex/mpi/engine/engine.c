#include "mpi/engine/engine.h"

#include "mpi/transport/job.h"

#include <pthread.h>

enum { MOST_IN_ONE_DRAIN = 1024 };

lmx_engine_state lmx_engine;
_Thread_local bool lmx_is_barred_from_mpi;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static bool try_to_enter(void)
{
    return pthread_mutex_trylock(&mutex) == 0;
}

static void catch_up_with_clock(void)
{
    uint64_t outside = atomic_load_explicit(&lmx_engine.outside_clock, memory_order_relaxed);
    lmx_engine.clock = outside > lmx_engine.clock ? outside : lmx_engine.clock;
}

void lmx_engine_enter(void)
{
    /* A forked child touches no state, and its copy of the mutex may be held for good. */
    if (lmx_is_forked)
        return;
    if (!try_to_enter()) {
        lmx_engine.contenders++;
        pthread_mutex_lock(&mutex);
        lmx_engine.contenders--;
    }
    catch_up_with_clock();
}

void lmx_engine_leave(void)
{
    if (lmx_is_forked)
        return;
    if (atomic_load_explicit(&lmx_engine.outside_clock, memory_order_relaxed))
        lmx_raise_clock(lmx_engine.clock);
    pthread_mutex_unlock(&mutex);
}

bool lmx_engine_enter_if_unattended(uint64_t *polls_seen)
{
    uint64_t before = *polls_seen;
    *polls_seen = atomic_load_explicit(&lmx_engine.caller_polls, memory_order_relaxed);
    if (*polls_seen != before || !try_to_enter())
        return false;
    catch_up_with_clock();
    return true;
}

static _Thread_local bool left_to_block;

void lmx_engine_before_blocking(void)
{
    left_to_block = lmx_engine.thread_level == MPI_THREAD_MULTIPLE;
    if (left_to_block)
        lmx_engine_leave();
}

void lmx_engine_after_blocking(void)
{
    if (left_to_block)
        lmx_engine_enter();
}

lmx_activity lmx_engine_poll(void)
{
    lmx_activity most = LMX_NOTHING;
    for (lmx_comm *comm = lmx_engine.comms; comm && !lmx_is_barred_from_mpi; comm = comm->next) {
        lmx_activity found = lmx_comm_poll(comm);
        most = found > most ? found : most;
    }
    lmx_engine.work += most == LMX_WORK;
    return most;
}

lmx_activity lmx_engine_drain(void)
{
    lmx_activity most = LMX_NOTHING, found;
    for (int i = 0; i < MOST_IN_ONE_DRAIN && (found = lmx_engine_poll()); i++)
        most = found > most ? found : most;
    return most;
}

size_t lmx_engine_timer_count(void)
{
    size_t count = 0;
    for (const lmx_comm *comm = lmx_engine.comms; comm; comm = comm->next)
        count += comm->timers.count;
    return count;
}
