/* What MPI_Finalize does about the locks that are left. */
#include "mpi/tracing.h"

static int by_id(const void *a, const void *b)
{
    int64_t first = (*(lmx_lock *const *)a)->id, second = (*(lmx_lock *const *)b)->id;
    return (first > second) - (first < second);
}

static void let_go(lmx_lock *lock)
{

    if (lock->taken) {
        lmx_warn("MPI_Finalize: this rank still holds %s, and now releases it", lock->label);
        lmx_lock_release(lock, lock->node.self.units);
    }
    lock->closing = true;
    lock->claims.count = 0;
    lmx_lock_follow_claims(lock);
}

/* In one order on every rank, so that overlapping communicators cannot wait for each other. */
static void free_all(void)
{
    lmx_call call = lmx_call_begin("MPI_Finalize");
    LMX_ARRAY(lmx_lock *) locks = {0};
    LMX_EACH_LOCK (lock)
        LMX_PUSH(locks, lock);
    if (locks.count)
        qsort(locks.at, locks.count, sizeof(lmx_lock *), by_id);
    for (size_t i = 0; i < locks.count; i++)
        let_go(locks.at[i]);
    for (lmx_team *team = lmx_teams; team; team = team->next)
        lmx_lookout_leave(team);
    for (size_t i = 0; i < locks.count && !call.code; i++)
        lmx_lock_free(&call, locks.at[i]);
    free(locks.at);
    lmx_trace_end();
    call.comm = MPI_COMM_NULL; /* there is no caller to return an error to */
    lmx_call_end(&call);
}

static int on_finalize(MPI_Comm comm, int key, void *attribute, void *unused)
{
    free_all();
    return MPI_SUCCESS;
}

/* The standard's hook: MPI_Finalize first deletes the attributes of MPI_COMM_SELF. */
void lmx_watch_finalize(void)
{
    static int key = MPI_KEYVAL_INVALID;
    if (key != MPI_KEYVAL_INVALID)
        return;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

/* That hook is too late for MPICH, which crashes if the helper is inside MPI when MPI_Finalize
 * starts. Weak, so that a profiling tool's own wrapper wins and the hook takes over. */
__attribute__((weak, visibility("default"))) int MPI_Finalize(void)
{
    free_all();
    return PMPI_Finalize();
}
