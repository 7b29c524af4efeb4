#include "sim/outlook.h"

static void add_waiting(step_list *list, const world *w, int rank)
{
    const world_process *process = &w->processes[rank];
    for (size_t i = process->next_postponed; i < process->postponed.count; i++) {
        scenario_step step = w->scenario->steps.at[process->postponed.at[i]];
        step.tick = UNTIMED;
        LMX_PUSH(*list, step);
    }
    if (process->actor.node.fuse.lit) {
        scenario_step step = scenario_step_of(DO_FUSE, rank);
        step.value = process->actor.node.fuse.sends_left;
        step.type = process->actor.node.fuse.type;
        LMX_PUSH(*list, step);
    }
    for (int peer = 0; peer < w->scenario->size; peer++) {
        scenario_step step = scenario_step_of(DO_LOSE, rank);
        step.peer = peer;
        for (const struct loss *loss = network_channel(&w->net, rank, peer)->losses; loss;
             loss = loss->next) {
            step.type = loss->type;
            for (int i = 0; i < loss->count; i++)
                LMX_PUSH(*list, step);
        }
    }
}

static bool is_to_come(const world *w, size_t index)
{
    const scenario_step *step = &w->scenario->steps.at[index];
    if (step->tick == UNTIMED || w->attended[index] || step->verb == DO_SAY)
        return false;
    if (step->rank == LMX_NOBODY || concerns_message(step->verb) || step->verb == DO_LOSE)
        return true;
    const actor *a = &w->processes[step->rank].actor;
    return a->crashed ? a->node.algorithm->recover != NULL
                      : step->verb != DO_START || actor_can_start(a);
}

step_list world_outlook(const world *w)
{
    const scenario *s = w->scenario;
    step_list list = {0};
    lmx_heap timed = {0};
    for (int rank = 0; rank < s->size; rank++)
        if (!w->processes[rank].actor.crashed)
            add_waiting(&list, w, rank);
    for (size_t i = 0; i < s->steps.count; i++)
        if (is_to_come(w, i))
            lmx_heap_push(&timed, (lmx_due){s->steps.at[i].tick, i, (int64_t)i});
    while (timed.count) {
        scenario_step step = s->steps.at[lmx_heap_pop(&timed).what];
        step.maybe = false;
        LMX_PUSH(list, step);
    }
    free(timed.at);
    return list;
}
