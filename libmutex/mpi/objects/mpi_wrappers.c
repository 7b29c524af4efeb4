/* The few MPI calls that libmutex stands in front of. Each is weak, and goes on to the next
 * definition in the program, so that a profiling tool's wrapper runs too. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */
#include "mpi/lock/finalize.h"
#include "mpi/transport/job.h"

#include <dlfcn.h>
#include <stdatomic.h>

#if defined(OPEN_MPI) || defined(MPICH_VERSION)
#define WRAPPER __attribute__((weak, visibility("default")))

/* `function` starts as the PMPI_ form, which is all that a static program has. */
static void find_next(const char *name, void *function)
{
    void *next = dlsym(RTLD_NEXT, name);
    lmx_require_same_mpi();
    if (next)
        memcpy(function, &next, sizeof next);
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF newest first. With the library's own set
 * before any of the program's, the program's delete callbacks find their locks alive. */
WRAPPER int MPI_Comm_set_attr(MPI_Comm comm, int key, void *value)
{
    int (*next)(MPI_Comm, int, void *) = PMPI_Comm_set_attr;
    find_next(__func__, &next);
    if (comm == MPI_COMM_SELF)
        lmx_hook_finalize();
    return next(comm, key, value);
}
#endif

#if defined(MPI_SESSION_NULL) && defined(WRAPPER)
/* A session has no attributes to hook into, and no communicator says which session it is from. But
 * MPI itself runs until the last of them ends. */
static atomic_int sessions;

static void before_session_ends(void)
{
    if (--sessions <= 0 && !lmx_world_is_up())
        lmx_finalize("MPI_Session_finalize");
}

static void note_session(MPI_Session session)
{
    static const char *const levels[] = {"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED",
                                         "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE", NULL};
    char name[32] = "MPI_THREAD_SINGLE";
    int room = sizeof name, found;
    MPI_Info info;
    if (PMPI_Session_get_info(session, &info) == MPI_SUCCESS) {
        PMPI_Info_get_string(info, "thread_level", &room, name, &found);
        PMPI_Info_free(&info);
    }
    int level = lmx_choice_index(name, levels); /* both MPIs number them from 0 */
    if (sessions++ == 0 || level < lmx_session_thread_level)
        lmx_session_thread_level = level;
}

WRAPPER int MPI_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session *session)
{
    int (*next)(MPI_Info, MPI_Errhandler, MPI_Session *) = PMPI_Session_init;
    find_next(__func__, &next);
    int result = next(info, handler, session);
    if (result == MPI_SUCCESS)
        note_session(*session);
    return result;
}

WRAPPER int MPI_Session_finalize(MPI_Session *session)
{
    int (*next)(MPI_Session *) = PMPI_Session_finalize;
    find_next(__func__, &next);
    before_session_ends();
    return next(session);
}
#endif

#ifdef MPICH_VERSION
/* MPICH turns its own locking off before it deletes those attributes, and so would crash if the
 * helper thread were in MPI then. */
WRAPPER int MPI_Finalize(void)
{
    int (*next)(void) = PMPI_Finalize;
    find_next(__func__, &next);
    lmx_stop_threads();
    return next();
}

/* Fortran's calls may go straight to the PMPI_ forms, past the wrappers above. */
static void set_result(MPI_Fint *ierror, int result)
{
    if (ierror) /* it is optional in mpi_f08 */
        *ierror = result;
}

static void finalize_in_c(MPI_Fint *ierror)
{
    set_result(ierror, PMPI_Finalize());
}

#define FORTRAN_FINALIZE(name)                                                                     \
    WRAPPER void name(MPI_Fint *ierror);                                                           \
    void name(MPI_Fint *ierror)                                                                    \
    {                                                                                              \
        void (*next)(MPI_Fint *) = finalize_in_c;                                                  \
        find_next(__func__, &next);                                                                \
        lmx_stop_threads();                                                                        \
        next(ierror);                                                                              \
    }

FORTRAN_FINALIZE(mpi_finalize_)
FORTRAN_FINALIZE(mpi_finalize_f08_)

#ifdef MPI_SESSION_NULL
WRAPPER void mpi_session_init_f08_(MPI_Fint *info, MPI_Fint *handler, MPI_Fint *session,
                                   MPI_Fint *ierror);
WRAPPER void mpi_session_finalize_f08_(MPI_Fint *session, MPI_Fint *ierror);

/* In MPICH, a handle is the same number in both languages. */
void mpi_session_init_f08_(MPI_Fint *info, MPI_Fint *handler, MPI_Fint *session, MPI_Fint *ierror)
{
    set_result(ierror, MPI_Session_init(*info, *handler, session));
}

void mpi_session_finalize_f08_(MPI_Fint *session, MPI_Fint *ierror)
{
    set_result(ierror, MPI_Session_finalize(session));
}
#endif
#endif
