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
    if (chosen.fuse) {
        step.verb = DO_FUSE;
        step.value = chosen.fuse - 1;
        script_step(out, s, &step);
        lmx_text_add(out, "\n");
    }
    step.verb = chosen.verb;
    step.peer = chosen.verb == DO_WORK ? (int)chosen.value : LMX_NOBODY;
    if (chosen.verb == DO_DELIVER || chosen.verb == DO_DROP)
        step = message_step(m, state, chosen);
    if ((chosen.verb == DO_REQUEST && chosen.value > 1) ||
        (chosen.verb == DO_EXIT && (int)chosen.value < process->units))
        step.units = (int)chosen.value;
    script_step(out, s, &step);
    lmx_text_add(out, "\n");
}

static void write_setup(lmx_text *out, const model *m, const system_state *root)
{
    scenario cast = *m->rules.scenario;
    int values[m->size], *lies[m->size];
    for (int rank = 0; rank < m->size; rank++) {
        values[rank] = state_local(m, root, rank)->value;
        lies[rank] = (int *)steps_list(&m->steps, state_local(m, root, rank)->lies).ranks;
    }
    cast.values = scenario_family(&cast)->values ? values : NULL;
    cast.lies = lies;
    script_setup(out, &cast);
    lmx_text_add(out, "\n");
}

size_t witness_write(lmx_text *out, model *m, const path *taken)
{
    system_state state = state_new(m);
    m->keep_order = true;
    model_root(m, taken->root, &state);
    write_setup(out, m, &state);
    for (size_t i = 0; i < taken->moves.count; i++) {
        write_move(out, m, &state, taken->moves.at[i]);
        model_apply(m, &state, taken->moves.at[i]);
    }
    m->keep_order = false;
    state_free(&state);
    return taken->moves.count;
}
