/* Creating locks of any kind. */
#ifndef LMX_CREATE_H
#define LMX_CREATE_H

#include "mpi/lock/lock.h"

typedef struct {
    const lmx_handle_kind *kind;
    lmx_family family;
    int units; /* LMX_UNSET for a lock without units, such as a mutex */
    int count;
    void *handles; /* the program's array; they are NULL if the call fails */
} lmx_lock_order;

/* A lock on ranges has so many lanes. Its handle is that of the first. */
enum { LMX_LANES = 1024 };

/* Collective: a rank must call it even if `call` has already failed. */
void lmx_locks_create(lmx_call *call, MPI_Comm original, const char *spec, lmx_lock_order order);

#endif
