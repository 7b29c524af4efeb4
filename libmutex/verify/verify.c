#include "verify/verify.h"

#include "verify/verdict/properties.h"

static void tally(const lock_history *history)
{
    lock_verdict *verdict = history->verdict;
    verdict->by_type = lmx_arena_allocate(&history->all->memory, (size_t)history->lock->type_count,
                                          sizeof(size_t));
    for (size_t i = 0; i < history->indices.count; i++) {
        const lmx_event *event = history_event(history, i);
        if (event->kind == LMX_EVENT_ENTER && lmx_families[history->family].is_lock)
            LMX_PUSH(verdict->order, event->rank);
        if (event->kind == LMX_EVENT_SEND) {
            int type = run_type_index(history->lock, event->type);
            verdict->messages++;
            verdict->by_type[type]++;
            verdict->setup_messages += history->lock->types[type].sets_up;
        }
    }
    verdict->entries = verdict->order.count;
}

static void report_invariant(const lock_history *history)
{
    run_invariant found = history->run->invariant;
    lmx_text text = {0};
    lmx_text_add(&text, found.broken ? found.broken : "the algorithm's own, after every step");
    verdict_set(
        history->all, &history->verdict->findings[PROPERTY_INVARIANT],
        found.broken ? VIOLATED : HELD, &text,
        (lmx_group){found.broken && found.events && found.events <= history->run->log.events.count,
                    &(int){(int)found.events - 1}});
}

static void verify_lock(const lock_history *history)
{
    if (history->lock->recorded && history->lock == run_program_lock(history->run)) {
        verify_hang(history);
        verify_ranks(history);
    }
    if (history->lock->recorded) {
        verify_printed_sections(history);
        if (history->family == LMX_ELECTION)
            verify_announcements(history);
        return;
    }
    if (lmx_families[history->family].starts)
        verify_decisions(history);
    if (lmx_families[history->family].is_lock) {
        verify_service(history);
        verify_fairness(history);
        verify_concurrency(history);
    }
    if (history->run->invariant.checked)
        report_invariant(history);
    if (history->family == LMX_UNKNOWN_FAMILY) {
        lmx_error doubt;
        lmx_error_set(&doubt,
                      "this lmx does not know the family \"%.64s\", and has checked nothing of it; "
                      "use a newer libmutex",
                      history->lock->family);
        history->all->doubt = lmx_arena_string(&history->all->memory, doubt.text);
    }
}

void verify_run(const lmx_run *run, run_verdict *verdict)
{
    size_t count = run->locks.count;
    *verdict = (run_verdict){.lock_count = count, .doubt = run->doubt};
    verdict->locks = lmx_arena_allocate(&verdict->memory, count, sizeof(lock_verdict));
    lock_history *histories = lmx_allocate(count, sizeof *histories);
    for (size_t i = 0; i < count; i++)
        histories[i] =
            (lock_history){run, &run->locks.at[i], lmx_family_named(run->locks.at[i].family),
                           .all = verdict, .verdict = &verdict->locks[i]};
    for (size_t i = 0; i < run->log.events.count; i++) {
        lock_history *history = history_of(run, histories, &run->log.events.at[i]);
        if (history)
            LMX_PUSH(history->indices, (int)i);
    }
    for (size_t i = 0; i < count; i++)
        tally(&histories[i]);
    verify_exclusion(run, histories);
    verify_items(run, histories);
    verify_capacity(run, histories);
    for (size_t i = 0; i < count; i++) {
        verify_lock(&histories[i]);
        free(histories[i].indices.at);
    }
    free(histories);
    verify_demands(run, verdict);
    if (run->interrupted)
        verify_deadlock(run, verdict);
}
