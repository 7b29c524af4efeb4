/* What the programs for `lmx record` share. They are run as `program CASE ARGUMENT...`. */
#ifndef LMX_PLAIN_H
#define LMX_PLAIN_H

#include "mpi/cases.h"

static inline void section(void)
{
    printf("entering\n");
    nap(200);
    printf("leaving\n");
}

static inline void send_empty(int to, int tag)
{
    MPI_Send(NULL, 0, MPI_INT, to, tag, WORLD);
}

static inline void receive_empty(int from, int tag)
{
    MPI_Recv(NULL, 0, MPI_INT, from, tag, WORLD, MPI_STATUS_IGNORE);
}

#endif
