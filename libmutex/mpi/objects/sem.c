/* The public semaphore calls. */
#include "mpi/objects/common.h"

static const lmx_handle_kind sem_kind = {"semaphore", LMX_SEMAPHORE_HANDLE, lmx_lock_free,
                                         lmx_lock_let_go};

int lmx_sem_create(MPI_Comm comm, int units, const char *spec, lmx_sem **sem)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    if (units < 1 || units > LMX_MOST_UNITS)
        lmx_call_fail(&call, LMX_ERR_ARGUMENT, "a semaphore has from 1 to %d units, not %d",
                      LMX_MOST_UNITS, units);
    return lmx_create_call(&call, comm, spec, sem, &sem_kind, LMX_SEMAPHORE, units);
}

int lmx_sem_free(lmx_sem **sem)
{
    return lmx_free_handle(__func__, sem, &sem_kind);
}

int lmx_sem_acquire(lmx_sem *sem, int units)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, sem, &sem_kind, (lmx_request){units}, NULL);
}

int lmx_sem_timedacquire(lmx_sem *sem, int units, double seconds)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, sem, &sem_kind, (lmx_request){units}, &seconds);
}

int lmx_sem_tryacquire(lmx_sem *sem, int units)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, sem, &sem_kind, (lmx_request){units, .trying = true}, NULL);
}

int lmx_sem_release(lmx_sem *sem, int units)
{
    return lmx_release_call(__func__, sem, &sem_kind, units);
}

double lmx_sem_stat(const lmx_sem *sem, lmx_stat which)
{
    return lmx_lock_stat(__func__, sem, &sem_kind, which);
}
