#include "commands/notices.h"

#include "launch/ranks.h"

#include <stdio.h>

static void tell_skipped_steps(const scenario *s)
{
    size_t skipped = 0;
    bool timed_faults = false;
    for (size_t i = 0; i < s->steps.count; i++) {
        const scenario_step *step = &s->steps.at[i];
        skipped += !free_run_keeps(step) && step->verb != DO_EXPECT;
        timed_faults |= step->tick > 0 && step_is_fault(step->verb);
    }
    if (!skipped && !s->expectations.count && !timed_faults)
        return;
    fputs("lmx: in a free run the network chooses the order, so ", stderr);
    if (skipped)
        fprintf(stderr, "%zu step%s and ", skipped, lmx_plural(skipped));
    fprintf(stderr, "any expectations that depend on it are skipped%s\n",
            timed_faults
                ? "; a message takes far less than a tick, so a timed fault may come too late"
                : "");
}

static void tell_idle_lines(const world *w)
{
    const scenario *s = w->scenario;
    for (int rank = 0; rank < s->size; rank++) {
        const world_process *process = &w->processes[rank];
        if (process->actor.node.fuse.lit)
            fprintf(stderr, "%s: %s never sent enough to crash\n", s->origin, s->names[rank]);
        if (s->spec.algorithm->work && process->next_postponed < process->postponed.count)
            fprintf(stderr, "%s:%d: %s was never active after that, so it did not send\n",
                    s->origin, s->steps.at[process->postponed.at[process->next_postponed]].line,
                    s->names[rank]);
    }
}

static bool has_start(const scenario *s)
{
    for (size_t i = 0; i < s->steps.count; i++)
        if (s->steps.at[i].verb == DO_START)
            return true;
    return false;
}

static bool names_a_higher_number_than_its_last(const scenario *s)
{
    int64_t last, other;
    for (int rank = 0;
         rank < s->size && lmx_parse_number(s->names[s->size - 1], 0, INT64_MAX, &last); rank++)
        if (lmx_parse_number(s->names[rank], 0, INT64_MAX, &other) && other > last)
            return true;
    return false;
}

void tell_notices(const world *w, run_mode mode)
{
    const scenario *s = w->scenario;
    const lmx_algorithm *algorithm = s->spec.algorithm;
    if (mode == RUN_FREE)
        tell_skipped_steps(s);
    else
        tell_idle_lines(w);
    if (algorithm->start && !(algorithm->traits & LMX_ALL_START) && !has_start(s))
        fprintf(stderr, "%s: there is no \"start\" line; add one, such as \"start %s\"\n",
                s->origin, s->names[0]);
    if (algorithm->family == LMX_ELECTION && names_a_higher_number_than_its_last(s))
        fprintf(stderr, "%s: names are only labels, and the last process counts as the highest\n",
                s->origin);
}
