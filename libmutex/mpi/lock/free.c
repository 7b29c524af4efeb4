#include "mpi/lock/free.h"

#include "base/random.h"
#include "core/event.h"
#include "mpi/backend/ways.h"
#include "mpi/call/agree.h"
#include "mpi/call/deferred.h"
#include "mpi/engine/collective.h"
#include "mpi/engine/comm.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/blocked.h"
#include "mpi/lock/set.h"
#include "mpi/lock/turns.h"

#include <stdio.h>

/* Other ranks may be waiting for this one's answers, which it gives while it is in the free. */
static bool needs_answers(const lmx_lock *lock)
{
    return lmx_way_needs(lmx_set_of(&lock->base)->way) & LMX_NEEDS_ANSWERS;
}

/* With no thread to join their free, the others would wait there for this rank, while it may wait
 * for them in the program's next MPI call. So they put theirs off too. */
static void put_off(lmx_call *call, lmx_lock *lock)
{
    lmx_comm *comm = lmx_lock_comm(lock);
    bool tells = lmx_engine.thread_level < MPI_THREAD_MULTIPLE && !needs_answers(lock) &&
                 !lmx_comm_survives(comm);
    if (tells)
        lmx_put_off_agreeing(comm);
    call->is_put_off = tells || call->bails_out;
}

bool lmx_lock_agree(lmx_call *call, lmx_lock *lock, const char *action, int64_t *most)
{
    if (call->free_time == LMX_FREE_LATER) {
        put_off(call, lock);
        return false;
    }
    if (needs_answers(lock))
        call->free_time = LMX_FREE_NOW;
    lmx_error terms;
    lmx_error_set(&terms, "%s %s %s", action, lmx_lock_set_of(lock)->base.kind,
                  lmx_lock_number(lmx_id_of(&lock->base)).text);
    if (lmx_lock_spec(lock)->name[0])
        lmx_error_append(&terms, " (%s)", lmx_name_of(&lock->base).text);
    lock->users++;
    bool agreed = lmx_agree(call, lmx_lock_comm(lock), terms.text, most);
    lock->users--;
    return agreed;
}

void lmx_lock_destroy(lmx_lock *lock)
{
    lmx_comm *comm = lmx_lock_comm(lock);
    lmx_lock_close(lock);
    lmx_comm_close_if_unused(comm);
}

static bool is_unused(lmx_call *call, const lmx_lock *lock)
{
    if (lmx_lock_is_held(lock))
        return lmx_call_fail(call, LMX_ERR_HELD, "this rank still holds %s; release it first",
                             LMX_LABEL(lock));
    bool is_wanted = lock->users || (lock->queue && (lock->queue->next || !lmx_own_turn(lock)));
    return !is_wanted || lmx_call_fail(call, LMX_ERR_HELD,
                                       "another thread of this rank wants %s; let it finish first",
                                       LMX_LABEL(lock));
}

static bool is_at_rest(const lmx_lock *lock)
{
    return !lock->is_asking && !lock->has_grant && !lock->lingers;
}

/* A request of the freeing thread must not keep the lock from ranks that have yet to finish. So it
 * is given up now, and made again if the ranks turn out to disagree. */
static bool agree_to_free(lmx_call *call, lmx_lock *const *locks, int count, int64_t *any_waits)
{
    lmx_request *pending = lmx_allocate((size_t)count, sizeof *pending);
    lmx_blocked blocked;
    uint64_t which = 0;
    *any_waits = lmx_comm_survives(lmx_lock_comm(locks[0])); /* a rank may be recovering */
    for (int i = 0; i < count; i++) {
        pending[i] = locks[i]->queue ? locks[i]->queue->grant.request : (lmx_request){0};
        lmx_lock_let_go(locks[i]);
        locks[i]->is_closing = true;
        *any_waits |= !is_at_rest(locks[i]);
        which = lmx_scramble(which + (uint64_t)lmx_id_of(&locks[i]->base));
    }
    char action[96] = "frees";
    if (count > lmx_lanes_of(locks[0]))
        snprintf(action, sizeof action, "frees %d locks (checksum %04x), starting with", count,
                 (unsigned)(which & 0xffff));
    lmx_blocked_begin(&blocked, LMX_FREEING, lmx_lock_comm(locks[0]));
    bool agreed = lmx_lock_agree(call, locks[0], action, any_waits);
    lmx_blocked_end(&blocked);
    for (int i = 0; !agreed && !call->is_put_off && i < count; i++) {
        locks[i]->is_closing = false;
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
    lmx_waiter waiter = {LMX_NEVER, lmx_lock_comm(lock), LMX_FOR_LOCK, &lock->base.port};
    while (!is_at_rest(lock) && lmx_wait_turn(&waiter))
        continue;
    lmx_wait_end(&waiter);
}

static uint32_t unreceived(lmx_lock *const *locks, int count)
{
    uint32_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += locks[i]->base.port.unreceived;
    return sum;
}

bool lmx_locks_free(lmx_call *call, lmx_lock *const *locks, int count)
{
    lmx_comm *comm = lmx_lock_comm(locks[0]);
    int64_t any_waits;
    for (int i = 0; i < count; i++) {
        if (!lmx_call_may_use(call, locks[i]) || !is_unused(call, locks[i]))
            return false;
        if (lmx_lock_comm(locks[i]) != comm)
            return lmx_call_fail(call, LMX_ERR_ARGUMENT,
                                 "%s and %s are on different communicators; free them apart",
                                 LMX_LABEL(locks[0]), LMX_LABEL(locks[i]));
    }
    if (!agree_to_free(call, locks, count, &any_waits))
        return false;
    for (int i = 0; any_waits && i < count; i++)
        serve_last_request(locks[i]);
    if (any_waits)
        lmx_comm_barrier(comm);
    for (int i = 0; i < count; i++)
        locks[i]->base.port.stopped = true;
    /* Nothing more is sent now, so a sum of zero means that all has arrived. With the dead the sum
     * never is zero, but there a collective comes after all that its senders have sent. */
    while ((uint32_t)lmx_sum(comm, unreceived(locks, count)) != 0 && !lmx_comm_survives(comm) &&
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
    int count = lmx_lanes_of(lock);
    lmx_lock *lanes[count];
    for (int i = 0; i < count; i++)
        lanes[i] = (lmx_lock *)lock + i;
    return lmx_locks_free(call, lanes, count);
}

/* Returns whether the object is gone, or its free is put off. */
static bool free_at(lmx_call *call, void *handle, const lmx_handle_kind *kind, lmx_free_time time)
{
    void *object = lmx_call_object(call, handle, kind);
    call->free_time = time;
    if (object && kind->free(call, object))
        return true;
    if (call->is_put_off)
        lmx_defer_free((uintptr_t)handle);
    return call->is_put_off;
}

int lmx_free_handle(const char *name, void *address, const lmx_handle_kind *kind)
{
    lmx_call call = lmx_call_begin(name);
    void *handle;
    call.is_collective = true;
    if (!lmx_call_has_pointer(&call, address, kind->name) || call.code)
        return lmx_call_end(&call);
    memcpy(&handle, address, sizeof handle);
    /* A rank that has bailed out of one lock has most likely left the whole scope. */
    bool is_done = lmx_has_deferred_frees() && free_at(&call, handle, kind, LMX_FREE_LATER);
    if (!is_done && !call.code) {
        lmx_finish_deferred_frees();
        is_done = free_at(&call, handle, kind, LMX_FREE_NOW_OR_LATER);
    }
    if (is_done)
        memset(address, 0, sizeof handle);
    return lmx_call_end(&call);
}
