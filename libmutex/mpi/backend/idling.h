/* How long an algorithm's pause lasts (see lmx_pause).
 *
 * A token that nobody uses goes on at once for a lap, and then slows down for a few stops. After
 * that it comes to rest, so an idle lock costs nothing. The rank where it rests tells the others,
 * and any of them that wants the lock wakes it. These two notices are no messages of the algorithm,
 * which only sees a long pause.
 */
#ifndef LMX_IDLING_H
#define LMX_IDLING_H

#include "mpi/engine/port.h"

typedef struct {
    uint32_t pauses; /* that the token has made since it was last used or woken */
    int resting_at;  /* another rank, LMX_NOBODY, or LMX_EVERYONE_ELSE if several have said so */
    bool rests_here, starts_here;
} lmx_idling;

/* A token starts at rest, at the first holder, so that no rank need be told. */
void lmx_idling_start(lmx_idling *idling, const lmx_port *port, int first);
/* After each step. `pauses` says whether that step has begun a pause. */
void lmx_idling_update(lmx_idling *idling, lmx_port *port, const lmx_process *process, bool pauses);
/* For a packet with the flag LMX_ABOUT_RESTING. */
void lmx_idling_receive(lmx_idling *idling, lmx_port *port, const lmx_packet *packet);

#endif
