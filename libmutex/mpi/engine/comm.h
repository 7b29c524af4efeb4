/* Opening and closing the library's side of a communicator. The calls are collective, and those
 * that return an int give MPI's code. */
#ifndef LMX_COMM_H
#define LMX_COMM_H

#include "mpi/engine/port.h"

/* Not collective. The side that survives deaths, or else the other, or else NULL. */
lmx_comm *lmx_comm_find(MPI_Comm original);

/* Finds it, or opens it. */
int lmx_comm_open(MPI_Comm original, bool survives, lmx_comm **comm);
/* A side that survives deaths could not be opened again after one. So it stays for as long as the
 * program's communicator does, or until the second of these. */
void lmx_comm_close_if_unused(lmx_comm *comm);
void lmx_comm_close_all_unused(void);

/* Sees to it that comm->ids has so many left, which no other lock of the job has. */
void lmx_comm_reserve_ids(lmx_comm *comm, int count);

/* These three block, so every rank must be known to have arrived. */
int lmx_comm_allow_broadcasts(lmx_comm *comm);
int lmx_comm_find_nodes(lmx_comm *comm);
/* This rank's position in a layout that follows the hardware. */
int lmx_comm_place(lmx_comm *comm, lmx_shape shape, int kind, lmx_position *position);

#endif
