/* Collective calls. Call these between call_begin and call_end. */
#ifndef LMX_RECORDER_COLLECTIVE_H
#define LMX_RECORDER_COLLECTIVE_H

#include "recorder/mpi/operation.h"

/* A collective call orders a rank only after those that it gets data from. If that is not all of
 * the others, these record so. Call them before the operation starts. */
void collective_expects(const operation *op, bool receives, MPI_Count count, MPI_Datatype type);
/* `counts` are of `count_bytes` each; `types` is NULL if all are of `type`. */
void collective_expects_each(const operation *op, const void *counts, size_t count_bytes,
                             const MPI_Datatype *types, MPI_Datatype type);

/* Call these before and after MPI's blocking function. The recorder uses that and not the
 * non-blocking one, whose results may differ in their last bits. The second returns `result`, and
 * takes the recorder's mutex again. */
void collective_enter(operation *op, MPI_Comm comm);
int collective_leave(operation *op, int result);

/* Whether some rank's MPI allows no threads. All ranks must say the same. */
extern bool collectives_are_announced;

#endif
