/* usage: lmx explore -n RANKS -- seeded [WORD]. The seed picks the kind of lock, its spec, the
 * nodes, the threads, who dies, and each thread's calls. With WORD, the spec must contain that, or
 * it is "ranges" for that kind. */
#include "seeded/seeded.h"

#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { VISITS = 4, MOST_WORDS = 1100, MOST_LOCKS = 2 };

typedef enum { MUTEX, SEMAPHORE, RWLOCK, ROOM, POOL, RANGES, KINDS } lock_kind;

typedef struct {
    void *handle;
    lmx_cond *cond;
    model *model;
    long data[MOST_WORDS];
} lock;

/* The same on every rank. */
static struct {
    lock_kind kind;
    char spec[100];
    int capacity, most_units, threads, words, count;
    uint64_t scale; /* of ranges, since the ways have stripes of different widths */
    bool has_cond, is_manual;
} setup;

static lock locks[MOST_LOCKS];
static bool dies_inside;
static unsigned short common_bits[3];
static _Thread_local unsigned short own_bits[3];

/* The first is the same on all ranks, as long as all draw alike. */
static int draw(int sides)
{
    return (int)(nrand48(common_bits) % sides);
}

static int dice(int sides)
{
    return (int)(nrand48(own_bits) % sides);
}

static void nap(int microseconds)
{
    nanosleep(&(struct timespec){0, microseconds * 1000L}, NULL);
    if (setup.is_manual)
        lmx_progress();
    halt_if_dead();
}

/* ---- One visit ---- */

typedef enum { WAITS, TRIES, TIMED, POLLS } manner;

static int poll_for(lmx_mutex *mutex)
{
    int held = 0, code = lmx_mutex_request(mutex);
    for (int polls = dice(4); polls-- && code == LMX_OK && !held;) {
        nap(dice(50));
        code = lmx_mutex_test(mutex, &held);
    }
    return held || code ? code : lmx_mutex_lock(mutex);
}

static int ask(void *handle, wish w, manner how, int *items)
{
    double limit = dice(3) * 1e-4 * dice(10);
#define IN_MANNER(waits, tries, timed, ...)                                                        \
    (how == TRIES   ? tries(__VA_ARGS__)                                                           \
     : how == TIMED ? timed(__VA_ARGS__, limit)                                                    \
                    : waits(__VA_ARGS__))
    switch (setup.kind) {
    case MUTEX:
        return how == POLLS
                   ? poll_for(handle)
                   : IN_MANNER(lmx_mutex_lock, lmx_mutex_trylock, lmx_mutex_timedlock, handle);
    case SEMAPHORE:
        return IN_MANNER(lmx_sem_acquire, lmx_sem_tryacquire, lmx_sem_timedacquire, handle,
                         w.units);
    case ROOM:
        return IN_MANNER(lmx_room_enter, lmx_room_tryenter, lmx_room_timedenter, handle, w.group);
    case POOL:
        return IN_MANNER(lmx_pool_take, lmx_pool_trytake, lmx_pool_timedtake, handle, w.units,
                         items);
    case RANGES:
        return w.writes ? IN_MANNER(lmx_ranges_lock, lmx_ranges_trylock, lmx_ranges_timedlock,
                                    handle, w.first, w.count)
                        : IN_MANNER(lmx_ranges_rdlock, lmx_ranges_tryrdlock, lmx_ranges_timedrdlock,
                                    handle, w.first, w.count);
    default:
        return w.writes ? IN_MANNER(lmx_rwlock_wrlock, lmx_rwlock_trywrlock, lmx_rwlock_timedwrlock,
                                    handle)
                        : IN_MANNER(lmx_rwlock_rdlock, lmx_rwlock_tryrdlock, lmx_rwlock_timedrdlock,
                                    handle);
    }
}

static int give_back(void *handle, wish had, int units, const int *items)
{
    switch (setup.kind) {
    case MUTEX: return lmx_mutex_unlock(handle);
    case SEMAPHORE: return lmx_sem_release(handle, units);
    case ROOM: return lmx_room_leave(handle);
    case POOL: return lmx_pool_give(handle, units, items);
    case RANGES: return lmx_ranges_unlock(handle, had.first, had.count);
    default: return lmx_rwlock_unlock(handle);
    }
}

