/* Rank 0 publishes new editions of a price list, and the others read it until they have seen the
 * last. With the algorithm rw-permissions, reading between two editions costs no message. */
#include <libmutex.h>
#include <stdio.h>
#include <time.h>

enum { EDITIONS = 3 };

static void rest(long microseconds)
{
    nanosleep(&(struct timespec){0, 1000 * microseconds}, NULL);
}

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    struct {
        int edition, price;
    } list = {0, 100};
    lmx_rwlock *prices;
    lmx_rwlock_create(MPI_COMM_WORLD, "rw-permissions name=prices", &prices);
    lmx_rwlock_guard(prices, &list, sizeof list);

    for (int edition = 1; rank == 0 && edition <= EDITIONS; edition++) {
        rest(10000);
        lmx_rwlock_wrlock(prices);
        list.edition = edition;
        list.price += 10;
        lmx_rwlock_unlock(prices);
    }
    for (int seen = 0; rank > 0 && seen < EDITIONS; rest(200)) {
        lmx_rwlock_rdlock(prices);
        seen = list.edition;
        if (seen == EDITIONS)
            printf("rank %d finds the price %d, after %g reads and %g messages\n", rank, list.price,
                   lmx_rwlock_stat(prices, LMX_STAT_ENTRIES),
                   lmx_rwlock_stat(prices, LMX_STAT_MESSAGES_SENT));
        lmx_rwlock_unlock(prices);
    }

    lmx_rwlock_free(&prices);
    MPI_Finalize();
    return 0;
}
