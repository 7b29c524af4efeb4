#include "mpi/lock/finalize.h"

#include "mpi/engine/comm.h"
#include "mpi/engine/helper.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/binding.h"
#include "mpi/lock/blocked.h"
#include "mpi/lock/deferred.h"
#include "mpi/lock/free.h"
#include "mpi/lock/observer.h"
#include "mpi/transport/job.h"

static int by_id(const void *a, const void *b)
{
    int64_t first = (*(lmx_lock *const *)a)->id, second = (*(lmx_lock *const *)b)->id;
    return (first > second) - (first < second);
}

static lmx_lock *find_own_lock(void)
{
    LMX_EACH_LOCK (lock)
        if (lmx_lock_place(lock) >= 0)
            return lock;
    return NULL;
}

/* Returns whether there was one. The error comes first: if it ends the job, nobody else gets in. */
static bool let_go_of_a_lock(void)
{
    lmx_call call = lmx_call_begin("at the end of a thread");
    lmx_lock *lock = find_own_lock();
    if (lock && lmx_lock_is_mine(lock) && !lmx_lock_own_request(lock)->was_cancelled &&
        !lmx_binding.has_ended) {
        call.comm = lock->port.comm;
        call.has_no_caller = true;
        lmx_call_fail(&call, LMX_ERR_HELD,
                      "it still holds %s; a thread must release its locks before it ends",
                      lock->label);
        lmx_call_end(&call);
        call = lmx_call_begin(call.name);
        lock = find_own_lock();
    }
    if (lock)
        lmx_lock_let_go(lock);
    lmx_call_end(&call);
    return lock;
}

static void end_thread(void)
{
    while (!lmx_is_forked && lmx_this_thread.requests && let_go_of_a_lock())
        continue;
}

void lmx_watch_thread_ends(void)
{
    lmx_on_thread_end = end_thread;
}

/* Other threads' waits end with an error once they see that the lock is closing. */
static void let_go(const lmx_call *call, lmx_lock *lock)
{
    lmx_waiter waiter = {LMX_NEVER, .kind = LMX_FOR_RANKS, .behind_a_thread = true};
    while (lock->waiters)
        lmx_wait_turn(&waiter);
    lmx_wait_end(&waiter);
    if (lock->holding && (!lmx_binding.has_ended || lmx_lock_is_mine(lock)))
        lmx_warn("%s: this rank still holds %s, and now releases it; any guarded data stays as of "
                 "the last unlock",
                 call->name, lock->label);
    while (lock->holding)
        lmx_lock_bail_out(lock, 0);
    lock->queue.count = 0;
    lmx_lock_update(lock);
}

static void free_lock(lmx_call *call, lmx_lock *lock)
{
    if (!lock->port.comm->failure) {
        lmx_lock_free(call, lock);
        return;
    }
    lmx_warn("%s: MPI has failed for %s, so other ranks may still wait for this one", call->name,
             lock->label);
    lmx_lock_destroy(lock);
}

/* In one order on every rank, so that overlapping communicators cannot wait for each other. */
void lmx_finalize(const char *name)
{
    if (lmx_is_forked)
        return;
    lmx_call call = lmx_call_begin_collective(name);
    call.is_final = call.must_abort = true;
    LMX_ARRAY(lmx_lock *) locks = {0};
    lmx_blocked blocked;
    LMX_EACH_LOCK (lock) {
        lock->closing = true;
        LMX_PUSH(locks, lock);
    }
    if (locks.count)
        qsort(locks.at, locks.count, sizeof(lmx_lock *), by_id);
    for (size_t i = 0; i < locks.count; i++)
        let_go(&call, locks.at[i]);
    lmx_blocked_begin(&blocked, LMX_FINALIZING, NULL);
    for (size_t i = 0; i < locks.count && !call.code; i++)
        free_lock(&call, locks.at[i]);
    lmx_blocked_end(&blocked);
    free(locks.at);
    lmx_comm_close_all_unused();
    LMX_TELL_OBSERVERS(finalize, ());
    lmx_call_end(&call);
}

static int on_attribute_deleted(MPI_Comm comm, int key, void *attribute, void *unused)
{
    lmx_finalize("MPI_Finalize");
    return MPI_SUCCESS;
}

/* The standard's hook: MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the newest
 * first. */
static void set_attribute(void)
{
    int key;
    if (MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_attribute_deleted, &key, NULL) !=
            MPI_SUCCESS ||
        PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL) != MPI_SUCCESS)
        lmx_warn("MPI refused an attribute, so free every lock before MPI_Finalize");
}

void lmx_hook_finalize(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (lmx_world_is_up())
        pthread_once(&once, set_attribute);
}

void lmx_stop_threads(void)
{
    if (lmx_is_forked)
        return;
    lmx_call call = lmx_call_begin_collective("MPI_Finalize");
    lmx_helper_dismiss();
    lmx_call_end(&call);
}
