/* Making communicators, which can fail when MPI has none left. Both are collective and blocking. */
#ifndef LMX_DUPLICATE_H
#define LMX_DUPLICATE_H

#include <mpi.h>

/* Given each rank's own MPI result, returns MPI_SUCCESS on all, or an error on all. */
int lmx_share_failure(MPI_Comm comm, int result);

/* A copy that returns its errors. Every rank gets one, or none does. */
int lmx_duplicate(MPI_Comm comm, MPI_Comm *copy);

#endif
