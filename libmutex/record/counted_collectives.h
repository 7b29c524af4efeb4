/* Collective calls, for counted.c. It has no include guard.
 *
 * A blocking one runs as its non-blocking twin on every rank, so that the rank's other threads can
 * go on calling MPI meanwhile.
 */

#define COLLECTIVE(blocking, immediate, flow, root, parameters, arguments)                         \
    EXPORTED int WRAPPER(blocking)(SPREAD parameters, MPI_Comm comm)                               \
    {                                                                                              \
        comm_info *info;                                                                           \
        MPI_Request request;                                                                       \
        if (!comm_call_begin(comm, &info))                                                         \
            return REAL(blocking)(SPREAD arguments, comm);                                         \
        return operation_end_blocking(operation_collective(info, "MPI_" #blocking, flow, root),    \
                                      REAL(immediate)(SPREAD arguments, comm, &request), &request, \
                                      MPI_STATUS_IGNORE, "MPI_" #blocking);                        \
    }                                                                                              \
    EXPORTED int WRAPPER(immediate)(SPREAD parameters, MPI_Comm comm, MPI_Request * request)       \
    {                                                                                              \
        comm_info *info;                                                                           \
        bool recorded = comm_call_begin(comm, &info);                                              \
        int result = REAL(immediate)(SPREAD arguments, comm, request);                             \
        return recorded ? operation_end_nonblocking(                                               \
                              operation_collective(info, "MPI_" #immediate, flow, root), result,   \
                              request)                                                             \
                        : result;                                                                  \
    }

#define NEIGHBOURLY(name, parameters, arguments)                                                   \
    UNMODELLED(WRAPPER(Neighbor_##name), REAL(Neighbor_##name), "MPI_Neighbor_" #name,             \
               (SPREAD parameters, MPI_Comm comm), (SPREAD arguments, comm))                       \
    UNMODELLED(WRAPPER(Ineighbor_##name), REAL(Ineighbor_##name), "MPI_Ineighbor_" #name,          \
               (SPREAD parameters, MPI_Comm comm, MPI_Request * request),                          \
               (SPREAD arguments, comm, request))

/* clang-format off */
#define OUT const void *out, COUNT out_count, MPI_Datatype out_type
#define OUT_V const void *out, const COUNT out_count[], const OFFSET out_at[], MPI_Datatype out_type
#define OUT_W(offset) const void *out, const COUNT out_count[], const offset out_at[], const MPI_Datatype out_type[]
#define IN void *in, COUNT in_count, MPI_Datatype in_type
#define IN_V void *in, const COUNT in_count[], const OFFSET in_at[], MPI_Datatype in_type
#define IN_W(offset) void *in, const COUNT in_count[], const offset in_at[], const MPI_Datatype in_type[]
#define REDUCED const void *out, void *in, COUNT count, MPI_Datatype type, MPI_Op op
#define PLAIN out, out_count, out_type, in, in_count, in_type
#define TO_V out, out_count, out_type, in, in_count, in_at, in_type
#define V_TO_V out, out_count, out_at, out_type, in, in_count, in_at, in_type

COLLECTIVE(Bcast, Ibcast, CALLS_FROM_ROOT, root, (IN, int root), (in, in_count, in_type, root))
COLLECTIVE(Scatter, Iscatter, CALLS_FROM_ROOT, root, (OUT, IN, int root), (PLAIN, root))
COLLECTIVE(Scatterv, Iscatterv, CALLS_FROM_ROOT, root, (OUT_V, IN, int root), (out, out_count, out_at, out_type, in, in_count, in_type, root))
COLLECTIVE(Gather, Igather, CALLS_TO_ROOT, root, (OUT, IN, int root), (PLAIN, root))
COLLECTIVE(Gatherv, Igatherv, CALLS_TO_ROOT, root, (OUT, IN_V, int root), (TO_V, root))
COLLECTIVE(Reduce, Ireduce, CALLS_TO_ROOT, root, (REDUCED, int root), (out, in, count, type, op, root))
COLLECTIVE(Allgather, Iallgather, CALLS_ALL_TO_ALL, -1, (OUT, IN), (PLAIN))
COLLECTIVE(Allgatherv, Iallgatherv, CALLS_ALL_TO_ALL, -1, (OUT, IN_V), (TO_V))
COLLECTIVE(Alltoall, Ialltoall, CALLS_ALL_TO_ALL, -1, (OUT, IN), (PLAIN))
COLLECTIVE(Alltoallv, Ialltoallv, CALLS_ALL_TO_ALL, -1, (OUT_V, IN_V), (V_TO_V))
COLLECTIVE(Alltoallw, Ialltoallw, CALLS_ALL_TO_ALL, -1, (OUT_W(OFFSET), IN_W(OFFSET)), (V_TO_V))
COLLECTIVE(Allreduce, Iallreduce, CALLS_ALL_TO_ALL, -1, (REDUCED), (out, in, count, type, op))
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, CALLS_ALL_TO_ALL, -1, (REDUCED), (out, in, count, type, op))
COLLECTIVE(Reduce_scatter, Ireduce_scatter, CALLS_ALL_TO_ALL, -1,
    (const void *out, void *in, const COUNT count[], MPI_Datatype type, MPI_Op op), (out, in, count, type, op))
COLLECTIVE(Scan, Iscan, CALLS_UPWARDS, -1, (REDUCED), (out, in, count, type, op))
COLLECTIVE(Exscan, Iexscan, CALLS_UPWARDS, -1, (REDUCED), (out, in, count, type, op))

NEIGHBOURLY(allgather, (OUT, IN), (PLAIN))
NEIGHBOURLY(allgatherv, (OUT, IN_V), (TO_V))
NEIGHBOURLY(alltoall, (OUT, IN), (PLAIN))
NEIGHBOURLY(alltoallv, (OUT_V, IN_V), (V_TO_V))
NEIGHBOURLY(alltoallw, (OUT_W(MPI_Aint), IN_W(MPI_Aint)), (V_TO_V))

UNMODELLED(WRAPPER(Win_create), REAL(Win_create), "MPI_Win_create",
    (void *a, MPI_Aint b, OFFSET c, MPI_Info d, MPI_Comm e, MPI_Win *f), (a, b, c, d, e, f))
UNMODELLED(WRAPPER(Win_allocate), REAL(Win_allocate), "MPI_Win_allocate",
    (MPI_Aint a, OFFSET b, MPI_Info c, MPI_Comm d, void *e, MPI_Win *f), (a, b, c, d, e, f))
UNMODELLED(WRAPPER(Win_allocate_shared), REAL(Win_allocate_shared), "MPI_Win_allocate_shared",
    (MPI_Aint a, OFFSET b, MPI_Info c, MPI_Comm d, void *e, MPI_Win *f), (a, b, c, d, e, f))
/* clang-format on */
