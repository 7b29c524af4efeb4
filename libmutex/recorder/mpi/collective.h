/* Collective calls. Call these between call_begin and call_end. */
#ifndef LMX_RECORDER_COLLECTIVE_H
#define LMX_RECORDER_COLLECTIVE_H

#include "recorder/mpi/operation.h"

/* Before it starts, these record it if no data comes to this rank from some of the others. */
void collective_expects(const operation *op, bool receives, MPI_Count count, MPI_Datatype type);
/* `counts` are of `count_bytes` each; `types` is NULL if all are of `type`. */
void collective_expects_each(const operation *op, const void *counts, size_t count_bytes,
                             const MPI_Datatype *types, MPI_Datatype type);

/* Around the real blocking call, which alone gives the same bits as an unrecorded run. The second
 * returns `result`, and the caller then has the mutex again. */
void collective_enter(operation *op, MPI_Comm comm);
int collective_leave(operation *op, int result);

/* Whether some rank's MPI allows no threads. All ranks must say the same. */
extern bool collectives_are_announced;

#endif
