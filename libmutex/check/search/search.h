/* Looks for a failure in every state of a model, or along random walks through it. */
#ifndef LMX_SEARCH_H
#define LMX_SEARCH_H

#include "check/model/model.h"

/* Two more bits for a set of broken properties. DEAD_END is a state in which somebody waits, and
 * nothing is sure to happen. STARVATION is a loop in which somebody waits throughout, although all
 * that must happen does. */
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
/* The reduced search gives the same verdicts from far fewer states, but only for the models that
 * search_can_reduce accepts. If a run may go on for ever, it gives up: then it is not `complete`,
 * and not `out_of_budget` either. */
bool search_can_reduce(const model *m);
void search_by_leaps(search *s);
/* The value of model_rules.places with which the reduced search can do without clocks, or 0 if it
 * cannot. Such a search tries more orders than real clocks give. So a pass is certain, but a
 * failure has no witness, and may not be real. */
int search_places(const model *m);
/* search_all runs the quickest search that fits, and a slower one only if that leaves a doubt.
 * After a failure, the full search looks for a shortest way to it. SEARCH_EXACT leaves out the
 * search without clocks, SEARCH_REDUCED that last look, and SEARCH_FULL all but the full search. */
typedef enum { SEARCH_AUTO, SEARCH_EXACT, SEARCH_REDUCED, SEARCH_FULL } search_way;
void search_all(search *s, search_way way);
void search_randomly(search *s, size_t runs, uint64_t seed);

/* The path that ends with the step whose handler is running now, to report a fault in it. The
 * caller frees its moves. */
path search_path_to_running_step(search *s);

/* `passed` says, for each waiting rank, how many entries others have made since it asked. This
 * updates it for one move, which has led to `after`, and was an entry if `entered` is true. */
void count_overtaking(const model *m, const system_state *after, bool entered, uint32_t *passed);
void note_overtaking(search *s, const uint32_t *passed);

/* Calls `work`, and returns false if memory ran out before it had finished. */
bool search_within_memory(void (*work)(void *), void *argument);

#endif
