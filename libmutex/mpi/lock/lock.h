/* A lock's front end: what all kinds of lock do for the threads of one rank.
 *
 * The threads queue here in the order that they asked, and those that hold the lock stay at the
 * front. The back end gets one request at a time, for the first thread that waits. If that thread
 * gives up, the request is cancelled. Where the back end cannot cancel, the grant is given back as
 * soon as it comes.
 */
#ifndef LMX_LOCK_H
#define LMX_LOCK_H

#include "base/ids.h"
#include "core/family.h"
#include "core/spec.h"
#include "mpi/lock/attempt.h"
#include "mpi/lock/backend.h"
#include "mpi/lock/call.h"
#include "mpi/lock/rider.h"

enum { LMX_LABEL_BYTES = LMX_LONGEST_NAME + 32, LMX_STAT_COUNT = LMX_STAT_BYTES_FETCHED + 1 };

typedef struct lmx_lock {
    lmx_port port; /* first, so that either can be found from the other */
    lmx_backend *backend;
    void *state; /* of the back end */
    bool started, closing;

    LMX_ARRAY(lmx_thread_request) queue;
    int holding;               /* so many threads at its front are inside */
    int claimed;               /* the units that they have */
    lmx_request asked;         /* of the back end, most recently */
    bool ready;                /* the first thread that waits may go in */
    lmx_nanoseconds looked_at; /* when it last read the inbox */
    lmx_nanoseconds usual_wait;
    int waiters; /* threads in a call on it that have let go of the engine's mutex */
    lmx_thread_id creator;
    bool shared_by_threads; /* another thread than its creator has asked for it */

    uint64_t fence;      /* of the latest entry here */
    lmx_restart restart; /* the latest, after a death; before any, only its buddy is set */

    lmx_attempts attempts;
    bool has_riders;
    lmx_rider *riders[LMX_MOST_RIDERS];
    int64_t counts[LMX_STAT_COUNT]; /* times are in nanoseconds; the back end counts the messages */

    uintptr_t handle;
    int64_t id;     /* unique in the job */
    int64_t number; /* among those of its communicator, from 1 */
    lmx_spec spec;
    char label[LMX_LABEL_BYTES]; /* for messages */
    void *trace;                 /* the observer's; NULL if the lock is not traced */
} lmx_lock;

/* Opens the port of a new lock that has its back end. */
void lmx_lock_open(lmx_lock *lock, lmx_comm *comm);
/* Once every rank can take its messages. */
void lmx_lock_start(lmx_lock *lock);
void lmx_lock_close(lmx_lock *lock);

/* The lock after this one, over all communicators. NULL starts and ends. */
lmx_lock *lmx_next_lock(const lmx_lock *lock);

#define LMX_EACH_LOCK(lock)                                                                        \
    for (lmx_lock *lock = NULL; ((lock) = lmx_next_lock(lock));) /* NOLINT */

void lmx_lock_add_rider(lmx_lock *lock, lmx_rider *rider);
/* For a rider to call once it is ready, and for whoever has changed the queue. */
void lmx_lock_update(lmx_lock *lock);
/* To the back end. */
void lmx_lock_give_back(lmx_lock *lock, int units, lmx_group items);

static inline bool lmx_lock_has_items(const lmx_lock *lock)
{
    return lmx_families[lock->spec.algorithm->family].has_items;
}

/* A grant that has come, and that no thread has taken yet. */
static inline int lmx_lock_unclaimed(const lmx_lock *lock)
{
    return lock->backend->held - lock->claimed;
}

/* ---- For the calls of the program. Each fails the call if the thread may not do this. ---- */

/* Later errors of the call go to the error handler of the lock's communicator. */
lmx_lock *lmx_call_lock(lmx_call *call, const void *handle, const lmx_handle_kind *kind);
bool lmx_call_may_use(lmx_call *call, lmx_lock *lock);

/* Joins the queue, unless the thread is in it. */
bool lmx_lock_request(lmx_call *call, lmx_lock *lock, lmx_request request);
/* Takes the lock if it has been granted, and returns whether the thread holds it. */
bool lmx_lock_test(lmx_call *call, lmx_lock *lock);
/* Requests and waits. At the deadline it leaves the queue, and the call has timed out. */
void lmx_lock_acquire(lmx_call *call, lmx_lock *lock, lmx_request request,
                      lmx_nanoseconds deadline);
/* The same in two parts, for a caller that may yet give the lock back unused. News is told once. */
void lmx_lock_acquire_unheard(lmx_call *call, lmx_lock *lock, lmx_request request,
                              lmx_nanoseconds deadline);
void lmx_lock_hear_news(lmx_call *call, lmx_lock *lock);
/* Whether guarded data is as the library left it. That holds unless a writer is inside. */
bool lmx_lock_check_riders(lmx_call *call, lmx_lock *lock);
/* Fails the call if the lock is being freed. */
bool lmx_lock_check_open(lmx_call *call, const lmx_lock *lock);
/* Takes the lock if nobody has it. Otherwise the call's result is LMX_BUSY. */
void lmx_lock_try(lmx_call *call, lmx_lock *lock, lmx_request request);
bool lmx_lock_check_mine(lmx_call *call, const lmx_lock *lock);

bool lmx_lock_is_mine(const lmx_lock *lock);
/* The calling thread's place in the queue, or -1. */
int lmx_lock_place(const lmx_lock *lock);
/* For the thread that holds it. */
lmx_thread_request *lmx_lock_own_request(lmx_lock *lock);
void lmx_lock_release(lmx_lock *lock, int units);
/* For the holder at this place. `items` are in order, and with none the thread's lowest go. */
void lmx_lock_release_at(lmx_lock *lock, int place, int units, lmx_group items);
/* What is kept for the thread at this place: it is inside, or its grant has come. Or else 0. */
int lmx_lock_units_at(const lmx_lock *lock, int place);
/* For a holder that will never finish its work. Guarded data stays as of the last unlock, and a
 * lock that survives deaths tells its next holder. */
void lmx_lock_bail_out(lmx_lock *lock, int place);
/* Gives up what the calling thread has asked for, or bails out of what it holds. */
void lmx_lock_let_go(void *lock);

#endif
