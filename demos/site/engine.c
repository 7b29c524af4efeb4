/* The simulator as the playground calls it, compiled to WebAssembly. */
#include "sim/judge.h"
#include "sim/script.h"
#include "trace/page_data.h"

/* site.mk exports these. */
char *engine_room(size_t bytes);
const char *engine_play(size_t bytes, bool to_the_end);

static lmx_text input, answer;

/* Where to put a scenario's text. */
char *engine_room(size_t bytes)
{
    LMX_RESERVE(input, bytes + 1);
    return input.at;
}

static void add_choices(world *w)
{
    choice_list list = script_choices(w);
    lmx_text_add(&answer, ",\"choices\":[");
    for (size_t i = 0; i < list.count; i++) {
        lmx_text line = {0};
        script_step(&line, w->scenario, &list.at[i].step);
        lmx_text_printf(&answer, "%s{\"rank\":%d,\"id\":%llu", i ? "," : "", list.at[i].step.rank,
                        (unsigned long long)list.at[i].id);
        lmx_write_string(&answer, "line", line.at);
        lmx_text_add(&answer, "}");
        lmx_text_free(&line);
    }
    lmx_text_add(&answer, "]");
    free(list.at);
}

static bool describe(world *w, bool judged, lmx_error *error)
{
    if (w->run->log.events.count > PAGE_MOST_EVENTS)
        return lmx_fail(error, "a page shows at most %d events", PAGE_MOST_EVENTS);
    run_verdict verdict;
    lmx_text setup = {0};
    run_link(w->run);
    verify_run(w->run, &verdict);
    judge_expectations(w->scenario, w->run, w->expected_at, &verdict);
    script_setup(&setup, w->scenario);
    lmx_text_add(&answer, "{\"records\":");
    page_data_add(&answer, w->run, judged ? &verdict : NULL);
    lmx_write_string(&answer, "setup", setup.at);
    add_choices(w);
    verdict_free(&verdict);
    lmx_text_free(&setup);
    return true;
}

/* A JSON object, valid until the next call: `records`, `setup` and `choices`, or `error`. */
const char *engine_play(size_t bytes, bool to_the_end)
{
    scenario s;
    lmx_error error;
    lmx_text_clear(&answer);
    bool valid = scenario_parse(&s, "scenario", input.at, bytes, (scenario_overrides){0}, &error) &&
                 (s.size <= PAGE_MOST_PROCESSES ||
                  lmx_fail(&error, "a page shows at most %d processes", PAGE_MOST_PROCESSES));
    if (valid) {
        world w;
        lmx_run run;
        valid = world_open(&w, &s, &run, &error) && world_play(&w, 0, &error) &&
                (!to_the_end || world_finish(&w, &error)) && describe(&w, to_the_end, &error);
        world_close(&w);
        run_free(&run);
    }
    if (!valid) {
        lmx_text_add(&answer, "{\"error\":");
        lmx_text_add_json(&answer, error.text);
    }
    lmx_text_add(&answer, "}");
    scenario_free(&s);
    return answer.at;
}
