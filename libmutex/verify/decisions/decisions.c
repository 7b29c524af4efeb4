/* Reads off the events who has decided what, and when. */
#include "verify/decisions/outcome.h"
#include "verify/verdict/properties.h"

static void take_decision(standing *s, const outcome *o, lmx_group decision, int event)
{
    s->wavered |= o->family != LMX_ELECTION && s->count &&
                  !standing_has_decided(s, decision.ranks, decision.count);
    s->count = decision.count;
    s->decision = decision.ranks;
    s->event = event;
}

static standing *read_standings(const lock_history *history, outcome *o, lmx_arena *memory)
{
    const lmx_lock_info *lock = history->lock;
    standing *all = lmx_arena_allocate(memory, (size_t)o->size, sizeof *all);
    for (int rank = 0; lock->values && rank < o->size; rank++)
        all[rank].value = lock->values[rank];
    for (int i = 0; i < lock->traitors.count; i++)
        all[lock->traitors.ranks[i]].traitor = true;
    for (size_t i = 0; i < history->indices.count; i++) {
        const lmx_event *event = history_event(history, i);
        standing *s = &all[event->rank];
        lmx_roles roles = {.waits_for = s->waits_for};
        lmx_follow_roles(event, &roles);
        s->waits_for = roles.waits_for;
        if (event->kind == LMX_EVENT_DECIDE && event->numbers)
            take_decision(s, o, *event->numbers, history->indices.at[i]);
        if (event->kind == LMX_EVENT_CRASH || event->kind == LMX_EVENT_RECOVER)
            s->crashed = event->kind == LMX_EVENT_CRASH;
        if (event->kind == LMX_EVENT_CRASH && o->family == LMX_ELECTION)
            s->count = 0;
        o->undisturbed &= event->kind != LMX_EVENT_CRASH && event->kind != LMX_EVENT_DROP &&
                          event->kind != LMX_EVENT_TIMER;
    }
    return all;
}

/* The first activity or work that had not ended before this event, or NO_EVENT. */
static int first_late_work(const lock_history *history, int announcement)
{
    const lmx_run *run = history->run;
    bool *before = graph_past(&run->graph, &run->log, run->size, announcement);
    bool *settled = lmx_allocate(run->log.events.count, sizeof(bool));
    int *entered = lmx_allocate((size_t)run->size, sizeof(int)), late = NO_EVENT;
    for (size_t i = 0; i < history->indices.count; i++) {
        const lmx_event *event = history_event(history, i);
        int index = history->indices.at[i], send = run->graph.send_of[index];
        if (event->kind == LMX_EVENT_ENTER)
            entered[event->rank] = index;
        if (event->kind == LMX_EVENT_EXIT)
            settled[entered[event->rank]] = before[index];
        if (send != NO_EVENT)
            settled[send] |= before[index] || event->kind == LMX_EVENT_DROP;
    }
    const lmx_event *step = history_event(history, 0);
    for (size_t i = 0; i < history->indices.count && late == NO_EVENT; i++) {
        const lmx_event *event = history_event(history, i);
        step = lmx_opens_step(event) ? event : step;
        bool is_work = event->kind == LMX_EVENT_ENTER ||
                       (event->kind == LMX_EVENT_SEND && step->kind == LMX_EVENT_WORK);
        late = is_work && !settled[history->indices.at[i]] ? history->indices.at[i] : NO_EVENT;
    }
    free(before);
    free(settled);
    free(entered);
    return late;
}

/* All activity, and the arrival of all work, must have happened before the first announcement. */
static void verify_announcement(const lock_history *history, finding *found)
{
    const lmx_run *run = history->run;
    size_t at = 0;
    while (history_event(history, at)->kind != LMX_EVENT_DECIDE)
        at++;
    int announcement = history->indices.at[at], late = first_late_work(history, announcement);
    lmx_text text = {0};
    if (late == NO_EVENT) {
        lmx_text_add(&text, "all work had ended before the announcement");
        verdict_set(history->all, found, HELD, &text, (lmx_group){0});
        return;
    }
    const lmx_event *work = &run->log.events.at[late];
    lmx_text_printf(&text,
                    work->kind == LMX_EVENT_ENTER
                        ? "%s announced the end while %s could still be active"
                        : "%s announced the end while work could still be on its way to %s",
                    run->names[history_event(history, at)->rank],
                    run->names[work->kind == LMX_EVENT_ENTER ? work->rank : work->peer]);
    verdict_set(history->all, found, VIOLATED, &text, (lmx_group){2, (int[]){late, announcement}});
}

/* The events that show a violation. Those are the decisions; for termination, they are the last
 * steps of the processes that have not decided. */
