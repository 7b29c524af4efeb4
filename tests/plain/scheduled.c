/* For `lmx explore`: the ways in which programs use threads, time and files, and go wrong. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for gettid */
#include "plain.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>

static int is(const char *word)
{
    return arguments[0] && strcmp(arguments[0], word) == 0;
}

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static atomic_int flag;
static int counter;

static void *cooperate(void *unused)
{
    for (int i = 0; i < 3; i++) {
        pthread_rwlock_wrlock(&shared);
        int seen = counter;
        nap(100);
        counter = seen + 1;
        pthread_rwlock_unlock(&shared);
        pthread_barrier_wait(&barrier);
        CHECK_EQUAL(counter, 3 * (i + 1));
        pthread_barrier_wait(&barrier);
    }
    sem_post(&semaphore);
    return NULL;
}

static void *receive_for_ever(void *unused)
{
    for (;;)
        receive_empty(MPI_ANY_SOURCE, 9);
    return NULL;
}

static void primitives(void)
{
    pthread_t workers[3], receiver;
    void *result;
    pthread_barrier_init(&barrier, NULL, 3);
    sem_init(&semaphore, 0, 0);
    pthread_create(&receiver, NULL, receive_for_ever, NULL);
    for (int i = 0; i < 3; i++)
        pthread_create(&workers[i], NULL, cooperate, NULL);
    for (int i = 0; i < 3; i++)
        sem_wait(&semaphore);
    for (int i = 0; i < 3; i++)
        pthread_join(workers[i], NULL);
    CHECK_EQUAL(counter, 9);
    pthread_cancel(receiver);
    pthread_join(receiver, &result);
    CHECK(result == PTHREAD_CANCELED, "it was not cancelled");
}

static void *lock_backwards(void *unused)
{
    pthread_mutex_lock(&second);
    pthread_mutex_lock(&first);
    pthread_mutex_unlock(&first);
    pthread_mutex_unlock(&second);
    return NULL;
}

static void lock_order(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, lock_backwards, NULL);
    nap(5000);
    pthread_mutex_lock(&first);
    pthread_mutex_lock(&second);
    pthread_mutex_unlock(&second);
    pthread_mutex_unlock(&first);
    pthread_join(thread, NULL);
}

static void *await_token(void *unused)
{
    receive_empty(0, 0);
    flag = !is("never");
    return NULL;
}

/* Rank 1's main thread waits in the given way for its other thread to get the token. */
static void waits(void)
{
    pthread_t thread = {0};
    if (rank == 1)
        pthread_create(&thread, NULL, await_token, NULL);
    for (volatile long rounds = 0; rank == 1 && !flag;) {
        if (is("counts"))
            rounds++;
        if (is("dozes"))
            nap(10);
        if (is("locks"))
            pthread_mutex_lock(&first), pthread_mutex_unlock(&first);
    }
    section();
    rank ? (void)pthread_join(thread, NULL) : send_empty(1, 0);
}

/* Each takes long, and none is a hang. */
static void takes_long(void)
{
    int found;
    double start = MPI_Wtime();
    if (rank == 1)
        receive_empty(0, 0);
    for (int i = 0; rank == 0 && i < 100000; i++)
        MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
    for (int i = 0; rank == 0 && i < 3000; i++)
        nap(1000);
    CHECK(MPI_Wtime() - start >= 3 || rank, "the sleeps were cut short");
    for (start = MPI_Wtime(); rank == 0 && MPI_Wtime() - start < 600;)
        continue;
    sleep(3600);
    for (volatile int i = 0; rank == 0 && i < 3000000; i++)
        continue;
    if (rank == 0)
        send_empty(1, 0);
}

/* Rank 1 waits for the token for only so long, by its own count or by the clock. */
static void impatient(void)
{
    int found = 0;
    double start = MPI_Wtime();
    for (int i = 0; rank == 1 && !found && (is("counts") ? i < 500 : MPI_Wtime() - start < 0.5);
         i++) {
        MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
        if (is("counts"))
            nap(1000);
    }
    section();
    rank ? receive_empty(0, 0) : send_empty(1, 0);
}

