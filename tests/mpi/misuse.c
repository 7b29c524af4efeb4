/* Mistakes in the use of the API. */
#include "cases.h"

static void misuse_creation(void)
{
    lmx_mutex *mutex;
    lmx_sem *sem;
    FAILS(lmx_mutex_create(WORLD, "lamprot", &mutex), LMX_ERR_SPEC, "did you mean \"lamport\"");
    FAILS(lmx_mutex_create(WORLD, "survive=yes one-sided", &mutex), LMX_ERR_SPEC,
          "must come first");
    FAILS(lmx_sem_create(WORLD, 2, "cohort", &(lmx_sem *){NULL}), LMX_ERR_SPEC, "only for mutexes");
    FAILS(lmx_mutex_create(WORLD, rank ? "oops" : NULL, &mutex), LMX_ERR_SPEC, "oops");
    FAILS(lmx_mutex_create(WORLD, "maekawa variant=basic", &mutex), LMX_ERR_SPEC, "flawed");
    FAILS(lmx_mutex_create(WORLD, "raymond-k", &mutex), LMX_ERR_SPEC, "no mutex algorithm");
    FAILS(lmx_mutex_create(WORLD, rank ? "central" : "raymond", &mutex), LMX_ERR_MISMATCH,
          "\"raymond\", but rank 1 creates \"central\"");
    FAILS(lmx_mutex_create(WORLD, NULL, NULL), LMX_ERR_ARGUMENT, "NULL");
    FAILS(lmx_mutex_create(MPI_COMM_NULL, NULL, &mutex), LMX_ERR_ARGUMENT, "MPI_COMM_NULL");
    FAILS(lmx_sem_create(WORLD, 2 + rank, NULL, &sem), LMX_ERR_MISMATCH, "units=3");
    FAILS(lmx_sem_create(WORLD, -1, NULL, &sem), LMX_ERR_ARGUMENT, "not -1");
    CHECK(!mutex && !sem, "a handle was set");
}

static void misuse_semaphores(void)
{
    lmx_sem *sem, *single;
    lmx_sem_create(WORLD, 3, NULL, &sem);
    lmx_sem_create(WORLD, 3, "raymond-k", &single);
    FAILS(lmx_sem_acquire(sem, 4), LMX_ERR_ARGUMENT, "has 3 units");
    FAILS(lmx_sem_acquire(single, 2), LMX_ERR_ARGUMENT, "one unit at a time");
    FAILS(lmx_sem_release(sem, 1), LMX_ERR_NOT_HELD, "does not hold");
    FAILS(lmx_mutex_lock((lmx_mutex *)sem), LMX_ERR_HANDLE, "mutex");
    lmx_sem_acquire(sem, 2);
    FAILS(lmx_sem_acquire(sem, 1), LMX_ERR_HELD, "already holds");
    FAILS(lmx_sem_release(sem, 3), LMX_ERR_NOT_HELD, "holds 2 units");
    FAILS(lmx_sem_free(&sem), LMX_ERR_HELD, "still holds");
    CHECK_EQUAL(lmx_sem_release(sem, 2), LMX_OK);
    FAILS(lmx_sem_free(rank ? &sem : &single), LMX_ERR_MISMATCH, "same order");
    CHECK_EQUAL(lmx_sem_free(&sem), LMX_OK);
    CHECK_EQUAL(lmx_sem_free(&single), LMX_OK);
}

static void returned(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    misuse_creation();
    misuse_semaphores();
    char data[8] = {0};
    int held;
    lmx_cond *cond;
    lmx_mutex *mutex = new_mutex(WORLD, "name=m"), *copy = mutex;
    lmx_cond_create(mutex, &cond);
    FAILS(lmx_mutex_guard(mutex, data, 1 + (size_t)rank), LMX_ERR_MISMATCH, "guards 2 bytes");
    FAILS(lmx_mutex_guard(mutex, rank ? NULL : data, 1), LMX_ERR_ARGUMENT, "NULL");
    FAILS(lmx_mutex_unlock(mutex), LMX_ERR_NOT_HELD, "does not hold mutex \"m\"");
    FAILS(lmx_mutex_test(mutex, &held), LMX_ERR_NOT_HELD, "lmx_mutex_request");
    FAILS(lmx_mutex_timedlock(mutex, -1), LMX_ERR_ARGUMENT, "0 or more");
    FAILS(lmx_cond_wait(cond), LMX_ERR_NOT_HELD, "take it first");
    FAILS(lmx_cond_signal(cond), LMX_ERR_NOT_HELD, "take it first");
    lmx_mutex_lock(mutex);
    FAILS(lmx_mutex_lock(mutex), LMX_ERR_HELD, "would wait for itself");
    FAILS(lmx_mutex_free(&mutex), LMX_ERR_HELD, "still holds");
    lmx_mutex_unlock(mutex);
    count_under(mutex, 0, 3);
    witness_expect(0, 3 * size);
    lmx_mutex_free(&mutex);
    FAILS(lmx_mutex_lock(mutex), LMX_ERR_HANDLE, "is NULL");
    FAILS(lmx_mutex_lock(copy), LMX_ERR_HANDLE, "has been freed");
    FAILS(lmx_cond_wait(cond), LMX_ERR_HANDLE, "has been freed");
    lmx_cond_free(&cond);
}

