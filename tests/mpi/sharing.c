/* Readers and writers, rooms, pools, and several mutexes at once. */
#include "cases.h"

#include <pthread.h>
#include <stdbool.h>

enum { THREADS = 2, ROUNDS = 40, ITEMS = 5, SEATS = 3 };

static lmx_rwlock *rwlock;
static lmx_room *room;
static lmx_pool *pool;
static lmx_sem *sem;
static long data[2];

static bool is_on_messages(void)
{
    return strcmp(arguments[0], "messages") == 0;
}

/* The argument is a way, or "messages" for each family's own algorithm. */
static const char *way_or(const char *algorithm)
{
    return is_on_messages() ? algorithm : arguments[0];
}

static void create_all(int units)
{
    char spec[64];
    snprintf(spec, sizeof spec, "%s name=table", way_or("rw-permissions"));
    lmx_rwlock_create(WORLD, spec, &rwlock);
    lmx_rwlock_guard(rwlock, data, sizeof data);
    lmx_room_create(WORLD, units == ITEMS ? SEATS : 0, way_or("group-lamport"), &room);
    lmx_pool_create(WORLD, units, way_or("ricart-pool"), &pool);
    lmx_sem_create(WORLD, units, way_or("weighted-lamport"), &sem);
}

static void in_threads(void *(*work)(void *))
{
    pthread_t all[THREADS];
    static int numbers[THREADS] = {0, 1};
    for (int i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, work, &numbers[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static int slot_of(const void *thread)
{
    return 16 + rank * THREADS + *(const int *)thread;
}

/* Nobody leaves until every thread of every rank is inside. */
static void *meet_inside(void *thread)
{
    int id;
    lmx_rwlock_rdlock(rwlock);
    lmx_room_enter(room, 2000000000);
    lmx_pool_take(pool, 1, &id);
    lmx_sem_acquire(sem, 1);
    witness_write(16 + id, 1);
    for (int other = 0; other < size * THREADS; nap(200))
        other += (int)witness_read(16 + other);
    lmx_sem_release(sem, 1);
    lmx_pool_give(pool, 1, &id);
    lmx_room_leave(room);
    lmx_rwlock_unlock(rwlock);
    return NULL;
}

static void together(void)
{
    create_all(size * THREADS);
    in_threads(meet_inside);
    witness_expect(16, 1);
    CHECK_EQUAL(lmx_rwlock_stat(rwlock, LMX_STAT_MESSAGES_SENT), 0);
    CHECK_EQUAL(lmx_room_stat(room, LMX_STAT_MESSAGES_SENT),
                is_on_messages() * THREADS * 3 * (size - 1));
    CHECK_EQUAL(lmx_pool_stat(pool, LMX_STAT_ENTRIES), THREADS);
}

/* One in three gives up soon. */
static double patience(void)
{
    return dice(3) ? 100 : dice(400) * 1e-6;
}

static void use_rwlock(void)
{
    int writes = dice(4) == 0;
    if ((writes ? lmx_rwlock_timedwrlock : lmx_rwlock_timedrdlock)(rwlock, patience()) != LMX_OK)
        return;
    CHECK_EQUAL(data[0], witness_read(0));
    if (writes) {
        witness_count(0, dice(200));
        data[1] = -++data[0];
    }
    nap(dice(200));
    CHECK(data[0] == witness_read(0) && data[1] == -data[0], "it changed under a reader");
    lmx_rwlock_unlock(rwlock);
}

static void use_room(int slot)
{
    int group = 1 + dice(2);
    if (lmx_room_timedenter(room, group, patience()) != LMX_OK)
        return;
    witness_write(slot, group);
    nap(dice(200));
    for (int other = 16; other < 16 + size * THREADS; other++)
        CHECK(witness_read(other) != 3 - group, "two groups are inside");
    witness_write(slot, 0);
    lmx_room_leave(room);
}

static void use_pool(int slot)
{
    int count = 1 + dice(ITEMS), ids[ITEMS];
    if (lmx_pool_timedtake(pool, count, ids, patience()) != LMX_OK)
        return;
    for (int i = 0; i < count; i++)
        witness_write(1 + ids[i], slot);
    while (count-- > 0) {
        nap(dice(100));
        CHECK_EQUAL(witness_read(1 + ids[count]), slot);
        lmx_pool_give(pool, 1, &ids[count]);
    }
}

static void *use_all(void *thread)
{
    for (int i = 0; i < *(int *)thread; i++)
        dice(2);
    for (int round = 0; round < ROUNDS; round++) {
        use_rwlock();
        use_room(slot_of(thread));
        use_pool(slot_of(thread));
        int units = 1 + dice(ITEMS);
        if (lmx_sem_timedacquire(sem, units, patience()) == LMX_OK)
            while (units-- > 0)
                lmx_sem_release(sem, 1);
    }
    return NULL;
}

static void apart(void)
{
    create_all(ITEMS);
    in_threads(use_all);
    lmx_rwlock_free(&rwlock);
    lmx_room_free(&room);
    lmx_pool_free(&pool);
}

/* The others overlap each other without a gap, until rank 0 has had its turn. */
static void *keep_busy(void *thread)
{
    for (int id; !witness_read(0);) {
        lmx_rwlock_rdlock(rwlock);
        lmx_room_enter(room, 1);
        lmx_pool_take(pool, 1, &id);
        nap(500);
        lmx_pool_give(pool, 1, &id);
        lmx_room_leave(room);
        lmx_rwlock_unlock(rwlock);
    }
    return NULL;
}

static void nobody_starves(void)
{
    int ids[ITEMS];
    create_all(ITEMS);
    if (rank > 0) {
        in_threads(keep_busy);
        return;
    }
    nap(20000);
    lmx_rwlock_wrlock(rwlock);
    lmx_rwlock_unlock(rwlock);
    lmx_room_enter(room, 2);
    lmx_room_leave(room);
    lmx_pool_take(pool, ITEMS, ids);
    CHECK_EQUAL(ids[ITEMS - 1], ITEMS - 1);
    lmx_pool_give(pool, ITEMS, ids);
    witness_write(0, 1);
}

/* While one of the others writes, more are waiting to, until rank 0 has read. */
static void among_writers(void)
{
    create_all(ITEMS);
    for (int other = 1; rank == 0 && other < size; other++)
        while (!witness_read(other))
            nap(1000);
    while (!witness_read(0)) {
        CHECK_EQUAL((rank ? lmx_rwlock_wrlock : lmx_rwlock_rdlock)(rwlock), LMX_OK);
        witness_write(rank, 1);
        nap(5000);
        lmx_rwlock_unlock(rwlock);
    }
}

static void several(void)
{
    lmx_mutex *all[] = {new_mutex(WORLD, NULL), new_mutex(WORLD, "lamport"),
                        new_mutex(WORLD, "central")};
    for (int round = 0; round < ROUNDS; round++) {
        lmx_mutex *pair[] = {all[(rank + round) % 3], all[(rank + round + 1) % 3]};
        CHECK_EQUAL(lmx_mutex_lock_all(2, pair), LMX_OK);
        witness_count(0, dice(100)); /* any two pairs share a mutex */
        CHECK_EQUAL(lmx_mutex_unlock_all(2, pair), LMX_OK);
    }
    witness_expect(0, ROUNDS * size);
    if (rank == 0)
        lmx_mutex_lock(all[2]);
    lmx_barrier(WORLD);
    if (rank > 0)
        CHECK_EQUAL(lmx_mutex_timedlock_all(3, all, 0.02), LMX_TIMED_OUT);
    lmx_barrier(WORLD);
    count_under(all[0], 0, 1);
    if (rank == 0)
        lmx_mutex_unlock(all[2]);
}

static void mistakes(void)
{
    int ids[ITEMS];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    FAILS(lmx_room_create(WORLD, -1, NULL, &room), LMX_ERR_ARGUMENT, "0 for no limit");
    FAILS(lmx_pool_create(WORLD, 70000, NULL, &pool), LMX_ERR_ARGUMENT, "65536");
    FAILS(lmx_pool_create(WORLD, 2 + rank, NULL, &pool), LMX_ERR_MISMATCH, "items=3");
    FAILS(lmx_rwlock_create(WORLD, "lamport", &rwlock), LMX_ERR_SPEC, "no rwlock algorithm");
    create_all(ITEMS);
    FAILS(lmx_rwlock_unlock(rwlock), LMX_ERR_NOT_HELD, "does not hold rwlock \"table\"");
    FAILS(lmx_room_enter(room, -1), LMX_ERR_ARGUMENT, "from 0");
    FAILS(lmx_room_leave((lmx_room *)pool), LMX_ERR_HANDLE, "room");
    FAILS(lmx_pool_take(pool, ITEMS + 1, ids), LMX_ERR_ARGUMENT, "has 5 items");
    FAILS(lmx_pool_take(pool, 1, NULL), LMX_ERR_ARGUMENT, "NULL");
    lmx_rwlock_rdlock(rwlock);
    FAILS(lmx_rwlock_wrlock(rwlock), LMX_ERR_HELD, "would wait for itself");
    FAILS(lmx_rwlock_free(&rwlock), LMX_ERR_HELD, "still holds");
    lmx_rwlock_unlock(rwlock);
    lmx_pool_take(pool, 2, ids);
    FAILS(lmx_pool_give(pool, 1, &(int){ITEMS}), LMX_ERR_NOT_HELD, "does not hold item 5");
    FAILS(lmx_pool_give(pool, 2, ((int[]){ids[0], ids[0]})), LMX_ERR_ARGUMENT, "twice");
    CHECK_EQUAL(lmx_pool_give(pool, 2, ((int[]){ids[1], ids[0]})), LMX_OK);
    lmx_mutex *first = new_mutex(WORLD, NULL), *both[] = {first, new_mutex(WORLD, NULL)};
    FAILS(lmx_mutex_lock_all(2, ((lmx_mutex *[]){first, first})), LMX_ERR_ARGUMENT, "twice");
    lmx_mutex_lock(first);
    FAILS(lmx_mutex_lock_all(2, both), LMX_ERR_HELD, "already holds");
    FAILS(lmx_mutex_unlock_all(2, both), LMX_ERR_NOT_HELD, "does not hold");
    CHECK_EQUAL(lmx_mutex_unlock(first), LMX_OK);
}

/* Rank 0 holds a part of each. A try gets what fits beside that, and nothing else. */
static void trying(void)
{
    int ids[ITEMS], own[ITEMS];
    create_all(ITEMS);
    if (rank == 0) {
        CHECK_EQUAL(lmx_rwlock_trywrlock(rwlock), LMX_OK);
        data[0] = 7;
        CHECK_EQUAL(lmx_room_tryenter(room, 1), LMX_OK);
        CHECK_EQUAL(lmx_pool_trytake(pool, 3, own), LMX_OK);
        CHECK_EQUAL(lmx_sem_tryacquire(sem, 3), LMX_OK);
    }
    lmx_barrier(WORLD);
    if (rank == 1)
        CHECK_EQUAL(lmx_rwlock_tryrdlock(rwlock), LMX_BUSY);
    lmx_barrier(WORLD);
    if (rank == 0)
        CHECK_EQUAL(lmx_rwlock_downgrade(rwlock), LMX_OK);
    lmx_barrier(WORLD);
    if (rank == 1) {
        CHECK_EQUAL(lmx_rwlock_trywrlock(rwlock), LMX_BUSY);
        CHECK_EQUAL(lmx_rwlock_tryrdlock(rwlock), LMX_OK);
        CHECK_EQUAL(data[0], 7);
        CHECK_EQUAL(lmx_room_tryenter(room, 2), LMX_BUSY);
        CHECK_EQUAL(lmx_room_tryenter(room, 1), LMX_OK);
        CHECK_EQUAL(lmx_pool_trytake(pool, 3, ids), LMX_BUSY);
        CHECK_EQUAL(lmx_pool_trytake(pool, 2, own), LMX_OK);
        CHECK(own[0] == 3 && own[1] == 4, "it got the items %d and %d", own[0], own[1]);
        CHECK_EQUAL(lmx_sem_tryacquire(sem, 3), LMX_BUSY);
        CHECK_EQUAL(lmx_sem_tryacquire(sem, 2), LMX_OK);
    }
    lmx_barrier(WORLD);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    FAILS(lmx_rwlock_downgrade(rwlock), LMX_ERR_NOT_HELD,
          rank < 2 ? "only a writer" : "does not hold");
    if (rank < 2) {
        lmx_rwlock_unlock(rwlock);
        lmx_room_leave(room);
        lmx_pool_give(pool, 3 - rank, own);
        lmx_sem_release(sem, 3 - rank);
    }
}

/* A reader waits for a mutex, whose holder wants to read but is behind a writer. */
static void behind_a_writer(void)
{
    create_all(ITEMS);
    lmx_mutex *mutex = new_mutex(WORLD, "name=log");
    if (rank == 0)
        lmx_rwlock_rdlock(rwlock);
    if (rank == 1)
        lmx_mutex_lock(mutex);
    lmx_barrier(WORLD);
    while (rank == 1 && lmx_rwlock_tryrdlock(rwlock) == LMX_OK) { /* until the writer waits */
        lmx_rwlock_unlock(rwlock);
        nap(1000);
    }
    rank == 0   ? lmx_mutex_lock(mutex)
    : rank == 1 ? lmx_rwlock_rdlock(rwlock)
                : lmx_rwlock_wrlock(rwlock);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(together), CASE(apart),         CASE(nobody_starves),
                                      CASE(several),  CASE(mistakes),      CASE(behind_a_writer),
                                      CASE(trying),   CASE(among_writers), {0}};
    return run_case(argc, argv, cases);
}
