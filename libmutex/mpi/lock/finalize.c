#include "mpi/lock/finalize.h"

#include "mpi/engine/comm.h"
#include "mpi/engine/helper.h"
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

static void let_go(lmx_lock *lock)
{
    if (lock->holding)
        lmx_warn("MPI_Finalize: this rank still holds %s, and now releases it", lock->label);
    while (lock->holding)
        lmx_lock_release_at(lock, 0, lmx_lock_units_at(lock, 0), (lmx_group){0});
    lock->closing = true;
    lock->queue.count = 0;
    lmx_lock_update(lock);
}

static void free_lock(lmx_call *call, lmx_lock *lock)
{
    if (!lock->port.comm->failure) {
        lmx_lock_free(call, lock);
        return;
    }
    lmx_warn("MPI_Finalize: MPI has failed for %s, so other ranks may still wait for this one",
             lock->label);
    lmx_lock_destroy(lock);
}

/* In one order on every rank, so that overlapping communicators cannot wait for each other. */
static int free_all(MPI_Comm comm, int key, void *attribute, void *unused)
{
    lmx_call call = lmx_call_begin_collective("MPI_Finalize");
    LMX_ARRAY(lmx_lock *) locks = {0};
    lmx_blocked blocked;
    LMX_EACH_LOCK (lock)
        LMX_PUSH(locks, lock);
    if (locks.count)
        qsort(locks.at, locks.count, sizeof(lmx_lock *), by_id);
    for (size_t i = 0; i < locks.count; i++)
        let_go(locks.at[i]);
    lmx_blocked_begin(&blocked, LMX_FINALIZING, NULL);
    for (size_t i = 0; i < locks.count && !call.code; i++)
        free_lock(&call, locks.at[i]);
    lmx_blocked_end(&blocked);
    free(locks.at);
    lmx_comm_close_all_unused();
    LMX_TELL_OBSERVERS(finalize, ());
    call.must_abort = true;
    lmx_call_end(&call);
    return MPI_SUCCESS;
}

/* The standard's hook: MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the newest
 * first. */
static void set_attribute(void)
{
    int key;
    if (MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_all, &key, NULL) != MPI_SUCCESS ||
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
    lmx_call call = lmx_call_begin_collective("MPI_Finalize");
    lmx_helper_dismiss();
    lmx_call_end(&call);
}
