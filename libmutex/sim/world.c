#include "sim/world.h"

#include "sim/agenda.h"

/* Far more than any algorithm needs between two inputs. */
enum { DELIVERIES_IN_A_ROW = 20000, DELIVERIES_FOR_EACH_PAIR = 50, DELIVERIES_FOR_EACH_SENT = 50 };

static void transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id)
{
    world *w = node->driver;
    if (w->surplus[message->type] < 0)
        w->surplus[message->type] = 0;
    if (to != LMX_EVERYONE_ELSE) {
        network_send(&w->net, to, message, id);
        return;
    }
    for (int peer = 0; peer < node->self.size; peer++)
        if (peer != message->from)
            network_send(&w->net, peer, message, lmx_broadcast_id(id, message->from, peer));
}

static bool is_waiting(const actor *a)
{
    return !a->crashed && a->node.self.phase == LMX_WAITING;
}

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t present_time(const world *w)
{
    return w->by_hand ? later(w->now, w->last_timeout) : w->now;
}

static void date_flights(world *w, size_t first)
{
    for (size_t i = first; i < w->net.flights.count; i++) {
        flight *f = w->net.flights.at[i];
        f->sent_at = present_time(w);
        f->sender_time = w->processes[f->message.from].time;
    }
}

static void perform(world *w, action what, const lmx_message *message)
{
    world_process *process = &w->processes[what.rank];
    actor *a = &process->actor;
    size_t first_flight = w->net.flights.count;
    if (w->by_hand && what.verb == DO_TIMER && a->node.timer == LMX_TIMER_TIMEOUT)
        w->last_timeout = later(w->last_timeout, process->timer_deadline);
    process->time = w->by_hand
                        ? later(process->time, present_time(w))
                        : later(scenario_family(w->scenario)->has_time ? process->time : 0, w->now);
    what.tick = w->now;
    what.own_time = process->time;
    w->waiting -= is_waiting(a);
    actor_perform(a, &what, (double)w->now, message);
    w->waiting += is_waiting(a);
    w->steps += what.verb != DO_FUSE;
    date_flights(w, first_flight);
    if (a->node.timer_was_set)
        process->timer_deadline = process->time + a->node.timer_ticks;
    what.digest = a->node.digest;
    LMX_PUSH(w->plan, what);
}

static void drop(world *w, flight *f)
{
    network_remove(&w->net, f);
    w->surplus[f->message.type] -= !w->processes[f->to].actor.crashed;
    perform(w, (action){.verb = DO_DROP, .rank = f->to, .value = (int64_t)f->id}, &f->message);
    free(f);
}

static bool crosses_partition(const world *w, const flight *f)
{
    return w->sides && w->sides[f->message.from] != w->sides[f->to];
}

static bool comes_to_rest(world *w, const action *what, const lmx_message *message,
                          lmx_error *error)
{
    const scenario *s = w->scenario;
    w->idle_deliveries = message ? w->idle_deliveries + 1 : 0;
    w->backlog = message ? w->backlog : w->net.in_flight;
    w->endless =
        w->idle_deliveries > DELIVERIES_IN_A_ROW + DELIVERIES_FOR_EACH_SENT * w->backlog +
                                 DELIVERIES_FOR_EACH_PAIR * (size_t)s->size * (size_t)s->size +
                                 (size_t)w->run->locks.at[0].cost.least;
    return !w->endless || !message ||
           lmx_fail(error,
                    "%s sends without end: the step where %s gets %s from %s is delivery %zu in a "
                    "row (an idle token should rest, with lmx_pause)",
                    w->run->locks.at[0].algorithm, s->names[what->rank],
                    s->spec.algorithm->messages[message->type].name, s->names[message->from],
                    w->idle_deliveries);
}

static void test_invariant(world *w)
{
    const scenario *s = w->scenario;
    lmx_run *run = w->run;
    if (!s->spec.algorithm->invariant || run->invariant.broken)
        return;
    const lmx_process *processes[s->size];
    const void *states[s->size];
    for (int rank = 0; rank < s->size; rank++) {
        processes[rank] = &w->processes[rank].actor.node.self;
        states[rank] = w->processes[rank].actor.node.state;
    }
    const char *broken = s->spec.algorithm->invariant(processes, states);
    run->invariant = (run_invariant){true, lmx_arena_string(&run->log.strings, broken),
                                     broken ? run->log.events.count : 0};
}

static bool act(world *w, action what, const lmx_message *message, lmx_error *error)
{
    size_t first_flight = w->net.flights.count;
    perform(w, what, message);
    bool entered = w->processes[what.rank].actor.node.granted;
    if (w->processes[what.rank].actor.node.fuse.blown)
        perform(w, (action){.verb = DO_CRASH, .rank = what.rank}, NULL);
    for (size_t i = first_flight; i < w->net.flights.count; i++)
        if (crosses_partition(w, w->net.flights.at[i]) ||
            network_loses(&w->net, w->net.flights.at[i]))
            drop(w, w->net.flights.at[i]);
    if (w->automatic)
        agenda_follow_up(w, &what, entered, first_flight);
    if (what.verb != DO_INIT || what.rank + 1 == w->scenario->size)
        test_invariant(w);
    if (!comes_to_rest(w, &what, message, error))
        return false;
    return w->run->log.events.count <= RUN_MOST_EVENTS ||
           lmx_fail(error, "the run has more than %d events, which is the limit", RUN_MOST_EVENTS);
}

