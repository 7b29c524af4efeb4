#include "mpi/transport/job.h"

#include "base/text.h"
#include "mpi/transport/clock.h"

#include <stdatomic.h>
#include <stdio.h>

#define QUOTED(text) #text
#define VALUE_OF(macro) QUOTED(macro)

/* MPICH's MPI_MAX_LIBRARY_VERSION_STRING, which is far larger than Open MPI's. */
enum { LONGEST_VERSION = 8192 };

static atomic_int world_rank = -1, world_size;

bool lmx_is_forked;

bool lmx_world_is_up(void)
{
    int started, ended;
    if (lmx_is_forked)
        return false;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

bool lmx_may_be_from_session(MPI_Comm comm)
{
#ifdef MPI_SESSION_NULL
    int ended;
    MPI_Finalized(&ended);
    return !ended && comm != MPI_COMM_WORLD && comm != MPI_COMM_SELF && comm != MPI_COMM_NULL;
#else
    return false;
#endif
}

int lmx_session_thread_level = -1;

int lmx_query_thread(int *level)
{
    *level = lmx_session_thread_level;
    return *level < 0 || lmx_world_is_up() ? MPI_Query_thread(level) : MPI_SUCCESS;
}

static void with_world_group(void (*use)(MPI_Group world, void *argument), void *argument)
{
    MPI_Group world;
#ifdef MPI_SESSION_NULL
    MPI_Session session = MPI_SESSION_NULL;
    if (!lmx_world_is_up()) {
        PMPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
        use(world, argument);
        MPI_Group_free(&world);
        PMPI_Session_finalize(&session);
        return;
    }
#endif
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    use(world, argument);
    MPI_Group_free(&world);
}

static void find_place(MPI_Group world, void *unused)
{
    int rank, size;
    MPI_Group_rank(world, &rank);
    MPI_Group_size(world, &size);
    world_size = size;
    world_rank = rank;
}

int lmx_world_rank(void)
{
    if (world_rank < 0)
        with_world_group(find_place, NULL);
    return world_rank;
}

int lmx_world_size(void)
{
    lmx_world_rank();
    return world_size;
}

typedef struct {
    MPI_Group group;
    int size, *ranks;
} translation;

static void translate(MPI_Group world, void *argument)
{
    translation *t = argument;
    for (int rank = 0; rank < t->size; rank++)
        MPI_Group_translate_ranks(t->group, 1, &rank, world, &t->ranks[rank]);
}

int *lmx_world_ranks(MPI_Comm comm)
{
    translation t;
    MPI_Comm_group(comm, &t.group);
    MPI_Comm_size(comm, &t.size);
    t.ranks = lmx_allocate((size_t)t.size, sizeof(int));
    with_world_group(translate, &t);
    MPI_Group_free(&t.group);
    return t.ranks;
}

void lmx_name_mpi(char *text, size_t room)
{
    char version[LONGEST_VERSION + MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    snprintf(text, room, "%.*s", (int)strcspn(version, ",\n"), version);
    for (char *tab; (tab = strchr(text, '\t'));)
        *tab = ' ';
}

/* The two families of MPI differ in what a handle is, so no call that takes one can work. */
void lmx_require_same_mpi(void)
{
    char running[80];
    lmx_name_mpi(running, sizeof running);
#if defined(OPEN_MPI)
    const char *built = "Open MPI " VALUE_OF(OMPI_MAJOR_VERSION) "." VALUE_OF(OMPI_MINOR_VERSION);
    bool fits =
        !strstr(running, "MPICH") && !strstr(running, "MVAPICH") && !strstr(running, "Intel");
#elif defined(MPICH_VERSION)
    const char *built = "MPICH " MPICH_VERSION;
    bool fits = !strstr(running, "Open MPI");
#else
    const char *built = running;
    bool fits = true;
#endif
    if (fits)
        return;
    fprintf(stderr,
            "libmutex: this libmutex was built with %s, but the program runs with %s; build both "
            "with the same mpicc, as in \"make MPICC=...\"\n",
            built, running);
    fflush(NULL);
    _Exit(1);
}

bool lmx_is_fatal(MPI_Errhandler handler)
{
#ifdef MPI_ERRORS_ABORT
    if (handler == MPI_ERRORS_ABORT)
        return true;
#endif
    return handler == MPI_ERRORS_ARE_FATAL || handler == MPI_ERRHANDLER_NULL;
}

void lmx_append_mpi_error(lmx_error *error, int code)
{
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, cause, &length);
    lmx_error_append(error, "%.*s", (int)strcspn(cause, "\n"), cause);
}

const char *lmx_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void lmx_warn(const char *format, ...)
{
    lmx_error line;
    lmx_text printable = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    if (world_rank >= 0 || lmx_world_is_up())
        lmx_error_prepend(&line, "rank %d: ", lmx_world_rank());
    lmx_text_add_printable(&printable, line.text);
    fprintf(stderr, "libmutex: %s\n", printable.at);
    lmx_text_free(&printable);
}

void lmx_abort_job(MPI_Comm comm)
{
    if (lmx_is_forked) /* its buffers are copies of the parent's, and the job goes on */
        _Exit(1);
    fflush(NULL);
    comm = lmx_world_is_up() ? MPI_COMM_WORLD : comm;
    if (comm != MPI_COMM_NULL) {
        /* An abort can outrun the launcher's forwarding of output. */
        lmx_sleep(50 * LMX_MILLISECOND);
        MPI_Abort(comm, 1);
    }
    _Exit(1);
}
