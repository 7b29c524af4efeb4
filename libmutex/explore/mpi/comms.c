#include "explore/mpi/comms.h"

#include "base/memory.h"
#include "base/random.h"
#include "recorder/mpi/comms.h"

static LMX_ARRAY(communicator *) all;

communicator *communicator_add(MPI_Comm handle, const group *members, uint64_t origin)
{
    communicator *c = lmx_allocate(1, sizeof *c);
    *c = (communicator){handle,
                        lmx_hash(members->members, (size_t)members->size * sizeof(int), origin),
                        *members, group_place(members, me->rank),
                        .channels = lmx_allocate(2 * (size_t)members->size, sizeof(channel))};
    LMX_PUSH(all, c);
    return c;
}

void communicators_start(void)
{
    group everyone = {plan->size};
    for (int rank = 0; rank < plan->size; rank++)
        everyone.members[rank] = rank;
    communicator_add(MPI_COMM_WORLD, &everyone, 1);
    communicator_add(MPI_COMM_SELF, &(group){1, {me->rank}}, 2);
}

void communicator_forget(const communicator *c)
{
    for (size_t i = 0; i < all.count; i++)
        if (all.at[i] == c)
            all.at[i] = all.at[--all.count];
}

communicator *communicator_of(MPI_Comm handle)
{
    for (size_t i = 0; i < all.count; i++)
        if (all.at[i]->handle == handle)
            return all.at[i];
    world_end_with(TAPE_FAILURE,
                   all.count ? "P%d uses a communicator that is null, or has been freed"
                             : "P%d calls MPI before MPI_Init",
                   me->rank);
    abort();
}

bool communicator_is_ignored(const communicator *c)
{
    const comm_info *known = comm_find(c->handle);
    return known && known->ignored;
}

communicator *communicator_to_use(MPI_Comm handle)
{
    communicator *c = communicator_of(handle);
    if (!self.inside && !communicator_is_ignored(c))
        world_refuse("PMPI calls, as Fortran and profiling tools make them");
    return c;
}

/* clang-format off */
MODELLED(Comm_rank, MPI_Comm comm, int *rank) { return *rank = communicator_of(comm)->rank, MPI_SUCCESS; }
MODELLED(Comm_size, MPI_Comm comm, int *size) { return *size = communicator_of(comm)->group.size, MPI_SUCCESS; }
MODELLED(Comm_group, MPI_Comm comm, MPI_Group *made) { return *made = group_handle(&communicator_of(comm)->group), MPI_SUCCESS; }
/* clang-format on */

MODELLED(Comm_compare, MPI_Comm a, MPI_Comm b, int *result)
{
    *result = group_compare(&communicator_of(a)->group, &communicator_of(b)->group);
    *result = *result == MPI_IDENT && a != b ? MPI_CONGRUENT : *result;
    return MPI_SUCCESS;
}

/* The model forgets the communicator last, since the callbacks of its attributes may still use
 * it. */
MODELLED(Comm_free, MPI_Comm *comm)
{
    const communicator *c = communicator_of(*comm);
    int result = NEXT(PMPI_Comm_free)(comm);
    if (result == MPI_SUCCESS)
        communicator_forget(c);
    return result;
}
