/* A rider adds something to a lock that its back end need not know of, such as guarded data. It has
 * messages of its own, and a say in when a thread may be let in. */
#ifndef LMX_RIDER_H
#define LMX_RIDER_H

#include "base/text.h"
#include "core/recovery.h"
#include "mpi/lock/call.h"
#include "mpi/lock/thread_request.h"

/* A rider's number is its own choice, from 1 to this, and goes in its packets as their `part`. */
enum { LMX_MOST_RIDERS = 3 };

typedef struct lmx_rider lmx_rider;

/* All but `receive` and `free` may be NULL. */
typedef struct {
    int number;
    void (*receive)(lmx_rider *self, const lmx_packet *packet);
    void (*free)(lmx_rider *self);
    /* What another rank's rider had set as its back end's `piggyback`. */
    void (*overhear)(lmx_rider *self, const void *piggyback);
    /* The rank has the grant. Returns whether a thread may be let in. If not, it starts what is
     * missing, such as a fetch, and calls lmx_lock_update when that is done. */
    bool (*prepare)(lmx_rider *self);
    /* For a stall report. If this rider is delaying the entry, adds the words between "has waited
     * 5 s for" and the lock's name, and returns true. */
    bool (*tell_delay)(const lmx_rider *self, lmx_text *text);
    /* Before a thread enters, and as a reader leaves. Fails the call if a rule has been broken. */
    bool (*check)(lmx_rider *self, lmx_call *call);
    void (*enter)(lmx_rider *self);
    void (*leave)(lmx_rider *self, const lmx_thread_request *holder);
    /* Whether a thread of this rank still needs the lock, although it has not asked for it. */
    bool (*is_in_use)(const lmx_rider *self);
    /* Whether the back end must not be released yet, as when `leave` has yet to be acknowledged. */
    bool (*is_busy)(const lmx_rider *self);

    /* Where deaths are survived: to fill in the rider's part, and to start afresh. Its messages
     * that were on their way are lost. */
    void (*stand)(lmx_rider *self, lmx_standing *standing);
    void (*restart)(lmx_rider *self, const lmx_restart *restart);

    /* For a rider that stands between the lock and its back end. */
    void (*start)(lmx_rider *self);
    /* Whether the lock gets this packet now. The rider may hand it to the port again later. */
    bool (*admits)(lmx_rider *self, const lmx_packet *packet);
    /* Whether the back end must be left alone for now. Then the rider is also busy. */
    bool (*pauses)(lmx_rider *self);
    void (*released)(lmx_rider *self);
    /* What the thread that has just entered must be told: LMX_OK, or a result of libmutex.h. */
    int (*tell_news)(lmx_rider *self);
    /* All ranks call it together, while nobody is inside, with news for the first to enter. */
    void (*add_news)(lmx_rider *self, int news);
} lmx_rider_table;

struct lmx_rider {
    const lmx_rider_table *table;
    struct lmx_lock *lock;
};

/* Each rider of a lock that has this function in its table. */
#define LMX_EACH_RIDER(rider, lock, function)                                                      \
    for (lmx_rider *const *next = (lock)->riders, *rider; /* NOLINT(bugprone-macro-parentheses) */ \
         (lock)->has_riders && next < (lock)->riders + LMX_MOST_RIDERS; next++)                    \
        if (((rider) = *next) && (rider)->table->function)

#endif
