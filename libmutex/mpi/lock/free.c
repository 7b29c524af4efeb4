#include "mpi/lock/free.h"

#include "base/random.h"
#include "mpi/engine/collective.h"
#include "mpi/engine/comm.h"
#include "mpi/engine/helper.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/agree.h"
#include "mpi/lock/blocked.h"
#include "mpi/lock/deferred.h"
#include "mpi/lock/observer.h"

#include <stdio.h>

bool lmx_lock_agree(lmx_call *call, lmx_lock *lock, const char *action, bool *any)
{
    lmx_error terms;
    lmx_error_set(&terms, "%s the communicator's lock number %lld", action,
                  (long long)lock->number);
    if (lock->spec.name[0])
        lmx_error_append(&terms, " (%s)", lock->spec.name);
    return lmx_agree(call, lock->port.comm, terms.text, any);
}

void lmx_lock_discard(lmx_lock *lock)
{
    lmx_handle_free(lock->handle);
    if (lock->spec.progress == LMX_PROGRESS_THREAD)
        lmx_helper_release();
    LMX_TELL_OBSERVERS(freed, (lock));
    lmx_lock_close(lock);
    free(lock);
}

void lmx_lock_destroy(lmx_lock *lock)
{
    lmx_comm *comm = lock->port.comm;
    lmx_lock_discard(lock);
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
static bool agree_to_free(lmx_call *call, lmx_lock *const *locks, int count, bool *any_waits)
{
    lmx_request *pending = lmx_allocate((size_t)count, sizeof *pending);
    lmx_blocked blocked;
    uint64_t which = 0;
    *any_waits = lmx_comm_survives(locks[0]->port.comm); /* a rank may be recovering */
    for (int i = 0; i < count; i++) {
        pending[i] = locks[i]->queue.count ? locks[i]->queue.at[0].request : (lmx_request){0};
        lmx_lock_let_go(locks[i]);
        locks[i]->closing = true;
        *any_waits |= locks[i]->backend->phase != LMX_IDLE;
        which = lmx_scramble(which + (uint64_t)locks[i]->id);
    }
    char action[96] = "frees";
    if (count > 1)
        snprintf(action, sizeof action, "frees %d locks (checksum %04x), starting with", count,
                 (unsigned)(which & 0xffff));
    lmx_blocked_begin(&blocked, LMX_FREEING, locks[0]->port.comm);
    bool agreed = lmx_lock_agree(call, locks[0], action, any_waits);
    lmx_blocked_end(&blocked);
    for (int i = 0; !agreed && i < count; i++) {
        locks[i]->closing = false;
        if (pending[i].units)
            lmx_lock_request(call, locks[i], pending[i]);
    }
    free(pending);
    return agreed;
}

/* Requests that could not be cancelled still get their turn, so that the trace shows them served.
 */
static void serve_last_request(lmx_lock *lock)
{
    lmx_waiter waiter = {LMX_NEVER, lock->port.comm, LMX_FOR_LOCK, &lock->port};
    while (lock->backend->phase != LMX_IDLE && lmx_wait_turn(&waiter))
        continue;
    lmx_wait_end(&waiter);
}

static int64_t unreceived(lmx_lock *const *locks, int count)
{
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += locks[i]->port.unreceived;
    return sum;
}

bool lmx_locks_free(lmx_call *call, lmx_lock *const *locks, int count)
{
    lmx_comm *comm = locks[0]->port.comm;
    bool any_waits;
    for (int i = 0; i < count; i++) {
        if (!lmx_call_may_use(call, locks[i]) || !is_unused(call, locks[i]))
            return false;
        if (locks[i]->port.comm != comm)
            return lmx_call_fail(call, LMX_ERR_ARGUMENT,
                                 "%s and %s are on different communicators; free them apart",
                                 locks[0]->label, locks[i]->label);
    }
    if (!agree_to_free(call, locks, count, &any_waits))
        return false;
    for (int i = 0; any_waits && i < count; i++)
        serve_last_request(locks[i]);
    if (any_waits)
        lmx_comm_barrier(comm);
    for (int i = 0; i < count; i++)
        locks[i]->port.stopped = true;
    /* Nothing more is sent now, so a sum of zero means that all has arrived. With the dead the sum
     * never is zero, but there a collective comes after all that its senders have sent. */
    while (lmx_sum(comm, unreceived(locks, count)) != 0 && !lmx_comm_survives(comm) &&
           !comm->failure)
        lmx_engine_drain();
    if (!lmx_call_comm_works(call, comm))
        return false;
    call->comm = NULL;
    for (int i = 0; i < count; i++)
        lmx_lock_destroy(locks[i]);
    return true;
}

bool lmx_lock_free(lmx_call *call, void *lock)
{
    return lmx_locks_free(call, &(lmx_lock *){lock}, 1);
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
