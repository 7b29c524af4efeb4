/* Records a cohort lock. Its steps on a node's page are a chain, which orders them for the
 * verifier. */
#ifndef LMX_COHORT_TRACING_H
#define LMX_COHORT_TRACING_H

#include "mpi/lock/cohort_backend.h"
#include "trace/write.h"

/* Hooks itself in, and describes the lock. `members` are the world ranks, and must stay. */
lmx_lock_info lmx_trace_cohort(lmx_cohort_backend *backend, const int *members, lmx_arena *memory);

#endif
