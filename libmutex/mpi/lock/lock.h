/* A lock's front end: what all kinds of lock do for the threads of one rank.
 *
 * The threads queue here in the order that they asked, and those that hold the lock stay at the
 * front. The back end gets one request at a time, for the first thread that waits. If that thread
 * gives up, the request is cancelled.
 */
#ifndef LMX_LOCK_H
#define LMX_LOCK_H

#include "base/ids.h"
#include "mpi/backend/backend.h"
#include "mpi/call/call.h"

/* One thread's turn at a lock, from asking until it has left. */
typedef struct lmx_turn {
    struct lmx_turn *next;
    lmx_thread_id thread;
    lmx_grant grant;    /* once it is inside, with the units that it still has */
    lmx_ids items;      /* that it has of a pool */
    int64_t since;      /* when it asked, or went in; see lmx_lock_time */
    const void *caller; /* that took the lock, if there is a report; may be NULL */
    int news;           /* what it was told as it went in, such as LMX_OWNER_DIED */
    bool is_inside;
    bool is_asked, is_refused; /* by now the back end has had its request, or has turned it down */
    bool bails_out;            /* it leaves with its work undone, so its writes do not count */
    bool was_cancelled;        /* it holds the lock only for the sake of its clean-up handlers */
} lmx_turn;

/* What only some locks have. Each pointer may be NULL. */
typedef struct {
    struct lmx_buffer *buffer;
    struct lmx_sleepers *sleepers;
    int first_threads; /* lmx_count_other_threads, when its first condition was created */
} lmx_extras;

typedef struct lmx_lock {
    lmx_instance base; /* first, so that either can be found from the other */
    lmx_turn *queue;
    lmx_extras *extras; /* may be NULL */
    uintptr_t handle;
    int64_t entries, time_waiting, time_holding;

    int32_t users; /* threads in a call on it that have let go of the engine's mutex */
    /* From the back end's latest status. */
    bool is_asking : 1, lingers : 1, is_busy : 1, stays_on_node : 1;
    bool has_grant : 1; /* for the first thread that waits */
    bool is_ready : 1;  /* and that one may go in */
    bool has_started : 1, is_closing : 1;
    bool is_shared_by_threads; /* another thread than its creator has asked for it */
} lmx_lock;

typedef struct {
    lmx_set base; /* first, so that either can be found from the other */
    lmx_thread_id creator;
    int open_locks;
    int last_lane; /* no later one has a thread */
    int largest_request;
    bool has_helper;
    bool counts_cycles;        /* see lmx_lock_time */
    lmx_nanoseconds looked_at; /* when one of its locks last read the inbox */
    lmx_nanoseconds usual_wait;
    struct lmx_profile *profile; /* NULL unless there is a report */
    lmx_lock locks[];
} lmx_lock_set;

static inline lmx_lock_set *lmx_lock_set_of(const lmx_lock *lock)
{
    return (lmx_lock_set *)lmx_set_of(&lock->base);
}

/* How many locks, from this one on, are one to the program: 1, or the lanes of a lock on ranges. */
static inline int lmx_lanes_of(const lmx_lock *lock)
{
    return lmx_set_of(&lock->base)->has_lanes ? lmx_set_of(&lock->base)->count : 1;
}

/* How many of those there are up to the last that has a thread; at least 1. */
static inline int lmx_lanes_in_use(const lmx_lock *first)
{
    lmx_lock_set *set = lmx_lock_set_of(first);
    while (set->last_lane && !first[set->last_lane].queue)
        set->last_lane--;
    return set->last_lane + 1;
}

static inline lmx_comm *lmx_lock_comm(const lmx_lock *lock)
{
    return lmx_comm_of(&lock->base);
}

static inline const lmx_spec *lmx_lock_spec(const lmx_lock *lock)
{
    return &lmx_set_of(&lock->base)->spec;
}

static inline bool lmx_lock_offers(const lmx_lock *lock, unsigned offer)
{
    return lmx_set_of(&lock->base)->offers & offer;
}

static inline struct lmx_buffer *lmx_buffer_of(const lmx_lock *lock)
{
    return lock->extras ? lock->extras->buffer : NULL;
}

static inline lmx_extras *lmx_lock_extras(lmx_lock *lock)
{
    return lock->extras = lock->extras ? lock->extras : lmx_allocate(1, sizeof *lock->extras);
}

#define LMX_LABEL(lock) lmx_label_of(&(lock)->base).text
#define LMX_BACKEND(lock) lmx_set_of(&(lock)->base)->backend

/* For statistics: nanoseconds, or where the clock would slow a fast path down, lmx_cycles. */
static inline int64_t lmx_lock_time(const lmx_lock *lock)
{
    return lmx_lock_set_of(lock)->counts_cycles ? lmx_cycles() : lmx_now();
}

/* For qsort, on pointers to locks. The order is the same on every rank. */
static inline int lmx_by_id(const void *a, const void *b)
{
    int64_t first = lmx_id_of(&(*(lmx_lock *const *)a)->base),
            second = lmx_id_of(&(*(lmx_lock *const *)b)->base);
    return (first > second) - (first < second);
}

/* ---- The queue ---- */

/* The calling thread's, or NULL. */
static inline lmx_turn *lmx_own_turn(const lmx_lock *lock)
{
    lmx_turn *turn = lock->queue;
    while (turn && turn->thread != lmx_this_thread.id)
        turn = turn->next;
    return turn;
}

static inline lmx_turn *lmx_first_waiter(const lmx_lock *lock)
{
    lmx_turn *turn = lock->queue;
    while (turn && turn->is_inside)
        turn = turn->next;
    return turn;
}

static inline bool lmx_lock_is_held(const lmx_lock *lock)
{
    return lock->queue && lock->queue->is_inside;
}

static inline bool lmx_lock_is_mine(const lmx_lock *lock)
{
    const lmx_turn *own = lmx_own_turn(lock);
    return own && own->is_inside;
}

/* Whether it is inside, or its grant has come and is kept for it. `turn` may be NULL. */
static inline bool lmx_turn_has_grant(const lmx_lock *lock, const lmx_turn *turn)
{
    return turn && (turn->is_inside || (lock->has_grant && turn == lmx_first_waiter(lock)));
}

#endif
