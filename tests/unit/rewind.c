/* Goes back to every step of each scenario file, through text as the playground does, and finishes
 * from there. With nothing else changed, a timed run must come out the same. */
#include "sim/rewind.h"
#include "check.h"
#include "language/parse.h"
#include "language/write.h"
#include "sim/play.h"
#include "verify/verify.h"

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

int main(int argc, char **argv)
{
    size_t prefixes = 0;
    while ((file = *++argv)) {
        static char bytes[1 << 16];
        FILE *in = fopen(file, "r");
        CHECK(in, "no %s", file);
        lmx_text text = {bytes, fread(bytes, 1, sizeof bytes, in)};
        fclose(in);
        story whole = tell(&text, true), by_hand = tell(&text, false);
        for (size_t steps = 0; steps <= whole.steps; steps++, prefixes++)
            check_prefix(&text, &whole, by_hand.steps, steps);
        lmx_text_free(&whole.lines);
        lmx_text_free(&by_hand.lines);
    }
    printf("%zu prefixes\n", prefixes);
    return 0;
}
