#include "recorder/mpi/barriers.h"

#include "recorder/mpi/collective.h"

int barrier_as(const char *name, MPI_Comm comm, comm_info *info)
{
    MPI_Request request;
    operation op = operation_collective(info, name, TAPE_ALL_TO_ALL, -1);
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
    operation op = operation_collective(info, __func__, TAPE_ALL_TO_ALL, -1);
    collective_enter(&op, comm);
    int result = collective_leave(&op, PMPI_Barrier(comm));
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
                     operation_collective(info, __func__, TAPE_ALL_TO_ALL, -1), result, request)
               : result;
}

EXPORTED int MPI_Comm_idup(MPI_Comm comm, MPI_Comm *copy, MPI_Request *request)
{
    comm_info *info;
    if (!comm_call_begin(comm, &info))
        return PMPI_Comm_idup(comm, copy, request);
    operation op = operation_collective(info, __func__, TAPE_ALL_TO_ALL, -1);
    op.copy = copy;
    collective_expects(&op, true, 0, MPI_BYTE);
    return operation_end_nonblocking(op, PMPI_Comm_idup(comm, copy, request), request);
}

/* Wraps a call that makes a communicator. `must_wait` says whether the result depends on what other
 * ranks give, since only then does the call order the ranks. */
#define CREATES(name, must_wait, parameters, arguments)                                            \
    EXPORTED int name parameters                                                                   \
    {                                                                                              \
        operation op;                                                                              \
        return begin_creation(&op, #name, must_wait, comm)                                         \
                   ? end_creation(&op, P##name arguments, made)                                    \
                   : P##name arguments;                                                            \
    }

static bool begin_creation(operation *op, const char *name, bool must_wait, MPI_Comm comm)
{
    if (!mpi_call_begin())
        return false;
    comm_info *parent = comm_find(comm);
    if (!parent) {
        call_end();
        return false;
    }
    *op = parent->ignored ? (operation){.comm = parent, .name = name}
                          : operation_collective(parent, name, TAPE_ALL_TO_ALL, -1);
    collective_expects(op, true, must_wait, MPI_BYTE);
    collective_enter(op, comm);
    return true;
}

static int end_creation(operation *op, int result, const MPI_Comm *made)
{
    if (collective_leave(op, result) == MPI_SUCCESS && *made != MPI_COMM_NULL)
        comm_adopt(*made, op->row.comm + op->row.number, op->comm->ignored);
    call_end();
    return result;
}

/* clang-format off */
CREATES(MPI_Comm_dup, false, (MPI_Comm comm, MPI_Comm *made), (comm, made))
CREATES(MPI_Comm_dup_with_info, false, (MPI_Comm comm, MPI_Info a, MPI_Comm *made), (comm, a, made))
CREATES(MPI_Comm_create, false, (MPI_Comm comm, MPI_Group a, MPI_Comm *made), (comm, a, made))
CREATES(MPI_Comm_split, true, (MPI_Comm comm, int a, int b, MPI_Comm *made), (comm, a, b, made))
CREATES(MPI_Comm_split_type, true, (MPI_Comm comm, int a, int b, MPI_Info c, MPI_Comm *made), (comm, a, b, c, made))
CREATES(MPI_Cart_create, false, (MPI_Comm comm, int a, const int b[], const int c[], int d, MPI_Comm *made), (comm, a, b, c, d, made))
CREATES(MPI_Cart_sub, false, (MPI_Comm comm, const int a[], MPI_Comm *made), (comm, a, made))
CREATES(MPI_Graph_create, false, (MPI_Comm comm, int a, const int b[], const int c[], int d, MPI_Comm *made), (comm, a, b, c, d, made))
CREATES(MPI_Dist_graph_create, true, (MPI_Comm comm, int a, const int b[], const int c[], const int d[], const int e[], MPI_Info f, int g, MPI_Comm *made),
    (comm, a, b, c, d, e, f, g, made))
CREATES(MPI_Dist_graph_create_adjacent, false, (MPI_Comm comm, int a, const int b[], const int c[], int d, const int e[], const int f[], MPI_Info g, int h, MPI_Comm *made),
    (comm, a, b, c, d, e, f, g, h, made))
/* clang-format on */

/* Only the group's members make this call, so they agree on the communicator's origin among
 * themselves. */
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
    comm_adopt(*made, origin, false);
    call_end();
    return result;
}
