/* The public calls that ask about a lock of any kind. */
#include "mpi/backend/ways.h"
#include "mpi/lock/set.h"
#include "mpi/objects/common.h"

static lmx_lock *any_lock(lmx_call *call, const void *handle)
{
    static const lmx_handle_kind none = {"lock"};
    const lmx_handle_kind *kind = call->code ? NULL : lmx_handle_kind_of((uintptr_t)handle);
    lmx_lock *lock =
        lmx_call_object(call, handle, kind && kind->let_go == lmx_lock_let_go ? kind : &none);
    call->comm = lock ? lmx_lock_comm(lock) : NULL;
    return lock;
}

/* The lock, or its lane, that the calling thread holds. NULL if the call has failed. */
static lmx_lock *held_lock(lmx_call *call, const void *handle)
{
    lmx_lock *lock = any_lock(call, handle);
    for (int lane = 0; lock && lane < lmx_lanes_of(lock); lane++)
        if (lmx_lock_is_mine(lock + lane))
            return lock + lane;
    return lock && lmx_lock_check_mine(call, lock) ? lock : NULL;
}

int lmx_is_held(const void *handle, int *by_rank, int *by_thread)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = any_lock(&call, handle);
    bool is_held = false, is_mine = false;
    for (int lane = 0; lock && lane < lmx_lanes_of(lock); lane++) {
        is_held |= lmx_lock_is_held(lock + lane);
        is_mine |= lmx_lock_is_mine(lock + lane);
    }
    if (by_rank)
        *by_rank = is_held;
    if (by_thread)
        *by_thread = is_mine;
    return lmx_end_call_on(&call, lock);
}

const char *lmx_how(const void *handle)
{
    static _Thread_local lmx_error kept;
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = any_lock(&call, handle);
    lmx_text how = {0};
    if (lock)
        lmx_way_explain(lmx_set_of(&lock->base), &how);
    lmx_error_set(&kept, "%s", lmx_text_string(&how));
    lmx_text_free(&how);
    lmx_end_call_on(&call, lock);
    return kept.text;
}

/* Whether the thread may hold a lock whose result it is to pass on. It saves a search. */
static _Thread_local bool has_unread;

static void read_result(lmx_call *call, lmx_lock *lock)
{
    lmx_turn *own = lmx_own_turn(lock);
    call->news = own->news > call->news ? own->news : call->news;
    own->grant.news_for_next = LMX_OK;
}

int lmx_result(void *handle)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = held_lock(&call, handle);
    if (lock)
        read_result(&call, lock);
    return lmx_call_end(&call);
}

int lmx_unread_results(void)
{
    if (!has_unread)
        return LMX_OK;
    has_unread = false;
    lmx_call call = lmx_call_begin(__func__);
    for (lmx_lock *lock = NULL; !call.code && (lock = lmx_next_lock(lock));)
        if (lmx_lock_is_mine(lock) && lmx_own_turn(lock)->grant.news_for_next)
            read_result(&call, lock);
    return lmx_call_end(&call);
}

int lmx_pass_on_result(void *handle)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = held_lock(&call, handle);
    if (lock) {
        lmx_turn *own = lmx_own_turn(lock);
        own->grant.news_for_next = own->news;
        has_unread |= own->news != LMX_OK;
    }
    return lmx_call_end(&call);
}

static bool has_room_for_ranks(lmx_call *call, int max_ranks, const int *ranks, const int *count)
{
    if (max_ranks < 0)
        return lmx_call_fail(
            call, LMX_ERR_ARGUMENT,
            "max_ranks is %d; give the length of the array, or 0 for the count alone", max_ranks);
    return (!max_ranks || lmx_call_has_pointer(call, ranks, "ranks")) &&
           lmx_call_has_pointer(call, count, "count");
}

/* The suspects of a grant, or with NULL, all the dead. Returns how many there are. */
static int list_dead(lmx_lock *lock, const lmx_grant *grant, int max_ranks, int *ranks)
{
    int count = 0;
    if (!lmx_lock_offers(lock, LMX_SURVIVES))
        return 0;
    for (int rank = 0; rank < lmx_lock_comm(lock)->size; rank++)
        if (LMX_DO(has_died, LMX_BACKEND(lock), &lock->base, grant, rank) && count++ < max_ranks)
            ranks[count - 1] = rank;
    return count;
}

int lmx_dead_ranks(const void *handle, int max_ranks, int *ranks, int *count)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = any_lock(&call, handle);
    if (lock && has_room_for_ranks(&call, max_ranks, ranks, count)) {
        /* With progress=manual, a loop over this call must hear of a death too. */
        if (lmx_lock_offers(lock, LMX_SURVIVES) && lmx_thread_may_call_mpi())
            lmx_engine_drain();
        *count = list_dead(lock, NULL, max_ranks, ranks);
    }
    return lmx_end_call_on(&call, lock);
}

int lmx_dead_holders(const void *handle, int max_ranks, int *ranks, int *count)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = held_lock(&call, handle);
    if (lock && has_room_for_ranks(&call, max_ranks, ranks, count))
        *count = list_dead(lock, &lmx_own_turn(lock)->grant, max_ranks, ranks);
    return lmx_call_end(&call);
}
