/* LMX_TRACE: each step is written as it happens, so that a killed job leaves all that it did. */
#ifndef LMX_TRACING_H
#define LMX_TRACING_H

#include "mpi/lock.h"

/* Starts tracing if that is asked for and has not been tried. MPI must be running. */
bool lmx_tracing(void);
/* Gives a new lock its recorder, if tracing. */
void lmx_trace_lock(lmx_lock *lock);
void lmx_trace_forget(lmx_lock *lock);

/* A step of a lock that has a recorder. */
void lmx_trace_step(lmx_lock *lock, lmx_input input);
/* An event that is no step. `lock` may be NULL. It is written by the next lmx_trace_flush. */
lmx_event *lmx_trace_event(lmx_lock *lock, lmx_event_kind kind);
void lmx_trace_flush(const lmx_lock *lock);
void lmx_trace_note(lmx_lock *lock, const char *what, const char *object);
void lmx_trace_end(void);

#endif