/* The request is rank 1's, and rank 0 holds the mutex meanwhile. */
static void failed_free(void)
{
    int held = 0;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    lmx_mutex *mutex = new_mutex(WORLD, NULL), *other = new_mutex(WORLD, NULL);
    if (rank == 0)
        lmx_mutex_lock(mutex);
    lmx_barrier(WORLD);
    if (rank == 1)
        lmx_mutex_request(mutex);
    FAILS(lmx_mutex_free(rank ? &mutex : &other), LMX_ERR_MISMATCH, "same order");
    while (rank == 1 && !held)
        CHECK_EQUAL(lmx_mutex_test(mutex, &held), LMX_OK);
    CHECK_EQUAL(lmx_mutex_unlock(mutex), LMX_OK);
}

static void wild_clocks(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    lmx_mutex *mutex = new_mutex(WORLD, "lamport");
    for (uint64_t below = 1; below < 20; below++) {
        lmx_clock_merge(-below);
        CHECK(strstr(lmx_last_error(), "clock") && lmx_clock() < 1000, "%s", lmx_last_error());
        count_under(mutex, 0, 1);
    }
    lmx_barrier(WORLD); /* the large clock must not reach a rank that still expects a small one */
    lmx_clock_merge((uint64_t)1 << 62);
    count_under(mutex, 0, 10);
    CHECK(lmx_clock() > (uint64_t)1 << 62, "the largest clock was not merged");
    witness_expect(0, 29 * size);
}

/* Rank 1 has room for the data, but not for the library's snapshot of it. */
static void no_room_to_guard(void)
{
    size_t bytes = (size_t)1 << 30;
    static char small[64];
    char *data = malloc(bytes);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    lmx_mutex *mutex = new_mutex(WORLD, NULL);
    if (rank == 1)
        limit_memory(bytes / 4);
    FAILS(lmx_mutex_guard(mutex, data, bytes), LMX_ERR_MEMORY, "rank 1");
    CHECK_EQUAL(lmx_mutex_guard(mutex, small, sizeof small), LMX_OK);
    count_under(mutex, 0, 3);
    witness_expect(0, 3 * size);
    free(data);
}

/* Each rank sleeps on a condition of its own mutex. */
static void abandoned_apart(void)
{
    lmx_mutex *mutexes[2];
    lmx_cond *conds[2];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < 2; i++)
        lmx_cond_create(mutexes[i] = new_mutex(WORLD, NULL), &conds[i]);
    lmx_mutex_lock(mutexes[rank]);
    FAILS(lmx_cond_wait(conds[rank]), LMX_ERR_ABANDONED, "signal");
    lmx_mutex_unlock(mutexes[rank]);
}

static void fatal(void)
{
    lmx_mutex *mutex = new_mutex(WORLD, arguments[0]);
    if (rank == 1)
        lmx_mutex_unlock(mutex);
}

/* Ranks 0 and 1 wait. Rank 2 signals once, late enough to be taken for gone, and leaves. */
static void abandoned(void)
{
    lmx_cond *cond;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    lmx_mutex *mutex = new_mutex(WORLD, NULL);
    lmx_cond_create(mutex, &cond);
    nap(rank == 2 ? 3000000 : 0);
    lmx_mutex_lock(mutex);
    if (rank == 2) {
        lmx_cond_signal(cond);
    } else {
        int code = lmx_cond_wait(cond);
        witness_count(code == LMX_ERR_ABANDONED ? 1 : 0, 0);
    }
    lmx_mutex_unlock(mutex);
    lmx_cond_free(&cond);
    witness_expect(0, 1);
    witness_expect(1, 1);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(returned),        CASE(fatal),
                                      CASE(abandoned),       CASE(failed_free),
                                      CASE(wild_clocks),     CASE(no_room_to_guard),
                                      CASE(abandoned_apart), {0}};
    if (strcmp(argv[1], "no_mpi") == 0)
        new_mutex(WORLD, NULL);
    return run_case(argc, argv, cases);
}
