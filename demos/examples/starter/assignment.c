/* A start for an assignment: two rooms, and a logbook that all the ranks share. */
#include <libmutex.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    /* Every rank creates the same locks, in the same order. */
    int visits = 0;
    lmx_sem *rooms;
    lmx_mutex *logbook;
    lmx_sem_create(MPI_COMM_WORLD, 2, "name=rooms", &rooms);
    lmx_mutex_create(MPI_COMM_WORLD, "name=logbook", &logbook);
    lmx_mutex_guard(logbook, &visits, sizeof visits);

    lmx_sem_acquire(rooms, 1);
    lmx_note("has a room");
    lmx_mutex_lock(logbook);
    printf("rank %d is visitor %d\n", rank, ++visits);
    lmx_mutex_unlock(logbook);
    lmx_sem_release(rooms, 1);

    lmx_mutex_free(&logbook);
    lmx_sem_free(&rooms);
    MPI_Finalize();
    return 0;
}
