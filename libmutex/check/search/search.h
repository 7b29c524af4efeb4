/* Looks for a failure in every state of a model, or along random walks through it. */
#ifndef LMX_SEARCH_H
#define LMX_SEARCH_H

#include "check/model/model.h"

/* Beside the properties: a state in which somebody waits and nothing at all can move. */
enum { DEAD_END = PROPERTY_COUNT };

typedef struct {
    size_t states, steps, memory;
    size_t depth, runs;
} search_progress;

typedef struct {
    uint64_t initial_state;
    move_list moves;
} path;

typedef struct {
    model *model;
    /* Called often. Returns whether to go on. */
    bool (*tick)(const search_progress *progress, void *argument);
    void *argument;

    search_progress progress;
    bool complete, out_of_memory;
    unsigned broken;
    property gravest; /* if any is broken */
    path witness;     /* of that one; the caller frees its moves */

    /* How the search that is under way finds the path to the state that it is in. */
    path (*path_so_far)(void *searcher);
    void *searcher;
} search;

/* Breadth first, so that the witness is a shortest one. */
void search_exhaustively(search *s);
void search_randomly(search *s, size_t runs, uint64_t seed);

/* During a search, from within a step: the path that ends with that step. The caller frees its
 * moves. */
path search_path_to_running_step(search *s);

/* Calls `work`, and returns false if memory ran out before it had finished. */
bool search_within_memory(void (*work)(void *), void *argument);

#endif
