/* Each process's part: its proposal or vote, its lies, and the delay that it assumes. */
#include "language/parser.h"

enum { LARGEST_VALUE = 1000000000 };

bool parse_timeout(parser *p)
{
    return words_int(&p->words, "the assumed delay", 1, LONGEST_DELAY, &p->scenario->timeout,
                     p->error);
}

bool parse_value(parser *p, int *value)
{
    *value = words_accept(&p->words, "attack");
    return *value || words_accept(&p->words, "retreat") ||
           words_int(&p->words, "the value", 0, LARGEST_VALUE, value, p->error);
}

static bool parse_yes_or_no(parser *p, int *value)
{
    const char *word = words_next(&p->words);
    *value = lmx_choose("vote", word ? word : "", (const char *[]){"no", "yes", NULL}, p->error);
    return *value >= 0;
}

/* "A 3, B 1", or a value for every process in rank order, or one for all. */
static bool parse_table(parser *p, int *table, bool (*parse)(parser *p, int *value))
{
    const scenario *s = p->scenario;
    words_ignore(&p->words, ":=");
    const char *start = p->words.at, *word = words_next(&p->words);
    bool named = !word || names_find(s, word) != LMX_NOBODY;
    int ignored, count = 0;
    p->words.at = start;
    named = named || !parse(p, &ignored);
    p->words.at = start;
    do {
        int rank = count++;
        if (named ? !parse_rank(p, &rank) : rank == s->size && !words_end(&p->words, p->error))
            return false;
        if (!parse(p, &table[rank]))
            return false;
    } while (words_remain(&p->words));
    for (int rank = 1; !named && count == 1 && rank < s->size; rank++)
        table[rank] = table[0];
    return named || count == 1 || count == s->size ||
           lmx_fail(p->error,
                    "give a value for each of the %d processes, or put a name before each",
                    s->size);
}

static bool parse_values(parser *p, const char *keyword, bool (*parse)(parser *p, int *value))
{
    scenario *s = p->scenario;
    if (!scenario_family(s)->values || strcmp(scenario_family(s)->values, keyword) != 0)
        return lmx_fail(p->error, "in %s, processes do not %s", s->spec.algorithm->name, keyword);
    if (!s->values) {
        int *values = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof(int));
        for (int rank = 0; rank < s->size; rank++)
            values[rank] = scenario_value(s, rank);
        s->values = values;
    }
    return parse_table(p, s->values, parse);
}

bool parse_propose(parser *p)
{
    return parse_values(p, "propose", parse_value);
}

bool parse_reads(parser *p)
{
    return scenario_family(p->scenario)->has_time
               ? parse_values(p, "reads", parse_value)
               : lmx_fail(p->error, "%s has no physical clocks; \"clock\" sets a logical one",
                          p->scenario->spec.algorithm->name);
}

bool parse_vote(parser *p)
{
    return parse_values(p, "vote", parse_yes_or_no);
}

static int *lies_of(scenario *s, int rank, bool by_parity)
{
    if (!s->lies)
        s->lies = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof *s->lies);
    if (!s->lies[rank]) {
        s->lies[rank] = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof(int));
        for (int to = 0; to < s->size; to++)
            s->lies[rank][to] = by_parity && to != rank ? to % 2 : LMX_UNSET;
    }
    return s->lies[rank];
}

bool parse_traitor(parser *p)
{
    scenario *s = p->scenario;
    if (!(s->spec.algorithm->traits & LMX_MAY_LIE))
        return lmx_fail(p->error, "%s has no traitors; try \"crash\"", s->spec.algorithm->name);
    do {
        int rank;
        if (!parse_rank(p, &rank))
            return false;
        if (words_accept(&p->words, "tells"))
            return parse_table(p, lies_of(s, rank, false), parse_value);
        lies_of(s, rank, true);
    } while (words_remain(&p->words));
    return true;
}
