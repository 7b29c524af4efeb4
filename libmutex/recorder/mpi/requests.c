/* The calls that start, test, wait for, cancel and free requests. */
#include "base/memory.h"
#include "recorder/mpi/operation.h"

/* A call on several requests. MPI clears the handles of those that it completes. */
typedef struct {
    const char *name;
    bool blocks;
    int count;
    MPI_Request *requests, *before;
    MPI_Status *statuses; /* the program's, or else our own */
    bool own_statuses, all_or_none;
} batch;

static batch open_batch(const char *name, bool blocks, int count, MPI_Request *requests,
                        MPI_Status *statuses, bool ignored)
{
    size_t length = count > 0 ? (size_t)count : 0;
    batch b = {name,
               blocks,
               count,
               requests,
               lmx_allocate(length, sizeof(MPI_Request)),
               ignored ? lmx_allocate(length, sizeof(MPI_Status)) : statuses,
               ignored};
    for (size_t i = 0; i < length; i++)
        b.before[i] = requests[i];
    return b;
}

static int close_batch(batch *b, int result)
{
    free(b->before);
    if (b->own_statuses)
        free(b->statuses);
    call_end();
    return result;
}

static void completed(batch *b, int index, const MPI_Status *status)
{
    operation *op = operation_find(b->before[index]);
    b->before[index] = MPI_REQUEST_NULL;
    if (!op)
        return;
    if (op->comm)
        note_caller();
    operation_complete(op, status);
    if (!op->persistent)
        operation_forget(op);
}

/* MPI_Testall completes all or none, and so hides that some are done. */
static bool is_done_unseen(operation *op)
{
    MPI_Status status = {0};
    int done = op->arrived;
    if (!done)
        PMPI_Request_get_status(op->request, &done, &status);
    if (done && !op->arrived && op->row.kind == TAPE_POST && status.MPI_SOURCE >= 0)
        call_record((tape_row){TAPE_ARRIVED, .peer = comm_peer(op->comm, status.MPI_SOURCE),
                               .tag = status.MPI_TAG, .number = op->row.number},
                    NULL, 0);
    if (done && !op->arrived)
        self.wait_count = 0;
    return op->arrived = done;
}

/* Call this after a test that has not completed enough requests. Returns whether to test again. */
static bool goes_on(batch *b)
{
    for (int i = 0; i < b->count; i++) {
        operation *op = operation_find(b->before[i]);
        if (op && op->active && op->row.kind && !(b->all_or_none && is_done_unseen(op)))
            operation_awaited(op, b->name, b->blocks);
    }
    if (b->blocks)
        call_breathe();
    return b->blocks;
}

static int one(const char *name, bool blocks, MPI_Request *request, int *done, MPI_Status *status)
{
    MPI_Request before = *request;
    MPI_Status own = {0};
    batch b = {name, blocks, 1, request, &before, status == MPI_STATUS_IGNORE ? &own : status};
    int result;
    *done = 0;
    while ((result = PMPI_Test(request, done, b.statuses)) == MPI_SUCCESS && !*done && goes_on(&b))
        continue;
    if (*done)
        completed(&b, 0, b.statuses);
    call_end();
    return result;
}

static int any(batch b, int *index, int *done)
{
    int result;
    *done = 0;
    while ((result = PMPI_Testany(b.count, b.requests, index, done, b.statuses)) == MPI_SUCCESS &&
           !*done && goes_on(&b))
        continue;
    if (*done && *index != MPI_UNDEFINED)
        completed(&b, *index, b.statuses);
    return close_batch(&b, result);
}

static int some(batch b, int *count, int *indices)
{
    int result;
    *count = 0;
    while ((result = PMPI_Testsome(b.count, b.requests, count, indices, b.statuses)) ==
               MPI_SUCCESS &&
           !*count && goes_on(&b))
        continue;
    for (int i = 0; *count != MPI_UNDEFINED && i < *count; i++)
        completed(&b, indices[i], &b.statuses[i]);
    return close_batch(&b, result);
}

EXPORTED int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    return request && mpi_call_begin() ? one(__func__, true, request, &(int){0}, status)
                                       : PMPI_Wait(request, status);
}

EXPORTED int MPI_Test(MPI_Request *request, int *done, MPI_Status *status)
{
    return request && mpi_call_begin() ? one(__func__, false, request, done, status)
                                       : PMPI_Test(request, done, status);
}

EXPORTED int MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    return mpi_call_begin() ? any(open_batch(__func__, true, count, requests, status,
                                             status == MPI_STATUS_IGNORE),
                                  index, &(int){0})
                            : PMPI_Waitany(count, requests, index, status);
}

EXPORTED int MPI_Testany(int count, MPI_Request requests[], int *index, int *done,
                         MPI_Status *status)
{
    return mpi_call_begin() ? any(open_batch(__func__, false, count, requests, status,
                                             status == MPI_STATUS_IGNORE),
                                  index, done)
                            : PMPI_Testany(count, requests, index, done, status);
}

