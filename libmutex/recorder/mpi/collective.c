#include "recorder/mpi/collective.h"

#include "recorder/process/tasks.h"

bool collectives_are_announced;

static bool has_bytes(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0 && type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return size != 0;
}

static void record_sources(const operation *op, const int *sources, size_t count)
{
    tape_row row = op->row;
    row.kind = TAPE_SOURCES;
    if (op->row.kind)
        call_record(row, sources, count * sizeof *sources);
}

void collective_expects(const operation *op, bool receives, MPI_Count count, MPI_Datatype type)
{
    if (receives && !has_bytes(count, type))
        record_sources(op, NULL, 0);
}

void collective_expects_each(const operation *op, const void *counts, size_t count_bytes,
                             const MPI_Datatype *types, MPI_Datatype type)
{
    LMX_ARRAY(int) sources = {0};
    for (int rank = 0; counts && rank < op->comm->size; rank++)
        if (rank != op->comm->rank &&
            has_bytes(count_bytes == sizeof(int) ? ((const int *)counts)[rank]
                                                 : ((const MPI_Count *)counts)[rank],
                      types ? types[rank] : type))
            LMX_PUSH(sources, op->comm->members[rank]);
    if (counts && (int)sources.count < op->comm->size - 1)
        record_sources(op, sources.at, sources.count);
    free(sources.at);
}

/* If MPI allows no threads, a blocking call keeps the rank's other threads out of MPI. But another
 * rank may need their answers before it can join the call. So every rank first announces the call
 * with a barrier, and a rank that has threads waits for that barrier before it blocks. */
static void announce(const operation *op, MPI_Comm comm)
{
    operation barrier = *op;
    MPI_Request *request = &op->comm->announced[op->row.number % MOST_ANNOUNCED];
    operation_wait(&barrier, request, MPI_STATUS_IGNORE, op->name);
    PMPI_Ibarrier(comm, request);
    if (thread_level < MPI_THREAD_MULTIPLE && tasks_are_several())
        operation_wait(&barrier, request, MPI_STATUS_IGNORE, op->name);
}

void collective_enter(operation *op, MPI_Comm comm)
{
    operation not_started = *op; /* so that the barrier's end is not taken for the call's */
    operation_start(op);
    if (collectives_are_announced && op->row.kind)
        announce(&not_started, comm);
    operation_awaited(op, op->name, true);
    call_step_out(thread_level < MPI_THREAD_MULTIPLE);
}

int collective_leave(operation *op, int result)
{
    call_step_in();
    if (result == MPI_SUCCESS)
        operation_complete(op, NULL);
    return result;
}
