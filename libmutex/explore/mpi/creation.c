#include "explore/mpi/creation.h"

#include "base/memory.h"
#include "base/random.h"
#include "explore/mpi/collectives.h"

static communicator *add(const communicator *parent, const group *members, uint64_t origin,
                         MPI_Comm *made)
{
    *made = MPI_COMM_NULL;
    if (group_place(members, me->rank) == MPI_UNDEFINED)
        return NULL;
    NEXT(PMPI_Comm_split)(parent->handle, 0, 0, made);
    return communicator_add(*made, members, origin);
}

static uint64_t origin_in(const communicator *parent)
{
    return lmx_stir(parent->context, (uint64_t)parent->collectives);
}

communicator *creation_of(const char *call, MPI_Comm parent, const group *members, MPI_Comm *made)
{
    collective_run((collective){call, NO_FLOW}, parent, NULL);
    return add(communicator_of(parent), members, origin_in(communicator_of(parent)), made);
}

static int duplicate(const char *call, MPI_Comm comm, MPI_Comm *made, MPI_Request *handle)
{
    const communicator *parent = communicator_of(comm);
    int result = collective_run((collective){call, NO_FLOW}, comm, handle);
    uint64_t origin = origin_in(parent);
    result = result ? result : NEXT(PMPI_Comm_dup)(comm, made);
    if (!result)
        communicator_add(*made, &parent->group, origin)->topology = parent->topology;
    return result;
}

static int split(const char *call, MPI_Comm comm, int colour, int key, MPI_Comm *made)
{
    const communicator *parent = communicator_of(comm);
    int all[EXPLORE_MOST_RANKS][2], keys[EXPLORE_MOST_RANKS];
    group members = {0};
    collective_run((collective){call,
                                TAPE_ALL_TO_ALL,
                                0,
                                {{(int[]){colour, key}, 2, MPI_INT}},
                                {{all, 2, MPI_INT}, true}},
                   comm, NULL);
    for (int rank = 0; colour != MPI_UNDEFINED && rank < parent->group.size; rank++) {
        if (all[rank][0] != colour)
            continue;
        int at = members.size++;
        for (; at && keys[at - 1] > all[rank][1]; at--) {
            keys[at] = keys[at - 1];
            members.members[at] = members.members[at - 1];
        }
        keys[at] = all[rank][1];
        members.members[at] = parent->group.members[rank];
    }
    add(parent, &members, origin_in(parent), made);
    return MPI_SUCCESS;
}

/* clang-format off */
MODELLED(Comm_dup, MPI_Comm comm, MPI_Comm *made) { return duplicate("MPI_Comm_dup", comm, made, NULL); }
MODELLED(Comm_dup_with_info, MPI_Comm comm, MPI_Info info, MPI_Comm *made) { return duplicate("MPI_Comm_dup_with_info", comm, made, NULL); }
MODELLED(Comm_idup, MPI_Comm comm, MPI_Comm *made, MPI_Request *handle) { return duplicate("MPI_Comm_idup", comm, made, handle); }
MODELLED(Comm_split, MPI_Comm comm, int colour, int key, MPI_Comm *made) { return split("MPI_Comm_split", comm, colour, key, made); }
MODELLED(Comm_create, MPI_Comm comm, MPI_Group members, MPI_Comm *made) { return creation_of("MPI_Comm_create", comm, group_of(members), made), MPI_SUCCESS; }
/* clang-format on */

/* All ranks are on one node. */
MODELLED(Comm_split_type, MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made)
{
    int colour = type == MPI_UNDEFINED ? MPI_UNDEFINED : 0;
    return split("MPI_Comm_split_type", comm, colour, key, made);
}

/* Its members work out the same origin with no message, since each has made this same call equally
 * often. */
MODELLED(Comm_create_group, MPI_Comm comm, MPI_Group handle, int tag, MPI_Comm *made)
{
    static LMX_ARRAY(uint64_t) used;
    const group *members = group_of(handle);
    uint64_t origin = lmx_hash(members->members, (size_t)members->size * sizeof(int),
                               ~communicator_of(comm)->context + (uint64_t)tag);
    for (size_t i = 0; i < used.count; i++)
        origin += used.at[i] == origin;
    LMX_PUSH(used, origin);
    bool was_inside = self.inside;
    self.inside = true;
    add(communicator_of(comm), members, origin, made);
    self.inside = was_inside;
    return MPI_SUCCESS;
}