EXPORTED int MPI_Waitsome(int count, MPI_Request requests[], int *done, int indices[],
                          MPI_Status statuses[])
{
    return mpi_call_begin() ? some(open_batch(__func__, true, count, requests, statuses,
                                              statuses == MPI_STATUSES_IGNORE),
                                   done, indices)
                            : PMPI_Waitsome(count, requests, done, indices, statuses);
}

EXPORTED int MPI_Testsome(int count, MPI_Request requests[], int *done, int indices[],
                          MPI_Status statuses[])
{
    return mpi_call_begin() ? some(open_batch(__func__, false, count, requests, statuses,
                                              statuses == MPI_STATUSES_IGNORE),
                                   done, indices)
                            : PMPI_Testsome(count, requests, done, indices, statuses);
}

EXPORTED int MPI_Testall(int count, MPI_Request requests[], int *done, MPI_Status statuses[])
{
    if (!mpi_call_begin())
        return PMPI_Testall(count, requests, done, statuses);
    batch b =
        open_batch(__func__, false, count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
    b.all_or_none = true;
    *done = 0;
    int result = PMPI_Testall(count, requests, done, b.statuses);
    for (int i = 0; *done && i < count; i++)
        completed(&b, i, &b.statuses[i]);
    if (!*done)
        goes_on(&b);
    return close_batch(&b, result);
}

/* One by one, so that after a hang the tape says which of them had completed. */
EXPORTED int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    if (count < 0 || !mpi_call_begin())
        return PMPI_Waitall(count, requests, statuses);
    batch b =
        open_batch(__func__, true, count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
    int *done = lmx_allocate((size_t)count, sizeof *done), left = count, result = MPI_SUCCESS;
    do {
        for (int i = 0; i < count; i++) {
            if (done[i])
                continue;
            int failure = PMPI_Test(&requests[i], &done[i], &b.statuses[i]);
            if (done[i])
                completed(&b, i, &b.statuses[i]);
            b.statuses[i].MPI_ERROR = failure;
            result = failure ? MPI_ERR_IN_STATUS : result;
            left -= done[i] = done[i] || failure;
        }
    } while (left && goes_on(&b));
    free(done);
    return close_batch(&b, result);
}

EXPORTED int MPI_Request_get_status(MPI_Request request, int *done, MPI_Status *status)
{
    if (!mpi_call_begin())
        return PMPI_Request_get_status(request, done, status);
    MPI_Status own = {0};
    status = status == MPI_STATUS_IGNORE ? &own : status;
    int result = PMPI_Request_get_status(request, done, status);
    operation *op = result == MPI_SUCCESS ? operation_find(request) : NULL;
    if (op && *done)
        operation_complete(op, status);
    else if (op && op->row.kind)
        operation_awaited(op, __func__, false);
    call_end();
    return result;
}

EXPORTED int MPI_Start(MPI_Request *request)
{
    if (!request || !mpi_call_begin())
        return PMPI_Start(request);
    operation *op = operation_find(*request);
    if (op && op->row.kind == TAPE_SEND && call_longest_delay()) {
        call_end();
        call_shake();
        call_begin();
    }
    MPI_Request before = *request;
    int result = PMPI_Start(request);
    if (result == MPI_SUCCESS && !op)
        note_unmodelled("a persistent collective or partitioned call");
    if (result == MPI_SUCCESS && op)
        operation_start(op);
    /* Open MPI swaps a request for a new one while a buffered send is still on its way. */
    if (op && *request != before) {
        operation_track(*op, *request);
        op->persistent = false;
        operation_forget(op);
    }
    call_end();
    return result;
}

EXPORTED int MPI_Startall(int count, MPI_Request requests[])
{
    int result = count < 0 ? PMPI_Startall(count, requests) : MPI_SUCCESS;
    for (int i = 0; i < count && result == MPI_SUCCESS; i++)
        result = MPI_Start(&requests[i]);
    return result;
}

EXPORTED int MPI_Cancel(MPI_Request *request)
{
    if (!request || !mpi_call_begin())
        return PMPI_Cancel(request);
    const operation *op = operation_find(*request);
    /* Record the attempt, since the program may never ask whether the cancel has worked. */
    if (op && op->active && op->row.kind == TAPE_POST)
        call_record((tape_row){TAPE_CANCEL, .number = op->row.number}, NULL, 0);
    int result = PMPI_Cancel(request);
    call_end();
    return result;
}

EXPORTED int MPI_Request_free(MPI_Request *request)
{
    if (!request || !mpi_call_begin())
        return PMPI_Request_free(request);
    operation *op = operation_find(*request);
    if (op)
        operation_forget(op);
    int result = PMPI_Request_free(request);
    call_end();
    return result;
}
