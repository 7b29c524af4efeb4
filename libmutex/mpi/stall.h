/* What a rank says when it has waited long: on stderr for LMX_STALL, and in its trace. */
#ifndef LMX_STALL_H
#define LMX_STALL_H

#include "mpi/lock.h"

bool lmx_stall_configure(lmx_error *error);

/* For each turn of a wait. `what` completes "has waited 5 s for". */
void lmx_stall_check(lmx_waiter *waiter, const char *what);

/* Records that this thread waits for a lock with no time limit, if it holds any other. */
void lmx_stall_record(lmx_lock *lock, int units);

#endif
