/* The public semaphore calls. */
#include "mpi/lock/create.h"
#include "mpi/lock/deferred.h"
#include "mpi/lock/free.h"

static const lmx_handle_kind sem_kind = {"semaphore", lmx_lock_free, lmx_lock_let_go};

int lmx_sem_create(MPI_Comm comm, int units, const char *spec, lmx_sem **sem)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    if (lmx_call_has_pointer(&call, sem, "sem") && (units < 1 || units > LMX_MOST_UNITS))
        lmx_call_fail(&call, LMX_ERR_ARGUMENT, "a semaphore has from 1 to %d units, not %d",
                      LMX_MOST_UNITS, units);
    lmx_sem *created = lmx_lock_create(&call, comm, spec, &sem_kind, LMX_SEMAPHORE, units);
    if (sem)
        *sem = created;
    return lmx_call_end(&call);
}

int lmx_sem_free(lmx_sem **sem)
{
    return lmx_free_handle(__func__, sem, &sem_kind);
}

static void acquire(lmx_call *call, lmx_lock *lock, int units, lmx_nanoseconds deadline)
{
    if (units < 1 || units > lock->spec.units)
        lmx_call_fail(call, LMX_ERR_ARGUMENT, "%s has %d unit%s; ask for 1 to %d, not %d",
                      lock->label, lock->spec.units, lmx_plural((size_t)lock->spec.units),
                      lock->spec.units, units);
    else if (units > 1 && lock->spec.algorithm->traits & LMX_SINGLE_UNITS)
        lmx_call_fail(call, LMX_ERR_ARGUMENT,
                      "%s grants one unit at a time, not %d; use the default algorithm",
                      lock->spec.algorithm->name, units);
    else
        lmx_lock_acquire(call, lock, (lmx_request){units}, deadline);
}

int lmx_sem_acquire(lmx_sem *sem, int units)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, sem, &sem_kind);
    if (lock)
        acquire(&call, lock, units, LMX_NEVER);
    return lmx_call_end(&call);
}

int lmx_sem_timedacquire(lmx_sem *sem, int units, double seconds)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, sem, &sem_kind);
    lmx_nanoseconds deadline;
    if (lock && lmx_call_deadline(&call, seconds, &deadline))
        acquire(&call, lock, units, deadline);
    return lmx_call_end(&call);
}

int lmx_sem_release(lmx_sem *sem, int units)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, sem, &sem_kind);
    if (!lock || !lmx_lock_check_mine(&call, lock))
        return lmx_call_end(&call);
    int held = lock->backend->request.units;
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
