/* Maekawa's quorums: three ways to make them, and the four conditions on them. */
#ifndef LMX_QUORUMS_H
#define LMX_QUORUMS_H

#include "layout/layout.h"

bool lmx_quorums_fit(int kind, int size, lmx_error *error);
size_t lmx_quorum_room(int size);
/* Writes the members, unsorted and perhaps with repeats, and returns how many it wrote. */
int lmx_quorum(int kind, int size, int rank, int *members);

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

#endif
