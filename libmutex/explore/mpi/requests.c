#include "explore/mpi/requests.h"

#include "base/memory.h"
#include "explore/system/cancel.h"
#include "explore/world/wakes.h"

static LMX_ARRAY(request *) all; /* with gaps */
static LMX_ARRAY(size_t) gaps, orphans;

static request *request_of(MPI_Request handle)
{
    if (handle == MPI_REQUEST_NULL)
        return NULL;
    if (INDEX_OF(handle) >= all.count || !all.at[INDEX_OF(handle)] ||
        all.at[INDEX_OF(handle)]->is_orphan)
        world_end_with(TAPE_FAILURE,
                       "P%d uses a request that does not exist, or has completed already",
                       me->rank);
    return all.at[INDEX_OF(handle)];
}

static void discard(size_t index)
{
    data_release(&all.at[index]->data);
    free(all.at[index]);
    all.at[index] = NULL;
    LMX_PUSH(gaps, index);
}

static bool has_finished(request *r)
{
    if (r->is_active && !r->has_finished && (r->is_cancelled || r->kind->is_done(r))) {
        r->has_finished = true;
        if (!r->is_cancelled)
            r->kind->finish(r);
    }
    return r->has_finished;
}

/* Completes receives whose requests the program has freed. Their data must be in its buffer by the
 * time that a later message is. */
static void finish_orphans(void)
{
    for (size_t i = orphans.count; i-- > 0;) {
        if (has_finished(all.at[orphans.at[i]])) {
            discard(orphans.at[i]);
            orphans.at[i] = orphans.at[--orphans.count];
        }
    }
}

static int start(request *r)
{
    r->has_finished = r->is_cancelled = false;
    r->status.source = MPI_PROC_NULL;
    r->status.tag = MPI_ANY_TAG;
    r->status.bytes = 0;
    r->failure = MPI_SUCCESS;
    int result = r->kind->start(r);
    r->is_active = result == MPI_SUCCESS;
    return result;
}

void request_give_status(const request *r, MPI_Status *status)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = r ? r->status.source : MPI_ANY_SOURCE;
    status->MPI_TAG = r ? r->status.tag : MPI_ANY_TAG;
    status->MPI_ERROR = r ? status->MPI_ERROR : MPI_SUCCESS;
    PMPI_Status_set_elements_x(status, MPI_BYTE, r ? (MPI_Count)r->status.bytes : 0);
    PMPI_Status_set_cancelled(status, r && r->is_cancelled);
}

void request_await_change(void)
{
    cancellable_wait((waiting){"MPI", .woken_by = BY_MPI});
}

int request_open(request r, MPI_Request *handle, MPI_Status *status)
{
    size_t index = gaps.count ? gaps.at[--gaps.count] : all.count;
    if (index == all.count)
        LMX_PUSH(all, NULL);
    r.data = data_hold(r.data);
    all.at[index] = memcpy(lmx_allocate(1, sizeof r), &r, sizeof r);
    MPI_Request made = HANDLE_OF(MPI_Request, index);
    int result = r.is_persistent ? MPI_SUCCESS : start(all.at[index]);
    if (result != MPI_SUCCESS)
        discard(index);
    else if (handle)
        *handle = made;
    else
        result = PMPI_Wait(&made, status);
    return result;
}

static bool is_active(MPI_Request handle)
{
    return request_of(handle) && request_of(handle)->is_active;
}

static bool is_complete(MPI_Request handle)
{
    return is_active(handle) && has_finished(request_of(handle));
}

/* Gives the status of a request that is complete or not active, and closes it. */
static int close_one(MPI_Request *handle, MPI_Status *status)
{
    request *r = is_active(*handle) ? request_of(*handle) : NULL;
    request_give_status(r, status);
    if (!r)
        return MPI_SUCCESS;
    int failure = r->failure;
    r->is_active = false;
    if (!r->is_persistent) {
        discard(INDEX_OF(*handle));
        *handle = MPI_REQUEST_NULL;
    }
    finish_orphans();
    return failure;
}

