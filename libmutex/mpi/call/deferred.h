/* Frees that are put off: see lmx_free_async. If MPI allows threads, one finishes them in the
 * background. */
#ifndef LMX_DEFERRED_H
#define LMX_DEFERRED_H

#include "mpi/call/call.h"

void lmx_defer_free(uintptr_t handle);
/* Whether any are left that no thread is working on. */
bool lmx_has_deferred_frees(void);
/* It may let go of the engine's mutex. */
void lmx_finish_deferred_frees(void);

/* lmx_call_begin for a collective call. It first finishes the deferred frees, so that every rank
 * makes its collective calls in the same order. */
lmx_call lmx_call_begin_collective(const char *name);

#endif
