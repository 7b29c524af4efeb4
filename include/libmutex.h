/* libmutex: distributed locks on MPI.
 *
 *     lmx_mutex *mutex;
 *     lmx_mutex_create(MPI_COMM_WORLD, NULL, &mutex);
 *     lmx_mutex_lock(mutex);
 *     ... one rank at a time ...
 *     lmx_mutex_unlock(mutex);
 *     lmx_mutex_free(&mutex);
 *
 * Collective calls. A call marked "collective" is made by every rank of the communicator, in the
 * same order, and from one thread at a time. While it waits, the rank's other locks keep working.
 *
 * Ways. A lock that names no algorithm picks how it works. On one node it uses shared memory.
 * Between nodes it uses messages under MPI_THREAD_MULTIPLE, and otherwise one-sided MPI. A lock
 * that names an algorithm, or has survive=yes, always uses messages. Those need
 * MPI_THREAD_MULTIPLE, for a helper thread that answers while the rank computes or waits in MPI.
 * With progress=manual there is no helper, and a rank answers only while it is inside a call to
 * this library. docs/ways.md has the details.
 *
 * Errors. Functions that return int give LMX_OK or a code below. As in MPI, an error goes to the
 * error handler of the lock's communicator, or for a bad handle to that of MPI_COMM_WORLD. The
 * default handler prints one line and aborts the job. With MPI_ERRORS_RETURN, or a handler of your
 * own that returns, the call returns the code, and the lock is as it was before. There are two
 * exceptions, after which the communicator's locks are of no further use: MPI itself has failed, or
 * a message has not fitted in memory.
 *
 * Threads. Any thread may take and release a lock in shared memory, and use its conditions. For
 * anything else, a thread other than the main one needs at least MPI_THREAD_SERIALIZED.
 *
 * A lock belongs to the thread that took it. If that thread ends while it holds the lock, an error
 * names the lock. If the job then goes on, the lock is released as by lmx_free_async.
 * pthread_cancel takes effect only while a thread waits for a lock or on a condition, and the
 * thread's request is then withdrawn. In a forked child, every call on a lock fails with
 * LMX_ERR_HANDLE, which by default ends the child alone.
 *
 * Trying. Each kind of lock has a call with `try` in its name, which gives LMX_BUSY rather than
 * wait for a holder. It may wait for messages. It never overtakes a request that is waiting, so a
 * reader is turned away while a writer waits.
 *
 * What a lock protects. It orders the ranks, and carries its guarded data. It does not complete the
 * program's own MPI_Put, or flush its files: call MPI_Win_flush or fflush before you
 * unlock, as the example own_storage.c does.
 *
 * Environment. Open MPI passes a variable to other hosts only if asked: `mpirun -x LMX_TRACE`.
 *
 *     LMX_ALGORITHM=SPEC   the algorithm or way of each mutex whose spec names none
 *     LMX_PROGRESS=manual  progress=manual for each lock whose spec does not set it
 *     LMX_TRACE=DIR        writes a timeline for `lmx show DIR`; with -, prints events on stderr
 *     LMX_STALL=5          a rank that has waited 5 s (at least 0.01) says which lock it waits for,
 *                          who holds that lock, and what it holds itself
 *     LMX_REPORT=FILE      saves, at MPI_Finalize, what each lock has cost; with -, prints it
 *     LMX_WAIT=block       for simulators such as SMPI: without MPI_THREAD_MULTIPLE, a rank waits
 *                          in MPI_Waitany and does not poll, and LMX_STALL stays silent
 *
 * Deaths. With survive=yes in its spec, a lock goes on when ranks are killed. Only a lock on ranges
 * cannot. This needs Open MPI 5 and `mpirun --with-ft ulfm`. Every call that takes such a lock may
 * give LMX_OWNER_DIED or LMX_DATA_LOST in place of LMX_OK. docs/survive.md says what is promised.
 *
 * Limits. A rank has at most 1,048,576 locks and conditions. At most 1,024 threads, and 64 more for
 * each rank, wait on the conditions of one mutex.
 */
