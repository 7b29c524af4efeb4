/* In this model, a collective call sends its data straight to each rank that needs it, and waits
 * only for the data that it needs itself. So it orders the ranks as little as MPI allows. In a run
 * without buffering, it waits for all ranks instead, which is the other extreme that MPI allows. */
#ifndef LMX_EXPLORE_COLLECTIVES_H
#define LMX_EXPLORE_COLLECTIVES_H

#include "explore/mpi/requests.h"

/* One block for all ranks, or one for each. */
typedef struct {
    typed_data data;
    bool is_row;                 /* of blocks, one after another unless there are `places` */
    const void *counts, *places; /* may be NULL */
    const MPI_Datatype *types;   /* likewise; with these, places are in bytes */
    bool is_wide;                /* counts and places are no ints */
} layout;

typedef enum { NO_FLOW = -1, UPWARDS_ONLY = TAPE_UPWARDS + 1 } further_flow;

typedef struct {
    const char *name;
    int flow; /* a tape_flow or a further_flow */
    int root;
    layout out, in;
    bool reduces, is_barrier;
    MPI_Op op;
} collective;

/* Starts the call. If `handle` is NULL, it also waits until the call is complete. */
int collective_run(collective call, MPI_Comm comm, MPI_Request *handle);

/* If not NULL, the next collective call takes this name when it is compared with the other ranks'
 * calls. */
extern const char *collective_disguise;

#endif
