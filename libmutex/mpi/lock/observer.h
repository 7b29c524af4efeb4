/* Tracing and stall reports watch the locks through this, and the locks know nothing of them. An
 * observer adds itself before main. */
#ifndef LMX_OBSERVER_H
#define LMX_OBSERVER_H

#include "mpi/lock/lock.h"

typedef enum {
    LMX_HEARS_OF_DEATH, /* `number` is the dead rank */
    LMX_RESTARTS,       /* for these three it is the epoch */
    LMX_SETTLES,
    LMX_RUNS_AGAIN,
} lmx_recovery_step;

enum { LMX_OBSERVER_PART = LMX_ATTEMPT_PART + 1 };

/* Any of them may be NULL. */
typedef struct lmx_observer {
    struct lmx_observer *next;
    /* Before a lock is created. Returns false if its settings are wrong. */
    bool (*configure)(lmx_error *error);
    void (*created)(lmx_lock *lock);
    void (*freed)(lmx_lock *lock);
    /* A line for the timeline, about a lock or (with NULL) from the program. */
    void (*note)(lmx_lock *lock, const char *format, va_list arguments);
    void (*recovers)(lmx_lock *lock, lmx_recovery_step step, int number);
    /* A packet that an observer at another rank has sent, with the part LMX_OBSERVER_PART. */
    void (*receive)(lmx_lock *lock, const lmx_packet *packet);
    void (*finalize)(void);
} lmx_observer;

extern lmx_observer *lmx_observers;

void lmx_observe_locks(lmx_observer *observer);

#define LMX_TELL_OBSERVERS(function, arguments)                                                    \
    for (lmx_observer *observer = lmx_observers; observer; observer = observer->next)              \
    observer->function ? observer->function arguments                                              \
                       : (void)0 /* NOLINT(bugprone-macro-parentheses) */

void lmx_lock_note(lmx_lock *lock, const char *format, ...) LMX_PRINTF(2, 3);
void lmx_lock_vnote(lmx_lock *lock, const char *format, va_list arguments) LMX_PRINTF(2, 0);

#endif
