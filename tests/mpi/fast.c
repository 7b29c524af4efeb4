/* Cohorts, trylock, many locks at once, and data that travels with the grant. */
#include "cases.h"

#include <signal.h>

static long sends;

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    __atomic_add_fetch(&sends, 1, __ATOMIC_RELAXED);
    return PMPI_Isend(buffer, count, type, to, tag, comm, request);
}

static long sends_so_far(void)
{
    return __atomic_load_n(&sends, __ATOMIC_RELAXED);
}

static void trying(void)
{
    EACH_SPEC (spec) {
        long data = 0;
        lmx_mutex *mutex = new_mutex(WORLD, spec);
        lmx_mutex_guard(mutex, &data, sizeof data);
        for (int turn = 0; turn < 2 * size; turn++) {
            if (turn % size == rank) {
                CHECK(lmx_mutex_trylock(mutex) == LMX_OK, "%s: a free lock was busy", spec);
                CHECK_EQUAL(data++, turn);
            }
            lmx_barrier(WORLD);
            if (turn % size != rank)
                CHECK(lmx_mutex_trylock(mutex) == LMX_BUSY, "%s: two holders", spec);
            lmx_barrier(WORLD);
            if (turn % size == rank)
                lmx_mutex_unlock(mutex);
            lmx_barrier(WORLD);
        }
        for (int entries = 0; entries < 20; nap(dice(50))) {
            if ((dice(4) ? lmx_mutex_trylock : lmx_mutex_lock)(mutex) != LMX_OK)
                continue;
            witness_count(0, dice(100));
            lmx_mutex_unlock(mutex);
            entries++;
        }
        lmx_mutex_free(&mutex);
        witness_expect(0, 20 * size);
    }
}

static void first_holders(void)
{
    enum { MANY = 3000 };
    static lmx_mutex *locks[MANY];
    long before = sends_so_far();
    CHECK_EQUAL(lmx_mutex_create_many(WORLD, MANY, "name=bucket", locks), LMX_OK);
    CHECK(sends_so_far() - before < 50, "%ld messages", sends_so_far() - before);
    for (int i = rank; i < MANY; i += size) {
        lmx_mutex_lock(locks[i]);
        lmx_mutex_unlock(locks[i]);
        CHECK_EQUAL(lmx_mutex_stat(locks[i], LMX_STAT_MESSAGES_SENT), 0);
    }
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    FAILS(lmx_mutex_unlock(locks[7]), LMX_ERR_NOT_HELD, "\"bucket[7]\"");
    FAILS(lmx_mutex_free_many(2, (lmx_mutex *[]){locks[1], locks[1]}), LMX_ERR_ARGUMENT, "twice");
    CHECK_EQUAL(lmx_mutex_free_many(MANY, locks), LMX_OK);
    CHECK(!locks[0] && !locks[MANY - 1], "the handles were not cleared");
    FAILS(lmx_mutex_create_many(WORLD, 2 + rank, NULL, locks), LMX_ERR_MISMATCH, "creates 2 of");
    FAILS(lmx_mutex_create_many(WORLD, -1, NULL, locks), LMX_ERR_ARGUMENT, "not -1");
    FAILS(lmx_mutex_create(WORLD, "first=99", locks), LMX_ERR_SPEC, "the ranks are 0 to");
    FAILS(lmx_mutex_create(WORLD, "cohort lamport", locks), LMX_ERR_SPEC, "FIFO");
    FAILS(lmx_mutex_create(WORLD, "cohort batch=0", locks), LMX_ERR_SPEC, "batch");
    FAILS(lmx_mutex_create(WORLD, "raymond batch=4", locks), LMX_ERR_SPEC, "cohort");

    lmx_mutex *mutex = new_mutex(WORLD, "first=2");
    if (rank == 2)
        count_under(mutex, 0, 1);
    CHECK_EQUAL(lmx_mutex_stat(mutex, LMX_STAT_MESSAGES_SENT), 0);
    witness_expect(0, 1);
}

