/* The public calls that keep a rank answering when it has no helper thread. */
#include "mpi/call.h"
#include "mpi/engine.h"

int lmx_progress(void)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_engine_drain();
    return lmx_call_end(&call);
}

static void complete(lmx_call *call, MPI_Request *request, MPI_Status *status)
{
    int result = lmx_engine_complete(request, status), length;
    char cause[MPI_MAX_ERROR_STRING];
    if (result == MPI_SUCCESS)
        return;
    MPI_Error_string(result, cause, &length);
    lmx_call_fail(call, LMX_ERR_MPI, "the request failed: %s", cause);
    /* MPI itself has returned, so that is what the program asked for. */
    call->comm = MPI_COMM_NULL;
    call->returns_errors = true;
}

int lmx_wait(MPI_Request *request, MPI_Status *status)
{
    lmx_call call = lmx_call_begin(__func__);
    if (lmx_call_has_mpi(&call) && lmx_call_has_pointer(&call, request, "request"))
        complete(&call, request, status ? status : MPI_STATUS_IGNORE);
    return lmx_call_end(&call);
}

int lmx_barrier(MPI_Comm comm)
{
    lmx_call call = lmx_call_begin(__func__);
    MPI_Request request;
    if (!lmx_call_has_mpi(&call))
        return lmx_call_end(&call);
    lmx_team *team = lmx_teams;
    while (team && (comm == MPI_COMM_NULL || team->user_comm != comm))
        team = team->next;
    if (team) {
        call.comm = comm;
        lmx_team_agree(team, &call, "calls lmx_barrier");
    } else if (comm == MPI_COMM_NULL || MPI_Ibarrier(comm, &request) != MPI_SUCCESS)
        lmx_call_fail(&call, LMX_ERR_ARGUMENT, "the communicator is MPI_COMM_NULL or invalid");
    else
        complete(&call, &request, MPI_STATUS_IGNORE);
    return lmx_call_end(&call);
}
