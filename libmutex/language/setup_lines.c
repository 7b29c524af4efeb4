/* The lines that set a scenario up: its algorithm, processes, layout and latencies. */
#include "language/parser.h"
#include "layout/generate.h"
#include "layout/quorums.h"

#define EN_DASH "\xe2\x80\x93"

static bool only_once(parser *p, int *line, const char *keyword)
{
    if (*line)
        return lmx_fail(p->error, "line %d already has \"%s\"", *line, keyword);
    *line = p->words.number;
    return true;
}

bool parse_title(parser *p)
{
    p->scenario->title = lmx_arena_string(&p->scenario->memory, words_rest(&p->words, true));
    return true;
}

bool parse_algorithm(parser *p)
{
    const char *text = words_rest(&p->words, false);
    if (!only_once(p, &p->algorithm_line, "algorithm"))
        return false;
    if (!p->overrides.spec)
        return scenario_set_spec(p->scenario, text, p->error);
    lmx_spec own, given;
    if (!lmx_spec_parse(&own, text, NULL, p->error))
        return true;
    if (p->overrides.keeps_options && own.algorithm == p->scenario->spec.algorithm)
        return scenario_set_spec(p->scenario, text, p->error);
    /* The number of units is part of the scenario, so it stays even if another algorithm is
     * chosen. */
    if (own.units != LMX_UNSET && lmx_spec_parse(&given, p->overrides.spec, NULL, p->error) &&
        given.units == LMX_UNSET && given.algorithm->family == own.algorithm->family)
        p->scenario->spec.units = own.units;
    return true;
}

static bool read_names(parser *p)
{
    scenario *s = p->scenario;
    s->names = lmx_arena_allocate(&s->memory, RUN_MOST_PROCESSES + 1, sizeof *s->names);
    for (const char *name; (name = words_next(&p->words));) {
        if (s->size == RUN_MOST_PROCESSES)
            return lmx_fail(p->error, "there are more than %d processes, which is the limit",
                            RUN_MOST_PROCESSES);
        if (strlen(name) > LMX_LONGEST_NAME || strchr(name, ':'))
            return lmx_fail(p->error, "a name has at most %d bytes and no colon", LMX_LONGEST_NAME);
        s->names[s->size++] = lmx_arena_string(&s->memory, name);
    }
    return s->size ||
           lmx_fail(p->error,
                    "give a number or names, as in \"processes 3\" or \"processes A B C\"");
}

bool parse_processes(parser *p)
{
    scenario *s = p->scenario;
    const char *start = p->words.at;
    if (!only_once(p, &p->processes_line, "processes") || !read_names(p))
        return false;
    if (s->size == 1 && !s->names[0][strspn(s->names[0], "0123456789+-.")]) {
        int size;
        p->words.at = start;
        if (!words_int(&p->words, "the number of processes", 1, RUN_MOST_PROCESSES, &size,
                       p->error))
            return false;
        scenario_name_processes(s, size);
    }
    return names_index(s, p->error);
}

/* A layout for the scenario's own algorithm means nothing to the one that overrides it. */
static bool skip_layout(parser *p, const char *what)
{
    words_rest(&p->words, true);
    return p->overrides.spec || lmx_fail(p->error, "%s has no %s; remove this line",
                                         p->scenario->spec.algorithm->name, what);
}

bool parse_quorum(parser *p)
{
    scenario *s = p->scenario;
    int owner;
    if (s->layout.shape != LMX_QUORUMS)
        return skip_layout(p, "quorums");
    words_ignore(&p->words, ":{}");
    if (!parse_rank(p, &owner) || !parse_ranks(p))
        return false;
    if (p->quorum_lines[owner])
        return lmx_fail(p->error, "line %d already gives the quorum of %s", p->quorum_lines[owner],
                        s->names[owner]);
    if (lmx_find(p->ranks.at, (int)p->ranks.count, owner) < 0)
        return lmx_fail(p->error, "%s is not in its own quorum; add it after the colon",
                        s->names[owner]);
    p->quorum_lines[owner] = p->layout_line = p->words.number;
    lmx_layout_link(&s->layout, owner, p->ranks.at, (int)p->ranks.count);
    return true;
}

static size_t dash_length(const char *text)
{
    return *text == '-' ? 1 : strncmp(text, EN_DASH, strlen(EN_DASH)) == 0 ? strlen(EN_DASH) : 0;
}

