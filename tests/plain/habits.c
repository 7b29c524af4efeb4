/* For `lmx record`: the ways in which programs print, wait and end. */
#include "plain.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

static int is(const char *word)
{
    return arguments[0] && strcmp(arguments[0], word) == 0;
}

static void compute(double seconds)
{
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        continue;
}

static atomic_int released;

static void *answer_when_released(void *unused)
{
    while (!released)
        nap(100);
    send_empty(1, 0);
    released = 2;
    return NULL;
}

/* Rank 0 lets rank 1 in, and only then prints that it leaves. */
static void late_line(void)
{
    pthread_t thread = {0};
    if (rank == 1) {
        receive_empty(0, 0);
        section();
        return;
    }
    if (is("other-thread"))
        pthread_create(&thread, NULL, answer_when_released, NULL);
    printf("entering\n");
    nap(1000);
    released = 1;
    if (is("other-thread"))
        pthread_join(thread, NULL);
    else
        send_empty(1, 0);
    printf("sent the release\n");
    if (is("sleeps"))
        nap(5000);
    if (is("computes"))
        compute(0.03);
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
            MPI_Barrier(WORLD);
        }
    }
}

/* Each rank has a section, and then stands still in the given way beside a receiving thread. */
static void still(void)
{
    pthread_t thread;
    int found = 0;
    for (int turn = 0; turn < size; turn++, MPI_Barrier(WORLD))
        if (turn == rank)
            section();
    if (!is("polls"))
        pthread_create(&thread, NULL, serve, NULL);
    nap(2000);
    if (!is("idles")) {
        printf("asking\n");
        send_empty(1 - rank, 7);
    }
    for (;;) {
        if (is("sleeps"))
            sleep(1000);
        if (is("dozes") || is("idles"))
            nap(1000);
        if (is("polls"))
            MPI_Iprobe(1 - rank, 2, WORLD, &found, MPI_STATUS_IGNORE);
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
    static const test_case cases[] = {CASE(late_line),
                                      CASE(script),
                                      CASE(careless_threads),
                                      CASE(still),
                                      CASE(long_section),
                                      CASE(mismatch),
                                      CASE(dies),
                                      CASE(floods),
                                      CASE(with_library),
                                      {0}};
    return run_case(argc, argv, cases);
}
