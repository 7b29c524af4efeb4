/* Habits from other locks, which must never let two in, lose data or hang. */
#include "cases.h"

#include <pthread.h>
#include <sys/wait.h>

/* ---- One lock of each kind, taken so that nobody else fits ---- */

enum { MUTEX, SEMAPHORE, RWLOCK, ROOM, POOL, KINDS };

typedef struct {
    int kind;
    void *handle;
} any_lock;

static any_lock create(int kind)
{
    any_lock lock = {kind};
    const char *spec = "name=it";
    void *to = &lock.handle;
    CHECK_EQUAL(kind == MUTEX       ? lmx_mutex_create(WORLD, spec, to)
                : kind == SEMAPHORE ? lmx_sem_create(WORLD, 1, spec, to)
                : kind == RWLOCK    ? lmx_rwlock_create(WORLD, spec, to)
                : kind == ROOM      ? lmx_room_create(WORLD, 1, spec, to)
                                    : lmx_pool_create(WORLD, 1, spec, to),
                LMX_OK);
    return lock;
}

static int take(const any_lock *lock)
{
    return lock->kind == MUTEX       ? lmx_mutex_lock(lock->handle)
           : lock->kind == SEMAPHORE ? lmx_sem_acquire(lock->handle, 1)
           : lock->kind == RWLOCK    ? lmx_rwlock_wrlock(lock->handle)
           : lock->kind == ROOM      ? lmx_room_enter(lock->handle, 0)
                                     : lmx_pool_take(lock->handle, 1, &(int){0});
}

static int give(const any_lock *lock)
{
    return lock->kind == MUTEX       ? lmx_mutex_unlock(lock->handle)
           : lock->kind == SEMAPHORE ? lmx_sem_release(lock->handle, 1)
           : lock->kind == RWLOCK    ? lmx_rwlock_unlock(lock->handle)
           : lock->kind == ROOM      ? lmx_room_leave(lock->handle)
                                     : lmx_pool_give(lock->handle, 1, &(int){0});
}

static void all_get_a_turn(const any_lock *lock)
{
    CHECK_EQUAL(take(lock), LMX_OK);
    witness_count(0, 0);
    CHECK_EQUAL(give(lock), LMX_OK);
    witness_expect(0, size);
}

/* ---- Threads ---- */

static pthread_t start(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, work, argument), 0);
    return thread;
}

static void cancel(pthread_t thread)
{
    void *result;
    pthread_cancel(thread);
    pthread_join(thread, &result);
    CHECK(result == PTHREAD_CANCELED, "the thread was not cancelled");
}

static void *only_take(void *lock)
{
    CHECK_EQUAL(take(lock), LMX_OK);
    return NULL;
}

static void *take_both(void *mutexes)
{
    lmx_mutex_lock_all(2, mutexes);
    return NULL;
}

/* Rank 0 holds the lock until the waiter has been joined. */
static void cancelled_waiters(void)
{
    for (int kind = 0; kind < KINDS; kind++) {
        any_lock first = create(MUTEX), lock = create(kind);
        if (rank == 0)
            take(&lock);
        lmx_barrier(WORLD);
        cancel(start(only_take, &lock));
        if (kind == MUTEX)
            cancel(start(take_both, (void *[]){lock.handle, first.handle}));
        lmx_barrier(WORLD);
        if (rank == 0)
            give(&lock);
        all_get_a_turn(&lock);
        all_get_a_turn(&first);
    }
}

static struct {
    lmx_mutex *mutex;
    lmx_cond *cond;
    int sleepers; /* guarded */
} monitor;

static void leave_monitor(void *unlocks)
{
    if (!unlocks)
        return;
    monitor.sleepers--;
    CHECK_EQUAL(lmx_mutex_unlock(monitor.mutex), LMX_OK);
}

static void *sleep_in_monitor(void *unlocks)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    lmx_mutex_lock(monitor.mutex);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    monitor.sleepers++;
    pthread_cleanup_push(leave_monitor, unlocks);
    lmx_cond_wait(monitor.cond);
    pthread_cleanup_pop(1);
    return NULL;
}

static void hold_monitor_with(int sleepers)
{
    for (lmx_mutex_lock(monitor.mutex); monitor.sleepers != sleepers; lmx_mutex_lock(monitor.mutex))
        lmx_mutex_unlock(monitor.mutex);
}

/* With a clean-up handler that unlocks, and without. Neither may leave a sleeper in the queue,
 * where it would take the signal of the one behind it. */
static void cancelled_sleepers(void)
{
    monitor.mutex = new_mutex(WORLD, NULL);
    lmx_mutex_guard(monitor.mutex, &monitor.sleepers, sizeof monitor.sleepers);
    lmx_cond_create(monitor.mutex, &monitor.cond);
    if (rank != 1)
        return;
    cancel(start(sleep_in_monitor, "unlocks"));
    cancel(start(sleep_in_monitor, NULL));
    pthread_t last = start(sleep_in_monitor, "unlocks");
    hold_monitor_with(2);
    lmx_cond_signal(monitor.cond);
    lmx_mutex_unlock(monitor.mutex);
    pthread_join(last, NULL);
}

