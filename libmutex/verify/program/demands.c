/* "entries at least" and "messages at most", for a recorded program. */
#include "verify/verdict/properties.h"

#define ROUNDING 1e-6

typedef struct {
    size_t entries;
    bool takes_part, is_dead;
} share;

static void add_result(run_verdict *verdict, const run_demand *demand, expectation_result result,
                       lmx_text *found)
{
    LMX_PUSH(verdict->expectations,
             (judged_expectation){demand->line, result, demand->text,
                                  result == EXPECTATION_FAILED
                                      ? lmx_arena_string(&verdict->memory, found->at)
                                      : NULL});
    lmx_text_free(found);
}

/* Counts each rank's entries. In an election, announcing a leader counts as an entry. */
static void count_shares(const lmx_run *run, const lmx_lock_info *lock, share *shares)
{
    memset(shares, 0, (size_t)run->size * sizeof *shares);
    for (const lmx_event *event = run->log.events.at;
         event < run->log.events.at + run->log.events.count; event++) {
        bool enters = event->kind == LMX_EVENT_ENTER || event->kind == LMX_EVENT_DECIDE;
        if (event->kind == LMX_EVENT_CRASH || event->kind == LMX_EVENT_RECOVER)
            shares[event->rank].is_dead = event->kind == LMX_EVENT_CRASH;
        if ((enters || event->kind == LMX_EVENT_REQUEST) &&
            run_lock_is_part(run, event->lock, lock->id)) {
            shares[event->rank].takes_part = true;
            shares[event->rank].entries += enters;
        }
    }
}

/* Unless the ranks are named, one may stay out of all locks, as a coordinator does. */
static void judge_entries(const lmx_run *run, run_verdict *verdict)
{
    const run_demand *demand = &run->least_entries;
    share *shares = lmx_allocate((size_t)run->size, sizeof *shares);
    bool *takes_part = lmx_allocate((size_t)run->size, sizeof *takes_part);
    lmx_text found = {0};
    for (const lmx_lock_info *lock = run->locks.at; lock < run->locks.at + run->locks.count;
         lock++) {
        bool is_election = lmx_family_named(lock->family) == LMX_ELECTION, any = false;
        if (!lock->recorded || !*lock->name || strchr(lock->name, ' '))
            continue;
        count_shares(run, lock, shares);
        for (int rank = 0; rank < run->size; rank++) {
            const share *own = &shares[rank];
            bool must = demand->first_rank == LMX_NOBODY
                            ? own->takes_part || is_election
                            : rank >= demand->first_rank && rank <= demand->last_rank;
            any |= own->entries != 0;
            takes_part[rank] |= own->takes_part || own->is_dead;
            double least = is_election && run_has_sections(run, false) ? 1 : demand->bound;
            if (must && !own->is_dead && (double)own->entries < least - ROUNDING && !found.count)
                lmx_text_printf(&found,
                                is_election ? "%s announced a leader%.0s %zu time%s"
                                            : "%s entered %s %zu time%s",
                                run->names[rank], lock->name, own->entries,
                                lmx_plural(own->entries));
        }
        if (!any && !found.count && demand->bound > 0)
            lmx_text_printf(&found, "nobody entered %s", lock->name);
    }
    for (int rank = 0, first = LMX_NOBODY;
         demand->first_rank == LMX_NOBODY && demand->bound > 0 && !found.count && rank < run->size;
         rank++) {
        if (!takes_part[rank] && first != LMX_NOBODY)
            lmx_text_printf(&found, "%s and %s never entered, and only one rank may stay out",
                            run->names[first], run->names[rank]);
        first = takes_part[rank] ? first : rank;
    }
    if (found.count && run->interrupted && !verdict->doubt)
        verdict->doubt = "the run was stopped before every rank had entered often enough";
    /* A program may run for a fixed time, and lmx's own delays have then taken its entries. The
     * runs with short delays, or none, still judge it. */
    bool is_excused = run->was_slowed && run_has_sections(run, false);
    add_result(verdict, demand,
               !found.count                     ? EXPECTATION_MET
               : run->interrupted || is_excused ? EXPECTATION_SKIPPED
                                                : EXPECTATION_FAILED,
               &found);
    free(shares);
    free(takes_part);
}

/* Counts the messages that the bound is about. A program needs some way to say that it has
 * finished. So the last message from one rank to another is not counted, if its sender never enters
 * afterwards. */
static size_t count_messages(const lmx_run *run, size_t *entries)
{
    size_t size = (size_t)run->size, messages = 0;
    bool *is_charged = lmx_allocate(size * size, sizeof *is_charged);
    for (size_t i = run->log.events.count; i-- > 0;) {
        const lmx_event *event = &run->log.events.at[i];
        if (event->kind == LMX_EVENT_ENTER)
            memset(is_charged + (size_t)event->rank * size, true, size);
        *entries += event->kind == LMX_EVENT_ENTER;
        if (event->kind != LMX_EVENT_SEND || event->peer == event->rank)
            continue;
        bool *charged = &is_charged[(size_t)event->rank * size + (size_t)event->peer];
        messages += *charged || !run_has_sections(run, false);
        *charged = true;
    }
    free(is_charged);
    return messages;
}

/* The bound allows for a run that was stopped. In that, each rank may have sent the messages for an
 * entry that it never got. */
static void judge_messages(const lmx_run *run, run_verdict *verdict)
{
    const run_demand *demand = &run->most_messages;
    size_t entries = 0, messages = count_messages(run, &entries);
    bool is_over = !run->interrupted || run->is_stuck;
    lmx_text found = {0};
    if (!run_has_sections(run, false)) {
        if ((double)messages > demand->bound + ROUNDING && is_over)
            lmx_text_printf(&found, "the run took %zu, and not %.4g", messages, demand->bound);
    } else if (entries &&
               (double)messages >
                   demand->bound * (double)(entries + (run->interrupted ? (size_t)run->size : 0)) +
                       ROUNDING) {
        lmx_text_printf(&found, "an entry took %.2f on average, and not %.4g",
                        (double)messages / (double)entries, demand->bound);
    }
    if (found.count || entries || (!run_has_sections(run, false) && is_over))
        add_result(verdict, demand, found.count ? EXPECTATION_FAILED : EXPECTATION_MET, &found);
}

void verify_demands(const lmx_run *run, run_verdict *verdict)
{
    /* A run that has hung or crashed has a graver fault, which is the cause. */
    if (run->interrupted && verdict_has_failure(verdict))
        return;
    if (run->least_entries.line)
        judge_entries(run, verdict);
    if (run->most_messages.line)
        judge_messages(run, verdict);
}
