/* Looks for a loop in which one process waits throughout, although every message is delivered,
 * every holder leaves and every timer runs out. */
#ifndef LMX_STARVATION_H
#define LMX_STARVATION_H

#include "check/model/model.h"

/* The memory that the graph and this search need for each state, not counting `targets`. */
enum { LOOP_BYTES_A_STATE = 48 };

typedef struct {
    model *model;
    const intern_set *states;
    /* For each state that has been expanded, where each of its moves leads. */
    LMX_ARRAY(uint32_t) targets;
    LMX_ARRAY(size_t) ends;
} state_graph;

typedef struct {
    int rank;
    uint32_t state;  /* where it starts and ends */
    move_list moves; /* the caller frees them */
} starving_loop;

bool find_starvation(const state_graph *graph, starving_loop *loop);

#endif
