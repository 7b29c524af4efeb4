/* The lock on keys and ranges. Each case takes specs. */
#include "cases.h"

#include <pthread.h>
#include <stdbool.h>

enum { SLOTS = 12, APART = 400000, THREADS = 2, VISITS = 25, MOST_HELD = 1024 };

static lmx_ranges *ranges;
static long added[THREADS][SLOTS];

#define WORKS(call) CHECK_EQUAL(call, LMX_OK)

/* Slot s of the witness stands for the key s * APART, so a range may have several homes. */
static void *count_in_ranges(void *argument)
{
    long *own = argument;
    for (int i = 0; i < VISITS; i++) {
        int first = dice(SLOTS), count = 1 + dice(SLOTS - first) / (1 + dice(4));
        uint64_t key = (uint64_t)first * APART, keys = (uint64_t)(count - 1) * APART + 1;
        bool reads = dice(3) == 0;
        WORKS((reads ? lmx_ranges_rdlock : lmx_ranges_lock)(ranges, key, keys));
        long seen = witness_read(first);
        nap(dice(100));
        CHECK_EQUAL(witness_read(first), seen);
        for (int slot = first; !reads && slot < first + count; own[slot++]++)
            witness_count(slot, 0);
        WORKS(lmx_ranges_unlock(ranges, key, keys));
    }
    return NULL;
}

static void exclusion(void)
{
    EACH_SPEC (spec) {
        pthread_t other;
        bool has_thread = !getenv("NO_THREADS");
        memset(added, 0, sizeof added);
        WORKS(lmx_ranges_create(WORLD, spec, &ranges));
        if (has_thread)
            pthread_create(&other, NULL, count_in_ranges, added[1]);
        count_in_ranges(added[0]);
        if (has_thread)
            pthread_join(other, NULL);
        CHECK_EQUAL((int)lmx_ranges_stat(ranges, LMX_STAT_ENTRIES), VISITS * (1 + has_thread));
        WORKS(lmx_ranges_free(&ranges));
        for (int slot = 0; slot < SLOTS; slot++) {
            long total = added[0][slot] + added[1][slot];
            MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_LONG, MPI_SUM, WORLD);
            witness_expect(slot, total);
        }
    }
}

static void only_overlaps(void)
{
    EACH_SPEC (spec) {
        WORKS(lmx_ranges_create(WORLD, spec, &ranges));
        if (rank == 0) {
            WORKS(lmx_ranges_lock(ranges, 100, 100));
            WORKS(lmx_ranges_rdlock(ranges, 5000, 10000));
            WORKS(lmx_ranges_lock(ranges, UINT64_MAX, 1));
        }
        lmx_barrier(WORLD);
        if (rank == 1) {
            CHECK_EQUAL(lmx_ranges_trylock(ranges, 199, 1), LMX_BUSY);
            CHECK_EQUAL(lmx_ranges_tryrdlock(ranges, 0, 101), LMX_BUSY);
            CHECK_EQUAL(lmx_ranges_timedlock(ranges, 14999, 1, 0.01), LMX_TIMED_OUT);
            CHECK_EQUAL(lmx_ranges_timedrdlock(ranges, 20000, UINT64_MAX - 19999, 0.01),
                        LMX_TIMED_OUT);
            WORKS(lmx_ranges_trylock(ranges, 0, 100));
            WORKS(lmx_ranges_trylock(ranges, 200, 4800));
            WORKS(lmx_ranges_tryrdlock(ranges, 5000, UINT64_MAX - 5000));
            WORKS(lmx_ranges_unlock(ranges, 200, 4800));
            WORKS(lmx_ranges_unlock(ranges, 0, 100));
            WORKS(lmx_ranges_unlock(ranges, 5000, UINT64_MAX - 5000));
        }
        lmx_barrier(WORLD);
        if (rank == 0) {
            WORKS(lmx_ranges_unlock(ranges, UINT64_MAX, 1));
            WORKS(lmx_ranges_unlock(ranges, 100, 100));
            WORKS(lmx_ranges_unlock(ranges, 5000, 10000));
        }
        WORKS(lmx_ranges_free(&ranges));
    }
}

/* The others lock their own keys again and again, until the wide range has had its turn. */
static void wide_among_narrow(void)
{
    EACH_SPEC (spec) {
        WORKS(lmx_ranges_create(WORLD, spec, &ranges));
        uint64_t first = (uint64_t)rank * 5000, count = rank ? 1 : UINT64_MAX;
        while (rank == 0 && !witness_read(1))
            lmx_progress();
        while (!witness_read(0)) {
            WORKS(lmx_ranges_lock(ranges, first, count));
            witness_write(rank > 0, 1);
            nap(200);
            WORKS(lmx_ranges_unlock(ranges, first, count));
        }
        witness_expect(0, 1);
        witness_expect(1, 1);
        WORKS(lmx_ranges_free(&ranges));
    }
}

static void await_request_for(uint64_t key)
{
    while (lmx_ranges_trylock(ranges, key, 1) == LMX_OK)
        WORKS(lmx_ranges_unlock(ranges, key, 1));
}

