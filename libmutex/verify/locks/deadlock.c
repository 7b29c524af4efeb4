/* Deadlocks in a program that was stopped: threads that wait, with no time limit, for each other.
 *
 * Every waiting thread is first taken to be stuck. Then any whose wait could be ended by somebody
 * who is not stuck is let go, until no more can be. Those that are left are in a deadlock.
 */
#include "verify/verdict/properties.h"

typedef struct {
    int index; /* of its `wait` event */
    const lmx_event *event;
    const lmx_lock_info *lock;
    bool stuck, seen;
} waiter;

typedef struct {
    const lmx_run *run;
    LMX_ARRAY(waiter) all;
    waiter **sole; /* by rank: its waiter, if that is the rank's only thread */
    LMX_ARRAY(lmx_request) holders;
} wait_graph;

static bool ends_wait(const lmx_event *event, const lmx_event *wait)
{
    if (event->kind == LMX_EVENT_ENTER)
        return wait->wait->kind == LMX_FOR_LOCK && event->lock == wait->lock;
    return event->thread == wait->thread && (event->thread || event->lock == wait->lock);
}

static void find_waiters(wait_graph *g)
{
    const lmx_run *run = g->run;
    LMX_ARRAY(int) *open = lmx_allocate((size_t)run->size, sizeof *open);
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        if (event->kind != LMX_EVENT_ENTER && event->kind != LMX_EVENT_WAIT &&
            event->kind != LMX_EVENT_RESUME)
            continue;
        if (run_lock(run, event->lock)->recorded)
            continue;
        for (size_t j = open[event->rank].count; j-- > 0;)
            if (ends_wait(event, &run->log.events.at[open[event->rank].at[j]]))
                open[event->rank].at[j] = open[event->rank].at[--open[event->rank].count];
        if (event->kind == LMX_EVENT_WAIT && event->wait->kind <= LMX_FOR_RANKS)
            LMX_PUSH(open[event->rank], (int)i);
    }
    for (int rank = 0; rank < run->size; rank++) {
        for (size_t j = 0; j < open[rank].count; j++) {
            const lmx_event *event = &run->log.events.at[open[rank].at[j]];
            /* Only a lock's messages are traced, so in a cut trace only those waits are sure. */
            if (event->wait->kind == LMX_FOR_LOCK || !run->cut)
                LMX_PUSH(g->all,
                         (waiter){open[rank].at[j], event, run_lock(run, event->lock), true});
        }
        free(open[rank].at);
    }
    free(open);
    for (size_t i = 0; i < g->all.count; i++)
        if (g->all.at[i].event->wait->alone)
            g->sole[g->all.at[i].event->rank] = &g->all.at[i];
}

/* Each of these three returns a stuck thread that keeps `w` waiting, or NULL if `w` could go on. */

static waiter *holder_in_the_way(wait_graph *g, const waiter *w)
{
    waiter *first = NULL, *conflicting = NULL;
    lmx_family family = lmx_family_named(w->lock->family);
    lmx_request wanted = lmx_event_request(w->event);
    g->holders.count = 0;
    for (waiter *other = g->all.at; other < g->all.at + g->all.count; other++) {
        for (int i = 0; other->stuck && i < other->event->wait->held_count; i++) {
            lmx_holding held = other->event->wait->held[i];
            if (held.lock != w->lock->id)
                continue;
            LMX_PUSH(g->holders, held.request);
            first = first ? first : other;
            if (!conflicting && lmx_conflict(family, held.request, wanted))
                conflicting = other;
        }
    }
    if (lmx_admit(family, w->lock->capacity, g->holders.at, g->holders.count, wanted) ==
        LMX_ADMITTED)
        return NULL;
    return conflicting ? conflicting : first;
}

static bool holds(const waiter *w, const lmx_lock_info *lock)
{
    for (int i = 0; i < w->event->wait->held_count; i++)
        if (w->event->wait->held[i].lock == lock->id)
            return true;
    return false;
}

/* Requests go in turn, so a reader also waits behind a writer that a stuck reader keeps out.
 * With ranges that needs an overlap, and a thread that holds another range may go ahead. */
static waiter *holder_or_rival(wait_graph *g, const waiter *w)
{
    waiter *holder = holder_in_the_way(g, w);
    if (holder || holds(w, w->lock))
        return holder;
    for (waiter *other = g->all.at; other < g->all.at + g->all.count; other++)
        if (other != w && other->stuck && other->lock == w->lock &&
            other->event->wait->kind == LMX_FOR_LOCK &&
            lmx_overlap(other->event->range, w->event->range) && holder_in_the_way(g, other))
            return other;
    return NULL;
}

/* Any rank of the lock could signal the condition, so `w` is stuck only if all of them are. */
static waiter *stuck_signaller(wait_graph *g, const waiter *w)
{
    waiter *chosen = NULL;
    for (int member = 0; member < w->lock->members.count; member++) {
        waiter *other = g->sole[w->lock->members.ranks[member]];
        if (!other || !other->stuck)
            return NULL;
        if (!chosen || chosen == w || (other != w && other->event->wait->kind == LMX_FOR_LOCK))
            chosen = other;
    }
    return chosen;
}

