/* The public pool calls. */
#include "mpi/objects/common.h"

static const lmx_handle_kind pool_kind = {"pool", LMX_POOL_HANDLE, lmx_lock_free, lmx_lock_let_go};

int lmx_pool_create(MPI_Comm comm, int items, const char *spec, lmx_pool **pool)
{
    lmx_call call = lmx_call_begin_collective(__func__);
    if (items < 1 || items > LMX_MOST_ITEMS)
        lmx_call_fail(&call, LMX_ERR_ARGUMENT, "a pool has from 1 to %d items, not %d",
                      LMX_MOST_ITEMS, items);
    return lmx_create_call(&call, comm, spec, pool, &pool_kind, LMX_POOL, items);
}

static int take(const char *name, lmx_pool *pool, lmx_request request, int *ids,
                const double *seconds)
{
    lmx_call call = lmx_call_begin(name);
    lmx_lock *lock = lmx_call_lock(&call, pool, &pool_kind);
    if (lock && lmx_call_has_pointer(&call, ids, "ids") &&
        lmx_acquire_within(&call, lock, request, seconds))
        memcpy(ids, lmx_own_turn(lock)->items.at, (size_t)request.units * sizeof *ids);
    return lmx_call_end(&call);
}

int lmx_pool_take(lmx_pool *pool, int count, int *ids)
{
    LMX_NOTE_CALLER();
    return take(__func__, pool, (lmx_request){count}, ids, NULL);
}

int lmx_pool_timedtake(lmx_pool *pool, int count, int *ids, double seconds)
{
    LMX_NOTE_CALLER();
    return take(__func__, pool, (lmx_request){count}, ids, &seconds);
}

int lmx_pool_trytake(lmx_pool *pool, int count, int *ids)
{
    LMX_NOTE_CALLER();
    return take(__func__, pool, (lmx_request){count, .trying = true}, ids, NULL);
}

static bool are_own(lmx_call *call, lmx_lock *lock, lmx_group ids, lmx_ids *sorted)
{
    lmx_group own = lmx_ids_group(&lmx_own_turn(lock)->items);
    if (ids.count < 1 || ids.count > own.count)
        return lmx_call_fail(call, ids.count < 1 ? LMX_ERR_ARGUMENT : LMX_ERR_NOT_HELD,
                             "this thread holds %d item%s of %s, and cannot give back %d",
                             own.count, lmx_plural((size_t)own.count), LMX_LABEL(lock), ids.count);
    for (int i = 0; i < ids.count; i++)
        if (lmx_ids_find(own, ids.ranks[i]) < 0)
            return lmx_call_fail(call, LMX_ERR_NOT_HELD, "this thread does not hold item %d of %s",
                                 ids.ranks[i], LMX_LABEL(lock));
    return lmx_ids_add(sorted, ids) ||
           lmx_call_fail(call, LMX_ERR_ARGUMENT, "`ids` names an item of %s twice",
                         LMX_LABEL(lock));
}

int lmx_pool_give(lmx_pool *pool, int count, const int *ids)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_lock *lock = lmx_call_lock(&call, pool, &pool_kind);
    lmx_ids sorted = {0};
    if (lock && lmx_call_has_pointer(&call, ids, "ids") && lmx_lock_check_mine(&call, lock) &&
        are_own(&call, lock, (lmx_group){count, ids}, &sorted)) {
        lmx_lock_release(lock, lmx_own_turn(lock), count, lmx_ids_group(&sorted));
        lmx_call_comm_works(&call, lmx_lock_comm(lock));
    }
    free(sorted.at);
    return lmx_call_end(&call);
}

int lmx_pool_free(lmx_pool **pool)
{
    return lmx_free_handle(__func__, pool, &pool_kind);
}

double lmx_pool_stat(const lmx_pool *pool, lmx_stat which)
{
    return lmx_lock_stat(__func__, pool, &pool_kind, which);
}
