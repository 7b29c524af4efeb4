#include "sim/agenda.h"

#include "base/random.h"

static uint64_t schedule(world *w, agenda_class class, int64_t tick, int64_t what)
{
    uint64_t tie = (uint64_t) class << AGENDA_CLASS_SHIFT | ++w->agenda_entries;
    lmx_heap_push(&w->agenda, (lmx_due){tick, tie, what});
    return tie;
}

void agenda_add_exit(world *w, int rank)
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
    int64_t due =
        node->timer == LMX_TIMER_TIMEOUT ? process->timer_deadline : w->now + node->timer_ticks;
    process->timer_due = node->timer ? schedule(w, TIMERS, due, rank) : 0;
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
            f->sent_at + network_latency(&w->net, f) + lmx_random(&w->seed, s->jitter + 1);
        c->last_arrival = arrival > c->last_arrival ? arrival : c->last_arrival;
        schedule(w, DELIVERIES, c->last_arrival, (int64_t)i);
    }
}

void agenda_wake(world *w)
{
    while (w->resting.count)
        schedule_timer(w, w->resting.at[--w->resting.count]);
}

void agenda_follow_up(world *w, const action *what, bool entered, size_t first_flight)
{
    world_process *process = &w->processes[what->rank];
    schedule_flights(w, first_flight);
    if (process->actor.node.timer_was_set || !process->actor.node.timer)
        schedule_timer(w, what->rank);
    if (process->next_postponed < process->postponed.count)
        LMX_PUSH(w->freed, what->rank);
    if (what->verb == DO_EXIT)
        process->exit_due = 0;
    if (entered || (what->verb == DO_EXIT && process->actor.node.self.held))
        agenda_add_exit(w, what->rank);
    if (entered || what->verb == DO_REQUEST || what->verb == DO_EXIT) {
        w->fruitless_pauses = 0;
        agenda_wake(w);
    }
}

/* Sets the processes' own times back; world.h says what they are. They matter only if an untimed
 * line has made a time-out run out. */
static void forget_hand_times(world *w)
{
    for (int rank = 0; rank < w->scenario->size; rank++) {
        w->processes[rank].time = 0;
        w->processes[rank].timer_deadline = w->processes[rank].actor.node.timer_ticks;
    }
}

static void schedule_line(world *w, size_t index)
{
    const scenario_step *step = &w->scenario->steps.at[index];
    schedule(w, TIMED_LINES, step->tick, (int64_t)index);
    if (step->verb == DO_START)
        w->processes[step->rank].starts_itself = true;
    if (step->verb != DO_EXIT)
        return;
    world_process *process = &w->processes[step->rank];
    process->timed_exits++;
    if (process->hold == LMX_UNSET)
        process->exit_due = 0;
}

bool agenda_learn(world *w, size_t known, lmx_error *error)
{
    for (size_t i = w->known; w->automatic && i < known; i++) {
        const scenario_step *step = &w->scenario->steps.at[i];
        if (step->tick == UNTIMED)
            continue;
        if (step->tick >= w->now)
            schedule_line(w, i);
        else if (step->maybe)
            w->attended[i] = true;
        else
            return lmx_fail(error, "the run has reached tick %lld, so \"at %d\" is in the past",
                            (long long)w->now, step->tick);
    }
    w->known = known;
    return true;
}

void agenda_open(world *w)
{
    const scenario *s = w->scenario;
    w->automatic = true;
    if (!w->last_timeout && !scenario_family(s)->has_time)
        forget_hand_times(w);
    for (size_t i = 0; i < w->known; i++)
        if (s->steps.at[i].tick != UNTIMED)
            schedule_line(w, i);
    int start = common_start(s);
    for (int rank = 0; s->spec.algorithm->traits & LMX_ALL_START && rank < s->size; rank++)
        if (!w->processes[rank].starts_itself)
            schedule(w, STARTS, start, rank);
    for (int rank = 0; rank < s->size; rank++) {
        if (w->processes[rank].actor.node.self.held)
            agenda_add_exit(w, rank);
        schedule_timer(w, rank);
    }
    schedule_flights(w, 0);
}
