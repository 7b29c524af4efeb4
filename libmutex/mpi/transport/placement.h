/* Finds out where ranks sit: the node from MPI, and the rest from hwloc. */
#ifndef LMX_PLACEMENT_H
#define LMX_PLACEMENT_H

#include "layout/places.h"

#include <mpi.h>

/* Collective and blocking. Returns every rank's place, sorted, for the caller to free; or NULL,
 * with MPI's code in *failure. A node is numbered by its lowest rank. */
lmx_place *lmx_places_gather(MPI_Comm comm, int *failure);

/* Makes up places on `nodes` identical machines. Ranks go round-robin to the nodes, and within a
 * node to its CPU packages, one core for each rank. The machine is an hwloc synthetic description,
 * or NULL for this one. A *size of 0 fills every core. Returns places as above, or NULL. */
lmx_place *lmx_places_imagine(const char *synthetic, int nodes, int *size, lmx_error *error);

/* The processors that this rank may run on, such as "0-3", or "not bound". */
void lmx_describe_binding(char *text, size_t room);

#endif
