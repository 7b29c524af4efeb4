/* What the MPI test programs share. Each is run as `program CASE ARGUMENT...`, and prints "passed".
 */
#ifndef LMX_CASES_H
#define LMX_CASES_H

#include "check.h"

#include <fcntl.h>
#include <libmutex.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define CASE(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }
#define EACH_SPEC(spec)                                                                            \
    for (char **next_spec = arguments, *spec; (spec = *next_spec); next_spec++) /* NOLINT */

#define FAILS(call, code, words)                                                                   \
    do {                                                                                           \
        CHECK_EQUAL(call, code);                                                                   \
        CHECK(strstr(lmx_last_error(), words), "it said: %s", lmx_last_error());                   \
    } while (0)

typedef struct {
    const char *name;
    void (*run)(void);
} test_case;

static int rank, size;
static char **arguments;

static inline void nap(int microseconds)
{
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000L}, NULL);
}

static inline int dice(int sides)
{
    static _Thread_local unsigned long long bits;
    bits = bits * 6364136223846793005U + 2U * (unsigned)rank + 1;
    return (int)((bits >> 33) % (unsigned)sides);
}

/* The witness is a file of numbers, which owes nothing to the library or to MPI. */
static inline long witness_read(int slot)
{
    long value = 0;
    int file = open("witness", O_RDWR | O_CREAT, 0600);
    CHECK(pread(file, &value, sizeof value, slot * (off_t)sizeof value) >= 0, "cannot read");
    close(file);
    return value;
}

static inline void witness_write(int slot, long value)
{
    int file = open("witness", O_RDWR | O_CREAT, 0600);
    CHECK(pwrite(file, &value, sizeof value, slot * (off_t)sizeof value) > 0, "cannot write");
    close(file);
}

/* Loses an update if two do it at once. */
static inline void witness_count(int slot, int microseconds)
{
    long seen = witness_read(slot);
    nap(microseconds);
    witness_write(slot, seen + 1);
}

/* Collective: checks the count, and clears it. */
static inline void witness_expect(int slot, long wanted)
{
    lmx_barrier(WORLD);
    if (rank == 0) {
        CHECK_EQUAL(witness_read(slot), wanted);
        witness_write(slot, 0);
    }
    lmx_barrier(WORLD);
}

/* Leaves this rank so many bytes more than it has mapped now. */
static inline void limit_memory(size_t bytes)
{
    char used[64] = "";
    int file = open("/proc/self/statm", O_RDONLY);
    CHECK(read(file, used, sizeof used - 1) > 0, "cannot read");
    close(file);
    rlim_t most = (rlim_t)(strtol(used, NULL, 10) * sysconf(_SC_PAGESIZE)) + bytes;
    CHECK_EQUAL(setrlimit(RLIMIT_AS, &(struct rlimit){most, RLIM_INFINITY}), 0);
}

static inline lmx_mutex *new_mutex(MPI_Comm comm, const char *spec)
{
    lmx_mutex *mutex;
    CHECK_EQUAL(lmx_mutex_create(comm, spec, &mutex), LMX_OK);
    return mutex;
}

static inline void count_under(lmx_mutex *mutex, int slot, int times)
{
    for (int i = 0; i < times; i++) {
        CHECK_EQUAL(lmx_mutex_lock(mutex), LMX_OK);
        witness_count(slot, dice(100));
        CHECK_EQUAL(lmx_mutex_unlock(mutex), LMX_OK);
    }
}

/* With NO_THREADS set, MPI starts as it does for a plain MPI_Init. */
static inline int run_case(int argc, char **argv, const test_case *cases)
{
    int provided;
    MPI_Init_thread(&argc, &argv, getenv("NO_THREADS") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE,
                    &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    while (cases->name && strcmp(cases->name, argv[1]) != 0)
        cases++;
    CHECK(cases->name, "no case %s", argv[1]);
    arguments = argv + 2;
    cases->run();
    MPI_Finalize();
    if (rank == 0)
        puts("passed");
    return 0;
}

#endif
