#include "language/assignment.h"

#include "language/formula.h"
#include "language/words.h"

#include <ctype.h>

enum { USUAL_SECONDS = 60, USUAL_MEBIBYTES = 2048, USUAL_RUNS = 20, USUAL_SCHEDULES = 300 };
enum { MOST_PROCESSES = 256, MOST_EXPLORED = 64, MOST = 1000, MOST_RUNS = 1000000, A_DAY = 86400 };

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
        if (!words_int(&p->words, "the number of processes", 1,
                       p->test.kind == TEST_EXPLORE ? MOST_EXPLORED : MOST_PROCESSES, &size,
                       p->error))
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
    start += strspn(start, " ");
    size_t length = (size_t)(p->words.at - start);
    while (length && start[length - 1] == ' ')
        length--;
    *kept = lmx_arena_copy(&p->assignment->memory, start, length);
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

static bool read_seconds(parser *p, const char **kept)
{
    char *end = "";
    *kept = lmx_arena_string(&p->assignment->memory, words_next(&p->words));
    double seconds = *kept ? strtod(*kept, &end) : 0;
    return (seconds > 0 && seconds <= A_DAY && !*end) ||
           lmx_fail(p->error, "give a number of seconds, such as 0.5, and at most %d", A_DAY);
}

static bool read_detail(parser *p)
{
    enum { POINTS, PROCESSES, ENTRIES, UNORDERED, SKEW, RUNS, LOAD, TIME, MAX_DELAY, NO_BUFFERING };
    static const char *const details[] = {"points",    "processes",    "entries", "unordered",
                                          "skew",      "runs",         "load",    "time",
                                          "max-delay", "no-buffering", NULL};
    static const unsigned allowed[] = {[TEST_CHECK] = (1 << RUNS) - 1,
                                       [TEST_RANDOM] = (1 << LOAD) - 1,
                                       [TEST_MESSAGES] = 1 << POINTS | 1 << PROCESSES | 1 << LOAD,
                                       [TEST_SCENARIO] = 1 << POINTS,
                                       [TEST_EXPLORE] =
                                           1 << POINTS | 1 << PROCESSES | 1 << RUNS | 7 << TIME};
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
    case TIME: return read_seconds(p, &test->time);
    case MAX_DELAY: return read_seconds(p, &test->longest_delay);
    case NO_BUFFERING: return test->has_no_buffering = true;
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
    else if (test->kind == TEST_EXPLORE)
        lmx_text_printf(&name, "explore N=%d%s", test->size,
                        test->has_no_buffering ? " no-buffering" : "");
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
    p->test = (assignment_test){kind, p->words.number, .points = 1,
                                .runs = kind == TEST_EXPLORE ? USUAL_SCHEDULES : USUAL_RUNS,
                                .entries = kind == TEST_RANDOM ? "200" : "1"};
    p->sizes.count = 0;
    p->least = p->most = NULL;
    if (kind == TEST_SCENARIO &&
        !(p->test.scenario = lmx_arena_string(&p->assignment->memory, words_next(&p->words))))
        return lmx_fail(p->error, "name a scenario's file, or a shipped one");
    if (kind == TEST_MESSAGES && !read_bounds(p))
        return false;
    if (kind == TEST_MESSAGES && !p->least && !words_remain(&p->words) &&
        !p->assignment->rules.messages.line) {
        p->assignment->rules.messages = (bound_rule){p->words.number, p->most};
        return true;
    }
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

static bool read_command(parser *p, const char **kept)
{
    *kept = lmx_arena_string(&p->assignment->memory, words_rest(&p->words, false));
    return (*kept && **kept) || lmx_fail(p->error, "give the command, as a shell takes it");
}

static bool read_line(parser *p)
{
    enum {
        TITLE = TEST_EXPLORE + 1,
        PROPERTIES,
        SECONDS,
        MEGABYTES,
        LOCK,
        ELECTION,
        ENTRIES,
        BUILD,
        RUN
    };
    static const char *const keywords[] = {
        "check",     "random", "messages", "scenario", "explore", "title", "properties", "seconds",
        "megabytes", "lock",   "election", "entries",  "build",   "run",   NULL};
    assignment *a = p->assignment;
    int keyword = choose(p, "keyword", keywords);
    switch (keyword) {
    case -1: return false;
    case TITLE: return (a->title = lmx_arena_string(&a->memory, words_rest(&p->words, true)));
    case PROPERTIES: return read_properties(p);
    case SECONDS:
        a->has_seconds = true;
        return words_int(&p->words, "the time limit", 1, A_DAY, &a->seconds, p->error);
    case MEGABYTES:
        return words_int(&p->words, "the memory limit", 256, MOST * MOST, &a->mebibytes, p->error);
    case LOCK: return rulebook_read_lock(&a->rules, &p->words, &a->memory, p->error);
    case ELECTION: return rulebook_read_election(&a->rules, &p->words, &a->memory, p->error);
    case ENTRIES: return rulebook_read_entries(&a->rules, &p->words, &a->memory, p->error);
    case BUILD: return read_command(p, &a->build);
    case RUN: return read_command(p, &a->run);
    default: return read_test(p, (test_kind)keyword);
    }
}

/* *line is where it mixes plug-ins and plain programs. */
static bool is_of_one_kind(const assignment *a, int *line, lmx_error *error)
{
    bool is_plain = rulebook_is_given(&a->rules);
    for (size_t i = 0; i < a->tests.count; i++) {
        *line = a->tests.at[i].line;
        if (is_plain != (a->tests.at[i].kind == TEST_EXPLORE))
            return lmx_fail(
                error, is_plain ? "this test is for a plug-in, but a \"lock\" or \"election\" line "
                                  "makes this an assignment for plain programs; use \"explore\""
                                : "\"explore\" needs a \"lock\" or an \"election\" line");
    }
    *line = a->rules.messages.line ? a->rules.messages.line : a->rules.entries.line;
    if (!is_plain && a->rules.messages.line)
        return lmx_fail(error, "give the sizes, as in \"processes 2 3\"");
    return is_plain || !(*line || a->build || a->run) ||
           lmx_fail(error,
                    "\"entries\", \"build\" and \"run\" need a \"lock\" or an \"election\" line");
}

static bool is_whole(const assignment *a, lmx_error *error)
{
    bool is_unlimited = false;
    if (rulebook_is_given(&a->rules))
        return a->needs_fairness
                   ? lmx_fail(error, "the property \"fairness\" is only for plug-ins")
                   : a->tests.count ||
                         lmx_fail(error,
                                  "there is no test; add one, such as \"explore processes 3 5\"");
    for (size_t i = 0; i < a->tests.count; i++)
        is_unlimited |= strcmp(a->tests.at[i].entries, "unlimited") == 0;
    if (a->needs_no_starvation != is_unlimited)
        return lmx_fail(error, "the property \"starvation\" and a check with \"entries unlimited\" "
                               "go together; give both, or neither");
    return a->tests.count ||
           lmx_fail(error, "there is no test; add one, such as \"check processes 2 3\"");
}

static bool has_rules(const assignment *a, lmx_error *error)
{
    return rulebook_is_given(&a->rules) ||
           lmx_fail(error, "there is no \"lock\" line, and no \"election\" line");
}

static bool parse(assignment *a, const char *origin, const char *text, size_t bytes,
                  bool (*is_enough)(const assignment *, lmx_error *), lmx_error *error)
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
    if (!valid || !(valid = is_of_one_kind(a, &line, error)))
        lmx_error_prepend(error, line ? "%s:%d: " : "%s: ", origin, line);
    else if (!(valid = is_enough(a, error)))
        lmx_error_prepend(error, "%s: ", origin);
    words_close(&p.words);
    free(p.sizes.at);
    return valid;
}