/* A collective call needs every member, so one that is stuck elsewhere is enough. */
static waiter *missing_member(wait_graph *g, const waiter *w)
{
    for (int member = 0; member < w->lock->members.count; member++) {
        waiter *other = g->sole[w->lock->members.ranks[member]];
        if (other && other->stuck && other->event->wait->kind != LMX_FOR_RANKS)
            return other;
    }
    return NULL;
}

static waiter *blocker_of(wait_graph *g, const waiter *w)
{
    static waiter *(*const by_kind[])(wait_graph *,
                                      const waiter *) = {[LMX_FOR_LOCK] = holder_or_rival,
                                                         [LMX_FOR_SIGNAL] = stuck_signaller,
                                                         [LMX_FOR_RANKS] = missing_member};
    return by_kind[w->event->wait->kind](g, w);
}

static void tell_wait(const wait_graph *g, const waiter *w, const waiter *blocker, lmx_text *text)
{
    const char *other = g->run->names[blocker->event->rank];
    lmx_wait_kind kind = w->event->wait->kind;
    lmx_text_printf(text, "\n%s waits ", g->run->names[w->event->rank]);
    if (kind == LMX_FOR_RANKS) {
        lmx_text_printf(text, "in a collective call, which %s has not joined", other);
        return;
    }
    lmx_text_add(text, kind == LMX_FOR_LOCK ? "for " : "on a condition of ");
    run_name_lock(text, g->run, w->lock);
    lmx_text_printf(text,
                    kind == LMX_FOR_LOCK && !holds(blocker, w->lock) ? ", behind %s"
                    : kind == LMX_FOR_LOCK                           ? ", which %s holds"
                                           : ", which neither %s nor any other rank can signal",
                    other);
}

static void add_waits(wait_graph *g, finding *found, run_verdict *verdict)
{
    lmx_text what = {0};
    for (waiter *w = g->all.at; w < g->all.at + g->all.count; w++) {
        if (!w->stuck)
            continue;
        lmx_text_clear(&what);
        if (w->event->wait->kind == LMX_FOR_LOCK)
            run_name_lock(&what, g->run, w->lock);
        else
            lmx_text_add(&what,
                         w->event->wait->kind == LMX_FOR_SIGNAL ? "a signal" : "a collective call");
        verdict_add_wait(verdict, found,
                         (blocked_wait){w->event->rank, blocker_of(g, w)->event->rank, what.at});
    }
    lmx_text_free(&what);
}

/* Follows who waits for whom from `start` until that goes round, and tells the cycle from its
 * lowest rank. */
static finding describe_cycle(wait_graph *g, waiter *start, run_verdict *verdict)
{
    for (; !start->seen; start = blocker_of(g, start))
        start->seen = true;
    for (waiter *w = blocker_of(g, start), *first = start; w != first; w = blocker_of(g, w))
        start = w->event->rank < start->event->rank ? w : start;
    lmx_text text = {0}, path = {0};
    LMX_ARRAY(int) waits = {0};
    lmx_text_add(&text, "deadlock between locks");
    const waiter *w = start;
    do {
        LMX_PUSH(waits, w->index);
        tell_wait(g, w, blocker_of(g, w), &text);
        w = blocker_of(g, w);
        lmx_text_printf(&path, " → %s", g->run->names[w->event->rank]);
    } while (w != start);
    lmx_text_printf(&text, "\nthe cycle: %s%s", g->run->names[start->event->rank], path.at);
    finding found = {0};
    verdict_set(verdict, &found, VIOLATED, &text, (lmx_group){(int)waits.count, waits.at});
    for (size_t i = 0; i < waits.count; i++)
        waits.at[i] = g->run->log.events.at[waits.at[i]].rank;
    found.cycle = (lmx_group){(int)waits.count, lmx_arena_duplicate(&verdict->memory, waits.at,
                                                                    waits.count, sizeof(int))};
    lmx_text_free(&path);
    free(waits.at);
    return found;
}

void verify_deadlock(const lmx_run *run, run_verdict *verdict)
{
    wait_graph g = {run, .sole = lmx_allocate((size_t)run->size, sizeof(waiter *))};
    find_waiters(&g);
    for (bool changed = true; changed;) {
        changed = false;
        for (waiter *w = g.all.at; w && w < g.all.at + g.all.count; w++) {
            if (w->stuck && !blocker_of(&g, w)) {
                w->stuck = false;
                changed = true;
            }
        }
    }
    finding found = {0};
    for (size_t i = 0; g.all.at && i < g.all.count; i++) {
        waiter *w = &g.all.at[i];
        if (!w->stuck || w->event->wait->kind == LMX_FOR_RANKS)
            continue;
        finding *own = &verdict->locks[w->lock - run->locks.at].findings[PROPERTY_SERVICE];
        if (!found.verdict)
            found = describe_cycle(&g, w, verdict);
        if (own->text == found.text)
            continue;
        free(own->waits.at);
        *own = found;
        add_waits(&g, own, verdict);
    }
    free(g.all.at);
    free(g.sole);
    free(g.holders.at);
}
