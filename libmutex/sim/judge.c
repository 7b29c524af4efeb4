#include "sim/judge.h"

#include "trace/outcome.h"

enum { MOST_LISTED = 40 };

typedef struct {
    const scenario *scenario;
    const lmx_run *run;
    lock_verdict *lock;
    int *units_held; /* by rank, after `replayed` events */
    size_t replayed;
    lmx_text found;
} judge;

static bool judge_order(judge *j, const expectation *e)
{
    size_t count = j->lock->order.count;
    bool same = count == (size_t)e->ranks.count;
    for (size_t i = 0; same && i < count; i++)
        same = j->lock->order.at[i] == e->ranks.ranks[i];
    lmx_text_add(&j->found, count ? "the order was" : "nobody entered");
    for (size_t i = 0; i < count && i <= MOST_LISTED; i++)
        lmx_text_printf(&j->found, " %s",
                        i < MOST_LISTED ? j->run->names[j->lock->order.at[i]] : "...");
    return same;
}

static bool judge_messages(judge *j, const expectation *e)
{
    size_t sent = e->type == ANY_TYPE ? j->lock->messages : j->lock->by_type[e->type];
    lmx_text_printf(&j->found, "%zu %s sent", sent, sent == 1 ? "was" : "were");
    return sent == (size_t)e->count;
}

static bool judge_violation(judge *j, const expectation *e)
{
    finding *findings = j->lock->findings;
    lmx_text_printf(&j->found, "%s %s", property_names[e->violated],
                    findings[e->violated].judged ? "held" : "does not apply");
    if (!findings[e->violated].violated)
        return false;
    /* Once a grave property is broken, the lesser ones mean little. */
    for (int which = (int)e->violated; which < PROPERTY_COUNT; which++)
        findings[which].expected = true;
    return true;
}

static bool judge_inside(judge *j, const expectation *e, size_t position)
{
    for (; j->replayed < position; j->replayed++) {
        const lmx_event *event = &j->run->log.events.at[j->replayed];
        if (lmx_units_taken(event))
            j->units_held[event->rank] += lmx_units_taken(event);
    }
    for (int i = 0; i < e->ranks.count; i++) {
        if (!j->units_held[e->ranks.ranks[i]]) {
            lmx_text_printf(&j->found, "%s was not inside", j->run->names[e->ranks.ranks[i]]);
            return false;
        }
    }
    return true;
}

static bool judge_decision(judge *j, const expectation *e)
{
    const standing *all = j->lock->standings;
    outcome o = {j->scenario->spec.algorithm->family, .names = j->run->names, .of = all,
                 .text = &j->found};
    int deciders = 0;
    for (int rank = 0; rank < j->run->size; rank++) {
        /* Only one process announces a termination. */
        bool meant = e->ranks.count ? lmx_find(e->ranks.ranks, e->ranks.count, rank) >= 0
                                    : standing_is_correct(&all[rank]) &&
                                          (o.family != LMX_TERMINATION || all[rank].count);
        if (meant && !standing_has_decided(&all[rank], e->decision.ranks, e->decision.count)) {
            lmx_text_printf(&j->found, "%s decided ", o.names[rank]);
            outcome_tell_decision(&o, rank);
            return false;
        }
        deciders += meant;
    }
    lmx_text_add(&j->found, "nobody decided");
    return deciders;
}

static bool judge_blocked(judge *j, const expectation *e)
{
    finding *termination = &j->lock->findings[PROPERTY_TERMINATION];
    lmx_text_add(&j->found, termination->judged ? termination->text : "the run has not ended");
    for (int rank = 0; rank < j->run->size; rank++) {
        const standing *s = &j->lock->standings[rank];
        if ((standing_is_correct(s) && !s->count) !=
            (lmx_find(e->ranks.ranks, e->ranks.count, rank) >= 0))
            return false;
    }
    termination->expected = true;
    return true;
}

/* A count of messages is the same in any order if the algorithm's cost is fixed and nothing fails.
 */
static bool has_fixed_count(const judge *j)
{
    for (size_t i = 0; i < j->scenario->steps.count; i++) {
        const scenario_step *step = &j->scenario->steps.at[i];
        if (step_is_fault(step->verb) || (step->verb == DO_EXIT && step->units != LMX_UNSET))
            return false;
    }
    return !j->scenario->timeout && j->run->locks.at[0].cost.least == j->run->locks.at[0].cost.most;
}

void judge_expectations(const scenario *s, const lmx_run *run, const size_t *expected_at,
                        run_verdict *verdict)
{
    judge j = {s, run, &verdict->locks[0], lmx_allocate((size_t)s->size, sizeof(int)), 0, {0}};
    bool fixed_count = has_fixed_count(&j);
    for (size_t i = 0; i < s->expectations.count; i++) {
        const expectation *e = &s->expectations.at[i];
        lmx_text_clear(&j.found);
        bool met = false, in_any_order = false;
        switch (e->kind) {
        case EXPECT_ORDER: met = judge_order(&j, e); break;
        case EXPECT_INSIDE: met = expected_at && judge_inside(&j, e, expected_at[i]); break;
        case EXPECT_VIOLATION: met = in_any_order = judge_violation(&j, e); break;
        case EXPECT_DECIDE: met = in_any_order = judge_decision(&j, e); break;
        case EXPECT_BLOCKED: met = in_any_order = judge_blocked(&j, e); break;
        case EXPECT_MESSAGES:
            met = judge_messages(&j, e);
            in_any_order = fixed_count;
            break;
        }
        judged_expectation judged = {e->line, met ? EXPECTATION_MET : EXPECTATION_FAILED, e->text,
                                     NULL};
        if (!expected_at && !in_any_order)
            judged.result = EXPECTATION_SKIPPED;
        if (judged.result == EXPECTATION_FAILED)
            judged.found = lmx_arena_string(&verdict->memory, j.found.at);
        LMX_PUSH(verdict->expectations, judged);
    }
    free(j.units_held);
    lmx_text_free(&j.found);
}