/* The value is kept as the sum of two words, so that a write changes only some blocks. */
static long value_in(const lock *l)
{
    return l->data[0] + l->data[setup.words - 1];
}

static void has_entered(lock *l, int who, int code, const int *items)
{
    halt_if_dead();
    uint64_t fence = setup.kind == MUTEX && !lmx_is_error(code) ? lmx_mutex_fence(l->handle) : 0;
    long value = setup.words ? value_in(l) : 0;
    halt_if_dead();
    model_enters(l->model, who, code, setup.kind == POOL ? items : NULL,
                 setup.words ? &value : NULL, fence);
}

/* Returns the value that it leaves, or NULL if it is no writer. */
static const long *will_release(lock *l, int who, wish had, wish keeps, long *value)
{
    bool writes = setup.words && had.writes;
    if (writes && dice(4))
        l->data[dice(2) ? 0 : setup.words - 1] += 1 + dice(1000000);
    *value = writes ? value_in(l) : 0;
    model_will_release(l->model, who, keeps, writes ? value : NULL);
    return writes ? value : NULL;
}

/* A try, or a call with a time limit, must end while a holder stays. */
static void stay(const lock *l)
{
    if (dies_inside && dice(3) == 0)
        die_now();
    if (dice(2))
        nap(dice(300));
    if (dice(4) == 0)
        while (model_has_impatient_caller(l->model))
            nap(200);
}

static void leave(lock *l, int who, wish w, const int *items)
{
    while (w.units) {
        long value;
        bool downgrades = setup.kind == RWLOCK && w.writes && dice(2);
        wish keeps = {downgrades ? 1 : dice(w.units), w.group};
        stay(l);
        const long *written = will_release(l, who, w, keeps, &value);
        int code = downgrades ? lmx_rwlock_downgrade(l->handle)
                              : give_back(l->handle, w, w.units - keeps.units, items + keeps.units);
        CHECK(code == LMX_OK, "a release gave %d: %s", code, lmx_last_error());
        halt_if_dead();
        model_has_released(l->model, who, written);
        w = keeps;
    }
}

/* A range begins at `lowest` or above. */
static void visit(lock *l, int who, uint64_t lowest) /* NOLINT(misc-no-recursion) */
{
    int items[CAPACITY] = {0};
    wish w = {1 + dice(setup.most_units), setup.kind == ROOM ? dice(2) : 0,
              setup.kind == MUTEX || ((setup.kind == RWLOCK || setup.kind == RANGES) && dice(2))};
    if (setup.kind == RANGES) {
        w.first = lowest + (uint64_t)dice(6) * 2048 * setup.scale + (uint64_t)dice(2);
        w.count = 1 + setup.scale * (uint64_t)(dice(2) ? 0 : dice(8) ? dice(10000) : 1000000);
    }
    manner how = dice(3) ? (manner)dice(POLLS + 1) : WAITS;
    model_asks(l->model, who, w, how == TRIES || how == TIMED);
    int code = ask(l->handle, w, how, items);
    halt_if_dead();
    if (code == (how == TRIES ? LMX_BUSY : LMX_TIMED_OUT)) {
        model_gives_up(l->model, who, code);
        return;
    }
    has_entered(l, who, code, items);
    /* To the model, a thread's further range is held by one of the threads that were not started.
     */
    if (setup.kind == RANGES && who % MOST_THREADS + setup.threads < MOST_THREADS && dice(2))
        visit(l, who + setup.threads, w.first + w.count);
    leave(l, who, w, items);
}

/* ---- A condition. Each thread but the first waits for a token, and each then adds one. ---- */

static const wish whole = {1, .writes = true};

