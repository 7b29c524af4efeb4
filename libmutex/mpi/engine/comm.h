/* Opening and closing the library's side of a communicator. The calls are collective, and those
 * that return an int give MPI's code. */
#ifndef LMX_COMM_H
#define LMX_COMM_H

#include "mpi/engine/port.h"

/* Not collective. NULL if no port is open on it. */
lmx_comm *lmx_comm_find(MPI_Comm original);

/* Finds it, or opens it. */
int lmx_comm_open(MPI_Comm original, lmx_comm **comm);
void lmx_comm_close_if_unused(lmx_comm *comm);

/* These three block, so every rank must be known to have arrived. */
int lmx_comm_allow_broadcasts(lmx_comm *comm);
int lmx_comm_find_nodes(lmx_comm *comm);
/* This rank's position in a layout that follows the hardware. */
int lmx_comm_place(lmx_comm *comm, lmx_shape shape, int kind, lmx_position *position);

#endif
