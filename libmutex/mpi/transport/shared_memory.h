/* Memory that the ranks of a node share. It has no name at any time, so nothing is left of it
 * however the ranks end. */
#ifndef LMX_SHARED_MEMORY_H
#define LMX_SHARED_MEMORY_H

#include "base/error.h"
#include "mpi/transport/nodes.h"

/* How the names of its sockets start. */
#define LMX_SOCKET_PREFIX "libmutex"

/* Collective and blocking. The memory starts as zeros, and takes room only where it is touched. If
 * this fails on any rank, it gives NULL on all. */
void *lmx_shared_memory_map(const lmx_nodes *nodes, MPI_Comm comm, size_t bytes, lmx_error *error);
/* Not collective. */
void lmx_shared_memory_unmap(void *start, size_t bytes);

#endif
