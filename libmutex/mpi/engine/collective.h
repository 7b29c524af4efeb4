/* The library's own collectives, among the members of a communicator. They serve every port while
 * they wait. If MPI fails they return early, with the code in comm->failure. */
#ifndef LMX_COLLECTIVE_H
#define LMX_COLLECTIVE_H

#include "mpi/engine/port.h"

enum { LMX_MOST_REDUCED = 4 };

void lmx_maximum(lmx_comm *comm, int64_t *values, int count);
int64_t lmx_sum(lmx_comm *comm, int64_t value);
void lmx_comm_barrier(lmx_comm *comm);
void lmx_comm_broadcast(lmx_comm *comm, void *data, size_t bytes, int root);

#endif
