/* How a rank learns that a lock is taken, in an algorithm that never refuses a request.
 *
 * Beside its request, the rank asks all others to say so if they have the lock, or get it. Then
 * either the grant comes, or such an answer does. Nobody answers on a free lock.
 */
#ifndef LMX_ATTEMPT_H
#define LMX_ATTEMPT_H

#include "mpi/engine/port.h"
#include "mpi/lock/rider.h"

enum { LMX_ATTEMPT_PART = LMX_MOST_RIDERS + 1 };

/* Starts as zeros. */
typedef struct {
    uint64_t serial;   /* of this rank's latest attempt */
    bool is_taken;     /* an answer to that has come */
    int watchers;      /* other ranks that are owed an answer */
    uint64_t *watched; /* by member: the serial of its attempt, or 0 */
} lmx_attempts;

void lmx_attempt_begin(lmx_attempts *attempts, lmx_port *port);
void lmx_attempt_receive(lmx_attempts *attempts, lmx_port *port, const lmx_packet *packet);
/* This rank has the lock. */
void lmx_attempt_answer(lmx_attempts *attempts, lmx_port *port);

#endif
