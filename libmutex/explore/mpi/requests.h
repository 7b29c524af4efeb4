/* Requests, and the calls that test them and wait for them. */
#ifndef LMX_EXPLORE_REQUESTS_H
#define LMX_EXPLORE_REQUESTS_H

#include "explore/mpi/comms.h"
#include "explore/mpi/data.h"

typedef struct request request;

typedef struct {
    int (*start)(request *r);
    bool (*is_done)(const request *r);
    /* Hands its data to the program, and fills in `status` and `failure`. */
    void (*finish)(request *r);
    void (*cancel)(request *r); /* may be NULL */
} request_kind;

struct request {
    const request_kind *kind;
    communicator *comm;
    typed_data data; /* which it holds */
    int peer, tag, mode;
    bool is_persistent, is_active, has_finished, is_cancelled, is_orphan;
    void *state;
    struct {
        int source, tag;
        size_t bytes;
    } status;
    int failure;
};

/* Starts it unless it is persistent. With no `handle`, it waits for it too. */
int request_open(request r, MPI_Request *handle, MPI_Status *status);

void request_give_status(const request *r, MPI_Status *status);
/* Waits until something has changed for this rank's MPI. */
void request_await_change(void);

#endif
