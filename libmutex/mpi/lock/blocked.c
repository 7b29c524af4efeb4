#include "mpi/lock/blocked.h"

#include "mpi/engine/helper.h"

static lmx_blocked *all;

void lmx_blocked_begin(lmx_blocked *blocked, lmx_blockage why, const lmx_comm *comm)
{
    static uint64_t serial;
    *blocked = (lmx_blocked){all, why, comm, lmx_this_thread.id, ++serial};
    all = blocked;
}

void lmx_blocked_end(lmx_blocked *blocked)
{
    lmx_blocked **link = &all;
    while (*link != blocked)
        link = &(*link)->next;
    *link = blocked->next;
}

static bool is_within(const lmx_comm *part, const lmx_comm *whole)
{
    if (part == whole)
        return true;
    MPI_Group parts, wholes, outside;
    int size;
    MPI_Comm_group(part->duplicate, &parts);
    MPI_Comm_group(whole->duplicate, &wholes);
    MPI_Group_difference(parts, wholes, &outside);
    MPI_Group_size(outside, &size);
    MPI_Group_free(&parts);
    MPI_Group_free(&wholes);
    if (size)
        MPI_Group_free(&outside);
    return size == 0;
}

/* A sleeper may be woken by any rank of its own communicator. A free needs all ranks of its own. */
static bool needs_only(const lmx_blocked *blocked, const lmx_comm *comm)
{
    return is_within(blocked->comm, comm) ||
           (blocked->why == LMX_FREEING && is_within(comm, blocked->comm));
}

/* A thread that was started after the lock's conditions may be busy with what it is to signal. */
static bool is_only_user(const lmx_blocked *blocked, const lmx_lock *lock)
{
    return lock->is_closing ||
           (!lock->is_shared_by_threads && blocked->thread == lmx_lock_set_of(lock)->creator &&
            lmx_count_other_threads() <= lock->extras->first_threads);
}

uint64_t lmx_blocked_serial(const lmx_lock *lock)
{
    uint64_t serial = 0;
    /* The oldest counts, since a rank that is finalising also frees one lock after another. */
    for (const lmx_blocked *blocked = all; blocked; blocked = blocked->next)
        if (blocked->why == LMX_FINALIZING ||
            (is_only_user(blocked, lock) && needs_only(blocked, lmx_lock_comm(lock))))
            serial = blocked->serial;
    return serial;
}
