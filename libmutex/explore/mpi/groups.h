/* Groups, as lists of ranks of the world. */
#ifndef LMX_EXPLORE_GROUPS_H
#define LMX_EXPLORE_GROUPS_H

#include "explore/mpi/real.h"

typedef struct {
    int size;
    int members[EXPLORE_MOST_RANKS];
} group;

MPI_Group group_handle(const group *g);
/* Ends the run if the handle is no group. */
const group *group_of(MPI_Group handle);
/* MPI_UNDEFINED if it is no member. */
int group_place(const group *g, int world_rank);
/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int group_compare(const group *a, const group *b);

#endif