bool world_act(world *w, action what, lmx_error *error)
{
    return act(w, what, NULL, error);
}

bool world_deliver(world *w, flight *f, lmx_error *error)
{
    if (w->processes[f->to].actor.crashed) {
        drop(w, f);
        return true;
    }
    const flight *oldest = network_channel(&w->net, f->message.from, f->to)->oldest;
    if (oldest != f)
        LMX_PUSH(w->overtakings, (overtaking){w->steps + 1, f->message.from, f->to, f->message.type,
                                              oldest->message.type});
    network_remove(&w->net, f);
    world_process *receiver = &w->processes[f->to];
    receiver->time = later(receiver->time, f->sender_time + network_latency(&w->net, f));
    bool within_limit = act(w, (action){.verb = DO_DELIVER, .rank = f->to, .value = (int64_t)f->id},
                            &f->message, error);
    free(f);
    return within_limit;
}

static bool message_step(world *w, const scenario_step *step, lmx_error *error)
{
    const scenario *s = w->scenario;
    flight *f = network_find(&w->net, step->rank, step->peer, step->type, step->nth);
    if (!f) {
        lmx_error_set(error, "no %s",
                      step->type == ANY_TYPE ? "message"
                                             : s->spec.algorithm->messages[step->type].name);
        if (step->nth > 1)
            lmx_error_append(error, " number %d", step->nth);
        lmx_error_append(error, " is on its way from %s to %s; ", s->names[step->rank],
                         s->names[step->peer]);
        network_list(&w->net, error);
        return false;
    }
    if (step->verb == DO_DELIVER)
        return world_deliver(w, f, error);
    if (step->verb == DO_DROP) {
        drop(w, f);
        return true;
    }
    action what = {.verb = DO_DUPLICATE, .rank = f->to, .value = (int64_t)f->id};
    perform(w, what, &f->message);
    w->surplus[f->message.type]++;
    network_send(&w->net, f->to, &f->message, f->id);
    date_flights(w, w->net.flights.count - 1);
    if (w->automatic)
        agenda_follow_up(w, &what, false, w->net.flights.count - 1);
    return true;
}

/* Brings a crashed process back. The messages that were sent to it meanwhile are lost. */
static bool recover(world *w, int rank, lmx_error *error)
{
    if (!w->processes[rank].actor.crashed)
        return lmx_fail(error, "%s has not crashed", w->scenario->names[rank]);
    for (size_t i = w->net.oldest; i < w->net.flights.count; i++)
        if (w->net.flights.at[i] && w->net.flights.at[i]->to == rank)
            drop(w, w->net.flights.at[i]);
    return world_act(w, (action){.verb = DO_RECOVER, .rank = rank}, error);
}

static bool process_step(world *w, size_t index, lmx_error *error)
{
    static const char *const phases[] = {"has not asked", "is still waiting", "is already inside"};
    const scenario_step *step = &w->scenario->steps.at[index];
    world_process *process = &w->processes[step->rank];
    const lmx_node *node = &process->actor.node;
    const char *name = w->scenario->names[step->rank];
    action what = {.verb = step->verb, .rank = step->rank, .value = step_value(w->scenario, index)};
    if (step->verb == DO_START && !actor_can_start(&process->actor))
        return true;
    if (process->actor.crashed)
        return lmx_fail(error, "%s has crashed, so it can do nothing", name);
    if ((step->verb == DO_WORK || step->verb == DO_EXIT) && node->algorithm->work &&
        !lmx_node_can_work(node))
        return lmx_fail(
            error, "%s is passive; it becomes active by \"start\", or when work arrives", name);
    if (step->verb == DO_REQUEST) {
        what.request = step_request(step);
        if (step->more && node->self.phase == LMX_INSIDE && !lmx_node_can_add(node, what.request))
            return lmx_fail(error,
                            "%s can ask for more only in the mode and group that it is inside "
                            "with, and never as a writer",
                            name);
        if (node->self.phase != LMX_IDLE && !(step->more && node->self.phase == LMX_INSIDE))
            return lmx_fail(
                error,
                "%s cannot ask again: it %s (\"at TICK request %s\" would wait for its exit)", name,
                phases[node->self.phase], name);
        what.value = what.request.units;
        process->hold = step->hold;
    } else if (step->verb == DO_CANCEL && node->self.phase != LMX_WAITING) {
        return lmx_fail(error, "%s has no request to cancel: it %s", name,
                        phases[node->self.phase]);
    } else if (step->verb == DO_EXIT) {
        if (!node->self.held) {
            lmx_error_set(error, "%s cannot exit: it %s; ", name,
                          node->self.phase ? phases[node->self.phase] : "is not inside");
            network_list(&w->net, error);
            return false;
        }
        what.value = step->units == LMX_UNSET ? node->self.held : step->units;
        if (what.value > node->self.held)
            return lmx_fail(error, "%s holds only %d unit%s", name, node->self.held,
                            lmx_plural((size_t)node->self.held));
    } else if (step->verb == DO_TIMER && node->timer == LMX_TIMER_OFF) {
        return lmx_fail(error, "%s has no timer running", name);
    } else if (step->verb == DO_CLOCK && (uint64_t)step->value < process->actor.clock) {
        return lmx_fail(error, "the clock of %s is already at %llu, and never goes back", name,
                        (unsigned long long)process->actor.clock);
    }
    return world_act(w, what, error);
}

