/* A mutex or semaphore at one rank: an algorithm's node, fed by the engine and by the program's
 * threads. */
#ifndef LMX_LOCK_H
#define LMX_LOCK_H

#include "core/node.h"
#include "mpi/call.h"
#include "mpi/conditions.h"

#include <pthread.h>

enum { LMX_LABEL_BYTES = LMX_LONGEST_NAME + 32, LMX_STAT_COUNT = LMX_STAT_BYTES_FETCHED + 1 };

/* The library's own messages. The algorithm's types count up from 0. */
enum { LMX_FETCH = -1, LMX_COPY = -2, LMX_WAKE = -3, LMX_WATCH = -4, LMX_LEFT = -5 };

/* A thread that wants the lock, or has it. */
typedef struct {
    pthread_t thread;
    int units;
    lmx_nanoseconds since;
} lmx_claim;

struct lmx_lock {
    lmx_node node;
    lmx_team *team;
    uint32_t slot; /* in the team */
    bool started, closing, stopped;

    /* The algorithm knows only the rank. Its one request stands for the first claim, and is passed
     * on unused if that has been withdrawn by the time that it is granted. */
    LMX_ARRAY(lmx_claim) claims;
    bool taken;                          /* the first claim's thread has been let in */
    lmx_nanoseconds taken_at, looked_at; /* the second is when it last read the inbox */
    pthread_t creator;
    bool shared_by_threads;
    lmx_nanoseconds usual_wait;

    lmx_guard guard;
    lmx_conditions conditions;
    int64_t counts[LMX_STAT_COUNT]; /* times are in nanoseconds */

    int64_t unreceived; /* sent from here minus received here */
    uint32_t pauses;
    lmx_nanoseconds timer_due;
    lmx_input skipped; /* a receive that the trace has left out, if its id is set */

    uintptr_t handle;
    int64_t id;
    lmx_spec spec;
    char label[LMX_LABEL_BYTES]; /* for messages */
};

/* The lock after this one, over all teams. NULL starts and ends. */
lmx_lock *lmx_next_lock(const lmx_lock *lock);

#define LMX_EACH_LOCK(lock)                                                                        \
    for (lmx_lock *lock = NULL; ((lock) = lmx_next_lock(lock));) /* NOLINT */

/* ---- lock.c: the algorithm's side ---- */

void lmx_lock_transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id);
void lmx_lock_start(lmx_lock *lock);
void lmx_lock_on_message(lmx_lock *lock, const lmx_envelope *envelope, int from);
void lmx_lock_on_timer(lmx_lock *lock);
/* Asks, or passes the lock on, if the claims now call for it. */
void lmx_lock_follow_claims(lmx_lock *lock);
void lmx_lock_exit(lmx_lock *lock, int units);
void lmx_lock_control(lmx_lock *lock, int to, int type, const void *payload, size_t bytes);
void lmx_lock_send_control(lmx_lock *lock, int to, int type, lmx_envelope *envelope);

/* ---- claims.c: the threads' side ---- */

bool lmx_lock_is_mine(const lmx_lock *lock);
/* Each fails the call if the thread may not do this. */
bool lmx_lock_claim(lmx_call *call, lmx_lock *lock, int units);
bool lmx_lock_check_mine(lmx_call *call, const lmx_lock *lock);
bool lmx_lock_test(lmx_call *call, lmx_lock *lock);
/* Claims and waits. At the deadline it withdraws the claim, and the call has timed out. */
void lmx_lock_acquire(lmx_call *call, lmx_lock *lock, int units, lmx_nanoseconds deadline);
void lmx_lock_release(lmx_lock *lock, int units);
/* A whole public call. */
double lmx_lock_stat(const char *name, const void *handle, lmx_handle_kind kind, lmx_stat which);

/* ---- lifetime.c ---- */

/* `units` is LMX_UNSET for a mutex. Returns the public handle, or NULL. */
void *lmx_lock_create(lmx_call *call, MPI_Comm comm, const char *spec, int units);
/* Fails on NULL. */
bool lmx_lock_free(lmx_call *call, lmx_lock *lock);
/* lmx_team_agree for a call on a lock. `action` is such as "frees". */
bool lmx_lock_agree(lmx_call *call, lmx_lock *lock, const char *action);

/* ---- finalize.c ---- */

void lmx_watch_finalize(void);

#endif
