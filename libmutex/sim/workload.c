#include "sim/workload.h"

#include "base/random.h"
#include "layout/generate.h"

enum { LONGEST_HOLD = 4, JITTER = 2, FEWEST_EVENTS_AN_ENTRY = 3, DIGITS = 10 };
enum { READS_A_WRITE = 3, GROUPS = 2 };

static void add_requests(scenario *s, int entries)
{
    const lmx_spec *spec = &s->spec;
    const lmx_family_facts *family = scenario_family(s);
    bool weighted = family->counts_units && !family->has_groups &&
                    !(spec->algorithm->traits & LMX_SINGLE_UNITS);
    /* About what it takes to serve everyone once, so that some requests meet and some do not. */
    int round = 2 * LONGEST_HOLD * s->size;
    for (int entry = 0; entry < entries; entry++) {
        for (int rank = 0; rank < s->size; rank++) {
            scenario_step step = scenario_step_of(DO_REQUEST, rank);
            step.tick = entry * round + lmx_random(&s->seed, round);
            step.hold = 1 + lmx_random(&s->seed, LONGEST_HOLD);
            step.units = weighted ? 1 + lmx_random(&s->seed, spec->units) : LMX_UNSET;
            if (family->has_modes)
                step.mode = lmx_random(&s->seed, READS_A_WRITE + 1) ? LMX_READ : LMX_WRITE;
            if (family->has_ranges)
                step.range = lmx_sample_range(lmx_random(&s->seed, LMX_SAMPLE_RANGES));
            if (family->has_groups)
                step.group = lmx_random(&s->seed, GROUPS);
            LMX_PUSH(s->steps, step);
        }
    }
}

static void add_step(scenario *s, step_verb verb, int tick, int rank, int peer)
{
    scenario_step step = scenario_step_of(verb, rank);
    step.tick = tick;
    step.peer = peer;
    LMX_PUSH(s->steps, step);
}

/* A random tree takes work to everyone, and the other messages cut across it. Each is sent once its
 * sender is active. */
static void add_work(scenario *s, int entries)
{
    bool at_any_time = !s->spec.algorithm->exit;
    for (int rank = 1; !at_any_time && rank < s->size; rank++)
        add_step(s, DO_WORK, 0, lmx_random(&s->seed, rank), rank);
    for (int i = 0; s->size > 1 && i < entries * s->size; i++) {
        int from = i % s->size, to = (from + 1 + lmx_random(&s->seed, s->size - 1)) % s->size;
        add_step(s, DO_WORK, at_any_time ? lmx_random(&s->seed, entries * s->size) : 0, from, to);
    }
}

static void add_other_inputs(scenario *s, int entries)
{
    const lmx_algorithm *algorithm = s->spec.algorithm;
    if (algorithm->start)
        add_step(s, DO_START, 0, 0, LMX_NOBODY);
    for (int rank = scenario_family(s)->has_waits ? 1 : s->size - 1;
         algorithm->start && algorithm->work && !(algorithm->traits & LMX_ONE_STARTER) &&
         rank > 0 && rank < s->size;
         rank++)
        add_step(s, DO_START, 0, rank, LMX_NOBODY);
    if (algorithm->work)
        add_work(s, entries);
    if (!scenario_family(s)->values || scenario_family(s)->results)
        return;
    s->values = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof(int));
    for (int rank = 0; rank < s->size; rank++)
        s->values[rank] = lmx_random(&s->seed, DIGITS);
}

bool scenario_generate(scenario *s, scenario_overrides overrides, int size, int entries,
                       uint64_t seed, lmx_error *error)
{
    *s = (scenario){
        .origin = "the workload", .loaded_from = overrides.loaded_from, .latency = 1, .seed = seed};
    if (!scenario_set_spec(s, overrides.spec, error))
        return false;
    if ((int64_t)size * entries * FEWEST_EVENTS_AN_ENTRY > RUN_MOST_EVENTS)
        return lmx_fail(
            error, "%d processes with %d entries each need more than %d events, which is the limit",
            size, entries, RUN_MOST_EVENTS);
    lmx_text title = {0};
    if (scenario_family(s)->is_lock)
        lmx_text_printf(&title, "%d request%s from each process", entries,
                        lmx_plural((size_t)entries));
    else
        lmx_text_add(&title, "A run with no faults");
    lmx_text_printf(&title, " (seed %llu)", (unsigned long long)seed);
    s->title = lmx_arena_string(&s->memory, title.at);
    lmx_text_free(&title);
    scenario_name_processes(s, size);
    if (entries)
        (scenario_family(s)->is_lock ? add_requests : add_other_inputs)(s, entries);
    s->jitter = entries ? JITTER : 0;
    lmx_layout_open(&s->layout, size, s->spec.algorithm->shape);
    return scenario_fits(s, error) &&
           lmx_layout_generate(&s->layout, s->spec.quorums, s->spec.tree, error);
}
