/* Two kinds of lock at once, on plain MPI. A ship needs one dock to itself, and some of the
 * workers. Each is Ricart and Agrawala's algorithm, with answers that say how many units the sender
 * claims.
 *
 *     mpicc -g docks_and_workers.c -o program
 *     lmx explore -n 4 --rules ../../assignments/plain-docks.txt -- ./program
 */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { REQUEST = 1, ANSWER, DONE };
enum { NO_BUG, CROSSED, OVERBOOKED };
enum { DOCKS = 2, WORKERS = DOCKS, LOCKS, CREW = 10, VISITS = 3, MOST_RANKS = 64 };

#ifndef BUG
#define BUG NO_BUG
#endif

typedef struct {
    int lock, stamp, units;
} packet;

static int rank, size, lamport, finished;
static struct {
    int stamp, units;       /* of this rank's request; no units if it has none */
    int claims[MOST_RANKS]; /* of those that come first */
    int owed[MOST_RANKS];   /* the stamps of those that wait for this rank */
} locks[LOCKS];

static void send_to(int other, int tag, packet out)
{
    MPI_Send(&out, sizeof out, MPI_BYTE, other, tag, MPI_COMM_WORLD);
}

static void serve(void)
{
    packet in;
    MPI_Status status;
    MPI_Recv(&in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    int other = status.MPI_SOURCE, mine = locks[in.lock].stamp;
    lamport = in.stamp > lamport ? in.stamp : lamport;
    finished += status.MPI_TAG == DONE;
    if (status.MPI_TAG == ANSWER && in.stamp == mine)
        locks[in.lock].claims[other] = in.units;
    if (status.MPI_TAG == REQUEST) {
        int claim =
            mine < in.stamp || (mine == in.stamp && rank < other) ? locks[in.lock].units : 0;
        locks[in.lock].owed[other] = claim ? in.stamp : 0;
        send_to(other, ANSWER, (packet){in.lock, in.stamp, claim});
    }
}

static int claimed(int lock)
{
    int sum = 0;
    for (int other = 0; other < size; other++)
        sum += locks[lock].claims[other];
    return sum;
}

static void acquire(int lock, int units, int capacity)
{
    locks[lock].stamp = ++lamport;
    locks[lock].units = units;
    for (int other = 0; other < size; other++) {
        locks[lock].claims[other] = other == rank ? 0 : capacity; /* until it answers */
        if (other != rank)
            send_to(other, REQUEST, (packet){lock, lamport, units});
    }
    while (claimed(lock) + (BUG == OVERBOOKED ? 1 : units) > capacity)
        serve();
}

static void release(int lock)
{
    locks[lock].units = 0;
    for (int other = 0; other < size; other++) {
        if (locks[lock].owed[other])
            send_to(other, ANSWER, (packet){lock, locks[lock].owed[other], 0});
        locks[lock].owed[other] = 0;
    }
}

static void hire(int workers)
{
    printf("wants %d workers\n", workers);
    acquire(WORKERS, workers, CREW);
    printf("hires %d\n", workers);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > MOST_RANKS)
        MPI_Abort(MPI_COMM_WORLD, 1);
    for (int visit = 0; visit < VISITS; visit++) {
        int dock = (rank + visit) % DOCKS, workers = 4 + (rank + visit) % 4;
        int hires_first = BUG == CROSSED && rank == 0; /* all must take them in one order */
        if (hires_first)
            hire(workers);
        printf("wants dock %d\n", dock);
        acquire(dock, 1, 1);
        printf("takes dock %d\n", dock);
        if (!hires_first)
            hire(workers);
        nanosleep(&(struct timespec){0, 5000000}, NULL);
        printf("returns %d\n", workers);
        release(WORKERS);
        printf("frees dock %d\n", dock);
        release(dock);
    }
    for (int other = 0; other < size; other++)
        if (other != rank)
            send_to(other, DONE, (packet){0});
    while (finished < size - 1)
        serve();
    MPI_Finalize();
    return 0;
}
