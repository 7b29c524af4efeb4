/* Lamport's algorithm in one thread, which polls for messages whenever it waits or rests. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { REQUEST = 1, ACK, RELEASE, DONE };
enum { NO_BUG, NO_ACKS, TAG_BY_TAG };
enum { MOST_RANKS = 64, ENTRIES = 3 };

#ifndef BUG
#define BUG NO_BUG
#endif

static int rank, size, lamport, acks, finished;
static int asked_at[MOST_RANKS]; /* the queue: 0 for a rank that is not in it */

static void tell_all(int tag)
{
    for (int other = 0; other < size; other++)
        if (other != rank)
            MPI_Send(&lamport, 1, MPI_INT, other, tag, MPI_COMM_WORLD);
}

static int handle(int tag)
{
    int found, clock;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &status);
    if (!found)
        return 0;
    MPI_Recv(&clock, 1, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, &status);
    lamport = (clock > lamport ? clock : lamport) + 1;
    if (status.MPI_TAG == REQUEST) {
        asked_at[status.MPI_SOURCE] = clock;
        MPI_Send(&lamport, 1, MPI_INT, status.MPI_SOURCE, ACK, MPI_COMM_WORLD);
    }
    if (status.MPI_TAG == RELEASE)
        asked_at[status.MPI_SOURCE] = 0;
    acks += status.MPI_TAG == ACK;
    finished += status.MPI_TAG == DONE;
    return 1;
}

static void poll_once(void)
{
    /* With TAG_BY_TAG, a rank's next request can be read before its release, which then removes it.
     */
    for (int tag = REQUEST; BUG == TAG_BY_TAG && tag <= DONE; tag++)
        while (handle(tag))
            continue;
    while (BUG != TAG_BY_TAG && handle(MPI_ANY_TAG))
        continue;
    nanosleep(&(struct timespec){0, 1000000}, NULL);
}

static void poll_for(int milliseconds)
{
    for (int i = 0; i < milliseconds; i++)
        poll_once();
}

static int is_first(void)
{
    for (int other = 0; other < size; other++)
        if (asked_at[other] && (asked_at[other] < asked_at[rank] ||
                                (asked_at[other] == asked_at[rank] && other < rank)))
            return 0;
    return 1;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    poll_for(20 * rank);
    for (int entry = 1; entry <= ENTRIES; entry++) {
        printf("[%d] asking\n", rank);
        asked_at[rank] = ++lamport;
        tell_all(REQUEST);
        /* With NO_ACKS, it takes a short rest to be enough for all to have heard. */
        poll_for(5);
        while ((BUG != NO_ACKS && acks < entry * (size - 1)) || !is_first())
            poll_once();
        printf("[%d] entering\n", rank);
        poll_for(5);
        printf("[%d] leaving\n", rank);
        asked_at[rank] = 0;
        tell_all(RELEASE);
        poll_for(20 * size);
    }
    tell_all(DONE);
    while (finished < size - 1)
        poll_once();
    MPI_Finalize();
}
