/* Which ranks share a node. */
#ifndef LMX_NODES_H
#define LMX_NODES_H

#include <mpi.h>

/* Nodes count from 0, in the order of their lowest ranks. */
typedef struct {
    int count, own;
    int most_neighbours; /* the ranks on the fullest node */
    int *of_rank, *leaders;
} lmx_nodes;

/* Collective and blocking. Returns MPI's code. */
int lmx_nodes_find(lmx_nodes *nodes, MPI_Comm comm);
void lmx_nodes_free(lmx_nodes *nodes);

#endif
