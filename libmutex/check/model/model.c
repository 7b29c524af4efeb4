#include "check/model/model.h"

#include "verify/decisions/outcome.h"

void model_open(model *m, model_rules rules)
{
    *m = (model){.rules = rules, .size = rules.scenario->size};
    steps_open(&m->steps, rules.scenario);
    m->steps.places_stamps = rules.places;
}

void model_close(model *m)
{
    steps_close(&m->steps);
}

/* The order in which the messages in flight are kept: by channel, and then oldest first. Where
 * messages may overtake, their age does not matter. They are then sorted by number, so that the
 * same messages always make the same state. */
static bool goes_before(const model *m, uint32_t a, uint32_t b)
{
    int first = m->steps.messages.at[a].channel, second = m->steps.messages.at[b].channel;
    return first != second ? first < second : m->rules.unordered && !m->keep_order && a < b;
}

void state_post(const model *m, system_state *state, uint32_t message)
{
    if (state_local(m, state, m->steps.messages.at[message].to)->crashed)
        return;
    LMX_PUSH(state->flights, message);
    uint32_t *at = &state->flights.at[state->flights.count - 1];
    for (; at > state->flights.at && goes_before(m, message, at[-1]); at--)
        at[0] = at[-1];
    *at = message;
}

void state_withdraw(system_state *state, uint32_t message)
{
    size_t at = 0;
    while (state->flights.at[at] != message)
        at++;
    for (state->flights.count--; at < state->flights.count; at++)
        state->flights.at[at] = state->flights.at[at + 1];
}

bool model_clocks_are_spent(const model *m, const system_state *state)
{
    unsigned traits = m->rules.scenario->spec.algorithm->traits;
    bool spent = (traits & (LMX_STAMPS_REQUESTS | LMX_READS_CLOCK)) == LMX_STAMPS_REQUESTS;
    for (int rank = 0; spent && rank < m->size; rank++)
        spent = !state_local(m, state, rank)->left;
    return spent;
}

/* Drops the messages to crashed processes and, if the clocks are `spent`, sets all of them to 0. */
static void tidy(model *m, system_state *state, bool spent)
{
    size_t count = state->flights.count;
    state->flights.count = 0;
    for (size_t i = 0; i < count; i++)
        state_post(m, state,
                   spent ? steps_timeless_message(&m->steps, state->flights.at[i])
                         : state->flights.at[i]);
    for (int rank = 0; spent && rank < m->size; rank++)
        state->locals[rank] = steps_timeless_local(&m->steps, state->locals[rank]);
}

static lmx_request request_of(const model *m, const local *process, int units)
{
    return steps_request(&m->steps, units, process->mode, process->group, false);
}

static bool share_an_item(const model *m, const local *a, const local *b)
{
    lmx_group first = steps_list(&m->steps, a->items), second = steps_list(&m->steps, b->items);
    for (int i = 0; i < first.count; i++)
        if (lmx_ids_find(second, first.ranks[i]) >= 0)
            return true;
    return false;
}

unsigned model_enter(const model *m, system_state *state, lmx_stamp entry)
{
    const lmx_algorithm *algorithm = m->rules.scenario->spec.algorithm;
    const local *newcomer = state_local(m, state, entry.rank);
    lmx_request inside[m->size > 0 ? m->size : 1];
    size_t count = 0;
    unsigned broken = 0;
    for (int rank = 0; rank < m->size; rank++) {
        const local *other = state_local(m, state, rank);
        if (rank == entry.rank || !other->held)
            continue;
        inside[count++] = request_of(m, other, other->held);
        broken |= share_an_item(m, newcomer, other) ? BROKEN(PROPERTY_EXCLUSION) : 0;
    }
    lmx_admission admission = lmx_admit(algorithm->family, m->steps.nodes[0].self.capacity, inside,
                                        count, request_of(m, newcomer, newcomer->held));
    broken |= admission == LMX_CONFLICTS  ? BROKEN(PROPERTY_EXCLUSION)
              : admission == LMX_OVERFULL ? BROKEN(PROPERTY_CAPACITY)
                                          : 0;
    if (algorithm->traits & LMX_PROMISES_ORDER) {
        broken |= lmx_precedes(entry, state->last_entry) ? BROKEN(PROPERTY_FAIRNESS) : 0;
        state->last_entry = entry;
    }
    return broken;
}

/* Whether the end has been announced while work remains. */
static bool is_premature(const model *m, const system_state *state)
{
    bool announced = false, working = false;
    for (int rank = 0; rank < m->size; rank++) {
        announced |= state_local(m, state, rank)->decision != NO_LIST;
        working |= state_local(m, state, rank)->phase == LMX_INSIDE;
    }
    for (size_t i = 0; i < state->flights.count; i++)
        working |= m->steps.messages.at[state->flights.at[i]].is_work;
    return announced && working;
}

