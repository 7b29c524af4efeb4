/* Which ranks share a node, and memory that they share. The calls are collective, and block. */
#ifndef LMX_NODES_H
#define LMX_NODES_H

#include "base/error.h"

#include <mpi.h>

/* Nodes count from 0, in the order of their lowest ranks. */
typedef struct {
    int count, own;
    int neighbours; /* the ranks on this node */
    int *of_rank, *leaders;
} lmx_nodes;

/* Returns MPI's code. */
int lmx_nodes_find(lmx_nodes *nodes, MPI_Comm comm);
void lmx_nodes_free(lmx_nodes *nodes);

typedef struct {
    char *start; /* zeros at first */
    size_t bytes;
    int users;
} lmx_shared_memory;

/* It has no name at any time, so nothing is left of it however the ranks end. If it fails on any
 * rank, it gives NULL on all. */
lmx_shared_memory *lmx_shared_memory_new(const lmx_nodes *nodes, MPI_Comm comm, size_t bytes,
                                         lmx_error *error);
/* Not collective. It starts with one user, and goes with the last. */
void lmx_shared_memory_release(lmx_shared_memory *memory);

#endif
