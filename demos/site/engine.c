/* The simulator as the playground calls it, compiled to WebAssembly. */
#include "language/parse.h"
#include "language/write.h"
#include "render/page_data.h"
#include "sim/choices.h"
#include "sim/expectations.h"
#include "sim/play.h"
#include "sim/rewind.h"

/* site.mk exports these. */
char *engine_room(size_t bytes);
const char *engine_play(size_t bytes, bool to_the_end);
const char *engine_rewind(size_t bytes, size_t steps);

static lmx_text input, answer;

/* Where to put a scenario's text. */
char *engine_room(size_t bytes)
{
    LMX_RESERVE(input, bytes + 1);
    return input.at;
}

static void add_choices(world *w)
{
    choice_list list = world_choices(w);
    lmx_text_add(&answer, ",\"choices\":[");
    for (size_t i = 0; i < list.count; i++) {
        lmx_text line = {0};
        scenario_write_step(&line, w->scenario, &list.at[i].step);
        lmx_text_printf(&answer, "%s{\"rank\":%d,\"id\":%llu", i ? "," : "", list.at[i].step.rank,
                        (unsigned long long)list.at[i].id);
        lmx_write_string(&answer, "line", line.at);
        lmx_text_add(&answer, "}");
        lmx_text_free(&line);
    }
    lmx_text_add(&answer, "]");
    free(list.at);
}

/* A run that is still being played gets its summary only once something has failed. */
static bool describe(world *w, bool finished, lmx_error *error)
{
    if (w->run->log.events.count > PAGE_MOST_EVENTS)
        return lmx_fail(error, "a page shows at most %d events", PAGE_MOST_EVENTS);
    run_verdict verdict;
    run_link(w->run);
    w->run->interrupted = !finished && !world_is_at_rest(w);
    verify_run(w->run, &verdict);
    w->run->interrupted = false;
    bool judged = finished || verdict_has_failure(&verdict);
    if (finished)
        check_expectations(w->scenario, w->run, w->expected_at, &verdict);
    lmx_text_add(&answer, "{\"objects\":");
    page_data_add(&answer, w->run, judged ? &verdict : NULL);
    lmx_text_printf(&answer, ",\"most\":%d", PAGE_MOST_PROCESSES);
    add_choices(w);
    verdict_free(&verdict);
    return true;
}

static bool parse(scenario *s, size_t bytes, lmx_error *error)
{
    lmx_text_clear(&answer);
    return scenario_parse(s, "scenario", input.at, bytes, (scenario_overrides){0}, error) &&
           (s->size <= PAGE_MOST_PROCESSES ||
            lmx_fail(error, "a page shows at most %d processes", PAGE_MOST_PROCESSES));
}

/* Each answer is a JSON object, valid until the next call. It may have only an `error`. */
static const char *reply(scenario *s, bool valid, const lmx_error *error)
{
    if (!valid) {
        lmx_text_add(&answer, "{\"error\":");
        lmx_text_add_json(&answer, error->text);
    }
    lmx_text_add(&answer, "}");
    scenario_free(s);
    return answer.at;
}

/* `objects`, `choices`, and the `most` processes that a page can show. */
const char *engine_play(size_t bytes, bool to_the_end)
{
    scenario s;
    lmx_error error;
    bool valid = parse(&s, bytes, &error);
    if (valid) {
        world w;
        lmx_run run;
        valid = world_open(&w, &s, &run, &error) && world_play(&w, &error) &&
                (!to_the_end || world_finish(&w, &error)) && describe(&w, to_the_end, &error);
        world_close(&w);
        run_free(&run);
    }
    return reply(&s, valid, &error);
}

/* `text`: a scenario that stops after so many steps, and keeps what was timed to come later. */
const char *engine_rewind(size_t bytes, size_t steps)
{
    scenario s;
    lmx_error error;
    bool valid = parse(&s, bytes, &error) && scenario_rewind(&s, steps, &error);
    if (valid) {
        lmx_text text = {0};
        lmx_text_printf(&text, "title %s\n", s.title);
        scenario_write(&text, &s);
        lmx_text_add(&answer, "{\"text\":");
        lmx_text_add_json(&answer, text.at);
        lmx_text_free(&text);
    }
    return reply(&s, valid, &error);
}
