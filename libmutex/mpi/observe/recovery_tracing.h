/* How a trace shows a death, and the restart that follows. */
#ifndef LMX_RECOVERY_TRACING_H
#define LMX_RECOVERY_TRACING_H

#include "core/narrator.h"
#include "mpi/lock/algorithm_backend.h"
#include "mpi/lock/observer.h"

/* A dead rank is given as a rank of MPI_COMM_WORLD. */
void lmx_trace_recovery(lmx_lock *lock, lmx_journal *journal, lmx_recovery_step step, int number);

/* Rewrites a step that starts the algorithm again, or gets a holder its grant back. To the program
 * that is no new request or entry, so it is none in the trace. */
void lmx_trace_as_recovery(const lmx_algorithm_backend *backend, lmx_log *step);

#endif
