/* Reads a scenario in two passes, so that set-up lines may stand anywhere. */
#include "language/parser.h"

enum { FIRST_PASS = 1, IS_STEP = 2, MAY_BE_TIMED = 4, TIMED_STEP = IS_STEP | MAY_BE_TIMED };

typedef struct {
    const char *keyword;
    bool (*parse)(parser *p);
    int flags;
    step_verb verb;
} line_kind;

static const line_kind line_kinds[] = {
    {"title", parse_title, FIRST_PASS, 0},
    {"algorithm", parse_algorithm, FIRST_PASS, 0},
    {"processes", parse_processes, FIRST_PASS, 0},
    {"quorum", parse_quorum, 0, 0},
    {"edges", parse_edges, 0, 0},
    {"token", parse_token, 0, 0},
    {"latency", parse_latency, 0, 0},
    {"ticks", parse_ticks, 0, 0},
    {"coordinator", parse_token, 0, 0},
    {"commander", parse_token, 0, 0},
    {"timeout", parse_timeout, 0, 0},
    {"propose", parse_propose, 0, 0},
    {"reads", parse_reads, 0, 0},
    {"master", parse_token, 0, 0},
    {"vote", parse_vote, 0, 0},
    {"traitor", parse_traitor, 0, 0},
    {"start", parse_start, TIMED_STEP, DO_START},
    {"send", parse_send, TIMED_STEP, DO_WORK},
    {"recover", parse_recover, TIMED_STEP, DO_RECOVER},
    {"request", parse_request, TIMED_STEP, DO_REQUEST},
    {"exit", parse_exit, TIMED_STEP, DO_EXIT},
    {"cancel", parse_cancel, TIMED_STEP, DO_CANCEL},
    {"timer", parse_process_step, TIMED_STEP, DO_TIMER},
    {"clock", parse_clock, TIMED_STEP, DO_CLOCK},
    {"deliver", parse_message_step, IS_STEP, DO_DELIVER},
    {"drop", parse_message_step, TIMED_STEP, DO_DROP},
    {"lose", parse_message_step, TIMED_STEP, DO_LOSE},
    {"duplicate", parse_message_step, TIMED_STEP, DO_DUPLICATE},
    {"partition", parse_partition, TIMED_STEP, DO_PARTITION},
    {"heal", NULL, TIMED_STEP, DO_HEAL},
    {"crash", parse_crash, TIMED_STEP, DO_CRASH},
    {"settle", NULL, IS_STEP, DO_SETTLE},
    {"advance", parse_advance, IS_STEP, DO_ADVANCE},
    {"branch", NULL, IS_STEP, DO_BRANCH},
    {"say", parse_say, TIMED_STEP, DO_SAY},
    {"expect", parse_expect, IS_STEP, DO_EXPECT},
};

const char *scenario_keyword(step_verb verb)
{
    const line_kind *kind = line_kinds;
    while (kind->verb != (verb == DO_FUSE ? DO_CRASH : verb))
        kind++;
    return kind->keyword;
}

static const line_kind *read_keyword(parser *p)
{
    const char *keywords[LMX_LENGTH(line_kinds) + 1] = {0};
    for (int i = 0; i < LMX_LENGTH(line_kinds); i++)
        keywords[i] = line_kinds[i].keyword;
    if (!words_next(&p->words)) {
        lmx_error_set(p->error, "say what happens at that tick, as in \"at 5 request P1\"");
        return NULL;
    }
    lmx_text *word = &p->words.word;
    if (word->count > 1 && word->at[word->count - 1] == ':')
        word->at[--word->count] = '\0';
    int index = lmx_choose("keyword", word->at, keywords, p->error);
    return index < 0 ? NULL : &line_kinds[index];
}

static bool parse_line(parser *p, int pass)
{
    p->step = scenario_step_of(DO_INIT, LMX_NOBODY);
    p->step.line = p->words.number;
    if (words_accept(&p->words, "at") &&
        !words_int(&p->words, "the tick", 0, SCENARIO_LAST_TICK, &p->step.tick, p->error))
        return false;
    p->step.maybe = words_accept(&p->words, "maybe");
    const line_kind *kind = read_keyword(p);
    if (!kind)
        return false;
    if (p->step.maybe && p->step.tick == UNTIMED)
        return lmx_fail(p->error, "\"maybe\" is for timed lines, as in \"at 5 maybe drop A B\"");
    if (p->step.tick != UNTIMED && !(kind->flags & MAY_BE_TIMED))
        return lmx_fail(p->error, "\"at\" goes before an input, a fault or \"say\", not \"%s\"",
                        kind->keyword);
    if ((kind->flags & FIRST_PASS) != pass)
        return true;
    p->step.verb = kind->verb;
    if (kind->flags & IS_STEP) {
        word_reader whole = {.at = p->words.line.at};
        p->step.source = lmx_arena_string(&p->scenario->memory, words_rest(&whole, true));
        words_close(&whole);
    }
    if ((kind->parse && !kind->parse(p)) || !words_end(&p->words, p->error))
        return false;
    if (kind->flags & IS_STEP)
        LMX_PUSH(p->scenario->steps, p->step);
    return true;
}

static bool parse_pass(parser *p, const char *text, size_t bytes, int pass)
{
    bool valid = true;
    p->words = words_open(text, bytes);
    while (valid && words_next_line(&p->words))
        valid = !words_remain(&p->words) || parse_line(p, pass);
    words_close(&p->words);
    return valid || scenario_blame(p->scenario, p->words.number, p->error);
}

static bool start_second_pass(parser *p)
{
    scenario *s = p->scenario;
    if (!s->spec.algorithm || !s->size) {
        lmx_error_set(p->error,
                      s->spec.algorithm
                          ? "there is no \"processes\" line; add one, such as \"processes 3\""
                          : "there is no \"algorithm\" line; add one (\"lmx list\" names them)");
        return scenario_blame(s, 1, p->error);
    }
    lmx_layout_open(&s->layout, s->size, s->spec.algorithm->shape);
    p->quorum_lines = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof(int));
    p->component = lmx_arena_allocate(&s->memory, (size_t)s->size, sizeof(int));
    for (int rank = 0; rank < s->size; rank++)
        p->component[rank] = rank;
    return true;
}

bool scenario_parse(scenario *s, const char *origin, const char *text, size_t bytes,
                    scenario_overrides overrides, lmx_error *error)
{
    *s = (scenario){
        .origin = origin, .loaded_from = overrides.loaded_from, .title = origin, .latency = 1};
    int line;
    if (bytes > SCENARIO_MOST_BYTES)
        return lmx_fail(error, "%s: a scenario has at most %d MiB", origin,
                        SCENARIO_MOST_BYTES >> 20);
    if (!words_check_encoding(text, bytes, &line, error))
        return scenario_blame(s, line, error);
    if (overrides.spec && !scenario_set_spec(s, overrides.spec, error)) {
        lmx_error_prepend(error, "--algorithm: ");
        return false;
    }
    parser p = {.scenario = s, .error = error, .overrides = overrides};
    bool valid = parse_pass(&p, text, bytes, FIRST_PASS) && start_second_pass(&p) &&
                 parse_pass(&p, text, bytes, 0) && setup_layout(&p) &&
                 (scenario_fits(s, error) || scenario_blame(s, p.processes_line, error));
    free(p.ranks.at);
    free(p.edges.at);
    return valid;
}
