#include "sim/rewind.h"

#include "sim/play.h"

typedef struct {
    world world;
    size_t wanted;
    LMX_ARRAY(scenario_step) kept;
    bool is_open; /* no "branch" is kept after the last "advance" */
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
    r->is_open = true;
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

/* Keeps the lines that follow from changing what has happened. That needs saying only once time has
 * passed, since until then no line is read before its turn. */
static void seal(rewinder *r)
{
    if (r->is_open)
        LMX_PUSH(r->kept, scenario_step_of(DO_BRANCH, LMX_NOBODY));
    r->is_open = false;
}

/* Of the untimed lines past the wanted step, only those stay that prepare a fault. */
static void pass_over(rewinder *r, const scenario_step *step)
{
    if (step->verb == DO_BRANCH)
        seal(r);
    else if (step->verb == DO_LOSE ||
             (step->verb == DO_FUSE && !r->world.processes[step->rank].actor.crashed))
        LMX_PUSH(r->kept, *step);
}

static bool replay(rewinder *r, lmx_error *error)
{
    const scenario *s = r->world.scenario;
    bool valid = true;
    for (size_t i = 0; valid && i < s->steps.count; i++) {
        const scenario_step *step = &s->steps.at[i];
        if (step->tick != UNTIMED) {
            LMX_PUSH(r->kept, *step);
        } else if (!steps_left(r) || step->verb == DO_EXPECT) {
            pass_over(r, step);
        } else if (step->verb == DO_ADVANCE) {
            valid = advance(r, (size_t)step->value, error);
        } else if (step->verb == DO_SETTLE) {
            valid = settle(r, error);
        } else {
            LMX_PUSH(r->kept, *step);
            r->is_open &= step->verb != DO_BRANCH;
            valid = world_play_step(&r->world, i, error);
        }
    }
    valid = valid && (!steps_left(r) || advance(r, RUN_MOST_EVENTS, error));
    seal(r);
    return valid;
}

/* The "say" lines that were still to come are dropped, since they tell of a future that will now be
 * different. */
static void replace_steps(scenario *s, rewinder *r)
{
    size_t count = 0, original = 0;
    for (size_t i = 0; i < r->kept.count; i++) {
        scenario_step step = r->kept.at[i];
        bool is_to_come = false;
        if (step.tick != UNTIMED) {
            while (s->steps.at[original].tick == UNTIMED)
                original++;
            is_to_come = !r->world.attended[original++];
        }
        step.maybe |= is_to_come;
        if (step.verb != DO_SAY || !is_to_come)
            r->kept.at[count++] = step;
    }
    s->steps.count = s->expectations.count = 0;
    for (size_t i = 0; i < count; i++)
        LMX_PUSH(s->steps, r->kept.at[i]);
}

/* A "start" line that is now gone may have set the tick at which the others began. They then get
 * lines of their own, after all others of that tick, which is where they had their turn. */
static void keep_common_start(scenario *s, int tick)
{
    if (!(s->spec.algorithm->traits & LMX_ALL_START) || common_start(s) == tick)
        return;
    size_t place = scenario_known_at_first(s);
    bool *has_line = lmx_allocate((size_t)s->size, sizeof *has_line);
    for (size_t i = 0; i < place; i++)
        if (s->steps.at[i].verb == DO_START && s->steps.at[i].tick != UNTIMED)
            has_line[s->steps.at[i].rank] = true;
    for (int rank = 0; rank < s->size; rank++) {
        if (has_line[rank])
            continue;
        scenario_step step = scenario_step_of(DO_START, rank);
        step.tick = tick;
        LMX_PUSH(s->steps, step);
        memmove(&s->steps.at[place + 1], &s->steps.at[place],
                (s->steps.count - 1 - place) * sizeof step);
        s->steps.at[place++] = step;
    }
    free(has_line);
}

bool scenario_rewind(scenario *s, size_t steps, lmx_error *error)
{
    rewinder r = {.wanted = steps};
    lmx_run run;
    int start = common_start(s);
    bool valid = world_open(&r.world, s, &run, error) && replay(&r, error);
    if (valid)
        replace_steps(s, &r);
    if (valid && r.world.automatic)
        keep_common_start(s, start);
    world_close(&r.world);
    run_free(&run);
    free(r.kept.at);
    return valid;
}
