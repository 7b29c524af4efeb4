/* Goes back to every step of each scenario file, through text as the playground does, and finishes
 * from there. With nothing else changed, a timed run must come out the same.
 * Then it goes back and acts at random, again and again, and no earlier step may change.
 * usage: rewind FILE...; SESSIONS in the environment says how many such games each file gets. */
#include "sim/rewind.h"
#include "base/random.h"
#include "check.h"
#include "language/parse.h"
#include "language/write.h"
#include "sim/choices.h"
#include "sim/outlook.h"
#include "sim/play.h"
#include "trace/write.h"
#include "verify/verify.h"

enum { USUAL_SESSIONS = 4, ACTIONS = 16, MOST_STEPS = 2000 };

static const char *file;

static void parse(scenario *s, const lmx_text *text)
{
    lmx_error error;
    CHECK(scenario_parse(s, file, text->at, text->count, (scenario_overrides){0}, &error), "%s",
          error.text);
}

typedef struct {
    lmx_text lines; /* a line for each step, narration aside */
    size_t steps;
    unsigned violated;
} story;

static story tell(const lmx_text *text, bool to_the_end)
{
    story told = {0};
    scenario s;
    world w;
    lmx_run run;
    lmx_error error;
    run_verdict verdict;
    parse(&s, text);
    CHECK(world_open(&w, &s, &run, &error) && world_play(&w, &error) &&
              (!to_the_end || world_finish(&w, &error)),
          "%s in\n%s", error.text, text->at);
    told.steps = w.steps;
    for (size_t i = 0; i < run.log.events.count; i++) {
        const lmx_event *e = &run.log.events.at[i];
        if (e->kind != LMX_EVENT_SAY)
            lmx_text_printf(&told.lines, "%d %d %llu %llu\n", e->kind, e->rank,
                            (unsigned long long)e->id, (unsigned long long)e->clock);
    }
    run_link(&run);
    verify_run(&run, &verdict);
    for (int which = 0; which < PROPERTY_COUNT; which++)
        told.violated |= (unsigned)finding_is_failure(&verdict.locks[0].findings[which]) << which;
    verdict_free(&verdict);
    world_close(&w);
    run_free(&run);
    scenario_free(&s);
    return told;
}

static void check_prefix(const lmx_text *text, const story *whole, size_t by_hand, size_t steps)
{
    scenario s;
    lmx_error error;
    lmx_text rewound = {0};
    parse(&s, text);
    CHECK(scenario_rewind(&s, steps, &error), "%s", error.text);
    scenario_write(&rewound, &s);
    story prefix = tell(&rewound, false), finished = tell(&rewound, true);
    CHECK(prefix.steps >= steps &&
              strncmp(prefix.lines.at, whole->lines.at, prefix.lines.count) == 0,
          "%s: step %zu is not reached", file, steps);
    CHECK(steps < by_hand || strcmp(finished.lines.at, whole->lines.at) == 0,
          "%s: another run from step %zu", file, steps);
    /* Left earlier, the run may go otherwise; but with no fault in it, nothing may fail. */
    CHECK(scenario_has_faults(&s) || s.lies || !(finished.violated & ~whole->violated),
          "%s: a failure from step %zu of\n%s", file, steps, rewound.at);
    lmx_text_free(&prefix.lines);
    lmx_text_free(&finished.lines);
    lmx_text_free(&rewound);
    scenario_free(&s);
}

/* Every event in full, and where each step's events end. */
typedef struct {
    lmx_text text, events;
    LMX_ARRAY(size_t) ends;
} history;

static void forget(history *h)
{
    lmx_text_free(&h->text);
    lmx_text_free(&h->events);
    free(h->ends.at);
}

/* False if the simulator refuses the text, as it does the crash of one that is down. */
static bool record(history *h, bool to_the_end)
{
    scenario s;
    world w;
    lmx_run run;
    lmx_error error;
    parse(&s, &h->text);
    /* After a time-out by hand, two coordinators can depose each other for ever. */
    bool valid = world_open(&w, &s, &run, &error) && world_play(&w, &error) &&
                 (!to_the_end || world_advance(&w, MOST_STEPS, &error));
    for (size_t i = 0; valid && i < run.log.events.count; i++) {
        if (lmx_opens_step(&run.log.events.at[i]))
            LMX_PUSH(h->ends, h->events.count);
        lmx_write_event(&h->events, &run.log.events.at[i]);
    }
    LMX_PUSH(h->ends, h->events.count);
    world_close(&w);
    run_free(&run);
    scenario_free(&s);
    return valid;
}

