/* Grids and graphs. Ranks are never reordered. */
#include "explore/mpi/creation.h"

#include "base/memory.h"

enum { SIZES, WRAPS };
enum { INDEX, EDGES };

static int *copy_of(const int *first, const int *second, int count)
{
    int *copy = lmx_allocate(2 * (size_t)count, sizeof *copy);
    for (int i = 0; i < count; i++) {
        copy[i] = first[i];
        copy[count + i] = second ? second[i] : 0;
    }
    return copy;
}

static int give(int *to, int room, const int *from, int count)
{
    for (int i = 0; i < room && i < count; i++)
        to[i] = from[i];
    return MPI_SUCCESS;
}

/* Makes a communicator with this topology from the first `size` ranks. */
static int create(const char *call, MPI_Comm comm, int size, topology t, MPI_Comm *made)
{
    group members = communicator_of(comm)->group;
    if (size < 0 || size > members.size)
        return mpi_error(comm, MPI_ERR_ARG, "gives %s %d ranks, but has %d", call, size,
                         members.size);
    members.size = size;
    communicator *c = creation_of(call, comm, &members, made);
    if (c)
        c->topology = t;
    return MPI_SUCCESS;
}

static const topology *topology_of(MPI_Comm comm, int kind)
{
    const topology *t = &communicator_of(comm)->topology;
    if (t->kind != kind)
        world_end_with(TAPE_FAILURE,
                       "P%d asks about a topology that its communicator does not have", me->rank);
    return t;
}

