/* Whether, of any two sections that conflict, one ended before the other began.
 *
 * Entries in a row that do not conflict form a batch; for a mutex, each is a batch of its own. It
 * is enough that every exit of one batch happened before every entry of the next.
 *
 * A lock on ranges is cut into pieces at every end of a range, and each piece is checked so.
 */
#include "verify/locks/known_exits.h"
#include "verify/verdict/properties.h"

/* A rank's part in a batch. */
typedef struct {
    int rank, sections; /* the second counts those still open */
    int entry, exit;    /* the latest; after a crash inside, no exit need be known */
} occupant;

typedef LMX_ARRAY(occupant) batch;

typedef struct {
    batch current, previous;
    lmx_request request; /* any of the current batch */
} batches;

static occupant *occupant_of(batch *b, int rank)
{
    for (size_t i = 0; i < b->count; i++)
        if (b->at[i].rank == rank)
            return &b->at[i];
    return NULL;
}

static void report(const lock_history *history, const occupant *other, int entry)
{
    const lmx_run *run = history->run;
    lmx_text text = {0};
    lmx_text_printf(&text,
                    history->lock->entries_only
                        ? "%s entered with no chain of messages from the entry of %s"
                    : other->sections ? "%s entered while %s was inside"
                                      : "%s entered with no chain of messages from the exit of %s, "
                                        "so only timing kept them apart",
                    run->names[run->log.events.at[entry].rank], run->names[other->rank]);
    lmx_group witnesses = other->sections
                              ? (lmx_group){2, (int[]){other->entry, entry}}
                              : (lmx_group){3, (int[]){other->entry, other->exit, entry}};
    verdict_set(history->all, &history->verdict->findings[PROPERTY_EXCLUSION], VIOLATED, &text,
                witnesses);
}

static void on_entry(const lock_history *history, batches *b, const known_exits *walk, int index)
{
    const lmx_event *event = &history->run->log.events.at[index];
    if (lmx_conflict(history->family, b->request, lmx_event_request(event))) {
        batch spare = b->previous;
        b->previous = b->current;
        b->current = (batch){spare.at, 0, spare.room};
    }
    b->request = lmx_event_request(event);
    for (size_t i = 0; i < b->previous.count; i++) {
        const occupant *other = &b->previous.at[i];
        if (other->sections || known_exits_latest(walk, event->rank, other->rank) < other->exit) {
            report(history, other, index);
            return;
        }
    }
    if (!occupant_of(&b->current, event->rank))
        LMX_PUSH(b->current, (occupant){event->rank});
    occupant *own = occupant_of(&b->current, event->rank);
    own->sections += !event->partial || !own->sections; /* no event of ranges is partial */
    own->entry = index;
}

static void on_end(batches *b, const lmx_event *event, int index)
{
    occupant *own = occupant_of(&b->current, event->rank);
    if (!own || !own->sections)
        return;
    own->sections = event->kind == LMX_EVENT_CRASH ? 0 : own->sections - !event->partial;
    own->exit = event->kind == LMX_EVENT_CRASH ? NO_EVENT : index;
}

/* The pieces of one lock. Most locks have only one, which starts at 0. */
typedef struct {
    LMX_ARRAY(uint64_t) starts;
    batches *at;
} pieces;

static int by_key(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static pieces cut_into_pieces(const lock_history *history)
{
    pieces p = {0};
    LMX_PUSH(p.starts, 0);
    for (size_t i = 0; lmx_families[history->family].has_ranges && i < history->indices.count;
         i++) {
        const lmx_event *event = history_event(history, i);
        if (event->kind == LMX_EVENT_ENTER) {
            LMX_PUSH(p.starts, event->range.first);
            LMX_PUSH(p.starts, event->range.last + 1);
        }
    }
    qsort(p.starts.at, p.starts.count, sizeof(uint64_t), by_key);
    size_t kept = 1;
    for (size_t i = 1; i < p.starts.count; i++)
        if (p.starts.at[i] != p.starts.at[kept - 1])
            p.starts.at[kept++] = p.starts.at[i];
    p.at = lmx_allocate(p.starts.count = kept, sizeof *p.at);
    return p;
}

static void visit_pieces(const lock_history *history, pieces *p, const known_exits *walk, int index)
{
    const lmx_event *event = &history->run->log.events.at[index];
    lmx_range range = lmx_families[history->family].has_ranges && event->kind != LMX_EVENT_CRASH
                          ? event->range
                          : (lmx_range){0, UINT64_MAX};
    const uint64_t *start =
        bsearch(&range.first, p->starts.at, p->starts.count, sizeof *start, by_key);
    for (; start && start < p->starts.at + p->starts.count && *start <= range.last; start++) {
        if (event->kind != LMX_EVENT_ENTER)
            on_end(&p->at[start - p->starts.at], event, index);
        else if (history->verdict->findings[PROPERTY_EXCLUSION].verdict == HELD)
            on_entry(history, &p->at[start - p->starts.at], walk, index);
    }
}

static void free_pieces(pieces *p)
{
    for (size_t i = 0; i < p->starts.count; i++) {
        free(p->at[i].current.at);
        free(p->at[i].previous.at);
    }
    free(p->starts.at);
    free(p->at);
}

static bool applies(const lock_history *history)
{
    for (size_t i = 0; lmx_families[history->family].is_lock && i < history->indices.count; i++) {
        const lmx_event *event = history_event(history, i);
        if (event->kind == LMX_EVENT_ENTER &&
            lmx_conflict(history->family, lmx_event_request(event), (lmx_request){0}))
            return true;
    }
    return property_applies(PROPERTY_EXCLUSION, history->family);
}

/* Sets the verdict to "held", which stands until an entry shows otherwise. Returns whether the lock
 * has any entries to check. */
static bool presume_held(const lock_history *history)
{
    finding *found = &history->verdict->findings[PROPERTY_EXCLUSION];
    if (!applies(history))
        return false;
    if (!history->verdict->order.count) {
        verdict_set_untested(history->all, found, "nobody entered");
        return false;
    }
    found->verdict = HELD;
    found->text = history->verdict->order.count == 1 ? "there was only one entry"
                  : lmx_families[history->family].has_items
                      ? "each item was given back before it was taken again"
                  : lmx_families[history->family].exclusive
                      ? "each exit happened before the next entry"
                      : "each exit happened before the next entry that conflicts with it";
    return true;
}

void verify_exclusion(const lmx_run *run, lock_history *histories)
{
    bool needed = false;
    for (size_t i = 0; i < run->locks.count; i++)
        needed |= presume_held(&histories[i]);
    if (!needed)
        return;
    known_exits walk;
    known_exits_open(&walk, run);
    pieces *all = lmx_allocate(run->locks.count, sizeof *all);
    for (size_t i = 0; i < run->locks.count; i++)
        all[i] = cut_into_pieces(&histories[i]);
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_event *event = &run->log.events.at[i];
        const lock_history *history = history_of(run, histories, event);
        known_exits_visit(&walk, i);
        if (!history || history->verdict->findings[PROPERTY_EXCLUSION].verdict != HELD)
            continue;
        if (event->kind == LMX_EVENT_ENTER || event->kind == LMX_EVENT_EXIT ||
            event->kind == LMX_EVENT_CRASH)
            visit_pieces(history, &all[history - histories], &walk, (int)i);
    }
    for (size_t i = 0; i < run->locks.count; i++)
        free_pieces(&all[i]);
    free(all);
    known_exits_close(&walk);
}
