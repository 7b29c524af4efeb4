/* The lines that make something happen. */
#include "language/parser.h"

#include <limits.h>

#define LAST_CLOCK 1000000000000

enum { MOST_PARTITIONS = 1000 };

static bool parse_units(parser *p)
{
    const lmx_spec *spec = &p->scenario->spec;
    int most = p->step.verb == DO_EXIT && spec->algorithm->traits & LMX_MANY_HOLDERS
                   ? LMX_MOST_UNITS
                   : lmx_spec_largest_request(spec);
    if (!words_int(&p->words, "the number of units", 1, LMX_MOST_UNITS, &p->step.units, p->error))
        return false;
    return p->step.units <= most || lmx_fail(p->error, "%s allows at most %d unit%s a request here",
                                             spec->algorithm->name, most, lmx_plural((size_t)most));
}

bool parse_process_step(parser *p)
{
    return parse_rank(p, &p->step.rank);
}

static bool is_offered(parser *p, bool offered, const char *keyword)
{
    const lmx_algorithm *algorithm = p->scenario->spec.algorithm;
    return offered ||
           lmx_fail(p->error, "%s has no \"%s\"; its input is \"%s\"", algorithm->name, keyword,
                    algorithm->request ? "request"
                    : algorithm->start ? "start"
                                       : "send");
}

/* A line with no names starts every process. Only the last of its steps is left in p->step. */
bool parse_start(parser *p)
{
    scenario *s = p->scenario;
    if (!is_offered(p, s->spec.algorithm->start, "start"))
        return false;
    if (names_find(s, "all") == LMX_NOBODY)
        words_accept(&p->words, "all");
    if (!parse_ranks(p))
        return false;
    int count = p->ranks.count ? (int)p->ranks.count : s->size;
    if (s->steps.count + (size_t)count > RUN_MOST_EVENTS)
        return lmx_fail(p->error, "there are more than %d steps, which is the limit",
                        RUN_MOST_EVENTS);
    for (int i = 0; i < count; i++) {
        if (i > 0) {
            LMX_PUSH(s->steps, p->step);
            p->step.source = NULL;
        }
        p->step.rank = p->ranks.count ? p->ranks.at[i] : i;
    }
    return true;
}

static bool parse_pair(parser *p)
{
    if (!parse_rank(p, &p->step.rank))
        return false;
    words_accept(&p->words, "->");
    return parse_rank(p, &p->step.peer) &&
           (p->step.rank != p->step.peer ||
            lmx_fail(p->error, "a message to oneself is handled at once, and is never in flight"));
}

bool parse_send(parser *p)
{
    return is_offered(p, p->scenario->spec.algorithm->work, "send") && parse_pair(p);
}

bool parse_crash(parser *p)
{
    if (!parse_process_step(p))
        return false;
    if (!words_accept(&p->words, "after"))
        return true;
    p->step.verb = DO_FUSE;
    if (!words_number(&p->words, "the number of messages", 0, INT_MAX, &p->step.value, p->error))
        return false;
    if (words_accept(&p->words, "messages") || words_accept(&p->words, "message"))
        return true;
    return !words_remain(&p->words) || parse_type(p, &p->step.type);
}

bool parse_recover(parser *p)
{
    const lmx_algorithm *algorithm = p->scenario->spec.algorithm;
    return algorithm->recover
               ? parse_process_step(p)
               : lmx_fail(p->error, "in %s a crashed process stays down", algorithm->name);
}

bool parse_cancel(parser *p)
{
    const lmx_algorithm *algorithm = p->scenario->spec.algorithm;
    return algorithm->cancel ? parse_process_step(p)
                             : lmx_fail(p->error,
                                        "%s cannot take a request back; a process that gives up "
                                        "enters and leaves at once, as with \"hold 0\"",
                                        algorithm->name);
}

bool parse_advance(parser *p)
{
    return words_number(&p->words, "the number of steps", 1, RUN_MOST_EVENTS, &p->step.value,
                        p->error);
}

