/* A clock for lmx-bench that moves only when it is read, so that no figure depends on the machine.
 */
#include <stdatomic.h>
#include <time.h>

enum { TICK = 10000, SECOND = 1000000000 };

int ticking_clock(clockid_t clock, struct timespec *time);

int ticking_clock(clockid_t clock, struct timespec *time)
{
    static atomic_llong now = SECOND;
    long long nanoseconds = atomic_fetch_add(&now, TICK) + TICK;
    *time = (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
    return 0;
}