/* Rank 1 holds a header that nobody waits for, so it has no cause to overtake rank 2. */
static void in_turn_beside_others(void)
{
    EACH_SPEC (spec) {
        WORKS(lmx_ranges_create(WORLD, spec, &ranges));
        if (rank < 2)
            WORKS(lmx_ranges_rdlock(ranges, rank ? 0 : 500, 1));
        lmx_barrier(WORLD);
        if (rank == 2) {
            WORKS(lmx_ranges_lock(ranges, 100, 1000));
            WORKS(lmx_ranges_unlock(ranges, 100, 1000));
        } else if (rank == 1) {
            await_request_for(700);
            CHECK_EQUAL(lmx_ranges_timedlock(ranges, 700, 1, 0.1), LMX_TIMED_OUT);
            witness_write(0, 1);
        }
        while (!witness_read(0))
            lmx_progress();
        if (rank < 2)
            WORKS(lmx_ranges_unlock(ranges, rank ? 0 : 500, 1));
        witness_expect(0, 1);
        WORKS(lmx_ranges_free(&ranges));
    }
}

/* Rank 1 waits for rank 0's key, and rank 2 only behind rank 1. Rank 0 must overtake rank 2. */
static void ahead_of_its_waiters(void)
{
    EACH_SPEC (spec) {
        uint64_t first = (uint64_t[]){0, 0, 100}[rank], count = (uint64_t[]){1, 200, 900}[rank];
        WORKS(lmx_ranges_create(WORLD, spec, &ranges));
        if (rank == 0)
            WORKS(lmx_ranges_lock(ranges, first, count));
        lmx_barrier(WORLD);
        await_request_for(rank == 0 ? 700 : rank == 2 ? 50 : 0);
        WORKS(lmx_ranges_lock(ranges, rank ? first : 700, count));
        WORKS(lmx_ranges_unlock(ranges, first, count));
        if (rank == 0)
            WORKS(lmx_ranges_unlock(ranges, 700, 1));
        WORKS(lmx_ranges_free(&ranges));
    }
}

/* Each rank holds its own key, and wants the next. A third rank only sleeps, so then there is no
 * cycle. It ends by being killed. */
static void chain(void)
{
    WORKS(lmx_ranges_create(WORLD, arguments[0], &ranges));
    WORKS(lmx_ranges_lock(ranges, (uint64_t)rank, 1));
    lmx_barrier(WORLD);
    while (rank == 2)
        pause();
    lmx_ranges_lock(ranges, (uint64_t)((rank + 1) % size), 1);
}

static void misuse(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    FAILS(lmx_ranges_create(WORLD, "lamport", &ranges), LMX_ERR_SPEC, "no ranges algorithm");
    CHECK(lmx_is_error(lmx_ranges_create(WORLD, "survive=yes", &ranges)), "it cannot survive");
    EACH_SPEC (spec) {
        uint64_t own = (uint64_t)rank << 32;
        WORKS(lmx_ranges_create(WORLD, spec, &ranges));
        FAILS(lmx_ranges_lock(ranges, 7, 0), LMX_ERR_ARGUMENT, "is empty");
        FAILS(lmx_ranges_tryrdlock(ranges, UINT64_MAX, 2), LMX_ERR_ARGUMENT, "wraps round");
        FAILS(lmx_ranges_unlock(ranges, own, 10), LMX_ERR_NOT_HELD, "has not locked");
        WORKS(lmx_ranges_lock(ranges, own, 10));
        FAILS(lmx_ranges_rdlock(ranges, own + 9, 5), LMX_ERR_HELD, "would wait for itself");
        FAILS(lmx_ranges_unlock(ranges, own, 5), LMX_ERR_NOT_HELD, "just the range");
        WORKS(lmx_ranges_unlock(ranges, own, 10));
        for (uint64_t key = 0; key < MOST_HELD; key++)
            WORKS(lmx_ranges_lock(ranges, own + key, 1));
        FAILS(lmx_ranges_lock(ranges, own + MOST_HELD, 1), LMX_ERR_MEMORY, "at most 1024");
        for (uint64_t key = 0; key < MOST_HELD; key++) {
            WORKS(lmx_result(ranges));
            WORKS(lmx_ranges_unlock(ranges, own + key, 1));
        }
        FAILS(lmx_result(ranges), LMX_ERR_NOT_HELD, "does not hold");
        WORKS(lmx_ranges_free(&ranges));
        CHECK(!ranges, "the handle is still there");
    }
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void million_keys(void)
{
    EACH_SPEC (spec) {
        long before = peak_kilobytes();
        WORKS(lmx_ranges_create(WORLD, spec, &ranges));
        for (uint64_t i = (uint64_t)rank; i < 1000000; i += (uint64_t)size) {
            WORKS(lmx_ranges_lock(ranges, i * 0x9E3779B97F4A7C15, 1));
            WORKS(lmx_ranges_unlock(ranges, i * 0x9E3779B97F4A7C15, 1));
        }
        lmx_barrier(WORLD);
        long more = peak_kilobytes() - before;
        fprintf(stderr, "%s: %ld kB\n", spec, more);
        CHECK(more < 10000, "a million keys took %ld kB", more);
        WORKS(lmx_ranges_free(&ranges));
    }
}

int main(int argc, char **argv)
{
    return run_case(argc, argv,
                    (test_case[]){CASE(exclusion),
                                  CASE(only_overlaps),
                                  CASE(wide_among_narrow),
                                  CASE(in_turn_beside_others),
                                  CASE(ahead_of_its_waiters),
                                  CASE(chain),
                                  CASE(misuse),
                                  CASE(million_keys),
                                  {0}});
}
