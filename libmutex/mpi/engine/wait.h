/* Waiting inside the library. A waiter serves every port meanwhile. */
#ifndef LMX_WAIT_H
#define LMX_WAIT_H

#include "core/event.h"
#include "mpi/engine/engine.h"

/* Its caller sets the first part, and the rest starts as zeros. */
typedef struct lmx_waiter {
    lmx_nanoseconds deadline;
    const lmx_comm *comm; /* the wait ends if this fails; may be NULL */
    lmx_wait_kind kind;
    const lmx_port *port;  /* of the lock that it is about, or NULL */
    const char *condition; /* its name, if it waits on one */
    lmx_nanoseconds usual; /* how long such a wait has been lasting; 0 if not known */
    bool behind_a_thread;  /* of this process */
    bool untimed;          /* its loop never looks at the time, so it may block */
    bool interruptible;    /* see lmx_wait_is_interrupted */

    lmx_nanoseconds since, waited; /* give or take the first few polls */
    lmx_nanoseconds last_work;
    uint64_t work_seen;
    unsigned polls, lazy_turns;
    bool sleepy, interrupted;
    lmx_nanoseconds asked_after;    /* whether it is interrupted */
    const struct lmx_waiter *outer; /* see lmx_interrupted_wait */
    MPI_Request *request; /* that it waits for, if any; NULL again once blocking has completed it */
    MPI_Status *status;
    int result;

    /* For observers. */
    int complaints;
    struct lmx_roll_call *roll_call;
    uint64_t traced;
} lmx_waiter;

/* One turn of a wait, as in `while (!ready && lmx_wait_turn(&waiter))`, and then lmx_wait_end. It
 * may let go of the mutex to yield or sleep, and returns false at the deadline or on a failure. */
bool lmx_wait_turn(lmx_waiter *waiter);
/* The same, for what will come without a message: it mostly yields, and seldom polls. */
bool lmx_wait_lazy_turn(lmx_waiter *waiter);
void lmx_wait_end(lmx_waiter *waiter);

/* MPI_Wait. `comm` is that of a collective call which the request is part of, or NULL. */
int lmx_wait_for_request(MPI_Request *request, MPI_Status *status, const lmx_comm *comm);

/* For a binding, whose signal handlers must get their turn. If set, it is called now and then
 * during a wait for a lock or a signal, without the engine's mutex. Unless it gives 0, the wait
 * times out. */
extern int (*lmx_wait_is_interrupted)(void);
/* While that runs, the calling thread's wait, and otherwise NULL. A handler may wait and be
 * interrupted too, so this is a list. */
const lmx_waiter *lmx_interrupted_wait(void);

/* Reads LMX_WAIT, and the settings of the observers. Returns false if one is wrong. */
bool lmx_wait_configure(lmx_error *error);

typedef struct lmx_wait_observer {
    struct lmx_wait_observer *next;
    bool (*configure)(lmx_error *error); /* may be NULL */
    void (*lasts)(lmx_waiter *waiter); /* called often, once a wait has lasted some milliseconds */
    void (*ends)(lmx_waiter *waiter);  /* may be NULL */
} lmx_wait_observer;

void lmx_observe_waits(lmx_wait_observer *observer);

#endif
