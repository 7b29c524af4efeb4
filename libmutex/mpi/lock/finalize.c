#include "mpi/lock/finalize.h"

#include "mpi/call/binding.h"
#include "mpi/call/deferred.h"
#include "mpi/engine/comm.h"
#include "mpi/engine/helper.h"
#include "mpi/engine/wait.h"
#include "mpi/lock/blocked.h"
#include "mpi/lock/free.h"
#include "mpi/lock/set.h"
#include "mpi/lock/turns.h"
#include "mpi/report/gather.h"
#include "mpi/tracing/trace_file.h"
#include "mpi/transport/job.h"

static lmx_lock *find_own_lock(void)
{
    LMX_EACH_LOCK (lock)
        if (lmx_own_turn(lock))
            return lock;
    return NULL;
}

/* Returns whether there was one. The error comes first: if it ends the job, nobody else gets in. */
static bool let_go_of_a_lock(void)
{
    lmx_call call = lmx_call_begin("at the end of a thread");
    lmx_lock *lock = find_own_lock();
    if (lock && lmx_lock_is_mine(lock) && !lmx_own_turn(lock)->was_cancelled &&
        !lmx_binding.has_ended) {
        call.comm = lmx_lock_comm(lock);
        call.has_no_caller = true;
        lmx_call_fail(&call, LMX_ERR_HELD,
                      "it still holds %s; a thread must release its locks before it ends",
                      LMX_LABEL(lock));
        lmx_call_end(&call);
        call = lmx_call_begin(call.name);
        lock = find_own_lock();
    }
    lmx_is_barred_from_mpi = !lmx_thread_may_call_mpi();
    if (lock)
        lmx_lock_let_go(lock);
    lmx_call_end(&call);
    return lock;
}

static void end_thread(void)
{
    while (!lmx_is_forked && lmx_this_thread.requests && let_go_of_a_lock())
        continue;
    lmx_free_spare_turns();
}

void lmx_watch_thread_ends(void)
{
    if (!lmx_on_thread_end) /* an ending thread reads it with no mutex */
        lmx_on_thread_end = end_thread;
}

/* Other threads' waits end with an error once they see that the lock is closing. */
static void let_go(const lmx_call *call, lmx_lock *lock)
{
    lmx_waiter waiter = {LMX_NEVER, .kind = LMX_FOR_RANKS, .behind_a_thread = true};
    while (lock->users)
        lmx_wait_turn(&waiter);
    lmx_wait_end(&waiter);
    if (lmx_lock_is_held(lock) && (!lmx_binding.has_ended || lmx_lock_is_mine(lock)))
        lmx_warn("%s: this rank still holds %s, and now releases it; any guarded data stays as of "
                 "the last unlock",
                 call->name, LMX_LABEL(lock));
    while (lmx_lock_is_held(lock))
        lmx_lock_bail_out(lock, lock->queue);
    while (lock->queue)
        lmx_lock_give_up(lock, lock->queue);
}

static void free_lock(lmx_call *call, lmx_lock *lock)
{
    if (!lmx_lock_comm(lock)->failure) {
        lmx_lock_free(call, lock);
        return;
    }
    lmx_warn("%s: MPI has failed for %s, so other ranks may still wait for this one", call->name,
             LMX_LABEL(lock));
    for (int lane = lmx_lanes_of(lock); lane-- > 0;)
        lmx_lock_destroy(lock + lane);
}

/* The deferred frees may last until a sleeper on another rank hears that this one has finished. */
static lmx_call begin_final_call(const char *name)
{
    lmx_call call = lmx_call_begin(name);
    lmx_blocked blocked;
    call.is_collective = call.is_final = call.must_abort = true;
    if (!lmx_call_interrupts_nothing(&call, NULL))
        lmx_call_end(&call); /* which ends the job */
    lmx_blocked_begin(&blocked, LMX_FINALIZING, NULL);
    lmx_finish_deferred_frees();
    lmx_blocked_end(&blocked);
    return call;
}

/* In one order on every rank, so that overlapping communicators cannot wait for each other. */
void lmx_finalize(const char *name)
{
    if (lmx_is_forked)
        return;
    lmx_call call = begin_final_call(name);
    LMX_ARRAY(lmx_lock *) locks = {0};
    lmx_blocked blocked;
    LMX_EACH_LOCK (lock) {
        lock->is_closing = true;
        LMX_PUSH(locks, lock);
    }
    if (locks.count)
        qsort(locks.at, locks.count, sizeof(lmx_lock *), lmx_by_id);
    size_t kept = 0;
    for (size_t i = 0; i < locks.count; i++) {
        let_go(&call, locks.at[i]);
        if (lmx_lanes_of(locks.at[i]) == 1 ||
            locks.at[i]->base.place == 0) /* which frees all lanes */
            locks.at[kept++] = locks.at[i];
    }
    locks.count = kept;
    lmx_blocked_begin(&blocked, LMX_FINALIZING, NULL);
    for (size_t i = 0; i < locks.count && !call.code; i++)
        free_lock(&call, locks.at[i]);
    lmx_blocked_end(&blocked);
    free(locks.at);
    lmx_comm_close_all_unused();
    if (!call.code)
        lmx_report_end();
    lmx_trace_end();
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

/* A program with only sessions has no MPI_Finalize. */
static void end_trace_at_exit(void)
{
    lmx_engine_enter();
    if (!lmx_is_forked && !lmx_next_lock(NULL))
        lmx_trace_end();
    lmx_engine_leave();
}

bool lmx_start_tracing(void)
{
    static bool will_end;
    bool is_tracing = lmx_trace_journal();
    if (is_tracing && !will_end && !lmx_world_is_up())
        atexit(end_trace_at_exit);
    if (is_tracing && !will_end)
        lmx_hook_finalize();
    will_end |= is_tracing;
    return is_tracing;
}

void lmx_stop_threads(void)
{
    if (lmx_is_forked)
        return;
    lmx_call call = begin_final_call("MPI_Finalize");
    lmx_helper_dismiss();
    lmx_call_end(&call);
}
