#include "sim/expectations.h"

#include "verify/decisions/outcome.h"

enum { MOST_LISTED = 40 };

typedef struct {
    const scenario *scenario;
    const lmx_run *run;
    lock_verdict *lock;
    int *units_held; /* by rank, after `replayed` events */
    bool *waits;
    size_t replayed;
    lmx_text found;
} comparison;

static bool meets_order(comparison *c, const expectation *e)
{
    size_t count = c->lock->order.count;
    bool same = count == (size_t)e->ranks.count;
    for (size_t i = 0; same && i < count; i++)
        same = c->lock->order.at[i] == e->ranks.ranks[i];
    lmx_text_add(&c->found, count ? "the order was" : "nobody entered");
    for (size_t i = 0; i < count && i <= MOST_LISTED; i++)
        lmx_text_printf(&c->found, " %s",
                        i < MOST_LISTED ? c->run->names[c->lock->order.at[i]] : "...");
    return same;
}

static bool meets_messages(comparison *c, const expectation *e)
{
    size_t sent = e->type == ANY_TYPE ? c->lock->messages : c->lock->by_type[e->type];
    lmx_text_printf(&c->found, "%zu %s sent", sent, sent == 1 ? "was" : "were");
    return sent == (size_t)e->count;
}

static bool meets_violation(comparison *c, const expectation *e)
{
    finding *findings = c->lock->findings;
    lmx_text_printf(&c->found, "%s %s", property_names[e->violated],
                    findings[e->violated].verdict == HELD ? "held"
                    : findings[e->violated].verdict       ? "was not put to the test"
                                                          : "does not apply");
    if (findings[e->violated].verdict != VIOLATED)
        return false;
    /* Once a grave property is broken, the lesser ones mean little. */
    for (int which = (int)e->violated; which < PROPERTY_COUNT; which++)
        findings[which].expected = true;
    return true;
}

static bool meets_phase(comparison *c, const expectation *e, size_t position)
{
    for (; c->replayed < position; c->replayed++) {
        const lmx_event *event = &c->run->log.events.at[c->replayed];
        if (lmx_units_taken(event))
            c->units_held[event->rank] += lmx_units_taken(event);
        if (event->kind == LMX_EVENT_REQUEST || event->kind == LMX_EVENT_CRASH ||
            lmx_ends_request(event))
            c->waits[event->rank] = event->kind == LMX_EVENT_REQUEST;
    }
    for (int i = 0; i < e->ranks.count; i++) {
        int rank = e->ranks.ranks[i];
        if (e->kind == EXPECT_INSIDE ? !c->units_held[rank] : !c->waits[rank]) {
            lmx_text_printf(&c->found, "%s was not %s", c->run->names[rank],
                            e->kind == EXPECT_INSIDE ? "inside" : "waiting");
            return false;
        }
    }
    return true;
}

static bool meets_decision(comparison *c, const expectation *e)
{
    const standing *all = c->lock->standings;
    outcome o = {c->scenario->spec.algorithm->family, .names = c->run->names, .of = all,
                 .text = &c->found};
    int deciders = 0;
    for (int rank = 0; rank < c->run->size; rank++) {
        /* Only one process announces a termination. */
        bool meant = e->ranks.count ? lmx_find(e->ranks.ranks, e->ranks.count, rank) >= 0
                                    : standing_is_correct(&all[rank]) &&
                                          (!lmx_families[o.family].announces || all[rank].count);
        if (meant && !standing_has_decided(&all[rank], e->decision.ranks, e->decision.count)) {
            lmx_text_printf(&c->found, "%s decided ", o.names[rank]);
            outcome_tell_decision(&o, rank);
            return false;
        }
        deciders += meant;
    }
    lmx_text_add(&c->found, "nobody decided");
    return deciders;
}

static bool meets_blocked(comparison *c, const expectation *e)
{
    finding *termination = &c->lock->findings[PROPERTY_TERMINATION];
    lmx_text_add(&c->found,
                 termination->verdict != INCOMPLETE ? termination->text : "the run has not ended");
    for (int rank = 0; rank < c->run->size; rank++) {
        const standing *s = &c->lock->standings[rank];
        if ((standing_is_correct(s) && !s->count) !=
            (lmx_find(e->ranks.ranks, e->ranks.count, rank) >= 0))
            return false;
    }
    termination->expected = true;
    return true;
}

/* A count of messages is the same in any order if the algorithm's cost is fixed and nothing fails.
 */
static bool has_fixed_count(const comparison *c)
{
    for (size_t i = 0; i < c->scenario->steps.count; i++) {
        const scenario_step *step = &c->scenario->steps.at[i];
        if (step_is_fault(step->verb) || step->verb == DO_CANCEL || step->trying ||
            (step->verb == DO_EXIT && step->units != LMX_UNSET))
            return false;
    }
    return !c->scenario->timeout && c->run->locks.at[0].cost.least == c->run->locks.at[0].cost.most;
}

void check_expectations(const scenario *s, const lmx_run *run, const size_t *expected_at,
                        run_verdict *verdict)
{
    comparison c = {s, run, &verdict->locks[0], lmx_allocate((size_t)s->size, sizeof(int)),
                    lmx_allocate((size_t)s->size, sizeof(bool))};
    bool fixed_count = has_fixed_count(&c);
    for (size_t i = 0; i < s->expectations.count; i++) {
        const expectation *e = &s->expectations.at[i];
        lmx_text_clear(&c.found);
        bool met = false, in_any_order = false;
        switch (e->kind) {
        case EXPECT_ORDER: met = meets_order(&c, e); break;
        case EXPECT_WAITING:
        case EXPECT_INSIDE: met = expected_at && meets_phase(&c, e, expected_at[i]); break;
        case EXPECT_VIOLATION: met = in_any_order = meets_violation(&c, e); break;
        case EXPECT_DECIDE: met = in_any_order = meets_decision(&c, e); break;
        case EXPECT_BLOCKED: met = in_any_order = meets_blocked(&c, e); break;
        case EXPECT_MESSAGES:
            met = meets_messages(&c, e);
            in_any_order = fixed_count;
            break;
        }
        judged_expectation judged = {e->line, met ? EXPECTATION_MET : EXPECTATION_FAILED, e->text,
                                     NULL};
        if (!expected_at && !in_any_order)
            judged.result = EXPECTATION_SKIPPED;
        if (judged.result == EXPECTATION_FAILED)
            judged.found = lmx_arena_string(&verdict->memory, c.found.at);
        LMX_PUSH(verdict->expectations, judged);
    }
    free(c.units_held);
    free(c.waits);
    lmx_text_free(&c.found);
}
