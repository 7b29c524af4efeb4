#include "check/counterexample/counterexample.h"

static scenario_step message_step(const model *m, const system_state *state, move chosen)
{
    const model_message *messages = m->steps.messages.at, *message = &messages[chosen.value];
    scenario_step step = scenario_step_of(chosen.verb, message->from);
    step.peer = message->to;
    step.type = message->type;
    for (const uint32_t *ahead = state->flights.at; *ahead != chosen.value; ahead++)
        step.nth +=
            messages[*ahead].channel == message->channel && messages[*ahead].type == step.type;
    return step;
}

static void add_move(scenario *out, const model *m, const system_state *state, move chosen)
{
    const local *process = state_local(m, state, chosen.rank);
    scenario_step step = scenario_step_of(DO_CLOCK, chosen.rank);
    if (chosen.jump) {
        step.value = (int64_t)(process->clock + chosen.jump);
        LMX_PUSH(out->steps, step);
    }
    if (chosen.fuse) {
        step.verb = DO_FUSE;
        step.value = chosen.fuse - 1;
        LMX_PUSH(out->steps, step);
    }
    step.verb = chosen.verb;
    step.trying = chosen.trying;
    step.mode = (lmx_mode)chosen.mode;
    step.group = chosen.group;
    step.more = chosen.verb == DO_REQUEST && process->held;
    step.peer = chosen.verb == DO_WORK ? (int)chosen.value : LMX_NOBODY;
    if (chosen.verb == DO_DELIVER || chosen.verb == DO_DROP)
        step = message_step(m, state, chosen);
    if ((chosen.verb == DO_REQUEST && chosen.value > 1) ||
        (chosen.verb == DO_EXIT && (int)chosen.value < process->held))
        step.units = (int)chosen.value;
    LMX_PUSH(out->steps, step);
}

static void take_setup(scenario *out, const model *m, const system_state *blank)
{
    size_t size = (size_t)m->size;
    *out = *m->rules.scenario;
    out->memory = (lmx_arena){0};
    memset(&out->steps, 0, sizeof out->steps);
    out->values =
        scenario_family(out)->values ? lmx_arena_allocate(&out->memory, size, sizeof(int)) : NULL;
    out->lies = lmx_arena_allocate(&out->memory, size, sizeof(int *));
    for (int rank = 0; rank < m->size; rank++) {
        lmx_group lies = steps_list(&m->steps, state_local(m, blank, rank)->lies);
        if (out->values)
            out->values[rank] = state_local(m, blank, rank)->value;
        if (lies.count)
            out->lies[rank] = lmx_arena_duplicate(&out->memory, lies.ranks, size, sizeof(int));
    }
}

void counterexample_build(scenario *out, model *m, const path *taken)
{
    system_state state = state_new(m);
    m->keep_order = true;
    model_blank_state(m, taken->initial_state, &state);
    take_setup(out, m, &state);
    for (size_t i = 0; i < taken->moves.count; i++) {
        if (i == 0)
            model_initial_state(m, taken->initial_state, &state);
        else
            model_apply(m, &state, taken->moves.at[i - 1]);
        add_move(out, m, &state, taken->moves.at[i]);
    }
    m->keep_order = false;
    state_free(&state);
}

void counterexample_free(scenario *s)
{
    free(s->steps.at);
    lmx_arena_free(&s->memory);
}