static void global_step(world *w, size_t index)
{
    const scenario_step *step = &w->scenario->steps.at[index];
    LMX_PUSH(w->plan, (action){step->verb, LMX_NOBODY, w->now, (int64_t)index});
    w->steps++;
    run_narrate(&w->run->log, w->scenario, &w->plan.at[w->plan.count - 1]);
    if (step->verb == DO_SAY)
        return;
    w->sides = step->sides;
    for (size_t i = w->net.oldest; w->sides && i < w->net.flights.count; i++)
        if (w->net.flights.at[i] && crosses_partition(w, w->net.flights.at[i]))
            drop(w, w->net.flights.at[i]);
}

bool world_step(world *w, size_t index, lmx_error *error)
{
    const scenario_step *step = &w->scenario->steps.at[index];
    w->repair_pauses = 0;
    switch (step->verb) {
    case DO_DELIVER:
    case DO_DUPLICATE:
    case DO_DROP: return message_step(w, step, error);
    case DO_LOSE: network_plan_loss(&w->net, step->rank, step->peer, step->type); return true;
    case DO_EXPECT: w->expected_at[step->value] = w->run->log.events.count; return true;
    case DO_BRANCH: return agenda_learn(w, scenario_next_branch(w->scenario, index + 1), error);
    case DO_SETTLE:
        for (flight *f; (f = network_oldest(&w->net));)
            if (!world_deliver(w, f, error))
                return false;
        return true;
    case DO_SAY:
    case DO_PARTITION:
    case DO_HEAL: global_step(w, index); return true;
    case DO_RECOVER: return recover(w, step->rank, error);
    default: return process_step(w, index, error);
    }
}

/* Refuses at once a run that is sure to pass the limit. */
static bool is_within_reach(const world *w, lmx_error *error)
{
    const scenario *s = w->scenario;
    double requests = s->spec.algorithm->traits & LMX_ALL_START ? 1 : 0;
    for (size_t i = 0; i < s->steps.count; i++)
        requests += s->steps.at[i].verb == DO_REQUEST;
    double events =
        scenario_has_faults(s) ? 0 : requests * (3 + 2 * w->run->locks.at[0].cost.least);
    return events <= RUN_MOST_EVENTS ||
           lmx_fail(error, "the run needs at least %.0f events, and the limit is %d", events,
                    RUN_MOST_EVENTS);
}

bool world_open(world *w, const scenario *s, lmx_run *run, lmx_error *error)
{
    *w = (world){.scenario = s, .run = run, .known = scenario_next_branch(s, 0), .seed = s->seed};
    run_open(run, s, RUN_SIM);
    network_open(&w->net, s);
    w->expected_at = lmx_allocate(s->expectations.count, sizeof *w->expected_at);
    w->surplus = lmx_allocate((size_t)run->locks.at[0].type_count, sizeof *w->surplus);
    w->attended = lmx_allocate(s->steps.count, sizeof *w->attended);
    w->processes = lmx_allocate((size_t)s->size, sizeof *w->processes);
    for (int rank = 0; rank < s->size; rank++) {
        actor_open(&w->processes[rank].actor, s, rank, &run->log, transmit, w);
        w->processes[rank].hold = LMX_UNSET;
    }
    bool opened = is_within_reach(w, error);
    for (int rank = 0; rank < s->size && opened; rank++)
        opened = world_act(w, (action){.verb = DO_INIT, .rank = rank}, error);
    return opened || scenario_blame(s, 0, error);
}

void world_close(world *w)
{
    for (int rank = 0; rank < w->scenario->size; rank++) {
        actor_close(&w->processes[rank].actor);
        free(w->processes[rank].postponed.at);
    }
    network_close(&w->net);
    free(w->processes);
    free(w->plan.at);
    free(w->expected_at);
    free(w->agenda.at);
    free(w->attended);
    free(w->surplus);
    free(w->overtakings.at);
    free(w->freed.at);
    free(w->resting.at);
}
