/* The thread that answers for a rank whose program is busy elsewhere. */
#include "mpi/engine.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

/* MPI offers no wait that leaves the core free, so the helper naps between polls: briefly after a
 * message, when more are likely, and longer as things stay quiet. */
#define SHORTEST_NAP (50 * LMX_MICROSECOND)
#define LONGEST_NAP (8 * LMX_MILLISECOND)
#define ATTENDED_NAP LMX_MILLISECOND
enum { QUIET_SHARE = 48 };

typedef struct {
    pthread_t thread;
    atomic_bool stopping;
} helper;

static helper *running;
static int wanted_by;

static pthread_mutex_t bench = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t called_back = PTHREAD_COND_INITIALIZER;
static bool parked; /* written with both mutexes held */

static void set_parked(bool value)
{
    if (parked == value)
        return;
    pthread_mutex_lock(&bench);
    parked = value;
    pthread_cond_signal(&called_back);
    pthread_mutex_unlock(&bench);
}

void lmx_helper_park(void)
{
    set_parked(true);
}

void lmx_helper_unpark(void)
{
    set_parked(false);
}

static void sit_out(void)
{
    pthread_mutex_lock(&bench);
    while (parked)
        pthread_cond_wait(&called_back, &bench);
    pthread_mutex_unlock(&bench);
}

static void *serve(void *argument)
{
    helper *self = argument;
    uint64_t polls_seen = 0;
    for (lmx_nanoseconds nap = ATTENDED_NAP, last_work = lmx_now(); !self->stopping;) {
        lmx_sleep(nap);
        sit_out();
        lmx_nanoseconds now = lmx_now();
        if (!lmx_engine_enter_if_unattended(&polls_seen)) {
            last_work = now;
            nap = ATTENDED_NAP;
            continue;
        }
        last_work = lmx_engine_drain() ? now : last_work;
        lmx_engine_leave();
        nap = SHORTEST_NAP + (now - last_work) / QUIET_SHARE;
        nap = nap < LONGEST_NAP ? nap : LONGEST_NAP;
    }
    return NULL;
}

int lmx_helper_retain(void)
{
    if (wanted_by++)
        return 0;
    /* The program's signals are for its own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    running = lmx_allocate(1, sizeof *running);
    int failure = pthread_create(&running->thread, NULL, serve, running);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        free(running);
        wanted_by = 0;
    }
    return failure;
}

void lmx_helper_release(void)
{
    if (--wanted_by)
        return;
    /* It never waits for the mutex, so it can be joined with that held. */
    running->stopping = true;
    lmx_helper_unpark();
    pthread_join(running->thread, NULL);
    free(running);
}
