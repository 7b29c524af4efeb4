/* Each rank says hello while it alone holds the mutex. */
#include <libmutex.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    lmx_mutex *mutex;
    lmx_mutex_create(MPI_COMM_WORLD, NULL, &mutex);

    lmx_mutex_lock(mutex);
    printf("hello from rank %d\n", rank);
    lmx_note("said hello");
    lmx_mutex_unlock(mutex);

    lmx_mutex_free(&mutex);
    MPI_Finalize();
    return 0;
}
