#include "mpi/transport/nodes.h"

#include "mpi/transport/placement.h"

int lmx_nodes_find(lmx_nodes *nodes, MPI_Comm comm)
{
    int failure, rank, size;
    lmx_place *places = lmx_places_gather(comm, &failure);
    if (!places)
        return failure;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    *nodes = (lmx_nodes){.of_rank = lmx_allocate((size_t)size, sizeof(int)),
                         .leaders = lmx_allocate((size_t)size, sizeof(int))};
    for (int i = 0; i < size; i++)
        nodes->of_rank[places[i].rank] = places[i].within[LMX_NODE];
    for (int other = 0; other < size; other++) {
        int leader = nodes->of_rank[other];
        if (leader == other)
            nodes->leaders[nodes->count++] = other;
        nodes->of_rank[other] = leader == other ? nodes->count - 1 : nodes->of_rank[leader];
    }
    nodes->own = nodes->of_rank[rank];
    int *counts = lmx_allocate((size_t)nodes->count, sizeof *counts);
    for (int other = 0; other < size; other++)
        if (++counts[nodes->of_rank[other]] > nodes->most_neighbours)
            nodes->most_neighbours++;
    free(counts);
    free(places);
    return MPI_SUCCESS;
}

void lmx_nodes_free(lmx_nodes *nodes)
{
    free(nodes->of_rank);
    free(nodes->leaders);
}
