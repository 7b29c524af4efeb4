/* Looks for a failure in every state of a model, or along random walks through it. */
#ifndef LMX_SEARCH_H
#define LMX_SEARCH_H

#include "check/model/model.h"

/* Beside the properties: a state in which somebody waits and nothing at all can move; and a
 * fair loop in which somebody waits throughout. */
enum { DEAD_END = PROPERTY_COUNT, STARVATION };
enum { MOST_STATES = 2000000000 };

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
    bool complete, out_of_memory, out_of_budget;
    unsigned broken;
    property gravest;    /* if any is broken */
    path witness;        /* of that one; the caller frees its moves */
    bool reduced;        /* so the witness need not be a shortest one */
    int starved;         /* for STARVATION: who waits, */
    size_t loop;         /* and how many moves at the witness's end repeat */
    uint32_t overtaking; /* the most entries that others make while one waits */

    /* How the search that is under way finds the path to the state that it is in. */
    path (*path_so_far)(void *searcher);
    void *searcher;
} search;

/* Breadth first, so that the witness is a shortest one. */
void search_exhaustively(search *s);
/* The same verdicts from far fewer states, if the model allows for that. It ends incomplete, with
 * budget to spare, if a run may go on for ever. */
bool search_can_reduce(const model *m);
void search_by_leaps(search *s);
/* What model_rules.places can be for that search, or 0. A failure then has no witness, and may not
 * be real. */
int search_places(const model *m);
/* Each of those in turn, as far as it is needed. After a failure, the full search looks for a
 * shortest way there. */
typedef enum { SEARCH_AUTO, SEARCH_EXACT, SEARCH_REDUCED, SEARCH_FULL } search_way;
void search_all(search *s, search_way way);
void search_randomly(search *s, size_t runs, uint64_t seed);

/* During a search, from within a step: the path that ends with that step. The caller frees its
 * moves. */
path search_path_to_running_step(search *s);

/* `passed` has, for each waiter, the entries that others have made meanwhile. This brings it up to
 * the state after a move. */
void count_overtaking(const model *m, const system_state *after, bool entered, uint32_t *passed);
void note_overtaking(search *s, const uint32_t *passed);

/* Calls `work`, and returns false if memory ran out before it had finished. */
bool search_within_memory(void (*work)(void *), void *argument);

#endif
