/* Everything in the API beyond lock and unlock. */
#include "../../demos/examples/my_algorithm.c" /* NOLINT(bugprone-suspicious-include) */
#include "cases.h"

#include <dirent.h>
#include <pthread.h>

enum { THREADS = 3 };

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    while (tasks && readdir(tasks))
        count++;
    if (tasks)
        closedir(tasks);
    return count;
}

static int communicators;

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy)
{
    communicators++;
    return PMPI_Comm_dup(comm, copy);
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *part)
{
    communicators++;
    return PMPI_Comm_split_type(comm, type, key, info, part);
}

int MPI_Comm_free(MPI_Comm *comm)
{
    communicators--;
    return PMPI_Comm_free(comm);
}

static void many_locks(void)
{
    enum { MANY = 1000 };
    static lmx_mutex *locks[MANY];
    locks[0] = new_mutex(WORLD, arguments[0]);
    int threads = count_threads(), copies = communicators;
    for (int i = 1, spec = 0; i < MANY; i++) {
        spec = arguments[spec + 1] ? spec + 1 : 0;
        locks[i] = new_mutex(WORLD, arguments[spec]);
    }
    CHECK_EQUAL(count_threads(), threads);
    CHECK_EQUAL(communicators, copies);
    for (int i = 0; i < MANY; i += 25) {
        lmx_mutex_lock(locks[i]);
        count_under(locks[MANY - 1], 1, 1);
        witness_count(2 + i, 0);
        lmx_mutex_unlock(locks[i]);
    }
    witness_expect(1, size * MANY / 25);
    witness_expect(2 + 500, size);
    for (int i = 0; i < MANY; i++)
        lmx_mutex_free(&locks[i]);
}

static void cycles(void)
{
    lmx_mutex *first = new_mutex(WORLD, NULL);
    lmx_mutex_free(&first);
    int threads = count_threads(), copies = communicators;
    for (int i = 0, spec = 0; i < 100; i++, spec = arguments[spec + 1] ? spec + 1 : 0) {
        lmx_mutex *mutex = new_mutex(WORLD, arguments[spec]);
        count_under(mutex, 0, 1);
        lmx_mutex_free(&mutex);
    }
    witness_expect(0, 100 * size);
    CHECK_EQUAL(communicators, copies);
    for (int tries = 0; count_threads() > threads; tries++, nap(1000))
        CHECK(tries < 5000, "a thread is left");
}

/* Rank 1 is in both communicators, and must answer for one lock while it waits for the other. */
static void overlapping(void)
{
    MPI_Comm comms[2];
    MPI_Comm_split(WORLD, rank <= 1 ? 0 : MPI_UNDEFINED, 0, &comms[0]);
    MPI_Comm_split(WORLD, rank >= 1 ? 0 : MPI_UNDEFINED, 0, &comms[1]);
    EACH_SPEC (spec) {
        lmx_mutex *locks[2] = {NULL, NULL};
        for (int i = 0; i < 2; i++)
            locks[i] = comms[i] == MPI_COMM_NULL ? NULL : new_mutex(comms[i], spec);
        for (int i = 0; i < 20; i++)
            if (locks[i % 2])
                count_under(locks[i % 2], i % 2, 1);
        for (int i = 0; i < 2; i++)
            if (locks[i])
                lmx_mutex_free(&locks[i]);
        witness_expect(0, 20);
        witness_expect(1, 10 * (size - 1));
    }
}

static void *count_in_thread(void *mutex)
{
    count_under(mutex, 0, 8);
    return NULL;
}

static void threads(void)
{
    EACH_SPEC (spec) {
        pthread_t all[THREADS];
        lmx_mutex *mutex = new_mutex(WORLD, spec);
        for (int i = 0; i < THREADS; i++)
            pthread_create(&all[i], NULL, count_in_thread, mutex);
        for (int i = 0; i < THREADS; i++)
            pthread_join(all[i], NULL);
        lmx_mutex_free(&mutex);
        witness_expect(0, 8 * THREADS * size);
    }
}

static void timeouts(void)
{
    EACH_SPEC (spec) {
        long data = 0;
        int held = 1;
        lmx_mutex *mutex = new_mutex(WORLD, spec);
        lmx_mutex_guard(mutex, &data, sizeof data);
        if (rank == 0) {
            lmx_mutex_lock(mutex);
            data = 7;
        }
        lmx_barrier(WORLD);
        if (rank == 1)
            CHECK_EQUAL(lmx_mutex_timedlock(mutex, 0.01), LMX_TIMED_OUT);
        lmx_barrier(WORLD);
        if (rank == 2) {
            lmx_mutex_request(mutex);
            lmx_mutex_test(mutex, &held);
            CHECK(!held, "%s: two holders", spec);
        }
        lmx_barrier(WORLD);
        if (rank == 0)
            lmx_mutex_unlock(mutex);
        while (rank == 2 && !held) /* behind the abandoned request */
            lmx_mutex_test(mutex, &held);
        if (rank == 2) {
            CHECK_EQUAL(data, 7);
            lmx_mutex_unlock(mutex);
        }
        lmx_barrier(WORLD);
        if (rank == 1) {
            CHECK(data == 0 && lmx_mutex_stat(mutex, LMX_STAT_BYTES_FETCHED) == 0, "%s", spec);
            CHECK_EQUAL(lmx_mutex_timedlock(mutex, 60), LMX_OK);
            CHECK_EQUAL(data, 7);
            lmx_mutex_unlock(mutex);
        }
        lmx_mutex_free(&mutex);
    }
}

