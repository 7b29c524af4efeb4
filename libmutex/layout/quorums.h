/* Maekawa's quorums: four ways to make them, and the four conditions on them. */
#ifndef LMX_QUORUMS_H
#define LMX_QUORUMS_H

#include "layout/layout.h"

bool lmx_quorums_fit(int kind, int size, lmx_error *error);
size_t lmx_quorum_room(int size);
/* Writes the members, unsorted and perhaps with repeats, and returns how many it wrote. */
int lmx_quorum(int kind, int size, int rank, int *members);

/* Finds a quorum with no failed rank, in the subtree under `top`. A quorum is a path down to a
 * leaf, and a failed rank on it is replaced by two paths, one from each of its children. `members`
 * must have room for all ranks. Returns the quorum's size, or 0 if there is none. */
int lmx_tree_quorum_without(int size, int top, const bool *failed, int *members);

/* Grid and billiard quorums are drawn on a square. */
int lmx_grid_side(int kind, int size);
/* The rank in a cell, or LMX_NOBODY. Rows and columns count from 0. */
int lmx_grid_cell(int kind, int size, int row, int column);

typedef struct {
    lmx_edge apart; /* two ranks whose quorums do not meet, or LMX_NOBODY */
    int outsider;   /* a rank that is not in its own quorum, or LMX_NOBODY */
    int smallest, largest;
    int least_load, most_load; /* in how many quorums a rank is */
} lmx_quorum_report;

lmx_quorum_report lmx_quorums_examine(const lmx_layout *layout);
/* A rank whose quorum contains the smaller one of another, or LMX_NOBODY. */
lmx_edge lmx_quorums_find_nested(const lmx_layout *layout);

#endif
