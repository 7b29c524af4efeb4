/* A task farm that outlives its workers. It adds up the primes below a million, in 200 tasks. There
 * is no master, whose death would end the job: the list of tasks is guarded data. With a seed, some
 * ranks are killed at random moments. It needs Open MPI 5:
 *
 *     mpirun --with-ft ulfm -n 4 build/examples/task_farm 7
 *
 * A task may be run twice, but its result counts once. That is because one unlock both adds the
 * result and ticks the task off, and an unlock counts as a whole or not at all. So neither
 * LMX_OWNER_DIED nor LMX_DATA_LOST needs a repair: the board is then only an older one.
 */
#include <libmutex.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

enum { TASKS = 200, NUMBERS_IN_A_TASK = 5000 };
enum { NONE = -1, DONE = -2 };

static struct {
    int worker[TASKS]; /* a rank, NONE or DONE */
    int results, handed_back;
    long long sum;
} board;

static int rank, size;

static long long run_task(int task)
{
    long long sum = 0;
    for (int n = task * NUMBERS_IN_A_TASK; n < (task + 1) * NUMBERS_IN_A_TASK; n++) {
        bool is_prime = n > 1;
        for (int divisor = 2; is_prime && divisor * divisor <= n; divisor++)
            is_prime = n % divisor != 0;
        sum += is_prime ? n : 0;
    }
    return sum;
}

/* ---- The kills, which a real farm would leave to its hardware ---- */

static int fatal_results = NONE; /* a victim dies soon after it has seen so many */
static int microseconds_left;

static void die(int signal_number)
{
    raise(SIGKILL);
}

/* All ranks draw the same numbers. At least one dies, and at least one lives. */
static void draw_lots(long seed)
{
    srand48(seed);
    long first = lrand48() % size, victims = size > 1 ? 1 + lrand48() % (size - 1) : 0;
    bool together = lrand48() % 3 == 0;
    long moment = lrand48() % TASKS;
    for (long i = 0; i < victims; i++) {
        long delay = 1 + lrand48() % 1000;
        moment = together ? moment : lrand48() % TASKS;
        if ((first + i) % size == rank) {
            fatal_results = (int)moment;
            microseconds_left = (int)delay;
        }
    }
    signal(SIGALRM, die);
}

static void tempt_fate(void)
{
    if (!microseconds_left || board.results < fatal_results)
        return;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = microseconds_left}, NULL);
    microseconds_left = 0;
}

/* ---- The farm. These two need the mutex held. ---- */

static void hand_back_tasks_of_the_dead(lmx_mutex *mutex, int *dead)
{
    int count;
    lmx_dead_ranks(mutex, size, dead, &count);
    for (int i = 0; i < count; i++)
        for (int task = 0; task < TASKS; task++)
            if (board.worker[task] == dead[i]) {
                board.worker[task] = NONE;
                board.handed_back++;
            }
}

/* Gives NONE once all are done. Until then an idle worker stays, since a busy one may yet die. */
static int take_task(lmx_mutex *mutex, lmx_cond *finished, int *dead)
{
    for (tempt_fate(); board.results < TASKS; tempt_fate()) {
        hand_back_tasks_of_the_dead(mutex, dead);
        for (int task = 0; task < TASKS; task++)
            if (board.worker[task] == NONE) {
                board.worker[task] = rank;
                return task;
            }
        lmx_cond_wait(finished); /* a death wakes it too */
    }
    lmx_cond_broadcast(finished);
    return NONE;
}

int main(int argc, char **argv)
{
    int provided, count;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    setvbuf(stdout, NULL, _IOLBF, 0);
    int *dead = calloc((size_t)size, sizeof *dead);
    if (!dead)
        return MPI_Abort(MPI_COMM_WORLD, 1);
    if (argc > 1)
        draw_lots(strtol(argv[1], NULL, 10));
    for (int task = 0; task < TASKS; task++)
        board.worker[task] = NONE;

    lmx_mutex *mutex;
    lmx_cond *finished;
    lmx_mutex_create(MPI_COMM_WORLD, "name=board survive=yes", &mutex);
    lmx_mutex_guard(mutex, &board, sizeof board);
    lmx_cond_create(mutex, &finished);

    lmx_mutex_lock(mutex);
    for (int task; (task = take_task(mutex, finished, dead)) != NONE;) {
        lmx_mutex_unlock(mutex);
        long long result = run_task(task);
        lmx_mutex_lock(mutex);
        lmx_dead_holders(mutex, size, dead, &count);
        for (int i = 0; i < count; i++)
            printf("rank %d hears that rank %d may have died at the board\n", rank, dead[i]);
        board.sum += result;
        board.results++;
        board.worker[task] = DONE;
    }
    lmx_mutex_unlock(mutex);
    while (fatal_results != NONE) /* Open MPI cannot survive a death within MPI_Finalize */
        pause();

    lmx_barrier(MPI_COMM_WORLD); /* among the survivors */
    lmx_mutex_lock(mutex);
    lmx_dead_ranks(mutex, 0, NULL, &count);
    printf("rank %d: %d results add up to %lld, after %d deaths and %d tasks handed back\n", rank,
           board.results, board.sum, count, board.handed_back);
    lmx_mutex_unlock(mutex);

    lmx_cond_free(&finished);
    lmx_mutex_free(&mutex);
    free(dead);
    MPI_Finalize();
    return 0;
}
