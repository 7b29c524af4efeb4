/* The one progress engine of a process. It serves every lock on every communicator, driven by
 * whichever thread is inside the library, or else by the helper.
 *
 * One mutex guards all of the library's state. Functions here and in the files built on this one
 * expect it held, unless they say otherwise; it is never held across a blocking MPI call.
 */
#ifndef LMX_ENGINE_H
#define LMX_ENGINE_H

#include "mpi/team.h"

typedef int64_t lmx_nanoseconds;

#define LMX_MICROSECOND ((lmx_nanoseconds)1000)
#define LMX_MILLISECOND ((lmx_nanoseconds)1000000)
#define LMX_SECOND ((lmx_nanoseconds)1000000000)
#define LMX_NEVER INT64_MAX

/* Anything past a century counts as one. */
static inline lmx_nanoseconds lmx_duration(double seconds)
{
    return (lmx_nanoseconds)((seconds < 3e9 ? seconds : 3e9) * LMX_SECOND);
}

/* These three need no mutex. */
lmx_nanoseconds lmx_now(void);
void lmx_sleep(lmx_nanoseconds duration);
void lmx_engine_enter(void);

void lmx_engine_leave(void);
/* For the helper: fails if a caller is inside, or has polled since *polls_seen. */
bool lmx_engine_enter_if_unattended(uint64_t *polls_seen);

/* The process's Lamport clock, and the teams that the engine polls. */
extern uint64_t lmx_process_clock;
extern lmx_team *lmx_teams;

/* Handles one message or timer, and returns whether there was any. */
bool lmx_engine_poll(void);
/* Handles all that has arrived or fallen due. Returns whether any of it was more than an idle
 * token's wandering. */
bool lmx_engine_drain(void);

/* Starts as zeros but for the first two. */
typedef struct {
    lmx_nanoseconds deadline;
    lmx_nanoseconds usual; /* how long such a wait has been lasting; 0 if not known */
    lmx_nanoseconds since; /* when it began, give or take the first few polls */
    lmx_nanoseconds waited;
    unsigned polls;
    int complaints;
    bool untimed;         /* its loop never looks at the time, so it may block */
    MPI_Request *request; /* that it waits for, if any; NULL again once blocking has completed it */
    MPI_Status *status;
    int result;
} lmx_waiter;

/* One turn of a wait: `while (!ready && lmx_engine_wait(&waiter))`. It serves the locks, may let go
 * of the mutex to yield or sleep, and returns false once the deadline has passed. */
bool lmx_engine_wait(lmx_waiter *waiter);
int lmx_engine_complete(MPI_Request *request, MPI_Status *status);

/* A lock has at most one timer; LMX_NEVER cancels it. */
void lmx_engine_set_timer(lmx_lock *lock, lmx_nanoseconds due);
size_t lmx_engine_timer_count(void);
/* When the last team has gone. */
void lmx_engine_release(void);

/* ---- blocking.c: LMX_WAIT=block ---- */

extern bool lmx_waits_block;
bool lmx_blocking_configure(lmx_error *error);
/* Returns once a message has come or the waiter's request is complete, or else after a nap. */
void lmx_block(lmx_waiter *waiter);

/* ---- helper.c ---- */

/* The helper runs while any lock wants it. Returns 0, or why the thread could not start. */
int lmx_helper_retain(void);
void lmx_helper_release(void);
/* A thread in a long wait does the helper's work, so that can sleep until any call ends. */
void lmx_helper_park(void);
void lmx_helper_unpark(void);

#endif
