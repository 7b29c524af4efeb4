#include "mpi/lock/free.h"

#include "mpi/engine/collective.h"
#include "mpi/engine/comm.h"
#include "mpi/engine/helper.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/agree.h"
#include "mpi/lock/blocked.h"
#include "mpi/lock/deferred.h"
#include "mpi/lock/observer.h"

bool lmx_lock_agree(lmx_call *call, lmx_lock *lock, const char *action, bool *any)
{
    lmx_error terms;
    lmx_error_set(&terms, "%s the communicator's lock number %d", action,
                  (int)(lock->id % LMX_LOCK_IDS_A_COMM) + 1);
    if (lock->spec.name[0])
        lmx_error_append(&terms, " (%s)", lock->spec.name);
    return lmx_agree(call, lock->port.comm, terms.text, any);
}

void lmx_lock_destroy(lmx_lock *lock)
{
    lmx_comm *comm = lock->port.comm;
    lmx_handle_free(lock->handle);
    if (lock->spec.progress == LMX_PROGRESS_THREAD)
        lmx_helper_release();
    LMX_TELL_OBSERVERS(freed, (lock));
    lmx_lock_close(lock);
    free(lock);
    lmx_comm_close_if_unused(comm);
}

static bool is_unused(lmx_call *call, const lmx_lock *lock)
{
    if (lock->holding)
        return lmx_call_fail(call, LMX_ERR_HELD, "this rank still holds %s; release it first",
                             lock->label);
    bool wanted = lock->queue.count > (lmx_lock_place(lock) >= 0);
    for (int i = 0; i < LMX_MOST_RIDERS; i++)
        wanted |= lock->riders[i] && lock->riders[i]->table->is_in_use &&
                  lock->riders[i]->table->is_in_use(lock->riders[i]);
    return !wanted ||
           lmx_call_fail(call, LMX_ERR_HELD,
                         "another thread of this rank wants %s; let it finish first", lock->label);
}

/* A request of the freeing thread must not keep the lock from ranks that have yet to finish. So it
 * is given up now, and made again if the ranks turn out to disagree. */
static bool agree_to_free(lmx_call *call, lmx_lock *lock, bool *any_waits)
{
    lmx_request pending = lock->queue.count ? lock->queue.at[0].request : (lmx_request){0};
    lmx_blocked blocked;
    lmx_lock_let_go(lock);
    lock->closing = true;
    *any_waits = lock->backend->phase != LMX_IDLE;
    lmx_blocked_begin(&blocked, LMX_FREEING, lock->port.comm);
    lock->closing = lmx_lock_agree(call, lock, "frees", any_waits);
    lmx_blocked_end(&blocked);
    if (!lock->closing && pending.units)
        lmx_lock_request(call, lock, pending);
    return lock->closing;
}

/* Requests that could not be cancelled still get their turn, so that the trace shows them served.
 */
static void serve_last_requests(lmx_lock *lock)
{
    lmx_waiter waiter = {LMX_NEVER, lock->port.comm, LMX_FOR_LOCK, &lock->port};
    while (lock->backend->phase != LMX_IDLE && lmx_wait_turn(&waiter))
        continue;
    lmx_wait_end(&waiter);
    lmx_comm_barrier(lock->port.comm);
}

bool lmx_lock_free(lmx_call *call, void *object)
{
    lmx_lock *lock = object;
    lmx_comm *comm = lock->port.comm;
    bool any_waits;
    if (!lmx_call_may_use(call, lock) || !is_unused(call, lock) ||
        !agree_to_free(call, lock, &any_waits))
        return false;
    if (any_waits)
        serve_last_requests(lock);
    /* Once the handlers stop nothing more is sent, so a sum of zero means that all has arrived. */
    lock->port.stopped = true;
    while (lmx_sum(comm, lock->port.unreceived) != 0 && !comm->failure)
        lmx_engine_drain();
    if (!lmx_call_comm_works(call, comm))
        return false;
    call->comm = NULL;
    lmx_lock_destroy(lock);
    return true;
}

int lmx_free_handle(const char *name, void *address, const lmx_handle_kind *kind)
{
    lmx_call call = lmx_call_begin_collective(name);
    void *handle, *object = NULL;
    if (lmx_call_has_pointer(&call, address, kind->name)) {
        memcpy(&handle, address, sizeof handle);
        object = lmx_call_object(&call, handle, kind);
    }
    if (object && kind->free(&call, object))
        memset(address, 0, sizeof handle);
    return lmx_call_end(&call);
}
