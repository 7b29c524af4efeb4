/* The public room calls. */
#include "mpi/objects/common.h"

static const lmx_handle_kind room_kind = {"room", LMX_ROOM_HANDLE, lmx_lock_free, lmx_lock_let_go};

int lmx_room_create(MPI_Comm comm, int seats, const char *spec, lmx_room **room)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    if (seats < 0 || seats > LMX_MOST_UNITS)
        lmx_call_fail(&call, LMX_ERR_ARGUMENT,
                      "a room has up to %d seats, or 0 for no limit, and not %d", LMX_MOST_UNITS,
                      seats);
    return lmx_create_call(&call, comm, spec, room, &room_kind, LMX_ROOM, seats);
}

int lmx_room_enter(lmx_room *room, int group)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, room, &room_kind, (lmx_request){1, .group = group}, NULL);
}

int lmx_room_timedenter(lmx_room *room, int group, double seconds)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, room, &room_kind, (lmx_request){1, .group = group}, &seconds);
}

int lmx_room_tryenter(lmx_room *room, int group)
{
    LMX_NOTE_CALLER();
    return lmx_acquire_call(__func__, room, &room_kind, (lmx_request){1, LMX_PLAIN, group, true},
                            NULL);
}

int lmx_room_leave(lmx_room *room)
{
    return lmx_release_call(__func__, room, &room_kind, 1);
}

int lmx_room_free(lmx_room **room)
{
    return lmx_free_handle(__func__, room, &room_kind);
}

double lmx_room_stat(const lmx_room *room, lmx_stat which)
{
    return lmx_lock_stat(__func__, room, &room_kind, which);
}
