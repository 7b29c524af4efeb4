#include "sim/actor.h"

#include "sim/checked_step.h"

void actor_open(actor *a, const scenario *s, int rank, lmx_log *log, lmx_transmit *transmit,
                void *driver)
{
    *a = (actor){s, .journal = {.log = log, .names = s->names, .last_id = lmx_first_id(rank)}};
    a->narrator.journal = &a->journal;
    scenario_open_node(s, &a->node, rank);
    a->node.clock = &a->clock;
    a->node.transmit = transmit;
    a->node.driver = driver;
    a->node.narrator = &a->narrator;
}

void actor_perform(actor *a, const action *what, double time, const lmx_message *message)
{
    lmx_node *node = &a->node;
    uint64_t id = (uint64_t)what->value;
    a->journal.time = time;
    lmx_input input = {.kind = step_event_kind(what->verb)};
    node->self.now = scenario_family(a->scenario)->has_time ? what->own_time : 0;
    node->digest = 0;
    node->timer_was_set = false;
    node->granted = 0;
    switch (what->verb) {
    case DO_DROP:
    case DO_DUPLICATE: lmx_narrate_arrival(node, input.kind, message, id); break;
    case DO_CLOCK:
        a->clock = a->clock > (uint64_t)what->value ? a->clock : (uint64_t)what->value;
        lmx_narrate(node, LMX_EVENT_CLOCK);
        break;
    case DO_CRASH:
        a->crashed = true;
        lmx_narrate(node, LMX_EVENT_CRASH)->partial = node->fuse.cut;
        lmx_node_crash(node);
        break;
    case DO_FUSE:
        node->fuse = (lmx_fuse){.lit = true,
                                .sends_left = (int)a->scenario->steps.at[what->value].value,
                                .type = a->scenario->steps.at[what->value].type};
        break;
    case DO_DELIVER:
        input.message = *message;
        input.id = id;
        checked_step(node, &input, a->journal.names);
        break;
    default:
        a->crashed = false;
        input.request = what->request;
        *(what->verb == DO_WORK ? &input.peer : &input.request.units) = (int)what->value;
        checked_step(node, &input, a->journal.names);
    }
}

void actor_close(actor *a)
{
    scenario_close_node(&a->node);
    lmx_narrator_free(&a->narrator);
}

static void describe_values(lmx_lock_info *lock, const scenario *s, lmx_arena *memory)
{
    if (!scenario_family(s)->values)
        return;
    int *values = lmx_arena_allocate(memory, (size_t)s->size, sizeof(int));
    int *traitors = lmx_arena_allocate(memory, (size_t)s->size, sizeof(int));
    for (int rank = 0; rank < s->size; rank++) {
        values[rank] = scenario_value(s, rank);
        if (s->lies && s->lies[rank])
            traitors[lock->traitors.count++] = rank;
    }
    lock->values = values;
    lock->traitors.ranks = traitors;
}

void run_open(lmx_run *run, const scenario *s, run_mode mode)
{
    *run = (lmx_run){.title = s->title, .mode = mode, .size = s->size, .names = s->names};
    lmx_lock_info lock = {0};
    for (int rank = 0; rank < s->size; rank++) {
        lmx_node node;
        scenario_open_node(s, &node, rank);
        if (rank == 0)
            lock = lmx_lock_info_of(&node, &s->spec, NULL, &run->log.strings);
        if (node.algorithm->cost) {
            lmx_cost cost = node.algorithm->cost(&node.self);
            lock.cost.least = cost.least < lock.cost.least ? cost.least : lock.cost.least;
            lock.cost.most = cost.most > lock.cost.most ? cost.most : lock.cost.most;
        }
        scenario_close_node(&node);
    }
    lock.links = s->layout.links;
    describe_values(&lock, s, &run->log.strings);
    if (s->loaded_from) {
        lmx_text text = {0};
        lmx_text_printf(&text, "%s from %s", lock.algorithm, s->loaded_from);
        lock.algorithm = lmx_arena_string(&run->log.strings, text.at);
        lmx_text_free(&text);
    }
    LMX_PUSH(run->locks, lock);
}

void run_narrate(lmx_log *log, const scenario *s, const action *say)
{
    lmx_log_add(log, step_event_kind(say->verb), LMX_NOBODY, 0, (double)say->tick)->text =
        s->steps.at[say->value].text;
}

int common_start(const scenario *s)
{
    int earliest = UNTIMED;
    for (size_t i = 0, known = scenario_known_at_first(s); i < known; i++) {
        int tick = s->steps.at[i].tick == UNTIMED ? 0 : s->steps.at[i].tick;
        if (s->steps.at[i].verb == DO_START && (earliest == UNTIMED || tick < earliest))
            earliest = tick;
    }
    return earliest == UNTIMED ? 0 : earliest;
}
