/* A deadlock between the locks of a recorded program. */
#include "verify/verdict/properties.h"

enum { MOST_TOLD = 12 };

typedef struct {
    LMX_ARRAY(int64_t) held;
    int64_t wanted; /* or LMX_NO_LOCK */
    int next;       /* a rank that it waits for, on the path that is being tried */
    int64_t awaited;
    bool is_on_path, is_tried;
} holder;

typedef struct {
    const lmx_run *run;
    holder *ranks;
    bool *has_requests; /* by lock */
} holdings;

static void follow(holdings *all, const lmx_event *event)
{
    holder *own = &all->ranks[event->rank];
    const lmx_lock_info *lock = run_lock(all->run, event->lock);
    if (!lock || !lock->recorded)
        return;
    if (event->kind == LMX_EVENT_REQUEST) {
        own->wanted = event->lock;
        all->has_requests[lock - all->run->locks.at] = true;
    }
    if (event->kind == LMX_EVENT_ENTER) {
        own->wanted =
            run_lock_is_part(all->run, event->lock, own->wanted) ? LMX_NO_LOCK : own->wanted;
        LMX_PUSH(own->held, event->lock);
    }
    for (size_t i = own->held.count; event->kind == LMX_EVENT_EXIT && !event->partial && i-- > 0;) {
        if (own->held.at[i] == event->lock) {
            own->held.at[i] = own->held.at[--own->held.count];
            break;
        }
    }
}

/* A rank that has printed no request may be waiting for any lock that never has one. */
static bool may_wait_for(const holdings *all, const holder *own, int64_t lock)
{
    if (own->wanted != LMX_NO_LOCK)
        return run_lock_is_part(all->run, lock, own->wanted);
    for (size_t i = 0; i < all->run->locks.count; i++)
        if (all->has_requests[i] && run_lock_is_part(all->run, lock, all->run->locks.at[i].id))
            return false;
    for (size_t i = 0; i < own->held.count; i++)
        if (own->held.at[i] == lock)
            return false;
    return true;
}

/* Returns a rank on a cycle, or LMX_NOBODY. */
static int find_cycle(holdings *all, int rank)
{
    holder *own = &all->ranks[rank];
    if (own->is_on_path || own->is_tried)
        return own->is_on_path ? rank : LMX_NOBODY;
    own->is_on_path = own->is_tried = true;
    for (own->next = 0; own->next < all->run->size; own->next++) {
        const holder *other = &all->ranks[own->next];
        for (size_t i = 0; other != own && i < other->held.count; i++) {
            own->awaited = other->held.at[i];
            int found =
                may_wait_for(all, own, own->awaited) ? find_cycle(all, own->next) : LMX_NOBODY;
            if (found != LMX_NOBODY)
                return found;
        }
    }
    own->is_on_path = false;
    return LMX_NOBODY;
}

static void tell_cycle(const lock_history *history, const holdings *all, int first, lmx_text *text)
{
    const lmx_run *run = all->run;
    int *ranks = lmx_arena_allocate(&history->all->memory, (size_t)run->size, sizeof *ranks),
        count = 0;
    for (int rank = first; !count || rank != first; rank = all->ranks[rank].next) {
        const holder *own = &all->ranks[ranks[count] = rank];
        lmx_text_printf(text, "%s%s %s for ", count++ ? "; " : "\nthe cycle: ", run->names[rank],
                        own->wanted == LMX_NO_LOCK ? "seems to wait" : "waits");
        size_t name = text->count;
        run_name_lock(text, run, run_lock(run, own->awaited));
        verdict_add_wait(
            history->all, &history->verdict->findings[PROPERTY_SERVICE],
            (blocked_wait){rank, own->next, text->at + name, own->wanted == LMX_NO_LOCK});
        lmx_text_printf(text, ", which %s holds", run->names[own->next]);
    }
    history->verdict->findings[PROPERTY_SERVICE].cycle = (lmx_group){count, ranks};
}

static const holder *holder_of_wanted(const holdings *all, const holder *own, int64_t *lock)
{
    for (const holder *other = all->ranks; other < all->ranks + all->run->size; other++)
        for (size_t i = 0; other != own && i < other->held.count; i++)
            if (run_lock_is_part(all->run, *lock = other->held.at[i], own->wanted))
                return other;
    return NULL;
}

/* Those off the cycle that have asked for a named lock which another holds. */
static void tell_others(const lock_history *history, const holdings *all, lmx_text *text)
{
    const lmx_run *run = all->run;
    finding *found = &history->verdict->findings[PROPERTY_SERVICE];
    for (int rank = 0, told = 0; rank < run->size && told < MOST_TOLD; rank++) {
        int64_t lock;
        const holder *other = all->ranks[rank].wanted == LMX_NO_LOCK
                                  ? NULL
                                  : holder_of_wanted(all, &all->ranks[rank], &lock);
        if (!other || !*run_lock(run, lock)->name ||
            lmx_find(found->cycle.ranks, found->cycle.count, rank) >= 0)
            continue;
        blocked_wait wait = {rank, (int)(other - all->ranks), run_lock(run, lock)->name};
        lmx_text_printf(text, "\n%s waits for %s, which %s holds", run->names[rank], wait.what,
                        run->names[wait.on]);
        verdict_add_wait(history->all, found, wait);
        told++;
    }
}

void verify_tell_held_cycle(const lock_history *history, lmx_text *text)
{
    const lmx_run *run = history->run;
    holdings all = {run, lmx_allocate((size_t)run->size, sizeof(holder)),
                    lmx_allocate(run->locks.count, sizeof(bool))};
    int first = LMX_NOBODY;
    for (int rank = 0; rank < run->size; rank++)
        all.ranks[rank].wanted = LMX_NO_LOCK;
    for (size_t i = 0; i < run->log.events.count; i++)
        if (run->log.events.at[i].rank != LMX_NOBODY)
            follow(&all, &run->log.events.at[i]);
    for (int rank = 0; rank < run->size && first == LMX_NOBODY; rank++)
        first = find_cycle(&all, rank);
    if (first != LMX_NOBODY)
        tell_cycle(history, &all, first, text);
    tell_others(history, &all, text);
    for (int rank = 0; rank < run->size; rank++)
        free(all.ranks[rank].held.at);
    free(all.ranks);
    free(all.has_requests);
}
