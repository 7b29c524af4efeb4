/* Chang and Roberts' election on plain MPI. Each rank sends its number round the ring, and passes
 * on only higher ones. The one whose number comes back has won.
 *
 *     mpicc -g ring_election.c -o program
 *     lmx explore -n 4 --rules ../../assignments/plain-ring-election.txt -- ./program
 */
#include <mpi.h>
#include <stdio.h>

enum { CANDIDATE = 1, ELECTED };
enum { NO_BUG, LOWEST_WINS, OWN_NUMBER };

#ifndef BUG
#define BUG NO_BUG
#endif

int main(int argc, char **argv)
{
    int rank, size, number, has_won = 0;
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Send(&rank, 1, MPI_INT, next, CANDIDATE, MPI_COMM_WORLD);
    do {
        MPI_Recv(&number, 1, MPI_INT, previous, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        if (status.MPI_TAG == CANDIDATE && number == rank) {
            has_won = 1;
            MPI_Send(&rank, 1, MPI_INT, next, ELECTED, MPI_COMM_WORLD);
        } else if (status.MPI_TAG == CANDIDATE &&
                   (BUG == LOWEST_WINS ? number < rank : number > rank)) {
            MPI_Send(&number, 1, MPI_INT, next, CANDIDATE, MPI_COMM_WORLD);
        }
    } while (status.MPI_TAG != ELECTED);
    printf("the leader is %d\n", number);
    if (!has_won)
        MPI_Send(BUG == OWN_NUMBER ? &rank : &number, 1, MPI_INT, next, ELECTED, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
