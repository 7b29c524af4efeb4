/* Rank 0 only keeps the queue. It tells each newcomer that it is queued, and the rank before it who
 * is next. The token then goes straight from one to the other. It has no threads, and never polls.
 */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { JOIN = 1, QUEUED, NEXT, TOKEN };
enum { NO_BUG, OVERTAKEN };
enum { ENTRIES = 3, NOBODY = -1 };

#ifndef BUG
#define BUG NO_BUG
#endif

static int rank, size;

static void send_to(int other, int tag, int value)
{
    MPI_Send(&value, 1, MPI_INT, other, tag, MPI_COMM_WORLD);
}

static int receive(int tag, MPI_Status *status)
{
    int value;
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, status);
    return value;
}

static void keep_queue(void)
{
    int last = NOBODY;
    for (int joined = 0; joined < ENTRIES * (size - 1); joined++) {
        int newcomer = receive(JOIN, MPI_STATUS_IGNORE);
        send_to(newcomer, QUEUED, joined);
        send_to(last == NOBODY ? newcomer : last, last == NOBODY ? TOKEN : NEXT, newcomer);
        last = newcomer;
    }
    if (last != NOBODY)
        send_to(last, NEXT, NOBODY);
}

static void hand_over(void)
{
    int next = receive(NEXT, MPI_STATUS_IGNORE);
    if (next != NOBODY)
        send_to(next, TOKEN, next);
}

static void take_turns(void)
{
    for (int entry = 0; entry < ENTRIES; entry++) {
        MPI_Status status = {0};
        nanosleep(&(struct timespec){0, 5000000L}, NULL);
        printf("[%d] asking\n", rank);
        send_to(0, JOIN, rank);
        if (entry) /* it has kept the token, since nobody may have been next */
            hand_over();
        /* With OVERTAKEN, it skips what comes before QUEUED, which left rank 0 first after all. */
        while (status.MPI_TAG != QUEUED)
            receive(BUG == OVERTAKEN ? MPI_ANY_TAG : QUEUED, &status);
        receive(TOKEN, MPI_STATUS_IGNORE);
        printf("[%d] entering\n", rank);
        nanosleep(&(struct timespec){0, 2000000}, NULL);
        printf("[%d] leaving\n", rank);
    }
    hand_over();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    rank ? take_turns() : keep_queue();
    MPI_Finalize();
}
