#include "recorder/mpi/operation.h"

#include "base/memory.h"
#include "recorder/mpi/values.h"
#include "recorder/process/pauses.h"

#include <search.h>

static void *tracked;
uint32_t operations_started;

operation operation_send(comm_info *comm, const void *buffer, MPI_Count count, MPI_Datatype type,
                         int to, int tag, bool synchronous)
{
    tape_row row = {TAPE_SEND, .comm = comm->id, .peer = comm_peer(comm, to), .tag = tag};
    return (operation){.row = to == MPI_PROC_NULL ? (tape_row){0} : row,
                       .comm = comm,
                       .synchronous = synchronous,
                       .buffer = buffer,
                       .count = count,
                       .type = type};
}

operation operation_receive(comm_info *comm, int from, int tag)
{
    tape_row row = {TAPE_POST, .comm = comm->id, .peer = comm_peer(comm, from),
                    .tag = tag == MPI_ANY_TAG ? TAPE_ANY : tag};
    return (operation){.row = from == MPI_PROC_NULL ? (tape_row){0} : row, .comm = comm};
}

operation operation_collective(comm_info *comm, const char *name, tape_flow flow, int root)
{
    tape_row row = {comm->size > 1 ? TAPE_JOIN : TAPE_NONE, .comm = comm->id,
                    .peer = comm_peer(comm, root), .tag = (int32_t)flow,
                    .number = comm->collectives++};
    return (operation){.row = row, .comm = comm, .name = name};
}

void operation_start(operation *op)
{
    tape_values values;
    op->active = true;
    op->arrived = false;
    if (op->row.kind == TAPE_SEND || op->row.kind == TAPE_POST)
        op->row.number = operations_started++;
    if (op->row.kind == TAPE_SEND)
        call_record_traffic(op->row, &values,
                            values_take(&values, op->buffer, op->count, op->type));
    else if (op->row.kind == TAPE_POST)
        call_record(op->row, NULL, 0);
    else if (op->row.kind == TAPE_JOIN)
        call_record_traffic(op->row, op->name, strlen(op->name));
}

void operation_complete(operation *op, const MPI_Status *status)
{
    tape_row row = op->row;
    int cancelled = 0;
    if (!op->active)
        return;
    op->active = false;
    if (op->copy)
        comm_adopt(*op->copy, row.comm + row.number, false);
    if (row.kind == TAPE_JOIN) {
        row.kind = TAPE_RETURN;
        call_record_traffic(row, op->name, strlen(op->name));
        self.owes_delay = true;
        return;
    }
    if (row.kind == TAPE_NONE)
        return;
    PMPI_Test_cancelled(status, &cancelled);
    if (cancelled) {
        row.kind = TAPE_CANCEL;
    } else if (row.kind == TAPE_POST) {
        row.kind = TAPE_RECEIVE;
        row.peer = comm_peer(op->comm, status->MPI_SOURCE);
        row.tag = status->MPI_TAG;
        self.owes_delay = true;
    } else if (op->synchronous) {
        row.kind = TAPE_DELIVERED;
    } else {
        return;
    }
    call_record_traffic(row, NULL, 0);
}

void operation_awaited(const operation *op, const char *call, bool blocked)
{
    bool again = call_awaits((awaited){op->row, call, op->name});
    self.blocked = blocked;
    if (!blocked && again)
        self.polled = self.now;
    if (!blocked && op->row.kind != TAPE_SEND)
        pause_note_poll();
}

int operation_wait(operation *op, MPI_Request *request, MPI_Status *status, const char *call)
{
    MPI_Status own = {0};
    int done = 0, result;
    status = status == MPI_STATUS_IGNORE ? &own : status;
    for (; (result = PMPI_Test(request, &done, status)) == MPI_SUCCESS && !done; call_breathe())
        operation_awaited(op, call, true);
    if (done)
        operation_complete(op, status);
    return result;
}

int operation_end_blocking(operation op, int result, MPI_Request *request, MPI_Status *status,
                           const char *call)
{
    if (result == MPI_SUCCESS) {
        operation_start(&op);
        result = operation_wait(&op, request, status, call);
    }
    call_end();
    return result;
}

int operation_end_nonblocking(operation op, int result, const MPI_Request *request)
{
    if (result == MPI_SUCCESS) {
        operation_start(&op);
        operation_track(op, *request);
    }
    call_end();
    return result;
}

int operation_end_persistent(operation op, int result, const MPI_Request *request)
{
    op.persistent = true;
    /* The program may free its datatype long before the request. */
    if (result == MPI_SUCCESS && op.row.kind == TAPE_SEND)
        result = PMPI_Type_dup(op.type, &op.type);
    if (result == MPI_SUCCESS)
        operation_track(op, *request);
    call_end();
    return result;
}

static int by_request(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(MPI_Request));
}

operation *operation_find(MPI_Request request)
{
    operation **found = tfind(&request, &tracked, by_request);
    return found ? *found : NULL;
}

void operation_forget(operation *op)
{
    tdelete(op, &tracked, by_request);
    if (op->persistent && op->row.kind == TAPE_SEND)
        PMPI_Type_free(&op->type);
    comm_release(op->comm);
    free(op);
}

void operation_track(operation op, MPI_Request request)
{
    /* MPI gives one and the same handle to all requests that were complete from the start. */
    operation *earlier = operation_find(request);
    if (earlier && earlier->row.kind == TAPE_JOIN)
        operation_complete(earlier, NULL);
    if (earlier)
        operation_forget(earlier);
    operation *kept = lmx_allocate(1, sizeof *kept);
    *kept = op;
    kept->request = request;
    kept->comm = op.comm ? comm_retain(op.comm) : NULL;
    if (!tsearch(kept, &tracked, by_request))
        lmx_on_out_of_memory();
}