static lmx_group witnesses_of(const lock_history *history, const outcome *o, property which)
{
    int *events = lmx_arena_allocate(&history->all->memory, (size_t)o->size, sizeof(int)),
        count = 0;
    int *last = no_events((size_t)o->size);
    for (size_t i = 0; i < history->indices.count; i++)
        last[history_event(history, i)->rank] = history->indices.at[i];
    for (int rank = 0; rank < o->size; rank++) {
        const standing *s = &o->of[rank];
        if (which != PROPERTY_TERMINATION && outcome_counts(o, rank))
            events[count++] = s->event;
        if (which == PROPERTY_TERMINATION && standing_is_correct(s) && !s->count &&
            last[rank] != NO_EVENT)
            events[count++] = last[rank];
    }
    free(last);
    return (lmx_group){count, events};
}

static bool has_begun(const lock_history *history)
{
    for (size_t i = 0; i < history->indices.count; i++)
        if (history_event(history, i)->kind == LMX_EVENT_START ||
            history_event(history, i)->kind == LMX_EVENT_RECOVER)
            return true;
    return false;
}

/* In an election only each process's last decision is judged. If one had another leader before,
 * this says so in the summary. */
static void tell_former_leader(const lock_history *history, const outcome *o)
{
    for (size_t i = history->indices.count; o->family == LMX_ELECTION && i-- > 0;) {
        const lmx_event *event = history_event(history, i);
        if (event->kind != LMX_EVENT_DECIDE || !event->numbers || !outcome_counts(o, event->rank) ||
            standing_has_decided(&o->of[event->rank], event->numbers->ranks, event->numbers->count))
            continue;
        TELL(o, "; but earlier, %s took %s for the leader", o->names[event->rank],
             o->names[event->numbers->ranks[0]]);
        return;
    }
}

static void verify_property(const lock_history *history, outcome o, property which)
{
    finding *found = &history->verdict->findings[which];
    lmx_group witnesses = witnesses_of(history, &o, which);
    lmx_text text = {0};
    o.text = &text;
    /* Until a run has ended, anybody may yet decide or crash, and a leader may yet be replaced. */
    bool may_change = which == PROPERTY_TERMINATION || o.family == LMX_ELECTION ||
                      o.family == LMX_AGREEMENT || lmx_families[o.family].has_waits;
    if (history->run->interrupted && may_change) {
        lmx_text_add(&text, "the trace ends too soon to tell");
        verdict_set(history->all, found, INCOMPLETE, &text, witnesses);
    } else if (!has_begun(history)) {
        verdict_set_untested(history->all, found, "nobody started");
        history->all->doubt = "the algorithm never ran";
    } else if (which != PROPERTY_TERMINATION && !witnesses.count) {
        verdict_set_untested(history->all, found,
                             lmx_families[o.family].announces ? "nothing was announced"
                                                              : "nobody decided");
    } else if (o.family == LMX_TERMINATION && which == PROPERTY_VALIDITY) {
        verify_announcement(history, found);
    } else if (outcome_holds(&o, which)) {
        if (which != PROPERTY_TERMINATION)
            tell_former_leader(history, &o);
        verdict_set(history->all, found, HELD, &text, (lmx_group){0});
    } else {
        verdict_set(history->all, found, VIOLATED, &text, witnesses);
    }
}

/* The waits that are left once nothing more can happen. */
static void find_waits(const lock_history *history, const outcome *o)
{
    finding *found = &history->verdict->findings[PROPERTY_TERMINATION];
    if (found->verdict == INCOMPLETE ||
        (found->verdict == HELD && !lmx_families[o->family].has_waits))
        return;
    for (int rank = 0; rank < o->size; rank++)
        for (int i = 0; !o->of[rank].crashed && i < o->of[rank].waits_for.count; i++)
            verdict_add_wait(history->all, found,
                             (blocked_wait){rank, o->of[rank].waits_for.ranks[i]});
    int *ranks = lmx_arena_allocate(&history->all->memory, (size_t)o->size, sizeof *ranks);
    found->cycle = (lmx_group){cycles_find(o, ranks), ranks};
}

void verify_decisions(const lock_history *history)
{
    const lmx_lock_info *lock = history->lock;
    outcome o = {history->family,
                 history->run->size,
                 lock->obeys_first ? lock->first : LMX_NOBODY,
                 true,
                 history->run->names,
                 .tolerance = lock->tolerance};
    o.of = history->verdict->standings = read_standings(history, &o, &history->all->memory);
    for (property which = 0; which < PROPERTY_COUNT; which++)
        if (property_applies(which, o.family))
            verify_property(history, o, which);
    find_waits(history, &o);
}
