/* The simulator as the playground calls it, compiled to WebAssembly. */
#include "language/parse.h"
#include "language/write.h"
#include "offers.h"
#include "render/page_data.h"
#include "sim/expectations.h"
#include "sim/inherit.h"
#include "sim/play.h"
#include "sim/rewind.h"

/* site.mk exports these. */
char *engine_room(size_t bytes);
const char *engine_play(size_t bytes, bool to_the_end);
const char *engine_rewind(size_t bytes, size_t steps);
const char *engine_inherit(size_t bytes, size_t old_bytes, bool wants_layout);

static lmx_text input, answer;

/* Where to put a scenario's text. */
char *engine_room(size_t bytes)
{
    LMX_RESERVE(input, bytes + 1);
    return input.at;
}

/* Only those that the algorithm does not allow for. */
static void add_overtakings(const world *w)
{
    const scenario *s = w->scenario;
    const lmx_algorithm *algorithm = s->spec.algorithm;
    lmx_text_add(&answer, ",\"overtakings\":[");
    for (size_t i = 0; algorithm->traits & LMX_NEEDS_FIFO && i < w->overtakings.count; i++) {
        const overtaking *o = &w->overtakings.at[i];
        lmx_text_printf(&answer, "%s{\"step\":%zu,\"from\":%d,\"to\":%d", i ? "," : "", o->step,
                        o->from, o->to);
        lmx_write_string(&answer, "type", algorithm->messages[o->type].name);
        lmx_write_string(&answer, "older", algorithm->messages[o->older_type].name);
        lmx_text_add(&answer, "}");
    }
    lmx_text_add(&answer, "]");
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
    lmx_write_string(&answer, "ownLayout",
                     w->scenario->own_layout ? lmx_shape_names[w->scenario->layout.shape] : "");
    offers_add_inputs(&answer, w->scenario);
    add_overtakings(w);
    verdict_free(&verdict);
    return true;
}

/* It gives up early, since a run with no end would otherwise freeze the page for a long time. */
static bool finish(world *w, lmx_error *error)
{
    while (w->run->log.events.count <= PAGE_MOST_EVENTS) {
        size_t before = w->steps;
        if (!world_advance(w, 1, error))
            return false;
        if (w->steps == before)
            return true;
    }
    return lmx_fail(error,
                    "this run may never end: it goes on past the %d events that a page can show",
                    PAGE_MOST_EVENTS);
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

/* The run's `objects`, and the rest of engine.js's `Answer`. */
const char *engine_play(size_t bytes, bool to_the_end)
{
    scenario s;
    lmx_error error;
    bool valid = parse(&s, bytes, &error);
    if (valid) {
        world w;
        lmx_run run;
        valid = world_open(&w, &s, &run, &error) && world_play(&w, &error) &&
                (!to_the_end || finish(&w, &error)) && describe(&w, to_the_end, &error);
        world_close(&w);
        run_free(&run);
    }
    return reply(&s, valid, &error);
}

static void add_text(const scenario *s)
{
    lmx_text text = {0};
    lmx_text_printf(&text, "title %s\n", s->title);
    scenario_write(&text, s);
    lmx_text_add(&answer, "{\"text\":");
    lmx_text_add_json(&answer, text.at);
    lmx_text_free(&text);
}

/* `text`: a scenario that stops after so many steps, and keeps what was timed to come later. And
 * what is on offer there. */
const char *engine_rewind(size_t bytes, size_t steps)
{
    scenario s;
    lmx_error error;
    bool valid = parse(&s, bytes, &error) && scenario_rewind(&s, steps, &error);
    if (!valid)
        return reply(&s, valid, &error);
    world w;
    lmx_run run;
    valid = world_open(&w, &s, &run, &error) && world_play(&w, &error);
    if (valid) {
        add_text(&s);
        offers_add(&answer, &w);
    }
    world_close(&w);
    run_free(&run);
    return reply(&s, valid, &error);
}

/* The input is two scenarios in a row. `text` is the second, with what it can take over from the
 * set-up of the first. `kept` and `dropped` name the parts. */
const char *engine_inherit(size_t bytes, size_t old_bytes, bool wants_layout)
{
    scenario old, s = {0};
    lmx_error error;
    bool valid = parse(&old, old_bytes, &error) &&
                 scenario_parse(&s, "scenario", input.at + old_bytes, bytes - old_bytes,
                                (scenario_overrides){0}, &error);
    if (valid) {
        inheritance told = scenario_inherit(&s, &old, wants_layout);
        add_text(&s);
        lmx_write_string(&answer, "kept", lmx_text_string(&told.kept));
        lmx_write_string(&answer, "dropped", lmx_text_string(&told.dropped));
        lmx_text_free(&told.kept);
        lmx_text_free(&told.dropped);
    }
    scenario_free(&old);
    return reply(&s, valid, &error);
}
