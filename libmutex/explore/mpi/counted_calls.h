/* For counted.c. It has no include guard. */

/* clang-format off */
#define TO const void *buffer, COUNT count, MPI_Datatype type, int to, int tag, MPI_Comm comm
#define FROM void *buffer, COUNT count, MPI_Datatype type, int from, int tag, MPI_Comm comm
#define DATA ((typed_data){buffer, count, type})

#define SEND_MODE(blocking, immediate, mode) \
    COUNTED(blocking, TO) { return message_send(mode, false, DATA, to, tag, comm, NULL); } \
    COUNTED(immediate, TO, MPI_Request *handle) { return message_send(mode, false, DATA, to, tag, comm, handle); } \
    COUNTED(blocking##_init, TO, MPI_Request *handle) { return message_send(mode, true, DATA, to, tag, comm, handle); }

SEND_MODE(Send, Isend, STANDARD)
SEND_MODE(Rsend, Irsend, STANDARD)
SEND_MODE(Bsend, Ibsend, BUFFERED)
SEND_MODE(Ssend, Issend, SYNCHRONOUS)

COUNTED(Recv, FROM, MPI_Status *status) { return message_receive(false, DATA, from, tag, comm, NULL, status); }
COUNTED(Irecv, FROM, MPI_Request *handle) { return message_receive(false, DATA, from, tag, comm, handle, MPI_STATUS_IGNORE); }
COUNTED(Recv_init, FROM, MPI_Request *handle) { return message_receive(true, DATA, from, tag, comm, handle, MPI_STATUS_IGNORE); }
COUNTED(Mrecv, void *buffer, COUNT count, MPI_Datatype type, MPI_Message *matched, MPI_Status *status)
    { return message_receive_matched(DATA, matched, NULL, status); }
COUNTED(Imrecv, void *buffer, COUNT count, MPI_Datatype type, MPI_Message *matched, MPI_Request *handle)
    { return message_receive_matched(DATA, matched, handle, MPI_STATUS_IGNORE); }
COUNTED(Sendrecv, const void *buffer, COUNT count, MPI_Datatype type, int to, int tag, void *in, COUNT room, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status *status)
    { return message_exchange(DATA, to, tag, (typed_data){in, room, in_type}, from, in_tag, comm, status); }
COUNTED(Sendrecv_replace, void *buffer, COUNT count, MPI_Datatype type, int to, int tag, int from, int in_tag, MPI_Comm comm, MPI_Status *status)
    { return message_exchange(DATA, to, tag, DATA, from, in_tag, comm, status); }

COUNTED(Buffer_attach, void *buffer, COUNT count) { return attached_buffer = (typed_data){buffer, count}, MPI_SUCCESS; }
COUNTED(Buffer_detach, void *address, COUNT *count)
{
    *(const void **)address = attached_buffer.buffer;
    *count = (COUNT)attached_buffer.count;
    return attached_buffer = (typed_data){0}, MPI_SUCCESS;
}

#define COLLECTIVE(blocking, immediate, parameters, ...) \
    COUNTED(blocking, SPREAD parameters, MPI_Comm comm) \
        { return collective_run((collective){"MPI_" #blocking, __VA_ARGS__}, comm, NULL); } \
    COUNTED(immediate, SPREAD parameters, MPI_Comm comm, MPI_Request *handle) \
        { return collective_run((collective){"MPI_" #immediate, __VA_ARGS__}, comm, handle); }

#define OUT const void *out, COUNT out_count, MPI_Datatype out_type
#define OUT_V const void *out, const COUNT out_count[], const OFFSET out_at[], MPI_Datatype out_type
#define OUT_W const void *out, const COUNT out_count[], const OFFSET out_at[], const MPI_Datatype out_type[]
#define IN void *in, COUNT in_count, MPI_Datatype in_type
#define IN_V void *in, const COUNT in_count[], const OFFSET in_at[], MPI_Datatype in_type
#define IN_W void *in, const COUNT in_count[], const OFFSET in_at[], const MPI_Datatype in_type[]
#define REDUCED const void *out, void *in, COUNT count, MPI_Datatype type, MPI_Op op

#define IS_WIDE (sizeof(COUNT) > sizeof(int))
#define ONE(side) {{side, side##_count, side##_type}}
#define ROW(side) {{side, side##_count, side##_type}, true}
#define ROW_V(side) {{side, 0, side##_type}, true, side##_count, side##_at, NULL, IS_WIDE}
#define ROW_W(side) {{side}, true, side##_count, side##_at, side##_type, IS_WIDE}
#define FOLDED(is_row) {{out, count, type}, is_row}, {{in, count, type}}, .reduces = true, .op = op

COLLECTIVE(Bcast, Ibcast, (IN, int root), TAPE_FROM_ROOT, root, ONE(in), {{root == communicator_of(comm)->rank ? MPI_IN_PLACE : in, in_count, in_type}})
COLLECTIVE(Scatter, Iscatter, (OUT, IN, int root), TAPE_FROM_ROOT, root, ROW(out), ONE(in))
COLLECTIVE(Scatterv, Iscatterv, (OUT_V, IN, int root), TAPE_FROM_ROOT, root, ROW_V(out), ONE(in))
COLLECTIVE(Gather, Igather, (OUT, IN, int root), TAPE_TO_ROOT, root, ONE(out), ROW(in))
COLLECTIVE(Gatherv, Igatherv, (OUT, IN_V, int root), TAPE_TO_ROOT, root, ONE(out), ROW_V(in))
COLLECTIVE(Allgather, Iallgather, (OUT, IN), TAPE_ALL_TO_ALL, 0, ONE(out), ROW(in))
COLLECTIVE(Allgatherv, Iallgatherv, (OUT, IN_V), TAPE_ALL_TO_ALL, 0, ONE(out), ROW_V(in))
COLLECTIVE(Alltoall, Ialltoall, (OUT, IN), TAPE_ALL_TO_ALL, 0, ROW(out), ROW(in))
COLLECTIVE(Alltoallv, Ialltoallv, (OUT_V, IN_V), TAPE_ALL_TO_ALL, 0, ROW_V(out), ROW_V(in))
COLLECTIVE(Alltoallw, Ialltoallw, (OUT_W, IN_W), TAPE_ALL_TO_ALL, 0, ROW_W(out), ROW_W(in))
COLLECTIVE(Reduce, Ireduce, (REDUCED, int root), TAPE_TO_ROOT, root, FOLDED(false))
COLLECTIVE(Allreduce, Iallreduce, (REDUCED), TAPE_ALL_TO_ALL, 0, FOLDED(false))
COLLECTIVE(Scan, Iscan, (REDUCED), TAPE_UPWARDS, 0, FOLDED(false))
COLLECTIVE(Exscan, Iexscan, (REDUCED), UPWARDS_ONLY, 0, FOLDED(false))
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, (REDUCED), TAPE_ALL_TO_ALL, 0, FOLDED(true))
COLLECTIVE(Reduce_scatter, Ireduce_scatter, (const void *out, void *in, const COUNT counts[], MPI_Datatype type, MPI_Op op), TAPE_ALL_TO_ALL, 0,
    {{out, 0, type}, true, counts, .is_wide = IS_WIDE}, {{in, 0, type}, false, counts, .is_wide = IS_WIDE}, .reduces = true, .op = op)
/* clang-format on */
