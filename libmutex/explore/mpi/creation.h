/* The calls that make communicators. */
#ifndef LMX_EXPLORE_CREATION_H
#define LMX_EXPLORE_CREATION_H

#include "explore/mpi/comms.h"

/* Collective. The ranks that give the same group get a communicator of it; one that is not in its
 * group gets MPI_COMM_NULL, and NULL is returned. */
communicator *creation_of(const char *call, MPI_Comm parent, const group *members, MPI_Comm *made);

#endif
