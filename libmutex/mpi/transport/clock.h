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

/* The processor's own counter, where it has one. It is read several times faster than the clock,
 * and ticks at an even rate that is not known beforehand. */
static inline int64_t lmx_cycles(void)
{
#if defined(__x86_64__)
    return (int64_t)__builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    int64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
    return lmx_now();
#endif
}

/* Starts to fetch a cache line that is about to be written. */
static inline void lmx_prefetch(const void *address)
{
#if defined(__x86_64__)
    __asm__ volatile("prefetchw %0"
                     :
                     : "m"(*(const char *)address)); /* compilers need a flag for it */
#else
    __builtin_prefetch(address, 1);
#endif
}

/* For the body of a loop that waits for another core. */
static inline void lmx_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

static inline void lmx_sleep(lmx_nanoseconds duration)
{
    struct timespec time = {duration / LMX_SECOND, duration % LMX_SECOND};
    nanosleep(&time, NULL);
}

#endif
