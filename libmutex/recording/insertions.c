#include "recording/insertions.h"

lmx_event *insertions_add(insertions *added, const lmx_run *run, size_t before, size_t like,
                          lmx_event_kind kind, int64_t lock)
{
    const lmx_event *model = &run->log.events.at[like];
    LMX_PUSH(*added, (insertion){before,
                                 added->count,
                                 {kind, model->rank, LMX_NOBODY, model->thread, .units = 1,
                                  .lock = lock, .clock = model->clock, .time = model->time}});
    return &added->at[added->count - 1].event;
}

static int by_place(const void *a, const void *b)
{
    const insertion *first = a, *second = b;
    return first->before != second->before
               ? (first->before > second->before) - (first->before < second->before)
               : (first->order > second->order) - (first->order < second->order);
}

/* Whether it is there only to open a step for sends. */
static bool is_bare_call(const lmx_event *event)
{
    return event->kind == LMX_EVENT_CALL && !event->type && !event->sync;
}

void insertions_apply(insertions *added, lmx_run *run)
{
    lmx_log *log = &run->log;
    size_t count = log->events.count + added->count, next = 0, placed = 0;
    lmx_event *events = lmx_allocate(count, sizeof *events);
    if (added->count)
        qsort(added->at, added->count, sizeof(insertion), by_place);
    for (size_t i = 0; i <= log->events.count; i++) {
        for (; next < added->count && added->at[next].before == i; next++) {
            placed -= placed && is_bare_call(&events[placed - 1]) &&
                      events[placed - 1].rank == added->at[next].event.rank;
            events[placed++] = added->at[next].event;
        }
        if (i < log->events.count)
            events[placed++] = log->events.at[i];
    }
    free(log->events.at);
    log->events.at = events;
    log->events.count = placed;
    log->events.room = count;
    run_link(run);
}