#ifndef LIBMUTEX_H
#define LIBMUTEX_H

/* MPI's obsolete C++ bindings are of no use here, and warn. */
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define LMX_VERSION "1.0.0"

enum {
    LMX_OK = 0,
    LMX_TIMED_OUT = 1,      /* a result, and never fatal */
    LMX_ERR_ARGUMENT = 2,   /* NULL, negative or out of range */
    LMX_ERR_HANDLE = 3,     /* NULL, freed, or of another kind */
    LMX_ERR_SPEC = 4,       /* an unknown or unfitting algorithm or option */
    LMX_ERR_MISMATCH = 5,   /* the ranks disagree in a collective call */
    LMX_ERR_THREADS = 6,    /* MPI's thread level is too low */
    LMX_ERR_MPI = 7,        /* MPI is not running, has failed, or was launched wrongly */
    LMX_ERR_HELD = 8,       /* the caller already has the lock, or it is in use */
    LMX_ERR_NOT_HELD = 9,   /* the caller does not have the lock, or the units */
    LMX_ERR_ABANDONED = 10, /* no rank is left that could signal */
    LMX_ERR_MEMORY = 11,    /* no room for many locks, for guarded data, or for a message */
    LMX_BUSY = 12,          /* a result, and never fatal */
    /* Two results of a lock with survive=yes. The caller holds the lock, as with LMX_OK. */
    LMX_OWNER_DIED = 13,      /* an earlier holder may have died inside */
    LMX_DATA_LOST = 14,       /* the latest guarded data may have died with the ranks that had it */
    LMX_ERR_STRAY_WRITE = 15, /* guarded data was changed outside the lock, or by a reader */
};

/* 1 for an error; 0 for LMX_OK and for a result such as LMX_TIMED_OUT, which is never fatal. */
int lmx_is_error(int code);
/* What a code means, in a few words. */
const char *lmx_strerror(int code);
/* The cause and the fix of this thread's latest error; "" if there has been none. */
const char *lmx_last_error(void);

/* ---- Mutexes ---- */

typedef struct lmx_mutex lmx_mutex;

/* Collective, on any intracommunicator. The program may go on using `comm`, or free it. `comm` may
 * come from an MPI-4 session; the last MPI_Session_finalize then does what MPI_Finalize would.
 *
 * `spec` is NULL, or an algorithm and then options, such as "maekawa quorums=grid name=printer".
 * `lmx list` names the algorithms. If the spec names none, $LMX_ALGORITHM does; without that too,
 * the lock picks its own way. `name=` is only a label for errors and traces: two locks of one name
 * are still two locks.
 *
 * On an error, every rank gets the same code and *mutex is NULL. */
int lmx_mutex_create(MPI_Comm comm, const char *spec, lmx_mutex **mutex);

/* Collective; sets *mutex to NULL. The rank must not hold it. A rank that gets here early goes on
 * answering the others. MPI_Finalize frees whatever is left, after the program's own delete
 * callbacks on MPI_COMM_SELF have run. A lock that is still held then is released as by
 * lmx_free_async, and a thread that still waits gets LMX_ERR_HANDLE. */
int lmx_mutex_free(lmx_mutex **mutex);

/* Each is one collective call for `count` mutexes, such as one for each bucket of a table. Their
 * tokens or windows are spread out: mutex i starts at rank i modulo the number of ranks, unless the
 * spec says first=RANK. With name=bucket they are named bucket[0], bucket[1] and so on. Any mutexes
 * of one communicator can be freed together. */
int lmx_mutex_create_many(MPI_Comm comm, int count, const char *spec, lmx_mutex **mutexes);
int lmx_mutex_free_many(int count, lmx_mutex **mutexes);