/* A token ring whose ranks print while they wait. In its second round, rank 1 gives the token a
 * wrong tag, keeps it, stays inside, or only rests for long. */
static void chatters(void)
{
    for (int round = 0;; round++) {
        int has_token = !rank && !round, is_odd = rank == 1 && round == 1;
        printf("asking\n");
        while (!has_token && !is("keeps")) {
            MPI_Iprobe(1 - rank, 0, WORLD, &has_token, MPI_STATUS_IGNORE);
            if (!has_token)
                printf("still asking\n"), nap(10000);
        }
        if (rank || round)
            receive_empty(1 - rank, 0);
        printf("entering\n");
        while (is_odd && is("stays"))
            printf("working\n");
        printf("leaving\n");
        for (int i = 0; is_odd && (is("keeps") || (is("rests") && i < 2000)); i++)
            printf("resting\n"), nap(10000);
        send_empty(1 - rank, is_odd && is("loses"));
        if (round == 2)
            break;
    }
    if (rank == 0)
        receive_empty(1, 0);
}

/* After a second, all ranks ask at once, and each talks to all before any of them enters. */
static void crowds(void)
{
    for (int round = 0; round < 2; round++) {
        printf("asking\n");
        for (int talk = 0; round && talk < 3; talk++, nap(100000)) {
            for (int other = 0; other < size; other++)
                send_empty(other, 0);
            for (int other = 0; other < size; other++)
                receive_empty(other, 0);
        }
        nap(round ? 0 : 1000000);
        if (rank)
            receive_empty(rank - 1, 1);
        section();
        if (rank + 1 < size)
            send_empty(rank + 1, 1);
        MPI_Barrier(WORLD);
    }
}

