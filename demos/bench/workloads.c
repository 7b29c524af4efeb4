/* Jobs like an application's, on libmutex and on MPI_Win_lock. Every rank does the same number of
 * operations, and a lost update counts as an overlap. */
#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUCKETS = 256, SLOTS = 8, MANY_LOCKS = 10000, OPERATIONS_A_SECOND = 25000, VISITS = 50 };
#define READ_SHARE 0.95

typedef struct {
    int64_t slots[SLOTS];
} bucket;

long operations(const bench *b)
{
    return lround(b->window * OPERATIONS_A_SECOND);
}

double start_together(const contender *c)
{
    meet(c->kind);
    return now();
}

void record_rate(contender *c, figure which, long each, double start)
{
    meet(c->kind);
    record(&c->found, which, (double)each * size / (now() - start));
}

static int64_t total_of(const bucket *b)
{
    int64_t total = 0;
    for (int slot = 0; slot < SLOTS; slot++)
        total += b->slots[slot];
    return total;
}

/* ---- Buckets in a window, dealt over the ranks ---- */

static MPI_Win open_window(void)
{
    MPI_Win window;
    bucket *own;
    MPI_Win_allocate(sizeof(bucket[BUCKETS]), sizeof *own, MPI_INFO_NULL, WORLD, &own, &window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    memset(own, 0, sizeof(bucket[BUCKETS]));
    MPI_Win_unlock(rank, window);
    return window;
}

static void get_bucket(MPI_Win window, int lock_type, int number, bucket *into)
{
    MPI_Win_lock(lock_type, number % size, 0, window);
    MPI_Get(into, SLOTS, MPI_INT64_T, number % size, number / size, SLOTS, MPI_INT64_T, window);
    MPI_Win_flush(number % size, window);
}

/* With `changed` NULL, it only unlocks. */
static void put_bucket(MPI_Win window, int number, const bucket *changed)
{
    if (changed)
        MPI_Put(changed, SLOTS, MPI_INT64_T, number % size, number / size, SLOTS, MPI_INT64_T,
                window);
    MPI_Win_unlock(number % size, window);
}

/* ---- A hash table ---- */

static struct {
    bucket buckets[BUCKETS];
    lmx_mutex *locks[BUCKETS];
    MPI_Win window; /* or MPI_WIN_NULL, for the locks */
} table;

/* Returns what the bucket has counted. */
static int64_t add_to_bucket(int number, int amount)
{
    bucket *own = &table.buckets[number];
    if (table.window == MPI_WIN_NULL)
        lmx_mutex_lock(table.locks[number]);
    else
        get_bucket(table.window, MPI_LOCK_EXCLUSIVE, number, own);
    own->slots[rank % SLOTS] += amount;
    int64_t total = total_of(own);
    if (table.window == MPI_WIN_NULL)
        lmx_mutex_unlock(table.locks[number]);
    else
        put_bucket(table.window, number, own);
    return total;
}

void measure_table(const bench *b, contender *c, const char *spec)
{
    memset(table.buckets, 0, sizeof table.buckets);
    table.window = c->kind == &ours ? MPI_WIN_NULL : open_window();
    if (c->kind == &ours)
        lmx_mutex_create_many(WORLD, BUCKETS, spec, table.locks);
    for (int i = 0; c->kind == &ours && i < BUCKETS; i++)
        lmx_mutex_guard(table.locks[i], &table.buckets[i], sizeof(bucket));
    for (figure keys = TABLE_UNIFORM; keys <= TABLE_SKEWED; keys++) {
        double start = start_together(c);
        /* Skewed keys follow Zipf's law: bucket k is about k times rarer than the first. */
        for (long i = 0; i < operations(b); i++)
            add_to_bucket(
                (int)(keys == TABLE_SKEWED ? pow(BUCKETS + 1, drand48()) - 1 : BUCKETS * drand48()),
                1);
        record_rate(c, keys, operations(b), start);
    }
    int64_t lost = 2 * operations(b) * size;
    for (int i = 0; rank == 0 && i < BUCKETS; i++)
        lost -= add_to_bucket(i, 0);
    c->found.overlaps += labs(lost);
    meet(c->kind);
    if (c->kind == &ours)
        lmx_mutex_free_many(BUCKETS, table.locks);
    else
        MPI_Win_free(&table.window);
}

/* ---- Readers and writers ---- */

static int64_t use_rwlock(lmx_rwlock *rwlock, bucket *data, bool writes, double seconds)
{
    (writes ? lmx_rwlock_wrlock : lmx_rwlock_rdlock)(rwlock);
    if (writes)
        data->slots[0]++;
    int64_t seen = data->slots[0];
    compute_until(now() + seconds);
    lmx_rwlock_unlock(rwlock);
    return seen;
}

static int64_t use_window(MPI_Win window, bool writes, double seconds)
{
    bucket data;
    get_bucket(window, writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, &data);
    data.slots[0] += writes;
    compute_until(now() + seconds);
    put_bucket(window, 0, writes ? &data : NULL);
    return data.slots[0];
}

static void record_reading_again(contender *c, lmx_rwlock *rwlock, bucket *data)
{
    double before = lmx_rwlock_stat(rwlock, LMX_STAT_MESSAGES_SENT);
    for (int i = 0; i < VISITS; i++)
        use_rwlock(rwlock, data, false, 0);
    meet(c->kind);
    record(&c->found, REREAD_MESSAGES,
           sum(lmx_rwlock_stat(rwlock, LMX_STAT_MESSAGES_SENT) - before) / (VISITS * size));
}

static void measure_readers(const bench *b, contender *c, const char *spec)
{
    bucket data = {0};
    lmx_rwlock *rwlock = NULL;
    MPI_Win window = c->kind == &ours ? MPI_WIN_NULL : open_window();
    if (c->kind == &ours) {
        lmx_rwlock_create(WORLD, spec, &rwlock);
        lmx_rwlock_guard(rwlock, &data, sizeof data);
    }
    long writes = 0;
    double start = start_together(c);
    for (long i = 0; i < operations(b); i++) {
        bool is_write = drand48() >= READ_SHARE;
        writes += is_write;
        if (rwlock)
            use_rwlock(rwlock, &data, is_write, b->section.mean);
        else
            use_window(window, is_write, b->section.mean);
    }
    record_rate(c, MOSTLY_READS, operations(b), start);
    int64_t seen = rwlock ? use_rwlock(rwlock, &data, false, 0) : use_window(window, false, 0);
    meet(c->kind);
    c->found.overlaps += labs(lround(sum((double)writes)) - seen);
    if (rwlock) {
        record_reading_again(c, rwlock, &data);
        lmx_rwlock_free(&rwlock);
    } else {
        MPI_Win_free(&window);
    }
}

/* ---- Rooms and pools ---- */

/* A mutex algorithm stands for messages, and so here for the family's own algorithm. */
spec_text spec_for(lmx_family family, const contender *c)
{
    const char *name = c->name;
    bool is_way = strcmp(name, "default") == 0 || strcmp(name, "one-sided") == 0;
    for (int i = 0; !is_way && name == c->name; i++)
        name = lmx_algorithm_at(i)->family == family ? lmx_algorithm_at(i)->name : name;
    spec_text spec;
    snprintf(spec.text, sizeof spec.text, "%s progress=%s", name, c->progress);
    return spec;
}

static void measure_visits(contender *c)
{
    lmx_room *room;
    lmx_pool *pool;
    lmx_room_create(WORLD, 0, spec_for(LMX_ROOM, c).text, &room);
    lmx_pool_create(WORLD, (size + 1) / 2, spec_for(LMX_POOL, c).text, &pool);
    for (int i = 0, item; i < VISITS; i++) {
        lmx_room_enter(room, drand48() < 0.5);
        lmx_room_leave(room);
        lmx_pool_take(pool, 1, &item);
        lmx_pool_give(pool, 1, &item);
    }
    meet(c->kind);
    record(&c->found, ROOM_MESSAGES,
           sum(lmx_room_stat(room, LMX_STAT_MESSAGES_SENT)) / (VISITS * size));
    record(&c->found, POOL_MESSAGES,
           sum(lmx_pool_stat(pool, LMX_STAT_MESSAGES_SENT)) / (VISITS * size));
    lmx_pool_free(&pool);
    lmx_room_free(&room);
}

void measure_sharing(const bench *b, contender *c)
{
    measure_readers(b, c, spec_for(LMX_RWLOCK, c).text);
    if (c->kind == &ours)
        measure_visits(c);
}

/* ---- A task counter: guarded by a mutex, or in a window with MPI_Fetch_and_op and no lock ---- */

void measure_counter(const bench *b, contender *c, const char *spec)
{
    int64_t next = 0, task = 0;
    lmx_mutex *mutex = NULL;
    MPI_Win window = c->kind == &ours ? MPI_WIN_NULL : open_window();
    if (c->kind == &ours) {
        lmx_mutex_create(WORLD, spec, &mutex);
        lmx_mutex_guard(mutex, &next, sizeof next);
    } else {
        meet(c->kind);
        MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    }
    double start = start_together(c), total = 0, count = (double)operations(b) * size;
    for (long i = 0; i < operations(b); i++, total += (double)task) {
        if (mutex) {
            lmx_mutex_lock(mutex);
            task = next++;
            lmx_mutex_unlock(mutex);
        } else {
            MPI_Fetch_and_op(&(int64_t){1}, &task, MPI_INT64_T, 0, 0, MPI_SUM, window);
            MPI_Win_flush(0, window);
        }
        compute_until(now() + b->section.mean);
    }
    record_rate(c, TASKS, operations(b), start);
    c->found.overlaps += lround(fabs(sum(total) - count * (count - 1) / 2)) != 0;
    if (mutex) {
        lmx_mutex_free(&mutex);
    } else {
        MPI_Win_unlock_all(window);
        MPI_Win_free(&window);
    }
}

/* ---- Many locks ---- */

void measure_creation(contender *c, const char *spec)
{
    static lmx_mutex *locks[MANY_LOCKS];
    for (figure way = CREATE_IN_LOOP; way <= CREATE_AT_ONCE; way++) {
        double start = start_together(c);
        for (int i = 0; way == CREATE_IN_LOOP && i < MANY_LOCKS; i++)
            lmx_mutex_create(WORLD, spec, &locks[i]);
        if (way == CREATE_AT_ONCE)
            lmx_mutex_create_many(WORLD, MANY_LOCKS, spec, locks);
        record(&c->found, way, 1e3 * (now() - start));
        lmx_mutex_free_many(MANY_LOCKS, locks);
    }
}

/* ---- Large guarded data: ranks take turns, and each changes one byte ---- */

void measure_large_data(contender *c, const char *spec)
{
    enum { BYTES = 128 << 20, TURNS = 6 };
    unsigned char *data = calloc(BYTES, 1);
    lmx_mutex *mutex;
    lmx_mutex_create(WORLD, spec, &mutex);
    lmx_mutex_guard(mutex, data, BYTES);
    double start = 0;
    for (int turn = -size; turn < TURNS; turn++) { /* each has had the data once before it counts */
        start = turn == 0 ? start_together(c) : start;
        if ((turn + size) % size == rank) {
            lmx_mutex_lock(mutex);
            c->found.overlaps += data[BYTES / 3]++ != (unsigned char)(turn + size);
            lmx_mutex_unlock(mutex);
        }
        meet(c->kind);
    }
    record(&c->found, LARGE_HANDOFF, 1e3 * (now() - start) / TURNS);
    lmx_mutex_free(&mutex);
    free(data);
}