/* Frees a lock or a condition without waiting for the other ranks, for a rank that is bailing out.
 * What the thread holds is released, and guarded data stays as of the last unlock. The free goes on
 * in the background if MPI allows threads, and otherwise in this rank's next collective call to the
 * library. So that the other ranks need not wait for that, their own frees then return early too,
 * unless the lock works on messages. The handle must not be used again. */
int lmx_free_async(void *handle);

/* Waits until the calling thread holds the mutex. Threads of one rank take turns. Not recursive. */
int lmx_mutex_lock(lmx_mutex *mutex);

/* Only for the thread that holds it. */
int lmx_mutex_unlock(lmx_mutex *mutex);

/* Like lmx_mutex_lock, but gives LMX_TIMED_OUT after `seconds`. A request that has timed out blocks
 * nobody. If it cannot be withdrawn, the rank releases the mutex as soon as it is granted, unless a
 * thread has asked again meanwhile. On messages, even a free lock can need a round trip, so 0
 * seconds may time out. To take a mutex only if it is free, use lmx_mutex_trylock. */
int lmx_mutex_timedlock(lmx_mutex *mutex, double seconds);

/* Takes the mutex if it is free, and otherwise gives LMX_BUSY; see "Trying" above. */
int lmx_mutex_trylock(lmx_mutex *mutex);

/* Asks for the mutex, and returns at once. The same thread must then take it, with lmx_mutex_test,
 * lmx_mutex_lock or lmx_mutex_timedlock. Once granted, the mutex is kept for that thread, and
 * others wait. A thread has one request at a time. */
int lmx_mutex_request(lmx_mutex *mutex);

/* After a request, sets *held to whether the thread now holds the mutex. Never waits. */
int lmx_mutex_test(lmx_mutex *mutex, int *held);

/* For the thread that holds the mutex: a number larger than that of every earlier entry, by any
 * rank. Send it with each write to an outside service, which can then refuse a late write from a
 * holder that has died. It costs no message. Gives 0 on an error. */
uint64_t lmx_mutex_fence(lmx_mutex *mutex);

/* Makes `data` travel with the mutex. Collective, once for a mutex, while no thread of the rank
 * uses it. From then on, whoever takes the mutex finds in its own `data` what the last holder left.
 * The first holder finds what rank 0 had at this call.
 *
 * `bytes` is from 1 to 1 GiB, and the same on every rank. The data is copied as bytes, so it must
 * hold no pointers, and no other lock may guard any of it. Only a call that takes the mutex writes
 * to it, so outside the lock it is stale. Only the blocks of 4 KiB that have changed are fetched.
 * On messages, up to 384 bytes come with the grant. The library keeps one more copy of the data for
 * each rank, or for each node where they share memory.
 *
 * A write outside the lock is lost. The next call that would take the lock on that rank then fails,
 * once, with LMX_ERR_STRAY_WRITE. */
int lmx_mutex_guard(lmx_mutex *mutex, void *data, size_t bytes);

/* Takes all of these mutexes, each named once. Ranks may list them in any order, and never deadlock
 * with each other. After LMX_TIMED_OUT or an error, the thread holds none of them. After
 * LMX_OWNER_DIED or LMX_DATA_LOST, ask lmx_result about each. */
int lmx_mutex_lock_all(int count, lmx_mutex *const *mutexes);
int lmx_mutex_timedlock_all(int count, lmx_mutex *const *mutexes, double seconds);
int lmx_mutex_unlock_all(int count, lmx_mutex *const *mutexes);

/* ---- Condition variables ----
 * As in Mesa and POSIX, a woken thread competes for the mutex, so test the condition in a loop.
 * Waiting, signalling and broadcasting all need the mutex held. */

typedef struct lmx_cond lmx_cond;

/* Both are collective over the mutex's ranks. Free a condition without holding the mutex. */
int lmx_cond_create(lmx_mutex *mutex, lmx_cond **cond);
int lmx_cond_free(lmx_cond **cond);

