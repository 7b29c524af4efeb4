/* Locks whose ranks are killed at chosen moments. Rank 1 always lives, and prints "survived". */
#include "../../demos/examples/my_algorithm.c" /* NOLINT(bugprone-suspicious-include) */
#include "mpi/cases.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

enum { MILLISECOND = 1000, LARGE = 50000 };

static long data[LARGE];

static lmx_mutex *surviving(const char *algorithm, int words)
{
    char spec[200];
    snprintf(spec, sizeof spec, "%s survive=yes", algorithm);
    lmx_mutex *mutex = new_mutex(WORLD, spec);
    if (words)
        CHECK_EQUAL(lmx_mutex_guard(mutex, data, (size_t)words * sizeof *data), LMX_OK);
    return mutex;
}

static void die_if(bool is_victim)
{
    if (is_victim)
        raise(SIGKILL);
}

static void meet(void)
{
    CHECK_EQUAL(lmx_barrier(WORLD), LMX_OK);
}

static void finish(void)
{
    meet();
    if (rank == 1)
        puts("survived");
}

/* The list as a text, such as "0 2". */
static void expect_ranks(int (*list)(const void *, int, int *, int *), const void *lock,
                         const char *expected)
{
    int ranks[8], count;
    char found[40] = "";
    CHECK_EQUAL(list(lock, 8, ranks, &count), LMX_OK);
    for (int i = 0; i < count; i++)
        snprintf(found + strlen(found), sizeof found - strlen(found), i ? " %d" : "%d", ranks[i]);
    CHECK(strcmp(found, expected) == 0, "rank %d finds [%s], and not [%s]", rank, found, expected);
}

static void await_deaths(const void *lock, int deaths)
{
    for (int count = 0; count < deaths; nap(MILLISECOND))
        CHECK_EQUAL(lmx_dead_ranks(lock, 0, NULL, &count), LMX_OK);
}

/* ---- These need no fault tolerance ---- */

static void nobody_is_dead(void)
{
    int ranks[1], count;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    lmx_mutex *mutex = new_mutex(WORLD, "");
    expect_ranks(lmx_dead_ranks, mutex, "");
    FAILS(lmx_dead_holders(mutex, 1, ranks, &count), LMX_ERR_NOT_HELD, "does not hold");
    FAILS(lmx_dead_ranks(mutex, -1, ranks, &count), LMX_ERR_ARGUMENT, "max_ranks is -1");
    FAILS(lmx_dead_ranks(mutex, 1, NULL, &count), LMX_ERR_ARGUMENT, "ranks");
    FAILS(lmx_dead_ranks(mutex, 1, ranks, NULL), LMX_ERR_ARGUMENT, "count");
    CHECK_EQUAL(lmx_dead_ranks(NULL, 1, ranks, &count), LMX_ERR_HANDLE);
    lmx_mutex_lock(mutex);
    expect_ranks(lmx_dead_holders, mutex, "");
    lmx_mutex_unlock(mutex);
}

static void fences(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    EACH_SPEC (spec) {
        lmx_mutex *mutex = new_mutex(WORLD, spec);
        CHECK_EQUAL(lmx_mutex_fence(mutex), 0);
        CHECK(strstr(lmx_last_error(), "does not hold"), "%s", lmx_last_error());
        for (int i = 0; i < 30; i++) {
            lmx_mutex_lock(mutex);
            long fence = (long)lmx_mutex_fence(mutex);
            CHECK(fence > witness_read(0), "%s: %ld after %ld", spec, fence, witness_read(0));
            CHECK_EQUAL(lmx_mutex_fence(mutex), fence);
            witness_write(0, fence);
            lmx_mutex_unlock(mutex);
            nap(dice(200));
        }
        witness_expect(0, 30L * size);
        lmx_mutex_free(&mutex);
    }
}