static bool parse_try(parser *p)
{
    const lmx_algorithm *algorithm = p->scenario->spec.algorithm;
    p->step.trying = true;
    return algorithm->traits & LMX_MAY_REFUSE ||
           lmx_fail(p->error, "%s never refuses a request; leave out \"try\"", algorithm->name);
}

static bool parse_mode(parser *p, lmx_mode mode)
{
    p->step.mode = mode;
    return scenario_family(p->scenario)->has_modes ||
           lmx_fail(p->error, "%s has no readers and writers; leave out \"%s\"",
                    p->scenario->spec.algorithm->name, lmx_mode_names[mode]);
}

static bool parse_group(parser *p)
{
    return (scenario_family(p->scenario)->has_groups ||
            lmx_fail(p->error, "%s has no groups; leave out \"group\"",
                     p->scenario->spec.algorithm->name)) &&
           words_int(&p->words, "the group", 0, INT32_MAX, &p->step.group, p->error);
}

static bool has_ranges(parser *p, const char *word)
{
    return scenario_family(p->scenario)->has_ranges ||
           lmx_fail(p->error, "%s has no ranges; leave out \"%s\"",
                    p->scenario->spec.algorithm->name, word);
}

static bool parse_keys(parser *p)
{
    int64_t first = 0, last = 0;
    bool valid = has_ranges(p, "keys") &&
                 words_number(&p->words, "the first key", 0, INT64_MAX, &first, p->error) &&
                 (!words_accept(&p->words, "to") ||
                  words_number(&p->words, "the last key", first, INT64_MAX, &last, p->error));
    p->step.range = (lmx_range){(uint64_t)first, (uint64_t)(last > first ? last : first)};
    return valid;
}

static bool parse_more(parser *p)
{
    const lmx_algorithm *algorithm = p->scenario->spec.algorithm;
    p->step.more = true;
    return algorithm->traits & LMX_MANY_HOLDERS ||
           lmx_fail(p->error, "in %s a process holds one grant at a time; leave out \"more\"",
                    algorithm->name);
}

bool parse_request(parser *p)
{
    bool valid =
        is_offered(p, p->scenario->spec.algorithm->request, "request") && parse_process_step(p);
    while (valid && words_remain(&p->words)) {
        if (words_accept(&p->words, "units") || words_accept(&p->words, "items"))
            valid = parse_units(p);
        else if (words_accept(&p->words, "read"))
            valid = parse_mode(p, LMX_READ);
        else if (words_accept(&p->words, "write"))
            valid = parse_mode(p, LMX_WRITE);
        else if (words_accept(&p->words, "group"))
            valid = parse_group(p);
        else if (words_accept(&p->words, "keys") || words_accept(&p->words, "key"))
            valid = parse_keys(p);
        else if (words_accept(&p->words, "urgent"))
            valid = p->step.urgent = has_ranges(p, "urgent") && parse_try(p);
        else if (words_accept(&p->words, "more"))
            valid = parse_more(p);
        else if (words_accept(&p->words, "try"))
            valid = parse_try(p);
        else if (words_accept(&p->words, "hold"))
            valid = words_int(&p->words, "the time to hold", 0, SCENARIO_LAST_TICK, &p->step.hold,
                              p->error);
        else
            valid = lmx_fail(p->error,
                             "unexpected \"%.64s\"; a request names one process, and may add "
                             "\"hold TICKS\", \"units N\", \"read\", \"write\", \"group N\", "
                             "\"keys FIRST to LAST\", \"more\" or \"try\"",
                             words_next(&p->words));
    }
    if (scenario_family(p->scenario)->has_modes && !p->step.mode)
        p->step.mode = LMX_WRITE;
    return valid;
}

bool parse_exit(parser *p)
{
    return is_offered(p, p->scenario->spec.algorithm->exit, "exit") && parse_process_step(p) &&
           (!(words_accept(&p->words, "units") || words_accept(&p->words, "items")) ||
            parse_units(p));
}

bool parse_clock(parser *p)
{
    return parse_process_step(p) &&
           words_number(&p->words, "the clock", 0, LAST_CLOCK, &p->step.value, p->error);
}

bool parse_message_step(parser *p)
{
    scenario_step *step = &p->step;
    if (!parse_pair(p))
        return false;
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
