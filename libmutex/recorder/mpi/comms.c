#include "recorder/mpi/comms.h"

#include "base/memory.h"
#include "base/random.h"
#include "mpi/transport/job.h"

int thread_level;

static int key;
static const program_thread *main_thread;
/* It is never freed, and a leak checker in the program must not blame anybody for that. */
static comm_info *volatile of_self;

comm_info *comm_retain(comm_info *info)
{
    info->users++;
    return info;
}

void comm_release(comm_info *info)
{
    if (info && --info->users == 0)
        free(info);
}

static int on_freed(MPI_Comm comm, int unused_key, void *info, void *unused)
{
    /* Open MPI 4 frees a communicator under a barrier that still uses it. */
    if (comm != MPI_COMM_WORLD)
        PMPI_Waitall(MOST_ANNOUNCED, ((comm_info *)info)->announced,
                     (MPI_Status[MOST_ANNOUNCED]){{0}});
    if (comm != MPI_COMM_SELF) /* whose other callbacks may still use it */
        comm_release(info);
    return MPI_SUCCESS;
}

comm_info *comm_adopt(MPI_Comm comm, uint64_t origin, bool ignored)
{
    int size, *members = lmx_world_ranks(comm);
    PMPI_Comm_size(comm, &size);
    size_t bytes = (size_t)size * sizeof *members;
    comm_info *info = lmx_allocate(1, sizeof *info + bytes);
    *info = (comm_info){lmx_hash(members, bytes, origin), 1, .ignored = ignored, .size = size};
    PMPI_Comm_rank(comm, &info->rank);
    for (int i = 0; i < MOST_ANNOUNCED; i++)
        info->announced[i] = MPI_REQUEST_NULL;
    memcpy(info->members, members, bytes);
    free(members);
    PMPI_Comm_set_attr(comm, key, info);
    if (!ignored)
        call_record((tape_row){TAPE_COMM, .comm = info->id}, info->members, bytes);
    return info;
}

void comms_start(void)
{
    main_thread = &self;
    PMPI_Query_thread(&thread_level);
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_freed, &key, NULL);
    comm_adopt(MPI_COMM_WORLD, 1, false);
    of_self = comm_adopt(MPI_COMM_SELF, 2, false);
}

comm_info *comm_find(MPI_Comm comm)
{
    comm_info *info;
    int found = 0;
    if (comm != MPI_COMM_NULL)
        PMPI_Comm_get_attr(comm, key, &info, &found);
    return found ? info : NULL;
}

void note_unmodelled(const char *name)
{
    static LMX_ARRAY(const char *) named;
    for (size_t i = 0; i < named.count; i++)
        if (named.at[i] == name)
            return;
    LMX_PUSH(named, name);
    call_record((tape_row){TAPE_UNMODELLED}, name, strlen(name));
}

void note_caller(void)
{
    if (thread_level == MPI_THREAD_MULTIPLE || writer_header->unsafe_threads)
        return;
    writer_header->unsafe_threads = thread_level < MPI_THREAD_SERIALIZED && &self != main_thread;
    for (const program_thread *other = threads; other; other = other->next)
        writer_header->unsafe_threads |= other != &self && other->blocked;
}

bool comm_call_begin(MPI_Comm comm, comm_info **info)
{
    if (!mpi_call_begin())
        return false;
    *info = comm_find(comm);
    if (*info && !(*info)->ignored) {
        note_caller();
        return true;
    }
    if (!*info && comm != MPI_COMM_NULL)
        note_unmodelled("an intercommunicator, or a communicator from a session");
    call_end();
    return false;
}
