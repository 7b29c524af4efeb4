#include "sim/variants.h"

#include "base/random.h"
#include "sim/choices.h"
#include "sim/play.h"
#include "sim/rewind.h"

enum { MOST_STEPS = 2000, CLOCKS = 6 };

static bool take(world *w, scenario *s, scenario_step step, lmx_error *error)
{
    LMX_PUSH(s->steps, step);
    return (w->steps < MOST_STEPS || lmx_fail(error, "this run is too long for a sheet")) &&
           world_play_step(w, s->steps.count - 1, error);
}

/* An idle token moves on only while somebody waits, and nothing else can happen. */
static bool is_due(const world *w, const choice *c, step_verb verb)
{
    return c->step.verb == verb && !c->overtakes && (verb != DO_TIMER || w->waiting);
}

static const choice *first_due(const world *w, const choice_list *list)
{
    static const step_verb verbs[] = {DO_DELIVER, DO_EXIT, DO_TIMER};
    for (int i = 0; i < LMX_LENGTH(verbs); i++)
        for (size_t k = 0; k < list->count; k++)
            if (is_due(w, &list->at[k], verbs[i]))
                return &list->at[k];
    return NULL;
}

static bool cut_after_last_request(scenario *s, lmx_error *error)
{
    world w;
    lmx_run run;
    bool valid = world_simulate(&w, s, &run, error);
    size_t steps = 0, kept = (size_t)s->size, count = 0;
    for (size_t i = 0; i < run.log.events.count; i++) {
        steps += lmx_opens_step(&run.log.events.at[i]);
        kept = run.log.events.at[i].kind == LMX_EVENT_REQUEST ? steps : kept;
    }
    world_close(&w);
    run_free(&run);
    valid = valid && scenario_rewind(s, kept, error);
    for (size_t i = 0; i < s->steps.count; i++)
        if (!s->steps.at[i].maybe && s->steps.at[i].verb != DO_LOSE &&
            s->steps.at[i].verb != DO_FUSE)
            s->steps.at[count++] = s->steps.at[i];
    s->steps.count = count;
    return valid;
}

bool scenario_end_plainly(scenario *s, lmx_error *error)
{
    world w;
    lmx_run run;
    if (!cut_after_last_request(s, error))
        return false;
    bool valid = world_open(&w, s, &run, error) && world_play(&w, error);
    for (bool goes_on = valid; goes_on && valid;) {
        choice_list list = world_choices(&w);
        const choice *next = first_due(&w, &list);
        goes_on = next;
        valid = !next || take(&w, s, next->step, error);
        free(list.at);
    }
    world_close(&w);
    run_free(&run);
    return valid;
}

/* NULL once the run is over. */
static const choice *draw_choice(const world *w, const choice_list *list, const bool *may_ask,
                                 bool all_asked, uint64_t *seed)
{
    const choice *chosen = NULL;
    for (size_t i = 0, count = 0; i < list->count; i++) {
        const choice *c = &list->at[i];
        bool is_open =
            is_due(w, c, DO_DELIVER) ||
            (all_asked ? is_due(w, c, DO_EXIT) : is_due(w, c, DO_REQUEST) && may_ask[c->step.rank]);
        if (is_open && lmx_random(seed, (int)++count) == 0)
            chosen = c;
    }
    return chosen ? chosen : first_due(w, list);
}

bool scenario_draw(scenario *s, int requests, uint64_t seed, lmx_error *error)
{
    world w;
    lmx_run run;
    s->steps.count = s->expectations.count = 0;
    bool *may_ask = lmx_allocate((size_t)s->size, sizeof(bool)),
         valid = world_open(&w, s, &run, error);
    for (int rank = 0, left = requests; valid && rank < s->size; rank++) {
        left -= may_ask[rank] = lmx_random(&seed, s->size - rank) < left;
        scenario_step step = scenario_step_of(DO_CLOCK, rank);
        step.value = lmx_random(&seed, CLOCKS);
        if (step.value && s->spec.algorithm->traits & (LMX_STAMPS_REQUESTS | LMX_READS_CLOCK))
            valid = take(&w, s, step, error);
    }
    for (bool goes_on = valid; goes_on && valid;) {
        choice_list list = world_choices(&w);
        const choice *next = draw_choice(&w, &list, may_ask, !requests, &seed);
        if (next && next->step.verb == DO_REQUEST) {
            may_ask[next->step.rank] = false;
            requests--;
        }
        goes_on = next;
        valid = !next || take(&w, s, next->step, error);
        free(list.at);
    }
    world_close(&w);
    run_free(&run);
    free(may_ask);
    return valid;
}
