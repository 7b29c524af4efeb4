/* The public calls that keep a rank answering when it has no helper thread, and the free that does
 * not wait. */
#include "mpi/call/agree.h"
#include "mpi/call/deferred.h"
#include "mpi/engine/comm.h"
#include "mpi/engine/wait.h"

int lmx_progress(void)
{
    lmx_call call = lmx_call_begin(__func__);
    if (lmx_engine.comms && lmx_call_has_thread(&call))
        lmx_engine_drain();
    return lmx_call_end(&call);
}

/* If MPI has returned an error for the program's own request, that is what the program asked for.
 */
static void check_request(lmx_call *call, int result)
{
    call->handled = !lmx_call_check_mpi(call, result, "completing the request");
}

int lmx_wait(MPI_Request *request, MPI_Status *status)
{
    lmx_call call = lmx_call_begin(__func__);
    if (lmx_call_has_mpi(&call) && lmx_call_has_thread(&call) &&
        lmx_call_has_pointer(&call, request, "request"))
        check_request(&call,
                      lmx_wait_for_request(request, status ? status : MPI_STATUS_IGNORE, NULL));
    return lmx_call_end(&call);
}

int lmx_barrier(MPI_Comm comm)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    MPI_Request request;
    if (!lmx_call_has_communicator(&call, comm))
        return lmx_call_end(&call);
    if (lmx_comm_find(comm))
        lmx_agree(&call, lmx_comm_find(comm), "calls lmx_barrier", NULL);
    else if (MPI_Ibarrier(comm, &request) == MPI_SUCCESS)
        check_request(&call, lmx_wait_for_request(&request, MPI_STATUS_IGNORE, NULL));
    else
        call.handled = !lmx_call_fail(&call, LMX_ERR_ARGUMENT, "the communicator is invalid");
    return lmx_call_end(&call);
}

int lmx_free_async(void *handle)
{
    static const lmx_handle_kind any = {"lock or condition"};
    lmx_call call = lmx_call_begin(__func__);
    const lmx_handle_kind *kind = call.code ? NULL : lmx_handle_kind_of((uintptr_t)handle);
    void *object = lmx_call_object(&call, handle, kind ? kind : &any);
    if (object && (!lmx_engine.comms || lmx_call_has_thread(&call))) {
        /* Whatever is wrong with it is found again when it is really freed. */
        lmx_call notice = {__func__, .bails_out = true, .free_time = LMX_FREE_LATER};
        if (kind && kind->let_go)
            kind->let_go(object);
        if (kind && !kind->free(&notice, object))
            lmx_defer_free((uintptr_t)handle);
    }
    return lmx_call_end(&call);
}
