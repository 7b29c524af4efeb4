/* Mutexes, conditions and all else that threads wait on. A lock's own memory says whether it is
 * taken, so these wrappers only try the real lock, and do their waiting in the scheduler. A
 * condition never wakes a thread for no reason. */
#include "recorder/process/next.h"

#include "explore/system/cancel.h"
#include "explore/system/python.h"
#include "explore/system/refused.h"
#include "explore/world/wakes.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef const struct timespec *deadline;

/* ---- Mutexes, reader-writer locks and spin locks ---- */

typedef enum { MUTEX, TO_READ, TO_WRITE, SPIN_LOCK } lock_kind;

static int try_lock(lock_kind kind, volatile void *lock)
{
    void *plain = (void *)lock;
    int result = kind == MUTEX      ? NEXT(pthread_mutex_trylock)(plain)
                 : kind == TO_READ  ? NEXT(pthread_rwlock_tryrdlock)(plain)
                 : kind == TO_WRITE ? NEXT(pthread_rwlock_trywrlock)(plain)
                                    : NEXT(pthread_spin_trylock)(lock);
    schedule_locks_held += !result;
    if (!result)
        schedule_note_turn();
    return result;
}

static int owner_of(lock_kind kind, volatile void *lock)
{
    return kind == MUTEX      ? ((volatile pthread_mutex_t *)lock)->__data.__owner
           : kind <= TO_WRITE ? ((volatile pthread_rwlock_t *)lock)->__data.__cur_writer
                              : 0;
}

static int take(lock_kind kind, volatile void *lock, const char *call, deadline limit)
{
    int result;
    while ((result = try_lock(kind, lock)) == EBUSY) {
        me->holder = owner_of(kind, lock);
        if (me->holder == me->id && (kind != MUTEX || (((pthread_mutex_t *)lock)->__data.__kind &
                                                       3) == PTHREAD_MUTEX_ERRORCHECK))
            return EDEADLK;
        bool is_in_time = schedule_wait(waiting_until(call, (const void *)lock, limit));
        me->holder = 0;
        if (!is_in_time)
            return ETIMEDOUT;
        schedule_point(AT_THREADS, call); /* another may be quicker */
    }
    return result;
}

static int lock_as(lock_kind kind, volatile void *lock, const char *call, deadline limit)
{
    schedule_point(AT_THREADS, call);
    return take(kind, lock, call, limit);
}

static int try_as(lock_kind kind, volatile void *lock, const char *call)
{
    schedule_point(AT_THREADS, call);
    return try_lock(kind, lock);
}

static int released(int result, const volatile void *lock)
{
    schedule_locks_held -= !result && schedule_locks_held;
    wake_waiters((const void *)lock, INT_MAX);
    return result;
}

static int unlocked(int result, const volatile void *lock, const char *call)
{
    released(result, lock);
    schedule_point(AT_THREADS, call);
    return result;
}

/* clang-format off */
SCHEDULED(int, pthread_mutex_lock, (pthread_mutex_t *m), (m), lock_as(MUTEX, m, __func__, NULL))
SCHEDULED(int, pthread_mutex_trylock, (pthread_mutex_t *m), (m), try_as(MUTEX, m, __func__))
SCHEDULED(int, pthread_mutex_timedlock, (pthread_mutex_t *m, deadline d), (m, d), lock_as(MUTEX, m, __func__, d))
SCHEDULED(int, pthread_mutex_clocklock, (pthread_mutex_t *m, clockid_t c, deadline d), (m, c, d), lock_as(MUTEX, m, __func__, d))
SCHEDULED(int, pthread_mutex_unlock, (pthread_mutex_t *m), (m), unlocked(NEXT(pthread_mutex_unlock)(m), m, __func__))
SCHEDULED(int, pthread_rwlock_rdlock, (pthread_rwlock_t *l), (l), lock_as(TO_READ, l, __func__, NULL))
SCHEDULED(int, pthread_rwlock_wrlock, (pthread_rwlock_t *l), (l), lock_as(TO_WRITE, l, __func__, NULL))
SCHEDULED(int, pthread_rwlock_tryrdlock, (pthread_rwlock_t *l), (l), try_as(TO_READ, l, __func__))
SCHEDULED(int, pthread_rwlock_trywrlock, (pthread_rwlock_t *l), (l), try_as(TO_WRITE, l, __func__))
SCHEDULED(int, pthread_rwlock_timedrdlock, (pthread_rwlock_t *l, deadline d), (l, d), lock_as(TO_READ, l, __func__, d))
SCHEDULED(int, pthread_rwlock_timedwrlock, (pthread_rwlock_t *l, deadline d), (l, d), lock_as(TO_WRITE, l, __func__, d))
SCHEDULED(int, pthread_rwlock_clockrdlock, (pthread_rwlock_t *l, clockid_t c, deadline d), (l, c, d), lock_as(TO_READ, l, __func__, d))
SCHEDULED(int, pthread_rwlock_clockwrlock, (pthread_rwlock_t *l, clockid_t c, deadline d), (l, c, d), lock_as(TO_WRITE, l, __func__, d))
SCHEDULED(int, pthread_rwlock_unlock, (pthread_rwlock_t *l), (l), unlocked(NEXT(pthread_rwlock_unlock)(l), l, __func__))
SCHEDULED(int, pthread_spin_lock, (pthread_spinlock_t *l), (l), lock_as(SPIN_LOCK, l, __func__, NULL))
SCHEDULED(int, pthread_spin_trylock, (pthread_spinlock_t *l), (l), try_as(SPIN_LOCK, l, __func__))
SCHEDULED(int, pthread_spin_unlock, (pthread_spinlock_t *l), (l), unlocked(NEXT(pthread_spin_unlock)(l), l, __func__))
/* clang-format on */

