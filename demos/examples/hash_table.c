/* A hash table that all ranks share, with a lock for each bucket. It counts dice throws.
 * A bucket travels with its lock, so ranks that use different buckets never wait for each other. */
#include <libmutex.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUCKETS = 4, SLOTS = 8, THROWS = 100 };

static struct {
    int key, count; /* a count of 0 is an empty slot */
} table[BUCKETS][SLOTS];
static lmx_mutex *locks[BUCKETS];

/* Returns the key's count. */
static int add(int key, int amount)
{
    int bucket = key % BUCKETS, slot = 0;
    lmx_mutex_lock(locks[bucket]);
    while (table[bucket][slot].count && table[bucket][slot].key != key)
        slot++; /* there are few enough keys for a bucket never to fill */
    table[bucket][slot].key = key;
    int count = table[bucket][slot].count += amount;
    lmx_mutex_unlock(locks[bucket]);
    return count;
}

int main(int argc, char **argv)
{
    int provided, rank, total = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    lmx_mutex_create_many(MPI_COMM_WORLD, BUCKETS, "name=bucket", locks);
    for (int i = 0; i < BUCKETS; i++)
        lmx_mutex_guard(locks[i], table[i], sizeof table[i]);

    srand48(rank);
    for (int i = 0; i < THROWS; i++)
        add((int)(2 + lrand48() % 6 + lrand48() % 6), 1);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int key = 2; rank == 0 && key <= 12; key++) {
        int count = add(key, 0);
        printf("%2d came up %d times; %d so far\n", key, count, total += count);
    }

    lmx_mutex_free_many(BUCKETS, locks);
    MPI_Finalize();
    return 0;
}
