/* The library's own collectives, among the ranks of a communicator. They serve every port while
 * they wait. If MPI fails they return early, with the code in comm->failure.
 *
 * Where deaths are survived, what a rank contributes as it dies may count at some ranks only. */
#ifndef LMX_COLLECTIVE_H
#define LMX_COLLECTIVE_H

#include "mpi/engine/port.h"

enum { LMX_MOST_REDUCED = 7 };

void lmx_maximum(lmx_comm *comm, int64_t *values, int count);
/* Takes part in the others' lmx_maximum without waiting for them. Some ranks get `values` as their
 * result, so only a value that no rank exceeds means anything. Not where deaths are survived. */
void lmx_maximum_unawaited(lmx_comm *comm, const int64_t *values, int count);
int64_t lmx_sum(lmx_comm *comm, int64_t value);
void lmx_comm_barrier(lmx_comm *comm);
void lmx_comm_broadcast(lmx_comm *comm, void *data, size_t bytes, int root);
/* From the lowest rank that lives, which it returns. Every survivor ends with the same. */
int lmx_comm_share(lmx_comm *comm, void *data, size_t bytes);

#endif
