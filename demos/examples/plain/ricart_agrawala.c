/* Ricart and Agrawala's algorithm on plain MPI, in the shape that assignments usually have: a main
 * thread that asks and enters, and a second thread that receives. It does not use libmutex.
 *
 *     mpicc -pthread ricart_agrawala.c -o program
 *     lmx explore -n 4 --enter entering --leave leaving --tags 1=REQUEST,2=ACK,3=DONE -- ./program
 *
 * Its arguments are the number of entries of each rank, where 0 never ends, and a factor for its
 * sleeps. README.md lists the bugs that
 * can be compiled in.
 */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { REQUEST = 1, ACK, DONE };
enum { NO_BUG, TIE, STALE_CLOCK, EARLY_RELEASE, LOST_ACK, TORN_REQUEST, LOST_WAKEUP };

#ifndef BUG
#define BUG NO_BUG
#endif

typedef struct {
    int clock, rank;
} packet;

static pthread_mutex_t state = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t acked = PTHREAD_COND_INITIALIZER;
static int rank, size, lamport, asked_at, wanting, acks, *deferred;
static long slowness;

static void rest(int milliseconds)
{
    long time = milliseconds * slowness;
    nanosleep(&(struct timespec){time / 1000, time % 1000 * 1000000}, NULL);
}

static void send_to(int other, int tag, int clock)
{
    packet out = {clock, rank};
    MPI_Send(&out, sizeof out, MPI_BYTE, other, tag, MPI_COMM_WORLD);
}

static int comes_before(packet theirs)
{
    if (BUG == TIE) /* with equal clocks, each gives way to the other */
        return asked_at < theirs.clock;
    return asked_at < theirs.clock || (asked_at == theirs.clock && rank < theirs.rank);
}

static void *receive(void *unused)
{
    for (int finished = 0; finished < size;) {
        packet in;
        MPI_Status status;
        MPI_Recv(&in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        pthread_mutex_lock(&state);
        if (BUG != STALE_CLOCK && in.clock > lamport)
            lamport = in.clock;
        if (status.MPI_TAG == REQUEST && wanting && comes_before(in))
            deferred[in.rank] = 1;
        else if (status.MPI_TAG == REQUEST)
            send_to(in.rank, ACK, lamport);
        else if (status.MPI_TAG == ACK && ++acks == size - 1)
            pthread_cond_signal(&acked);
        finished += status.MPI_TAG == DONE;
        pthread_mutex_unlock(&state);
    }
    return NULL;
}

static void acquire(void)
{
    pthread_mutex_lock(&state);
    asked_at = ++lamport;
    if (BUG == TORN_REQUEST) { /* a later request that comes in just now is granted */
        pthread_mutex_unlock(&state);
        pthread_mutex_lock(&state);
    }
    wanting = 1;
    acks = 0;
    printf("[%d] asking, with clock %d\n", rank, asked_at);
    for (int other = 0; other < size; other++)
        if (other != rank)
            send_to(other, REQUEST, asked_at);
    while (acks < size - 1) {
        if (BUG == LOST_WAKEUP) { /* the last ACK may come between the test and the wait */
            pthread_mutex_unlock(&state);
            pthread_mutex_lock(&state);
        }
        pthread_cond_wait(&acked, &state);
    }
    pthread_mutex_unlock(&state);
}

static void release(void)
{
    pthread_mutex_lock(&state);
    wanting = 0;
    /* With LOST_ACK, the loop stops one rank short. */
    for (int other = 0; other < size - (BUG == LOST_ACK); other++) {
        if (deferred[other])
            send_to(other, ACK, lamport);
        deferred[other] = 0;
    }
    pthread_mutex_unlock(&state);
}

int main(int argc, char **argv)
{
    int provided;
    pthread_t receiver;
    long entries = argc > 1 ? strtol(argv[1], NULL, 10) : 3;
    slowness = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    deferred = calloc((size_t)size, sizeof *deferred);
    pthread_create(&receiver, NULL, receive, NULL);

    for (long entry = 0; !entries || entry < entries; entry++) {
        rest(1 + 12 * (rank % 8));
        acquire();
        printf("[%d] entering\n", rank);
        if (BUG == EARLY_RELEASE)
            release();
        rest(10);
        printf("[%d] leaving\n", rank);
        release();
    }

    for (int other = 0; other < size; other++)
        send_to(other, DONE, 0);
    pthread_join(receiver, NULL);
    free(deferred);
    MPI_Finalize();
}
