/* The scheduler. One thread runs at a time, and is said to have the baton. Each thread is due at
 * some virtual time. The earliest gets the baton, and the clock jumps to its time. When no thread
 * is due, the program hangs.
 *
 * A thread that makes many calls while nothing happens at its rank is taken to be in a loop that
 * waits. To save real time, the scheduler makes it rest, for longer each time, until something
 * changes. After each rest the thread runs a burst of rounds. So a loop that counts its rounds
 * still ends, and one that watches the clock sees it move evenly. */
#ifndef LMX_EXPLORE_SCHEDULE_H
#define LMX_EXPLORE_SCHEDULE_H

#include "explore/world/world.h"

/* For a wrapper: whether the call is the program's own, in a run. */
static inline bool is_scheduled(void)
{
    return me && !self.inside;
}

/* Wraps a function of the C library. */
#define SCHEDULED(type, name, parameters, arguments, scheduled)                                    \
    EXPORTED type name parameters                                                                  \
    {                                                                                              \
        return is_scheduled() ? (scheduled) : NEXT(name) arguments; /* NOLINT */                   \
    }

/* Other threads may run here. */
void schedule_point(point_kind kind, const char *call);

typedef struct {
    const char *call;
    const void *object;   /* wake_waiters ends the wait */
    unsigned woken_by;    /* and so do these */
    lmx_nanoseconds time; /* and so does that much time, if it `is_timed` */
    bool is_timed;
    bool is_pause; /* the time that passes is the program's own doing */
} waiting;

/* The clocks of a run start at 0, except that of the date. */
lmx_nanoseconds schedule_date_at_start(void);
/* Describes a wait. `deadline` may be NULL, and may be on either kind of clock. */
waiting waiting_until(const char *call, const void *object, const struct timespec *deadline);

/* Returns false if its time ran out. */
bool schedule_wait(waiting w);

/* For a thread in a busy loop: waits until another thread of its rank has run. `has_changed` says
 * that it has done more than go round the loop since it last called this. */
void schedule_spin(spin_kind kind, bool has_changed);

/* The time, as the running thread sees it. */
lmx_nanoseconds schedule_time(void);
lmx_nanoseconds schedule_read_clock(const char *call);

/* Notes that the thread has slept or computed until this time. */
void schedule_note_pause(lmx_nanoseconds until);
/* Notes that the thread has waited for another. Any pause in its rank since that time then counts
 * as this thread's too. */
void schedule_note_wait(lmx_nanoseconds since);
/* Notes a message or a printed line. The run may end here, if it has reached its limit. */
void schedule_note_event(uint64_t what, bool is_line);

/* The thread has won a lock. This goes into the hash that tells schedules apart, so that runs with
 * different winners count as different. */
void schedule_note_turn(void);

/* Hands the baton on, in a thread that has ended or in the server. */
void schedule_next(void);
void schedule_await_baton(void);

/* How many mutexes the thread holds. The scheduler avoids making it rest while it has any. */
extern _Thread_local int schedule_locks_held;
/* While this is not 0, schedule_point lets no other thread run. */
extern _Thread_local int schedule_points_off;
/* Called as a thread gives up the baton, and as it gets it back. */
extern void (*schedule_on_switch)(bool runs);

#endif
