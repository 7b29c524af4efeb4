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

/* In the model each message has its own delay, but a scenario has only one for each link. So the
 * delay of a link's first message stands for all of them. */
static void add_latency(scenario *out, link_latency link)
{
    for (size_t i = 0; i < out->latencies.count; i++)
        if (out->latencies.at[i].from == link.from && out->latencies.at[i].to == link.to)
            return;
    LMX_PUSH(out->latencies, link);
}

static void add_move(scenario *out, const model *m, const system_state *state, move chosen)
{
    const local *process = state_local(m, state, chosen.rank);
    scenario_step step = scenario_step_of(DO_CLOCK, chosen.rank);
    if (chosen.jump && chosen.verb == DO_DELIVER) {
        add_latency(out, (link_latency){m->steps.messages.at[chosen.value].from, chosen.rank,
                                        (int)chosen.jump});
    } else if (chosen.jump) {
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
    lmx_request request = steps_request(&m->steps, 1, chosen.mode, chosen.group, chosen.trying);
    step.group = scenario_family(m->rules.scenario)->has_groups ? chosen.group : 0;
    step.urgent = request.urgent;
    step.range = request.range;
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
    memset(&out->latencies, 0, sizeof out->latencies);
    if (scenario_family(out)->has_time)
        out->timeout = m->steps.nodes[0].self.delay;
    for (size_t i = 0; !scenario_family(out)->has_time && i < m->rules.scenario->latencies.count;
         i++)
        LMX_PUSH(out->latencies, m->rules.scenario->latencies.at[i]);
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
    free(s->latencies.at);
    lmx_arena_free(&s->memory);
}
