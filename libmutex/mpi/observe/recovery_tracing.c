#include "mpi/observe/recovery_tracing.h"

#include "base/random.h"
#include "mpi/observe/trace_file.h"
#include "mpi/transport/job.h"

/* No survivor runs again before all have settled, as at a barrier. */
static const lmx_sync *barrier(const lmx_lock *lock, int epoch, bool arrives, lmx_arena *memory)
{
    lmx_sync *sync = lmx_arena_allocate(memory, 1, sizeof *sync + sizeof(uint64_t));
    *sync = (lmx_sync){!arrives, arrives};
    sync->keys[0] = (lmx_scramble(lmx_scramble((uint64_t)lock->id) + (uint64_t)epoch) >> 12) + 1;
    return sync;
}

void lmx_trace_recovery(lmx_lock *lock, lmx_journal *journal, lmx_recovery_step step, int number)
{
    static const struct {
        lmx_event_kind kind;
        const char *text;
    } shown[] = {
        [LMX_HEARS_OF_DEATH] = {LMX_EVENT_DEATH, "it stops, and tells the other survivors"},
        [LMX_RESTARTS] = {LMX_EVENT_CANCEL, "it will ask again after the restart"},
        [LMX_SETTLES] = {LMX_EVENT_NOTE, "is ready, and waits for the other survivors"},
        [LMX_RUNS_AGAIN] = {LMX_EVENT_NOTE, "goes on, since all survivors are ready"},
    };
    const lmx_algorithm_backend *backend = lmx_as_algorithm_backend(lock->backend);
    if (step == LMX_RESTARTS && lock->backend->phase != LMX_WAITING)
        return;
    lmx_event *event = lmx_log_add(journal->log, shown[step].kind, lmx_world_rank(),
                                   ++lmx_engine.clock, journal->time);
    event->lock = lock->id;
    event->text = shown[step].text;
    if (step == LMX_HEARS_OF_DEATH)
        event->peer = number;
    else if (step == LMX_RESTARTS)
        event->partial = backend->node.self.held;
    else
        event->sync = barrier(lock, number, step == LMX_SETTLES, &journal->log->strings);
    lmx_trace_flush(lock->label);
}

void lmx_trace_as_recovery(const lmx_algorithm_backend *backend, lmx_log *step)
{
    size_t kept = 0;
    for (size_t i = 0; i < step->events.count; i++) {
        lmx_event event = step->events.at[i];
        if (event.kind == LMX_EVENT_INIT || event.kind == LMX_EVENT_REQUEST) {
            lmx_text text = {0};
            if (event.kind == LMX_EVENT_INIT)
                lmx_text_printf(&text, "the algorithm starts again with %d process%s",
                                backend->node.self.size, backend->node.self.size > 1 ? "es" : "");
            else
                lmx_text_add(&text, "it is still inside, and asks first");
            if (event.text)
                lmx_text_printf(&text, "; %s", event.text);
            event.text = lmx_arena_string(&step->strings, text.at);
            event.kind = LMX_EVENT_RECOVER;
            event.partial = backend->unseated;
            lmx_text_free(&text);
        }
        if (event.kind != LMX_EVENT_ENTER)
            step->events.at[kept++] = event;
    }
    step->events.count = kept;
}
