/* Sends and receives, for counted.c. It has no include guard. */

#define SEND_PARAMETERS                                                                            \
    const void *buffer, COUNT count, MPI_Datatype type, int to, int tag, MPI_Comm comm
#define SEND_ARGUMENTS buffer, count, type, to, tag, comm
#define SENT(synchronous) operation_send(info, buffer, count, type, to, tag, synchronous)

#define SEND_MODE(blocking, immediate, synchronous)                                                \
    EXPORTED int WRAPPER(blocking)(SEND_PARAMETERS)                                                \
    {                                                                                              \
        comm_info *info;                                                                           \
        MPI_Request request;                                                                       \
        if (!send_begin(comm, &info))                                                              \
            return REAL(blocking)(SEND_ARGUMENTS);                                                 \
        return operation_end_blocking(SENT(synchronous),                                           \
                                      REAL(immediate)(SEND_ARGUMENTS, &request), &request,         \
                                      MPI_STATUS_IGNORE, "MPI_" #blocking);                        \
    }                                                                                              \
    EXPORTED int WRAPPER(immediate)(SEND_PARAMETERS, MPI_Request * request)                        \
    {                                                                                              \
        comm_info *info;                                                                           \
        bool recorded = send_begin(comm, &info);                                                   \
        int result = REAL(immediate)(SEND_ARGUMENTS, request);                                     \
        return recorded ? operation_end_nonblocking(SENT(synchronous), result, request) : result;  \
    }                                                                                              \
    EXPORTED int WRAPPER(blocking##_init)(SEND_PARAMETERS, MPI_Request * request)                  \
    {                                                                                              \
        comm_info *info;                                                                           \
        bool recorded = comm_call_begin(comm, &info);                                              \
        int result = REAL(blocking##_init)(SEND_ARGUMENTS, request);                               \
        return recorded ? operation_end_persistent(SENT(synchronous), result, request)             \
                        : end_unrecorded(result, request);                                         \
    }

SEND_MODE(Send, Isend, false)
SEND_MODE(Bsend, Ibsend, false)
SEND_MODE(Rsend, Irsend, false)
SEND_MODE(Ssend, Issend, true)

EXPORTED int WRAPPER(Recv)(void *buffer, COUNT count, MPI_Datatype type, int from, int tag,
                           MPI_Comm comm, MPI_Status *status)
{
    comm_info *info;
    MPI_Request request;
    if (from == MPI_PROC_NULL || !comm_call_begin(comm, &info))
        return REAL(Recv)(buffer, count, type, from, tag, comm, status);
    int result = REAL(Irecv)(buffer, count, type, from, tag, comm, &request);
    return operation_end_blocking(operation_receive(info, from, tag), result, &request, status,
                                  "MPI_Recv");
}

EXPORTED int WRAPPER(Irecv)(void *buffer, COUNT count, MPI_Datatype type, int from, int tag,
                            MPI_Comm comm, MPI_Request *request)
{
    comm_info *info;
    bool recorded = comm_call_begin(comm, &info);
    int result = REAL(Irecv)(buffer, count, type, from, tag, comm, request);
    return recorded ? operation_end_nonblocking(operation_receive(info, from, tag), result, request)
                    : result;
}

EXPORTED int WRAPPER(Recv_init)(void *buffer, COUNT count, MPI_Datatype type, int from, int tag,
                                MPI_Comm comm, MPI_Request *request)
{
    comm_info *info;
    bool recorded = comm_call_begin(comm, &info);
    int result = REAL(Recv_init)(buffer, count, type, from, tag, comm, request);
    return recorded ? operation_end_persistent(operation_receive(info, from, tag), result, request)
                    : end_unrecorded(result, request);
}

EXPORTED int WRAPPER(Mrecv)(void *buffer, COUNT count, MPI_Datatype type, MPI_Message *message,
                            MPI_Status *status)
{
    operation op;
    MPI_Request request;
    if (!probed_call_begin(message, &op))
        return REAL(Mrecv)(buffer, count, type, message, status);
    int result = REAL(Imrecv)(buffer, count, type, message, &request);
    if (result == MPI_SUCCESS)
        result = operation_wait(&op, &request, status, "MPI_Mrecv");
    comm_release(op.comm);
    call_end();
    return result;
}

EXPORTED int WRAPPER(Imrecv)(void *buffer, COUNT count, MPI_Datatype type, MPI_Message *message,
                             MPI_Request *request)
{
    operation op;
    if (!probed_call_begin(message, &op))
        return REAL(Imrecv)(buffer, count, type, message, request);
    int result = REAL(Imrecv)(buffer, count, type, message, request);
    if (result == MPI_SUCCESS)
        operation_track(op, *request);
    comm_release(op.comm);
    call_end();
    return result;
}

EXPORTED int WRAPPER(Sendrecv)(const void *buffer, COUNT count, MPI_Datatype type, int to, int tag,
                               void *in, COUNT room, MPI_Datatype in_type, int from, int in_tag,
                               MPI_Comm comm, MPI_Status *status)
{
    comm_info *info;
    MPI_Request requests[2];
    if (!send_begin(comm, &info))
        return REAL(Sendrecv)(buffer, count, type, to, tag, in, room, in_type, from, in_tag, comm,
                              status);
    int result = REAL(Irecv)(in, room, in_type, from, in_tag, comm, &requests[0]);
    if (result == MPI_SUCCESS)
        result = REAL(Isend)(SEND_ARGUMENTS, &requests[1]);
    return end_exchange(operation_receive(info, from, in_tag), SENT(false), result, requests,
                        status, "MPI_Sendrecv");
}

/* The send goes from a packed copy, and is recorded before the receive can change the buffer. */
EXPORTED int WRAPPER(Sendrecv_replace)(void *buffer, COUNT count, MPI_Datatype type, int to,
                                       int tag, int from, int in_tag, MPI_Comm comm,
                                       MPI_Status *status)
{
    comm_info *info;
    MPI_Request requests[2];
    COUNT room = 0, bytes = 0;
    if (!send_begin(comm, &info))
        return REAL(Sendrecv_replace)(buffer, count, type, to, tag, from, in_tag, comm, status);
    int result = REAL(Pack_size)(count, type, comm, &room);
    void *copy = lmx_allocate((size_t)room, 1);
    operation out = SENT(false);
    packable from_here = values_packable(buffer, count, type);
    if (result == MPI_SUCCESS &&
        (result = REAL(Pack)(from_here.buffer, (COUNT)from_here.count, from_here.type, copy, room,
                             &bytes, comm)) == MPI_SUCCESS &&
        (result = REAL(Isend)(copy, bytes, MPI_PACKED, to, tag, comm, &requests[1])) ==
            MPI_SUCCESS) {
        operation_start(&out);
        result = REAL(Irecv)(buffer, count, type, from, in_tag, comm, &requests[0]);
    }
    result = end_exchange(operation_receive(info, from, in_tag), out, result, requests, status,
                          "MPI_Sendrecv_replace");
    values_release(&from_here);
    free(copy);
    return result;
}

#if MPI_VERSION >= 4
/* clang-format off */
UNMODELLED(WRAPPER(Isendrecv), REAL(Isendrecv), "MPI_Isendrecv",
    (const void *a, COUNT b, MPI_Datatype c, int d, int e, void *f, COUNT g, MPI_Datatype h, int i, int j, MPI_Comm k, MPI_Request *l),
    (a, b, c, d, e, f, g, h, i, j, k, l))
UNMODELLED(WRAPPER(Isendrecv_replace), REAL(Isendrecv_replace), "MPI_Isendrecv_replace",
    (void *a, COUNT b, MPI_Datatype c, int d, int e, int f, int g, MPI_Comm h, MPI_Request *i), (a, b, c, d, e, f, g, h, i))
/* clang-format on */
#endif
