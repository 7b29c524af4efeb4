#include "recorder/process/next.h"

#include "base/memory.h"
#include "explore/system/cancel.h"
#include "explore/system/python.h"
#include "explore/system/spins.h"
#include "explore/system/threads.h"
#include "explore/world/wakes.h"

#include <errno.h>
#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    thread *thread;
    void *(*work)(void *), *argument;
} beginning;

static pthread_key_t end_key;

/* The destructor that notes a thread's end. It registers itself again until the last round of
 * destructors, so that the program's own run first. */
static void on_end(void *rounds)
{
    static _Thread_local int round;
    rank_state *own = &world->ranks[me->rank];
    if (++round < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(end_key, rounds);
        return;
    }
    if (own->live_threads == 1) /* the process ends with it, and the server sees that */
        return;
    self.inside = true;
    spins_end_thread();
    own->live_threads--;
    for (program_thread **link = &threads; *link; link = &(*link)->next)
        if (*link == &self && !(*link = self.next))
            break;
    wake_waiters(me, INT_MAX);
    wake_for_event(me->rank, 0);
    wake_rank(me->rank, BY_SIBLING);
    me->is_alive = false;
    world->dying_process = own->process;
    world->dying_thread = me->place ? me->id : 0;
    schedule_next();
    me = NULL;
}

void threads_prepare(void)
{
    pthread_key_create(&end_key, on_end);
}

void threads_begin(thread *t, const char *call)
{
    me = t;
    self.inside = true;
    me->id = self.id = (int)NEXT(syscall)(SYS_gettid);
    me->handle = pthread_self();
    schedule_await_baton();
    pthread_setspecific(end_key, &end_key);
    self.next = threads;
    threads = &self;
    spins_begin_thread();
    self.inside = false;
    schedule_point(AT_SLEEP, call);
}

static void *begin(void *argument)
{
    beginning *b = argument;
    threads_begin(b->thread, "its start");
    beginning own = *b;
    free(b);
    return own.work(own.argument);
}

EXPORTED int pthread_create(pthread_t *handle, const pthread_attr_t *how, void *(*work)(void *),
                            void *argument)
{
    if (!is_scheduled())
        return NEXT(pthread_create)(handle, how, work, argument);
    thread *t = world->threads + plan->size;
    while (t < world->threads + world->thread_count && t->is_alive)
        t++;
    if (t == world->threads + MOST_THREADS)
        world_end_with(TAPE_LIMIT,
                       "the program has more than %d threads at a time, which is the limit",
                       MOST_THREADS);
    *t = (thread){.rank = me->rank, .place = world->ranks[me->rank].threads++, .due = world->now};
    beginning *b = lmx_allocate(1, sizeof *b);
    *b = (beginning){t, work, argument};
    int failure = NEXT(pthread_create)(handle, how, begin, b);
    if (failure)
        world_end_with(TAPE_LIMIT, "this machine cannot start another thread: %s",
                       strerror(failure));
    t->handle = *handle;
    t->is_alive = true;
    world->thread_count += t == world->threads + world->thread_count;
    world->ranks[me->rank].live_threads++;
    wake_for_event(me->rank, 1);
    schedule_on_switch(true);
    python_share_time();
    schedule_point(AT_THREADS, __func__);
    return 0;
}

static thread *thread_of(pthread_t handle)
{
    EACH_THREAD(t)
    if (t->rank == me->rank && pthread_equal(t->handle, handle))
        return t;
    return NULL;
}

/* `deadline` is as in pthread_timedjoin_np, or NULL. */
static int join(pthread_t handle, void **result, const char *call, bool waits,
                const struct timespec *deadline)
{
    lmx_nanoseconds since = world->now;
    schedule_point(AT_THREADS, call);
    for (const thread *t; (t = thread_of(handle)) && t != me;)
        if (!waits || !cancellable_wait(waiting_until(call, t, deadline)))
            return waits ? ETIMEDOUT : EBUSY;
    schedule_note_wait(since);
    return NEXT(pthread_join)(handle, result);
}

EXPORTED int pthread_join(pthread_t handle, void **result)
{
    return is_scheduled() ? join(handle, result, __func__, true, NULL)
                          : NEXT(pthread_join)(handle, result);
}

EXPORTED int pthread_tryjoin_np(pthread_t handle, void **result)
{
    return is_scheduled() ? join(handle, result, __func__, false, NULL)
                          : NEXT(pthread_tryjoin_np)(handle, result);
}

EXPORTED int pthread_timedjoin_np(pthread_t handle, void **result, const struct timespec *deadline)
{
    return is_scheduled() ? join(handle, result, __func__, true, deadline)
                          : NEXT(pthread_timedjoin_np)(handle, result, deadline);
}

EXPORTED int pthread_cancel(pthread_t handle)
{
    if (!is_scheduled())
        return NEXT(pthread_cancel)(handle);
    schedule_point(AT_THREADS, __func__);
    thread *t = thread_of(handle);
    if (t) {
        t->is_cancelled = true;
        wake_thread(t);
    }
    return 0;
}

EXPORTED void pthread_testcancel(void)
{
    if (!is_scheduled()) {
        NEXT(pthread_testcancel)();
        return;
    }
    schedule_point(AT_THREADS, __func__);
    cancel_if_asked(false);
}