static long resident_bytes(void)
{
    char text[64] = "", *rest;
    int file = open("/proc/self/statm", O_RDONLY);
    CHECK(read(file, text, sizeof text - 1) > 0, "cannot read");
    close(file);
    strtol(text, &rest, 10);
    return strtol(rest, NULL, 10) * sysconf(_SC_PAGESIZE);
}

/* Prints the bytes that each lock costs, once every one has been used. */
static void small_locks(void)
{
    enum { MANY = 200000 };
    static lmx_mutex *locks[MANY];
    memset((void *)locks, 1, sizeof locks);
    new_mutex(WORLD, arguments[0]);
    long before = resident_bytes();
    lmx_mutex_create_many(WORLD, MANY, arguments[0], locks);
    for (int i = rank; i < MANY; i += size) {
        lmx_mutex_lock(locks[i]);
        lmx_mutex_unlock(locks[i]);
    }
    if (rank == 0)
        printf("%ld\n", (resident_bytes() - before) / MANY);
    lmx_mutex_free_many(MANY, locks);
}

static void many(void)
{
    enum { MANY = 10 };
    EACH_SPEC (spec) {
        lmx_mutex *locks[MANY];
        CHECK_EQUAL(lmx_mutex_create_many(WORLD, MANY, spec, locks), LMX_OK);
        for (int i = 0; i < MANY; i++)
            count_under(locks[i], i, 2);
        CHECK_EQUAL(lmx_mutex_free_many(MANY, locks), LMX_OK);
        for (int i = 0; i < MANY; i++)
            witness_expect(i, 2 * size);
    }
}

/* Only the witness orders the turns, so that every message is the lock's. */
static void data_in_grant(void)
{
    long data[8] = {0};
    lmx_mutex *mutex = new_mutex(WORLD, arguments[0]);
    lmx_mutex_guard(mutex, data, sizeof data);
    long before = sends_so_far();
    MPI_Barrier(WORLD);
    for (int turn = rank; turn < 5 * size; turn += size) {
        while (witness_read(0) < turn)
            nap(100);
        lmx_mutex_lock(mutex);
        CHECK_EQUAL(data[7]++, turn);
        lmx_mutex_unlock(mutex);
        witness_count(0, 0);
    }
    MPI_Barrier(WORLD);
    CHECK_EQUAL(sends_so_far() - before, lmx_mutex_stat(mutex, LMX_STAT_MESSAGES_SENT));
    CHECK_EQUAL(sends_so_far() > before, strcmp(arguments[1], "sends") == 0);
    MPI_Barrier(WORLD);
}

/* Rank 0's node has the lock and keeps wanting it. Rank 1, on another node, asks once. */
static void batch(void)
{
    long entries = 0;
    lmx_mutex *mutex = new_mutex(WORLD, "cohort batch=3");
    lmx_mutex_guard(mutex, &entries, sizeof entries);
    if (rank == 0)
        lmx_mutex_lock(mutex);
    lmx_barrier(WORLD);
    if (rank != 0)
        lmx_mutex_request(mutex);
    while (rank == 0 && lmx_mutex_stat(mutex, LMX_STAT_MESSAGES_RECEIVED) < 1)
        nap(1000);
    lmx_barrier(WORLD);
    for (int i = 0; i < (rank % 2 ? 1 : 20); i++) {
        if (rank != 0 || i > 0)
            lmx_mutex_lock(mutex);
        CHECK(rank != 1 || entries <= 3 + size / 2, "it waited for %ld entries", entries);
        CHECK(rank % 2 == 0 || entries >= 3, "the node left after %ld entries", entries);
        entries++;
        lmx_mutex_unlock(mutex);
    }
}

static void killed(void)
{
    count_under(new_mutex(WORLD, "cohort"), 0, 1);
    lmx_barrier(WORLD);
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, " rw-s ") && strstr(line, ":libmutex"))
            fputs(line, stdout);
    fflush(stdout);
    lmx_barrier(WORLD);
    nap(200000);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        CASE(trying), CASE(first_holders), CASE(many),   CASE(data_in_grant),
        CASE(batch),  CASE(small_locks),   CASE(killed), {0}};
    return run_case(argc, argv, cases);
}
