#include "mpi/engine/helper.h"

#include "mpi/engine/engine.h"
#include "mpi/transport/recorder.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>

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
static bool dismissed;

static pthread_mutex_t parking = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t unparked = PTHREAD_COND_INITIALIZER;
static bool parked; /* written with both mutexes held */

static void set_parked(bool value)
{
    if (parked == value)
        return;
    pthread_mutex_lock(&parking);
    parked = value;
    pthread_cond_signal(&unparked);
    pthread_mutex_unlock(&parking);
}

void lmx_helper_park(void)
{
    set_parked(true);
}

void lmx_helper_unpark(void)
{
    set_parked(false);
}

static void wait_while_parked(void)
{
    pthread_mutex_lock(&parking);
    while (parked)
        pthread_cond_wait(&unparked, &parking);
    pthread_mutex_unlock(&parking);
}

static void *serve(void *argument)
{
    helper *self = argument;
    uint64_t polls_seen = 0;
    lmx_tell_recorder(LMX_IGNORE_THREAD, NULL);
    for (lmx_nanoseconds nap = ATTENDED_NAP, last_work = lmx_now(); !self->stopping;) {
        lmx_sleep(nap);
        wait_while_parked();
        lmx_nanoseconds now = lmx_now();
        if (!lmx_engine_enter_if_unattended(&polls_seen)) {
            last_work = now;
            nap = ATTENDED_NAP;
            continue;
        }
        last_work = lmx_engine_drain() == LMX_WORK ? now : last_work;
        lmx_engine_leave();
        nap = SHORTEST_NAP + (now - last_work) / QUIET_SHARE;
        nap = nap < LONGEST_NAP ? nap : LONGEST_NAP;
    }
    return NULL;
}

int lmx_start_thread(pthread_t *thread, void *(*work)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, work, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

/* A folder has two links, and one more for each folder in it. */
int lmx_count_other_threads(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 ? (int)tasks.st_nlink - 2 - (running != NULL) : 0;
}

int lmx_helper_retain(void)
{
    if (wanted_by++ || dismissed)
        return 0;
    running = lmx_allocate(1, sizeof *running);
    int failure = lmx_start_thread(&running->thread, serve, running);
    if (failure) {
        free(running);
        running = NULL;
        wanted_by = 0;
    }
    return failure;
}

/* It never waits for the engine's mutex, so it can be joined with that held. */
static void stop(void)
{
    if (!running)
        return;
    running->stopping = true;
    lmx_helper_unpark();
    pthread_join(running->thread, NULL);
    free(running);
    running = NULL;
}

void lmx_helper_release(void)
{
    if (--wanted_by == 0)
        stop();
}

void lmx_helper_dismiss(void)
{
    dismissed = true;
    stop();
}
