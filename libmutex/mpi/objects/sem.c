/* The public semaphore calls. */
#include "mpi/lock/calls.h"
#include "mpi/lock/deferred.h"
#include "mpi/lock/free.h"

static const lmx_handle_kind sem_kind = {"semaphore", lmx_lock_free, lmx_lock_let_go};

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

static int acquire(const char *name, lmx_sem *sem, int units, const double *seconds)
{
    lmx_call call = lmx_call_begin(name);
    lmx_lock *lock = lmx_call_lock(&call, sem, &sem_kind);
    if (lock && lmx_call_may_ask_for(&call, lock, units))
        lmx_acquire_within(&call, lock, (lmx_request){units}, seconds);
    return lmx_call_end(&call);
}

int lmx_sem_acquire(lmx_sem *sem, int units)
{
    return acquire(__func__, sem, units, NULL);
}

int lmx_sem_timedacquire(lmx_sem *sem, int units, double seconds)
{
    return acquire(__func__, sem, units, &seconds);
}

int lmx_sem_release(lmx_sem *sem, int units)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, sem, &sem_kind);
    if (!lock || !lmx_lock_check_mine(&call, lock))
        return lmx_call_end(&call);
    int held = lmx_lock_units_at(lock, lmx_lock_place(lock));
    if (units < 1 || units > held)
        lmx_call_fail(&call, units < 1 ? LMX_ERR_ARGUMENT : LMX_ERR_NOT_HELD,
                      "this rank holds %d unit%s of %s, and cannot release %d", held,
                      lmx_plural((size_t)held), lock->label, units);
    else
        lmx_lock_release(lock, units);
    lmx_call_comm_works(&call, lock->port.comm);
    return lmx_call_end(&call);
}

double lmx_sem_stat(const lmx_sem *sem, lmx_stat which)
{
    return lmx_lock_stat(__func__, sem, &sem_kind, which);
}