static void refusals(void)
{
    lmx_mutex *mutex;
    lmx_rwlock *rwlock;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    FAILS(lmx_mutex_create(WORLD, "survive=yes", &mutex), LMX_ERR_SPEC, "mpirun --with-ft ulfm");
    FAILS(lmx_mutex_create(WORLD, "cohort survive=yes", &mutex), LMX_ERR_SPEC, "with cohort");
    FAILS(lmx_rwlock_create(WORLD, "survive=yes", &rwlock), LMX_ERR_SPEC, "--with-ft ulfm");
    FAILS(lmx_mutex_create(WORLD, "survive=maybe", &mutex), LMX_ERR_SPEC, "survive=");
    CHECK_EQUAL(lmx_mutex_create(WORLD, "survive=no", &mutex), LMX_OK);
}

/* ---- Kills ---- */

/* With a lock for each spec. The data is small for every other one. */
static int open_all(lmx_mutex **mutexes, long (*own)[1000])
{
    int count = 0;
    EACH_SPEC (spec) {
        mutexes[count] = surviving(spec, 0);
        lmx_mutex_guard(mutexes[count], own[count], count % 2 ? sizeof *own : sizeof(long));
        count++;
    }
    return count;
}

static void owner_dies(void)
{
    static long own[20][1000];
    lmx_mutex *mutexes[20];
    lmx_register(&my_algorithm);
    int count = open_all(mutexes, own);
    for (int i = 0; rank == 0 && i < count; i++) {
        lmx_mutex_lock(mutexes[i]);
        own[i][0] = 100;
        lmx_mutex_unlock(mutexes[i]);
        lmx_mutex_lock(mutexes[i]);
        witness_write(i, (long)lmx_mutex_fence(mutexes[i]));
        own[i][0] = -1;
    }
    meet();
    nap(rank ? 0 : 20 * MILLISECOND);
    die_if(rank == 0);
    for (int i = 0; i < count; i++) {
        int code = lmx_mutex_lock(mutexes[i]);
        CHECK(own[i][0] >= 100, "%s: the data is %ld", arguments[i], own[i][0]);
        CHECK_EQUAL(code, own[i][0]++ == 100 ? LMX_OWNER_DIED : LMX_OK);
        expect_ranks(lmx_dead_holders, mutexes[i], code ? "0" : "");
        expect_ranks(lmx_dead_ranks, mutexes[i], "0");
        CHECK((long)lmx_mutex_fence(mutexes[i]) > witness_read(i), "%s", arguments[i]);
        witness_write(i, (long)lmx_mutex_fence(mutexes[i]));
        lmx_mutex_unlock(mutexes[i]);
    }
    meet();
    CHECK_EQUAL(lmx_mutex_lock_all(count, mutexes), LMX_OK);
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(own[i][0], 100 + size - 1);
    lmx_mutex_unlock_all(count, mutexes);
    finish();
}

/* First a rank with an idle token, and then one that waits. */
static void others_die(void)
{
    static long own[20][1000];
    lmx_mutex *mutexes[20];
    int count = open_all(mutexes, own);
    for (int i = 0; rank == 0 && i < count; i++) {
        lmx_mutex_lock(mutexes[i]);
        own[i][0] = 7;
        lmx_mutex_unlock(mutexes[i]);
    }
    die_if(rank == 0);
    meet();
    for (int i = 0; rank == 1 && i < count; i++) {
        CHECK_EQUAL(lmx_mutex_trylock(mutexes[i]), LMX_OK);
        CHECK_EQUAL(own[i][0], 7);
    }
    meet();
    for (int i = 0; rank != 1 && i < count; i++)
        lmx_mutex_request(mutexes[i]);
    die_if(rank == 2);
    meet();
    for (int i = 0; rank != 1 && i < count; i++)
        CHECK_EQUAL(lmx_mutex_timedlock(mutexes[i], 0.02), LMX_TIMED_OUT);
    meet();
    for (int i = 0; i < count; i++) {
        if (rank != 1)
            CHECK_EQUAL(lmx_mutex_lock(mutexes[i]), LMX_OK);
        CHECK_EQUAL(own[i][0] > 7, rank != 1);
        own[i][0]++;
        CHECK_EQUAL(lmx_mutex_unlock(mutexes[i]), LMX_OK);
    }
    finish();
}