static void *only_give(void *lock)
{
    FAILS(give(lock), LMX_ERR_NOT_HELD, "does not hold");
    return NULL;
}

static void *only_ask(void *mutex)
{
    CHECK_EQUAL(lmx_mutex_request(mutex), LMX_OK);
    return NULL;
}

static void ended_threads(void)
{
    if (arguments[0])
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int kind = 0; kind < KINDS; kind++) {
        any_lock lock = create(kind);
        if (rank == 0) {
            pthread_join(start(only_take, &lock), NULL);
            pthread_join(start(only_give, &lock), NULL);
        }
        if (kind == MUTEX)
            pthread_join(start(only_ask, lock.handle), NULL);
        all_get_a_turn(&lock);
    }
}

static void two_requests(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    lmx_mutex *mutex = new_mutex(WORLD, NULL);
    CHECK_EQUAL(lmx_mutex_request(mutex), LMX_OK);
    FAILS(lmx_mutex_request(mutex), LMX_ERR_HELD, "already asked");
    count_under(mutex, 0, 1);
    witness_expect(0, size);
}

/* ---- Forks ---- */

static void forked_children(void)
{
    for (int kind = 0; kind < KINDS; kind++) {
        int status, returns = kind % 2;
        any_lock lock = create(kind);
        MPI_Comm_set_errhandler(WORLD, returns ? MPI_ERRORS_RETURN : MPI_ERRORS_ARE_FATAL);
        if (rank == 0)
            take(&lock);
        pid_t child = fork();
        if (child == 0) {
            lmx_mutex *other;
            _exit(take(&lock) == LMX_ERR_HANDLE && give(&lock) == LMX_ERR_HANDLE &&
                          lmx_mutex_create(WORLD, NULL, &other) == LMX_ERR_HANDLE &&
                          lmx_barrier(WORLD) == LMX_ERR_HANDLE && strstr(lmx_last_error(), "forked")
                      ? 7
                      : 0);
        }
        waitpid(child, &status, 0);
        CHECK_EQUAL(WEXITSTATUS(status), returns ? 7 : 1);
        CHECK_EQUAL(WEXITSTATUS(system("exit 3")), 3);
        if (rank == 0)
            give(&lock);
        all_get_a_turn(&lock);
    }
}

/* ---- Guarded data ---- */

static void add_one(lmx_mutex *mutex, int *value)
{
    CHECK_EQUAL(lmx_mutex_lock(mutex), LMX_OK);
    ++*value;
    lmx_mutex_unlock(mutex);
}

static void expect_value(lmx_mutex *mutex, const int *value, int wanted)
{
    lmx_barrier(WORLD);
    CHECK_EQUAL(lmx_mutex_lock(mutex), LMX_OK);
    CHECK_EQUAL(*value, wanted);
    lmx_mutex_unlock(mutex);
    lmx_barrier(WORLD);
}

/* Each way to take it: at first, with a copy that is the latest, and with one that is stale. */
static void stray_writes_to(const char *spec, size_t count, size_t at)
{
    int *data = calloc(count, sizeof *data), held;
    lmx_mutex *mutex = new_mutex(WORLD, spec);
    lmx_mutex_guard(mutex, data, count * sizeof *data);
    for (int round = 0; round < 6; round++) {
        if (round && rank == round % 2)
            add_one(mutex, &data[at]);
        lmx_barrier(WORLD);
        if (rank == 0) {
            data[at] += 100;
            int code = round < 2    ? lmx_mutex_lock(mutex)
                       : round == 2 ? lmx_mutex_timedlock(mutex, 60)
                       : round == 3 ? lmx_mutex_lock_all(1, &mutex)
                       : round == 4 ? lmx_mutex_trylock(mutex)
                                    : lmx_mutex_request(mutex);
            while (round >= 4 && code != LMX_ERR_STRAY_WRITE && code != LMX_ERR_HELD)
                code = round == 4 ? lmx_mutex_trylock(mutex) : lmx_mutex_test(mutex, &held);
            FAILS(code, LMX_ERR_STRAY_WRITE, "outside the lock");
        }
        expect_value(mutex, &data[at], round);
    }
    lmx_mutex_free(&mutex);
    free(data);
}

static void stray_writes(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    EACH_SPEC (spec) {
        stray_writes_to(spec, 1, 0);
        stray_writes_to(spec, 300001, 1234);
        stray_writes_to(spec, 1001, 1000);
    }
    static int table[300000];
    lmx_rwlock *rwlock;
    lmx_rwlock_create(WORLD, "name=table", &rwlock);
    lmx_rwlock_guard(rwlock, table, sizeof table);
    lmx_rwlock_rdlock(rwlock);
    table[5] = 1;
    FAILS(lmx_rwlock_unlock(rwlock), LMX_ERR_STRAY_WRITE, "rwlock \"table\"");
    CHECK_EQUAL(lmx_rwlock_rdlock(rwlock), LMX_OK);
    CHECK_EQUAL(table[5], 0);
    CHECK_EQUAL(lmx_rwlock_unlock(rwlock), LMX_OK);
    table[6] = 1;
    FAILS(lmx_rwlock_wrlock(rwlock), LMX_ERR_STRAY_WRITE, "read lock");
}

