/* Dining philosophers: a mutex for each fork. All take the lower fork first, so no circle of
 * waiting can form. Run it with the argument "greedy" to see one. */
#include <libmutex.h>
#include <stdio.h>
#include <time.h>

enum { MEALS = 3 };

int main(int argc, char **argv)
{
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int greedy = argc > 1, places = size > 1 ? size : 2;

    lmx_mutex *forks[places];
    int uses[places];
    for (int i = 0; i < places; i++) {
        char spec[32];
        snprintf(spec, sizeof spec, "name=fork%d", i);
        uses[i] = 0;
        lmx_mutex_create(MPI_COMM_WORLD, spec, &forks[i]);
        lmx_mutex_guard(forks[i], &uses[i], sizeof uses[i]);
    }

    int left = rank, right = (rank + 1) % places;
    int first = greedy || left < right ? left : right, second = left + right - first;
    for (int meal = 1; meal <= MEALS; meal++) {
        lmx_mutex_lock(forks[first]);
        if (greedy)
            lmx_barrier(MPI_COMM_WORLD); /* the worst timing */
        lmx_mutex_lock(forks[second]);
        printf("philosopher %d eats: use %d of fork %d, use %d of fork %d\n", rank, ++uses[left],
               left, ++uses[right], right);
        nanosleep(&(struct timespec){0, 1000000}, NULL);
        lmx_mutex_unlock(forks[second]);
        lmx_mutex_unlock(forks[first]);
    }

    for (int i = 0; i < places; i++)
        lmx_mutex_free(&forks[i]);
    MPI_Finalize();
    return 0;
}
