/* The calls that take a count. MPI 4 has each a second time, with large counts and "_c" after its
 * name, and mpi4py calls those. So the two lists are read twice. */
#include "base/memory.h"
#include "recorder/mpi/collective.h"
#include "recorder/mpi/probes.h"
#include "recorder/mpi/unmodelled.h"
#include "recorder/mpi/values.h"

#define SPREAD(...) __VA_ARGS__

/* libmutex's own persistent requests are tracked too, so that MPI_Start knows them. */
static int end_unrecorded(int result, const MPI_Request *request)
{
    return mpi_call_begin() ? operation_end_persistent((operation){0}, result, request) : result;
}

static bool send_begin(MPI_Comm comm, comm_info **info)
{
    if (!comm_call_begin(comm, info))
        return false;
    if (call_longest_delay()) {
        call_end();
        call_shake();
        call_begin();
    }
    return true;
}

/* Finishes a call that both sends and receives. Both have started, unless `result` is an error. */
static int end_exchange(operation in, operation out, int result, MPI_Request requests[2],
                        MPI_Status *status, const char *call)
{
    if (result == MPI_SUCCESS) {
        operation_start(&in);
        if (!out.active)
            operation_start(&out);
        result = operation_wait(&in, &requests[0], status, call);
        int sent = operation_wait(&out, &requests[1], MPI_STATUS_IGNORE, call);
        result = result == MPI_SUCCESS ? sent : result;
    }
    /* MPICH gives another status for a request than for a blocking call. */
    if (result == MPI_SUCCESS && !in.row.kind)
        result = PMPI_Recv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, status);
    call_end();
    return result;
}

#define WRAPPER(name) MPI_##name
#define REAL(name) PMPI_##name
#define COUNT int
#define OFFSET int
#include "recorder/mpi/counted_collectives.h"
#include "recorder/mpi/counted_messages.h"

#if MPI_VERSION >= 4
#undef WRAPPER
#undef REAL
#undef COUNT
#undef OFFSET
#define WRAPPER(name) MPI_##name##_c
#define REAL(name) PMPI_##name##_c
#define COUNT MPI_Count
#define OFFSET MPI_Aint
#include "recorder/mpi/counted_collectives.h"
#include "recorder/mpi/counted_messages.h"
#endif
