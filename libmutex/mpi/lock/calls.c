#include "mpi/lock/calls.h"

#include "mpi/lock/create.h"

int lmx_create_call(lmx_call *call, MPI_Comm comm, const char *spec, void *handle,
                    const lmx_handle_kind *kind, lmx_family family, int units)
{
    lmx_call_has_pointer(call, handle, kind->name);
    lmx_locks_create(call, comm, spec,
                     (lmx_lock_order){kind, family, units, handle != NULL, handle});
    return lmx_call_end(call);
}

bool lmx_call_may_ask_for(lmx_call *call, const lmx_lock *lock, int units)
{
    const char *word = lmx_families[lock->spec.algorithm->family].has_items ? "item" : "unit";
    if (units < 1 || units > lock->spec.units)
        return lmx_call_fail(call, LMX_ERR_ARGUMENT, "%s has %d %s%s; ask for 1 to %d, not %d",
                             lock->label, lock->spec.units, word,
                             lmx_plural((size_t)lock->spec.units), lock->spec.units, units);
    return units <= lmx_spec_largest_request(&lock->spec) ||
           lmx_call_fail(call, LMX_ERR_ARGUMENT,
                         "%s grants one %s at a time, not %d; use the default algorithm",
                         lock->spec.algorithm->name, word, units);
}

bool lmx_acquire_within(lmx_call *call, lmx_lock *lock, lmx_request request, const double *seconds)
{
    lmx_nanoseconds deadline = LMX_NEVER;
    if (!seconds || lmx_call_deadline(call, *seconds, &deadline))
        lmx_lock_acquire(call, lock, request, deadline);
    return !call->code;
}

int lmx_acquire_call(const char *name, void *handle, const lmx_handle_kind *kind,
                     lmx_request request, const double *seconds)
{
    lmx_call call = lmx_call_begin(name);
    lmx_lock *lock = lmx_call_lock(&call, handle, kind);
    if (lock)
        lmx_acquire_within(&call, lock, request, seconds);
    return lmx_call_end(&call);
}

int lmx_release_call(const char *name, void *handle, const lmx_handle_kind *kind)
{
    lmx_call call = lmx_call_begin(name);
    lmx_lock *lock = lmx_call_lock(&call, handle, kind);
    if (lock && lmx_lock_check_mine(&call, lock)) {
        if (lock->queue.at[0].request.mode == LMX_READ)
            lmx_lock_check_riders(&call, lock);
        lmx_lock_release(lock, 1);
        lmx_call_comm_works(&call, lock->port.comm);
    }
    return lmx_call_end(&call);
}

double lmx_lock_stat(const char *name, const void *handle, const lmx_handle_kind *kind,
                     lmx_stat which)
{
    lmx_call call = lmx_call_begin(name);
    const lmx_lock *lock = lmx_call_object(&call, handle, kind);
    double value = -1;
    call.comm = lock ? lock->port.comm : NULL;
    if (lock && (unsigned)which >= LMX_STAT_COUNT)
        lmx_call_fail(&call, LMX_ERR_ARGUMENT, "%d is no LMX_STAT_ value", (int)which);
    else if (lock)
        value = (double)(which == LMX_STAT_MESSAGES_SENT       ? lock->backend->sent
                         : which == LMX_STAT_MESSAGES_RECEIVED ? lock->backend->received
                                                               : lock->counts[which]);
    if (lock && (which == LMX_STAT_SECONDS_WAITING || which == LMX_STAT_SECONDS_HOLDING))
        value /= LMX_SECOND;
    lmx_call_end(&call);
    return value;
}