/* Reads "A-B" or "A - B". A name may hold a dash itself, so each dash is tried. */
static bool read_edge(parser *p, lmx_text *edge, lmx_edge *ends)
{
    lmx_text_add(edge, words_next(&p->words));
    if (words_remain(&p->words) && dash_length(p->words.at))
        lmx_text_add(edge, words_next(&p->words));
    bool open = edge->at[edge->count - 1] == '-' ||
                (edge->count > strlen(EN_DASH) &&
                 dash_length(edge->at + edge->count - strlen(EN_DASH)) > 1);
    if (open && words_remain(&p->words))
        lmx_text_add(edge, words_next(&p->words));
    lmx_error_set(p->error, "\"%.64s\" is no edge; write two processes with a dash, as in A-B",
                  edge->at);
    for (size_t at = 1; at < edge->count && at <= LMX_LONGEST_NAME; at++) {
        size_t dash = dash_length(edge->at + at);
        char left[LMX_LONGEST_NAME + 1] = {0};
        memcpy(left, edge->at, at);
        if (dash && names_resolve(p->scenario, left, &ends->a, p->error) &&
            names_resolve(p->scenario, edge->at + at + dash, &ends->b, p->error))
            return true;
    }
    return false;
}

static int component_of(const parser *p, int rank)
{
    while (p->component[rank] != rank)
        rank = p->component[rank];
    return rank;
}

bool parse_edges(parser *p)
{
    scenario *s = p->scenario;
    if (s->layout.shape != LMX_TREE)
        return skip_layout(p, "tree");
    p->layout_line = p->words.number;
    while (words_remain(&p->words)) {
        lmx_text word = {0};
        lmx_edge edge;
        bool valid = read_edge(p, &word, &edge);
        lmx_text_free(&word);
        if (!valid)
            return false;
        if (component_of(p, edge.a) == component_of(p, edge.b))
            return lmx_fail(p->error, "the edges are no tree: %s-%s closes a cycle",
                            s->names[edge.a], s->names[edge.b]);
        p->component[component_of(p, edge.b)] = component_of(p, edge.a);
        LMX_PUSH(p->edges, edge);
    }
    return true;
}

bool parse_token(parser *p)
{
    return only_once(p, &p->token_line, "token") && parse_rank(p, &p->scenario->layout.first);
}

bool parse_ticks(parser *p)
{
    const char *word = words_next(&p->words);
    p->scenario->ticks = lmx_choose("way to tick", word ? word : "", tick_names, p->error);
    return p->scenario->ticks >= 0;
}

bool parse_latency(parser *p)
{
    scenario *s = p->scenario;
    const char *start = p->words.at;
    words_next(&p->words);
    bool of_link = words_remain(&p->words);
    p->words.at = start;
    link_latency link = {0};
    if (of_link && (!parse_rank(p, &link.from) || !parse_rank(p, &link.to)))
        return false;
    if (!words_int(&p->words, "the latency", 1, SCENARIO_LAST_TICK, &link.ticks, p->error))
        return false;
    if (of_link)
        LMX_PUSH(s->latencies, link);
    else
        s->latency = link.ticks;
    return true;
}

static bool check_quorums(parser *p)
{
    scenario *s = p->scenario;
    for (int rank = 0; rank < s->size; rank++) {
        if (!p->quorum_lines[rank]) {
            lmx_error_set(p->error, "%s has no quorum; give one for every process, or for none",
                          s->names[rank]);
            return scenario_blame(s, p->layout_line, p->error);
        }
    }
    lmx_edge apart = lmx_quorums_examine(&s->layout).apart;
    if (apart.a == LMX_NOBODY)
        return true;
    lmx_error_set(p->error,
                  "the quorums of %s (line %d) and %s do not meet, so both could enter at once",
                  s->names[apart.a], p->quorum_lines[apart.a], s->names[apart.b]);
    return scenario_blame(s, p->quorum_lines[apart.b], p->error);
}

static bool check_tree(parser *p)
{
    scenario *s = p->scenario;
    for (int rank = 1; rank < s->size; rank++) {
        if (component_of(p, rank) != component_of(p, 0)) {
            lmx_error_set(p->error, "the edges are no tree: no path joins %s to %s", s->names[rank],
                          s->names[0]);
            return scenario_blame(s, p->layout_line, p->error);
        }
    }
    lmx_layout_link_edges(&s->layout, p->edges.at, (int)p->edges.count);
    return true;
}

bool setup_layout(parser *p)
{
    scenario *s = p->scenario;
    s->own_layout = p->layout_line;
    if (s->own_layout)
        return s->layout.shape == LMX_QUORUMS ? check_quorums(p) : check_tree(p);
    return lmx_layout_generate(&s->layout, s->spec.quorums, s->spec.tree, p->error) ||
           scenario_blame(s, p->processes_line, p->error);
}
