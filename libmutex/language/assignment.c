#include "language/assignment.h"

#include "language/formula.h"
#include "language/words.h"

#include <ctype.h>

enum { USUAL_SECONDS = 60, USUAL_MEBIBYTES = 2048, USUAL_RUNS = 20 };
enum { MOST_PROCESSES = 256, MOST = 1000, MOST_RUNS = 1000000, A_DAY = 86400 };

typedef struct {
    assignment *assignment;
    word_reader words;
    lmx_error *error;
    assignment_test test; /* of the current line, which makes one for each size */
    LMX_ARRAY(int) sizes;
    const char *least, *most;
} parser;

static bool at_number(parser *p)
{
    return words_remain(&p->words) && isdigit((unsigned char)*p->words.at);
}

static int choose(parser *p, const char *what, const char *const *choices)
{
    const char *word = words_next(&p->words);
    return lmx_choose(what, word ? word : "", choices, p->error);
}

static bool read_sizes(parser *p)
{
    do {
        int size;
        if (!words_int(&p->words, "the number of processes", 1, MOST_PROCESSES, &size, p->error))
            return false;
        LMX_PUSH(p->sizes, size);
    } while (at_number(p));
    return true;
}

static bool read_entries(parser *p)
{
    lmx_text list = {0};
    bool valid = true;
    if (words_accept(&p->words, "unlimited"))
        lmx_text_add(&list, "unlimited");
    for (int entries; valid && (!list.count || at_number(p));)
        if ((valid = words_int(&p->words, "the number of entries", 0, MOST, &entries, p->error)))
            lmx_text_printf(&list, "%s%d", list.count ? "," : "", entries);
    p->test.entries = lmx_arena_string(&p->assignment->memory, list.at);
    lmx_text_free(&list);
    return valid;
}

/* Keeps its text, since its value depends on the size. */
static bool read_formula(parser *p, const char **kept)
{
    double value;
    const char *start = p->words.at;
    if (!formula_value(&p->words.at, 2, &value, p->error))
        return false;
    *kept = lmx_arena_copy(&p->assignment->memory, start, (size_t)(p->words.at - start));
    return true;
}

static bool read_bounds(parser *p)
{
    if (words_accept(&p->words, "at"))
        return choose(p, "bound", (const char *[]){"most", NULL}) >= 0 && read_formula(p, &p->most);
    if (!read_formula(p, &p->least))
        return false;
    p->most = p->least;
    return !words_accept(&p->words, "to") || read_formula(p, &p->most);
}

static bool read_detail(parser *p)
{
    enum { POINTS, PROCESSES, ENTRIES, UNORDERED, SKEW, RUNS, LOAD };
    static const char *const details[] = {"points", "processes", "entries", "unordered",
                                          "skew",   "runs",      "load",    NULL};
    static const unsigned allowed[] = {[TEST_CHECK] = (1 << RUNS) - 1,
                                       [TEST_RANDOM] = (1 << LOAD) - 1,
                                       [TEST_MESSAGES] = 1 << POINTS | 1 << PROCESSES | 1 << LOAD,
                                       [TEST_SCENARIO] = 1 << POINTS};
    assignment_test *test = &p->test;
    int detail = choose(p, "word", details), load;
    if (detail < 0)
        return false;
    if (!(allowed[test->kind] & 1U << detail))
        return lmx_fail(p->error, "\"%s\" does not go on this kind of line", details[detail]);
    switch (detail) {
    case POINTS: return words_int(&p->words, "the points", 0, MOST, &test->points, p->error);
    case PROCESSES: return read_sizes(p);
    case ENTRIES: return read_entries(p);
    case UNORDERED: return test->unordered = true;
    case SKEW: return words_int(&p->words, "the skew", 1, MOST, &test->skew, p->error);
    case RUNS:
        return words_int(&p->words, "the number of runs", 1, MOST_RUNS, &test->runs, p->error);
    default:
        load = choose(p, "load", load_names);
        test->load = load > 0 ? HIGH_LOAD : LOW_LOAD;
        return load >= 0;
    }
}

static void name_test(parser *p, assignment_test *test)
{
    lmx_text name = {0};
    if (test->kind == TEST_SCENARIO)
        lmx_text_printf(&name, "scenario %s", test->scenario);
    else if (test->kind == TEST_MESSAGES)
        lmx_text_printf(&name, "messages N=%d load=%s", test->size, load_names[test->load]);
    else
        lmx_text_printf(&name, "%s N=%d entries=%s%s",
                        test->kind == TEST_CHECK ? "check" : "random", test->size, test->entries,
                        test->unordered ? " unordered" : "");
    if (test->skew)
        lmx_text_printf(&name, " skew=%d", test->skew);
    test->name = lmx_arena_string(&p->assignment->memory, name.at);
    lmx_text_free(&name);
}