static void guard_bytes(const char *spec, size_t bytes, int rounds)
{
    unsigned char *data = calloc(bytes, 1);
    lmx_mutex *mutex = new_mutex(WORLD, spec);
    data[0] = data[bytes - 1] = (unsigned char)(5 + rank);
    lmx_mutex_guard(mutex, data, bytes);
    for (int i = 0; i < rounds; i++) {
        lmx_mutex_lock(mutex);
        CHECK(data[0] == witness_read(0) + 5 && data[bytes - 1] == data[0], "%s", spec);
        data[0] = data[bytes - 1] = (unsigned char)(data[0] + 1);
        witness_count(0, 0);
        lmx_mutex_unlock(mutex);
    }
    witness_expect(0, rounds * size);
    /* Readers fetch once at most, however the lock moves. */
    double before = lmx_mutex_stat(mutex, LMX_STAT_BYTES_FETCHED);
    for (int i = 0; i < 2; i++) {
        count_under(mutex, 1, 1);
        witness_expect(1, size);
    }
    CHECK(lmx_mutex_stat(mutex, LMX_STAT_BYTES_FETCHED) - before <= (double)bytes, "%s", spec);
    lmx_mutex_free(&mutex);
    free(data);
}

static void guarded(void)
{
    EACH_SPEC (spec) {
        guard_bytes(spec, 1, 10);
        guard_bytes(spec, 100000, 5);
    }
    guard_bytes(NULL, 64 << 20, 1);
}

static struct {
    int turn, asleep, woken;
} board;

/* Every turn needs a wake-up, so a lost one hangs. */
static void conditions(void)
{
    EACH_SPEC (spec) {
        lmx_cond *changed, *single;
        lmx_mutex *mutex = new_mutex(WORLD, spec);
        memset(&board, 0, sizeof board);
        lmx_cond_create(mutex, &changed);
        lmx_mutex_guard(mutex, &board, sizeof board);
        lmx_cond_create(mutex, &single);
        lmx_mutex_lock(mutex);
        for (int round = 0; round < 5; round++) {
            while (board.turn % size != rank)
                CHECK_EQUAL(round % 2 ? lmx_cond_wait(changed) : lmx_cond_timedwait(changed, 60),
                            LMX_OK);
            board.turn++;
            lmx_cond_broadcast(changed);
        }
        if (rank > 0) {
            int place = board.asleep++;
            lmx_cond_broadcast(changed);
            lmx_cond_wait(single);
            CHECK_EQUAL(board.woken++, place);
            lmx_cond_broadcast(changed);
        }
        for (int woken = 0; rank == 0 && woken < size - 1; woken++) {
            while (board.asleep < size - 1)
                lmx_cond_wait(changed);
            lmx_cond_signal(single);
            while (board.woken == woken)
                lmx_cond_wait(changed);
            CHECK_EQUAL(board.woken, woken + 1);
        }
        if (rank == 0)
            CHECK_EQUAL(lmx_cond_timedwait(single, 0.002), LMX_TIMED_OUT);
        CHECK_EQUAL(lmx_mutex_unlock(mutex), LMX_OK);
        lmx_cond_free(&changed);
        lmx_mutex_free(&mutex);
        lmx_cond_free(&single);
    }
}

/* Each rank writes what it holds; a sum read twice alike was true at one moment. */
static long units_in_use(void)
{
    long seen[size];
    int file = open("witness", O_RDONLY);
    for (long sum = 0, before = -1;; before = sum) {
        memset(seen, 0, sizeof seen);
        CHECK(pread(file, seen, sizeof seen, 8 * sizeof(long)) >= 0, "cannot read");
        sum = 0;
        for (int i = 0; i < size; i++)
            sum += seen[i];
        if (sum == before) {
            close(file);
            return sum;
        }
    }
}

