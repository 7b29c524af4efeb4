/* Clocks and sleeps, which use virtual time; and whatever else a program may get random numbers
 * from. */
#include "recorder/process/next.h"

#include "base/random.h"
#include "explore/system/cancel.h"
#include "explore/world/delays.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static struct timespec time_on(clockid_t clock, const char *call)
{
    bool is_date = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
    lmx_nanoseconds time = schedule_read_clock(call) + (is_date ? schedule_date_at_start() : 0);
    return (struct timespec){time / LMX_SECOND, time % LMX_SECOND};
}

static int read_clock(clockid_t clock, struct timespec *time, const char *call)
{
    *time = time_on(clock, call);
    return 0;
}

static int read_date(struct timeval *time, const char *call)
{
    struct timespec now = time_on(CLOCK_REALTIME, call);
    *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return 0;
}

static time_t read_seconds(time_t *copy, const char *call)
{
    time_t now = time_on(CLOCK_REALTIME, call).tv_sec;
    return copy ? *copy = now : now;
}

/* clang-format off */
SCHEDULED(int, clock_gettime, (clockid_t c, struct timespec *t), (c, t), read_clock(c, t, __func__))
SCHEDULED(int, timespec_get, (struct timespec *t, int base), (t, base), base + read_clock(CLOCK_REALTIME, t, __func__))
SCHEDULED(int, gettimeofday, (struct timeval *t, void *zone), (t, zone), read_date(t, __func__))
SCHEDULED(time_t, time, (time_t *t), (t), read_seconds(t, __func__))
SCHEDULED(clock_t, clock, (void), (), schedule_read_clock(__func__) / (LMX_SECOND / CLOCKS_PER_SEC))
/* clang-format on */

/* ---- Sleeps ---- */

static int sleep_for(double seconds, const char *call)
{
    waiting w = {call, .time = lmx_duration(seconds), .is_timed = seconds >= 0, .is_pause = true};
    for (lmx_nanoseconds end = schedule_time() + w.time; cancellable_wait(w);)
        w.time = end - schedule_time();
    return 0;
}

static double seconds_of(const struct timespec *time)
{
    return time ? (double)time->tv_sec + (double)time->tv_nsec / LMX_SECOND : -1;
}

static bool is_invalid(const struct timespec *time)
{
    return time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= LMX_SECOND;
}

static int sleep_until(const struct timespec *time, const char *call)
{
    while (cancellable_wait(waiting_until(call, NULL, time)))
        continue;
    return 0;
}

/* For poll and select. Nothing outside the run is modelled, so they work only if a descriptor is
 * ready already, or if they wait for none. */
static int wait_for_files(int ready, bool has_files, double seconds, const char *call)
{
    if (has_files && !ready && seconds != 0)
        world_refuse("a wait for a pipe, a socket or a terminal");
    if (seconds == 0)
        schedule_point(AT_SLEEP, call);
    return has_files || seconds == 0 ? ready : sleep_for(seconds, call);
}

static int yield(const char *call)
{
    schedule_point(AT_THREADS, call);
    return 0;
}

/* clang-format off */
SCHEDULED(unsigned, sleep, (unsigned s), (s), (unsigned)sleep_for(s, __func__))
SCHEDULED(int, usleep, (useconds_t t), (t), sleep_for(t / 1e6, __func__))
SCHEDULED(int, nanosleep, (const struct timespec *t, struct timespec *left), (t, left),
          is_invalid(t) ? NEXT(nanosleep)(t, left) : sleep_for(seconds_of(t), __func__))
SCHEDULED(int, clock_nanosleep, (clockid_t c, int flags, const struct timespec *t, struct timespec *left), (c, flags, t, left),
          is_invalid(t) ? NEXT(clock_nanosleep)(c, flags, t, left) : flags & TIMER_ABSTIME ? sleep_until(t, "a sleep") : sleep_for(seconds_of(t), "a sleep"))
SCHEDULED(int, pause, (void), (), sleep_for(-1, __func__))
SCHEDULED(int, sched_yield, (void), (), yield(__func__))
SCHEDULED(int, poll, (struct pollfd *files, nfds_t count, int time), (files, count, time),
          wait_for_files(count ? NEXT(poll)(files, count, 0) : 0, count, time / 1e3, __func__))
SCHEDULED(int, select, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *t), (count, in, out, odd, t),
          wait_for_files(count ? NEXT(select)(count, in, out, odd, &(struct timeval){0}) : 0, count && (in || out || odd), t ? (double)t->tv_sec + (double)t->tv_usec / 1e6 : -1, __func__))
/* clang-format on */

/* ---- Chance ---- */

static ssize_t fill(void *buffer, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += sizeof(uint64_t))
        memcpy((char *)buffer + i, &(uint64_t){choice_bits()},
               bytes - i < sizeof(uint64_t) ? bytes - i : sizeof(uint64_t));
    return (ssize_t)bytes;
}

/* What getpid gives. The number is above any real one, so that it names no other process. */
static pid_t virtual_process(void)
{
    enum { PAST_REAL_ONES = (1 << 22) + 1, SPREAD = 1 << 20 };
    return PAST_REAL_ONES + (pid_t)(lmx_scramble(~plan->seed) % SPREAD) + me->rank;
}

/* What gettid gives. As in a real process, the main thread has the number of the process. */
static pid_t virtual_thread(void)
{
    return virtual_process() + me->place * EXPLORE_MOST_RANKS;
}

static int signal_self(pid_t process, int number)
{
    if (process != virtual_process())
        world_refuse("kill, on another process");
    return raise(number);
}

/* clang-format off */
SCHEDULED(ssize_t, getrandom, (void *buffer, size_t bytes, unsigned flags), (buffer, bytes, flags), fill(buffer, bytes))
SCHEDULED(int, getentropy, (void *buffer, size_t bytes), (buffer, bytes), fill(buffer, bytes) < 0)
SCHEDULED(pid_t, getpid, (void), (), virtual_process())
SCHEDULED(pid_t, getppid, (void), (), virtual_process() - me->rank - 1)
SCHEDULED(pid_t, gettid, (void), (), virtual_thread())
SCHEDULED(int, kill, (pid_t process, int number), (process, number), signal_self(process, number))
/* clang-format on */

/* std::random_device, which would ask the processor. */
EXPORTED unsigned random_device_value(void *device) __asm__("_ZNSt13random_device9_M_getvalEv");

unsigned random_device_value(void *device)
{
    unsigned value = 0;
    return getrandom(&value, sizeof value, 0) > 0 ? value : 0;
}

/* NOLINTNEXTLINE(readability-redundant-declaration): an older glibc lacks it */
EXPORTED uint32_t arc4random(void);

uint32_t arc4random(void)
{
    return random_device_value(NULL);
}
