/* What the files that read a scenario's lines share. */
#ifndef LMX_PARSER_H
#define LMX_PARSER_H

#include "language/parse.h"
#include "language/words.h"

typedef LMX_ARRAY(int) rank_list;

typedef struct {
    scenario *scenario;
    word_reader words;
    lmx_error *error;
    scenario_overrides overrides;
    scenario_step step; /* of the current line */
    rank_list ranks;

    int algorithm_line, processes_line, token_line, layout_line;
    int partitions;
    int *quorum_lines; /* by rank */
    int *component;    /* by rank, for finding a cycle among the edges */
    LMX_ARRAY(lmx_edge) edges;
} parser;

/* ---- names.c ---- */
/* Prepares the look-up of processes by name. Fails if two have the same name. */
bool names_index(scenario *s, lmx_error *error);
/* LMX_NOBODY if there is none. */
int names_find(const scenario *s, const char *name);
bool names_resolve(const scenario *s, const char *name, int *rank, lmx_error *error);
bool parse_rank(parser *p, int *rank);
/* Reads the names of processes up to the end of the line, into p->ranks. */
bool parse_ranks(parser *p);
bool parse_type(parser *p, int *type);

/* ---- setup_lines.c ---- */
bool parse_title(parser *p);
bool parse_algorithm(parser *p);
bool parse_processes(parser *p);
bool parse_quorum(parser *p);
bool parse_edges(parser *p);
bool parse_token(parser *p);
bool parse_ticks(parser *p);
bool parse_latency(parser *p);
/* Checks the user's own layout, or makes one. Its error already has a place. */
bool setup_layout(parser *p);

/* ---- value_lines.c ---- */
bool parse_timeout(parser *p);
bool parse_propose(parser *p);
bool parse_reads(parser *p);
bool parse_vote(parser *p);
bool parse_traitor(parser *p);
/* A number, "attack" or "retreat". */
bool parse_value(parser *p, int *value);

/* ---- step_lines.c: each fills in p->step ---- */
bool parse_request(parser *p);
bool parse_exit(parser *p);
bool parse_process_step(parser *p);
bool parse_clock(parser *p);
bool parse_message_step(parser *p);
bool parse_say(parser *p);
bool parse_partition(parser *p);
bool parse_start(parser *p);
bool parse_send(parser *p);
bool parse_crash(parser *p);
bool parse_recover(parser *p);
bool parse_cancel(parser *p);
bool parse_advance(parser *p);

/* ---- expect_lines.c ---- */

bool parse_expect(parser *p);

#endif
