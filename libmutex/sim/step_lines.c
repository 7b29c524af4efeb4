/* The lines that make something happen, and those that expect something. */
#include "sim/parser.h"

#include <ctype.h>
#include <limits.h>

#define LAST_CLOCK 1000000000000

enum { MOST_PARTITIONS = 1000 };

static bool parse_units(parser *p)
{
    const lmx_spec *spec = &p->scenario->spec;
    int most =
        spec->units == LMX_UNSET || spec->algorithm->traits & LMX_SINGLE_UNITS ? 1 : spec->units;
    if (!words_int(&p->words, "the number of units", 1, LMX_MOST_UNITS, &p->step.units, p->error))
        return false;
    return p->step.units <= most || lmx_fail(p->error, "%s allows at most %d unit%s a request here",
                                             spec->algorithm->name, most, lmx_plural((size_t)most));
}

bool parse_process_step(parser *p)
{
    return parse_rank(p, &p->step.rank);
}

bool parse_request(parser *p)
{
    bool valid = parse_process_step(p);
    while (valid && words_remain(&p->words)) {
        if (words_accept(&p->words, "units"))
            valid = parse_units(p);
        else if (words_accept(&p->words, "hold"))
            valid = words_int(&p->words, "the time to hold", 0, SCENARIO_LAST_TICK, &p->step.hold,
                              p->error);
        else
            valid = lmx_fail(p->error,
                             "unexpected \"%.64s\"; a request names one process, and may add "
                             "\"hold TICKS\" or \"units N\"",
                             words_next(&p->words));
    }
    return valid;
}

bool parse_exit(parser *p)
{
    return parse_process_step(p) && (!words_accept(&p->words, "units") || parse_units(p));
}

bool parse_clock(parser *p)
{
    return parse_process_step(p) &&
           words_number(&p->words, "the clock", 0, LAST_CLOCK, &p->step.value, p->error);
}

bool parse_message_step(parser *p)
{
    scenario_step *step = &p->step;
    if (!parse_rank(p, &step->rank))
        return false;
    words_accept(&p->words, "->");
    if (!parse_rank(p, &step->peer))
        return false;
    if (step->rank == step->peer)
        return lmx_fail(p->error,
                        "a message to oneself is handled at once, and is never in flight");
    if (words_remain(&p->words) && !parse_type(p, &step->type))
        return false;
    return step->verb == DO_LOSE || !words_remain(&p->words) ||
           words_int(&p->words, "the message's number", 1, INT_MAX, &step->nth, p->error);
}

static void describe_sides(parser *p, int last_side)
{
    scenario *s = p->scenario;
    lmx_text text = {0};
    for (int turn = 1; turn <= last_side + 1; turn++) {
        const char *separator = text.count ? " | " : "";
        for (int rank = 0; rank < s->size; rank++) {
            if (p->step.sides[rank] == turn % (last_side + 1)) {
                lmx_text_printf(&text, "%s%s", separator, s->names[rank]);
                separator = " ";
            }
        }
    }
    p->step.text = lmx_arena_string(&s->memory, text.at);
    lmx_text_free(&text);
}

/* Those that are not named make up side 0. */
bool parse_partition(parser *p)
{
    scenario *s = p->scenario;
    if (++p->partitions > MOST_PARTITIONS)
        return lmx_fail(p->error, "a scenario has at most %d partitions", MOST_PARTITIONS);
    int *sides = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof(int)), side = 0, rank;
    words_isolate(&p->words, "|/");
    for (bool fresh = true; words_remain(&p->words);) {
        if (words_accept(&p->words, "|") || words_accept(&p->words, "/")) {
            fresh = true;
            continue;
        }
        if (!parse_rank(p, &rank))
            return false;
        if (sides[rank])
            return lmx_fail(p->error, "%s is named twice", s->names[rank]);
        sides[rank] = side += fresh;
        fresh = false;
    }
    if (side == 0 || (side == 1 && lmx_find(sides, s->size, 0) < 0))
        return lmx_fail(p->error, "a partition needs two sides, as in \"partition A B | C\"");
    p->step.sides = sides;
    describe_sides(p, side);
    return true;
}

bool parse_say(parser *p)
{
    p->step.text = lmx_arena_string(&p->scenario->memory, words_rest(&p->words, true));
    return true;
}

static bool expect_ranks(parser *p, expectation *e)
{
    if (!parse_ranks(p))
        return false;
    int *ranks = lmx_arena_allocate(&p->scenario->memory, p->ranks.count, sizeof(int));
    for (size_t i = 0; i < p->ranks.count; i++)
        ranks[i] = p->ranks.at[i];
    e->ranks = (lmx_group){(int)p->ranks.count, ranks};
    return e->kind == EXPECT_ORDER || p->ranks.count ||
           lmx_fail(p->error, "name who should be inside");
}

static bool expect_messages(parser *p, expectation *e)
{
    bool of_type = words_remain(&p->words) && isalpha((unsigned char)*p->words.at);
    return (!of_type || parse_type(p, &e->type)) &&
           words_number(&p->words, "the number of messages", 0, INT_MAX, &e->count, p->error);
}

static bool expect_violation(parser *p, expectation *e)
{
    if (words_accept(&p->words, "overlap")) {
        bool counted = p->scenario->spec.algorithm->family == LMX_SEMAPHORE;
        e->violated = counted ? PROPERTY_CAPACITY : PROPERTY_EXCLUSION;
    } else if (words_accept(&p->words, "deadlock")) {
        e->violated = PROPERTY_SERVICE;
    } else if (words_accept(&p->words, "order")) {
        e->violated = PROPERTY_FAIRNESS;
    } else {
        const char *word = words_next(&p->words);
        int which = lmx_choose("property", word ? word : "", property_names, p->error);
        if (which < 0)
            return false;
        e->violated = (property)which;
    }
    return true;
}

bool parse_expect(parser *p)
{
    enum { DEADLOCK = EXPECT_INSIDE + 1, OVERLAP };
    static const char *const kinds[] = {"order",    "messages", "violation", "inside",
                                        "deadlock", "overlap",  NULL};
    scenario *s = p->scenario;
    const char *start = p->words.at;
    expectation e = {.line = p->words.number, .type = ANY_TYPE};
    e.text = lmx_arena_string(&s->memory, words_rest(&p->words, false));
    p->words.at = start;
    const char *word = words_next(&p->words);
    int kind = lmx_choose("expectation", word ? word : "", kinds, p->error);
    if (kind < 0)
        return false;
    if (kind == DEADLOCK || kind == OVERLAP) {
        kind = EXPECT_VIOLATION;
        p->words.at = start;
    }
    e.kind = (expectation_kind)kind;
    bool valid = kind == EXPECT_MESSAGES    ? expect_messages(p, &e)
                 : kind == EXPECT_VIOLATION ? expect_violation(p, &e)
                                            : expect_ranks(p, &e);
    p->step.value = (int64_t)s->expectations.count;
    LMX_PUSH(s->expectations, e);
    return valid;
}