/* Releases the mutex, sleeps until signalled, and takes the mutex again, whatever it returns.
 *
 * Fails with LMX_ERR_ABANDONED if nobody is left to signal. That is so when, for 2 s, every other
 * rank of the mutex has been freeing a lock, finalising, or waiting in lmx_cond_wait on any
 * condition that only these ranks can signal.
 *
 * A rank is an exception if it has used the mutex from a second thread, or has more threads than
 * when the condition was created, since such a thread might yet signal. That rank never gets this
 * error. The others count on its signal until it is freeing this mutex or finalising.
 *
 * As in POSIX, a thread that is cancelled here has the mutex again in its clean-up handlers, and
 * uses up no signal. If no handler unlocks, the mutex is released when the thread ends. */
int lmx_cond_wait(lmx_cond *cond);

/* Like lmx_cond_wait, with a time limit. If a signal picks this waiter just as the time runs out,
 * it gives LMX_OK and not LMX_TIMED_OUT, so the signal is not lost. */
int lmx_cond_timedwait(lmx_cond *cond, double seconds);

/* Wake the longest waiter, or all. With no waiter they do nothing. */
int lmx_cond_signal(lmx_cond *cond);
int lmx_cond_broadcast(lmx_cond *cond);

/* ---- Semaphores ----
 * A semaphore has a number of units. A thread takes some in one call, and must give them all back
 * itself before it takes more. So for producers and consumers, use a condition variable. Several
 * threads of a rank may hold units together, unless the spec names raymond-k. */

typedef struct lmx_sem lmx_sem;

/* Collective, as for a mutex. `units` is from 1 to 10^9, and the same on every rank. By default,
 * small requests never starve a big one. With raymond-k, each request must be for one unit. */
int lmx_sem_create(MPI_Comm comm, int units, const char *spec, lmx_sem **sem);
int lmx_sem_free(lmx_sem **sem);

/* Waits until `units` are free, and takes them all at once. A request that has timed out blocks
 * nobody. (In an algorithm of your own, that needs a `cancel` handler.) */
int lmx_sem_acquire(lmx_sem *sem, int units);
int lmx_sem_timedacquire(lmx_sem *sem, int units, double seconds);

/* Takes the units if they are free, and otherwise gives LMX_BUSY; see "Trying" above. */
int lmx_sem_tryacquire(lmx_sem *sem, int units);

/* Gives back some or all of the units held. */
int lmx_sem_release(lmx_sem *sem, int units);

/* ---- Readers and writers, rooms and pools ----
 * Creating and freeing are collective, as for a mutex. Requests are served in turn, so nobody
 * starves. Several threads of a rank may be inside together. A thread must itself give back all
 * that it holds of a lock before it takes that lock again. A timed call gives LMX_TIMED_OUT after
 * `seconds`, and its request then blocks nobody.
 */

/* Any number of readers, or one writer. On messages, a rank that reads again sends none until
 * somebody writes. */
typedef struct lmx_rwlock lmx_rwlock;

int lmx_rwlock_create(MPI_Comm comm, const char *spec, lmx_rwlock **rwlock);
int lmx_rwlock_free(lmx_rwlock **rwlock);
int lmx_rwlock_rdlock(lmx_rwlock *rwlock);
int lmx_rwlock_wrlock(lmx_rwlock *rwlock);
int lmx_rwlock_timedrdlock(lmx_rwlock *rwlock, double seconds);
int lmx_rwlock_timedwrlock(lmx_rwlock *rwlock, double seconds);
int lmx_rwlock_tryrdlock(lmx_rwlock *rwlock);
int lmx_rwlock_trywrlock(lmx_rwlock *rwlock);
int lmx_rwlock_unlock(lmx_rwlock *rwlock);

/* Makes the calling writer a reader, and lets no other writer in between. Other readers may then
 * come in, and find the guarded data as this thread has left it. */
int lmx_rwlock_downgrade(lmx_rwlock *rwlock);

