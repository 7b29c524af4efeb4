/* Whether those who may be inside together were let in together.
 *
 * A process is kept out needlessly if no message is on its way, so that only an exit can help it,
 * although all who are inside or waiting would fit together.
 */
#include "verify/verdict/properties.h"

typedef struct {
    lmx_request held, wanted; /* with 0 units for none */
    int request;              /* the event */
} standpoint;

typedef struct {
    const lock_history *history;
    standpoint *ranks;
    lmx_request *requests; /* room for two a rank */
    int64_t in_flight;
    int waiting, inside, most_inside;
} room_state;

static void follow(room_state *s, const lmx_event *event, int index)
{
    standpoint *own = &s->ranks[event->rank];
    s->in_flight += (event->kind == LMX_EVENT_SEND) - (event->kind == LMX_EVENT_RECEIVE);
    s->waiting -= own->wanted.units > 0;
    s->inside -= own->held.units > 0;
    if (event->kind == LMX_EVENT_REQUEST)
        *own = (standpoint){own->held, lmx_event_request(event), index};
    if (lmx_ends_request(event))
        own->wanted.units = 0;
    int64_t units = (int64_t)own->held.units + lmx_units_taken(event);
    own->held = event->kind == LMX_EVENT_ENTER ? lmx_event_request(event) : own->held;
    own->held.units = units < 0 || units > INT32_MAX ? 0 : (int)units;
    s->waiting += own->wanted.units > 0;
    s->inside += own->held.units > 0;
    s->most_inside = s->inside > s->most_inside ? s->inside : s->most_inside;
}

/* A rank that is kept out needlessly at this moment, or LMX_NOBODY. */
static int kept_out(const room_state *s)
{
    size_t count = 0;
    int waiter = LMX_NOBODY;
    if (s->in_flight || !s->waiting)
        return LMX_NOBODY;
    for (int rank = s->history->run->size; rank-- > 0;) {
        if (s->ranks[rank].held.units)
            s->requests[count++] = s->ranks[rank].held;
        if (s->ranks[rank].wanted.units)
            s->requests[count++] = s->ranks[waiter = rank].wanted;
    }
    return lmx_all_fit(s->history->family, s->history->lock->capacity, s->requests, count)
               ? waiter
               : LMX_NOBODY;
}

/* Whether it would be the algorithm's fault if a process were kept out. After a fault it promises
 * nothing. If it uses timers, one of those might have let the process in without any exit. And
 * a lock with no messages lets a process in some time before that notices, which no event shows. */
static bool can_be_blamed(const lock_history *history)
{
    if (!history->lock->type_count)
        return false;
    for (size_t i = 0; i < history->indices.count; i++) {
        lmx_event_kind kind = history_event(history, i)->kind;
        if (kind == LMX_EVENT_REQUEST &&
            history_event(history, i)->thread) /* a rank has several ranges */
            return false;
        if (kind == LMX_EVENT_TIMER || kind == LMX_EVENT_DROP || kind == LMX_EVENT_DUPLICATE ||
            kind == LMX_EVENT_CRASH)
            return false;
    }
    return true;
}

void verify_concurrency(const lock_history *history)
{
    const lmx_run *run = history->run;
    finding *found = &history->verdict->findings[PROPERTY_CONCURRENCY];
    if (!lmx_is_shared(history->family, history->lock->capacity) ||
        lmx_families[history->family].exclusive)
        return;
    room_state s = {history, lmx_allocate((size_t)run->size, sizeof(standpoint)),
                    lmx_allocate(2 * (size_t)run->size, sizeof(lmx_request))};
    lmx_text text = {0};
    bool blames = can_be_blamed(history);
    for (size_t i = 0; i < history->indices.count && !found->verdict; i++) {
        const lmx_event *event = history_event(history, i);
        int waiter = blames && event->kind == LMX_EVENT_EXIT ? kept_out(&s) : LMX_NOBODY;
        if (waiter != LMX_NOBODY) {
            lmx_text_printf(&text,
                            "%s was kept waiting until %s left, although all who wanted in could "
                            "have been inside together",
                            run->names[waiter], run->names[event->rank]);
            verdict_set(history->all, found, VIOLATED, &text,
                        (lmx_group){2, (int[]){s.ranks[waiter].request, history->indices.at[i]}});
        }
        follow(&s, event, history->indices.at[i]);
    }
    if (!found->verdict && s.most_inside > 1) {
        lmx_text_printf(&text, "up to %d processes were inside together", s.most_inside);
        verdict_set(history->all, found, HELD, &text, (lmx_group){0});
    } else if (!found->verdict) {
        lmx_text_add(&text, "this run has no two processes inside together");
        verdict_set(history->all, found, INCOMPLETE, &text, (lmx_group){0});
        found->untested = true;
    }
    free(s.ranks);
    free(s.requests);
}
