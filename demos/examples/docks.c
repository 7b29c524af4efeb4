/* Ships need to know which dock is theirs. Every third ship is long, and needs two at once. */
#include <libmutex.h>
#include <stdio.h>
#include <time.h>

enum { DOCKS = 3, VISITS = 4 };

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    lmx_pool *docks;
    lmx_pool_create(MPI_COMM_WORLD, DOCKS, "name=docks", &docks);

    int needed = rank % 3 == 2 ? 2 : 1, ids[2];
    for (int visit = 0; visit < VISITS; visit++) {
        lmx_pool_take(docks, needed, ids);
        for (int i = 0; i < needed; i++)
            printf("ship %d unloads at dock %d\n", rank, ids[i]);
        nanosleep(&(struct timespec){0, 2000000}, NULL);
        lmx_pool_give(docks, needed, ids);
    }

    lmx_pool_free(&docks);
    MPI_Finalize();
    return 0;
}
