/* Which ranks have died, as told by MPI's fault tolerance (ULFM). Only Open MPI 5 has that. */
#ifndef LMX_DEATHS_H
#define LMX_DEATHS_H

#include "base/error.h"

#include <mpi.h>

typedef struct {
    int count;
    bool *is_dead; /* by rank; NULL on a communicator that does not survive a death */
} lmx_deaths;

/* Whether this MPI, as it was launched, lets the job go on when a rank dies. */
bool lmx_deaths_are_survivable(lmx_error *error);

/* If this error of MPI's only says that a rank has died, notes all that have, and returns true. */
bool lmx_deaths_explain(lmx_deaths *deaths, MPI_Comm comm, int result);

/* Collective. Starts to make *flag the AND of the flags, the same on every survivor. */
int lmx_survivors_vote(MPI_Comm comm, int *flag, MPI_Request *request);

static inline bool lmx_is_dead(const lmx_deaths *deaths, int rank)
{
    return deaths->count && deaths->is_dead[rank];
}

/* Whether a receive that is complete, but with this error, has its message: the error may be left
 * over from a death while the receive was pending. */
bool lmx_deaths_spared_message(int result);
/* Gets MPI ready for deaths on this communicator. */
void lmx_deaths_expect(MPI_Comm comm);

#endif
