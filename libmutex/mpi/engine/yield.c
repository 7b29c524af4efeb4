/* Where ranks outnumber cores, a yield lets the rank whose turn it is run, and that one soon yields
 * back. But a thread that computes keeps the core for a whole time slice, which makes every message
 * cost milliseconds. So after a long yield, this looks at who has been using the time. */
#include "mpi/engine/yield.h"

#include <sched.h>

#define LONG_YIELD (500 * LMX_MICROSECOND)
/* Long against the time slice that the next try may cost. */
#define ABSTINENCE (200 * LMX_MILLISECOND)
enum { BUSY_SHARE = 4 };

static _Thread_local struct {
    lmx_nanoseconds sampled_at, others_time, abstains_until;
} own;

void lmx_yield_to_other_ranks(void)
{
    lmx_nanoseconds before = lmx_now();
    if (before < own.abstains_until)
        return;
    sched_yield();
    lmx_nanoseconds now = lmx_now();
    if (now - before < LONG_YIELD)
        return;
    lmx_nanoseconds others_time =
        lmx_read_clock(CLOCK_PROCESS_CPUTIME_ID) - lmx_read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (others_time - own.others_time > (now - own.sampled_at) / BUSY_SHARE)
        own.abstains_until = now + ABSTINENCE;
    own.sampled_at = now;
    own.others_time = others_time;
}