/* Ranks 2 and 3 have the only copies of the second write. */
static void data_dies(void)
{
    lmx_mutex *mutex = surviving("", LARGE);
    for (int writer = 1; writer <= 2; writer++) {
        if (rank == writer) {
            lmx_mutex_lock(mutex);
            data[0] = data[LARGE - 1] = writer;
            lmx_mutex_unlock(mutex);
        }
        meet();
    }
    if (rank == 3) {
        witness_write(0, getpid());
        raise(SIGSTOP);
    }
    while (rank == 2 && !witness_read(0))
        nap(MILLISECOND);
    if (rank == 2)
        kill((pid_t)witness_read(0), SIGKILL);
    die_if(rank == 2);
    meet();
    int code = lmx_mutex_lock(mutex);
    CHECK_EQUAL(code, witness_read(1) ? LMX_OK : LMX_DATA_LOST);
    CHECK(data[0] == 1 && data[LARGE - 1] == 1, "the data is %ld", data[0]);
    witness_count(1, 0);
    lmx_mutex_unlock(mutex);
    finish();
}

static void units_come_back(void)
{
    lmx_sem *weighted, *single;
    CHECK_EQUAL(lmx_sem_create(WORLD, 10, "survive=yes", &weighted), LMX_OK);
    CHECK_EQUAL(lmx_sem_create(WORLD, 2, "raymond-k survive=yes", &single), LMX_OK);
    if (rank < 2) {
        lmx_sem_acquire(weighted, rank ? 3 : 6);
        lmx_sem_acquire(single, 1);
    }
    meet();
    die_if(rank == 0);
    if (rank == 2) {
        CHECK_EQUAL(lmx_sem_timedacquire(weighted, 8, 0.2), LMX_TIMED_OUT);
        CHECK_EQUAL(lmx_sem_acquire(weighted, 7), LMX_OWNER_DIED);
        CHECK_EQUAL(lmx_sem_acquire(single, 1), LMX_OWNER_DIED);
        expect_ranks(lmx_dead_holders, weighted, "0");
        expect_ranks(lmx_dead_holders, single, "0");
    }
    meet();
    if (rank == 3)
        CHECK_EQUAL(lmx_sem_timedacquire(single, 1, 0.05), LMX_TIMED_OUT);
    meet();
    if (rank < 3) {
        CHECK_EQUAL(lmx_sem_release(weighted, rank == 1 ? 3 : 7), LMX_OK);
        CHECK_EQUAL(lmx_sem_release(single, 1), LMX_OK);
    }
    CHECK_EQUAL(lmx_sem_acquire(weighted, 10), LMX_OK);
    lmx_sem_release(weighted, 10);
    finish();
}

/* Rank 2 dies asleep, and rank 0 between setting the flag and signalling. */
static void sleepers_wake(void)
{
    lmx_mutex *mutex = surviving("", 2);
    lmx_cond *cond;
    lmx_cond_create(mutex, &cond);
    lmx_mutex_lock(mutex);
    data[1]++;
    if (rank == 2)
        witness_write(0, getpid());
    while (rank != 0 && !data[0])
        CHECK(!lmx_is_error(lmx_cond_wait(cond)), "%s", lmx_last_error());
    while (rank == 0 && data[1] < size)
        lmx_cond_timedwait(cond, 0.001);
    if (rank == 0) {
        kill((pid_t)witness_read(0), SIGKILL);
        lmx_cond_timedwait(cond, 0.1);
        data[0] = 1;
    }
    lmx_mutex_unlock(mutex);
    die_if(rank == 0);
    CHECK_EQUAL(lmx_cond_free(&cond), LMX_OK);
    finish();
}

