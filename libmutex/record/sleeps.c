/* Notices sleeps. They tell a section's work from its end, and a rest from a hang. */
#include "record/next.h"

#include "record/thread.h"

#include <sys/select.h>
#include <threads.h>
#include <unistd.h>

static bool fall_asleep(void)
{
    if (!call_begin())
        return false;
    self.asleep_since = self.now;
    call_end();
    return true;
}

static void wake(void)
{
    lmx_nanoseconds now = log_now();
    self.woke = now;
    self.paused_until = now;
    self.last_nap = self.woke - self.asleep_since;
    self.asleep_since = 0;
    self.naps += self.naps < INT32_MAX;
}

#define SLEEP(type, name, parameters, arguments, is_sleep)                                         \
    EXPORTED type name parameters                                                                  \
    {                                                                                              \
        bool noticed = (is_sleep) && fall_asleep();                                                \
        type result = NEXT(name) arguments; /* NOLINT(bugprone-macro-parentheses) */               \
        if (noticed)                                                                               \
            wake();                                                                                \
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
