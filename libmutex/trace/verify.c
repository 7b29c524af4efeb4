#include "trace/verify.h"

const char *const property_names[] = {"exclusion", "capacity",    "agreement", "validity",
                                      "service",   "termination", "fairness",  NULL};

/* Sections are numbered as they start. One number for each process and message, the latest section
 * known to have ended, shows whether each exit happened before the next entry. */
static bool verify_exclusion(const lock_history *history, lmx_text *text)
{
    const char *const *names = history->run->names;
    int *known = lmx_allocate((size_t)history->run->size, sizeof(int));
    int *carried = lmx_allocate((size_t)history->count, sizeof(int));
    int sections = 0, holder = LMX_NOBODY;
    bool inside = false, crashed_inside = false, held = true;
    for (int i = 0; i < history->count && held; i++) {
        const lmx_event *event = history_event(history, i);
        int cause = history_cause(history, i), *mine = &known[event->rank];
        if (cause != RUN_NO_EVENT && carried[cause] > *mine)
            *mine = carried[cause];
        carried[i] = *mine;
        if (event->kind == LMX_EVENT_ENTER) {
            held = *mine == sections || crashed_inside;
            if (!held)
                lmx_text_printf(text,
                                inside
                                    ? "%s entered while %s was inside"
                                    : "%s entered with no chain of messages from the exit of %s, "
                                      "so only timing kept them apart",
                                names[event->rank], names[holder]);
            sections++;
            holder = event->rank;
            inside = true;
            crashed_inside = false;
        } else if (inside && event->rank == holder &&
                   (event->kind == LMX_EVENT_EXIT || event->kind == LMX_EVENT_CRASH)) {
            *mine = sections;
            inside = false;
            crashed_inside = event->kind == LMX_EVENT_CRASH;
        }
    }
    if (held)
        lmx_text_add(text, "each exit happened before the next entry");
    free(known);
    free(carried);
    return held;
}

static bool verify_fairness(const lock_history *history, lmx_text *text)
{
    const char *const *names = history->run->names;
    uint64_t *asked_at = lmx_allocate((size_t)history->run->size, sizeof *asked_at);
    lmx_stamp previous = {0};
    bool held = true;
    for (int i = 0; i < history->count && held; i++) {
        const lmx_event *event = history_event(history, i);
        if (event->kind == LMX_EVENT_REQUEST)
            asked_at[event->rank] = event->clock;
        if (event->kind != LMX_EVENT_ENTER)
            continue;
        lmx_stamp stamp = {asked_at[event->rank], event->rank, 0};
        held = !lmx_precedes(stamp, previous);
        if (!held)
            lmx_text_printf(text, LMX_STAMP " entered before " LMX_STAMP,
                            (unsigned long long)previous.time, names[previous.rank],
                            (unsigned long long)stamp.time, names[stamp.rank]);
        previous = stamp;
    }
    if (held)
        lmx_text_add(text, "entries followed (timestamp, rank) order");
    free(asked_at);
    return held;
}

static void tally(const lock_history *history, lock_verdict *verdict, lmx_arena *memory)
{
    bool is_lock = lmx_families[lmx_family_named(history->lock->family)].is_lock;
    verdict->by_type =
        lmx_arena_allocate(memory, (size_t)history->lock->type_count, sizeof(size_t));
    for (int i = 0; i < history->count; i++) {
        const lmx_event *event = history_event(history, i);
        if (event->kind == LMX_EVENT_ENTER && is_lock)
            LMX_PUSH(verdict->order, event->rank);
        if (event->kind == LMX_EVENT_SEND) {
            verdict->messages++;
            verdict->by_type[run_type_index(history->lock, event->type)]++;
        }
    }
}

bool property_applies(property which, lmx_family family)
{
    switch (which) {
    case PROPERTY_EXCLUSION: return family == LMX_MUTEX;
    case PROPERTY_CAPACITY: return family == LMX_SEMAPHORE;
    case PROPERTY_AGREEMENT: return lmx_families[family].starts && family != LMX_TERMINATION;
    case PROPERTY_VALIDITY:
    case PROPERTY_TERMINATION: return lmx_families[family].starts;
    default: return lmx_families[family].is_lock;
    }
}

static void verify_lock(const lock_history *history, lock_verdict *verdict, lmx_arena *memory)
{
    static bool (*const checks[PROPERTY_COUNT])(const lock_history *, lmx_text *) = {
        [PROPERTY_EXCLUSION] = verify_exclusion,
        [PROPERTY_CAPACITY] = verify_capacity,
        [PROPERTY_SERVICE] = verify_service,
        [PROPERTY_FAIRNESS] = verify_fairness,
    };
    lmx_family family = lmx_family_named(history->lock->family);
    tally(history, verdict, memory);
    if (lmx_families[family].starts)
        verify_decisions(history, verdict, memory);
    for (int which = 0; which < PROPERTY_COUNT; which++) {
        if (!checks[which] || !property_applies((property)which, family))
            continue;
        lmx_text text = {0};
        finding *found = &verdict->findings[which];
        found->judged = true;
        found->violated = !checks[which](history, &text);
        found->text = lmx_arena_string(memory, lmx_text_string(&text));
        lmx_text_free(&text);
    }
    verdict->findings[PROPERTY_FAIRNESS].optional = !history->lock->promises_order;
}

void verify_run(const lmx_run *run, run_verdict *verdict)
{
    *verdict = (run_verdict){.lock_count = run->locks.count};
    verdict->locks = lmx_arena_allocate(&verdict->memory, run->locks.count, sizeof(lock_verdict));
    LMX_ARRAY(int) *indices = lmx_allocate(run->locks.count, sizeof *indices);
    int *position = lmx_allocate(run->log.events.count, sizeof(int));
    for (size_t i = 0; i < run->log.events.count; i++) {
        const lmx_lock_info *lock = run_lock(run, run->log.events.at[i].lock);
        if (lock) {
            position[i] = (int)indices[lock - run->locks.at].count;
            LMX_PUSH(indices[lock - run->locks.at], (int)i);
        }
    }
    for (size_t i = 0; i < run->locks.count; i++) {
        lock_history history = {run, &run->locks.at[i], indices[i].at, (int)indices[i].count,
                                position};
        verify_lock(&history, &verdict->locks[i], &verdict->memory);
        free(indices[i].at);
    }
    free(indices);
    free(position);
    if (run->interrupted)
        verify_cycles(run, verdict);
}

bool verdict_is_success(const run_verdict *verdict)
{
    for (size_t i = 0; i < verdict->lock_count; i++)
        for (int which = 0; which < PROPERTY_COUNT; which++)
            if (finding_is_failure(&verdict->locks[i].findings[which]))
                return false;
    for (size_t i = 0; i < verdict->expectations.count; i++)
        if (verdict->expectations.at[i].result == EXPECTATION_FAILED)
            return false;
    return true;
}

void verdict_free(run_verdict *verdict)
{
    for (size_t i = 0; i < verdict->lock_count; i++)
        free(verdict->locks[i].order.at);
    free(verdict->expectations.at);
    lmx_arena_free(&verdict->memory);
}