/* The last rank left also makes new locks, and finds that nobody can signal. */
static void down_to_one(void)
{
    lmx_mutex *mutex = surviving("maekawa quorums=grid", 1);
    int deaths = 0;
    for (int victim = size - 1; victim >= 0; victim--) {
        if (victim == 1)
            continue;
        if (rank == victim)
            lmx_mutex_lock(mutex);
        meet();
        die_if(rank == victim);
        if (rank == 1) {
            CHECK_EQUAL(lmx_mutex_lock(mutex), LMX_OWNER_DIED);
            CHECK_EQUAL(data[0]++, deaths++);
            lmx_mutex_unlock(mutex);
        }
        meet();
        CHECK_EQUAL(lmx_mutex_lock(mutex), LMX_OK);
        lmx_mutex_unlock(mutex);
        meet();
        lmx_mutex *later = surviving("central", 0);
        count_under(later, 0, 3);
        CHECK_EQUAL(lmx_mutex_free(&later), LMX_OK);
    }
    CHECK_EQUAL(lmx_mutex_free(&mutex), LMX_OK);
    finish();
}

static void beside_plain_locks(void)
{
    lmx_mutex *before = new_mutex(WORLD, ""), *mutex = surviving("", 1),
              *after = new_mutex(WORLD, "");
    lmx_mutex *all[] = {before, mutex, after};
    for (int i = 0; i < 3; i++)
        count_under(all[i], i, 50);
    for (int i = 0; i < 3; i++)
        witness_expect(i, 50L * size);
    lmx_mutex_free(&before);
    lmx_mutex_free(&after);
    nap(rank ? 0 : 50 * MILLISECOND);
    die_if(rank == 0);
    CHECK_EQUAL(lmx_mutex_free(&mutex), LMX_OK);
    finish();
}

/* So many entries that rank 2 leaves its marks standing. */
static void dies_after_unlock(void)
{
    static long own[20][1000];
    lmx_mutex *mutexes[20];
    int count = open_all(mutexes, own);
    for (int entry = 0; rank == 2 && entry < 100 * count; entry++) {
        lmx_mutex_lock(mutexes[entry % count]);
        own[entry % count][0]++;
        lmx_mutex_unlock(mutexes[entry % count]);
    }
    die_if(rank == 2);
    meet();
    for (int i = 0; i < count; i++) {
        CHECK_EQUAL(lmx_mutex_lock(mutexes[i]), LMX_OK);
        CHECK_EQUAL(own[i][0], 100);
        lmx_mutex_unlock(mutexes[i]);
    }
    finish();
}

/* Exactly one rank is told, unless `passes_on`. */
static void expect_news(lmx_mutex *mutex, int news, bool passes_on)
{
    int code = lmx_mutex_lock(mutex);
    CHECK_EQUAL(code, witness_read(0) ? LMX_OK : news);
    CHECK_EQUAL(lmx_result(mutex), code);
    if (passes_on)
        lmx_pass_on_result(mutex);
    else
        witness_count(0, 0);
    lmx_mutex_unlock(mutex);
    meet();
}

static void finalize(void)
{
    MPI_Finalize();
}

static void holder_exits(void)
{
    lmx_mutex *mutex = surviving("", 1);
    if (rank == 0) {
        lmx_mutex_lock(mutex);
        data[0] = -1;
    }
    meet();
    if (rank == 0 && arguments[0] && strcmp(arguments[0], "_exit") == 0)
        _exit(1);
    if (rank == 0 && arguments[0])
        atexit(finalize);
    if (rank == 0) {
        fputs("last words\n", fopen("unflushed", "w"));
        exit(1);
    }
    expect_news(mutex, LMX_OWNER_DIED, false);
    CHECK_EQUAL(data[0], 0);
    finish();
}

static void first_data_dies(void)
{
    lmx_mutex *mutex = surviving("", 0);
    meet();
    die_if(rank == 0);
    data[0] = rank;
    CHECK_EQUAL(lmx_mutex_guard(mutex, data, sizeof *data), LMX_OK);
    expect_news(mutex, LMX_DATA_LOST, true);
    expect_news(mutex, LMX_DATA_LOST, false);
    CHECK_EQUAL(data[0], 1);
    finish();
}

