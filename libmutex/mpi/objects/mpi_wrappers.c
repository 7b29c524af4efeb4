/* The few MPI calls that libmutex stands in front of. Each is weak, and goes on to the next
 * definition in the program, so that a profiling tool's wrapper runs too. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */
#include "mpi/lock/finalize.h"
#include "mpi/transport/job.h"

#include <dlfcn.h>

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
#endif
