/* Seeded runs of one spec that mix steps by hand with `advance`, as the playground writes them.
 * Nothing may happen twice, and unless a time-out was taken by hand, every property holds. */
#include "base/random.h"
#include "check.h"
#include "language/write.h"
#include "sim/choices.h"
#include "sim/play.h"
#include "sim/workload.h"
#include "verify/verify.h"

enum { SEEDS = 25, LINES = 24, SIZE = 4 };

#define CHECK_RUN(condition, s, what)                                                              \
    do {                                                                                           \
        lmx_text text = {0};                                                                       \
        scenario_write(&text, s);                                                                  \
        CHECK(condition, "%s, in:\n%s", what, text.at);                                            \
        lmx_text_free(&text);                                                                      \
    } while (0)

static bool has_started(const scenario *s)
{
    for (size_t i = 0; i < s->steps.count; i++)
        if (s->steps.at[i].verb == DO_START)
            return true;
    return false;
}

/* Returns whether it is a time-out, which may come earlier than the algorithm allows for. */
static bool add_line(scenario *s, uint64_t *seed)
{
    world w;
    lmx_run run;
    lmx_error error;
    CHECK_RUN(world_open(&w, s, &run, &error) && world_play(&w, &error), s, error.text);
    choice_list all = world_choices(&w);
    const choice *picked =
        all.count && lmx_random(seed, 3) ? &all.at[lmx_random(seed, (int)all.count)] : NULL;
    scenario_step step =
        picked && !picked->overtakes &&
                !(picked->step.verb == DO_START && s->spec.algorithm->traits & LMX_ONE_STARTER &&
                  (has_started(s) || picked->step.rank != s->layout.first))
            ? picked->step
            : scenario_step_of(DO_ADVANCE, LMX_NOBODY);
    step.value = step.verb == DO_ADVANCE ? 1 + lmx_random(seed, 3) : step.value;
    step.tick = UNTIMED;
    bool times_out =
        step.verb == DO_TIMER && w.processes[step.rank].actor.node.timer == LMX_TIMER_TIMEOUT;
    free(all.at);
    world_close(&w);
    run_free(&run);
    LMX_PUSH(s->steps, step);
    return times_out;
}

static void judge(const scenario *s, bool is_timely)
{
    world w;
    lmx_run run;
    lmx_error error;
    run_verdict verdict;
    CHECK_RUN(world_simulate(&w, s, &run, &error), s, error.text);
    bool *received = lmx_allocate(run.log.events.count, sizeof *received);
    for (size_t i = 0; i < run.log.events.count; i++) {
        int send = run.graph.send_of[i];
        CHECK_RUN(send == NO_EVENT || !received[send], s, "a message arrives twice");
        received[send == NO_EVENT ? i : (size_t)send] = send != NO_EVENT;
    }
    verify_run(&run, &verdict);
    for (int which = 0; is_timely && which < PROPERTY_COUNT; which++)
        CHECK_RUN(!finding_is_failure(&verdict.locks[0].findings[which]), s,
                  verdict.locks[0].findings[which].text);
    free(received);
    verdict_free(&verdict);
    world_close(&w);
    run_free(&run);
}

int main(int argc, char **argv)
{
    for (uint64_t first = 0; first < SEEDS; first++) {
        scenario s;
        lmx_error error;
        uint64_t seed = first;
        bool is_timely = true;
        CHECK(scenario_generate(&s, (scenario_overrides){argv[1]}, SIZE, 0, 0, &error), "%s",
              error.text);
        for (int line = 0; line < LINES; line++)
            is_timely &= !add_line(&s, &seed);
        judge(&s, is_timely);
        scenario_free(&s);
    }
    printf("%d runs\n", SEEDS);
    return 0;
}
