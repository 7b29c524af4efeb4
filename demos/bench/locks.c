/* The locks under test. Every peer has its home on rank 0. */
#include "bench.h"

#ifdef LMX_HAS_ARMCI
#include <armci.h>
#endif

enum { HOME = 0, NOBODY = -1, UNUSED_TAG = 99 };

/* ---- libmutex ---- */

static lmx_mutex *mutex;
static int64_t guarded[8];

static void our_open(const char *spec)
{
    lmx_mutex_create(WORLD, spec, &mutex);
}

static void our_close(void)
{
    lmx_mutex_free(&mutex);
}

static void our_lock(void)
{
    lmx_mutex_lock(mutex);
}

static void our_unlock(void)
{
    guarded[0]++;
    lmx_mutex_unlock(mutex);
}

void ours_guard(void)
{
    lmx_mutex_guard(mutex, guarded, sizeof guarded);
}

static void our_wait(MPI_Request *request)
{
    lmx_wait(request, MPI_STATUS_IGNORE);
}

static double our_messages(void)
{
    return lmx_mutex_stat(mutex, LMX_STAT_MESSAGES_SENT);
}

const lock_kind ours = {"libmutex", our_open, our_close,   our_lock,
                        our_unlock, our_wait, our_messages};

/* ---- MPI_Win_lock ---- */

static MPI_Win window;
static volatile unsigned *words;

void plain_wait(MPI_Request *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static void window_open(const char *spec)
{
    void *base;
    MPI_Win_allocate(128, sizeof(int), MPI_INFO_NULL, WORLD, &base, &window);
    words = base;
}

static void window_close(void)
{
    MPI_Win_free(&window);
}

/* MPI_Win_lock may be lazy: only a completed access proves that it is held. */
static void window_lock(void)
{
    int word;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, HOME, 0, window);
    MPI_Get(&word, 1, MPI_INT, HOME, 0, 1, MPI_INT, window);
    MPI_Win_flush(HOME, window);
}

static void window_unlock(void)
{
    MPI_Win_unlock(HOME, window);
}

/* ---- The MCS queue lock, on one-sided MPI ----
 * NEXT and GRANT are only ever added to, and their owner reads the increase: resetting them with a
 * plain store would race with a remote update. */

enum { NEXT, GRANT, TAIL };
static unsigned seen[2];

static void mcs_open(const char *spec)
{
    window_open(spec);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    words[NEXT] = words[GRANT] = seen[NEXT] = seen[GRANT] = 0;
    words[TAIL] = (unsigned)NOBODY;
    MPI_Win_sync(window);
}

static void mcs_close(void)
{
    MPI_Win_unlock_all(window);
    window_close();
}

static void mcs_post(int target, int word, unsigned value)
{
    MPI_Accumulate(&value, 1, MPI_UNSIGNED, target, word, 1, MPI_UNSIGNED, MPI_SUM, window);
    MPI_Win_flush(target, window);
}

static unsigned mcs_peek(int word)
{
    MPI_Win_sync(window);
    return words[word] - seen[word];
}

static unsigned mcs_take(int word)
{
    unsigned value;
    for (int ignored; !(value = mcs_peek(word));) /* lets MPI progress, and yield */
        MPI_Iprobe(MPI_ANY_SOURCE, UNUSED_TAG, WORLD, &ignored, MPI_STATUS_IGNORE);
    seen[word] += value;
    return value;
}

static void mcs_lock(void)
{
    int before;
    MPI_Fetch_and_op(&rank, &before, MPI_INT, HOME, TAIL, MPI_REPLACE, window);
    MPI_Win_flush(HOME, window);
    if (before == NOBODY)
        return;
    mcs_post(before, NEXT, (unsigned)rank + 1);
    mcs_take(GRANT);
}

static void mcs_unlock(void)
{
    if (!mcs_peek(NEXT)) {
        int nobody = NOBODY, tail;
        MPI_Compare_and_swap(&nobody, &rank, &tail, MPI_INT, HOME, TAIL, window);
        MPI_Win_flush(HOME, window);
        if (tail == rank)
            return;
    }
    mcs_post((int)mcs_take(NEXT) - 1, GRANT, 1);
}

/* ---- ARMCI-MPI's mutexes ---- */

#ifdef LMX_HAS_ARMCI
static void armci_open(const char *spec)
{
    if (!ARMCI_Initialized())
        ARMCI_Init();
    ARMCI_Create_mutexes(1);
}

static void armci_close(void)
{
    ARMCI_Destroy_mutexes();
}

static void armci_lock(void)
{
    ARMCI_Lock(0, HOME);
}

static void armci_unlock(void)
{
    ARMCI_Unlock(0, HOME);
}
#endif

void peers_finish(void)
{
#ifdef LMX_HAS_ARMCI
    if (ARMCI_Initialized())
        ARMCI_Finalize();
#endif
}

const lock_kind peers[] = {
    {"winlock", window_open, window_close, window_lock, window_unlock, plain_wait},
    {"mcs", mcs_open, mcs_close, mcs_lock, mcs_unlock, plain_wait},
#ifdef LMX_HAS_ARMCI
    {"armci", armci_open, armci_close, armci_lock, armci_unlock, plain_wait},
#endif
    {0},
};

const lock_kind *const window_locks = &peers[0];

/* ---- None, to show that the referee notices ---- */

static void ignore_spec(const char *spec) {}

static void do_nothing(void) {}

const lock_kind no_lock = {"none", ignore_spec, do_nothing, do_nothing, do_nothing, plain_wait};
