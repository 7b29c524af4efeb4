/* The threads of this rank that can do nothing until other ranks act. A thread that waits on a
 * condition asks about them, to learn whether anybody is left to signal. */
#ifndef LMX_BLOCKED_H
#define LMX_BLOCKED_H

#include "mpi/lock/lock.h"

typedef enum {
    LMX_ASLEEP,     /* on a condition, with no time limit */
    LMX_FREEING,    /* until every rank of the communicator frees the same */
    LMX_FINALIZING, /* for good */
} lmx_blockage;

typedef struct lmx_blocked {
    struct lmx_blocked *next;
    lmx_blockage why;
    const lmx_comm *comm;
    lmx_thread_id thread;
    uint64_t serial;
} lmx_blocked;

void lmx_blocked_begin(lmx_blocked *blocked, lmx_blockage why, const lmx_comm *comm);
void lmx_blocked_end(lmx_blocked *blocked);

/* If this rank cannot use the lock again until the lock's other ranks act, returns the serial
 * number of the wait that it is in. Each new wait has a new number. Otherwise returns 0. */
uint64_t lmx_blocked_serial(const lmx_lock *lock);

#endif
