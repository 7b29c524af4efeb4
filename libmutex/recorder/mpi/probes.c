#include "recorder/mpi/probes.h"

#include "base/memory.h"

typedef struct {
    MPI_Message message;
    operation op;
} matched;

static LMX_ARRAY(matched) set_aside;

static void found(const char *name, comm_info *comm, const MPI_Status *status,
                  const MPI_Message *message)
{
    operation op = operation_receive(comm, status->MPI_SOURCE, status->MPI_TAG);
    tape_row row = op.row;
    if (!row.kind)
        return;
    row.kind = TAPE_PROBE;
    row.number = 1;
    /* A program may probe the same message again and again before it takes it. So what the thread
     * waits for is kept until it starts something new. */
    static _Thread_local uint32_t posts_then;
    if (posts_then != operations_started || message)
        self.wait_count = 0;
    posts_then = operations_started;
    bool is_known = false;
    for (int i = 0; i < self.wait_count; i++)
        is_known |= memcmp(&self.waits[i].row, &row, sizeof row) == 0;
    if (!is_known)
        call_record(row, NULL, 0);
    if (call_awaits((awaited){row, name}))
        self.polled = self.now;
    if (!message)
        return;
    operation_start(&op);
    comm_retain(comm);
    LMX_PUSH(set_aside, (matched){*message, op});
}

/* Does any kind of probe. It blocks if `done` is NULL, and takes the message out of MPI's queue if
 * `message` is not NULL. */
static int probe(const char *name, comm_info *info, int from, int tag, MPI_Comm comm, int *done,
                 MPI_Message *message, MPI_Status *status)
{
    MPI_Status own;
    int seen = 0, result;
    status = status == MPI_STATUS_IGNORE ? &own : status;
    for (;; call_breathe()) {
        result = message ? PMPI_Improbe(from, tag, comm, &seen, message, status)
                         : PMPI_Iprobe(from, tag, comm, &seen, status);
        if (result != MPI_SUCCESS || seen)
            break;
        operation op = operation_receive(info, from, tag);
        op.row.kind = TAPE_PROBE;
        operation_awaited(&op, name, !done);
        if (done)
            break;
    }
    if (result == MPI_SUCCESS && seen)
        found(name, info, status, message);
    if (done)
        *done = seen;
    call_end();
    return result;
}

EXPORTED int MPI_Probe(int from, int tag, MPI_Comm comm, MPI_Status *status)
{
    comm_info *info;
    return comm_call_begin(comm, &info) ? probe(__func__, info, from, tag, comm, NULL, NULL, status)
                                        : PMPI_Probe(from, tag, comm, status);
}

EXPORTED int MPI_Iprobe(int from, int tag, MPI_Comm comm, int *done, MPI_Status *status)
{
    comm_info *info;
    return done && comm_call_begin(comm, &info)
               ? probe(__func__, info, from, tag, comm, done, NULL, status)
               : PMPI_Iprobe(from, tag, comm, done, status);
}

EXPORTED int MPI_Mprobe(int from, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    comm_info *info;
    return comm_call_begin(comm, &info)
               ? probe(__func__, info, from, tag, comm, NULL, message, status)
               : PMPI_Mprobe(from, tag, comm, message, status);
}

EXPORTED int MPI_Improbe(int from, int tag, MPI_Comm comm, int *done, MPI_Message *message,
                         MPI_Status *status)
{
    comm_info *info;
    return done && comm_call_begin(comm, &info)
               ? probe(__func__, info, from, tag, comm, done, message, status)
               : PMPI_Improbe(from, tag, comm, done, message, status);
}

bool probed_call_begin(const MPI_Message *message, operation *op)
{
    if (!message || !mpi_call_begin())
        return false;
    for (size_t i = set_aside.count; i-- > 0;) {
        if (set_aside.at[i].message == *message) {
            *op = set_aside.at[i].op;
            set_aside.at[i] = set_aside.at[--set_aside.count];
            call_record((tape_row){TAPE_TAKE, .number = op->row.number}, NULL, 0);
            return true;
        }
    }
    call_end();
    return false;
}
