#include "explore/mpi/groups.h"

#include "base/memory.h"

/* Equal groups share an entry, and none is ever freed. */
static LMX_ARRAY(group *) all;

MPI_Group group_handle(const group *g)
{
    size_t i = 0;
    while (i < all.count && group_compare(all.at[i], g) != MPI_IDENT)
        i++;
    if (i == all.count)
        LMX_PUSH(all, memcpy(lmx_allocate(1, sizeof *g), g, sizeof *g));
    return g->size ? HANDLE_OF(MPI_Group, i) : MPI_GROUP_EMPTY;
}

const group *group_of(MPI_Group handle)
{
    static const group empty;
    if (handle != MPI_GROUP_EMPTY && INDEX_OF(handle) >= all.count)
        world_end_with(TAPE_FAILURE, "P%d uses a group that does not exist", me->rank);
    return handle == MPI_GROUP_EMPTY ? &empty : all.at[INDEX_OF(handle)];
}

int group_place(const group *g, int world_rank)
{
    int place = lmx_find(g->members, g->size, world_rank);
    return place < 0 ? MPI_UNDEFINED : place;
}

int group_compare(const group *a, const group *b)
{
    for (int i = 0; i < a->size; i++)
        if (group_place(b, a->members[i]) == MPI_UNDEFINED)
            return MPI_UNEQUAL;
    return a->size != b->size                                              ? MPI_UNEQUAL
           : memcmp(a->members, b->members, (size_t)a->size * sizeof(int)) ? MPI_SIMILAR
                                                                           : MPI_IDENT;
}

static void add_those(group *to, const group *from, const group *other, bool in_other)
{
    for (int i = 0; i < from->size; i++)
        if ((group_place(other, from->members[i]) != MPI_UNDEFINED) == in_other)
            to->members[to->size++] = from->members[i];
}

static int give(const group *g, MPI_Group *made)
{
    *made = group_handle(g);
    return MPI_SUCCESS;
}

static bool pick(const group *from, int place, group *picked)
{
    if (place < 0 || place >= from->size ||
        group_place(picked, from->members[place]) != MPI_UNDEFINED)
        return !mpi_error(MPI_COMM_WORLD, MPI_ERR_RANK, "names rank %d twice, or in a group of %d",
                          place, from->size);
    picked->members[picked->size++] = from->members[place];
    return true;
}

/* Makes a group from a list of ranks, or else from a list of ranges. */
static int choose(MPI_Group handle, int count, const int ranks[], int ranges[][3], bool includes,
                  MPI_Group *made)
{
    const group *from = group_of(handle);
    group picked = {0}, rest = {0};
    for (int i = 0; i < count && (ranks || ranges); i++) {
        const int *range = ranks ? (int[]){ranks[i], ranks[i], 1} : ranges[i];
        for (int place = range[0]; range[2] >= 0 ? place <= range[1] : place >= range[1];
             place += range[2])
            if (!pick(from, place, &picked))
                return MPI_ERR_RANK;
    }
    add_those(&rest, from, &picked, false);
    return give(includes ? &picked : &rest, made);
}

static int combine(const group *start, MPI_Group from, MPI_Group other, bool in_other,
                   MPI_Group *made)
{
    group g = *start;
    add_those(&g, group_of(from), group_of(other), in_other);
    return give(&g, made);
}

/* clang-format off */
MODELLED(Group_incl, MPI_Group g, int n, const int ranks[], MPI_Group *made) { return choose(g, n, ranks, NULL, true, made); }
MODELLED(Group_excl, MPI_Group g, int n, const int ranks[], MPI_Group *made) { return choose(g, n, ranks, NULL, false, made); }
MODELLED(Group_range_incl, MPI_Group g, int n, int ranges[][3], MPI_Group *made) { return choose(g, n, NULL, ranges, true, made); }
MODELLED(Group_range_excl, MPI_Group g, int n, int ranges[][3], MPI_Group *made) { return choose(g, n, NULL, ranges, false, made); }
MODELLED(Group_union, MPI_Group a, MPI_Group b, MPI_Group *made) { return combine(group_of(a), b, a, false, made); }
MODELLED(Group_intersection, MPI_Group a, MPI_Group b, MPI_Group *made) { return combine(&(group){0}, a, b, true, made); }
MODELLED(Group_difference, MPI_Group a, MPI_Group b, MPI_Group *made) { return combine(&(group){0}, a, b, false, made); }
MODELLED(Group_size, MPI_Group g, int *size) { return *size = group_of(g)->size, MPI_SUCCESS; }
MODELLED(Group_rank, MPI_Group g, int *rank) { return *rank = group_place(group_of(g), me->rank), MPI_SUCCESS; }
MODELLED(Group_compare, MPI_Group a, MPI_Group b, int *result) { return *result = group_compare(group_of(a), group_of(b)), MPI_SUCCESS; }
MODELLED(Group_free, MPI_Group *g) { return *g = MPI_GROUP_NULL, MPI_SUCCESS; }
/* clang-format on */

MODELLED(Group_translate_ranks, MPI_Group from, int count, const int ranks[], MPI_Group to,
         int places[])
{
    for (int i = 0; i < count; i++) {
        group one = {0};
        if (ranks[i] != MPI_PROC_NULL && !pick(group_of(from), ranks[i], &one))
            return MPI_ERR_RANK;
        places[i] = one.size ? group_place(group_of(to), one.members[0]) : MPI_PROC_NULL;
    }
    return MPI_SUCCESS;
}
