#include "sim/scenario.h"

const char *const tick_names[] = {"each-step", "each-event", NULL};

scenario_step scenario_step_of(step_verb verb, int rank)
{
    return (scenario_step){.verb = verb,
                           .tick = UNTIMED,
                           .rank = rank,
                           .peer = LMX_NOBODY,
                           .type = ANY_TYPE,
                           .nth = 1,
                           .units = LMX_UNSET,
                           .hold = LMX_UNSET};
}

lmx_event_kind step_event_kind(step_verb verb)
{
    static const lmx_event_kind kinds[] = {
        [DO_INIT] = LMX_EVENT_INIT,           [DO_REQUEST] = LMX_EVENT_REQUEST,
        [DO_EXIT] = LMX_EVENT_EXIT,           [DO_TIMER] = LMX_EVENT_TIMER,
        [DO_CLOCK] = LMX_EVENT_CLOCK,         [DO_DELIVER] = LMX_EVENT_RECEIVE,
        [DO_DROP] = LMX_EVENT_DROP,           [DO_DUPLICATE] = LMX_EVENT_DUPLICATE,
        [DO_CRASH] = LMX_EVENT_CRASH,         [DO_SAY] = LMX_EVENT_SAY,
        [DO_PARTITION] = LMX_EVENT_PARTITION, [DO_HEAL] = LMX_EVENT_HEAL,
        [DO_START] = LMX_EVENT_START,         [DO_WORK] = LMX_EVENT_WORK,
        [DO_RECOVER] = LMX_EVENT_RECOVER,     [DO_CANCEL] = LMX_EVENT_CANCEL,
        [DO_FUSE] = LMX_EVENT_CRASH,
    };
    return kinds[verb];
}

bool scenario_set_spec(scenario *s, const char *text, lmx_error *error)
{
    if (!lmx_spec_parse(&s->spec, text, NULL, error))
        return false;
    if (s->spec.way != LMX_BY_MESSAGES)
        return lmx_fail(error,
                        "%s is a way for the locks of programs; here, name an algorithm alone",
                        lmx_way_words[s->spec.way]);
    if (s->spec.survive)
        return lmx_fail(error, "survive=yes is for programs; a scenario shows what a crash does to "
                               "the algorithm alone");
    if (s->spec.first != LMX_UNSET)
        return lmx_fail(error,
                        "first= is for programs; in a scenario, write a line such as \"token P%d\"",
                        s->spec.first);
    if (scenario_family(s)->counts_units && !scenario_family(s)->has_groups &&
        s->spec.units == LMX_UNSET)
        s->spec.units = USUAL_UNITS;
    return true;
}

void scenario_name_processes(scenario *s, int size)
{
    s->size = size;
    s->names = lmx_arena_allocate(&s->memory, (size_t)size + 1, sizeof *s->names);
    for (int rank = 0; rank < size; rank++)
        s->names[rank] = lmx_usual_name(&s->memory, rank);
}

bool scenario_fits(const scenario *s, lmx_error *error)
{
    const lmx_algorithm *algorithm = s->spec.algorithm;
    lmx_process self = {.size = s->size};
    memcpy(self.options, s->spec.options, sizeof self.options);
    const char *why = algorithm->unfit ? algorithm->unfit(&self) : NULL;
    return !why || lmx_fail(error, "%s cannot run %d processes: %s", algorithm->name, s->size, why);
}

int scenario_value(const scenario *s, int rank)
{
    return s->values ? s->values[rank]
           : scenario_family(s)->results || s->spec.algorithm->traits & LMX_OBEYS_FIRST ? 1
                                                                                        : rank + 1;
}

static int assumed_delay(const scenario *s)
{
    int longest = s->latency;
    for (size_t i = 0; s->spec.algorithm->timer && i < s->latencies.count; i++)
        longest = s->latencies.at[i].ticks > longest ? s->latencies.at[i].ticks : longest;
    return s->timeout ? s->timeout : longest < LONGEST_DELAY ? longest + s->jitter : LONGEST_DELAY;
}

void scenario_open_node(const scenario *s, lmx_node *node, int rank)
{
    lmx_node_open(node, &s->spec, lmx_layout_position(&s->layout, rank));
    node->self.value = scenario_value(s, rank);
    node->self.lies = s->lies ? s->lies[rank] : NULL;
    node->ticks_to_answer = s->ticks == TICKS_EACH_EVENT;
    node->self.delay = assumed_delay(s);
    node->state = lmx_allocate(1, node->state_size);
}

void scenario_close_node(lmx_node *node)
{
    free(node->state);
    lmx_node_close(node);
}

bool scenario_has_faults(const scenario *s)
{
    for (size_t i = 0; i < s->steps.count; i++)
        if (step_is_fault(s->steps.at[i].verb))
            return true;
    return false;
}

size_t scenario_next_branch(const scenario *s, size_t from)
{
    while (from < s->steps.count && s->steps.at[from].verb != DO_BRANCH)
        from++;
    return from;
}

size_t scenario_known_at_first(const scenario *s)
{
    size_t first = 0;
    while (first < s->steps.count && s->steps.at[first].verb != DO_ADVANCE)
        first++;
    return scenario_next_branch(s, first);
}

bool scenario_blame(const scenario *s, int line, lmx_error *error)
{
    if (s->origin && line)
        lmx_error_prepend(error, "%s:%d: ", s->origin, line);
    else if (s->origin)
        lmx_error_prepend(error, "%s: ", s->origin);
    return false;
}

void scenario_free(scenario *s)
{
    lmx_layout_free(&s->layout);
    free(s->latencies.at);
    free(s->steps.at);
    free(s->expectations.at);
    lmx_arena_free(&s->memory);
}
