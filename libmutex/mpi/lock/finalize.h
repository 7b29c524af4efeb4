/* What becomes of locks that are still in use when a thread ends, or MPI does. */
#ifndef LMX_FINALIZE_H
#define LMX_FINALIZE_H

#include <stdbool.h>

void lmx_watch_thread_ends(void);
/* Returns whether this rank is tracing, and sees to it that the trace ends with MPI. */
bool lmx_start_tracing(void);

/* None of the rest needs the engine's mutex. */

/* Does nothing a second time, or in a program that has only sessions. */
void lmx_hook_finalize(void);
/* Frees every lock. `name` is that of the call that ends MPI. */
void lmx_finalize(const char *name);

/* For an MPI in which no other thread may be at work while MPI_Finalize runs. */
void lmx_stop_threads(void);

#endif
