/* Ranks pair up, twice each if they can. Whoever is left over notices, and goes home too. */
#include <libmutex.h>
#include <stdio.h>

enum { ROUNDS = 2, NOBODY = -1 };

static struct {
    int active;  /* ranks that have not gone home */
    int waiting; /* for a partner */
    int taken_by;
} hall;

static lmx_mutex *door;
static lmx_cond *changed;

/* With the mutex held. */
static int find_partner(int rank)
{
    while (hall.taken_by != NOBODY) /* the last pair has not cleared the bench */
        lmx_cond_wait(changed);
    if (hall.waiting != NOBODY) {
        hall.taken_by = rank;
        return hall.waiting;
    }
    hall.waiting = rank;
    while (hall.taken_by == NOBODY && hall.active > 1)
        lmx_cond_wait(changed);
    int partner = hall.taken_by;
    hall.waiting = hall.taken_by = NOBODY;
    return partner;
}

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &hall.active);
    hall.waiting = hall.taken_by = NOBODY;

    lmx_mutex_create(MPI_COMM_WORLD, "name=door", &door);
    lmx_mutex_guard(door, &hall, sizeof hall);
    lmx_cond_create(door, &changed);

    for (int round = 1; round <= ROUNDS; round++) {
        lmx_mutex_lock(door);
        int partner = find_partner(rank);
        hall.active -= round == ROUNDS;
        lmx_cond_broadcast(changed);
        lmx_mutex_unlock(door);
        if (partner == NOBODY)
            printf("%d is left over\n", rank);
        else
            printf("%d pairs with %d\n", rank, partner);
    }

    lmx_cond_free(&changed);
    lmx_mutex_free(&door);
    MPI_Finalize();
    return 0;
}