/* As lmx_mutex_guard. Readers find what the last writer left, and only a writer may change it.
 * After a reader's write, the unlock releases the lock and gives LMX_ERR_STRAY_WRITE. */
int lmx_rwlock_guard(lmx_rwlock *rwlock, void *data, size_t bytes);

/* One group is inside at a time, with at most `seats` of its members; 0 is no limit. A group is any
 * number from 0. */
typedef struct lmx_room lmx_room;

int lmx_room_create(MPI_Comm comm, int seats, const char *spec, lmx_room **room);
int lmx_room_free(lmx_room **room);
int lmx_room_enter(lmx_room *room, int group);
int lmx_room_timedenter(lmx_room *room, int group, double seconds);
int lmx_room_tryenter(lmx_room *room, int group);
int lmx_room_leave(lmx_room *room);

/* Like a semaphore, but it says which items you have. They are numbered from 0 to `items` - 1, and
 * there are at most 65,536. */
typedef struct lmx_pool lmx_pool;

int lmx_pool_create(MPI_Comm comm, int items, const char *spec, lmx_pool **pool);
int lmx_pool_free(lmx_pool **pool);

/* Takes `count` items at once, and puts their numbers in `ids`, from the lowest up. */
int lmx_pool_take(lmx_pool *pool, int count, int *ids);
int lmx_pool_timedtake(lmx_pool *pool, int count, int *ids, double seconds);
int lmx_pool_trytake(lmx_pool *pool, int count, int *ids);

/* Gives back some or all of the thread's items, in any order. */
int lmx_pool_give(lmx_pool *pool, int count, const int *ids);

/* ---- Keys and ranges ----
 * One lock covers all of uint64_t, such as the keys of a table or the bytes of a file. Only ranges
 * that overlap exclude each other, and readers not even then. Requests are served in turn, so
 * narrow ranges cannot starve a wide one. Its memory does not grow with the keys that are used. */

typedef struct lmx_ranges lmx_ranges;

/* Collective, as for a mutex. It cannot have survive=yes, and counts as 1,024 of a rank's locks. */
int lmx_ranges_create(MPI_Comm comm, const char *spec, lmx_ranges **ranges);
int lmx_ranges_free(lmx_ranges **ranges);

/* Each takes the `count` keys from `first`; a single key is a range of 1. The calls with `rd` take
 * them as a reader. A range that is empty, or goes past the last key, is an error.
 *
 * A thread may hold several ranges, and a rank up to 1,024. Take them in ascending order, or
 * threads can deadlock, as with mutexes. There is one exception to serving in turn. While a
 * request waits for a range that a thread holds, that thread goes ahead of waiting requests, after
 * about 1 ms. Otherwise each could wait for the other. */
int lmx_ranges_lock(lmx_ranges *ranges, uint64_t first, uint64_t count);
int lmx_ranges_rdlock(lmx_ranges *ranges, uint64_t first, uint64_t count);
int lmx_ranges_timedlock(lmx_ranges *ranges, uint64_t first, uint64_t count, double seconds);
int lmx_ranges_timedrdlock(lmx_ranges *ranges, uint64_t first, uint64_t count, double seconds);
int lmx_ranges_trylock(lmx_ranges *ranges, uint64_t first, uint64_t count);
int lmx_ranges_tryrdlock(lmx_ranges *ranges, uint64_t first, uint64_t count);

/* `first` and `count` must be exactly those that the thread has locked. */
int lmx_ranges_unlock(lmx_ranges *ranges, uint64_t first, uint64_t count);

/* ---- For a lock of any kind ---- */

/* Which way the lock works, and why, such as "shared memory, since all its ranks are on one node".
 * The text lasts until this thread asks again, and is "" on an error. */
const char *lmx_how(const void *lock);

/* Says whether any thread of this rank holds it, and whether the calling one does. Either pointer
 * may be NULL. It sends no message, and so knows nothing of other ranks. */