/* No other thread may run while this one has the stream, since its printf would wait in the kernel,
 * where the scheduler cannot see it. */
EXPORTED void flockfile(FILE *stream)
{
    schedule_points_off += is_scheduled();
    NEXT(flockfile)(stream);
}

EXPORTED void funlockfile(FILE *stream)
{
    NEXT(funlockfile)(stream);
    schedule_points_off -= is_scheduled() && schedule_points_off;
}

/* ---- Conditions ---- */

static int wait_for_signal(pthread_cond_t *condition, pthread_mutex_t *mutex, const char *call,
                           deadline limit)
{
    schedule_point(AT_THREADS, call);
    cancel_if_asked(false);
    lmx_nanoseconds since = world->now;
    waiting w = waiting_until(call, condition, limit);
    w.is_pause = !python_is_here(); /* which has conditions only in its own lock */
    int result = released(NEXT(pthread_mutex_unlock)(mutex), mutex);
    if (result)
        return result;
    bool is_in_time = schedule_wait(w);
    if (w.is_pause)
        schedule_note_wait(since);
    lock_as(MUTEX, mutex, call, NULL);
    cancel_if_asked(false);
    return is_in_time ? 0 : ETIMEDOUT;
}

static int signal_to(const void *object, int most, const char *call)
{
    schedule_point(AT_THREADS, call);
    wake_waiters(object, most);
    return 0;
}

/* clang-format off */
SCHEDULED(int, pthread_cond_wait, (pthread_cond_t *c, pthread_mutex_t *m), (c, m), wait_for_signal(c, m, __func__, NULL))
SCHEDULED(int, pthread_cond_timedwait, (pthread_cond_t *c, pthread_mutex_t *m, deadline d), (c, m, d), wait_for_signal(c, m, __func__, d))
SCHEDULED(int, pthread_cond_clockwait, (pthread_cond_t *c, pthread_mutex_t *m, clockid_t k, deadline d), (c, m, k, d), wait_for_signal(c, m, __func__, d))
SCHEDULED(int, pthread_cond_signal, (pthread_cond_t *c), (c), signal_to(c, 1, __func__))
SCHEDULED(int, pthread_cond_broadcast, (pthread_cond_t *c), (c), signal_to(c, INT_MAX, __func__))
/* clang-format on */

/* ---- Semaphores, barriers, once, and the futexes under C++'s futures and atomic waits ---- */

static int count_down(sem_t *semaphore, const char *call, bool waits, deadline limit)
{
    lmx_nanoseconds since = world->now;
    for (schedule_point(AT_THREADS, call); NEXT(sem_trywait)(semaphore) != 0;
         schedule_point(AT_THREADS, call)) {
        if (!waits)
            return -1;
        if (!cancellable_wait(waiting_until(call, semaphore, limit))) {
            errno = ETIMEDOUT;
            return -1;
        }
        schedule_note_wait(since);
    }
    return 0;
}

