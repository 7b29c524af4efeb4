/* Turns a path through the model into a scenario. */
#include "check/search.h"
#include "sim/script.h"

static scenario_step message_step(const model *m, const system_state *state, move chosen)
{
    const note *notes = m->steps.notes.at, *message = &notes[chosen.value];
    scenario_step step = scenario_step_of(chosen.verb, message->from);
    step.peer = message->to;
    step.type = message->type;
    for (const uint32_t *ahead = state->flights.at; *ahead != chosen.value; ahead++)
        step.nth += notes[*ahead].channel == message->channel && notes[*ahead].type == step.type;
    return step;
}

static void write_move(lmx_text *out, const model *m, const system_state *state, move chosen)
{
    const scenario *s = m->rules.scenario;
    const local *process = state_local(m, state, chosen.rank);
    scenario_step step = scenario_step_of(DO_CLOCK, chosen.rank);
    if (chosen.jump) {
        step.value = (int64_t)(process->clock + chosen.jump);
        script_step(out, s, &step);
        lmx_text_add(out, "\n");
    }
    step.verb = chosen.verb;
    if (chosen.verb == DO_DELIVER || chosen.verb == DO_DROP)
        step = message_step(m, state, chosen);
    if ((chosen.verb == DO_REQUEST && chosen.value > 1) ||
        (chosen.verb == DO_EXIT && (int)chosen.value < process->units))
        step.units = (int)chosen.value;
    script_step(out, s, &step);
    lmx_text_add(out, "\n");
}

size_t witness_write(lmx_text *out, model *m, const path *taken)
{
    system_state state = state_new(m);
    m->keep_order = true;
    script_setup(out, m->rules.scenario);
    lmx_text_add(out, "\n");
    model_root(m, taken->root, &state);
    for (size_t i = 0; i < taken->moves.count; i++) {
        write_move(out, m, &state, taken->moves.at[i]);
        model_apply(m, &state, taken->moves.at[i]);
    }
    m->keep_order = false;
    state_free(&state);
    return taken->moves.count;
}
