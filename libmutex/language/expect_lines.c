/* The lines that expect something. */
#include "language/parser.h"

#include <ctype.h>
#include <limits.h>

static lmx_group keep_list(parser *p)
{
    int *kept = lmx_arena_allocate(&p->scenario->memory, p->ranks.count, sizeof(int));
    for (size_t i = 0; i < p->ranks.count; i++)
        kept[i] = p->ranks.at[i];
    return (lmx_group){(int)p->ranks.count, kept};
}

static bool expect_ranks(parser *p, expectation *e)
{
    if (!parse_ranks(p))
        return false;
    e->ranks = keep_list(p);
    return e->kind == EXPECT_ORDER || p->ranks.count ||
           lmx_fail(p->error, "name who should be %s",
                    e->kind == EXPECT_INSIDE    ? "inside"
                    : e->kind == EXPECT_WAITING ? "waiting"
                                                : "blocked");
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
        e->violated =
            scenario_family(p->scenario)->is_lock ? PROPERTY_SERVICE : PROPERTY_TERMINATION;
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

static bool read_decided_value(parser *p, int *value)
{
    const lmx_family_facts *family = scenario_family(p->scenario);
    if (!family->results)
        return family->values ? parse_value(p, value) : parse_rank(p, value);
    *value = lmx_choose("outcome", words_next(&p->words), family->results, p->error);
    return *value >= 0;
}

static bool expect_decision(parser *p, expectation *e)
{
    scenario *s = p->scenario;
    bool by_some = false;
    words_ignore(&p->words, "[]");
    for (p->ranks.count = 0;
         words_remain(&p->words) && !(by_some = words_accept(&p->words, "by"));) {
        int value;
        if (!read_decided_value(p, &value))
            return false;
        LMX_PUSH(p->ranks, value);
    }
    if (!p->ranks.count)
        return lmx_fail(p->error, "say what should be decided");
    e->decision = keep_list(p);
    if (by_some && !parse_ranks(p))
        return false;
    e->ranks = by_some ? keep_list(p) : (lmx_group){0};
    return !by_some || e->ranks.count ||
           lmx_fail(p->error, "name who should decide that, as in \"by %s\"", s->names[0]);
}

bool parse_expect(parser *p)
{
    enum { DEADLOCK = EXPECT_BLOCKED + 1, OVERLAP, LEADER };
    static const char *const kinds[] = {"order",   "messages", "violation", "inside",
                                        "waiting", "decide",   "blocked",   "deadlock",
                                        "overlap", "leader",   NULL};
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
    e.kind = kind == LEADER ? EXPECT_DECIDE : (expectation_kind)kind;
    if (e.kind >= EXPECT_DECIDE && !scenario_family(s)->starts)
        return lmx_fail(p->error, "in %s nobody decides anything", s->spec.algorithm->name);
    bool valid = e.kind == EXPECT_DECIDE    ? expect_decision(p, &e)
                 : kind == EXPECT_MESSAGES  ? expect_messages(p, &e)
                 : kind == EXPECT_VIOLATION ? expect_violation(p, &e)
                                            : expect_ranks(p, &e);
    p->step.value = (int64_t)s->expectations.count;
    LMX_PUSH(s->expectations, e);
    return valid;
}