MODELLED(Topo_test, MPI_Comm comm, int *kind)
{
    *kind =
        communicator_of(comm)->topology.kind ? communicator_of(comm)->topology.kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

/* ---- Grids ---- */

static int stride_of(const topology *t, int dimension)
{
    int stride = 1;
    for (int later = dimension + 1; later < t->counts[0]; later++)
        stride *= t->lists[SIZES][later];
    return stride;
}

static int coordinate(const topology *t, int rank, int dimension)
{
    return rank / stride_of(t, dimension) % t->lists[SIZES][dimension];
}

static int moved(const topology *t, int rank, int dimension, int by)
{
    int size = t->lists[SIZES][dimension], from = coordinate(t, rank, dimension), to = from + by;
    if (!t->lists[WRAPS][dimension] && (to < 0 || to >= size))
        return MPI_PROC_NULL;
    return rank + ((to % size + size) % size - from) * stride_of(t, dimension);
}

MODELLED(Cart_create, MPI_Comm comm, int count, const int sizes[], const int wraps[], int reorders,
         MPI_Comm *made)
{
    topology t = {MPI_CART, {count}, {copy_of(sizes, NULL, count), copy_of(wraps, NULL, count)}};
    return create("MPI_Cart_create", comm, stride_of(&t, -1), t, made);
}

MODELLED(Cart_sub, MPI_Comm comm, const int stays[], MPI_Comm *made)
{
    const communicator *parent = communicator_of(comm);
    const topology *t = topology_of(comm, MPI_CART);
    topology sub = {MPI_CART,
                    {0},
                    {copy_of(t->lists[SIZES], NULL, t->counts[0]),
                     copy_of(t->lists[WRAPS], NULL, t->counts[0])}};
    group members = {0};
    for (int d = 0; d < t->counts[0]; d++) {
        sub.lists[SIZES][sub.counts[0]] = t->lists[SIZES][d];
        sub.lists[WRAPS][sub.counts[0]] = t->lists[WRAPS][d];
        sub.counts[0] += stays[d] != 0;
    }
    for (int rank = 0; rank < parent->group.size; rank++) {
        bool belongs = true;
        for (int d = 0; d < t->counts[0]; d++)
            belongs &= stays[d] || coordinate(t, rank, d) == coordinate(t, parent->rank, d);
        if (belongs)
            members.members[members.size++] = parent->group.members[rank];
    }
    creation_of("MPI_Cart_sub", comm, &members, made)->topology = sub;
    return MPI_SUCCESS;
}

MODELLED(Cartdim_get, MPI_Comm comm, int *count)
{
    return give(count, 1, topology_of(comm, MPI_CART)->counts, 1);
}

MODELLED(Cart_coords, MPI_Comm comm, int rank, int room, int coordinates[])
{
    const topology *t = topology_of(comm, MPI_CART);
    for (int d = 0; d < room && d < t->counts[0]; d++)
        coordinates[d] = coordinate(t, rank, d);
    return MPI_SUCCESS;
}

MODELLED(Cart_get, MPI_Comm comm, int room, int sizes[], int wraps[], int coordinates[])
{
    const topology *t = topology_of(comm, MPI_CART);
    give(sizes, room, t->lists[SIZES], t->counts[0]);
    give(wraps, room, t->lists[WRAPS], t->counts[0]);
    return PMPI_Cart_coords(comm, communicator_of(comm)->rank, room, coordinates);
}

MODELLED(Cart_rank, MPI_Comm comm, const int coordinates[], int *rank)
{
    const topology *t = topology_of(comm, MPI_CART);
    *rank = 0;
    for (int d = 0; d < t->counts[0]; d++)
        if ((*rank = moved(t, *rank, d, coordinates[d])) == MPI_PROC_NULL)
            return mpi_error(comm, MPI_ERR_ARG, "gives MPI_Cart_rank a place outside the grid");
    return MPI_SUCCESS;
}

MODELLED(Cart_shift, MPI_Comm comm, int dimension, int by, int *from, int *to)
{
    const topology *t = topology_of(comm, MPI_CART);
    if (dimension < 0 || dimension >= t->counts[0])
        return mpi_error(comm, MPI_ERR_DIMS,
                         "shifts along a dimension that the grid does not have");
    *from = moved(t, communicator_of(comm)->rank, dimension, -by);
    *to = moved(t, communicator_of(comm)->rank, dimension, by);
    return MPI_SUCCESS;
}

/* ---- Graphs ---- */

MODELLED(Graph_create, MPI_Comm comm, int size, const int index[], const int edges[], int reorders,
         MPI_Comm *made)
{
    int count = size > 0 ? index[size - 1] : 0;
    return create("MPI_Graph_create", comm, size,
                  (topology){MPI_GRAPH,
                             {size, count},
                             {copy_of(index, NULL, size), copy_of(edges, NULL, count)}},
                  made);
}

MODELLED(Graphdims_get, MPI_Comm comm, int *size, int *edges)
{
    *size = topology_of(comm, MPI_GRAPH)->counts[INDEX];
    *edges = topology_of(comm, MPI_GRAPH)->counts[EDGES];
    return MPI_SUCCESS;
}

MODELLED(Graph_get, MPI_Comm comm, int index_room, int edge_room, int index[], int edges[])
{
    const topology *t = topology_of(comm, MPI_GRAPH);
    give(index, index_room, t->lists[INDEX], t->counts[INDEX]);
    return give(edges, edge_room, t->lists[EDGES], t->counts[EDGES]);
}

MODELLED(Graph_neighbors_count, MPI_Comm comm, int rank, int *count)
{
    const int *index = topology_of(comm, MPI_GRAPH)->lists[INDEX];
    *count = index[rank] - (rank ? index[rank - 1] : 0);
    return MPI_SUCCESS;
}

MODELLED(Graph_neighbors, MPI_Comm comm, int rank, int room, int neighbours[])
{
    const topology *t = topology_of(comm, MPI_GRAPH);
    int first = rank ? t->lists[INDEX][rank - 1] : 0;
    return give(neighbours, room, t->lists[EDGES] + first, t->lists[INDEX][rank] - first);
}

MODELLED(Dist_graph_create_adjacent, MPI_Comm comm, int in, const int sources[],
         const int in_weights[], int out, const int destinations[], const int out_weights[],
         MPI_Info info, int reorders, MPI_Comm *made)
{
    bool weighted = in_weights != MPI_UNWEIGHTED;
    topology t = {MPI_DIST_GRAPH,
                  {in, out},
                  {copy_of(sources, weighted ? in_weights : NULL, in),
                   copy_of(destinations, weighted ? out_weights : NULL, out)},
                  weighted};
    return create("MPI_Dist_graph_create_adjacent", comm, communicator_of(comm)->group.size, t,
                  made);
}

MODELLED(Dist_graph_neighbors_count, MPI_Comm comm, int *in, int *out, int *weighted)
{
    const topology *t = topology_of(comm, MPI_DIST_GRAPH);
    *in = t->counts[0];
    *out = t->counts[1];
    *weighted = t->has_weights;
    return MPI_SUCCESS;
}

MODELLED(Dist_graph_neighbors, MPI_Comm comm, int in, int sources[], int in_weights[], int out,
         int destinations[], int out_weights[])
{
    const topology *t = topology_of(comm, MPI_DIST_GRAPH);
    if (t->has_weights && in_weights != MPI_UNWEIGHTED) {
        give(in_weights, in, t->lists[0] + t->counts[0], t->counts[0]);
        give(out_weights, out, t->lists[1] + t->counts[1], t->counts[1]);
    }
    give(sources, in, t->lists[0], t->counts[0]);
    return give(destinations, out, t->lists[1], t->counts[1]);
}
