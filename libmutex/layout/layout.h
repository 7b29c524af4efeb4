/* Who talks to whom: quorums, a tree or a ring, as a list of links for each rank. */
#ifndef LMX_LAYOUT_H
#define LMX_LAYOUT_H

#include "base/error.h"
#include "base/memory.h"

enum { LMX_CYCLIC, LMX_GRID, LMX_BILLIARD, LMX_PATHS };
enum { LMX_BINARY, LMX_LINE, LMX_STAR };

extern const char *const lmx_quorum_names[], *const lmx_tree_names[], *const lmx_shape_names[];

typedef struct {
    int size;
    lmx_shape shape;
    int first;        /* holds the token at the start, or coordinates */
    lmx_group *links; /* by rank, each sorted; NULL for LMX_NO_LINKS */
    int *linked_from; /* by rank: in how many lists it is */
    lmx_arena memory;
} lmx_layout;

/* One rank's part of a layout. */
typedef struct {
    int rank, size, first;
    lmx_group links;
    int linked_from;
    int homes; /* as in lmx_process; 0 for all */
} lmx_position;

typedef struct {
    int a, b;
} lmx_edge;

/* With no links yet. */
void lmx_layout_open(lmx_layout *layout, int size, lmx_shape shape);
/* Once for each rank. Sorts a copy of `ranks`, and drops repeats. */
void lmx_layout_link(lmx_layout *layout, int rank, const int *ranks, int count);
void lmx_layout_link_edges(lmx_layout *layout, const lmx_edge *edges, int count);
void lmx_layout_free(lmx_layout *layout);

lmx_position lmx_layout_position(const lmx_layout *layout, int rank);

/* Sorts them, drops repeats, and returns how many are left. */
int lmx_sort_ranks(int *ranks, int count);

#endif