bool assignment_parse(assignment *a, const char *origin, const char *text, size_t bytes,
                      lmx_error *error)
{
    return parse(a, origin, text, bytes, is_whole, error);
}

bool assignment_parse_rules(assignment *a, const char *origin, const char *text, size_t bytes,
                            lmx_error *error)
{
    return parse(a, origin, text, bytes, has_rules, error);
}

/* Each run starts every rank afresh, which in Python takes about a twentieth of a second. */
int assignment_explore_seconds(const assignment *a, const assignment_test *test)
{
    enum { STARTS_A_SECOND = 10 };
    int64_t more = a->has_seconds ? 0 : (int64_t)test->size * test->runs / STARTS_A_SECOND;
    return a->seconds + (more < A_DAY ? (int)more : A_DAY);
}

bool assignment_has_patterns(const char *text, size_t bytes)
{
    /* The keywords are ASCII, and this much is left of them in UTF-16 too. */
    lmx_text ascii = {0};
    for (size_t i = 0; i < bytes; i++)
        if (text[i] && (unsigned char)text[i] <= '~')
            lmx_text_add_bytes(&ascii, text + i, 1);
    word_reader words = words_open(lmx_text_string(&ascii), ascii.count);
    bool has = false;
    while (!has && words_next_line(&words)) {
        if (words_accept(&words, "election"))
            has = strpbrk(words.at, "\"\\[");
        else if (words_accept(&words, "lock"))
            has = strchr(words.at, '"') || strstr(words.at, "enter ");
    }
    words_close(&words);
    lmx_text_free(&ascii);
    return has;
}

void assignment_free(assignment *a)
{
    free(a->tests.at);
    lmx_arena_free(&a->memory);
}
