#include "mpi/objects/guard.h"

#include "mpi/engine/collective.h"
#include "mpi/lock/buffer.h"
#include "mpi/objects/common.h"

#include <stdio.h>

bool lmx_lock_carry(lmx_call *call, lmx_lock *lock, int which, size_t room, const char *what)
{
    lmx_error error;
    lock->users++;
    if (!LMX_DO(carry, LMX_BACKEND(lock), &lock->base, which, room, &error))
        lmx_call_fail(call, LMX_ERR_MEMORY, "%s, for %s", error.text, what);
    lock->users--;
    if (lmx_lock_agree(call, lock, "has made room in", NULL))
        return true;
    lmx_cargo_drop(&lock->base, which);
    return false;
}

static void attach(lmx_call *call, lmx_lock *lock, void *data, size_t bytes)
{
    lmx_buffer *buffer = NULL;
    if (lmx_buffer_of(lock))
        lmx_call_fail(call, LMX_ERR_ARGUMENT,
                      "%s already guards data; put all that it guards in one struct",
                      LMX_LABEL(lock));
    else
        buffer = lmx_buffer_open(call, lock, data, bytes);
    char action[64];
    snprintf(action, sizeof action, "guards %zu bytes with", bytes);
    if (!lmx_lock_agree(call, lock, action, NULL) || !buffer ||
        !lmx_lock_carry(call, lock, LMX_DATA, bytes, "a snapshot of the guarded data")) {
        lmx_buffer_close(buffer);
        return;
    }
    lock->users++;
    LMX_DO(fill, LMX_BACKEND(lock), &lock->base, data);
    lmx_comm_barrier(lmx_lock_comm(lock)); /* nobody may enter before every copy is filled */
    lock->users--;
    buffer->parcel = lock->base.cargo->parcels[LMX_DATA];
    lmx_buffer_watch(buffer);
    lmx_lock_extras(lock)->buffer = buffer;
    lmx_call_comm_works(call, lmx_lock_comm(lock));
}

int lmx_guard_call(const char *name, void *handle, const lmx_handle_kind *kind, void *data,
                   size_t bytes)
{
    lmx_call call = lmx_call_begin_collective(name);
    lmx_lock *lock = lmx_call_lock(&call, handle, kind);
    if (lock && lock->queue)
        lmx_call_fail(&call, LMX_ERR_HELD,
                      "this rank holds or wants %s; guard the data before taking it",
                      LMX_LABEL(lock));
    else if (lock)
        attach(&call, lock, data, bytes);
    return lmx_end_call_on(&call, lock);
}