static void await_token(lock *l, int who)
{
    /* A token may die with its rank. */
    for (int waits = 0; !l->model->tokens && (waits < 2 || !around->may_die); waits++) {
        long value;
        will_release(l, who, whole, (wish){0}, &value);
        model_asks(l->model, who, whole, false);
        int code = around->may_die || dice(3) == 0 ? lmx_cond_timedwait(l->cond, 1e-3)
                                                   : lmx_cond_wait(l->cond);
        has_entered(l, who, code == LMX_TIMED_OUT ? lmx_result(l->handle) : code, NULL);
    }
    l->model->tokens -= l->model->tokens > 0;
}

static void pass_token(lock *l, int who)
{
    model_asks(l->model, who, whole, false);
    has_entered(l, who, lmx_mutex_lock(l->handle), NULL);
    if (who)
        await_token(l, who);
    l->model->tokens++;
    CHECK_EQUAL((dice(2) ? lmx_cond_signal : lmx_cond_broadcast)(l->cond), LMX_OK);
    halt_if_dead();
    leave(l, who, whole, (int[CAPACITY]){0});
}

static void *work(void *argument)
{
    int who = *(int *)argument;
    for (int i = 0; i < 3; i++)
        own_bits[i] = (unsigned short)lrand48();
    for (int visits = 0; visits < VISITS; visits++) {
        if (dice(2))
            nap(dice(300));
        halt_if_dead();
        visit(&locks[dice(setup.count)], who, 0);
    }
    if (setup.has_cond)
        pass_token(&locks[0], who);
    return NULL;
}

/* ---- Setting up ---- */

#define ANY_OF(...)                                                                                \
    (const char *[]){__VA_ARGS__}[draw(sizeof(const char *[]){__VA_ARGS__} / sizeof(char *))]

static const char *draw_way(void)
{
    if (draw(2))
        return ANY_OF("default", "default", "one-sided");
    switch (setup.kind) {
    case MUTEX:
        return draw(2) ? ANY_OF("cohort", "cohort batch=2", "cohort central",
                                "cohort raymond batch=1", "cohort ricart-agrawala")
                       : ANY_OF("naimi-trehel", "central", "lamport", "ricart-agrawala", "maekawa",
                                "suzuki-kasami", "raymond", "token-ring");
    case SEMAPHORE: return ANY_OF("weighted-lamport", "raymond-k");
    case RWLOCK: return "rw-permissions";
    case ROOM: return "group-lamport";
    case RANGES: return "range-homes";
    default: return "ricart-pool";
    }
}

static void draw_setup(void)
{
    setup.kind = draw(3) ? (lock_kind)draw(KINDS) : MUTEX;
    const char *way = draw_way();
    bool is_exclusive = setup.kind == MUTEX || setup.kind == RWLOCK;
    int nodes = 1 + draw(2) * draw(size);
    for (int other = 0; other < size; other++)
        around->node_of[other] = draw(nodes);
    around->may_die =
        setup.kind != RANGES && !strstr(way, "cohort") && !strstr(way, "one-sided") && draw(3) == 0;
    around->has_windows = strstr(way, "one-sided") || draw(4);
    around->is_traced = !around->may_die && draw(3) == 0;
    setup.is_manual = draw(2);
    snprintf(setup.spec, sizeof setup.spec, "%s progress=%s%s", way,
             setup.is_manual ? "manual" : "thread", around->may_die ? " survive=yes" : "");
    setup.capacity = is_exclusive || setup.kind == RANGES ? 0
                     : setup.kind == ROOM                 ? draw(CAPACITY + 1)
                                                          : 1 + draw(CAPACITY);
    setup.most_units =
        !setup.capacity || setup.kind == ROOM || strstr(way, "raymond-k") ? 1 : setup.capacity;
    setup.threads = 1 + draw(2) * draw(MOST_THREADS);
    setup.words = is_exclusive ? (int[]){0, 2, 100, MOST_WORDS}[draw(4)] : 0;
    setup.count = setup.kind == MUTEX ? 1 + draw(MOST_LOCKS) : 1;
    setup.scale = draw(2) ? 1 : 16;
    setup.has_cond = setup.kind == MUTEX && draw(3) == 0;
}

