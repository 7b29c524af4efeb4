#include "sim/play.h"

#include "sim/agenda.h"

#include <assert.h>

/* A token that has paused this often at every process, and admitted nobody, never will. */
enum { FRUITLESS_LAPS = 4 };

static bool timed_step(world *w, size_t index, lmx_error *error)
{
    const scenario_step *step = &w->scenario->steps.at[index];
    size_t before = w->steps;
    if (world_step(w, index, error))
        return true;
    if (!step->maybe || w->steps != before)
        return scenario_blame(w->scenario, step->line, error);
    /* Somebody that was to leave by this line must still leave. */
    if (step->verb == DO_EXIT && w->processes[step->rank].actor.node.self.held)
        agenda_add_exit(w, step->rank);
    return true;
}

static bool catch_up(world *w, int rank, lmx_error *error)
{
    world_process *process = &w->processes[rank];
    if (process->next_postponed == process->postponed.count ||
        !actor_is_ready_for(&process->actor,
                            &w->scenario->steps.at[process->postponed.at[process->next_postponed]]))
        return true;
    return timed_step(w, process->postponed.at[process->next_postponed++], error);
}

static bool timed_line(world *w, size_t index, lmx_error *error)
{
    const scenario_step *step = &w->scenario->steps.at[index];
    w->attended[index] = true;
    if (step->rank == LMX_NOBODY)
        return timed_step(w, index, error);
    world_process *process = &w->processes[step->rank];
    process->timed_exits -= step->verb == DO_EXIT;
    if ((step->verb != DO_REQUEST && step->verb != DO_WORK) || process->actor.crashed)
        return timed_step(w, index, error);
    LMX_PUSH(process->postponed, index);
    return catch_up(w, step->rank, error);
}

static bool may_repair(const world *w)
{
    bool is_missing = false;
    for (int type = 0; type < w->run->locks.at[0].type_count; type++)
        is_missing |= w->surplus[type] < 0;
    return is_missing && w->repair_pauses < FRUITLESS_LAPS * w->scenario->size;
}

/* A run does not end while idle work may yet replace a lost message. But a scenario that counts its
 * messages gets no idle laps added to them. Returns whether something is now due. */
static bool begin_repair(world *w)
{
    const scenario *s = w->scenario;
    if (!w->resting.count || w->waiting || !may_repair(w))
        return false;
    for (size_t i = 0; i < s->expectations.count; i++)
        if (s->expectations.at[i].kind == EXPECT_MESSAGES)
            return false;
    w->repairing = true;
    agenda_wake(w);
    return w->agenda.count;
}

static bool pause_ends(world *w)
{
    if (w->waiting)
        return ++w->fruitless_pauses <= FRUITLESS_LAPS * w->scenario->size;
    w->repairing = w->repairing && may_repair(w);
    w->repair_pauses += w->repairing;
    return w->repairing;
}

static bool timer_ends(world *w, int rank, lmx_error *error)
{
    assert(w->processes[rank].actor.node.timer);
    if (w->processes[rank].actor.node.timer == LMX_TIMER_IDLE && !pause_ends(w)) {
        LMX_PUSH(w->resting, rank);
        return true;
    }
    return world_act(w, (action){.verb = DO_TIMER, .rank = rank}, error);
}

static bool attend(world *w, lmx_due due, lmx_error *error)
{
    agenda_class class = agenda_class_of(due);
    if (class == DELIVERIES)
        return !w->net.flights.at[due.what] || world_deliver(w, w->net.flights.at[due.what], error);
    int rank = (int)due.what;
    const world_process *process = &w->processes[rank];
    if (class == STARTS)
        return process->starts_itself || !actor_can_start(&process->actor) ||
               world_act(w, (action){.verb = DO_START, .rank = rank}, error);
    if (process->actor.crashed ||
        due.tie != (class == EXITS ? process->exit_due : process->timer_due))
        return true;
    if (class == TIMERS)
        return timer_ends(w, rank, error);
    return world_act(
        w, (action){.verb = DO_EXIT, .rank = rank, .value = process->actor.node.self.held}, error);
}

/* At most one action, with the losses and the crash that it brings about. */
static bool take_next(world *w, lmx_error *error)
{
    if (w->freed.count)
        return catch_up(w, w->freed.at[--w->freed.count], error);
    lmx_due due = lmx_heap_pop(&w->agenda);
    w->now = due.when > w->now ? due.when : w->now;
    if (agenda_class_of(due) == TIMED_LINES)
        return timed_line(w, (size_t)due.what, error);
    return attend(w, due, error) || scenario_blame(w->scenario, 0, error);
}

bool world_advance(world *w, size_t steps, lmx_error *error)
{
    if (!w->automatic)
        agenda_open(w);
    for (size_t before = w->steps;
         w->steps - before < steps && (w->freed.count || w->agenda.count || begin_repair(w));)
        if (!take_next(w, error))
            return false;
    return true;
}

bool world_finish(world *w, lmx_error *error)
{
    return world_advance(w, SIZE_MAX, error);
}

bool world_play_step(world *w, size_t index, lmx_error *error)
{
    const scenario_step *step = &w->scenario->steps.at[index];
    if (step->verb == DO_ADVANCE)
        return world_advance(w, (size_t)step->value, error);
    w->by_hand = true;
    bool possible = world_step(w, index, error);
    w->by_hand = false;
    return possible || scenario_blame(w->scenario, step->line, error);
}

bool world_play(world *w, lmx_error *error)
{
    for (size_t i = 0; i < w->scenario->steps.count; i++)
        if (w->scenario->steps.at[i].tick == UNTIMED && !world_play_step(w, i, error))
            return false;
    return true;
}

bool world_is_at_rest(const world *w)
{
    const scenario *s = w->scenario;
    for (size_t i = 0; i < s->steps.count; i++)
        if (s->steps.at[i].tick != UNTIMED && !w->attended[i])
            return false;
    for (int rank = 0; rank < s->size; rank++) {
        const actor *a = &w->processes[rank].actor;
        if (!a->crashed && (a->node.self.held || a->node.timer || lmx_node_owes_start(&a->node)))
            return false;
    }
    return !w->net.in_flight && !w->freed.count;
}

bool world_simulate(world *w, const scenario *s, lmx_run *run, lmx_error *error)
{
    if (!world_open(w, s, run, error) || !world_play(w, error) || !world_finish(w, error))
        return false;
    run_link(run);
    return true;
}
