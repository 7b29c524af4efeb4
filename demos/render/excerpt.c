#include "render/excerpt.h"

enum { MOST_STEPS = 20 };

typedef enum { IRRELEVANT, WITH_OTHERS, BETWEEN_THEM, OF_A_SECTION } relevance;

/* Of one rank: from the end of its section before, to the end of the one that failed. */
typedef struct {
    size_t from, to;
} window;

static const finding *first_failure(const lmx_run *run, const run_verdict *verdict)
{
    for (size_t i = 0; i < run->locks.count; i++)
        for (int which = PROPERTY_EXCLUSION; which <= PROPERTY_CAPACITY; which++)
            if (run->locks.at[i].recorded && finding_is_failure(&verdict->locks[i].findings[which]))
                return &verdict->locks[i].findings[which];
    return NULL;
}

static bool ends_section(const lmx_event *event, const lmx_event *entry)
{
    return event->kind == LMX_EVENT_EXIT && !event->partial && event->rank == entry->rank &&
           event->lock == entry->lock;
}

static window window_around(const lmx_log *log, size_t entry)
{
    window w = {entry, entry};
    while (w.from > 0 && !ends_section(&log->events.at[w.from - 1], &log->events.at[entry]))
        w.from--;
    while (w.to < log->events.count &&
           !ends_section(&log->events.at[w.to++], &log->events.at[entry]))
        continue;
    return w;
}

static relevance relevance_of(const lmx_log *log, const window *windows, size_t step,
                              size_t last_entry)
{
    const lmx_event *events = log->events.at;
    size_t end = lmx_log_step_end(log, step);
    if (events[step].rank == LMX_NOBODY || step < windows[events[step].rank].from ||
        step >= windows[events[step].rank].to)
        return IRRELEVANT;
    /* The step after a line says what that line meant. */
    const lmx_event *next =
        &events[events[step].kind == LMX_EVENT_NOTE && step + 1 < log->events.count ? step + 1
                                                                                    : step];
    if (next->kind == LMX_EVENT_REQUEST || next->kind == LMX_EVENT_ENTER ||
        next->kind == LMX_EVENT_EXIT)
        return OF_A_SECTION;
    relevance best = events[step].sync ? WITH_OTHERS : IRRELEVANT;
    for (size_t i = step; i < end; i++)
        if (events[i].peer != LMX_NOBODY && best != BETWEEN_THEM)
            best = windows[events[i].peer].to ? BETWEEN_THEM : WITH_OTHERS;
    return step > last_entry ? IRRELEVANT : best;
}

/* Shows what led to an entry: its own line, the step that let it in, and the last line that its
 * rank had printed. */
static void show_lead_up(const lmx_log *log, size_t entry, bool *shown)
{
    int lines = 0, steps = 0;
    for (size_t i = entry; i-- > 0 && lines < 2;) {
        const lmx_event *event = &log->events.at[i];
        if (event->rank != log->events.at[entry].rank || !lmx_opens_step(event))
            continue;
        lines += event->kind == LMX_EVENT_NOTE;
        shown[i] |= event->kind == LMX_EVENT_NOTE || (lines == 1 && !steps++);
    }
}

bool *excerpt_choose(const lmx_run *run, const run_verdict *verdict)
{
    const finding *found = first_failure(run, verdict);
    const lmx_log *log = &run->log;
    if (!found)
        return NULL;
    window *windows = lmx_allocate((size_t)run->size, sizeof *windows);
    size_t last_entry = 0, chosen = 0;
    bool *shown = lmx_allocate(log->events.count, sizeof *shown);
    for (int i = 0; i < found->witnesses.count; i++) {
        size_t entry = (size_t)found->witnesses.ranks[i];
        if (entry >= log->events.count || log->events.at[entry].kind != LMX_EVENT_ENTER)
            continue;
        window *own = &windows[log->events.at[entry].rank], around = window_around(log, entry);
        *own = (window){own->to && own->from < around.from ? own->from : around.from, around.to};
        show_lead_up(log, entry, shown);
        last_entry = entry > last_entry ? entry : last_entry;
    }
    /* Messages with other ranks matter if there are none between the two, as with a coordinator. */
    for (relevance wanted = OF_A_SECTION; wanted > IRRELEVANT; wanted--) {
        size_t before = chosen;
        for (size_t i = log->events.count;
             i-- > 0 && (wanted == OF_A_SECTION || chosen < MOST_STEPS);)
            if (lmx_opens_step(&log->events.at[i]) &&
                relevance_of(log, windows, i, last_entry) == wanted)
                chosen += shown[i] = true;
        if (wanted == BETWEEN_THEM && chosen > before + 1)
            break;
    }
    free(windows);
    return shown;
}
