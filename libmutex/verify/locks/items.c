/* Whether each item of a pool was given back before it was taken again. */
#include "verify/locks/known_exits.h"
#include "verify/verdict/properties.h"

typedef struct {
    int entry, exit; /* the latest of each; the second is NO_EVENT while it is held */
    bool used;
} item_use;

typedef LMX_ARRAY(item_use) item_uses;

static void report(const lock_history *history, int item, item_use use, int entry)
{
    const lmx_run *run = history->run;
    lmx_text text = {0};
    lmx_text_printf(&text,
                    use.exit == NO_EVENT ? "%s took item %d while %s had it"
                                         : "%s took item %d with no chain of messages from its "
                                           "return by %s, so only timing kept them apart",
                    run->names[run->log.events.at[entry].rank], item,
                    run->names[run->log.events.at[use.entry].rank]);
    verdict_set(history->all, &history->verdict->findings[PROPERTY_EXCLUSION], VIOLATED, &text,
                (lmx_group){2, (int[]){use.entry, entry}});
}

/* After a crash inside, no return need be known. */
static void free_items_of(const lmx_event *events, item_uses *uses, int rank)
{
    for (size_t item = 0; item < uses->count; item++) {
        item_use *use = &uses->at[item];
        if (use->used && use->exit == NO_EVENT && events[use->entry].rank == rank)
            use->used = false;
    }
}

static void follow(const lock_history *history, item_uses *uses, const known_exits *walk, int index)
{
    const lmx_event *events = history->run->log.events.at, *event = &events[index];
    const lmx_group *items = event->kind == LMX_EVENT_ENTER ? event->numbers : event->items;
    if (event->kind == LMX_EVENT_CRASH)
        free_items_of(events, uses, event->rank);
    for (int i = 0; items && i < items->count; i++) {
        int item = items->ranks[i];
        if (item < 0 || item >= LMX_MOST_ITEMS)
            continue;
        while (uses->count <= (size_t)item)
            LMX_PUSH(*uses, (item_use){0});
        item_use *use = &uses->at[item];
        if (event->kind == LMX_EVENT_EXIT) {
            use->exit = index;
        } else if (!use->used ||
                   (use->exit != NO_EVENT &&
                    known_exits_latest(walk, event->rank, events[use->exit].rank) >= use->exit)) {
            *use = (item_use){index, NO_EVENT, true};
        } else {
            report(history, item, *use, index);
            return;
        }
    }
}

void verify_items(const lmx_run *run, lock_history *histories)
{
    bool needed = false;
    for (size_t i = 0; i < run->locks.count; i++)
        needed |= lmx_families[histories[i].family].has_items;
    if (!needed)
        return;
    known_exits walk;
    known_exits_open(&walk, run);
    item_uses *all = lmx_allocate(run->locks.count, sizeof *all);
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lock_history *history = history_of(run, histories, &run->log.events.at[i]);
        known_exits_visit(&walk, i);
        if (history && lmx_families[history->family].has_items &&
            history->verdict->findings[PROPERTY_EXCLUSION].verdict == HELD)
            follow(history, &all[history - histories], &walk, (int)i);
    }
    for (size_t i = 0; i < run->locks.count; i++)
        free(all[i].at);
    free(all);
    known_exits_close(&walk);
}
