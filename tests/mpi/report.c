/* Programs whose reports tests/report.bats reads. */
#include "cases.h"

#include <signal.h>

enum { ROUNDS = 20, LONG_HOLD = 200000, BUCKETS = 8, HOT_BUCKET = 5 };

static const char *named(const char *name)
{
    static char spec[200];
    snprintf(spec, sizeof spec, "%s name=%s", arguments[0] ? arguments[0] : "", name);
    return spec;
}

static void use(lmx_mutex *mutex, int times)
{
    for (int i = 0; i < times; i++) {
        CHECK_EQUAL(lmx_mutex_lock(mutex), LMX_OK);
        CHECK_EQUAL(lmx_mutex_unlock(mutex), LMX_OK);
    }
}

/* Rank 1 holds it from before the others ask until long after. */
static void make_others_wait(lmx_mutex *mutex)
{
    if (rank == 1)
        CHECK_EQUAL(lmx_mutex_lock(mutex), LMX_OK); /* the long hold */
    lmx_barrier(WORLD);
    if (rank != 1) {
        CHECK_EQUAL(lmx_mutex_request(mutex), LMX_OK);
        lmx_barrier(WORLD);
        use(mutex, 1);
        return;
    }
    lmx_barrier(WORLD);
    nap(LONG_HOLD);
    CHECK_EQUAL(lmx_mutex_unlock(mutex), LMX_OK);
}

static void costs(void)
{
    lmx_mutex *idle = new_mutex(WORLD, named("idle")), *hot = new_mutex(WORLD, named("hot")),
              *buckets[BUCKETS];
    CHECK_EQUAL(lmx_mutex_create_many(WORLD, BUCKETS, named("bucket"), buckets), LMX_OK);
    make_others_wait(hot);
    make_others_wait(buckets[HOT_BUCKET]);
    use(buckets[rank], 1);
    CHECK_EQUAL(lmx_mutex_free(&hot), LMX_OK);
    CHECK_EQUAL(lmx_mutex_free(&idle), LMX_OK);
}

/* On one node, all but the first of these entries take the fast path. */
static void alone(void)
{
    lmx_mutex *mutex = new_mutex(WORLD, arguments[0]);
    if (rank != size - 1)
        return;
    use(mutex, (int)strtol(arguments[1], NULL, 10));
    CHECK_EQUAL(lmx_mutex_lock(mutex), LMX_OK); /* the lone hold */
    nap(LONG_HOLD);
    CHECK_EQUAL(lmx_mutex_unlock(mutex), LMX_OK);
}

static void kinds(void)
{
    lmx_sem *sem;
    lmx_rwlock *rwlock;
    lmx_room *room;
    lmx_pool *pool;
    lmx_ranges *ranges;
    CHECK_EQUAL(lmx_sem_create(WORLD, 2, named("s"), &sem), LMX_OK);
    CHECK_EQUAL(lmx_rwlock_create(WORLD, named("rw"), &rwlock), LMX_OK);
    CHECK_EQUAL(lmx_room_create(WORLD, 2, named("ro"), &room), LMX_OK);
    CHECK_EQUAL(lmx_pool_create(WORLD, 2, named("p"), &pool), LMX_OK);
    CHECK_EQUAL(lmx_ranges_create(WORLD, named("ra"), &ranges), LMX_OK);
    for (int i = 0, item; i < ROUNDS; i++) {
        CHECK_EQUAL(lmx_sem_acquire(sem, 2), LMX_OK);
        CHECK_EQUAL(lmx_sem_release(sem, 1), LMX_OK);
        CHECK_EQUAL(lmx_sem_release(sem, 1), LMX_OK);
        CHECK_EQUAL((i % 2 ? lmx_rwlock_rdlock : lmx_rwlock_wrlock)(rwlock), LMX_OK);
        CHECK_EQUAL(lmx_rwlock_unlock(rwlock), LMX_OK);
        CHECK_EQUAL(lmx_room_enter(room, rank), LMX_OK);
        CHECK_EQUAL(lmx_room_leave(room), LMX_OK);
        CHECK_EQUAL(lmx_pool_take(pool, 1, &item), LMX_OK);
        CHECK_EQUAL(lmx_pool_give(pool, 1, &item), LMX_OK);
        if (i % 2)
            continue;
        CHECK_EQUAL(lmx_ranges_lock(ranges, 0, 4), LMX_OK);
        CHECK_EQUAL(lmx_ranges_lock(ranges, 10, 4), LMX_OK);
        CHECK_EQUAL(lmx_ranges_unlock(ranges, 0, 4), LMX_OK);
        CHECK_EQUAL(lmx_ranges_unlock(ranges, 10, 4), LMX_OK);
    }
}

/* Rank 0 never calls the library, and no lock joins the other two groups. */
static void groups(void)
{
    MPI_Comm group;
    MPI_Comm_split(WORLD, rank ? rank % 2 : MPI_UNDEFINED, rank, &group);
    if (!rank)
        return;
    lmx_mutex *mutex = new_mutex(group, named(rank % 2 ? "odd" : "even"));
    use(mutex, rank);
    if (rank % 2)
        CHECK_EQUAL(lmx_mutex_free(&mutex), LMX_OK);
    MPI_Comm_free(&group);
}

static void groups_and_world(void)
{
    groups();
    lmx_mutex *mutex = new_mutex(WORLD, named("all"));
    use(mutex, 1);
    CHECK_EQUAL(lmx_mutex_free(&mutex), LMX_OK);
}

/* No lock has a name but the second. Their entries tell them apart. */
static void unnamed(void)
{
    for (int times = 1; times <= 3; times++) {
        lmx_mutex *mutex = new_mutex(WORLD, times == 2 ? "name=second" : "");
        use(mutex, times);
        CHECK_EQUAL(lmx_mutex_free(&mutex), LMX_OK);
    }
    MPI_Comm group;
    MPI_Comm_split(WORLD, rank / 2, rank, &group);
    lmx_mutex *own = new_mutex(group, ""), *common = new_mutex(WORLD, "");
    use(own, 4 + rank / 2);
    use(common, 6);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_EQUAL(lmx_mutex_unlock(common), LMX_ERR_NOT_HELD);
    CHECK(strstr(lmx_last_error(), "mutex #4.1;"), "it says: %s", lmx_last_error());
    MPI_Comm_free(&group);
}

static void death(void)
{
    lmx_mutex *mutex = new_mutex(WORLD, "survive=yes name=lasting");
    use(mutex, ROUNDS);
    lmx_barrier(WORLD);
    if (rank == 1)
        raise(SIGKILL);
}

static long most_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void memory(void)
{
    lmx_mutex *mutex = new_mutex(WORLD, "");
    use(mutex, 1000);
    long before = most_kilobytes();
    use(mutex, 500000);
    CHECK(most_kilobytes() - before < 2000, "it grew by %ld kB", most_kilobytes() - before);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        CASE(costs),   CASE(alone), CASE(kinds),  CASE(groups), CASE(groups_and_world),
        CASE(unnamed), CASE(death), CASE(memory), {0}};
    return run_case(argc, argv, cases);
}