static int close_among(MPI_Request *handle, MPI_Status statuses[], int place, int so_far)
{
    MPI_Status *status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[place];
    int failure = close_one(handle, status);
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = failure;
    return failure ? MPI_ERR_IN_STATUS : so_far;
}

MODELLED(Test, MPI_Request *handle, int *done, MPI_Status *status)
{
    *done = !is_active(*handle) || is_complete(*handle);
    return *done ? close_one(handle, status) : MPI_SUCCESS;
}

MODELLED(Wait, MPI_Request *handle, MPI_Status *status)
{
    while (is_active(*handle) && !is_complete(*handle))
        request_await_change();
    return close_one(handle, status);
}

MODELLED(Request_get_status, MPI_Request handle, int *done, MPI_Status *status)
{
    if ((*done = !is_active(handle) || is_complete(handle)))
        request_give_status(is_active(handle) ? request_of(handle) : NULL, status);
    return MPI_SUCCESS;
}

/* As in real MPIs, it takes the first that is complete. The delays decide which are. */
MODELLED(Testany, int count, MPI_Request handles[], int *index, int *done, MPI_Status *status)
{
    *done = true;
    for (*index = 0; *index < count; ++*index) {
        if (is_complete(handles[*index]))
            return *done = true, close_one(&handles[*index], status);
        *done &= !is_active(handles[*index]);
    }
    *index = MPI_UNDEFINED;
    if (*done)
        request_give_status(NULL, status);
    return MPI_SUCCESS;
}

MODELLED(Testsome, int count, MPI_Request handles[], int *found, int indices[],
         MPI_Status statuses[])
{
    int result = MPI_SUCCESS, active = 0;
    *found = 0;
    for (int i = 0; i < count; i++) {
        active += is_active(handles[i]);
        if (is_complete(handles[i])) {
            indices[*found] = i;
            result = close_among(&handles[i], statuses, (*found)++, result);
        }
    }
    *found = active ? *found : MPI_UNDEFINED;
    return result;
}

MODELLED(Testall, int count, MPI_Request handles[], int *done, MPI_Status statuses[])
{
    int result = MPI_SUCCESS;
    *done = true;
    for (int i = 0; i < count; i++)
        *done &= !is_active(handles[i]) || is_complete(handles[i]);
    for (int i = 0; *done && i < count; i++)
        result = close_among(&handles[i], statuses, i, result);
    return result;
}

MODELLED(Waitall, int count, MPI_Request handles[], MPI_Status statuses[])
{
    int done, result;
    while ((result = PMPI_Testall(count, handles, &done, statuses)) == MPI_SUCCESS && !done)
        request_await_change();
    return result;
}

MODELLED(Start, MPI_Request *handle)
{
    request *r = request_of(*handle);
    return r && r->is_persistent && !r->is_active
               ? start(r)
               : mpi_error(MPI_COMM_WORLD, MPI_ERR_REQUEST,
                           "starts a request that is active, or is not persistent");
}

MODELLED(Cancel, MPI_Request *handle)
{
    request *r = request_of(*handle);
    if (!r)
        return mpi_error(MPI_COMM_WORLD, MPI_ERR_REQUEST, "cancels a null request");
    if (r->is_active && !has_finished(r) && r->kind->cancel) {
        r->kind->cancel(r);
        r->is_cancelled = true;
        wake_rank(me->rank, BY_MPI);
    }
    return MPI_SUCCESS;
}

MODELLED(Request_free, MPI_Request *handle)
{
    request *r = request_of(*handle);
    if (!r)
        return mpi_error(MPI_COMM_WORLD, MPI_ERR_REQUEST, "frees a null request");
    if ((r->is_orphan = r->is_active && !has_finished(r)))
        LMX_PUSH(orphans, INDEX_OF(*handle));
    else
        discard(INDEX_OF(*handle));
    *handle = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}