/* Two ranks that talk for ever, and take many messages to agree on a leader. */
static void elects(void)
{
    printf("the leader is %d\n", rank);
    for (int round = 0;; round++) {
        if (round == 1500 && !is("never"))
            printf("the leader is 1\n");
        MPI_Sendrecv_replace(NULL, 0, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

/* Takes so many resources, two at a time. Rank 1 takes only the first, without asking rank 0. */
static void hoards(void)
{
    for (int i = 0; i < (rank ? 2 : is("more") ? 10004 : 10000); i += 2)
        printf("takes %d\ntakes %d\nfrees %d\nfrees %d\n", i, i + 1, i, i + 1);
}

/* The ranks take turns for a fixed time. If they are hasty, even a short delay uses it up. */
static void timed(void)
{
    double start = MPI_Wtime();
    for (int goes_on = 1; goes_on;) {
        for (int turn = 0; turn < size; turn++, MPI_Barrier(WORLD))
            if (turn == rank)
                section();
        goes_on = MPI_Wtime() - start < (is("hasty") ? 0.003 : 0.1);
        MPI_Bcast(&goes_on, 1, MPI_INT, 0, WORLD);
    }
}

static void chance(void)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    srand((unsigned)(time(NULL) + getpid())); /* NOLINT(cert-msc32-c,cert-msc51-cpp) */
    printf("drew %d at %ld, near %p\n", rand(), (long)now.tv_usec,
           (void *)&now); /* NOLINT(cert-msc30-c,cert-msc50-cpp) */
}

static void *tell_ids(void *is_main)
{
    CHECK_EQUAL(syscall(SYS_gettid), gettid());
    CHECK_EQUAL(syscall(SYS_getpid), getpid());
    CHECK_EQUAL(gettid() == getpid(), is_main != NULL);
    printf("id %d under %d\n", gettid(), getppid());
    return NULL;
}

static void ids(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, tell_ids, NULL);
    pthread_join(thread, NULL);
    tell_ids(&thread);
}

/* The ranks add their input to a count in a file, in turn. */
static void files(void)
{
    char line[32] = "0";
    if (rank > 0)
        receive_empty(rank - 1, 0);
    long added = rank ? 1 : strtol(fgets(line, sizeof line, stdin) ? line : "0", NULL, 10);
    FILE *file = fopen("count.txt", "r+");
    CHECK(file && fgets(line, sizeof line, file), "cannot read the count");
    rewind(file);
    fprintf(file, "%ld\n", strtol(line, NULL, 10) + added);
    fclose(file);
    printf("count %ld\n", strtol(line, NULL, 10) + added);
    CHECK((access("new.txt", F_OK) == 0) == (rank > 0), "a run sees the file of another");
    fclose(fopen("draft.txt", "w"));
    CHECK_EQUAL(rename("draft.txt", "new.txt"), 0);
    if (rank + 1 < size)
        send_empty(rank + 1, 0);
    else
        CHECK_EQUAL(remove("count.txt"), 0);
}

/* Makes a folder with two things in it. Then it may try a call that is not modelled. */
static void folders(void)
{
    char folder[] = "logs/XXXXXX", file[] = "logs/XXXXXX";
    struct dirent **entries;
    int count = 0;
    CHECK_EQUAL(mkdir("logs", 0777), 0);
    CHECK(mkdtemp(folder) && mkstemp(file) >= 0, "cannot make them");
    DIR *logs = opendir("logs");
    CHECK(logs, "cannot list them");
    for (const struct dirent *entry; (entry = readdir(logs));)
        count += entry->d_name[0] != '.';
    CHECK_EQUAL(count, 2);
    CHECK_EQUAL(unlinkat(dirfd(logs), folder + strlen("logs/"), AT_REMOVEDIR), 0);
    closedir(logs);
    CHECK_EQUAL(rmdir("empty"), 0);
    if (is("symlinkat"))
        CHECK_EQUAL(symlinkat("count.txt", AT_FDCWD, "link"), 0);
    if (is("fchmod"))
        CHECK_EQUAL(fchmod(open("count.txt", O_RDONLY), 0), 0);
    if (is("syscall"))
        CHECK_EQUAL(syscall(SYS_mkdirat, AT_FDCWD, "raw", 0777), 0);
    if (is("scandir"))
        CHECK_EQUAL(scandir("logs", &entries, NULL, NULL), 3);
    if (is("chdir"))
        CHECK_EQUAL(chdir("logs"), 0);
}

static void goes_wrong(void)
{
    int values[2] = {0}, ends[2];
    if (is("small"))
        rank ? MPI_Recv(values, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE)
             : MPI_Send(values, 2, MPI_INT, 1, 0, WORLD);
    if (is("root") || is("count"))
        MPI_Bcast(values, is("count") ? 1 + rank : 1, MPI_INT, is("root") ? rank : 0, WORLD);
    if (is("alone") && rank)
        MPI_Barrier(WORLD);
    if (is("rank"))
        send_empty(size, 0);
    if (is("exit") && rank)
        exit(0);
    if (is("system"))
        CHECK_EQUAL(system("true"), 0); /* NOLINT(cert-env33-c) */
    if (is("pipe") && pipe(ends) == 0)
        CHECK_EQUAL(read(ends[0], values, 1), 1);
    if (is("hungry") || is("greedy")) {
        volatile char *block = malloc(1 << 30);
        if (!block && is("greedy"))
            printf("no memory\n"), errno = 0, exit(1);
        *block = 0; /* NOLINT(clang-analyzer-core.NullDereference): as students do */
        free((char *)block);
    }
    while (is("floods"))
        printf("%4000d", 0);
    for (volatile unsigned i = 0; is("computes"); i++)
        while (i++ != 0)
            continue;
}

static void swaps(void)
{
    static int values[1 << 15];
    int count = is("large") ? 1 << 15 : 1;
    MPI_Send(values, count, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Recv(values, count, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(primitives),
                                      CASE(lock_order),
                                      CASE(waits),
                                      CASE(takes_long),
                                      CASE(impatient),
                                      CASE(chance),
                                      CASE(files),
                                      CASE(folders),
                                      CASE(goes_wrong),
                                      CASE(swaps),
                                      CASE(chatters),
                                      CASE(timed),
                                      CASE(ids),
                                      CASE(crowds),
                                      CASE(hoards),
                                      CASE(elects),
                                      {0}};
    return run_case(argc, argv, cases);
}
