#include "recorder/process/watcher.h"

#include "mpi/transport/job.h"
#include "recorder/process/tasks.h"
#include "recorder/process/thread.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define GRACE (2 * LMX_SECOND)
#define PERIOD (100 * LMX_MILLISECOND)

typedef struct {
    int id;
    thread_look look;
    thread_history history;
    tape_activity activity;
    const program_thread *known; /* NULL if it has never printed or called MPI */
} watched;

typedef LMX_ARRAY(watched) watched_list;

static lmx_nanoseconds stop_at;

static void ask_kernel(watched_list *all)
{
    task_list ids = {0};
    watched_list before = *all;
    *all = (watched_list){0};
    tasks_list(&ids);
    for (size_t i = 0; i < ids.count; i++) {
        watched w = {ids.at[i],
                     {.state = task_state_of(ids.at[i]), task_schedule_of(ids.at[i]).turns}};
        for (size_t k = 0; k < before.count; k++)
            w.history = before.at[k].id == w.id ? before.at[k].history : w.history;
        LMX_PUSH(*all, w);
    }
    free(before.at);
    free(ids.at);
}

static void ask_recorder(watched *w)
{
    const program_thread *t = threads;
    while (t && t->id != w->id)
        t = t->next;
    w->known = t;
    w->look.now = self.now;
    if (t) {
        w->look.blocked_since = t->blocked ? t->began : 0;
        w->look.polled = t->polled;
        w->look.traffic = t->traffic;
    }
    w->activity = activity_of(&w->history, w->look);
}

static void report(watched_list *all)
{
    bool any_joined = false;
    writer_header->thread_count = 0;
    for (watched *w = all->at; w < all->at + all->count; w++) {
        ask_recorder(w);
        if ((w->known && w->known->ignored) || (w->activity == TAPE_JOINED && any_joined))
            continue;
        any_joined |= w->activity == TAPE_JOINED;
        if (writer_header->thread_count == TAPE_MOST_THREADS)
            writer_header->threads[0].activity = TAPE_BUSY;
        else if (w->known && (w->activity == TAPE_BLOCKED || w->activity == TAPE_POLLING))
            call_report_waits(writer_header, w->known, (uint32_t)w->id, w->activity,
                              w->history.round_began);
        else
            writer_header->threads[writer_header->thread_count++] = (tape_thread){w->activity};
    }
    writer_header->alive = self.now;
}

/* Ends the process when its time is up. The mutex stays held, so the program stands still.
 * Meanwhile its last output can reach the terminal, and lmx can end the job before the launcher
 * complains. */
static void stop(void)
{
    lmx_sleep(GRACE);
    if (writer_header->rank == 0)
        lmx_warn("the time is up; \"lmx show\" gives the verdict");
    _exit(0);
}

static void *watch(void *unused)
{
    watched_list all = {0};
    self.ignored = true;
    for (;;) {
        lmx_sleep(PERIOD);
        ask_kernel(&all);
        if (!call_begin())
            break;
        report(&all);
        if (self.now >= stop_at)
            stop();
        call_end();
    }
    free(all.at);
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
