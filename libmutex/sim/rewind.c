#include "sim/rewind.h"

#include "sim/play.h"

typedef struct {
    world world;
    size_t wanted;
    LMX_ARRAY(scenario_step) kept;
} rewinder;

static size_t steps_left(const rewinder *r)
{
    return r->wanted > r->world.steps ? r->wanted - r->world.steps : 0;
}

static bool advance(rewinder *r, size_t most, lmx_error *error)
{
    scenario_step step = scenario_step_of(DO_ADVANCE, LMX_NOBODY);
    size_t steps = steps_left(r) < most ? steps_left(r) : most;
    step.value = (int64_t)steps;
    LMX_PUSH(r->kept, step);
    return world_advance(&r->world, steps, error);
}

static bool settle(rewinder *r, lmx_error *error)
{
    bool valid = r->world.by_hand = true;
    for (flight *f; valid && steps_left(r) && (f = network_oldest(&r->world.net));) {
        scenario_step step = scenario_step_of(DO_DELIVER, f->message.from);
        step.peer = f->to;
        LMX_PUSH(r->kept, step);
        valid = world_deliver(&r->world, f, error);
    }
    r->world.by_hand = false;
    return valid;
}

static bool replay_untimed(rewinder *r, lmx_error *error)
{
    const scenario *s = r->world.scenario;
    bool valid = true;
    for (size_t i = 0; valid && i < s->steps.count; i++) {
        const scenario_step *step = &s->steps.at[i];
        if (step->tick != UNTIMED || step->verb == DO_EXPECT)
            continue;
        /* These two are no steps of the log: they prepare a fault that is still to come. */
        if (!steps_left(r) && step->verb != DO_LOSE && step->verb != DO_FUSE)
            continue;
        if (step->verb == DO_ADVANCE) {
            valid = advance(r, (size_t)step->value, error);
        } else if (step->verb == DO_SETTLE) {
            valid = settle(r, error);
        } else {
            LMX_PUSH(r->kept, *step);
            valid = world_play_step(&r->world, i, error);
        }
    }
    return valid && (!steps_left(r) || advance(r, RUN_MOST_EVENTS, error));
}

/* The "say" lines that were still to come are dropped, since they tell of a future that will now be
 * different. */
static void replace_steps(scenario *s, const rewinder *r)
{
    size_t count = 0;
    for (size_t i = 0; i < s->steps.count; i++) {
        scenario_step step = s->steps.at[i];
        step.maybe |= !r->world.attended[i];
        if (step.tick != UNTIMED && (step.verb != DO_SAY || r->world.attended[i]))
            s->steps.at[count++] = step;
    }
    s->steps.count = count;
    s->expectations.count = 0;
    for (size_t i = 0; i < r->kept.count; i++)
        LMX_PUSH(s->steps, r->kept.at[i]);
}

bool scenario_rewind(scenario *s, size_t steps, lmx_error *error)
{
    rewinder r = {.wanted = steps};
    lmx_run run;
    bool valid = world_open(&r.world, s, &run, error) && replay_untimed(&r, error);
    if (valid)
        replace_steps(s, &r);
    world_close(&r.world);
    run_free(&run);
    free(r.kept.at);
    return valid;
}
