/* Collective calls, for counted.c. It has no include guard. */

/* `expects` says what data comes to this rank, since only that orders it after others. */
#define COLLECTIVE(blocking, immediate, flow, root, expects, parameters, arguments)                \
    EXPORTED int WRAPPER(blocking)(SPREAD parameters, MPI_Comm comm)                               \
    {                                                                                              \
        comm_info *info;                                                                           \
        if (!comm_call_begin(comm, &info))                                                         \
            return REAL(blocking)(SPREAD arguments, comm);                                         \
        operation call = operation_collective(info, "MPI_" #blocking, flow, root);                 \
        (expects);                                                                                 \
        collective_enter(&call, comm);                                                             \
        int result = collective_leave(&call, REAL(blocking)(SPREAD arguments, comm));              \
        call_end();                                                                                \
        return result;                                                                             \
    }                                                                                              \
    EXPORTED int WRAPPER(immediate)(SPREAD parameters, MPI_Comm comm, MPI_Request * request)       \
    {                                                                                              \
        comm_info *info;                                                                           \
        if (!comm_call_begin(comm, &info))                                                         \
            return REAL(immediate)(SPREAD arguments, comm, request);                               \
        operation call = operation_collective(info, "MPI_" #immediate, flow, root);                \
        (expects);                                                                                 \
        return operation_end_nonblocking(call, REAL(immediate)(SPREAD arguments, comm, request),   \
                                         request);                                                 \
    }

#define EXPECTS(receives, count, type) collective_expects(&call, receives, count, type)
#define EXPECTS_EACH(receives, types, type)                                                        \
    collective_expects_each(&call, (receives) ? in_count : NULL, sizeof(COUNT), types, type)
#define AT_ROOT (root == info->rank)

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

COLLECTIVE(Bcast, Ibcast, TAPE_FROM_ROOT, root, EXPECTS(!AT_ROOT, in_count, in_type), (IN, int root), (in, in_count, in_type, root))
COLLECTIVE(Scatter, Iscatter, TAPE_FROM_ROOT, root, EXPECTS(!AT_ROOT, in_count, in_type), (OUT, IN, int root), (PLAIN, root))
COLLECTIVE(Scatterv, Iscatterv, TAPE_FROM_ROOT, root, EXPECTS(!AT_ROOT, in_count, in_type), (OUT_V, IN, int root), (out, out_count, out_at, out_type, in, in_count, in_type, root))
COLLECTIVE(Gather, Igather, TAPE_TO_ROOT, root, EXPECTS(AT_ROOT, in_count, in_type), (OUT, IN, int root), (PLAIN, root))
COLLECTIVE(Gatherv, Igatherv, TAPE_TO_ROOT, root, EXPECTS_EACH(AT_ROOT, NULL, in_type), (OUT, IN_V, int root), (TO_V, root))
COLLECTIVE(Reduce, Ireduce, TAPE_TO_ROOT, root, EXPECTS(AT_ROOT, count, type), (REDUCED, int root), (out, in, count, type, op, root))
COLLECTIVE(Allgather, Iallgather, TAPE_ALL_TO_ALL, -1, EXPECTS(true, in_count, in_type), (OUT, IN), (PLAIN))
COLLECTIVE(Allgatherv, Iallgatherv, TAPE_ALL_TO_ALL, -1, EXPECTS_EACH(true, NULL, in_type), (OUT, IN_V), (TO_V))
COLLECTIVE(Alltoall, Ialltoall, TAPE_ALL_TO_ALL, -1, EXPECTS(true, in_count, in_type), (OUT, IN), (PLAIN))
COLLECTIVE(Alltoallv, Ialltoallv, TAPE_ALL_TO_ALL, -1, EXPECTS_EACH(true, NULL, in_type), (OUT_V, IN_V), (V_TO_V))
COLLECTIVE(Alltoallw, Ialltoallw, TAPE_ALL_TO_ALL, -1, EXPECTS_EACH(true, in_type, MPI_DATATYPE_NULL), (OUT_W(OFFSET), IN_W(OFFSET)), (V_TO_V))
COLLECTIVE(Allreduce, Iallreduce, TAPE_ALL_TO_ALL, -1, EXPECTS(true, count, type), (REDUCED), (out, in, count, type, op))
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, TAPE_ALL_TO_ALL, -1, EXPECTS(true, count, type), (REDUCED), (out, in, count, type, op))
COLLECTIVE(Reduce_scatter, Ireduce_scatter, TAPE_ALL_TO_ALL, -1, EXPECTS(true, count[info->rank], type),
    (const void *out, void *in, const COUNT count[], MPI_Datatype type, MPI_Op op), (out, in, count, type, op))
COLLECTIVE(Scan, Iscan, TAPE_UPWARDS, -1, EXPECTS(true, count, type), (REDUCED), (out, in, count, type, op))
COLLECTIVE(Exscan, Iexscan, TAPE_UPWARDS, -1, EXPECTS(true, count, type), (REDUCED), (out, in, count, type, op))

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
