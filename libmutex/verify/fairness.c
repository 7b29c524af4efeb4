/* Whether entries followed (timestamp, rank) order. */
#include "verify/properties.h"

typedef struct {
    lmx_stamp stamp; /* with the rank in the lock's own communicator, as the algorithm sees it */
    int entry;
} ticket;

void verify_fairness(const lock_history *history)
{
    const lmx_run *run = history->run;
    finding *found = &history->verdict->findings[PROPERTY_FAIRNESS];
    found->optional = !history->lock->promises_order;
    if (!history->verdict->order.count) {
        verdict_set_untested(history->all, found, "nobody entered");
        return;
    }
    lmx_stamp *asked = lmx_allocate((size_t)run->size, sizeof *asked);
    for (int member = 0; member < history->lock->members.count; member++)
        asked[history->lock->members.ranks[member]].rank = member;
    ticket previous = {0}, current = {0};
    for (size_t i = 0; i < history->indices.count && !lmx_precedes(current.stamp, previous.stamp);
         i++) {
        const lmx_event *event = history_event(history, i);
        if (event->kind == LMX_EVENT_REQUEST)
            asked[event->rank].time = event->clock;
        if (event->kind == LMX_EVENT_ENTER) {
            previous = current;
            current = (ticket){asked[event->rank], history->indices.at[i]};
        }
    }
    free(asked);
    lmx_text text = {0};
    if (!lmx_precedes(current.stamp, previous.stamp)) {
        lmx_text_add(&text, "entries followed (timestamp, rank) order");
        verdict_set(history->all, found, HELD, &text, (lmx_group){0});
        return;
    }
    lmx_text_printf(
        &text, LMX_STAMP " entered before " LMX_STAMP, (unsigned long long)previous.stamp.time,
        run->names[run->log.events.at[previous.entry].rank], (unsigned long long)current.stamp.time,
        run->names[run->log.events.at[current.entry].rank]);
    verdict_set(history->all, found, VIOLATED, &text,
                (lmx_group){2, (int[]){previous.entry, current.entry}});
}
