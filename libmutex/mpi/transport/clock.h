/* Real time. */
#ifndef LMX_CLOCK_H
#define LMX_CLOCK_H

#include <mpi.h> /* under SMPI, it redefines the calls below */
#include <stdint.h>
#include <time.h>

typedef int64_t lmx_nanoseconds;

#define LMX_MICROSECOND ((lmx_nanoseconds)1000)
#define LMX_MILLISECOND ((lmx_nanoseconds)1000000)
#define LMX_SECOND ((lmx_nanoseconds)1000000000)
#define LMX_NEVER INT64_MAX

/* Anything past a century counts as one. */
static inline lmx_nanoseconds lmx_duration(double seconds)
{
    return (lmx_nanoseconds)((seconds < 3e9 ? seconds : 3e9) * LMX_SECOND);
}

static inline lmx_nanoseconds lmx_read_clock(clockid_t which)
{
    struct timespec now;
    clock_gettime(which, &now);
    return now.tv_sec * LMX_SECOND + now.tv_nsec;
}

static inline lmx_nanoseconds lmx_now(void)
{
    return lmx_read_clock(CLOCK_MONOTONIC);
}

static inline void lmx_sleep(lmx_nanoseconds duration)
{
    struct timespec time = {duration / LMX_SECOND, duration % LMX_SECOND};
    nanosleep(&time, NULL);
}

#endif
