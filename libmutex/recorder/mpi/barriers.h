/* Barriers, and the calls that make communicators. */
#ifndef LMX_RECORDER_BARRIERS_H
#define LMX_RECORDER_BARRIERS_H

#include "recorder/mpi/comms.h"

/* Between call_begin and call_end. It is recorded under this name. */
int barrier_as(const char *name, MPI_Comm comm, comm_info *info);

#endif
