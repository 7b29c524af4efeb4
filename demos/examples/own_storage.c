/* A lock orders the ranks, and nothing more. A write to storage of your own may still be in a
 * buffer, or on the network, when you unlock. So complete it first, or the next holder reads the
 * old value.
 */
#include <libmutex.h>
#include <stdio.h>

/* A counter in rank 0's window. */
static int add_one(MPI_Win window)
{
    int count;
    MPI_Get(&count, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush(0, window); /* only now has `count` arrived */
    count++;
    MPI_Put(&count, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush(0, window); /* only now can the next holder see it */
    return count;
}

int main(int argc, char **argv)
{
    int provided, rank, *counter;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    MPI_Win window;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &window);
    MPI_Win_lock_all(0, window);
    *counter = 0;
    MPI_Win_sync(window);
    FILE *log = fopen("visits.txt", "a");
    if (!log) {
        perror("visits.txt");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Barrier(MPI_COMM_WORLD);

    lmx_mutex *mutex;
    lmx_mutex_create(MPI_COMM_WORLD, "name=visits", &mutex);
    for (int turn = 0; turn < 3; turn++) {
        lmx_mutex_lock(mutex);
        fprintf(log, "visit %d is by rank %d\n", add_one(window), rank);
        fflush(log); /* across nodes, fsync too */
        lmx_mutex_unlock(mutex);
    }
    lmx_mutex_free(&mutex);

    if (rank == 0)
        puts("visits.txt has the visits, in order");
    fclose(log);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
