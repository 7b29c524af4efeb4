/* LMX_TRACE: each event is written as it happens, so that a killed job leaves all that it did. */
#ifndef LMX_TRACE_FILE_H
#define LMX_TRACE_FILE_H

#include "core/narrator.h"
#include "trace/write.h"

/* Starts tracing if that is asked for and has not been tried. MPI must be running. Returns where to
 * record events, with the time brought up to date; or NULL if this rank is not tracing. */
lmx_journal *lmx_trace_journal(void);

/* Writes what has been recorded. `label` names its lock, or is "". */
void lmx_trace_flush(const char *label);
void lmx_trace_declare(const lmx_lock_info *lock);
void lmx_trace_end(void);

/* How often this rank has entered or left any traced lock. */
extern uint64_t lmx_traced_changes;

#endif
