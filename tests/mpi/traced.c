/* Programs whose traces and stall reports are the point. Several never end. */
#include "cases.h"

#include <signal.h>
#include <sys/resource.h>

static void endless(void)
{
    for (lmx_mutex *mutex = new_mutex(WORLD, arguments[0]);; nap(2000))
        count_under(mutex, 0, 1);
}

static void idle_between_entries(void)
{
    lmx_mutex *mutex = new_mutex(WORLD, arguments[0]);
    for (int i = 0; i < 4; i++, nap(dice(100000)))
        count_under(mutex, 0, 1);
    lmx_note("100%% \"done\" </script>\033[2J\xc2\x9b\n");
}

static void full_disk(void)
{
    lmx_mutex *mutex = new_mutex(WORLD, "ricart-agrawala");
    signal(SIGXFSZ, SIG_IGN);
    if (rank == 1)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){6000, 6000});
    count_under(mutex, 0, 30);
    witness_expect(0, 30 * size);
}

/* The first requests all have timestamp 1, so the communicator's ranks break the tie. */
static void reversed(void)
{
    MPI_Comm backwards;
    MPI_Comm_split(WORLD, 0, -rank, &backwards);
    lmx_mutex *mutex = new_mutex(backwards, "ricart-agrawala progress=manual");
    MPI_Barrier(WORLD);
    lmx_mutex_request(mutex);
    MPI_Barrier(WORLD);
    count_under(mutex, 0, 3);
    lmx_mutex_free(&mutex);
    MPI_Comm_free(&backwards);
}

/* Rank 0 waits for a signal while it holds the mutex that rank 1 needs first. */
static void sleeping_holder(void)
{
    lmx_cond *ready;
    lmx_mutex *outer = new_mutex(WORLD, "name=outer"), *inner = new_mutex(WORLD, "name=inner");
    lmx_cond_create(inner, &ready);
    if (rank == 0)
        lmx_mutex_lock(outer);
    lmx_barrier(WORLD);
    lmx_mutex_lock(rank ? outer : inner);
    lmx_cond_wait(ready);
}

/* A mutex that was requested is kept for its rank, though that never takes it. */
static void crosswise(void)
{
    lmx_mutex *mutexes[] = {new_mutex(WORLD, "name=a"), new_mutex(WORLD, "name=b")};
    lmx_mutex_lock(mutexes[1 - rank]);
    lmx_barrier(WORLD);
    lmx_mutex_request(mutexes[rank]);
    lmx_barrier(WORLD);
    lmx_mutex_unlock(mutexes[1 - rank]);
    lmx_barrier(WORLD);
    lmx_mutex_lock(mutexes[1 - rank]);
}

/* Rank 2 gets the grant, but the data is at rank 1, which answers nothing. */
static void stalled_fetch(void)
{
    static char data[1 << 20];
    lmx_mutex *mutex = new_mutex(WORLD, "central progress=manual");
    lmx_mutex_guard(mutex, data, sizeof data);
    while (rank == 2 && !witness_read(0))
        nap(1000);
    if (rank != 0) {
        lmx_mutex_lock(mutex);
        data[0]++;
        lmx_mutex_unlock(mutex);
        witness_write(0, 1);
    }
    nap(rank == 1 ? 1000000 : 0);
    lmx_mutex_free(&mutex);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(endless),         CASE(idle_between_entries),
                                      CASE(full_disk),       CASE(reversed),
                                      CASE(sleeping_holder), CASE(crosswise),
                                      CASE(stalled_fetch),   {0}};
    return run_case(argc, argv, cases);
}
