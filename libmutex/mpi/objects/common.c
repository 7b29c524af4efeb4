#include "mpi/objects/common.h"

#include "mpi/lock/buffer.h"
#include "mpi/lock/create.h"

int lmx_create_call(lmx_call *call, MPI_Comm comm, const char *spec, void *handle,
                    const lmx_handle_kind *kind, lmx_family family, int units)
{
    lmx_call_has_pointer(call, handle, kind->name);
    lmx_locks_create(call, comm, spec,
                     (lmx_lock_order){kind, family, units, handle != NULL, handle});
    return lmx_call_end(call);
}

int lmx_end_call_on(lmx_call *call, lmx_lock *lock)
{
    lmx_lock_open_gate(lock);
    return lmx_call_end(call);
}

static bool may_ask_for(lmx_call *call, const lmx_lock *lock, lmx_request request)
{
    const lmx_spec *spec = lmx_lock_spec(lock);
    int units = request.units;
    if (request.group < 0)
        return lmx_call_fail(call, LMX_ERR_ARGUMENT, "a group is a number from 0, not %d",
                             request.group);
    if (units >= 1 && units <= lmx_lock_set_of(lock)->largest_request)
        return true;
    const char *word = lmx_families[spec->algorithm->family].has_items ? "item" : "unit";
    if (units < 1 || units > spec->units)
        return lmx_call_fail(call, LMX_ERR_ARGUMENT, "%s has %d %s%s; ask for 1 to %d, not %d",
                             LMX_LABEL(lock), spec->units, word, lmx_plural((size_t)spec->units),
                             spec->units, units);
    return lmx_call_fail(call, LMX_ERR_ARGUMENT,
                         "%s grants one %s at a time, not %d; use the default algorithm",
                         spec->algorithm->name, word, units);
}

bool lmx_acquire_within(lmx_call *call, lmx_lock *lock, lmx_request request, const double *seconds)
{
    lmx_nanoseconds deadline = LMX_NEVER;
    if (may_ask_for(call, lock, request) &&
        (!seconds || lmx_call_deadline(call, *seconds, &deadline)))
        lmx_lock_acquire(call, lock, request, deadline);
    return !call->code;
}

int lmx_acquire_slowly(const char *name, void *handle, const lmx_handle_kind *kind,
                       lmx_request request, const double *seconds)
{
    lmx_call call = lmx_call_begin(name);
    lmx_lock *lock = lmx_call_lock(&call, handle, kind);
    if (lock)
        lmx_acquire_within(&call, lock, request, seconds);
    return lmx_end_call_on(&call, lock);
}

static bool may_release(lmx_call *call, const lmx_lock *lock, int units)
{
    if (!lmx_lock_check_mine(call, lock))
        return false;
    int held = lmx_own_turn(lock)->grant.request.units;
    return (units >= 1 && units <= held) ||
           lmx_call_fail(call, units < 1 ? LMX_ERR_ARGUMENT : LMX_ERR_NOT_HELD,
                         "this rank holds %d unit%s of %s, and cannot release %d", held,
                         lmx_plural((size_t)held), LMX_LABEL(lock), units);
}

int lmx_release_slowly(const char *name, void *handle, const lmx_handle_kind *kind, int units)
{
    lmx_call call = lmx_call_begin(name);
    lmx_lock *lock = lmx_call_lock(&call, handle, kind);
    if (lock && may_release(&call, lock, units)) {
        lmx_turn *own = lmx_own_turn(lock);
        if (own->grant.request.mode == LMX_READ && lmx_buffer_of(lock))
            lmx_buffer_check(&call, lmx_buffer_of(lock));
        lmx_lock_release(lock, own, units, (lmx_group){0});
        lmx_call_comm_works(&call, lmx_lock_comm(lock));
    }
    return lmx_end_call_on(&call, lock);
}

static double stat_of(lmx_call *call, const lmx_lock *lock, lmx_stat which)
{
    switch (which) {
    case LMX_STAT_ENTRIES: return (double)lock->entries;
    case LMX_STAT_MESSAGES_SENT: return (double)lock->base.sent;
    case LMX_STAT_MESSAGES_RECEIVED: return (double)lock->base.received;
    case LMX_STAT_SECONDS_WAITING: return lmx_lock_seconds(lock, lock->time_waiting);
    case LMX_STAT_SECONDS_HOLDING: return lmx_lock_seconds(lock, lock->time_holding);
    case LMX_STAT_BYTES_FETCHED:
        return lmx_buffer_of(lock) ? (double)lmx_buffer_of(lock)->bytes_fetched : 0;
    }
    lmx_call_fail(call, LMX_ERR_ARGUMENT, "%d is no LMX_STAT_ value", (int)which);
    return -1;
}

double lmx_lock_stat(const char *name, const void *handle, const lmx_handle_kind *kind,
                     lmx_stat which)
{
    lmx_call call = lmx_call_begin(name);
    lmx_lock *lock = lmx_call_object(&call, handle, kind);
    call.comm = lock ? lmx_lock_comm(lock) : NULL;
    double value = lock ? 0 : -1;
    for (int lane = 0; lock && !call.code && lane < lmx_lanes_of(lock); lane++)
        value += stat_of(&call, lock + lane, which);
    lmx_end_call_on(&call, lock);
    return value;
}
