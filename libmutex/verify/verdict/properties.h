/* The files that each judge one property. */
#ifndef LMX_PROPERTIES_H
#define LMX_PROPERTIES_H

#include "verify/verdict/verdict.h"

/* The events of one lock. */
typedef struct {
    const lmx_run *run;
    const lmx_lock_info *lock;
    lmx_family family;
    LMX_ARRAY(int) indices; /* in the run's log */
    run_verdict *all;
    lock_verdict *verdict;
} lock_history;

static inline const lmx_event *history_event(const lock_history *history, size_t i)
{
    return &history->run->log.events.at[history->indices.at[i]];
}

/* That of an event's lock, among those of all locks; NULL if it has none. */
static inline lock_history *history_of(const lmx_run *run, lock_history *histories,
                                       const lmx_event *event)
{
    const lmx_lock_info *lock = run_lock(run, event->lock);
    return lock ? &histories[lock - run->locks.at] : NULL;
}

/* These follow happened-before through the whole run, so each takes all the locks in one pass. */
void verify_exclusion(const lmx_run *run, lock_history *histories);
void verify_capacity(const lmx_run *run, lock_history *histories);

void verify_items(const lmx_run *run, lock_history *histories);

void verify_concurrency(const lock_history *history);
void verify_service(const lock_history *history);
void verify_fairness(const lock_history *history);
/* All the properties of a family that decides. */
void verify_decisions(const lock_history *history);
/* For the locks of a recorded program: whether it hangs, and how each rank was served. */
void verify_hang(const lock_history *history);
void verify_ranks(const lock_history *history);
/* Adds who waits for a lock that another holds, and any cycle of those, to a hang. */
void verify_tell_held_cycle(const lock_history *history, lmx_text *text);
/* Adds the answers that these ranks have not had, to the words and the waits of a hang. */
void verify_tell_missing_answers(const lock_history *history, const bool *is_unexplained,
                                 lmx_text *text);
void verify_announcements(const lock_history *history);
/* The bounds of its rules, as expectations. */
void verify_demands(const lmx_run *run, run_verdict *verdict);
/* Quotes the lines that a violation is about, or withdraws a verdict that cannot be trusted. */
void verify_printed_sections(const lock_history *history);
/* Overrules the service of locks whose users wait for each other. */
void verify_deadlock(const lmx_run *run, run_verdict *verdict);

#endif
