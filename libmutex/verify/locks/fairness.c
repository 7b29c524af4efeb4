/* Whether entries followed (timestamp, rank) order. */
#include "verify/verdict/properties.h"

typedef struct {
    lmx_stamp stamp; /* with the rank in the lock's own communicator, as the algorithm sees it */
    int request, entry;
} ticket;

static bool has_timestamps(const lmx_lock_info *lock)
{
    bool any = lock->promises_order;
    for (int type = 0; type < lock->type_count; type++)
        any |= lock->types[type].stamped;
    return any;
}

/* Without timestamps, the order is still that of the Lamport clocks. Of two requests, the one with
 * the lower clock cannot have happened after the other. */
static void tell_overtaking(lmx_text *text, const lock_history *history, ticket early, ticket late)
{
    const lmx_run *run = history->run;
    const char *winner = run->names[run->log.events.at[early.entry].rank],
               *loser = run->names[run->log.events.at[late.entry].rank];
    if (has_timestamps(history->lock))
        lmx_text_printf(text, LMX_STAMP " entered before " LMX_STAMP,
                        (unsigned long long)early.stamp.time, winner,
                        (unsigned long long)late.stamp.time, loser);
    else
        lmx_text_printf(text, "%s entered before %s, %s", winner, loser,
                        late.request < early.request ? "which had asked first"
                                                     : "and their requests were concurrent");
}

void verify_fairness(const lock_history *history)
{
    const lmx_run *run = history->run;
    finding *found = &history->verdict->findings[PROPERTY_FAIRNESS];
    found->optional = !history->lock->promises_order;
    if (!history->verdict->order.count) {
        verdict_set_untested(history->all, found, "nobody entered");
        return;
    }
    ticket *asked = lmx_allocate((size_t)run->size, sizeof *asked);
    for (int member = 0; member < history->lock->members.count; member++)
        asked[history->lock->members.ranks[member]].stamp.rank = member;
    ticket previous = {0}, current = {0};
    for (size_t i = 0; i < history->indices.count && !lmx_precedes(current.stamp, previous.stamp);
         i++) {
        const lmx_event *event = history_event(history, i);
        if (event->kind == LMX_EVENT_REQUEST) {
            asked[event->rank].stamp.time = event->clock;
            asked[event->rank].request = history->indices.at[i];
        }
        if (event->kind == LMX_EVENT_ENTER) {
            previous = current;
            current = asked[event->rank];
            current.entry = history->indices.at[i];
        }
    }
    free(asked);
    lmx_text text = {0};
    if (!lmx_precedes(current.stamp, previous.stamp)) {
        lmx_text_add(&text, history->verdict->order.count == 1 ? "there was only one entry"
                            : has_timestamps(history->lock)
                                ? "entries followed (timestamp, rank) order"
                                : "no request was overtaken by a causally later one");
        verdict_set(history->all, found, HELD, &text, (lmx_group){0});
        return;
    }
    tell_overtaking(&text, history, previous, current);
    verdict_set(history->all, found, VIOLATED, &text,
                (lmx_group){2, (int[]){previous.entry, current.entry}});
}