static void semaphores(void)
{
    EACH_SPEC (spec) {
        lmx_sem *sem;
        int capacity = 3, weighted = !strstr(spec, "raymond-k");
        lmx_sem_create(WORLD, capacity, spec, &sem);
        if (rank < capacity) /* so many fit at once */
            lmx_sem_acquire(sem, 1);
        lmx_barrier(WORLD);
        if (rank >= capacity)
            CHECK_EQUAL(lmx_sem_timedacquire(sem, 1, 0.01), LMX_TIMED_OUT);
        lmx_barrier(WORLD);
        if (rank < capacity)
            lmx_sem_release(sem, 1);
        for (int i = 0; i < 20; i++) {
            int units = weighted ? 1 + dice(capacity) : 1;
            CHECK_EQUAL(lmx_sem_acquire(sem, units), LMX_OK);
            for (; units > 0; units--) {
                witness_write(8 + rank, units);
                nap(dice(300));
                CHECK(units_in_use() <= capacity, "%s", spec);
                witness_write(8 + rank, units - 1);
                lmx_sem_release(sem, 1);
            }
        }
        CHECK_EQUAL(lmx_sem_stat(sem, LMX_STAT_ENTRIES), 20 + (rank < capacity));
        lmx_sem_free(&sem);
    }
}

static void big_request_timed_out(void)
{
    lmx_sem *sem;
    lmx_sem_create(WORLD, 10, NULL, &sem);
    if (rank == 0)
        lmx_sem_acquire(sem, 1);
    lmx_barrier(WORLD);
    if (rank == 1)
        CHECK_EQUAL(lmx_sem_timedacquire(sem, 10, 0.02), LMX_TIMED_OUT);
    lmx_barrier(WORLD);
    if (rank > 0)
        CHECK_EQUAL(lmx_sem_timedacquire(sem, 1, 30), LMX_OK);
    lmx_barrier(WORLD);
    lmx_sem_release(sem, 1);
    lmx_sem_free(&sem);
}

static void statistics(void)
{
    lmx_mutex *mutex = new_mutex(WORLD, "ricart-agrawala");
    for (int i = 0; i < 4; i++) {
        lmx_mutex_lock(mutex);
        nap(5000);
        lmx_mutex_unlock(mutex);
    }
    lmx_barrier(WORLD);
    CHECK_EQUAL(lmx_mutex_stat(mutex, LMX_STAT_ENTRIES), 4);
    CHECK_EQUAL(lmx_mutex_stat(mutex, LMX_STAT_MESSAGES_SENT), 4 * 2 * (size - 1));
    CHECK_EQUAL(lmx_mutex_stat(mutex, LMX_STAT_MESSAGES_RECEIVED), 4 * 2 * (size - 1));
    CHECK(lmx_mutex_stat(mutex, LMX_STAT_SECONDS_HOLDING) >= 0.02, "too short");
    CHECK(lmx_mutex_stat(mutex, LMX_STAT_SECONDS_WAITING) > 0, "no wait");
    lmx_mutex_free(&mutex);
    uint64_t clock = lmx_clock();
    lmx_clock_merge(1);
    CHECK(clock >= 8 && lmx_clock() == clock + 1, "the clock went back");
    lmx_clock_merge(5000);
    CHECK_EQUAL(lmx_clock(), 5001);
}

static void stress(void)
{
    EACH_SPEC (spec) {
        long count = 0;
        lmx_mutex *mutex = new_mutex(WORLD, spec);
        lmx_mutex_guard(mutex, &count, sizeof count);
        for (int entries = 0; entries < 4; nap(dice(2000))) {
            if (lmx_mutex_timedlock(mutex, dice(3) ? 100 : dice(300) * 1e-6) != LMX_OK)
                continue;
            CHECK_EQUAL(count++, witness_read(0));
            witness_count(0, dice(200));
            lmx_mutex_unlock(mutex);
            entries++;
        }
        lmx_mutex_free(&mutex);
        witness_expect(0, 4 * size);
    }
}

static void registered(void)
{
    CHECK_EQUAL(lmx_register(&my_algorithm), LMX_OK);
    count_under(new_mutex(WORLD, "my-algorithm"), 0, 20);
    witness_expect(0, 20 * size);
    lmx_algorithm unfinished = my_algorithm;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_EQUAL(lmx_register(&unfinished), LMX_ERR_SPEC);
    unfinished.name = "unfinished";
    unfinished.receive = NULL;
    CHECK_EQUAL(lmx_register(&unfinished), LMX_ERR_SPEC);
}

/* Nothing is freed, one lock is held, and one has lost its communicator. */
static void untidy_end(void)
{
    MPI_Comm copy;
    lmx_cond *cond;
    MPI_Comm_dup(WORLD, &copy);
    lmx_mutex *orphan = new_mutex(copy, "token-ring"), *held = new_mutex(WORLD, NULL);
    lmx_cond_create(held, &cond);
    MPI_Comm_free(&copy);
    count_under(orphan, 0, 3);
    witness_expect(0, 3 * size);
    lmx_mutex_lock(held);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(many_locks),
                                      CASE(cycles),
                                      CASE(overlapping),
                                      CASE(threads),
                                      CASE(timeouts),
                                      CASE(guarded),
                                      CASE(conditions),
                                      CASE(semaphores),
                                      CASE(big_request_timed_out),
                                      CASE(statistics),
                                      CASE(stress),
                                      CASE(untidy_end),
                                      CASE(registered),
                                      {0}};
    return run_case(argc, argv, cases);
}
