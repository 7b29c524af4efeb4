#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for on_exit */
#include "mpi/transport/process.h"

#include "mpi/transport/job.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

bool lmx_parent_returns_errors;

/* The child could not ask: another thread may be holding MPI's own locks as the parent forks. */
static _Thread_local bool returns_errors;

static void before_fork(void)
{
    MPI_Errhandler handler;
    if (!lmx_world_is_up())
        return;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    returns_errors = !lmx_is_fatal(handler);
    MPI_Errhandler_free(&handler);
}

static void in_child(void)
{
    lmx_is_forked = true;
    lmx_parent_returns_errors = returns_errors;
}

void lmx_watch_forks(void)
{
    static bool is_watching;
    is_watching = is_watching || pthread_atfork(before_fork, NULL, in_child) == 0;
}

void lmx_die(void)
{
    fflush(NULL);
    raise(SIGKILL);
    abort();
}

static bool dies_at_exit;

void lmx_die_at_exit(void)
{
    dies_at_exit = true;
}

static void die_now(int status, void *unused)
{
    lmx_die();
}

/* A destructor runs after the program's exit handlers, which may yet call MPI_Finalize. A handler
 * that is added now runs after all other destructors too, such as the one that flushes Fortran's
 * files. */
__attribute__((destructor)) static void at_exit(void)
{
    if (!dies_at_exit || !lmx_world_is_up())
        return;
    lmx_warn("exits without MPI_Finalize, so it counts as dead, and kills itself to say so");
#ifdef __GLIBC__
    on_exit(die_now, NULL);
#else
    die_now(0, NULL);
#endif
}
