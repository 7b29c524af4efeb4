/* Grades a plug-in, with `lmx check` and the simulator. */
#include "grading/examiner.h"

#include "cli/embedded.h"
#include "grading/walls.h"
#include "trace/json.h"

#include <stdio.h>

enum { MOST_WORDS = 32 };
/* Of the limits, what the checker may use, so that it can still say how far it came. */
#define SHARE 0.8
#define ROUNDING 1e-6
#define PLUGIN "./mine.so"

static const char *compiler(void)
{
    const char *chosen = getenv("CC");
    return chosen && *chosen ? chosen : "cc";
}

static bool compile(examiner *e, const char *folder, const word_list *sources, lmx_text *why)
{
    const char *path = path_of_program(compiler(), &e->memory);
    const char *words[MOST_FILES + 20] = {
        path ? path : compiler(), "-shared", "-fPIC", "-O1", "-I../given", "-I../handed-in",
        "-I../handed-in/include", "-o",      PLUGIN,  "-x",  "c"};
    const char **next = words;
    while (*next)
        next++;
    for (size_t i = 0; i < sources->count; i++)
        *next++ = word(&e->memory, "../%s%s", folder, sources->at[i]);
    *next = "-lm";
    if ((e->is_refused = !sources->count))
        lmx_text_add(why, "There is no .c file to compile.");
    return sources->count && examiner_give(e, "libmutex/algorithm.h", header_files[0].text, why) &&
           !examiner_build(e, words, why);
}

static bool control(examiner *e, lmx_text *why)
{
    return compile(e, "given", &(word_list){(const char *[]){"/libmutex/algorithm.h"}, 1}, why);
}

static bool build(examiner *e, const submission *own, lmx_text *why)
{
    return compile(e, "handed-in", &own->sources, why);
}

/* Its last line of JSON, if that is of this kind. If not, the report says why. */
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
    if (last && status >= 0)
        return last;
    report_no_verdict(e, status, report);
    return NULL;
}

static void check(examiner *e, const assignment_test *test, lmx_arena *memory, test_report *report)
{
    const assignment *a = e->assignment;
    const char *words[MOST_WORDS] = {e->lmx,
                                     "check",
                                     "--load",
                                     PLUGIN,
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
    const json *object = run_lmx(e, words, "check", memory, report),
               *failure = json_member(object, "failure");
    if (!object)
        return;
    if (failure) {
        report->result = FAILED;
        lmx_text_printf(&report->why, "%s is violated: %s", json_string(failure, "property"),
                        json_string(failure, "text"));
        lmx_text_printf(&report->evidence, "%s", json_string(failure, "scenario"));
    } else if (!json_flag(object, "complete")) {
        report->result = UNFINISHED;
        lmx_text_add(
            &report->why,
            "no failure was found, but there are too many states for the limits. Set unused parts "
            "of the state back to zero, and keep no counter that you do not need");
    } else if (!json_member(json_member(object, "verdicts"), "exclusion") ||
               json_member(json_member(object, "verdicts"), "concurrency")) {
        report->result = FAILED;
        lmx_text_add(&report->why, "it is no mutex; leave .family out of the descriptor");
    } else {
        report->result = PASSED;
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

/* Simulates the scenario that is in report->evidence. */
static void simulate(examiner *e, const assignment_test *test, lmx_arena *memory,
                     test_report *report)
{
    /* The messages of many processes would be past the limit on a file. */
    const char *words[] = {e->lmx,
                           "run",
                           "--sim",
                           "--load",
                           PLUGIN,
                           "--format=jsonl",
                           "--only=sections",
                           "../given/test.scn",
                           NULL};
    if (!examiner_give(e, "test.scn", report->evidence.at, &report->why)) {
        report->is_broken_off = true;
        report->result = UNFINISHED;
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

static void test(examiner *e, size_t index, test_report *report)
{
    const assignment_test *own = &e->assignment->tests.at[index];
    if (own->kind == TEST_MESSAGES)
        write_load(own, &report->evidence);
    if (own->kind == TEST_SCENARIO)
        lmx_text_add(&report->evidence, e->scenarios[index]);
    (own->kind >= TEST_MESSAGES ? simulate : check)(e, own, &e->memory, report);
    if (report->result == FAILED && report->evidence.count)
        lmx_text_printf(&report->replay,
                        "See it with: lmx run --sim --load mine.so failure-%zu.scn", index + 1);
}

const grader plugin_grader = {
    "scn",    "Build mine.so with: cc -shared -fPIC -I LIBMUTEX/include YOUR_FILE.c -o mine.so",
    compiler, control,
    build,    test};