static void news_stays(void)
{
    lmx_mutex *both[] = {surviving("", 1), surviving("", 0)};
    if (rank < 2)
        lmx_mutex_lock(both[rank]);
    meet();
    die_if(rank == 0);
    meet();
    if (rank == 2)
        CHECK_EQUAL(lmx_mutex_timedlock_all(2, both, 0.2), LMX_TIMED_OUT);
    meet();
    if (rank == 1)
        lmx_mutex_unlock(both[1]);
    for (int round = 0; round < 40; round++)
        expect_news(both[0], LMX_OWNER_DIED, true);
    if (rank == 1) {
        CHECK_EQUAL(lmx_mutex_lock_all(2, both), LMX_OWNER_DIED);
        CHECK(lmx_result(both[0]) == LMX_OWNER_DIED && lmx_result(both[1]) == LMX_OK, "mixed up");
        lmx_mutex_unlock_all(2, both);
    }
    meet();
    expect_news(both[0], LMX_OK, false);
    finish();
}

/* Rank 0 dies as a writer, in the room and with items, while rank 1 stays in the room with its own.
 */
static void shared_holder_dies(void)
{
    lmx_rwlock *rwlock;
    lmx_room *room;
    lmx_pool *pool;
    long value = 1;
    int ids[4] = {0};
    lmx_rwlock_create(WORLD, "survive=yes", &rwlock);
    lmx_rwlock_guard(rwlock, &value, sizeof value);
    lmx_room_create(WORLD, 2, "survive=yes", &room);
    lmx_pool_create(WORLD, 4, "survive=yes", &pool);
    for (int turn = 0; turn < 2; turn++) {
        if (rank == turn) {
            lmx_room_enter(room, 5);
            lmx_pool_take(pool, 2, ids);
        }
        lmx_barrier(WORLD);
    }
    if (rank == 0) {
        lmx_rwlock_wrlock(rwlock);
        value = 2;
        raise(SIGKILL);
    }
    if (rank == 2) {
        CHECK_EQUAL(lmx_room_enter(room, 5), LMX_OWNER_DIED);
        CHECK_EQUAL(lmx_pool_take(pool, 2, ids), LMX_OWNER_DIED);
        CHECK_EQUAL(lmx_rwlock_rdlock(rwlock), LMX_OWNER_DIED);
        expect_ranks(lmx_dead_holders, room, "0");
        expect_ranks(lmx_dead_holders, pool, "0");
        expect_ranks(lmx_dead_holders, rwlock, "0");
        lmx_rwlock_unlock(rwlock);
        CHECK_EQUAL(lmx_rwlock_wrlock(rwlock), LMX_OWNER_DIED); /* a reader cannot repair */
        CHECK_EQUAL(value, 1);
        lmx_rwlock_downgrade(rwlock);
        expect_ranks(lmx_dead_holders, rwlock, "0");
        lmx_rwlock_unlock(rwlock);
    }
    lmx_barrier(WORLD);
    CHECK(ids[0] == (rank == 1 ? 2 : 0) && ids[1] == ids[0] + 1, "it has the item %d", ids[0]);
    CHECK_EQUAL(lmx_rwlock_rdlock(rwlock), LMX_OK);
    lmx_rwlock_unlock(rwlock);
    lmx_room_leave(room);
    lmx_pool_give(pool, 2, ids);
    finish();
}

