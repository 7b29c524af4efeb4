/* A scenario made from a seed: every process asks several times, at random ticks. */
#include "core/random.h"
#include "sim/parser.h"

enum { LONGEST_HOLD = 4, JITTER = 2, FEWEST_EVENTS_AN_ENTRY = 3 };

static void add_requests(scenario *s, int entries)
{
    const lmx_spec *spec = &s->spec;
    bool weighted = spec->units != LMX_UNSET && !(spec->algorithm->traits & LMX_SINGLE_UNITS);
    /* About what it takes to serve everyone once, so that some requests meet and some do not. */
    int round = 2 * LONGEST_HOLD * s->size;
    for (int entry = 0; entry < entries; entry++) {
        for (int rank = 0; rank < s->size; rank++) {
            scenario_step step = {.verb = DO_REQUEST, .rank = rank};
            step.tick = entry * round + lmx_random(&s->seed, round);
            step.hold = 1 + lmx_random(&s->seed, LONGEST_HOLD);
            step.units = weighted ? 1 + lmx_random(&s->seed, spec->units) : 1;
            LMX_PUSH(s->steps, step);
        }
    }
}

bool scenario_generate(scenario *s, scenario_overrides overrides, int size, int entries,
                       uint64_t seed, lmx_error *error)
{
    *s = (scenario){.origin = "the workload",
                    .loaded_from = overrides.loaded_from,
                    .latency = 1,
                    .jitter = JITTER,
                    .seed = seed};
    if (!setup_spec(s, overrides.spec, error))
        return false;
    if ((int64_t)size * entries * FEWEST_EVENTS_AN_ENTRY > RUN_MOST_EVENTS)
        return lmx_fail(
            error, "%d processes with %d entries each need more than %d events, which is the limit",
            size, entries, RUN_MOST_EVENTS);
    lmx_text title = {0};
    lmx_text_printf(&title, "%d request%s from each process (seed %llu)", entries,
                    lmx_plural((size_t)entries), (unsigned long long)seed);
    s->title = lmx_arena_string(&s->memory, title.at);
    lmx_text_free(&title);
    names_number(s, size);
    add_requests(s, entries);
    lmx_layout_open(&s->layout, size, s->spec.algorithm->shape);
    return names_index(s, error) &&
           lmx_layout_generate(&s->layout, s->spec.quorums, s->spec.tree, error);
}
