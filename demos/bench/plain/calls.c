/* A plain MPI program, to measure `lmx record` on.
 *
 *     calls cost   prints the microseconds of one call, with each rank sending to itself
 *     calls ring   passes a token round until that makes a million events
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGES = 500000, EVENTS = 1000000, EVENTS_A_TURN = 6 };

static void cost(int rank)
{
    double start = MPI_Wtime();
    for (int i = 0, in[2]; i < MESSAGES; i++) {
        MPI_Request request;
        MPI_Irecv(in, 2, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &request);
        MPI_Send((int[]){i, rank}, 2, MPI_INT, rank, 1, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    printf("%g\n", (MPI_Wtime() - start) * 1e6 / (3.0 * MESSAGES));
}

static void ring(int rank, int size)
{
    int laps = EVENTS / EVENTS_A_TURN / size + 1;
    for (int lap = 0, token = 0; lap < laps; lap++) {
        if (rank || lap)
            MPI_Recv(&token, 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf("[%d] entering, with token %d\n", rank, token++);
        printf("[%d] leaving\n", rank);
        if (rank + 1 < size || lap + 1 < laps)
            MPI_Send(&token, 1, MPI_INT, (rank + 1) % size, 1, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc > 1 && strcmp(argv[1], "ring") == 0)
        ring(rank, size);
    else
        cost(rank);
    MPI_Finalize();
}
