/* For `lmx record`: the ways in which programs print, wait and end. */
#include "plain.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>

static int is(const char *word)
{
    return arguments[0] && strcmp(arguments[0], word) == 0;
}

static void compute(double seconds)
{
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        continue;
}

static void wait_in_vain(long microseconds)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_nsec += 1000 * microseconds;
    end = (struct timespec){end.tv_sec + end.tv_nsec / 1000000000, end.tv_nsec % 1000000000};
    pthread_mutex_lock(&mutex);
    pthread_cond_timedwait(&never, &mutex, &end);
    pthread_mutex_unlock(&mutex);
}

/* Rank 0 lets rank 1 in, and only then prints that it leaves. */
static void late_line(void)
{
    if (rank == 1) {
        receive_empty(0, 0);
        section();
        return;
    }
    printf("entering\n");
    nap(1000);
    send_empty(1, 0);
    printf("sent the release\n");
    if (is("sleeps"))
        nap(1);
    if (is("computes"))
        compute(0.03);
    if (is("polls"))
        poll(NULL, 0, 30);
    if (is("waits"))
        wait_in_vain(30000);
    if (is("calls"))
        CHECK_EQUAL(system("sleep 0.03"), 0); /* NOLINT(cert-env33-c) */
    printf("leaving\n");
}

/* Takes its lines from its arguments: "1:text" is printed by rank 1, and "-" is a barrier. */
static void script(void)
{
    EACH_SPEC (line) {
        if (line[0] == '-')
            MPI_Barrier(WORLD);
        else if (line[0] - '0' == rank)
            puts(line + 2);
    }
}

static void *serve(void *unused)
{
    for (;;) {
        MPI_Status status;
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        if (status.MPI_TAG == 1)
            send_empty(status.MPI_SOURCE, 2);
    }
    return NULL;
}

/* The receiving thread is never stopped, and the main thread calls MPI beside it. */
static void careless_threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, serve, NULL);
    for (int i = 0; i < 2000; i++) {
        send_empty(1 - rank, 1);
        if (i % 500 == 0) {
            nap(20000);
            MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, WORLD);
        }
    }
}

/* Each rank has a section, and then asks and waits in the given way for two answers. One comes. */
static void still(void)
{
    MPI_Request answers[2], other;
    int done;
    for (int turn = 0; turn < size; turn++, MPI_Barrier(WORLD))
        if (turn == rank)
            section();
    nap(2000);
    printf("asking\n");
    send_empty(1 - rank, 7);
    if (is("tests")) {
        MPI_Irecv(NULL, 0, MPI_INT, 1 - rank, 7, WORLD, &answers[0]);
        MPI_Irecv(NULL, 0, MPI_INT, 1 - rank, 2, WORLD, &answers[1]);
        MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &other);
    }
    for (;;) {
        if (is("dozes"))
            poll(NULL, 0, 1);
        if (is("polls") || is("finds"))
            MPI_Iprobe(1 - rank, is("finds") ? MPI_ANY_TAG : 2, WORLD, &done, MPI_STATUS_IGNORE);
        if (is("tests")) {
            MPI_Testall(2, answers, &done, (MPI_Status[2]){{0}});
            MPI_Test(&other, &done, MPI_STATUS_IGNORE);
        }
    }
}

/* There is no lock, and nobody leaves. */
static void all_inside(void)
{
    printf("entering\n");
    MPI_Barrier(WORLD);
    for (;;)
        pause();
}

/* The token goes to and fro between ranks 0 and 1. */
static void starves(void)
{
    for (int has_token = rank == 0;; has_token = 0) {
        printf("asking\n");
        if (!has_token)
            receive_empty(MPI_ANY_SOURCE, 0);
        section();
        send_empty(1 - rank, 0);
    }
}

/* Rank 0 is inside for ever, and the others wait for it. */
static void long_section(void)
{
    rank ? send_empty(0, 1) : receive_empty(1, 1);
    if (rank == 1)
        receive_empty(0, 2);
    printf("entering\n");
    if (is("blocks"))
        receive_empty(1, 3);
    for (;; nap(100000))
        printf("working\n");
}

static void mismatch(void)
{
    if (rank == 0)
        send_empty(1, 1);
    if (rank == 1)
        receive_empty(0, 2);
    if (rank == 2)
        MPI_Ssend(NULL, 0, MPI_INT, 0, 3, WORLD);
    MPI_Barrier(WORLD);
}

static void dies(void)
{
    for (int i = 0; i < 1000; i++)
        rank ? receive_empty(0, 1) : send_empty(1, 1);
    if (rank == 0)
        receive_empty(1, 2);
    printf("last words");
    if (is("crash"))
        *(volatile int *)NULL = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
    if (is("abort"))
        MPI_Abort(WORLD, 7);
    raise(SIGKILL);
}

static void floods(void)
{
    static char line[1 << 20];
    memset(line, 'x', sizeof line - 1);
    CHECK(freopen("/dev/null", "w", stdout), "cannot close the output");
    for (int i = 0; i < 300; i++)
        puts(line);
}

/* A lock of libmutex orders the first two sections, and a plain message follows. */
static void with_library(void)
{
    lmx_mutex *mutex = new_mutex(WORLD, "ricart-agrawala name=printer");
    lmx_mutex_lock(mutex);
    section();
    lmx_mutex_unlock(mutex);
    if (is("deadlock") && rank == 0)
        lmx_mutex_lock(mutex);
    lmx_barrier(WORLD);
    if (is("deadlock") && rank == 1)
        lmx_mutex_lock(mutex);
    rank ? send_empty(0, 1) : receive_empty(1, 1);
    lmx_note("noted");
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        CASE(late_line),  CASE(script),  CASE(careless_threads), CASE(still),
        CASE(all_inside), CASE(starves), CASE(long_section),     CASE(mismatch),
        CASE(dies),       CASE(floods),  CASE(with_library),     {0}};
    return run_case(argc, argv, cases);
}
