#include "record/barriers.h"

#include "record/operation.h"

int barrier_as(const char *name, MPI_Comm comm, comm_info *info)
{
    MPI_Request request;
    operation op = operation_collective(info, name, CALLS_ALL_TO_ALL, -1);
    int result = PMPI_Ibarrier(comm, &request);
    if (result != MPI_SUCCESS)
        return result;
    operation_start(&op);
    return operation_wait(&op, &request, MPI_STATUS_IGNORE, name);
}

EXPORTED int MPI_Barrier(MPI_Comm comm)
{
    comm_info *info;
    if (!comm_call_begin(comm, &info))
        return PMPI_Barrier(comm);
    int result = barrier_as(__func__, comm, info);
    call_end();
    return result;
}

EXPORTED int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    comm_info *info;
    bool recorded = comm_call_begin(comm, &info);
    int result = PMPI_Ibarrier(comm, request);
    return recorded
               ? operation_end_nonblocking(
                     operation_collective(info, __func__, CALLS_ALL_TO_ALL, -1), result, request)
               : result;
}

EXPORTED int MPI_Comm_idup(MPI_Comm comm, MPI_Comm *copy, MPI_Request *request)
{
    comm_info *info;
    if (!comm_call_begin(comm, &info))
        return PMPI_Comm_idup(comm, copy, request);
    operation op = operation_collective(info, __func__, CALLS_ALL_TO_ALL, -1);
    op.copy = copy;
    return operation_end_nonblocking(op, PMPI_Comm_idup(comm, copy, request), request);
}

typedef struct {
    comm_info *parent; /* NULL if the new communicator stays unknown */
    uint64_t origin;
    bool holds_mutex;
} creation;

/* Once all are here the call cannot last, so where MPI allows no threads it may keep the mutex. */
static creation begin_creation(const char *name, MPI_Comm comm)
{
    creation c = {0};
    if (!mpi_call_begin())
        return c;
    c.parent = comm_find(comm);
    if (c.parent && !c.parent->ignored) {
        c.origin = c.parent->id + c.parent->collectives;
        barrier_as(name, comm, c.parent);
    }
    c.holds_mutex = c.parent && thread_level < MPI_THREAD_MULTIPLE;
    if (!c.holds_mutex)
        call_end();
    return c;
}

static int end_creation(creation c, int result, const MPI_Comm *made)
{
    if (!c.parent)
        return result;
    if (!c.holds_mutex)
        call_begin();
    if (result == MPI_SUCCESS && *made != MPI_COMM_NULL)
        comm_adopt(*made, c.origin, c.parent->ignored);
    call_end();
    return result;
}

#define CREATES(name, parameters, arguments)                                                       \
    EXPORTED int name parameters                                                                   \
    {                                                                                              \
        creation begun = begin_creation(#name, comm);                                              \
        return end_creation(begun, P##name arguments, made);                                       \
    }

/* clang-format off */
CREATES(MPI_Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made))
CREATES(MPI_Comm_dup_with_info, (MPI_Comm comm, MPI_Info a, MPI_Comm *made), (comm, a, made))
CREATES(MPI_Comm_create, (MPI_Comm comm, MPI_Group a, MPI_Comm *made), (comm, a, made))
CREATES(MPI_Comm_split, (MPI_Comm comm, int a, int b, MPI_Comm *made), (comm, a, b, made))
CREATES(MPI_Comm_split_type, (MPI_Comm comm, int a, int b, MPI_Info c, MPI_Comm *made), (comm, a, b, c, made))
CREATES(MPI_Cart_create, (MPI_Comm comm, int a, const int b[], const int c[], int d, MPI_Comm *made), (comm, a, b, c, d, made))
CREATES(MPI_Cart_sub, (MPI_Comm comm, const int a[], MPI_Comm *made), (comm, a, made))
CREATES(MPI_Graph_create, (MPI_Comm comm, int a, const int b[], const int c[], int d, MPI_Comm *made), (comm, a, b, c, d, made))
CREATES(MPI_Dist_graph_create, (MPI_Comm comm, int a, const int b[], const int c[], const int d[], const int e[], MPI_Info f, int g, MPI_Comm *made),
    (comm, a, b, c, d, e, f, g, made))
CREATES(MPI_Dist_graph_create_adjacent, (MPI_Comm comm, int a, const int b[], const int c[], int d, const int e[], const int f[], MPI_Info g, int h, MPI_Comm *made),
    (comm, a, b, c, d, e, f, g, h, made))
/* clang-format on */

/* Only the group calls it, so its members agree on an origin among themselves. */
EXPORTED int MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made)
{
    comm_info *info;
    int result = PMPI_Comm_create_group(comm, group, tag, made);
    if (result != MPI_SUCCESS || *made == MPI_COMM_NULL || !comm_call_begin(comm, &info))
        return result;
    uint64_t origin = (uint64_t)self.now;
    MPI_Request request;
    PMPI_Ibcast(&origin, 1, MPI_UINT64_T, 0, *made, &request);
    operation_wait(&(operation){0}, &request, MPI_STATUS_IGNORE, __func__);
    barrier_as(__func__, *made, comm_adopt(*made, origin, false));
    call_end();
    return result;
}
