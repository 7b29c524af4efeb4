/* Looks for a failure in every state of a model, or along random walks through it. */
#ifndef LMX_SEARCH_H
#define LMX_SEARCH_H

#include "check/model.h"

/* Beside the properties: a state in which somebody waits and nothing at all can move. */
enum { DEAD_END = PROPERTY_COUNT };

typedef struct {
    size_t states, steps, memory;
    size_t depth, runs;
} search_progress;

typedef struct {
    uint64_t root;
    move_list moves;
} path;

typedef struct {
    model *model;
    /* Called often. Returns whether to go on. */
    bool (*tick)(const search_progress *progress, void *argument);
    /* Is given the path to a step in which a handler breaks the rules. */
    void (*on_fault)(const path *so_far, void *argument);
    void *argument;

    search_progress progress;
    bool complete;
    unsigned broken;
    property gravest; /* if any is broken */
    path witness;     /* of that one; the caller frees its moves */
} search;

/* Breadth first, so that the witness is a shortest one. */
void search_exhaustively(search *s);
void search_randomly(search *s, size_t runs, uint64_t seed);

/* ---- witness.c ---- */

/* The set-up and the steps of a scenario that takes this path. Returns the number of steps. */
size_t witness_write(lmx_text *out, model *m, const path *taken);

#endif
