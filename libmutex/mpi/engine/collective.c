/* Up and down a binomial tree, since an MPI's own MPI_Iallreduce may take N² messages. */
#include "mpi/engine/collective.h"

#include "mpi/engine/mailbox.h"
#include "mpi/engine/wait.h"

#include <assert.h>

typedef enum { SEND, RECEIVE } direction;

static MPI_Request start(lmx_comm *comm, direction way, void *data, size_t bytes, int peer)
{
    MPI_Request request;
    int tag = LMX_FIRST_FREE_TAG;
    if (!comm->failure)
        comm->failure =
            way == SEND
                ? MPI_Isend(data, (int)bytes, MPI_BYTE, peer, tag, comm->duplicate, &request)
                : MPI_Irecv(data, (int)bytes, MPI_BYTE, peer, tag, comm->duplicate, &request);
    return comm->failure ? MPI_REQUEST_NULL : request;
}

static void complete(lmx_comm *comm, MPI_Request request)
{
    if (request != MPI_REQUEST_NULL)
        comm->failure = lmx_wait_for_request(&request, MPI_STATUS_IGNORE, comm);
    /* Its buffer is about to go. */
    if (comm->failure && request != MPI_REQUEST_NULL) {
        MPI_Cancel(&request);
        MPI_Request_free(&request);
    }
}

static void transfer(lmx_comm *comm, direction way, void *data, size_t bytes, int peer)
{
    complete(comm, start(comm, way, data, bytes, peer));
}

/* A transfer that the next reduction completes. */
typedef struct lmx_loose_end {
    struct lmx_loose_end *next;
    MPI_Request request;
    int64_t values[LMX_MOST_REDUCED];
} loose_end;

static void exchange_unawaited(lmx_comm *comm, const int64_t *values, size_t bytes, int peer)
{
    for (direction way = SEND; way <= RECEIVE; way++) {
        loose_end *end = lmx_allocate(1, sizeof *end);
        end->request = start(comm, way, memcpy(end->values, values, bytes), bytes, peer);
        end->next = comm->loose_ends;
        comm->loose_ends = end;
    }
}

static void tie_loose_ends(lmx_comm *comm)
{
    for (loose_end *end; (end = comm->loose_ends); free(end)) {
        comm->loose_ends = end->next;
        complete(comm, end->request);
    }
}

/* Returns whether this rank has the root's data. */
static bool broadcast_to_survivors(lmx_comm *comm, void *data, size_t bytes, int root)
{
    if (root != comm->rank)
        return lmx_mailbox_receive(comm, root, data, bytes);
    lmx_mailbox_send_to_all(comm, data, bytes);
    lmx_mailbox_flush(comm);
    return true;
}

void lmx_comm_broadcast(lmx_comm *comm, void *data, size_t bytes, int root)
{
    if (lmx_comm_survives(comm)) {
        broadcast_to_survivors(comm, data, bytes, root);
        return;
    }
    int size = comm->size, place = (comm->rank - root + size) % size, bit = 1;
    while (bit < size && !(place & bit))
        bit *= 2;
    if (place != 0)
        transfer(comm, RECEIVE, data, bytes, (place - bit + root) % size);
    while (bit /= 2)
        if (place + bit < size)
            transfer(comm, SEND, data, bytes, (place + bit + root) % size);
}

static bool is_true_of_all_survivors(lmx_comm *comm, int flag)
{
    MPI_Request request;
    int result = lmx_survivors_vote(comm->duplicate, &flag, &request);
    if (result == MPI_SUCCESS)
        result = lmx_wait_for_request(&request, MPI_STATUS_IGNORE, comm);
    if (result != MPI_SUCCESS && !lmx_deaths_explain(&comm->deaths, comm->duplicate, result))
        comm->failure = result;
    return flag;
}

int lmx_comm_share(lmx_comm *comm, void *data, size_t bytes)
{
    int root = 0;
    if (!lmx_comm_survives(comm))
        lmx_comm_broadcast(comm, data, bytes, root);
    while (lmx_comm_survives(comm) && !comm->failure && root < comm->size &&
           !is_true_of_all_survivors(comm, broadcast_to_survivors(comm, data, bytes, root)))
        root++;
    return root;
}

static void combine(int64_t *values, const int64_t *theirs, int count, bool adds)
{
    for (int i = 0; i < count; i++)
        values[i] = adds ? values[i] + theirs[i] : values[i] > theirs[i] ? values[i] : theirs[i];
}

static void reduce_among_survivors(lmx_comm *comm, int64_t *values, int count, bool adds)
{
    size_t bytes = (size_t)count * sizeof *values;
    lmx_mailbox_send_to_all(comm, values, bytes);
    for (int rank = 0; rank < comm->size; rank++) {
        int64_t theirs[LMX_MOST_REDUCED] = {0};
        if (rank != comm->rank && lmx_mailbox_receive(comm, rank, theirs, bytes))
            combine(values, theirs, count, adds);
    }
    lmx_mailbox_flush(comm);
}

static void reduce(lmx_comm *comm, int64_t *values, int count, bool adds)
{
    if (lmx_comm_survives(comm)) {
        reduce_among_survivors(comm, values, count, adds);
        return;
    }
    int size = comm->size, self = comm->rank, bit = 1;
    size_t bytes = (size_t)count * sizeof *values;
    tie_loose_ends(comm);
    for (; bit < size && !(self & bit); bit *= 2) {
        int64_t theirs[LMX_MOST_REDUCED] = {0};
        if (self + bit >= size)
            continue;
        transfer(comm, RECEIVE, theirs, bytes, self + bit);
        combine(values, theirs, count, adds);
    }
    if (self != 0)
        transfer(comm, SEND, values, bytes, self - bit);
    lmx_comm_broadcast(comm, values, bytes, 0);
}

void lmx_maximum(lmx_comm *comm, int64_t *values, int count)
{
    reduce(comm, values, count, false);
}

/* In a reduction, one message goes each way along every edge of the tree. */
void lmx_maximum_unawaited(lmx_comm *comm, const int64_t *values, int count)
{
    int self = comm->rank, bit = 1;
    size_t bytes = (size_t)count * sizeof *values;
    assert(!lmx_comm_survives(comm));
    for (; bit < comm->size && !(self & bit); bit *= 2)
        if (self + bit < comm->size)
            exchange_unawaited(comm, values, bytes, self + bit);
    if (self != 0)
        exchange_unawaited(comm, values, bytes, self - bit);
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
