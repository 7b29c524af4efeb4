/* The model's communicators. The handle that the program gets is a real communicator with one rank.
 * So the real MPI keeps its attributes, its name and its error handler, and the model only its
 * members and messages. */
#ifndef LMX_EXPLORE_COMMS_H
#define LMX_EXPLORE_COMMS_H

#include "explore/mpi/groups.h"
#include "explore/world/network.h"

/* A grid has the sizes of its dimensions and whether they wrap; a graph has its index and edges; a
 * distributed one has its sources and destinations, each followed by their weights. */
typedef struct {
    int kind; /* as MPI_Topo_test gives it, or 0 for none */
    int counts[2];
    int *lists[2];
    bool has_weights;
} topology;

/* It is never freed, since requests may outlive its handle. */
typedef struct {
    MPI_Comm handle;
    uint64_t context; /* of its messages; the next is that of its collective calls */
    group group;
    int rank;
    int collectives; /* so far */
    channel *channels;
    topology topology;
} communicator;

/* In a rank, as MPI starts. */
void communicators_start(void);
/* Adds a communicator. `origin` identifies it across the ranks, so all members must give the
 * same. */
communicator *communicator_add(MPI_Comm handle, const group *members, uint64_t origin);
void communicator_forget(const communicator *c);

/* Both end the run if the handle is no communicator. Use the second for a call that must also be
 * recorded. */
communicator *communicator_of(MPI_Comm handle);
communicator *communicator_to_use(MPI_Comm handle);

/* Whether it is libmutex's own. */
bool communicator_is_ignored(const communicator *c);

#endif
