/* Locks on ranges: libmutex's, Thakur, Ross and Latham's on one-sided MPI, and fcntl's. */
#include "bench.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HOME = 0, NOBODY = -1, WAKE_TAG = 98, BLOCK = 4096, BLOCKS = 64, WIDEST = 8 };

/* Collective. All ranks have the same file if they are on one node. It has no name any more. */
static int open_common_file(void)
{
    char path[] = P_tmpdir "/lmx-bench-XXXXXX";
    int file = rank == 0 ? mkstemp(path) : -1;
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, WORLD);
    file = rank == 0 ? file : open(path, O_RDWR);
    if (node_count > 1 || file < 0 || ftruncate(file, sizeof(long[BLOCKS])) != 0) {
        fprintf(stderr,
                "lmx-bench: fcntl needs all ranks on one node, and a file in " P_tmpdir "\n");
        MPI_Abort(WORLD, 2);
    }
    MPI_Barrier(WORLD);
    if (rank == 0)
        unlink(path);
    return file;
}

/* ---- fcntl ---- */

static int locked_file;

static void fcntl_open(const char *spec)
{
    locked_file = open_common_file();
}

static void fcntl_close(void)
{
    close(locked_file);
}

static void fcntl_set(int64_t first, int64_t count, bool takes)
{
    fcntl(locked_file, F_SETLKW,
          &(struct flock){.l_type = takes ? F_WRLCK : F_UNLCK, .l_start = first, .l_len = count});
}

/* ---- Thakur, Ross and Latham, "Implementing byte-range locks using MPI one-sided communication"
 * (2005). As published it can deadlock, so a waiter names the rank that is to wake it, as Pervez
 * and others (2006) proposed. ---- */

typedef struct {
    int64_t has_flag, first, past, waker;
} entry;

static MPI_Win window;
static entry *entries;
static long *wakes_sent, wakes_received;

static void trl_open(const char *spec)
{
    entry *own;
    MPI_Win_allocate((MPI_Aint)sizeof *own * size, sizeof *own, MPI_INFO_NULL, WORLD, &own,
                     &window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    for (int other = 0; other < size; other++)
        own[other] = (entry){.waker = NOBODY};
    MPI_Win_unlock(rank, window);
    entries = calloc((size_t)size, sizeof *entries);
    wakes_sent = calloc((size_t)size, sizeof *wakes_sent);
    wakes_received = 0;
}

static void await_wake(void)
{
    MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, WAKE_TAG, WORLD, MPI_STATUS_IGNORE);
    wakes_received++;
}

static void trl_close(void)
{
    MPI_Allreduce(MPI_IN_PLACE, wakes_sent, size, MPI_LONG, MPI_SUM, WORLD);
    while (wakes_received < wakes_sent[rank])
        await_wake();
    MPI_Win_free(&window);
    free(entries);
    free(wakes_sent);
}

/* Writes this rank's entry and reads all others. Returns a rank that is in its way, or NOBODY. */
static int exchange(entry own)
{
    int bytes = sizeof own, before = rank * bytes, after = (size - rank - 1) * bytes,
        rival = NOBODY;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, HOME, 0, window);
    MPI_Put(&own, bytes, MPI_BYTE, HOME, rank, bytes, MPI_BYTE, window);
    if (before)
        MPI_Get(entries, before, MPI_BYTE, HOME, 0, before, MPI_BYTE, window);
    if (after)
        MPI_Get(entries + rank + 1, after, MPI_BYTE, HOME, rank + 1, after, MPI_BYTE, window);
    MPI_Win_unlock(HOME, window);
    for (int other = 0; other < size; other++) {
        const entry *e = &entries[other];
        if (other != rank && !own.has_flag && e->waker == rank) {
            MPI_Send(NULL, 0, MPI_BYTE, other, WAKE_TAG, WORLD);
            wakes_sent[other]++;
        }
        if (e->has_flag && e->first < own.past && own.first < e->past &&
            (own.has_flag || other == own.waker))
            rival = other;
    }
    return rival;
}

static void trl_set(int64_t first, int64_t count, bool takes)
{
    for (int rival; (rival = exchange((entry){takes, first, first + count, NOBODY})) != NOBODY;)
        if (exchange((entry){false, first, first + count, rival}) != NOBODY)
            await_wake();
}

/* ---- As mutexes, for the other measures ---- */

static void fcntl_lock(void)
{
    fcntl_set(0, 1, true);
}

static void fcntl_unlock(void)
{
    fcntl_set(0, 1, false);
}

static void trl_lock(void)
{
    trl_set(0, 1, true);
}

static void trl_unlock(void)
{
    trl_set(0, 1, false);
}

const lock_kind range_peers[] = {
    {"trl", trl_open, trl_close, trl_lock, trl_unlock, plain_wait, .set_range = trl_set},
    {"fcntl", fcntl_open, fcntl_close, fcntl_lock, fcntl_unlock, plain_wait,
     .set_range = fcntl_set},
    {0},
};

/* ---- The workload ---- */

static lmx_ranges *ranges;

static void our_set(int64_t first, int64_t count, bool takes)
{
    (takes ? lmx_ranges_lock : lmx_ranges_unlock)(ranges, (uint64_t)first, (uint64_t)count);
}

/* Each holder counts in the blocks of its range. On one node all share those counts, so an overlap
 * shows as a lost update. */
void measure_ranges(const bench *b, contender *c)
{
    void (*set)(int64_t, int64_t, bool) = c->kind == &ours ? our_set : c->kind->set_range;
    long own_counts[BLOCKS] = {0}, *counts = own_counts, lost = 0;
    if (node_count == 1) {
        int file = open_common_file();
        counts = mmap(NULL, sizeof own_counts, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        close(file);
    }
    if (c->kind == &ours)
        lmx_ranges_create(WORLD, spec_for(LMX_RANGES, c).text, &ranges);
    else
        c->kind->open("");
    for (figure keys = RANDOM_KEYS; keys <= OVERLAPPING_RANGES; keys++) {
        double start = start_together(c);
        for (long i = 0; i < operations(b); i++) {
            int64_t blocks = keys == RANDOM_KEYS ? 0 : 1 + lrand48() % WIDEST,
                    block = lrand48() % (BLOCKS - WIDEST),
                    first = blocks ? block * BLOCK : lrand48() << 31 | lrand48(),
                    count = blocks ? blocks * BLOCK : 1;
            set(first, count, true);
            for (; blocks--; lost++)
                counts[block + blocks]++;
            set(first, count, false);
        }
        record_rate(c, keys, operations(b), start);
    }
    for (int block = 0; block < BLOCKS && (rank == 0 || counts == own_counts); block++)
        lost -= counts[block];
    if (c->kind == &ours)
        lmx_ranges_free(&ranges);
    else
        c->kind->close();
    c->found.overlaps += labs((long)sum((double)lost));
    if (counts != own_counts)
        munmap(counts, sizeof own_counts);
}
