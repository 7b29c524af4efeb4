/* usage: chaos SEED. Ranks work a lock while some are killed, all as the seed decides. Each appends
 * what it does to the file "history", for tests/ulfm/judge.awk. */
#include "mpi/cases.h"

#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { UNITS = 5, MOST_WORDS = 20000, LOAD_US = 120000, EPOCH_SHIFT = 48 };

static int history, words;
static long data[MOST_WORDS];
static atomic_int deaths_seen;
static int my_turn = -1, delay_us; /* as a victim */
static bool one_at_a_time;

static lmx_mutex *mutex;
static lmx_cond *cond;
static lmx_sem *sem;
static lmx_rwlock *rwlock;
static lmx_room *room;
static lmx_pool *pool;

__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
    char line[200];
    va_list values;
    va_start(values, format);
    int length = snprintf(line, sizeof line, "%d ", rank);
    length += vsnprintf(line + length, sizeof line - (size_t)length, format, values);
    va_end(values);
    CHECK(write(history, line, (size_t)length) == length, "cannot write");
}

/* The same on all ranks, as long as all draw alike. */
static int draw(int sides)
{
    return (int)(lrand48() % sides);
}

static void *assassin(void *unused)
{
    while (one_at_a_time && deaths_seen < my_turn)
        nap(500);
    nap(delay_us);
    say("killed\n");
    raise(SIGKILL);
    return NULL;
}

static void entered(int code)
{
    uint64_t fence = mutex ? lmx_mutex_fence(mutex) : 0;
    CHECK(code == LMX_OK || code == LMX_OWNER_DIED || code == LMX_DATA_LOST, "code %d", code);
    CHECK(data[0] == data[words ? words - 1 : 0], "the data is torn");
    /* In two halves, which awk holds exactly. The upper counts the deaths that are dealt with. */
    int deaths = (int)(fence >> EPOCH_SHIFT);
    deaths_seen = deaths;
    say("enters 1 %d %ld %d %lld\n", code, data[0], deaths,
        (long long)(fence & ((1ULL << EPOCH_SHIFT) - 1)));
    long next = data[0] + (words > 0);
    data[0] = next;
    nap(dice(4) ? 0 : dice(500));
    data[words ? words - 1 : 0] = next;
    say("leaves %ld\n", next);
}

static void visit_mutex(void)
{
    int way = dice(8);
    say("asks\n");
    int code = way == 0   ? lmx_mutex_trylock(mutex)
               : way == 1 ? lmx_mutex_timedlock(mutex, dice(2000) * 1e-6)
                          : lmx_mutex_lock(mutex);
    if (code == LMX_BUSY || code == LMX_TIMED_OUT)
        return;
    entered(code);
    if (cond && way == 2) {
        code = lmx_cond_timedwait(cond, 0.002);
        entered(code == LMX_TIMED_OUT ? LMX_OK : code);
    }
    if (cond && way == 3)
        lmx_cond_signal(cond);
    long written = data[0];
    lmx_mutex_unlock(mutex);
    say("unlocked %ld %d\n", written, words > 0);
}

static void visit_semaphore(int most)
{
    int units = 1 + dice(most);
    int code = dice(8) ? lmx_sem_acquire(sem, units) : lmx_sem_timedacquire(sem, units, 0.001);
    if (code == LMX_TIMED_OUT)
        return;
    say("enters %d %d\n", units, code);
    nap(dice(300));
    say("leaves\n");
    lmx_sem_release(sem, units);
}

static void read_data(int code)
{
    CHECK(data[0] == data[words ? words - 1 : 0], "the data is torn");
    say("reads %d %ld\n", code, data[0]);
    nap(dice(300));
    say("has-read\n");
    lmx_rwlock_unlock(rwlock);
}

static void visit_rwlock(void)
{
    bool writes = dice(2), tries = dice(8) == 0;
    say("asks\n");
    int code = (writes  ? tries ? lmx_rwlock_trywrlock : lmx_rwlock_wrlock
                : tries ? lmx_rwlock_tryrdlock
                        : lmx_rwlock_rdlock)(rwlock);
    if (code == LMX_BUSY)
        return;
    if (!writes) {
        read_data(code);
        return;
    }
    entered(code);
    long written = data[0];
    bool downgrades = dice(4) == 0;
    (downgrades ? lmx_rwlock_downgrade : lmx_rwlock_unlock)(rwlock);
    say("unlocked %ld %d\n", written, words > 0);
    if (downgrades)
        read_data(-1);
}