static scenario_step random_step(world *w, uint64_t *seed)
{
    choice_list all = world_choices(w);
    int rank = lmx_random(seed, w->scenario->size), kind = lmx_random(seed, 10);
    scenario_step step = scenario_step_of(kind ? DO_ADVANCE : DO_CRASH, kind ? LMX_NOBODY : rank);
    step.value = 1 + lmx_random(seed, 6);
    if (kind == 1 && w->scenario->spec.algorithm->start)
        step = scenario_step_of(DO_START, rank);
    else if (kind > 2 && all.count)
        step = all.at[lmx_random(seed, (int)all.count)].step;
    if (step.verb == DO_DELIVER && kind > 7)
        step.verb = kind == 8 ? DO_DROP : DO_LOSE;
    step.nth = step.verb == DO_LOSE ? 1 : step.nth;
    step.verb = step.verb == DO_CRASH && lmx_random(seed, 2) ? DO_FUSE : step.verb;
    if (step.verb != DO_DELIVER && step.verb != DO_ADVANCE && lmx_random(seed, 2))
        step.tick = (int)w->now + lmx_random(seed, 8);
    free(all.at);
    return step;
}

static void add_random_line(lmx_text *text, uint64_t *seed)
{
    scenario s;
    world w;
    lmx_run run;
    lmx_error error;
    parse(&s, text);
    CHECK(world_open(&w, &s, &run, &error) && world_play(&w, &error), "%s in\n%s", error.text,
          text->at);
    step_list to_come = world_outlook(&w);
    for (size_t i = 0; i < to_come.count; i++)
        CHECK(to_come.at[i].tick == UNTIMED || to_come.at[i].tick >= w.now,
              "line %d is past, and yet to come, in\n%s", to_come.at[i].line, text->at);
    scenario_step step = random_step(&w, seed);
    scenario_write_step(text, &s, &step);
    lmx_text_add(text, "\n");
    free(to_come.at);
    world_close(&w);
    run_free(&run);
    scenario_free(&s);
}

static void act_at_random(history *present, uint64_t *seed)
{
    scenario s;
    lmx_error error;
    history next = {0};
    parse(&s, &present->text);
    size_t last = present->ends.count - 1, steps = last;
    if (lmx_random(seed, 2))
        steps -= (size_t)lmx_random(seed, (int)last - s.size + 1);
    /* A file written by hand has no "branch", and its last line may change any step. */
    bool by_hand = !lmx_random(seed, 5);
    CHECK(by_hand || scenario_rewind(&s, steps, &error), "%s in\n%s", error.text, present->text.at);
    scenario_write(&next.text, &s);
    scenario_free(&s);
    add_random_line(&next.text, seed);
    if (!record(&next, !lmx_random(seed, 3))) {
        forget(&next);
        return;
    }
    size_t bytes = present->ends.at[steps];
    CHECK(by_hand ||
              (next.events.count >= bytes && !memcmp(next.events.at, present->events.at, bytes)),
          "%s: the first %zu steps of\n%s\nare not those of\n%s", file, steps, present->text.at,
          next.text.at);
    forget(present);
    *present = next;
}

static void play_session(const lmx_text *text, uint64_t seed)
{
    history present = {0};
    scenario s;
    parse(&s, text);
    (seed % 2 ? scenario_write_setup : scenario_write)(&present.text, &s);
    scenario_free(&s);
    CHECK(record(&present, true), "%s", file);
    seed = lmx_hash(text->at, text->count, seed);
    for (int turn = 0; turn < ACTIONS; turn++)
        act_at_random(&present, &seed);
    forget(&present);
}

/* The last line makes P0 and P2 start at tick 0, and going back removes that line. */
static void check_start_that_is_gone(void)
{
    lmx_text text = {0};
    file = "a start after advance";
    lmx_text_add(&text, "algorithm 2pc\nprocesses 3\nat 5 start P1\nadvance 2\nstart P2\n");
    story whole = tell(&text, true);
    for (size_t steps = 0; steps <= whole.steps; steps++)
        check_prefix(&text, &whole, SIZE_MAX, steps);
    lmx_text_free(&whole.lines);
    lmx_text_free(&text);
}

int main(int argc, char **argv)
{
    size_t prefixes = 0;
    const char *wanted = getenv("SESSIONS");
    uint64_t sessions = wanted ? strtoull(wanted, NULL, 10) : USUAL_SESSIONS;
    check_start_that_is_gone();
    while ((file = *++argv)) {
        static char bytes[1 << 16];
        FILE *in = fopen(file, "r");
        CHECK(in, "no %s", file);
        lmx_text text = {bytes, fread(bytes, 1, sizeof bytes, in)};
        fclose(in);
        story whole = tell(&text, true), by_hand = tell(&text, false);
        for (size_t steps = 0; steps <= whole.steps; steps++, prefixes++)
            check_prefix(&text, &whole, by_hand.steps, steps);
        for (uint64_t seed = 0; seed < sessions; seed++)
            play_session(&text, seed);
        lmx_text_free(&whole.lines);
        lmx_text_free(&by_hand.lines);
    }
    printf("%zu prefixes\n", prefixes);
    return 0;
}
