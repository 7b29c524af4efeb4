/* The messages of collective calls on a communicator that survives deaths.
 *
 * They go straight from each rank to each other, so that no rank depends on a third, or on one that
 * has finished the call. They share the locks' stream, so that one comes after all that its sender
 * has sent before.
 */
#ifndef LMX_MAILBOX_H
#define LMX_MAILBOX_H

#include "mpi/engine/port.h"

/* It takes a port, so every rank must open it at the same point. */
void lmx_mailbox_open(lmx_comm *comm);
void lmx_mailbox_close(lmx_comm *comm);

void lmx_mailbox_send_to_all(lmx_comm *comm, const void *data, size_t bytes);
/* Waits for that rank's next message. Returns false, with `data` as it was, if the rank has died or
 * MPI has failed. */
bool lmx_mailbox_receive(lmx_comm *comm, int from, void *data, size_t bytes);
/* Waits until all has left, since the program may not call MPI again for a long time. */
void lmx_mailbox_flush(lmx_comm *comm);

#endif