static void visit_room(void)
{
    int group = dice(2), code = (dice(8) ? lmx_room_enter : lmx_room_tryenter)(room, group);
    if (code == LMX_BUSY)
        return;
    say("enters 1 %d\n%d joins %d\n", code, rank, group);
    nap(dice(300));
    say("leaves\n");
    lmx_room_leave(room);
}

static void visit_pool(void)
{
    int ids[UNITS], count = 1 + dice(3),
                    code = (dice(8) ? lmx_pool_take : lmx_pool_trytake)(pool, count, ids);
    if (code == LMX_BUSY)
        return;
    say("enters %d %d\n", count, code);
    for (int i = 0; i < count; i++)
        say("takes %d\n", ids[i]);
    nap(dice(300));
    say("leaves\n");
    lmx_pool_give(pool, count, ids);
}

/* Returns how many there are. */
static int choose_victims(void)
{
    int count = 1 + draw(size - 1), first = draw(size), way = draw(2) ? 1 : size - 1;
    int moment = draw(4) ? draw(LOAD_US) : LOAD_US + draw(6000), spread = draw(2) ? 1 : 15000;
    for (int turn = 0; turn < count; turn++) {
        int delay = one_at_a_time ? draw(20000) : moment + draw(spread);
        if (rank == (first + turn * way) % size) {
            my_turn = turn;
            delay_us = delay;
        }
    }
    return count;
}

int main(int argc, char **argv)
{
    static const char *const algorithms[] = {
        "weighted-lamport", "raymond-k",     "central",       "lamport",    "ricart-agrawala",
        "maekawa",          "raymond",       "suzuki-kasami", "token-ring", "naimi-trehel",
        "rw-permissions",   "group-lamport", "ricart-pool"};
    enum { RWLOCK = 10, ROOM, POOL, ALGORITHMS };
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    long seed = strtol(argv[1], NULL, 10), which = seed % ALGORITHMS;
    srand48(seed * 2654435761);
    history = open("history", O_WRONLY | O_CREAT | O_APPEND, 0600);
    char spec[100];
    snprintf(spec, sizeof spec, "%s survive=yes progress=%s", algorithms[which],
             draw(3) ? "thread" : "manual");
    int capacity = which == 0 || which == POOL ? UNITS : which == 1 || which == ROOM ? 2 : 1;
    if (which < 2) {
        lmx_sem_create(WORLD, capacity, spec, &sem);
    } else if (which == ROOM) {
        lmx_room_create(WORLD, capacity, spec, &room);
    } else if (which == POOL) {
        lmx_pool_create(WORLD, capacity, spec, &pool);
    } else if (which == RWLOCK) {
        lmx_rwlock_create(WORLD, spec, &rwlock);
        if ((words = (int[]){0, 2, 200, MOST_WORDS}[draw(4)]))
            lmx_rwlock_guard(rwlock, data, (size_t)words * sizeof *data);
    } else {
        lmx_mutex_create(WORLD, spec, &mutex);
        if ((words = (int[]){0, 2, 200, MOST_WORDS}[draw(4)]))
            lmx_mutex_guard(mutex, data, (size_t)words * sizeof *data);
        if (draw(2))
            lmx_cond_create(mutex, &cond);
        one_at_a_time = draw(2);
    }
    int victims = choose_victims(), longest_think = (int[]){1, 300, 10000}[draw(3)];
    bool frees = draw(2);
    say("starts %d %d %s\n", capacity, one_at_a_time, spec);
    lmx_barrier(WORLD);

    pthread_t thread;
    if (my_turn >= 0)
        pthread_create(&thread, NULL, assassin, NULL);
    for (double end = MPI_Wtime() + LOAD_US * 1e-6;
         MPI_Wtime() < end || (one_at_a_time && deaths_seen < victims);) {
        sem      ? visit_semaphore(which ? 1 : UNITS)
        : rwlock ? visit_rwlock()
        : room   ? visit_room()
        : pool   ? visit_pool()
                 : visit_mutex();
        if (longest_think > 1)
            nap(dice(longest_think));
    }
    if (frees) {
        lmx_barrier(WORLD);
        sem      ? lmx_sem_free(&sem)
        : rwlock ? lmx_rwlock_free(&rwlock)
        : room   ? lmx_room_free(&room)
        : pool   ? lmx_pool_free(&pool)
                 : lmx_mutex_free(&mutex);
    }
    MPI_Finalize();
    say("finishes\n");
    return 0;
}
