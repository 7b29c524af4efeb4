/* A sequencer: every ticket has its own number, with no gaps. Then each rank reports its costs. */
#include <libmutex.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    int issued = 0;
    lmx_mutex *counter;
    lmx_mutex_create(MPI_COMM_WORLD, "name=counter", &counter);
    lmx_mutex_guard(counter, &issued, sizeof issued);

    for (int i = 0; i < 3; i++) {
        lmx_mutex_lock(counter);
        int ticket = ++issued;
        lmx_mutex_unlock(counter);
        printf("ticket %d goes to rank %d\n", ticket, rank);
    }

    lmx_barrier(MPI_COMM_WORLD);
    printf("rank %d sent %.0f messages, and waited %.0f us an entry\n", rank,
           lmx_mutex_stat(counter, LMX_STAT_MESSAGES_SENT),
           1e6 * lmx_mutex_stat(counter, LMX_STAT_SECONDS_WAITING) /
               lmx_mutex_stat(counter, LMX_STAT_ENTRIES));
    lmx_mutex_free(&counter);
    MPI_Finalize();
    return 0;
}
