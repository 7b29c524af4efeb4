/* What the files that trace locks and waits share. */
#ifndef LMX_TRACING_H
#define LMX_TRACING_H

#include "core/event.h"
#include "mpi/lock/lock.h"

/* An event of a traced lock that is no step, or NULL if the trace has ended. Flush it afterwards.
 */
lmx_event *lmx_trace_event(lmx_lock *lock, lmx_event_kind kind);

#endif
