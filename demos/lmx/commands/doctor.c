/* lmx doctor */
#include "cli/options.h"
#include "cli/status.h"
#include "core/registry.h"
#include "launch/child.h"
#include "launch/launcher.h"
#include "mpi/transport/job.h"
#include "mpi/transport/launch.h"
#include "mpi/transport/placement.h"
#include "trace/run.h"

#include <libmutex.h>
#include <stdio.h>
#include <unistd.h>

enum { USUAL_RANKS = 2, ENTRIES = 10, PATIENCE_SECONDS = 30, MOST_RANKS_LISTED = 16 };

typedef struct {
    char host[MPI_MAX_PROCESSOR_NAME], binding[64];
    int rank;
} seat;

static int by_host(const void *first, const void *second)
{
    const seat *a = first, *b = second;
    return strcmp(a->host, b->host) ? strcmp(a->host, b->host) : a->rank - b->rank;
}

static void print_seats(seat *seats, int size)
{
    int nodes = 1;
    qsort(seats, (size_t)size, sizeof *seats, by_host);
    for (int i = 1; i < size; i++)
        nodes += strcmp(seats[i - 1].host, seats[i].host) != 0;
    printf("nodes     %d; in brackets, the processors that a rank is bound to", nodes);
    for (int i = 0, here = 0; i < size; i++, here++) {
        if (i == 0 || strcmp(seats[i - 1].host, seats[i].host) != 0) {
            printf("\n  %s:", seats[i].host);
            here = 0;
        }
        if (here < MOST_RANKS_LISTED)
            printf("%s rank %d (%s)", here ? "," : "", seats[i].rank, seats[i].binding);
        else if (here == MOST_RANKS_LISTED)
            printf(", ...");
    }
    putchar('\n');
}

static void report(int rank, int size, int threads)
{
    static const char *const levels[] = {"SINGLE", "FUNNELED", "SERIALIZED", "MULTIPLE"};
    seat mine = {.rank = rank}, *seats = lmx_allocate(rank == 0 ? (size_t)size : 1, sizeof *seats);
    char library[80];
    int length;
    MPI_Get_processor_name(mine.host, &length);
    lmx_describe_binding(mine.binding, sizeof mine.binding);
    lmx_name_mpi(library, sizeof library);
    MPI_Gather(&mine, sizeof mine, MPI_BYTE, seats, sizeof mine, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank == 0 && launcher_rank() == 0) {
        int level = (threads >= MPI_THREAD_FUNNELED) + (threads >= MPI_THREAD_SERIALIZED) +
                    (threads >= MPI_THREAD_MULTIPLE);
        printf("libmutex  %s\nMPI       %s\nthreads   MPI_THREAD_%s, so %s\n", LMX_VERSION, library,
               levels[level],
               threads < MPI_THREAD_MULTIPLE ? "no helper thread can run"
                                             : "the helper thread can run");
        printf("launcher  %s, %d rank%s", launcher_name(), size, lmx_plural((size_t)size));
        if (getenv("SLURM_JOB_ID"))
            printf(", in Slurm job %s", getenv("SLURM_JOB_ID"));
        putchar('\n');
        print_seats(seats, size);
        fflush(stdout);
    }
    free(seats);
}

/* Every rank counts under the lock. Gives the highest count seen, or -1 with the error set. */
static int try_lock(lmx_error *how, lmx_error *error)
{
    lmx_mutex *mutex;
    int count = 0;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (lmx_mutex_create(MPI_COMM_WORLD, NULL, &mutex) != LMX_OK) {
        lmx_error_set(error, "%s", lmx_last_error());
        return -1;
    }
    lmx_error_set(how, "%s", lmx_how(mutex));
    lmx_mutex_guard(mutex, &count, sizeof count);
    for (int entry = 0; entry < ENTRIES; entry++) {
        if (lmx_mutex_timedlock(mutex, PATIENCE_SECONDS) != LMX_OK) {
            fprintf(stderr,
                    "lock      FAILED: no answer in %d s; can the nodes reach each other?\n",
                    PATIENCE_SECONDS);
            MPI_Abort(MPI_COMM_WORLD, EXIT_VIOLATED);
        }
        count++;
        lmx_mutex_unlock(mutex);
    }
    lmx_mutex_free(&mutex);
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    lmx_error_set(error, "updates were lost, and the count is only %d", count);
    return count;
}

static int examine(void)
{
    int rank, size, threads;
    lmx_error error, how = {""};
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    report(rank, size, threads);
    int count = try_lock(&how, &error);
    bool speaks =
        lmx_launch_is_sound(&(lmx_error){0}) ? rank == 0 : launcher_reports_wrong_launch();
    MPI_Finalize();
    if (!speaks)
        return EXIT_HELD;
    if (count != size * ENTRIES) {
        printf("lock      FAILED: %s\n", error.text);
        return EXIT_VIOLATED;
    }
    printf("way       %s\n", how.text);
    printf("lock      ok: %d entries, and no update lost\n", count);
    return EXIT_HELD;
}

static int run_doctor(const options *o)
{
    int64_t ranks = launcher_allocation() ? launcher_allocation() : USUAL_RANKS;
    lmx_error error;
    if (launcher_present())
        return examine();
    if (option_number(o, "processes", 1, RUN_MOST_PROCESSES, &ranks, &error) &&
        launcher_start(o->argv, (int)ranks, STDIN_FILENO, STDOUT_FILENO, &error))
        return child_wait() ? EXIT_VIOLATED : EXIT_HELD;
    return refuse_usage(&error);
}

static const option own_options[] = {
    {"processes", "N", "(default: the Slurm job's tasks, or else 2)", 'n'},
    {0},
};

const command doctor_command = {
    .name = "doctor",
    .operands = "",
    .purpose = "check MPI and its launcher, and try a lock",
    .about = "Start it as you start your program. With no launcher, it starts mpirun itself.",
    .options = {own_options},
    .run = run_doctor,
    .on_every_rank = true,
};