static int count_up(sem_t *semaphore, const char *call)
{
    int result = NEXT(sem_post)(semaphore);
    python_watch_thread();
    wake_waiters(semaphore, INT_MAX);
    schedule_point(AT_THREADS, call);
    return result;
}

typedef struct {
    unsigned size, arrived, round;
} meeting;

static int meet(pthread_barrier_t *barrier, const char *call)
{
    meeting *m = (meeting *)barrier;
    lmx_nanoseconds since = world->now;
    schedule_point(AT_THREADS, call);
    if (++m->arrived == m->size) {
        *m = (meeting){m->size, 0, m->round + 1};
        wake_waiters(barrier, INT_MAX);
        return PTHREAD_BARRIER_SERIAL_THREAD;
    }
    for (unsigned round = m->round; round == m->round;)
        schedule_wait((waiting){call, barrier});
    schedule_note_wait(since);
    return 0;
}

static int set_up_meeting(pthread_barrier_t *barrier, unsigned size)
{
    *(meeting *)barrier = (meeting){size};
    return size ? 0 : EINVAL;
}

/* In glibc, the lowest bit says that a thread is in the function. */
static int run_once(pthread_once_t *once, void (*function)(void), const char *call)
{
    while (*(volatile pthread_once_t *)once & 1)
        schedule_wait((waiting){call, once});
    int result = NEXT(pthread_once)(once, function);
    wake_waiters(once, INT_MAX);
    return result;
}

/* clang-format off */
SCHEDULED(int, sem_wait, (sem_t *s), (s), count_down(s, __func__, true, NULL))
SCHEDULED(int, sem_trywait, (sem_t *s), (s), count_down(s, __func__, false, NULL))
SCHEDULED(int, sem_timedwait, (sem_t *s, deadline d), (s, d), count_down(s, __func__, true, d))
SCHEDULED(int, sem_clockwait, (sem_t *s, clockid_t c, deadline d), (s, c, d), count_down(s, __func__, true, d))
SCHEDULED(int, sem_post, (sem_t *s), (s), count_up(s, __func__))
SCHEDULED(int, pthread_barrier_init, (pthread_barrier_t *b, const pthread_barrierattr_t *a, unsigned n), (b, a, n), set_up_meeting(b, n))
SCHEDULED(int, pthread_barrier_destroy, (pthread_barrier_t *b), (b), 0)
SCHEDULED(int, pthread_barrier_wait, (pthread_barrier_t *b), (b), meet(b, __func__))
SCHEDULED(int, pthread_once, (pthread_once_t *o, void (*f)(void)), (o, f), run_once(o, f, __func__))
/* clang-format on */

static long futex(const int *word, int operation, int value, deadline limit)
{
    static const char call[] = "a wait on an atomic or a future";
    if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET) {
        int woken = wake_waiters(word, value);
        schedule_point(AT_THREADS, "a notification");
        return woken;
    }
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        world_refuse("a rare kind of futex");
    schedule_point(AT_THREADS, call);
    lmx_nanoseconds since = world->now;
    waiting w = waiting_until(call, word, limit);
    w.time += operation == FUTEX_WAIT ? schedule_time() : 0; /* that one's limit is relative */
    int failure = *word != value ? EAGAIN : schedule_wait(w) ? 0 : ETIMEDOUT;
    schedule_note_wait(since);
    errno = failure ? failure : errno;
    return failure ? -1 : 0;
}

EXPORTED long syscall(long number, ...)
{
    long a[6];
    va_list values;
    va_start(values, number);
    for (int i = 0; i < 6; i++)
        a[i] = va_arg(values, long);
    va_end(values);
    if (is_scheduled())
        refuse_system_call(number);
    /* NOLINTBEGIN(performance-no-int-to-ptr) */
    switch (is_scheduled() ? number : -1) {
    case SYS_futex:
        return futex((const int *)a[0], (int)a[1] & FUTEX_CMD_MASK, (int)a[2], (deadline)a[3]);
    case SYS_getrandom: return getrandom((void *)a[0], (size_t)a[1], 0);
    case SYS_clock_gettime: return clock_gettime((clockid_t)a[0], (struct timespec *)a[1]);
    case SYS_getpid: return getpid();
    case SYS_getppid: return getppid();
    case SYS_gettid: return gettid();
    default: return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    }
    /* NOLINTEND(performance-no-int-to-ptr) */
}
