/* A thread's turn at a lock: asking, waiting, entering and leaving. Each function that has a call
 * fails it if the thread may not do this. */
#ifndef LMX_TURNS_H
#define LMX_TURNS_H

#include "mpi/lock/lock.h"

/* Later errors of the call go to the error handler of the lock's communicator. */
lmx_lock *lmx_call_lock(lmx_call *call, const void *handle, const lmx_handle_kind *kind);
bool lmx_call_may_use(lmx_call *call, lmx_lock *lock);
/* For a call from a signal handler, which must leave alone the lock that its thread waits for. With
 * NULL, it must have interrupted no wait at all. */
bool lmx_call_interrupts_nothing(lmx_call *call, const lmx_lock *lock);
bool lmx_lock_check_mine(lmx_call *call, const lmx_lock *lock);

/* Joins the queue, unless the thread is in it. */
bool lmx_lock_request(lmx_call *call, lmx_lock *lock, lmx_request request);
/* For a thread that has asked, and goes on with other work. */
void lmx_lock_watch_later(lmx_lock *lock);
/* Takes the lock if it has been granted, and returns whether the thread holds it. */
bool lmx_lock_test(lmx_call *call, lmx_lock *lock);
/* Requests and waits. At the deadline it leaves the queue, and the call's result is LMX_TIMED_OUT.
 * If a request that is `trying` is refused, that is LMX_BUSY. */
void lmx_lock_acquire(lmx_call *call, lmx_lock *lock, lmx_request request,
                      lmx_nanoseconds deadline);

/* Another way in, which is offered at each turn of a wait. It returns true to end the wait, either
 * because the thread now holds another lock in place of this one, or because the call has failed.
 */
typedef struct lmx_detour {
    bool (*take)(lmx_call *call, lmx_lock *lock, struct lmx_detour *self);
} lmx_detour;

/* lmx_lock_acquire in two parts, for a caller that may yet give the lock back unused. News is told
 * once. `detour` may be NULL. */
void lmx_lock_acquire_unheard(lmx_call *call, lmx_lock *lock, lmx_request request,
                              lmx_nanoseconds deadline, lmx_detour *detour);
void lmx_lock_hear_news(lmx_call *call, lmx_lock *lock);

/* Gives back so many of the holder's units. `items` are in order, and with none its lowest go. */
void lmx_lock_release(lmx_lock *lock, lmx_turn *holder, int units, lmx_group items);
void lmx_lock_downgrade(lmx_lock *lock, lmx_turn *writer);
/* For a holder that will never finish its work. Guarded data stays as of the last unlock, and a
 * lock that survives deaths tells its next holder. */
void lmx_lock_bail_out(lmx_lock *lock, lmx_turn *holder);
/* For a thread that has asked, and is not inside. */
void lmx_lock_give_up(lmx_lock *lock, lmx_turn *turn);
/* Gives up what the calling thread has asked for, or bails out of what it holds. */
void lmx_lock_let_go(void *lock);

/* For a thread that ends. */
void lmx_free_spare_turns(void);

#endif
