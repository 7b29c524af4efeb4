/* Each ship needs a dock and several mechanics. It takes the dock first, as all do, and sends the
 * mechanics back as their parts of the job end. */
#include <libmutex.h>
#include <stdio.h>
#include <time.h>

enum { DOCKS = 2, MECHANICS = 5, VISITS = 2 };

static void work(void)
{
    nanosleep(&(struct timespec){0, 2000000}, NULL);
}

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    lmx_sem *docks, *mechanics;
    lmx_sem_create(MPI_COMM_WORLD, DOCKS, "raymond-k name=docks", &docks);
    lmx_sem_create(MPI_COMM_WORLD, MECHANICS, "name=mechanics", &mechanics);

    for (int visit = 0; visit < VISITS; visit++) {
        int crew = 2 + (rank + visit) % (MECHANICS - 1);
        lmx_sem_acquire(docks, 1);
        lmx_sem_acquire(mechanics, crew);
        printf("ship %d is repaired by %d mechanics\n", rank, crew);
        work();
        lmx_sem_release(mechanics, crew - 1);
        work();
        lmx_sem_release(mechanics, 1);
        lmx_sem_release(docks, 1);
    }

    lmx_sem_free(&mechanics);
    lmx_sem_free(&docks);
    MPI_Finalize();
    return 0;
}