/* Ranks 0 and 3 die with units, and rank 2 with none. Ranks 1 and 4 pass the news to and fro. */
static void dead_are_named(void)
{
    lmx_sem *sem;
    MPI_Comm backwards;
    MPI_Comm_split(WORLD, 0, -rank, &backwards);
    lmx_mutex *mirrored = new_mutex(backwards, "survive=yes");
    CHECK_EQUAL(lmx_sem_create(WORLD, 2, "survive=yes", &sem), LMX_OK);
    expect_ranks(lmx_dead_ranks, sem, "");
    if (rank == 0 || rank == 3)
        lmx_sem_acquire(sem, 1);
    meet();
    die_if(rank != 1 && rank != 4);
    await_deaths(sem, 3);
    await_deaths(mirrored, 3);
    expect_ranks(lmx_dead_ranks, sem, "0 2 3");
    expect_ranks(lmx_dead_ranks, mirrored, "1 2 4");
    int few[3] = {-1, -1, -1}, count;
    lmx_dead_ranks(sem, 2, few, &count);
    CHECK(count == 3 && few[1] == 2 && few[2] == -1, "a short array is filled wrongly");
    for (int turn = 0; turn < 6; turn++) {
        if (rank == (turn % 2 ? 4 : 1)) {
            CHECK_EQUAL(lmx_sem_acquire(sem, 2), turn < 4 ? LMX_OWNER_DIED : LMX_OK);
            expect_ranks(lmx_dead_holders, sem, turn < 4 ? "0 3" : "");
            if (turn < 3)
                lmx_pass_on_result(sem);
            lmx_sem_release(sem, 2);
        }
        meet();
    }
    finish();
}

static void *end_inside(void *mutex)
{
    lmx_mutex_lock(mutex);
    return NULL;
}

/* Each piece of news names its own ranks, and none that an earlier holder has dealt with. */
static void names_are_fresh(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    lmx_mutex *mutex = surviving("", 1);
    for (int victim = 0; victim <= 2; victim += 2) {
        if (rank == victim)
            lmx_mutex_lock(mutex);
        meet();
        die_if(rank == victim);
        for (int holder = 3; holder >= 1; holder -= 2) {
            if (rank == holder) {
                CHECK_EQUAL(lmx_mutex_lock(mutex), LMX_OWNER_DIED);
                expect_ranks(lmx_dead_holders, mutex, victim ? "2" : "0");
                if (rank == 3)
                    lmx_pass_on_result(mutex);
                lmx_mutex_unlock(mutex);
            }
            meet();
        }
    }
    int level;
    MPI_Query_thread(&level);
    if (rank == 1 && level >= MPI_THREAD_SERIALIZED) {
        pthread_t thread;
        pthread_create(&thread, NULL, end_inside, mutex);
        pthread_join(thread, NULL);
        CHECK_EQUAL(lmx_mutex_lock(mutex), LMX_OWNER_DIED);
        expect_ranks(lmx_dead_holders, mutex, "");
        expect_ranks(lmx_dead_ranks, mutex, "0 2");
        lmx_mutex_unlock(mutex);
    }
    finish();
}

/* Rank 0 dies after rank 1 has looked for deaths, and the recovery is over before that one waits.
 */
static void death_before_wait(void)
{
    lmx_mutex *mutex = surviving("", 1);
    lmx_cond *cond;
    lmx_cond_create(mutex, &cond);
    if (rank == 1) {
        lmx_mutex_lock(mutex);
        expect_ranks(lmx_dead_ranks, mutex, "");
    }
    meet();
    die_if(rank == 0);
    await_deaths(mutex, 1);
    if (rank == 2)
        CHECK_EQUAL(lmx_mutex_trylock(mutex), LMX_BUSY);
    meet();
    if (rank == 1) {
        CHECK_EQUAL(lmx_cond_wait(cond), LMX_OK);
        CHECK_EQUAL(lmx_cond_timedwait(cond, 0.001), LMX_TIMED_OUT);
        lmx_mutex_unlock(mutex);
    }
    finish();
}

int main(int argc, char **argv)
{
    return run_case(argc, argv,
                    (const test_case[]){CASE(fences),
                                        CASE(refusals),
                                        CASE(owner_dies),
                                        CASE(others_die),
                                        CASE(data_dies),
                                        CASE(units_come_back),
                                        CASE(sleepers_wake),
                                        CASE(down_to_one),
                                        CASE(beside_plain_locks),
                                        CASE(dies_after_unlock),
                                        CASE(holder_exits),
                                        CASE(first_data_dies),
                                        CASE(news_stays),
                                        CASE(shared_holder_dies),
                                        CASE(nobody_is_dead),
                                        CASE(dead_are_named),
                                        CASE(names_are_fresh),
                                        CASE(death_before_wait),
                                        {0}});
}
