#include "mpi/transport/deaths.h"

#include "mpi/transport/exits.h"
#include "mpi/transport/job.h"
#include "mpi/transport/process.h"

#include <signal.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#define LAUNCH "mpirun --with-ft ulfm -n 4 ./program"

#ifdef OMPI_HAVE_MPI_EXT_FTMPI

bool lmx_deaths_are_survivable(lmx_error *error)
{
    int *is_on, found = 0;
    if (!lmx_world_is_up())
        return lmx_fail(error, "survive=yes needs MPI_Init_thread, and not only a session");
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPIX_FT, (void *)&is_on, &found);
    return (found && *is_on) ||
           lmx_fail(error, "survive=yes needs MPI's fault tolerance, which this launch has not "
                           "turned on; start the job as in \"" LAUNCH "\"");
}

bool lmx_deaths_explain(lmx_deaths *deaths, MPI_Comm comm, int result)
{
    int class, count;
    MPI_Error_class(result, &class);
    if (!deaths->is_dead ||
        (class != MPIX_ERR_PROC_FAILED && class != MPIX_ERR_PROC_FAILED_PENDING))
        return false;
    MPI_Group all, failed;
    MPIX_Comm_failure_ack(comm); /* or else a wildcard receive would go on reporting them */
    MPIX_Comm_failure_get_acked(comm, &failed);
    MPI_Comm_group(comm, &all);
    MPI_Group_size(failed, &count);
    for (int i = 0, rank; i < count; i++) {
        MPI_Group_translate_ranks(failed, 1, &i, all, &rank);
        deaths->count += !deaths->is_dead[rank];
        deaths->is_dead[rank] = true;
    }
    MPI_Group_free(&all);
    if (count)
        MPI_Group_free(&failed);
    return true;
}

bool lmx_deaths_spared_message(int result)
{
    int class;
    MPI_Error_class(result, &class);
    return class == MPIX_ERR_PROC_FAILED_PENDING;
}

/* With fault tolerance, MPI_Finalize has a barrier among the survivors. Open MPI then adds one of
 * its launcher's, which may wait for the dead for ever. This is the variable behind
 * "--mca async_mpi_finalize 1", which leaves that out, and which MPI_T cannot write. */
extern bool ompi_async_mpi_finalize __attribute__((weak));

void lmx_deaths_expect(MPI_Comm comm)
{
    /* Or else a write to a dead rank's socket would kill this one too. */
    struct sigaction on_broken_pipe;
    if (sigaction(SIGPIPE, NULL, &on_broken_pipe) == 0 && on_broken_pipe.sa_handler == SIG_DFL)
        signal(SIGPIPE, SIG_IGN);
    lmx_die_at_exit();
    lmx_hear_of_exits();
    int likeness;
    MPI_Comm_compare(comm, MPI_COMM_WORLD, &likeness);
    if (likeness != MPI_UNEQUAL && &ompi_async_mpi_finalize) /* all ranks must, or none */
        ompi_async_mpi_finalize = true;
}

int lmx_survivors_vote(MPI_Comm comm, int *flag, MPI_Request *request)
{
    return MPIX_Comm_iagree(comm, flag, request);
}

#else

bool lmx_deaths_are_survivable(lmx_error *error)
{
    char name[80];
    lmx_name_mpi(name, sizeof name);
    return lmx_fail(
        error,
        "survive=yes needs MPI's fault tolerance, which %s lacks; build with Open MPI 5, "
        "and start the job as in \"" LAUNCH "\"",
        name);
}

bool lmx_deaths_explain(lmx_deaths *deaths, MPI_Comm comm, int result)
{
    return false;
}

bool lmx_deaths_spared_message(int result)
{
    return false;
}

void lmx_deaths_expect(MPI_Comm comm) {}

int lmx_survivors_vote(MPI_Comm comm, int *flag, MPI_Request *request)
{
    return MPI_ERR_OTHER;
}

#endif
