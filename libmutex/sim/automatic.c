/* The automatic phase: virtual time runs until nothing can move. */
#include "core/random.h"
#include "sim/world.h"

/* The order within a tick. */
typedef enum { EXITS, DELIVERIES, TIMERS, TIMED_LINES, STARTS } agenda_class;

/* A token that has paused this often at every process, and admitted nobody, never will. */
enum { CLASS_SHIFT = 56, FRUITLESS_LAPS = 4 };

static uint64_t schedule(world *w, agenda_class class, int64_t tick, int64_t what)
{
    uint64_t tie = (uint64_t) class << CLASS_SHIFT | ++w->agenda_entries;
    lmx_heap_push(&w->agenda, (lmx_due){tick, tie, what});
    return tie;
}

static void schedule_exit(world *w, int rank)
{
    world_process *process = &w->processes[rank];
    if (process->hold == LMX_UNSET && process->timed_exits)
        return;
    process->exit_due = schedule(
        w, EXITS, w->now + (process->hold == LMX_UNSET ? USUAL_HOLD : process->hold), rank);
}

static void schedule_timer(world *w, int rank)
{
    world_process *process = &w->processes[rank];
    const lmx_node *node = &process->actor.node;
    process->timer_due = node->timer ? schedule(w, TIMERS, w->now + node->timer_ticks, rank) : 0;
}

static void schedule_flights(world *w, size_t first)
{
    const scenario *s = w->scenario;
    for (size_t i = first; i < w->net.flights.count; i++) {
        const flight *f = w->net.flights.at[i];
        if (!f)
            continue;
        channel *c = network_channel(&w->net, f->message.from, f->to);
        int64_t arrival =
            w->now + (c->latency ? c->latency : s->latency) + lmx_random(&w->seed, s->jitter + 1);
        c->last_arrival = arrival > c->last_arrival ? arrival : c->last_arrival;
        schedule(w, DELIVERIES, c->last_arrival, (int64_t)i);
    }
}

void automatic_follow_up(world *w, const action *what, bool entered, size_t first_flight)
{
    world_process *process = &w->processes[what->rank];
    schedule_flights(w, first_flight);
    if (process->actor.node.timer_was_set)
        schedule_timer(w, what->rank);
    process->actor.node.timer_was_set = false;
    if (what->verb == DO_EXIT)
        process->exit_due = 0;
    if (entered || (what->verb == DO_EXIT && process->actor.node.self.phase == LMX_INSIDE))
        schedule_exit(w, what->rank);
    if (entered || what->verb == DO_REQUEST || what->verb == DO_EXIT) {
        w->fruitless_pauses = 0;
        while (w->resting.count)
            schedule_timer(w, w->resting.at[--w->resting.count]);
    }
}

static bool timed_step(world *w, size_t index, lmx_error *error)
{
    return world_step(w, index, error) ||
           scenario_blame(w->scenario, w->scenario->steps.at[index].line, error);
}

static bool catch_up(world *w, int rank, lmx_error *error)
{
    world_process *process = &w->processes[rank];
    const lmx_node *node = &process->actor.node;
    while (process->next_postponed < process->postponed.count && !process->actor.crashed &&
           (node->algorithm->work ? lmx_node_can_work(node) : node->self.phase == LMX_IDLE))
        if (!timed_step(w, process->postponed.at[process->next_postponed++], error))
            return false;
    return true;
}

static bool timed_line(world *w, size_t index, lmx_error *error)
{
    const scenario_step *step = &w->scenario->steps.at[index];
    if (step->rank == LMX_NOBODY)
        return timed_step(w, index, error);
    world_process *process = &w->processes[step->rank];
    process->timed_exits -= step->verb == DO_EXIT;
    if ((step->verb == DO_REQUEST || step->verb == DO_WORK) && !process->actor.crashed)
        LMX_PUSH(process->postponed, index);
    else if (!timed_step(w, index, error))
        return false;
    return catch_up(w, step->rank, error);
}

static bool start_the_rest(world *w, lmx_error *error)
{
    for (int rank = 0; rank < w->scenario->size; rank++)
        if (!w->processes[rank].starts_itself && actor_can_start(&w->processes[rank].actor) &&
            !world_act(w, (action){.verb = DO_START, .rank = rank}, error))
            return scenario_blame(w->scenario, 0, error);
    return true;
}

static bool timer_ends(world *w, int rank, lmx_error *error)
{
    if (w->processes[rank].actor.node.timer == LMX_TIMER_IDLE &&
        (!w->waiting || ++w->fruitless_pauses > FRUITLESS_LAPS * w->scenario->size)) {
        LMX_PUSH(w->resting, rank);
        return true;
    }
    return world_act(w, (action){.verb = DO_TIMER, .rank = rank}, error);
}

static bool attend(world *w, lmx_due due, lmx_error *error)
{
    agenda_class class = (agenda_class)(due.tie >> CLASS_SHIFT);
    if (class == TIMED_LINES)
        return timed_line(w, (size_t)due.what, error);
    if (class == DELIVERIES) {
        flight *f = w->net.flights.at[due.what];
        if (!f)
            return true;
        int to = f->to;
        return world_deliver(w, f, error) ? catch_up(w, to, error)
                                          : scenario_blame(w->scenario, 0, error);
    }
    if (class == STARTS)
        return start_the_rest(w, error);
    int rank = (int)due.what;
    const world_process *process = &w->processes[rank];
    if (process->actor.crashed ||
        due.tie != (class == EXITS ? process->exit_due : process->timer_due))
        return true;
    if (class == TIMERS)
        return timer_ends(w, rank, error) || scenario_blame(w->scenario, 0, error);
    if (!world_act(w,
                   (action){.verb = DO_EXIT, .rank = rank, .value = process->actor.node.self.units},
                   error))
        return scenario_blame(w->scenario, 0, error);
    return catch_up(w, rank, error);
}

bool world_finish(world *w, lmx_error *error)
{
    const scenario *s = w->scenario;
    w->automatic = true;
    for (size_t i = 0; i < s->steps.count; i++) {
        const scenario_step *step = &s->steps.at[i];
        if (step->tick == UNTIMED)
            continue;
        schedule(w, TIMED_LINES, step->tick, (int64_t)i);
        if (step->verb == DO_EXIT)
            w->processes[step->rank].timed_exits++;
        if (step->verb == DO_START)
            w->processes[step->rank].starts_itself = true;
    }
    if (s->spec.algorithm->traits & LMX_ALL_START)
        schedule(w, STARTS, common_start(s), 0);
    for (int rank = 0; rank < s->size; rank++) {
        if (w->processes[rank].actor.node.self.phase == LMX_INSIDE)
            schedule_exit(w, rank);
        schedule_timer(w, rank);
        w->processes[rank].actor.node.timer_was_set = false;
    }
    schedule_flights(w, 0);
    while (w->agenda.count) {
        lmx_due due = lmx_heap_pop(&w->agenda);
        w->now = due.when;
        if (!attend(w, due, error))
            return false;
    }
    return true;
}
