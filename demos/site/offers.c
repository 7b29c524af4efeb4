#include "offers.h"

#include "language/parse.h"
#include "language/write.h"
#include "sim/choices.h"
#include "sim/outlook.h"
#include "trace/write.h"

enum { FEW = 3, MOST_WAYS = 8 };

static void add_line(lmx_text *out, const scenario *s, const scenario_step *step)
{
    lmx_text line = {0};
    scenario_write_step(&line, s, step);
    lmx_text_add_json(out, line.at);
    lmx_text_free(&line);
}

/* A process's requests are one choice, to which the page adds what it asks for. */
static void add_choices(lmx_text *out, world *w)
{
    choice_list list = world_choices(w);
    lmx_text_add(out, ",\"choices\":[");
    for (size_t i = 0; i < list.count; i++) {
        const choice *c = &list.at[i];
        bool asks = c->step.verb == DO_REQUEST;
        if (asks && i && c[-1].step.verb == DO_REQUEST && c[-1].step.rank == c->step.rank)
            continue;
        lmx_text_printf(out, "%s{\"rank\":%d,\"id\":%llu,\"overtakes\":%s,\"line\":", i ? "," : "",
                        c->step.rank, (unsigned long long)c->id, c->overtakes ? "true" : "false");
        if (asks)
            lmx_text_add(out, "null");
        else
            add_line(out, w->scenario, &c->step);
        lmx_text_add(out, "}");
    }
    lmx_text_add(out, "]");
    free(list.at);
}

static void add_outlook(lmx_text *out, const world *w)
{
    step_list list = world_outlook(w);
    lmx_text_add(out, ",\"toCome\":[");
    for (size_t i = 0; i < list.count; i++) {
        lmx_text_add(out, i ? "," : "");
        add_line(out, w->scenario, &list.at[i]);
    }
    lmx_text_add(out, "]");
    free(list.at);
}

/* Each of these gives one part of a request, in the words of its line. */
typedef void part_writer(lmx_text *words, const scenario *s, lmx_request request);

static void write_mode(lmx_text *words, const scenario *s, lmx_request request)
{
    lmx_text_add(words, lmx_mode_names[request.mode]);
}

static void write_group(lmx_text *words, const scenario *s, lmx_request request)
{
    lmx_text_printf(words, "group %d", request.group);
}

static void write_units(lmx_text *words, const scenario *s, lmx_request request)
{
    lmx_text_printf(words, "%s %d", scenario_family(s)->units, request.units);
}

static void write_keys(lmx_text *words, const scenario *s, lmx_request request)
{
    unsigned long long first = request.range.first, last = request.range.last;
    if (first == last)
        lmx_text_printf(words, "key %llu", first);
    else
        lmx_text_printf(words, "keys %llu to %llu", first, last);
}

/* Its last has all the units. Of its ranges, two are apart and the third is over both. */
static lmx_request sample(const scenario *s, int which)
{
    int largest = lmx_spec_largest_request(&s->spec);
    return (lmx_request){.units = which < FEW && which < largest ? which + 1 : largest,
                         .mode = which ? LMX_WRITE : LMX_READ,
                         .group = which % FEW + 1,
                         .range = lmx_sample_range(which % LMX_SAMPLE_RANGES)};
}

/* The values to choose from for one part: a few samples, and those that the scenario uses. */
static void add_ways(lmx_text *out, const scenario *s, part_writer *write)
{
    lmx_text ways = {0}, words = {0};
    for (size_t i = 0, count = 0; i <= FEW + s->steps.count && count < MOST_WAYS; i++) {
        const scenario_step *step = i > FEW ? &s->steps.at[i - FEW - 1] : NULL;
        if (step && step->verb != DO_REQUEST)
            continue;
        lmx_text_clear(&words);
        lmx_text_add(&words, "\"");
        write(&words, s, step ? step_request(step) : sample(s, (int)i));
        lmx_text_add(&words, "\"");
        if (!strstr(lmx_text_string(&ways), words.at))
            lmx_text_printf(&ways, "%s%s", count++ ? "," : "", words.at);
    }
    lmx_text_printf(out, "%s[%s]", out->at[out->count - 1] == '[' ? "" : ",", ways.at);
    lmx_text_free(&ways);
    lmx_text_free(&words);
}

void offers_add_inputs(lmx_text *out, const scenario *s)
{
    const lmx_algorithm *algorithm = s->spec.algorithm;
    lmx_write_string(out, "input",
                     scenario_keyword(algorithm->request ? DO_REQUEST
                                      : algorithm->start ? DO_START
                                                         : DO_WORK));
    lmx_text_add(out, ",\"ways\":[");
    if (scenario_family(s)->has_modes)
        add_ways(out, s, write_mode);
    if (scenario_family(s)->has_groups)
        add_ways(out, s, write_group);
    if (lmx_spec_largest_request(&s->spec) > 1)
        add_ways(out, s, write_units);
    if (scenario_family(s)->has_ranges)
        add_ways(out, s, write_keys);
    lmx_text_add(out, "]");
}

void offers_add(lmx_text *out, world *w)
{
    lmx_text_printf(out, ",\"tick\":%lld,\"crashed\":[", (long long)w->now);
    for (int rank = 0; rank < w->scenario->size; rank++)
        lmx_text_printf(out, "%s%d", rank ? "," : "", w->processes[rank].actor.crashed);
    lmx_text_add(out, "]");
    add_choices(out, w);
    add_outlook(out, w);
}
