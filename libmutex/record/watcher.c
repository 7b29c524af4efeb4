#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for gettid */
#include "record/watcher.h"

#include "base/memory.h"
#include "mpi/transport/job.h"
#include "record/thread.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define GRACE (2 * LMX_SECOND)
#define PERIOD (100 * LMX_MILLISECOND)
/* A thread that sleeps so briefly, so often, is looking at a flag between its sleeps. */
#define DOZE (25 * LMX_MILLISECOND)
enum { LEAST_DOZES = 20, LEAST_NAPS = 2, NAP_SPREAD = 4 };

typedef enum { RUNS, WAITS_FOR_THREAD, WAITS_FOR_EVENTS, WAITS_OTHERWISE } kernel_state;

typedef struct {
    int id;
    kernel_state state;
} task;

typedef LMX_ARRAY(task) task_list;

static lmx_nanoseconds stop_at;

static bool waits_for_events(long call)
{
#ifdef SYS_poll
    if (call == SYS_poll || call == SYS_epoll_wait)
        return true;
#endif
    return call == SYS_ppoll || call == SYS_epoll_pwait;
}

static kernel_state state_of(int id)
{
    char text[256];
    unsigned long word, how, value, timeout = 1;
    long call = -1;
    snprintf(text, sizeof text, "/proc/self/task/%d/syscall", id);
    FILE *in = fopen(text, "re");
    if (!in)
        return WAITS_OTHERWISE;
    /* NOLINTNEXTLINE(cert-err34-c): the kernel writes "running", or numbers that fit */
    int fields = fscanf(in, "%ld %lx %lx %lx %lx", &call, &word, &how, &value, &timeout);
    fclose(in);
    return fields == 0                     ? RUNS
           : call == SYS_futex && !timeout ? WAITS_FOR_THREAD
           : waits_for_events(call)        ? WAITS_FOR_EVENTS
                                           : WAITS_OTHERWISE;
}

static void list_tasks(task_list *tasks)
{
    DIR *folder = opendir("/proc/self/task");
    tasks->count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int id = (int)strtol(entry->d_name, NULL, 10);
        if (id && id != gettid())
            LMX_PUSH(*tasks, (task){id, state_of(id)});
    }
    if (folder)
        closedir(folder);
}

static calls_activity activity_of(const program_thread *t, kernel_state state)
{
    if (t->blocked)
        return CALLS_BLOCKED;
    lmx_nanoseconds asleep = t->asleep_since ? self.now - t->asleep_since : 0;
    bool napping = t->naps >= LEAST_NAPS && (asleep ? asleep < NAP_SPREAD * t->last_nap + PERIOD
                                                    : self.now - t->woke < PERIOD);
    if (t->polled && self.now - t->polled < PERIOD + (napping ? NAP_SPREAD * t->last_nap : 0))
        return CALLS_POLLING;
    if (napping)
        return t->naps >= LEAST_DOZES && t->last_nap < DOZE ? CALLS_DOZING : CALLS_LOOPING;
    return asleep || t->inside         ? CALLS_BUSY
           : state == WAITS_FOR_THREAD ? CALLS_JOINED
           : state == RUNS             ? CALLS_LOOPING
                                       : CALLS_BUSY;
}

static void report(const task_list *tasks)
{
    uint32_t count = 0;
    bool any_joined = false;
    for (size_t i = 0; i < tasks->count; i++) {
        const program_thread *t = threads;
        while (t && t->id != tasks->at[i].id)
            t = t->next;
        /* MPI's own threads wait for events, and never print or call MPI. */
        if (t ? t->ignored : tasks->at[i].state == WAITS_FOR_EVENTS)
            continue;
        calls_thread entry = t ? t->wait : (calls_thread){0};
        entry.activity = activity_of(t ? t : &(program_thread){0}, tasks->at[i].state);
        if (entry.activity == CALLS_JOINED && any_joined)
            continue;
        any_joined |= entry.activity == CALLS_JOINED;
        if (count == CALLS_MOST_THREADS)
            log_header->threads[0].activity = CALLS_BUSY;
        else
            log_header->threads[count++] = entry;
    }
    log_header->thread_count = count;
    log_header->alive = self.now;
}

/* With the mutex kept, the program stands still. Its last output gets time to reach the terminal,
 * and an lmx above it gets time to end the job with no complaints from the launcher. */
static void stop(void)
{
    lmx_sleep(GRACE);
    if (log_header->rank == 0)
        lmx_warn("the time is up; \"lmx show\" gives the verdict");
    _exit(0);
}

static void *watch(void *unused)
{
    task_list tasks = {0};
    self.ignored = true;
    for (;;) {
        lmx_sleep(PERIOD);
        list_tasks(&tasks);
        if (!call_begin())
            break;
        report(&tasks);
        if (self.now >= stop_at)
            stop();
        call_end();
    }
    free(tasks.at);
    return NULL;
}

int watcher_start(lmx_nanoseconds deadline)
{
    pthread_t thread;
    sigset_t all, before;
    stop_at = deadline;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&thread, NULL, watch, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure ? failure : pthread_detach(thread);
}
