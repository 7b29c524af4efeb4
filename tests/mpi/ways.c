/* Locks that pick their own way, in programs that start MPI by a plain MPI_Init. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for syscall */
#include "cases.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static _Thread_local long mpi_calls;

int MPI_Test(MPI_Request *request, int *is_done, MPI_Status *status)
{
    mpi_calls++;
    return PMPI_Test(request, is_done, status);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    mpi_calls++;
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int memfd_create(const char *name, unsigned flags)
{
    errno = EPERM;
    return getenv("NO_SHARING") && strcmp(name, "libmutex") == 0
               ? -1
               : (int)syscall(SYS_memfd_create, name, flags);
}

/* A rank that is done waits in MPI_Allreduce, where it answers nobody. Prints the way. */
static void beside_collectives(void)
{
    int entries = 0, item;
    long data[1000] = {0}, written = 0;
    lmx_mutex *mutex = new_mutex(WORLD, arguments[0]);
    lmx_rwlock *rwlock;
    lmx_pool *pool;
    lmx_mutex_guard(mutex, data, sizeof data);
    lmx_rwlock_create(WORLD, arguments[0], &rwlock);
    lmx_rwlock_guard(rwlock, &written, sizeof written);
    lmx_pool_create(WORLD, 1, arguments[0], &pool);
    for (; entries <= rank; entries++) {
        nap(2000);
        lmx_mutex_lock(mutex);
        CHECK_EQUAL(data[999]++, witness_read(0));
        witness_count(0, 100);
        lmx_mutex_unlock(mutex);
        lmx_rwlock_wrlock(rwlock);
        written++;
        lmx_rwlock_unlock(rwlock);
        lmx_pool_take(pool, 1, &item);
        witness_count(1, 100);
        lmx_pool_give(pool, 1, &item);
    }
    MPI_Allreduce(MPI_IN_PLACE, &entries, 1, MPI_INT, MPI_SUM, WORLD);
    lmx_rwlock_rdlock(rwlock);
    CHECK(written == entries && witness_read(1) == entries, "%ld of %d", written, entries);
    lmx_rwlock_unlock(rwlock);
    if (rank == 0)
        printf("%s\n", lmx_how(mutex));
}

static lmx_mutex *turn_mutex;
static lmx_cond *turn_has_come;
static int turn;

static void *take_turns(void *unused)
{
    for (int round = 0; round < 20; round++) {
        CHECK_EQUAL(lmx_mutex_lock(turn_mutex), LMX_OK);
        while (turn % size != rank)
            CHECK_EQUAL(lmx_cond_wait(turn_has_come), LMX_OK);
        CHECK_EQUAL(turn++, round * size + rank);
        lmx_cond_broadcast(turn_has_come);
        lmx_mutex_unlock(turn_mutex);
    }
    CHECK_EQUAL(mpi_calls, 0);
    return NULL;
}

/* MPI allows this thread no call, and the main one sits in MPI meanwhile. */
static void any_thread(void)
{
    pthread_t thread;
    turn_mutex = new_mutex(WORLD, NULL);
    lmx_mutex_guard(turn_mutex, &turn, sizeof turn);
    lmx_cond_create(turn_mutex, &turn_has_come);
    pthread_create(&thread, NULL, take_turns, NULL);
    MPI_Barrier(WORLD);
    pthread_join(thread, NULL);
}

/* All but the first entry take the fast path. Sleeps only give least times, so load cannot fail it.
 */
static void fast_statistics(void)
{
    lmx_mutex *mutex = new_mutex(MPI_COMM_SELF, NULL);
    long before = mpi_calls;
    uint64_t fence = 0;
    double start = MPI_Wtime();
    for (int i = 0; i < 10; i++) {
        lmx_mutex_lock(mutex);
        CHECK(lmx_mutex_fence(mutex) > fence, "the fence has not grown");
        fence = lmx_mutex_fence(mutex);
        nap(2000);
        lmx_mutex_unlock(mutex);
        nap(2000);
    }
    double held = lmx_mutex_stat(mutex, LMX_STAT_SECONDS_HOLDING), all = MPI_Wtime() - start;
    CHECK(held > 0.019 && held < all - 0.019, "it was held for %g s of %g", held, all);
    CHECK_EQUAL(lmx_mutex_stat(mutex, LMX_STAT_ENTRIES), 10);
    CHECK_EQUAL(mpi_calls, before);
}

/* For `lmx explore`, whose waiters must not be taken for hung. */
/* For long enough that lmx explore looks whether it spins. */
static void computes(void)
{
    volatile unsigned numbers[4] = {1};
    for (unsigned i = 0; i < 30000000; i++)
        numbers[i % 4] = 3 * numbers[(i + 1) % 4] + i;
}

static void long_holds(void)
{
    lmx_mutex *mutex = new_mutex(WORLD, NULL);
    for (int i = 0; i < 3; i++) {
        lmx_mutex_lock(mutex);
        sleep((unsigned)strtoul(arguments[0], NULL, 10));
        lmx_mutex_unlock(mutex);
    }
}

int main(int argc, char **argv)
{
    return run_case(argc, argv,
                    (const test_case[]){CASE(beside_collectives),
                                        CASE(any_thread),
                                        CASE(fast_statistics),
                                        CASE(computes),
                                        CASE(long_holds),
                                        {0}});
}
