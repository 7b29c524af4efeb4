/* Event counts and a sequencer (David Reed and Rajendra Kanodia, 1979).
 *
 * Several producers and one consumer share a ring of slots, and the program itself takes no lock. A
 * ticket gives each producer its turn, and two counts say how far each side has come. */
#include <libmutex.h>
#include <stdio.h>

enum { SLOTS = 2, ITEMS_EACH = 3 };

/* ---- The primitives, on one monitor ---- */

static struct {
    int tickets;
    int produced, consumed;
    int slots[SLOTS];
} shared;

static lmx_mutex *monitor;
static lmx_cond *advanced;

/* Gives 0, 1, 2 and so on, each once. */
static int ticket(int *sequencer)
{
    lmx_mutex_lock(monitor);
    int number = (*sequencer)++;
    lmx_mutex_unlock(monitor);
    return number;
}

static void await(const int *count, int value)
{
    lmx_mutex_lock(monitor);
    while (*count < value)
        lmx_cond_wait(advanced);
    lmx_mutex_unlock(monitor);
}

static void advance(int *count)
{
    lmx_mutex_lock(monitor);
    ++*count;
    lmx_cond_broadcast(advanced);
    lmx_mutex_unlock(monitor);
}

/* The paper has shared memory. Here, guarded data stands in for that. */
static int exchange(int *cell, int value)
{
    lmx_mutex_lock(monitor);
    int former = *cell;
    *cell = value;
    lmx_mutex_unlock(monitor);
    return former;
}

/* ---- Their use ---- */

static void produce(int item)
{
    int turn = ticket(&shared.tickets);
    await(&shared.produced, turn);             /* the producers before it have finished */
    await(&shared.consumed, turn - SLOTS + 1); /* its slot is empty */
    exchange(&shared.slots[turn % SLOTS], item);
    advance(&shared.produced);
}

static int consume(int turn)
{
    await(&shared.produced, turn + 1);
    int item = exchange(&shared.slots[turn % SLOTS], 0);
    advance(&shared.consumed);
    return item;
}

int main(int argc, char **argv)
{
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    lmx_mutex_create(MPI_COMM_WORLD, "name=counts", &monitor);
    lmx_mutex_guard(monitor, &shared, sizeof shared);
    lmx_cond_create(monitor, &advanced);

    for (int i = 1; rank > 0 && i <= ITEMS_EACH; i++)
        produce(10 * rank + i);
    for (int turn = 0; rank == 0 && turn < (size - 1) * ITEMS_EACH; turn++)
        printf("ticket %d brought item %d\n", turn, consume(turn));

    lmx_cond_free(&advanced);
    lmx_mutex_free(&monitor);
    MPI_Finalize();
    return 0;
}