static bool add_test(parser *p, int size)
{
    assignment_test test = p->test;
    const char *least = p->least, *most = p->most;
    int counts = 1;
    for (const char *at = test.entries; *at; at++)
        counts += *at == ',';
    if (counts > 1 && counts != size)
        return lmx_fail(p->error, "give one number of entries, or one for each of the %d processes",
                        size);
    if (test.kind == TEST_RANDOM && !isdigit((unsigned char)*test.entries))
        return lmx_fail(p->error, "a random run needs a number of entries");
    if ((least && !formula_value(&least, size, &test.bounds.least, p->error)) ||
        (most && !formula_value(&most, size, &test.bounds.most, p->error)))
        return false;
    if (p->assignment->tests.count == ASSIGNMENT_MOST_TESTS)
        return lmx_fail(p->error, "an assignment has at most %d tests", ASSIGNMENT_MOST_TESTS);
    test.size = size;
    name_test(p, &test);
    LMX_PUSH(p->assignment->tests, test);
    return true;
}

static bool read_test(parser *p, test_kind kind)
{
    p->test = (assignment_test){kind, p->words.number, .points = 1, .runs = USUAL_RUNS,
                                .entries = kind == TEST_RANDOM ? "200" : "1"};
    p->sizes.count = 0;
    p->least = p->most = NULL;
    if (kind == TEST_SCENARIO &&
        !(p->test.scenario = lmx_arena_string(&p->assignment->memory, words_next(&p->words))))
        return lmx_fail(p->error, "name a scenario's file, or a shipped one");
    if (kind == TEST_MESSAGES && !read_bounds(p))
        return false;
    while (words_remain(&p->words))
        if (!read_detail(p))
            return false;
    for (size_t i = 0; i < p->sizes.count; i++)
        if (!add_test(p, p->sizes.at[i]))
            return false;
    return kind == TEST_SCENARIO
               ? add_test(p, 0)
               : p->sizes.count || lmx_fail(p->error, "give the sizes, as in \"processes 2 3\"");
}

static bool read_properties(parser *p)
{
    enum { FAIRNESS, STARVATION };
    while (words_remain(&p->words)) {
        int which = choose(
            p, "property",
            (const char *[]){"fairness", "starvation", "exclusion", "service", "deadlock", NULL});
        if (which < 0)
            return false;
        p->assignment->needs_fairness |= which == FAIRNESS;
        p->assignment->needs_no_starvation |= which == STARVATION;
    }
    return true;
}

static bool read_line(parser *p)
{
    enum { TITLE = TEST_SCENARIO + 1, PROPERTIES, SECONDS, MEGABYTES };
    static const char *const keywords[] = {"check",    "random",    "messages",
                                           "scenario", "title",     "properties",
                                           "seconds",  "megabytes", NULL};
    assignment *a = p->assignment;
    int keyword = choose(p, "keyword", keywords);
    switch (keyword) {
    case -1: return false;
    case TITLE: return (a->title = lmx_arena_string(&a->memory, words_rest(&p->words, true)));
    case PROPERTIES: return read_properties(p);
    case SECONDS: return words_int(&p->words, "the time limit", 1, A_DAY, &a->seconds, p->error);
    case MEGABYTES:
        return words_int(&p->words, "the memory limit", 256, MOST * MOST, &a->mebibytes, p->error);
    default: return read_test(p, (test_kind)keyword);
    }
}

static bool is_whole(const assignment *a, lmx_error *error)
{
    bool is_unlimited = false;
    for (size_t i = 0; i < a->tests.count; i++)
        is_unlimited |= strcmp(a->tests.at[i].entries, "unlimited") == 0;
    if (a->needs_no_starvation != is_unlimited)
        return lmx_fail(error, "the property \"starvation\" and a check with \"entries unlimited\" "
                               "go together; give both, or neither");
    return a->tests.count ||
           lmx_fail(error, "there is no test; add one, such as \"check processes 2 3\"");
}

bool assignment_parse(assignment *a, const char *origin, const char *text, size_t bytes,
                      lmx_error *error)
{
    *a = (assignment){origin, .seconds = USUAL_SECONDS, .mebibytes = USUAL_MEBIBYTES};
    if (bytes > ASSIGNMENT_MOST_BYTES)
        return lmx_fail(error, "%s: an assignment has at most %d KiB", origin,
                        ASSIGNMENT_MOST_BYTES >> 10);
    parser p = {a, words_open(text, bytes), error};
    int line = 0;
    bool valid = words_check_encoding(text, bytes, &line, error);
    while (valid && words_next_line(&p.words)) {
        line = p.words.number;
        valid = !words_remain(&p.words) || (read_line(&p) && words_end(&p.words, error));
    }
    if (!valid)
        lmx_error_prepend(error, "%s:%d: ", origin, line);
    else if (!(valid = is_whole(a, error)))
        lmx_error_prepend(error, "%s: ", origin);
    words_close(&p.words);
    free(p.sizes.at);
    return valid;
}

void assignment_free(assignment *a)
{
    free(a->tests.at);
    lmx_arena_free(&a->memory);
}
