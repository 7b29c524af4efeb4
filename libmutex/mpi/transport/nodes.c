#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memfd_create */
#include "mpi/transport/nodes.h"

#include "mpi/transport/placement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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
    for (int other = 0; other < size; other++)
        nodes->neighbours += nodes->of_rank[other] == nodes->own;
    free(places);
    return MPI_SUCCESS;
}

void lmx_nodes_free(lmx_nodes *nodes)
{
    free(nodes->of_rank);
    free(nodes->leaders);
}

/* How the others of a node find what its leader has made. */
typedef struct {
    int64_t process, file, inode;
} address;

static int make_file(size_t bytes)
{
#ifdef __linux__
    int file = memfd_create("libmutex", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)bytes) == 0)
        return file;
    close(file);
#else
    errno = ENOSYS;
#endif
    return -1;
}

static int open_file(address leader)
{
    char path[64];
    struct stat facts;
    snprintf(path, sizeof path, "/proc/%lld/fd/%lld", (long long)leader.process,
             (long long)leader.file);
    /* In a container of its own, that number may be another process's. */
    errno = ESRCH;
    return stat(path, &facts) == 0 && (int64_t)facts.st_ino == leader.inode
               ? open(path, O_RDWR | O_CLOEXEC)
               : -1;
}

lmx_shared_memory *lmx_shared_memory_new(const lmx_nodes *nodes, MPI_Comm comm, size_t bytes,
                                         lmx_error *error)
{
    int rank, size, leader = nodes->leaders[nodes->own];
    struct stat facts = {0};
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int file = rank == leader ? make_file(bytes) : -1;
    int failure = rank == leader && (file < 0 || fstat(file, &facts) != 0) ? errno : 0;
    address own = {getpid(), file, (int64_t)facts.st_ino},
            *all = lmx_allocate((size_t)size, sizeof own);
    if (MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, comm) != MPI_SUCCESS)
        failure = EIO;
    if (rank != leader && all[leader].file >= 0 && (file = open_file(all[leader])) < 0)
        failure = errno;
    free(all);
    void *start =
        file < 0 ? MAP_FAILED : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    failure = file >= 0 && start == MAP_FAILED ? errno : failure;
    /* The leader's file must stay open until all have it. */
    if (MPI_Allreduce(MPI_IN_PLACE, &failure, 1, MPI_INT, MPI_MAX, comm) != MPI_SUCCESS)
        failure = EIO;
    if (file >= 0)
        close(file);
    if (failure && start != MAP_FAILED)
        munmap(start, bytes);
    if (failure) {
        lmx_error_set(error,
                      "the ranks of a node cannot share memory (%s); that needs Linux, and ranks "
                      "that can see each other's processes. Use another spec",
                      strerror(failure));
        return NULL;
    }
    lmx_shared_memory *memory = lmx_allocate(1, sizeof *memory);
    *memory = (lmx_shared_memory){start, bytes, 1};
    return memory;
}

void lmx_shared_memory_release(lmx_shared_memory *memory)
{
    if (!memory || --memory->users)
        return;
    munmap(memory->start, memory->bytes);
    free(memory);
}
