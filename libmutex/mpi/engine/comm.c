#include "mpi/engine/comm.h"

#include "core/event.h"
#include "mpi/engine/blocks.h"
#include "mpi/engine/collective.h"
#include "mpi/engine/mailbox.h"
#include "mpi/engine/wait.h"
#include "mpi/transport/duplicate.h"
#include "mpi/transport/job.h"
#include "mpi/transport/placement.h"

/* An attribute on the program's communicator tells the library when that is freed. Each of
 * its two sides has a key. */
static int keys[] = {MPI_KEYVAL_INVALID, MPI_KEYVAL_INVALID};

static int on_original_freed(MPI_Comm original, int unused_key, void *attribute, void *unused)
{
    lmx_comm *comm = attribute;
    if (comm->closing || lmx_is_forked)
        return MPI_SUCCESS;
    lmx_engine_enter();
    comm->original = MPI_COMM_NULL;
    MPI_Comm_get_errhandler(original, &comm->last_handler);
    if (lmx_comm_survives(comm))
        lmx_comm_close_if_unused(comm);
    lmx_engine_leave();
    return MPI_SUCCESS;
}

static lmx_comm *find(MPI_Comm original, bool survives)
{
    lmx_comm *comm = lmx_engine.comms;
    while (comm && (original == MPI_COMM_NULL || comm->original != original ||
                    lmx_comm_survives(comm) != survives))
        comm = comm->next;
    return comm;
}

lmx_comm *lmx_comm_find(MPI_Comm original)
{
    lmx_comm *surviving = find(original, true);
    return surviving ? surviving : find(original, false);
}

static int attach(lmx_comm *comm, int key)
{
    int failure = lmx_duplicate(comm->original, &comm->duplicate);
    if (failure)
        return failure;
    failure = PMPI_Comm_set_attr(comm->original, key, comm);
    if (failure)
        MPI_Comm_free(&comm->duplicate);
    return failure;
}

int lmx_comm_open(MPI_Comm original, bool survives, lmx_comm **found)
{
    int *key = &keys[survives];
    if ((*found = find(original, survives)))
        return MPI_SUCCESS;
    int failure = lmx_query_thread(&lmx_engine.thread_level);
    if (!failure && *key == MPI_KEYVAL_INVALID)
        failure = MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_original_freed, key, NULL);
    /* The barrier keeps serving until all are here, and only then is it safe to block. */
    MPI_Request request;
    if (failure || (failure = MPI_Ibarrier(original, &request)) ||
        (failure = lmx_wait_for_request(&request, MPI_STATUS_IGNORE, NULL)))
        return failure;
    lmx_comm *comm = lmx_allocate(1, sizeof *comm);
    *comm = (lmx_comm){.original = original, .last_handler = MPI_ERRHANDLER_NULL};
    lmx_engine_before_blocking();
    failure = attach(comm, *key);
    lmx_engine_after_blocking();
    if (failure) {
        free(comm);
        return failure;
    }
    MPI_Comm_rank(comm->duplicate, &comm->rank);
    MPI_Comm_size(comm->duplicate, &comm->size);
    comm->channel = lmx_channel_open(comm->duplicate, &comm->failure, &comm->deaths);
    if (survives) {
        comm->deaths.is_dead = lmx_allocate((size_t)comm->size, sizeof(bool));
        lmx_deaths_expect(comm->duplicate);
        lmx_mailbox_open(comm);
    }
    comm->next = lmx_engine.comms;
    *found = lmx_engine.comms = comm;
    return MPI_SUCCESS;
}

static bool is_unused(const lmx_comm *comm)
{
    return comm->vacancies.count + (comm->mailbox != NULL) == comm->ports.count;
}

/* Each rank has blocks of ids that no other has, and the first rank of a communicator lends it one.
 * What comes back is lent again, so that a program's locks count on from #1 even if it frees each
 * before it makes the next. */
static lmx_lock_ids spare_ids;