int lmx_is_held(const void *lock, int *by_rank, int *by_thread);

/* For a holder: the result that it got when it took the lock. That is LMX_OK, LMX_OWNER_DIED or
 * LMX_DATA_LOST. */
int lmx_result(void *lock);

/* For a holder that got LMX_OWNER_DIED or LMX_DATA_LOST, and will release the lock without a
 * repair. The next holder then gets the same result. A later call of lmx_result by this holder
 * undoes that. */
int lmx_pass_on_result(void *lock);

/* The ranks of its communicator that this rank knows to be dead; none without survive=yes. It sets
 * *count to how many there are, and puts the first `max_ranks` of them in `ranks`, from the lowest
 * up. With `max_ranks` 0, `ranks` may be NULL.
 *
 * It is not collective, and never waits. A live rank is never listed, and a dead one stays listed.
 * Ranks may hear of a death at different times. But by the time that a rank gets what a dead rank
 * held, it has heard of that death. */
int lmx_dead_ranks(const void *lock, int max_ranks, int *ranks, int *count);

/* Like lmx_dead_ranks, but only for a holder, and it lists only the ranks that may have died
 * inside: those that its lmx_result is about. lmx_pass_on_result passes this list on too. The list
 * is empty after LMX_OK, or if the cause is a thread that has bailed out on a live rank. */
int lmx_dead_holders(const void *lock, int max_ranks, int *ranks, int *count);

/* ---- Statistics ---- */

/* For this rank, since the lock was created. Messages are the algorithm's own. */
typedef enum {
    LMX_STAT_ENTRIES = 0,
    LMX_STAT_MESSAGES_SENT = 1,
    LMX_STAT_MESSAGES_RECEIVED = 2,
    LMX_STAT_SECONDS_WAITING = 3, /* from each request to its entry or time-out */
    LMX_STAT_SECONDS_HOLDING = 4, /* in sections that have ended */
    LMX_STAT_BYTES_FETCHED = 5,   /* of guarded data */
} lmx_stat;

/* Each gives -1 on an error. */
double lmx_mutex_stat(const lmx_mutex *mutex, lmx_stat which);
double lmx_sem_stat(const lmx_sem *sem, lmx_stat which);
double lmx_rwlock_stat(const lmx_rwlock *rwlock, lmx_stat which);
double lmx_room_stat(const lmx_room *room, lmx_stat which);
double lmx_pool_stat(const lmx_pool *pool, lmx_stat which);
double lmx_ranges_stat(const lmx_ranges *ranges, lmx_stat which);

/* ---- The program's own events ---- */

/* Puts a line, like printf, on this rank's timeline. Without LMX_TRACE it does nothing. */
void lmx_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* This rank's Lamport clock, which all its locks share. Send it with a message of your own, and
 * have the receiver merge it: that sets its clock to one more than the larger of the two. A value
 * above 2^62, such as -1, is no clock: it is an error, and is not merged. */
uint64_t lmx_clock(void);
void lmx_clock_merge(uint64_t seen);

/* ---- For progress=manual ---- */

/* Answers whatever has arrived, for every lock of this rank, and returns at once. */
int lmx_progress(void);

/* MPI_Wait and MPI_Barrier that keep answering. lmx_barrier matches only lmx_barrier. */
int lmx_wait(MPI_Request *request, MPI_Status *status);
int lmx_barrier(MPI_Comm comm);

/* ---- For bindings to other languages ---- */

/* This thread's next call returns its error, even where MPI's default handler would end the job. */
void lmx_return_next_error(void);

/* Calls lmx_result for each held lock on which this thread has called lmx_pass_on_result, and gives
 * the worst result. */
int lmx_unread_results(void);

/* Pass this as `data` to a guard call if the caller's array is not contiguous. All ranks then get
 * an error that says so. */
#define LMX_NOT_CONTIGUOUS ((void *)1)

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