/* The timer of `until_rank` is about to run out, so this takes its ticks off every time-out. In the
 * model, messages take no time, and this is the only way in which time passes. */
static void pass_time(model *m, system_state *state, int until_rank)
{
    const local *first = state_local(m, state, until_rank);
    int ticks =
        first->timer == LMX_TIMER_TIMEOUT && !m->rules.early_timeouts ? first->timer_ticks : 0;
    for (int rank = 0; ticks && rank < m->size; rank++)
        if (state_local(m, state, rank)->timer == LMX_TIMER_TIMEOUT)
            state->locals[rank] = steps_older_local(&m->steps, state->locals[rank], ticks);
}

unsigned model_apply(model *m, system_state *state, move chosen)
{
    lmx_family family = m->rules.scenario->spec.algorithm->family;
    bool crashes = chosen.verb == DO_CRASH || chosen.fuse;
    if (chosen.verb == DO_DELIVER || chosen.verb == DO_DROP)
        state_withdraw(state, chosen.value);
    state->drops += chosen.verb == DO_DROP;
    state->entered = false;
    if (chosen.verb == DO_DROP)
        return 0;
    if (chosen.verb == DO_TIMER)
        pass_time(m, state, chosen.rank);
    state->noticed = !crashes && (state->noticed ||
                                  (chosen.verb == DO_START && (chosen.sure || !state->crashes)));
    state->crashes += crashes;
    response result = steps_respond(&m->steps, stimulus_of(state, chosen));
    state->locals[chosen.rank] = result.local;
    state->entered = result.entered;
    for (uint32_t i = 0; i < result.sent_count; i++)
        state_post(m, state, m->steps.sent.at[result.first_sent + i]);
    bool spent = model_clocks_are_spent(m, state);
    if (spent || crashes)
        tidy(m, state, spent);
    unsigned broken = m->rules.scenario->spec.algorithm->invariant &&
                              !steps_keep_invariant(&m->steps, state->locals)
                          ? BROKEN(PROPERTY_INVARIANT)
                          : 0;
    if (family == LMX_TERMINATION)
        return broken | (is_premature(m, state) ? BROKEN(PROPERTY_VALIDITY) : 0);
    return broken |
           (result.entered ? model_enter(m, state, (lmx_stamp){result.asked_at, chosen.rank}) : 0);
}

bool model_keeps_out(const model *m, const system_state *state)
{
    lmx_family family = m->rules.scenario->spec.algorithm->family;
    int capacity = m->steps.nodes[0].self.capacity;
    if (!lmx_is_shared(family, capacity) || state->crashes || state->drops)
        return false;
    lmx_request all[2 * m->size];
    size_t count = 0, waiting = 0;
    for (int rank = 0; rank < m->size; rank++) {
        const local *process = state_local(m, state, rank);
        if (process->held)
            all[count++] = request_of(m, process, process->held);
        if (process->phase == LMX_WAITING)
            all[count++] = request_of(m, process, process->units);
        waiting += process->phase == LMX_WAITING;
    }
    return waiting && waiting < count && lmx_all_fit(family, capacity, all, count);
}

bool model_may_end(const model *m, const system_state *state, const move_list *moves)
{
    if (!scenario_family(m->rules.scenario)->is_lock)
        return !moves_can_progress(moves);
    for (int rank = 0; rank < m->size; rank++)
        if (state_local(m, state, rank)->phase == LMX_WAITING)
            return false;
    return true;
}

property model_liveness(const model *m)
{
    return scenario_family(m->rules.scenario)->is_lock ? PROPERTY_SERVICE : PROPERTY_TERMINATION;
}

unsigned model_broken_at_end(const model *m, const system_state *state)
{
    const scenario *s = m->rules.scenario;
    if (!scenario_family(s)->starts)
        return 0;
    standing all[m->size];
    for (int rank = 0; rank < m->size; rank++) {
        const local *process = state_local(m, state, rank);
        lmx_group decision = steps_list(&m->steps, process->decision);
        all[rank] = (standing){process->crashed,
                               process->lies != NO_LIST,
                               process->wavered,
                               process->value,
                               decision.count,
                               decision.ranks,
                               .waits_for = steps_list(&m->steps, process->waits_for)};
    }
    outcome o = {s->spec.algorithm->family,
                 m->size,
                 s->spec.algorithm->traits & LMX_OBEYS_FIRST ? s->layout.first : LMX_NOBODY,
                 !state->crashes && !state->drops && !m->rules.early_timeouts,
                 s->names,
                 all,
                 .tolerance = m->steps.nodes[0].self.delay};
    unsigned broken = 0;
    for (property which = 0; which < PROPERTY_COUNT; which++)
        if (property_applies(which, o.family) && !outcome_holds(&o, which))
            broken |= BROKEN(which);
    return broken;
}

bool model_is_unlimited(const model *m)
{
    return lmx_find(m->rules.entries, m->size, UNLIMITED) >= 0;
}