static void take_back(lmx_lock_ids ids)
{
    if (!spare_ids.left || ids.next < spare_ids.next)
        spare_ids = ids;
}

void lmx_comm_reserve_ids(lmx_comm *comm, int count)
{
    static int64_t blocks_begun;
    if (comm->ids.left >= count)
        return;
    if (spare_ids.left < count) {
        int64_t block = blocks_begun++ * lmx_world_size() + lmx_world_rank();
        spare_ids = (lmx_lock_ids){block * LMX_LOCKS_A_BLOCK, LMX_LOCKS_A_BLOCK};
    }
    lmx_lock_ids offered = comm->ids = spare_ids;
    spare_ids.left = 0; /* now, since another thread may come here while this one waits */
    lmx_comm_share(comm, &comm->ids, sizeof comm->ids);
    comm->has_lent_ids = comm->ids.next == offered.next;
    if (!comm->has_lent_ids)
        take_back(offered);
}

static void close_comm(lmx_comm *comm)
{
    int *key = &keys[lmx_comm_survives(comm)];
    lmx_comm **link = &lmx_engine.comms;
    while (*link != comm)
        link = &(*link)->next;
    *link = comm->next;
    comm->closing = true;
    if (comm->has_lent_ids)
        take_back(comm->ids);
    if (comm->original != MPI_COMM_NULL)
        MPI_Comm_delete_attr(comm->original, *key);
    if (comm->last_handler != MPI_ERRHANDLER_NULL)
        MPI_Errhandler_free(&comm->last_handler);
    /* A keyval does not outlive the last session. */
    if (!lmx_engine.comms && !lmx_world_is_up())
        MPI_Comm_free_keyval(key);
    lmx_blocks_close(comm);
    lmx_engine_before_blocking();
    lmx_channel_close(comm->channel);
    lmx_engine_after_blocking();
    if (comm->mailbox)
        lmx_mailbox_close(comm);
    lmx_comm_free_ports(comm);
    free(comm->deaths.is_dead);
    lmx_nodes_free(&comm->nodes);
    for (int kind = 0; kind < LMX_PLACED_KINDS; kind++)
        free((void *)comm->placed[kind].links.ranks);
    free(comm);
}

void lmx_comm_close_if_unused(lmx_comm *comm)
{
    if (is_unused(comm) && (!lmx_comm_survives(comm) || comm->original == MPI_COMM_NULL))
        close_comm(comm);
}

void lmx_comm_close_all_unused(void)
{
    for (lmx_comm *comm = lmx_engine.comms, *next; comm; comm = next) {
        next = comm->next;
        if (is_unused(comm))
            close_comm(comm);
    }
}

int lmx_comm_allow_broadcasts(lmx_comm *comm)
{
    MPI_Comm *roots;
    lmx_engine_before_blocking();
    int failure = lmx_channel_prepare_broadcasts(comm->channel, &roots);
    lmx_engine_after_blocking();
    if (!failure)
        lmx_channel_start_broadcasts(comm->channel, roots);
    return failure;
}

int lmx_comm_place(lmx_comm *comm, lmx_shape shape, int kind, lmx_position *position)
{
    lmx_position *known = &comm->placed[shape == LMX_TREE   ? kind
                                        : shape == LMX_RING ? LMX_PLACED_RING
                                                            : LMX_PLACED_GRID];
    int failure = MPI_SUCCESS;
    if (!known->size) {
        lmx_engine_before_blocking();
        lmx_place *places = lmx_places_gather(comm->duplicate, &failure);
        lmx_engine_after_blocking();
        if (places)
            *known = lmx_position_of(comm->rank, comm->size, shape, kind, places);
        free(places);
    }
    *position = *known;
    return failure;
}

int lmx_comm_find_nodes(lmx_comm *comm)
{
    if (comm->nodes.count)
        return MPI_SUCCESS;
    lmx_engine_before_blocking();
    int failure = lmx_nodes_find(&comm->nodes, comm->duplicate);
    lmx_engine_after_blocking();
    return failure;
}
