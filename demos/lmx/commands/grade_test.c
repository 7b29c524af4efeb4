#include "commands/grade_test.h"

#include "cli/status.h"
#include "commands/workplace.h"
#include "trace/json.h"

#include <stdio.h>

enum { MOST_QUOTED = 4000, MOST_WORDS = 32 };
/* Of the limits, what the checker may use, so that it can still say how far it came. */
#define SHARE 0.8
#define ROUNDING 1e-6

void quote_errors(const examiner *e, lmx_text *out)
{
    char start[MOST_QUOTED + 1] = {0};
    FILE *in = fopen(e->limits.errors, "r");
    if (in && fread(start, 1, MOST_QUOTED, in))
        lmx_text_printf(out, "\n%s", start);
    if (in)
        fclose(in);
}

/* Its last record, if that is of this kind. If not, the report says why. */
static const json *run_lmx(const examiner *e, const char *const *words, const char *kind,
                           lmx_arena *memory, test_report *report)
{
    int status = run_confined(words, &e->limits);
    FILE *in = fopen(e->limits.output, "r");
    char *line = NULL;
    size_t room = 0;
    const json *last = NULL;
    while (in && getline(&line, &room, in) > 0)
        if (strncmp(line, "{\"event\":\"", strlen("{\"event\":\"")) == 0 &&
            strncmp(line + strlen("{\"event\":\""), kind, strlen(kind)) == 0)
            last = json_parse(lmx_arena_string(memory, line), memory);
    free(line);
    if (in)
        fclose(in);
    if (last && status != CONFINED_TOO_SLOW)
        return last;
    report->is_broken_off = status != CONFINED_TOO_SLOW;
    report->result = status == CONFINED_TOO_SLOW || status == EXIT_INCOMPLETE ? UNFINISHED : FAILED;
    if (status == CONFINED_TOO_SLOW)
        lmx_text_printf(&report->why, "it had not ended after %d s", e->assignment->seconds);
    else
        lmx_text_add(&report->why, "it could not be run to the end:");
    quote_errors(e, &report->why);
    return NULL;
}

static const char *word(lmx_arena *memory, const char *format, ...) LMX_PRINTF(2, 3);

static const char *word(lmx_arena *memory, const char *format, ...)
{
    lmx_text text = {0};
    va_list values;
    va_start(values, format);
    lmx_text_vprintf(&text, format, values);
    va_end(values);
    const char *kept = lmx_arena_string(memory, text.at);
    lmx_text_free(&text);
    return kept;
}

static void check(const examiner *e, const assignment_test *test, lmx_arena *memory,
                  test_report *report)
{
    const assignment *a = e->assignment;
    const char *words[MOST_WORDS] = {e->lmx,
                                     "check",
                                     "--load",
                                     e->plugin,
                                     "--format=jsonl",
                                     word(memory, "--processes=%d", test->size),
                                     word(memory, "--entries=%s", test->entries),
                                     word(memory, "--skew=%d", test->skew),
                                     a->needs_fairness ? "--fairness=yes" : "--fairness=no",
                                     word(memory, "--max-time=%g", SHARE * a->seconds),
                                     word(memory, "--max-memory=%.0fM", SHARE * a->mebibytes)};
    const char **next = words;
    while (*next)
        next++;
    if (test->unordered)
        *next++ = "--unordered";
    if (test->kind == TEST_RANDOM)
        *next = word(memory, "--random=%d", test->runs);
    const json *record = run_lmx(e, words, "check", memory, report),
               *failure = json_member(record, "failure");
    if (!record)
        return;
    if (failure) {
        report->result = FAILED;
        lmx_text_printf(&report->why, "%s is violated: %s", json_string(failure, "property"),
                        json_string(failure, "text"));
        lmx_text_printf(&report->replay, "%s", json_string(failure, "scenario"));
    } else if (!json_flag(record, "complete")) {
        report->result = UNFINISHED;
        lmx_text_add(
            &report->why,
            "no failure was found, but there are too many states for the limits. Set unused parts "
            "of the state back to zero, and keep no counter that you do not need");
    } else if (!json_member(json_member(record, "verdicts"), "exclusion") ||
               json_member(json_member(record, "verdicts"), "concurrency")) {
        report->result = FAILED;
        lmx_text_add(&report->why, "it is no mutex; leave .family out of the descriptor");
    }
}

static void tell_failures(const examiner *e, const json *summary, test_report *report)
{
    const json *locks = json_member(summary, "locks");
    JSON_EACH (found, json_member(locks ? locks->first : NULL, "findings")) {
        const char *name = json_string(found, "property");
        if (!json_flag(found, "failure") || !name ||
            (strcmp(name, "fairness") == 0 && !e->assignment->needs_fairness))
            continue;
        lmx_text_separate(&report->why, "\n");
        lmx_text_printf(&report->why, "%s is violated: %s", name, json_string(found, "text"));
    }
    JSON_EACH (expected, json_member(summary, "expectations")) {
        if (!json_string(expected, "found"))
            continue;
        lmx_text_separate(&report->why, "\n");
        lmx_text_printf(&report->why, "expected \"%s\", but %s", json_string(expected, "text"),
                        json_string(expected, "found"));
    }
}

/* That which is in report->replay. */
static void simulate(const examiner *e, const assignment_test *test, lmx_arena *memory,
                     test_report *report)
{
    const char *words[] = {e->lmx,           "run",       "--sim", "--load", e->plugin,
                           "--format=jsonl", e->scenario, NULL};
    lmx_error error;
    if (!workplace_write(e->scenario, report->replay.at, &error)) {
        report->is_broken_off = true;
        report->result = UNFINISHED;
        lmx_text_add(&report->why, error.text);
        return;
    }
    const json *summary = run_lmx(e, words, "summary", memory, report);
    if (!summary)
        return;
    tell_failures(e, summary, report);
    int64_t messages = 0, entries = 0;
    json_integer(json_member(summary, "messages"), 0, INT32_MAX, &messages);
    json_integer(json_member(summary, "entries"), 0, INT32_MAX, &entries);
    double cost = entries ? (double)messages / (double)entries : 0;
    if (test->kind == TEST_MESSAGES && !report->why.count &&
        (cost < test->bounds.least - ROUNDING || cost > test->bounds.most + ROUNDING)) {
        lmx_text_printf(&report->why,
                        "an entry took %.2f messages on average, and should take %.4g", cost,
                        test->bounds.least);
        if (test->bounds.most > test->bounds.least)
            lmx_text_printf(&report->why, " to %.4g", test->bounds.most);
    }
    report->result = report->why.count ? FAILED : PASSED;
}

static void write_load(const assignment_test *test, lmx_text *out)
{
    scenario s = {0};
    scenario_name_processes(&s, test->size);
    scenario_add_load(&s, test->load);
    lmx_text_printf(out, "title Under %s load\nprocesses %d\nlatency %d\n", load_names[test->load],
                    s.size, s.latency);
    for (const scenario_step *step = s.steps.at; step < s.steps.at + s.steps.count; step++)
        lmx_text_printf(out, "at %d request %s hold %d\n", step->tick, s.names[step->rank],
                        step->hold);
    scenario_free(&s);
}

test_report run_test(const examiner *e, const assignment_test *test, const char *text)
{
    test_report report = {0};
    lmx_arena memory = {0};
    if (test->kind == TEST_MESSAGES)
        write_load(test, &report.replay);
    if (test->kind == TEST_SCENARIO)
        lmx_text_add(&report.replay, text);
    (test->kind >= TEST_MESSAGES ? simulate : check)(e, test, &memory, &report);
    lmx_arena_free(&memory);
    return report;
}
