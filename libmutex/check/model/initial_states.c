#include "base/random.h"
#include "check/model/model.h"

static bool values_are_open(const scenario *s)
{
    return scenario_family(s)->values && !s->values;
}

double model_initial_state_count(const model *m)
{
    double lie_tables = 1, count = 1;
    for (int rank = 1; rank < m->size; rank++)
        lie_tables *= 2;
    for (int traitor = 0; traitor < m->rules.traitors; traitor++)
        count *= (m->size + 1) * lie_tables;
    return values_are_open(m->rules.scenario) ? count * 2 * lie_tables : count;
}

/* An initial state's number encodes a row of choices, as a number encodes its digits. This takes
 * off the next choice, which is one of `base`. */
static int next_digit(const model *m, uint64_t *which, int base)
{
    if (m->rules.sampling)
        return lmx_random(which, base);
    int digit = (int)(*which % (uint64_t)base);
    *which /= (uint64_t)base;
    return digit;
}

/* Chooses a traitor, or none. For each other process, it also chooses what the traitor tells that
 * one throughout the run: 0 or 1. */
static void choose_traitor(model *m, uint64_t *which, local *starts)
{
    int traitor = next_digit(m, which, m->size + 1) - 1, lies[m->size];
    for (int to = 0; to < m->size; to++)
        lies[to] =
            to == (traitor == LMX_NOBODY ? 0 : traitor) ? LMX_UNSET : next_digit(m, which, 2);
    if (traitor != LMX_NOBODY)
        starts[traitor].lies = steps_list_number(&m->steps, lies, m->size);
}

void model_blank_state(model *m, uint64_t which, system_state *state)
{
    const scenario *s = m->rules.scenario;
    local starts[m->size];
    for (int rank = 0; rank < m->size; rank++) {
        starts[rank] = (local){.rank = rank, .left = m->rules.entries[rank]};
        starts[rank].value =
            values_are_open(s) ? 1 - next_digit(m, &which, 2) : scenario_value(s, rank);
        if (s->lies && s->lies[rank])
            starts[rank].lies = steps_list_number(&m->steps, s->lies[rank], m->size);
    }
    for (int traitor = 0; traitor < m->rules.traitors; traitor++)
        choose_traitor(m, &which, starts);
    *state = (system_state){state->locals, {state->flights.at, 0, state->flights.room}};
    for (int rank = 0; rank < m->size; rank++)
        state->locals[rank] = steps_blank(&m->steps, starts[rank]);
}

void model_initial_state(model *m, uint64_t which, system_state *state)
{
    model_blank_state(m, which, state);
    for (int rank = 0; rank < m->size; rank++)
        model_apply(m, state, (move){DO_INIT, rank});
}