static void overlaps(void)
{
    static char bytes[12];
    lmx_rwlock *rwlock;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    lmx_mutex *middle = new_mutex(WORLD, "name=middle"), *next = new_mutex(WORLD, NULL);
    lmx_rwlock_create(WORLD, NULL, &rwlock);
    CHECK_EQUAL(lmx_mutex_guard(middle, bytes + 4, 4), LMX_OK);
    FAILS(lmx_mutex_guard(next, bytes + (rank ? 7 : 8), 2), LMX_ERR_ARGUMENT, "\"middle\"");
    FAILS(lmx_rwlock_guard(rwlock, bytes, 12), LMX_ERR_ARGUMENT, "overlap");
    CHECK_EQUAL(lmx_mutex_guard(next, bytes + 8, 4), LMX_OK);
    lmx_mutex_free(&middle);
    CHECK_EQUAL(lmx_rwlock_guard(rwlock, bytes, 8), LMX_OK);
}

static void *scribble_and_end(void *value)
{
    lmx_mutex_lock(monitor.mutex);
    *(int *)value = -1;
    return NULL;
}

/* Rank 0 stops halfway: in a thread that ends, by lmx_free_async, and by MPI_Finalize. */
static void half_written(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int way = 0; way < 3; way++) {
        static int values[3];
        int *value = &values[way];
        lmx_mutex *mutex = monitor.mutex = new_mutex(WORLD, NULL);
        lmx_mutex_guard(mutex, value, sizeof *value);
        if (rank == 0)
            add_one(mutex, value);
        if (rank == 0 && way == 0)
            pthread_join(start(scribble_and_end, value), NULL);
        else if (rank == 0)
            scribble_and_end(value);
        lmx_barrier(WORLD);
        if (rank == 0 && way == 1)
            lmx_free_async(mutex);
        if (rank == 0 && way > 0)
            continue;
        CHECK_EQUAL(lmx_mutex_lock(mutex), LMX_OK);
        CHECK_EQUAL(*value, 1);
        lmx_mutex_unlock(mutex);
        lmx_mutex_free(&mutex);
    }
}

/* ---- Errors and costs ---- */

static void one_rank_leaves(void)
{
    lmx_mutex *first = new_mutex(WORLD, NULL);
    if (rank == 1 && arguments[0])
        lmx_free_async(first);
    if (rank != 1)
        new_mutex(WORLD, "name=second");
}

static void no_room_for_many(void)
{
    enum { MANY = 1000000 };
    static lmx_mutex *mutexes[MANY];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    lmx_mutex *before = new_mutex(WORLD, NULL);
    for (int megabytes = 150; megabytes > 0; megabytes -= 100) {
        limit_memory((size_t)(rank ? megabytes : megabytes + 80) << 20);
        FAILS(lmx_mutex_create_many(WORLD, MANY, NULL, mutexes), LMX_ERR_MEMORY, "memory for only");
        CHECK(!mutexes[0], "a handle was set");
    }
    CHECK_EQUAL(lmx_mutex_create_many(WORLD, 100, NULL, mutexes), LMX_OK);
    count_under(before, 0, 3);
    count_under(mutexes[99], 1, 3);
    witness_expect(0, 3 * size);
    witness_expect(1, 3 * size);
}

/* However long the tokens are left alone, each makes few hops, and is still found afterwards. */
static void idle_rings(void)
{
    enum { MANY = 500 };
    static lmx_mutex *mutexes[MANY];
    EACH_SPEC (spec) {
        lmx_mutex_create_many(WORLD, MANY, spec, mutexes);
        for (int round = 0; round < 3; round++) {
            nap(100000);
            for (int i = 0; i < MANY; i += 50)
                count_under(mutexes[i], 1 + i, 1);
        }
        witness_expect(1, 3 * size);
        CHECK_EQUAL(lmx_mutex_stat(mutexes[1], LMX_STAT_MESSAGES_SENT), 0);
        CHECK(lmx_mutex_stat(mutexes[0], LMX_STAT_MESSAGES_SENT) <= 3 * size * 8, "%s", spec);
        lmx_mutex_free_many(MANY, mutexes);
    }
}

/* Rank 0 holds the lock, or with an argument only its token, and waits in MPI for rank 1. */
static void deaf_rank(void)
{
    lmx_mutex *mutex = new_mutex(WORLD, "name=it");
    if (rank == 0 && !arguments[0])
        lmx_mutex_lock(mutex);
    MPI_Barrier(WORLD);
    if (rank == 1)
        lmx_mutex_lock(mutex);
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(cancelled_waiters),
                                      CASE(cancelled_sleepers),
                                      CASE(ended_threads),
                                      CASE(two_requests),
                                      CASE(forked_children),
                                      CASE(stray_writes),
                                      CASE(overlaps),
                                      CASE(half_written),
                                      CASE(one_rank_leaves),
                                      CASE(no_room_for_many),
                                      CASE(idle_rings),
                                      CASE(deaf_rank),
                                      {0}};
    return run_case(argc, argv, cases);
}
