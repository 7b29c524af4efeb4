/* One thread runs at a time. Each is due at some virtual time, and time jumps to the earliest.
 *
 * A thread that has made many calls while nothing happened at its rank is taken to be in a loop
 * that waits. It then rests for ever longer, unless something changes, and makes up for each rest
 * with a burst of rounds. So a loop that counts its rounds ends too, and one that watches the clock
 * sees it move evenly. When no thread is due, the program hangs.
 */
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
/* `deadline` may be NULL, and is on either. */
waiting waiting_until(const char *call, const void *object, const struct timespec *deadline);

/* Returns false if its time ran out. */
bool schedule_wait(waiting w);

/* Until another thread of its rank has run. `has_changed`: it has done more than go round since it
 * last did this. */
void schedule_spin(spin_kind kind, bool has_changed);

/* The time, as the running thread sees it. */
lmx_nanoseconds schedule_time(void);
lmx_nanoseconds schedule_read_clock(const char *call);

/* The thread has passed the time, until then. */
void schedule_note_pause(lmx_nanoseconds until);
/* It has waited for another thread, and so shares in any pause of its rank's since then. */
void schedule_note_wait(lmx_nanoseconds since);
/* A message or a line. The run may end here, at its limit. */
void schedule_note_event(uint64_t what, bool is_line);

/* The thread has won a lock, which makes this another schedule than one in which it has not. */
void schedule_note_turn(void);

/* Hands the baton on, in a thread that has ended or in the server. */
void schedule_next(void);
void schedule_await_baton(void);

/* Mutexes that the thread holds. It would rather not rest with one. */
extern _Thread_local int schedule_locks_held;
/* While this is not 0, it passes every point. */
extern _Thread_local int schedule_points_off;
/* Called as a thread gives up the baton, and as it gets it back. */
extern void (*schedule_on_switch)(bool runs);

#endif
