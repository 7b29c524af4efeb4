#include "recorder/process/next.h"

#include "recorder/process/pauses.h"
#include "recorder/process/tasks.h"
#include "recorder/process/thread.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <threads.h>
#include <unistd.h>

/* Computing for this long counts as a pause: it is more than just getting from one call to the
 * next. */
#define WORK (2 * LMX_MILLISECOND)
/* With several threads, a wait counts as a pause only from this length. A shorter one may be for a
 * mutex whose holder has lost its core. */
#define WAIT_AMONG_THREADS (50 * LMX_MILLISECOND)
/* Asking the kernel takes time, so its answers may be this much out of date. */
#define SLACK (100 * LMX_MICROSECOND)
enum { MANY_POLLS = 100 };

typedef struct {
    lmx_nanoseconds read, computed, queued;
    long waits, switches;
} usage;

static _Thread_local struct {
    lmx_nanoseconds left, first_poll;
    usage then;
    int polls;
} own;

static usage usage_after(usage last, lmx_nanoseconds now)
{
    struct rusage counts;
    int saved = errno;
    getrusage(RUSAGE_THREAD, &counts);
    usage u = {now, lmx_read_clock(CLOCK_THREAD_CPUTIME_ID), last.queued, counts.ru_nvcsw,
               counts.ru_nvcsw + counts.ru_nivcsw};
    if (u.switches != last.switches)
        u.queued = task_schedule_of(self.id).queued;
    errno = saved;
    return u;
}

void pause_may_begin(void)
{
    own.left = writer_now();
    if (own.left - own.then.read > SLACK)
        own.then = usage_after(own.then, own.left);
}

/* Time in the queue for a core is not the thread's doing. It may have come at any point, so the
 * pause is taken to end as early as it could have. */
void pause_may_end(lmx_nanoseconds shaken)
{
    if (!own.left || self.now - own.left < WORK)
        return;
    usage now = usage_after(own.then, self.now);
    lmx_nanoseconds spent = now.computed - own.then.computed - SLACK,
                    away = self.now - own.left - (now.queued - own.then.queued);
    if (now.waits != own.then.waits && away >= WORK &&
        (!tasks_are_several() || away >= WAIT_AMONG_THREADS + 2 * shaken))
        spent = away;
    if (spent >= WORK && own.left + spent - WORK / 2 > self.paused_until)
        self.paused_until = own.left + spent - WORK / 2;
}

void pause_note_poll(void)
{
    if (own.first_poll <= self.traffic) {
        own.first_poll = self.now;
        own.polls = 0;
    }
    own.polls += own.polls < MANY_POLLS;
    if (own.polls == MANY_POLLS && self.now - own.first_poll >= 2 * WORK)
        self.paused_until = self.now;
}

/* A sleep leaves no doubt, however short it is. */
#define SLEEP(type, name, parameters, arguments, is_sleep)                                         \
    EXPORTED type name parameters                                                                  \
    {                                                                                              \
        type result = NEXT(name) arguments; /* NOLINT(bugprone-macro-parentheses) */               \
        if ((is_sleep) && recording && !self.inside)                                               \
            self.paused_until = writer_now();                                                      \
        return result;                                                                             \
    }

/* clang-format off */
SLEEP(unsigned, sleep, (unsigned seconds), (seconds), true)
SLEEP(int, usleep, (useconds_t time), (time), true)
SLEEP(int, nanosleep, (const struct timespec *time, struct timespec *left), (time, left), true)
SLEEP(int, thrd_sleep, (const struct timespec *time, struct timespec *left), (time, left), true)
SLEEP(int, clock_nanosleep, (clockid_t clock, int flags, const struct timespec *time, struct timespec *left),
      (clock, flags, time, left), true)
SLEEP(int, select, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *time),
      (count, in, out, odd, time), count == 0)
/* clang-format on */
