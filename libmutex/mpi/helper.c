/* The thread that answers for a rank whose program is busy elsewhere. */
#include "mpi/engine.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

/* MPI offers no wait that leaves the core free, so the helper naps between polls: briefly after a
 * message, when more are likely, and longer as things stay quiet. */
#define SHORTEST_NAP (50 * LMX_MICROSECOND)
#define LONGEST_NAP LMX_MILLISECOND

typedef struct {
    pthread_t thread;
    atomic_bool stopping;
} helper;

static helper *running;
static int wanted_by;

static void *serve(void *argument)
{
    helper *self = argument;
    uint64_t polls_seen = 0;
    for (lmx_nanoseconds nap = LONGEST_NAP; !self->stopping;) {
        lmx_sleep(nap);
        if (!lmx_engine_enter_if_unattended(&polls_seen)) {
            nap = LONGEST_NAP;
            continue;
        }
        nap = lmx_engine_drain() ? SHORTEST_NAP : nap + nap / 4;
        nap = nap < LONGEST_NAP ? nap : LONGEST_NAP;
        lmx_engine_leave();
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
    pthread_join(running->thread, NULL);
    free(running);
}
