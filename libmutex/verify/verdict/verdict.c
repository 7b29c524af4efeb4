#include "verify/verdict/verdict.h"

enum { MOST_WAITS = 512 }; /* more would make no picture */

const char *const property_names[] = {"exclusion",   "capacity", "agreement",   "validity",
                                      "invariant",   "service",  "termination", "fairness",
                                      "concurrency", NULL};

const char *const verdict_names[] = {"not judged", "held", "violated", "incomplete"};

bool property_applies(property which, lmx_family family)
{
    switch (which) {
    case PROPERTY_EXCLUSION: return lmx_families[family].is_lock && family != LMX_SEMAPHORE;
    case PROPERTY_INVARIANT: return false;
    case PROPERTY_CONCURRENCY:
        return lmx_families[family].is_lock && !lmx_families[family].exclusive;
    case PROPERTY_CAPACITY: return lmx_families[family].counts_units;
    case PROPERTY_AGREEMENT: return lmx_families[family].starts && !lmx_families[family].announces;
    case PROPERTY_VALIDITY:
    case PROPERTY_TERMINATION: return lmx_families[family].starts;
    default: return lmx_families[family].is_lock;
    }
}

void verdict_set(run_verdict *all, finding *f, verdict_kind verdict, lmx_text *text,
                 lmx_group witnesses)
{
    f->verdict = verdict;
    f->untested = false;
    f->text = lmx_arena_string(&all->memory, lmx_text_string(text));
    f->witnesses =
        (lmx_group){witnesses.count, lmx_arena_duplicate(&all->memory, witnesses.ranks,
                                                         (size_t)witnesses.count, sizeof(int))};
    lmx_text_free(text);
}

void verdict_add_wait(run_verdict *all, finding *f, blocked_wait wait)
{
    if (f->waits.count == MOST_WAITS)
        return;
    for (size_t i = 0; i < f->waits.count; i++)
        if (f->waits.at[i].rank == wait.rank && f->waits.at[i].on == wait.on)
            return;
    wait.what = lmx_arena_string(&all->memory, wait.what);
    LMX_PUSH(f->waits, wait);
}

const finding *verdict_cycle(const lock_verdict *lock)
{
    for (int which = 0; which < PROPERTY_COUNT; which++)
        if (lock->findings[which].cycle.count)
            return &lock->findings[which];
    return NULL;
}

void verdict_set_untested(run_verdict *all, finding *f, const char *why)
{
    lmx_text text = {0};
    lmx_text_printf(&text, "%s, so there was nothing to check", why);
    verdict_set(all, f, INCOMPLETE, &text, (lmx_group){0});
    f->untested = true;
}

bool verdict_has_failure(const run_verdict *verdict)
{
    for (size_t i = 0; i < verdict->lock_count; i++)
        for (int which = 0; which < PROPERTY_COUNT; which++)
            if (finding_is_failure(&verdict->locks[i].findings[which]))
                return true;
    for (size_t i = 0; i < verdict->expectations.count; i++)
        if (verdict->expectations.at[i].result == EXPECTATION_FAILED)
            return true;
    return false;
}

bool verdict_is_success(const run_verdict *verdict)
{
    return !verdict_has_failure(verdict) && !verdict->doubt;
}

void verdict_free(run_verdict *verdict)
{
    for (size_t i = 0; i < verdict->lock_count; i++) {
        free(verdict->locks[i].order.at);
        for (int which = 0; which < PROPERTY_COUNT; which++)
            free(verdict->locks[i].findings[which].waits.at);
    }
    free(verdict->expectations.at);
    lmx_arena_free(&verdict->memory);
}
