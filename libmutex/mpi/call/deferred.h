/* Frees that the program did not wait for: see lmx_free_async. */
#ifndef LMX_DEFERRED_H
#define LMX_DEFERRED_H

#include "mpi/call/call.h"

void lmx_defer_free(uintptr_t handle);

/* lmx_call_begin for a collective call. It first finishes the deferred frees, so that every rank
 * makes its collective calls in the same order. */
lmx_call lmx_call_begin_collective(const char *name);

#endif
