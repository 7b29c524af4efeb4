#include "check/model.h"

/* With more units than this, only the smallest, the largest and a bare majority are asked for. */
enum { MOST_UNIT_CHOICES = 3 };

void model_open(model *m, model_rules rules)
{
    *m = (model){.rules = rules, .size = rules.scenario->size};
    steps_open(&m->steps, rules.scenario);
}

void model_close(model *m)
{
    steps_close(&m->steps);
}

/* ---- What can happen ---- */

static void add_requests(const model *m, int rank, move_list *moves)
{
    uint32_t capacity = (uint32_t)m->steps.nodes[rank].self.capacity;
    uint32_t most = m->rules.scenario->spec.algorithm->traits & LMX_SINGLE_UNITS ? 1 : capacity;
    uint32_t choices[MOST_UNIT_CHOICES] = {1, most / 2 + 1, most};
    for (int i = 0; i < MOST_UNIT_CHOICES; i++) {
        if (i > 0 && choices[i] == choices[i - 1])
            continue;
        LMX_PUSH(*moves, (move){DO_REQUEST, rank, choices[i]});
        if (m->rules.skew)
            LMX_PUSH(*moves, (move){DO_REQUEST, rank, choices[i], (uint32_t)m->rules.skew});
    }
}

static void add_inputs(const model *m, const system_state *state, int rank, move_list *moves)
{
    const local *process = state_local(m, state, rank);
    if (process->crashed)
        return;
    if (process->phase == LMX_IDLE && process->left)
        add_requests(m, rank, moves);
    if (process->phase == LMX_INSIDE)
        LMX_PUSH(*moves, (move){DO_EXIT, rank, (uint32_t)process->units});
    if (process->phase == LMX_INSIDE && process->units > 1)
        LMX_PUSH(*moves, (move){DO_EXIT, rank, (uint32_t)process->units / 2});
    if (process->timer)
        LMX_PUSH(*moves, (move){DO_TIMER, rank});
    if ((int)state->crashes < m->rules.crashes)
        LMX_PUSH(*moves, (move){DO_CRASH, rank});
}

void model_moves(const model *m, const system_state *state, move_list *moves)
{
    moves->count = 0;
    for (int rank = 0; rank < m->size; rank++)
        add_inputs(m, state, rank, moves);
    const uint32_t *flights = state->flights.at;
    const note *notes = m->steps.notes.at;
    for (size_t i = 0; i < state->flights.count; i++) {
        const note *message = &notes[flights[i]];
        bool behind = i > 0 && notes[flights[i - 1]].channel == message->channel;
        if (behind && (!m->rules.unordered || flights[i - 1] == flights[i]))
            continue;
        LMX_PUSH(*moves, (move){DO_DELIVER, message->to, flights[i]});
        if ((int)state->drops < m->rules.drops)
            LMX_PUSH(*moves, (move){DO_DROP, message->to, flights[i]});
    }
}

/* ---- Making it happen ---- */

/* On unordered channels any order is the same state, so one is picked. */
static bool goes_before(const model *m, uint32_t a, uint32_t b)
{
    int first = m->steps.notes.at[a].channel, second = m->steps.notes.at[b].channel;
    return first != second ? first < second : m->rules.unordered && !m->keep_order && a < b;
}

static void post(const model *m, system_state *state, uint32_t message)
{
    if (state_local(m, state, m->steps.notes.at[message].to)->crashed)
        return;
    LMX_PUSH(state->flights, message);
    uint32_t *at = &state->flights.at[state->flights.count - 1];
    for (; at > state->flights.at && goes_before(m, message, at[-1]); at--)
        at[0] = at[-1];
    *at = message;
}

static void withdraw(system_state *state, uint32_t message)
{
    size_t at = 0;
    while (state->flights.at[at] != message)
        at++;
    for (state->flights.count--; at < state->flights.count; at++)
        state->flights.at[at] = state->flights.at[at + 1];
}

/* Once no request is left to stamp, no other clock value can matter. */
static bool clocks_are_spent(const model *m, const system_state *state)
{
    unsigned traits = m->rules.scenario->spec.algorithm->traits;
    bool spent = (traits & (LMX_STAMPS_REQUESTS | LMX_READS_CLOCK)) == LMX_STAMPS_REQUESTS;
    for (int rank = 0; spent && rank < m->size; rank++)
        spent = !state_local(m, state, rank)->left;
    return spent;
}

/* Forgets spent clocks, and messages to the dead. */
static void tidy(model *m, system_state *state, bool spent)
{
    size_t count = state->flights.count;
    state->flights.count = 0;
    for (size_t i = 0; i < count; i++)
        post(m, state,
             spent ? steps_timeless_note(&m->steps, state->flights.at[i]) : state->flights.at[i]);
    for (int rank = 0; spent && rank < m->size; rank++)
        state->locals[rank] = steps_timeless_local(&m->steps, state->locals[rank]);
}

static unsigned judge_entry(const model *m, system_state *state, lmx_stamp entry)
{
    const lmx_algorithm *algorithm = m->rules.scenario->spec.algorithm;
    int64_t in_use = 0;
    unsigned broken = 0;
    for (int rank = 0; rank < m->size; rank++)
        if (state_local(m, state, rank)->phase == LMX_INSIDE)
            in_use += state_local(m, state, rank)->units;
    if (in_use > m->steps.nodes[0].self.capacity)
        broken |= BROKEN(algorithm->family == LMX_MUTEX ? PROPERTY_EXCLUSION : PROPERTY_CAPACITY);
    if (algorithm->traits & LMX_PROMISES_ORDER) {
        broken |= lmx_precedes(entry, state->last_entry) ? BROKEN(PROPERTY_FAIRNESS) : 0;
        state->last_entry = entry;
    }
    return broken;
}

unsigned model_apply(model *m, system_state *state, move chosen)
{
    if (chosen.verb == DO_DELIVER || chosen.verb == DO_DROP)
        withdraw(state, chosen.value);
    state->drops += chosen.verb == DO_DROP;
    state->crashes += chosen.verb == DO_CRASH;
    if (chosen.verb == DO_DROP)
        return 0;
    uint32_t *process = &state->locals[chosen.rank];
    response result =
        steps_respond(&m->steps, (stimulus){*process, chosen.verb, chosen.value, chosen.jump});
    *process = result.local;
    for (uint32_t i = 0; i < result.sent_count; i++)
        post(m, state, m->steps.sent.at[result.first_sent + i]);
    bool spent = clocks_are_spent(m, state);
    if (spent || chosen.verb == DO_CRASH)
        tidy(m, state, spent);
    return result.entered ? judge_entry(m, state, (lmx_stamp){result.asked_at, chosen.rank}) : 0;
}

size_t model_root_count(const model *m)
{
    return 1;
}

void model_root(model *m, size_t which, system_state *state)
{
    *state = (system_state){state->locals, {state->flights.at, 0, state->flights.room}};
    for (int rank = 0; rank < m->size; rank++)
        state->locals[rank] =
            steps_blank(&m->steps, (local){.rank = rank, .left = m->rules.entries[rank]});
    for (int rank = 0; rank < m->size; rank++)
        model_apply(m, state, (move){DO_INIT, rank});
}

bool model_is_served(const model *m, const system_state *state)
{
    for (int rank = 0; rank < m->size; rank++)
        if (state_local(m, state, rank)->phase == LMX_WAITING)
            return false;
    return true;
}
