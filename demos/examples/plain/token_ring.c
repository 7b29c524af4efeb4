/* A token ring. A second thread passes the token on, and the main thread spins until it is here. */
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { TOKEN = 1, STOP };
enum { NO_BUG, LATE_CLEAR };
enum { ENTRIES = 2 };

#ifndef BUG
#define BUG NO_BUG
#endif

static int rank, size;
static atomic_int wanting, has_token, entries; /* the token counts those of all ranks */

static void rest(int milliseconds)
{
    nanosleep(&(struct timespec){0, milliseconds * 1000000L}, NULL);
}

static void pass_on(int tag, int count)
{
    MPI_Send(&count, 1, MPI_INT, (rank + 1) % size, tag, MPI_COMM_WORLD);
}

static void *receive(void *unused)
{
    for (int count, has_stopped = 0;;) {
        MPI_Status status;
        MPI_Recv(&count, 1, MPI_INT, (rank + size - 1) % size, MPI_ANY_TAG, MPI_COMM_WORLD,
                 &status);
        if (status.MPI_TAG == STOP) {
            if (!has_stopped)
                pass_on(STOP, count);
            return NULL;
        }
        if (wanting) {
            entries = count;
            has_token = 1;
        } else {
            rest(2);
            has_stopped = count == size * ENTRIES;
            pass_on(has_stopped ? STOP : TOKEN, count);
        }
    }
}

int main(int argc, char **argv)
{
    int provided;
    pthread_t receiver;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    pthread_create(&receiver, NULL, receive, NULL);
    if (rank == 0)
        pass_on(TOKEN, 0);
    for (int entry = 0; entry < ENTRIES; entry++) {
        rest(5);
        printf("[%d] asking\n", rank);
        wanting = 1;
        while (!has_token)
            continue;
        printf("[%d] entering\n", rank);
        rest(3);
        printf("[%d] leaving\n", rank);
        /* With LATE_CLEAR, a token that is back very soon is taken, and then forgotten. */
        if (BUG == LATE_CLEAR)
            pass_on(TOKEN, entries + 1);
        wanting = has_token = 0;
        if (BUG != LATE_CLEAR)
            pass_on(TOKEN, entries + 1);
    }
    pthread_join(receiver, NULL);
    MPI_Finalize();
}
