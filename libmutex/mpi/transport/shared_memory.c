/* A node's leader makes a file in memory, and sends it to each neighbour over a local socket. That
 * works where ranks may not look at each other's processes, as in rootless containers. The sockets
 * have abstract names, which are no files and end with their processes. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memfd_create */
#include "mpi/transport/shared_memory.h"

#include "base/memory.h"

#include <errno.h>
#include <sys/mman.h>

#ifdef __linux__
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* What each rank tells the others. A leader tells of its file, and its neighbours of their sockets.
 */
typedef struct {
    uint64_t inode;
    char secret[16];
} introduction;

static int open_socket(void)
{
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static struct sockaddr_un address_of(const introduction *rank)
{
    struct sockaddr_un address = {AF_UNIX};
    memcpy(address.sun_path + 1, LMX_SOCKET_PREFIX, sizeof LMX_SOCKET_PREFIX);
    memcpy(address.sun_path + 1 + sizeof LMX_SOCKET_PREFIX, rank, sizeof *rank);
    return address;
}

static int make_file(size_t bytes, introduction *own)
{
    struct stat facts;
    int file = memfd_create("libmutex", MFD_CLOEXEC);
    if (file >= 0 && ftruncate(file, (off_t)bytes) == 0 && fstat(file, &facts) == 0)
        own->inode = facts.st_ino;
    return file;
}

/* The name is random, so that no stranger can have taken it beforehand. */
static int make_inbox(introduction *own, int *failure)
{
    int inbox = open_socket();
    struct stat facts = {0};
    bool is_named =
        inbox >= 0 && fstat(inbox, &facts) == 0 && getentropy(own->secret, sizeof own->secret) == 0;
    own->inode = facts.st_ino;
    struct sockaddr_un address = address_of(own);
    if (!is_named || bind(inbox, (struct sockaddr *)&address, sizeof address) != 0)
        *failure = errno;
    return inbox;
}

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} file_message;

/* A socket of its own for each, since one socket holds only so many unread messages. */
static int send_file(int file, const introduction *to)
{
    struct sockaddr_un address = address_of(to);
    file_message control = {.bytes = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &file, sizeof file);
    struct msghdr message = {&address, sizeof address, .msg_control = &control,
                             .msg_controllen = sizeof control};
    int outbox = open_socket();
    int failure = outbox < 0 || sendmsg(outbox, &message, 0) < 0 ? errno : 0;
    if (outbox >= 0)
        close(outbox);
    return failure;
}

/* Any process of the machine may write to the inbox, so only the leader's own file counts. */
static int receive_file(int inbox, const introduction *leader)
{
    for (;;) {
        file_message control;
        struct msghdr message = {.msg_control = &control, .msg_controllen = CMSG_LEN(sizeof(int))};
        struct stat facts;
        int file;
        if (recvmsg(inbox, &message, MSG_CMSG_CLOEXEC) < 0)
            return -1;
        if (!CMSG_FIRSTHDR(&message))
            continue;
        memcpy(&file, CMSG_DATA(&control.header), sizeof file);
        if (fstat(file, &facts) == 0 && facts.st_ino == leader->inode)
            return file;
        close(file);
    }
}

static int share_failure(MPI_Comm comm, int failure, int *failed_rank)
{
    int own[] = {failure, 0};
    MPI_Comm_rank(comm, &own[1]);
    if (MPI_Allreduce(MPI_IN_PLACE, own, 1, MPI_2INT, MPI_MAXLOC, comm) != MPI_SUCCESS)
        return EIO;
    *failed_rank = own[1];
    return own[0];
}

/* Returns the same error number on every rank, or 0. */
static int share_file(const lmx_nodes *nodes, MPI_Comm comm, size_t bytes, int *file,
                      int *failed_rank)
{
    int rank, size, leader = nodes->leaders[nodes->own], failure = 0, inbox = -1;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    introduction own = {0}, *all = lmx_allocate((size_t)size, sizeof own);
    if (rank != leader)
        inbox = make_inbox(&own, &failure);
    else if ((*file = make_file(bytes, &own)) < 0 || !own.inode)
        failure = errno;
    if (MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, comm) != MPI_SUCCESS)
        failure = EIO;
    for (int other = leader + 1; rank == leader && !failure && other < size; other++)
        if (nodes->of_rank[other] == nodes->own)
            failure = send_file(*file, &all[other]);
    failure = share_failure(comm, failure, failed_rank);
    if (!failure && rank != leader)
        *file = receive_file(inbox, &all[leader]);
    if (inbox >= 0)
        close(inbox);
    free(all);
    return failure;
}

static int map(const lmx_nodes *nodes, MPI_Comm comm, size_t bytes, void **start, int *failed_rank)
{
    int file = -1, failure = share_file(nodes, comm, bytes, &file, failed_rank);
    if (!failure) {
        *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        failure = share_failure(comm, *start == MAP_FAILED ? errno : 0, failed_rank);
    }
    if (file >= 0)
        close(file);
    return failure;
}
#else
static int map(const lmx_nodes *nodes, MPI_Comm comm, size_t bytes, void **start, int *failed_rank)
{
    return ENOSYS;
}
#endif

void *lmx_shared_memory_map(const lmx_nodes *nodes, MPI_Comm comm, size_t bytes, lmx_error *error)
{
    void *start = MAP_FAILED;
    int rank = 0, failure = map(nodes, comm, bytes, &start, &rank);
    if (!failure)
        return start;
    if (start != MAP_FAILED)
        munmap(start, bytes);
    if (failure == ENOMEM)
        lmx_error_set(error, "rank %d has no memory for %zu shared bytes", rank, bytes);
    else
        lmx_error_set(error,
                      "the ranks of a node cannot share memory (%s); that needs Linux, and ranks "
                      "in one network namespace",
                      strerror(failure));
    return NULL;
}

void lmx_shared_memory_unmap(void *start, size_t bytes)
{
    munmap(start, bytes);
}
