/* A mutex or semaphore at one rank: an algorithm's node, fed by the engine and by the program's
 * threads. */
#ifndef LMX_LOCK_H
#define LMX_LOCK_H

#include "core/node.h"
#include "mpi/call.h"
#include "mpi/engine.h"

#include <pthread.h>

/* A thread that wants the lock, or has it. */
typedef struct {
    pthread_t thread;
    int units;
} lmx_claim;

struct lmx_lock {
    lmx_node node;
    lmx_team *team;
    uint32_t slot; /* in the team */
    bool started, stopped;

    /* The algorithm knows only the rank. Its one request stands for the first claim, and is passed
     * on unused if that has been withdrawn by the time that it is granted. */
    LMX_ARRAY(lmx_claim) claims;
    bool taken; /* the first claim's thread has been let in */

    int64_t unreceived; /* sent from here minus received here */
    uint32_t pauses;
    lmx_nanoseconds timer_due;

    uintptr_t handle;
    int64_t id;
    lmx_spec spec;
    char label[LMX_LONGEST_NAME + 32]; /* for messages */
};

/* ---- lock.c: the algorithm's side ---- */

void lmx_lock_transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id);
void lmx_lock_start(lmx_lock *lock);
void lmx_lock_on_message(lmx_lock *lock, const lmx_envelope *envelope, int from);
void lmx_lock_on_timer(lmx_lock *lock);
/* Asks, or passes the lock on, if the claims now call for it. */
void lmx_lock_follow_claims(lmx_lock *lock);
void lmx_lock_exit(lmx_lock *lock, int units);

/* ---- claims.c: the threads' side ---- */

bool lmx_lock_is_mine(const lmx_lock *lock);
/* Each fails the call if the thread may not do this. */
bool lmx_lock_claim(lmx_call *call, lmx_lock *lock, int units);
bool lmx_lock_check_mine(lmx_call *call, const lmx_lock *lock);
/* After a claim. The first returns whether the lock is the thread's now; the second waits, and
 * withdraws the claim at the deadline. */
bool lmx_lock_take_if_granted(lmx_lock *lock);
bool lmx_lock_await(lmx_lock *lock, lmx_nanoseconds deadline);
void lmx_lock_release(lmx_lock *lock, int units);

/* ---- lifetime.c ---- */

/* `units` is LMX_UNSET for a mutex. Returns the public handle, or NULL. */
void *lmx_lock_create(lmx_call *call, MPI_Comm comm, const char *spec, int units);
bool lmx_lock_free(lmx_call *call, lmx_lock *lock);

#endif
