/* glibc builds C11's threads on its own pthreads directly, which would pass the scheduler by. */
#include "base/memory.h"
#include "recorder/process/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <threads.h>

typedef struct {
    thrd_start_t work;
    void *argument;
} beginning;

static int told(int failure)
{
    return !failure               ? thrd_success
           : failure == EBUSY     ? thrd_busy
           : failure == ETIMEDOUT ? thrd_timedout
                                  : thrd_error;
}

static void *begin(void *argument)
{
    beginning own = *(beginning *)argument;
    free(argument);
    return (void *)(intptr_t)own.work(own.argument); /* NOLINT(performance-no-int-to-ptr) */
}

EXPORTED int thrd_create(thrd_t *handle, thrd_start_t work, void *argument)
{
    beginning *b = lmx_allocate(1, sizeof *b);
    *b = (beginning){work, argument};
    return told(pthread_create(handle, NULL, begin, b));
}

EXPORTED int thrd_join(thrd_t handle, int *result)
{
    void *returned = NULL;
    int failure = pthread_join(handle, &returned);
    if (result)
        *result = (int)(intptr_t)returned;
    return told(failure);
}

/* clang-format off */
#define M ((pthread_mutex_t *)m)
#define C ((pthread_cond_t *)c)
EXPORTED int mtx_lock(mtx_t *m) { return told(pthread_mutex_lock(M)); }
EXPORTED int mtx_trylock(mtx_t *m) { return told(pthread_mutex_trylock(M)); }
EXPORTED int mtx_timedlock(mtx_t *m, const struct timespec *d) { return told(pthread_mutex_timedlock(M, d)); }
EXPORTED int mtx_unlock(mtx_t *m) { return told(pthread_mutex_unlock(M)); }
EXPORTED int cnd_wait(cnd_t *c, mtx_t *m) { return told(pthread_cond_wait(C, M)); }
EXPORTED int cnd_timedwait(cnd_t *c, mtx_t *m, const struct timespec *d) { return told(pthread_cond_timedwait(C, M, d)); }
EXPORTED int cnd_signal(cnd_t *c) { return told(pthread_cond_signal(C)); }
EXPORTED int cnd_broadcast(cnd_t *c) { return told(pthread_cond_broadcast(C)); }
EXPORTED void call_once(once_flag *o, void (*f)(void)) { pthread_once((pthread_once_t *)o, f); }
EXPORTED void thrd_yield(void) { sched_yield(); }
EXPORTED int thrd_sleep(const struct timespec *t, struct timespec *left) { return nanosleep(t, left); }
/* clang-format on */
