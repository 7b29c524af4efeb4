/* Up and down a binomial tree, since an MPI's own MPI_Iallreduce may take N² messages. */
#include "mpi/engine/collective.h"

#include "mpi/engine/wait.h"

typedef enum { SEND, RECEIVE } direction;

static void transfer(lmx_comm *comm, direction way, void *data, size_t bytes, int member)
{
    if (comm->failure)
        return;
    MPI_Request request;
    int peer = lmx_rank_of_member(&comm->view, member),
        tag = LMX_FIRST_FREE_TAG + comm->view.epoch % 1024;
    int result = way == SEND
                     ? MPI_Isend(data, (int)bytes, MPI_BYTE, peer, tag, comm->duplicate, &request)
                     : MPI_Irecv(data, (int)bytes, MPI_BYTE, peer, tag, comm->duplicate, &request);
    if (result != MPI_SUCCESS) {
        comm->failure = result;
        return;
    }
    comm->failure = lmx_wait_for_request(&request, MPI_STATUS_IGNORE, comm);
    /* Its buffer is about to go. */
    if (comm->failure && request != MPI_REQUEST_NULL) {
        MPI_Cancel(&request);
        MPI_Request_free(&request);
    }
}

void lmx_comm_broadcast(lmx_comm *comm, void *data, size_t bytes, int root)
{
    int size = comm->view.size, place = (comm->view.self - root + size) % size, bit = 1;
    while (bit < size && !(place & bit))
        bit *= 2;
    if (place != 0)
        transfer(comm, RECEIVE, data, bytes, (place - bit + root) % size);
    while (bit /= 2)
        if (place + bit < size)
            transfer(comm, SEND, data, bytes, (place + bit + root) % size);
}

static void reduce(lmx_comm *comm, int64_t *values, int count, bool adds)
{
    int size = comm->view.size, self = comm->view.self, bit = 1;
    size_t bytes = (size_t)count * sizeof *values;
    for (; bit < size && !(self & bit); bit *= 2) {
        int64_t theirs[LMX_MOST_REDUCED] = {0};
        if (self + bit >= size)
            continue;
        transfer(comm, RECEIVE, theirs, bytes, self + bit);
        for (int i = 0; i < count; i++)
            values[i] = adds                    ? values[i] + theirs[i]
                        : values[i] > theirs[i] ? values[i]
                                                : theirs[i];
    }
    if (self != 0)
        transfer(comm, SEND, values, bytes, self - bit);
    lmx_comm_broadcast(comm, values, bytes, 0);
}

void lmx_maximum(lmx_comm *comm, int64_t *values, int count)
{
    reduce(comm, values, count, false);
}

int64_t lmx_sum(lmx_comm *comm, int64_t value)
{
    reduce(comm, &value, 1, true);
    return value;
}

void lmx_comm_barrier(lmx_comm *comm)
{
    lmx_sum(comm, 0);
}