static void create(model *models)
{
    lmx_mutex *mutexes[MOST_LOCKS] = {0};
    void *one = &locks[0].handle;
    MPI_Comm world = MPI_COMM_WORLD;
    int code = setup.kind == MUTEX ? lmx_mutex_create_many(world, setup.count, setup.spec, mutexes)
               : setup.kind == SEMAPHORE ? lmx_sem_create(world, setup.capacity, setup.spec, one)
               : setup.kind == RWLOCK    ? lmx_rwlock_create(world, setup.spec, one)
               : setup.kind == ROOM      ? lmx_room_create(world, setup.capacity, setup.spec, one)
               : setup.kind == RANGES    ? lmx_ranges_create(world, setup.spec, one)
                                         : lmx_pool_create(world, setup.capacity, setup.spec, one);
    CHECK_EQUAL(code, LMX_OK);
    for (int i = 0; i < setup.count; i++) {
        lock *l = &locks[i];
        size_t bytes = (size_t)setup.words * sizeof(long);
        l->handle = setup.kind == MUTEX ? (void *)mutexes[i] : l->handle;
        l->model = &models[i];
        l->model->capacity = setup.capacity;
        if (setup.has_cond && i == 0)
            lmx_cond_create(l->handle, &l->cond);
        if (bytes)
            (void)(setup.kind == MUTEX ? lmx_mutex_guard(l->handle, l->data, bytes)
                                       : lmx_rwlock_guard(l->handle, l->data, bytes));
    }
}

/* A request that is left open must keep nobody out. */
static void free_first(void)
{
    void *one = &locks[0].handle;
    if (setup.kind == MUTEX && dice(2)) {
        model_asks(locks[0].model, rank * MOST_THREADS, whole, false);
        lmx_mutex_request(locks[0].handle);
    }
    int code = setup.kind == MUTEX       ? lmx_mutex_free(one)
               : setup.kind == SEMAPHORE ? lmx_sem_free(one)
               : setup.kind == RWLOCK    ? lmx_rwlock_free(one)
               : setup.kind == ROOM      ? lmx_room_free(one)
               : setup.kind == RANGES    ? lmx_ranges_free(one)
                                         : lmx_pool_free(one);
    CHECK_EQUAL(code, LMX_OK);
}

static void plan_deaths(void)
{
    int victims = around->may_die ? draw(size) : 0, first = draw(size);
    if ((rank - first + size) % size >= victims)
        return;
    dies_inside = lrand48() % 3 == 0;
    die_after(dies_inside ? 0 : 1 + (int)(lrand48() % 60));
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(size <= MOST_RANKS, "at most %d ranks", MOST_RANKS);
    long seed = time(NULL) ^ (long)getpid() << 16;
    MPI_Bcast(&seed, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    memcpy(common_bits, &seed, sizeof common_bits);
    srand48(seed + rank);
    struct {
        surroundings around;
        model models[MOST_LOCKS];
    } *shared = share(sizeof *shared);
    around = &(surroundings){0};
    do
        draw_setup();
    while (argv[1] && !strstr(setup.spec, argv[1]) &&
           !(setup.kind == RANGES && strcmp(argv[1], "ranges") == 0));
    if (rank == 0) {
        shared->around = *around;
        printf("kind %d, \"%s\", capacity %d, %d threads, %d words\n", setup.kind, setup.spec,
               setup.capacity, setup.threads, setup.words);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    around = &shared->around;

    bool frees = draw(2);
    create(shared->models);
    lmx_barrier(MPI_COMM_WORLD);
    plan_deaths();
    pthread_t threads[MOST_THREADS];
    int actors[MOST_THREADS] = {rank * MOST_THREADS};
    for (int i = 1; i < setup.threads; i++) {
        actors[i] = actors[0] + i;
        pthread_create(&threads[i], NULL, work, &actors[i]);
    }
    work(&actors[0]);
    for (int i = 1; i < setup.threads; i++)
        pthread_join(threads[i], NULL);
    halt_if_dead();
    if (frees)
        free_first();
    die_after(0);
    halt_if_dead();
    return MPI_Finalize();
}
