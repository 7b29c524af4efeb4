/* A send, receive or collective call, from its start to its completion. Call these between
 * call_begin and call_end. */
#ifndef LMX_RECORDER_OPERATION_H
#define LMX_RECORDER_OPERATION_H

#include "recorder/mpi/comms.h"

typedef struct {
    MPI_Request request; /* its key, while it is tracked */
    tape_row row;        /* of its start; the kind is TAPE_NONE if nothing is recorded of it */
    comm_info *comm;
    const char *name; /* of a collective call */
    bool synchronous, persistent, active;
    bool arrived; /* but the program has not been told */
    /* What a send carries. */
    const void *buffer;
    MPI_Count count;
    MPI_Datatype type;
    /* What MPI_Comm_idup makes. */
    MPI_Comm *copy;
} operation;

operation operation_send(comm_info *comm, const void *buffer, MPI_Count count, MPI_Datatype type,
                         int to, int tag, bool synchronous);
operation operation_receive(comm_info *comm, int from, int tag);
operation operation_collective(comm_info *comm, const char *name, tape_flow flow, int root);

/* The sends and receives of this rank so far. */
extern uint32_t operations_started;

/* These add a row to the tape, for each stage of the operation. */
void operation_start(operation *op);
void operation_complete(operation *op, const MPI_Status *status);

/* Tells the watcher what this thread waits or polls for. */
void operation_awaited(const operation *op, const char *call, bool blocked);

/* A blocking call's wait for its own request. `call` is that call's name. */
int operation_wait(operation *op, MPI_Request *request, MPI_Status *status, const char *call);

/* Each ends a call whose PMPI part gave `result`, and returns that or a later error. */
int operation_end_blocking(operation op, int result, MPI_Request *request, MPI_Status *status,
                           const char *call);
int operation_end_nonblocking(operation op, int result, const MPI_Request *request);
int operation_end_persistent(operation op, int result, const MPI_Request *request);

/* The operations whose requests the program has. */
void operation_track(operation op, MPI_Request request);
operation *operation_find(MPI_Request request);
void operation_forget(operation *op);

#endif
