/* MPI's fatal handler would end one process with no word to lmx, so another stands in for it. */
#include "explore/mpi/real.h"

#include "mpi/transport/job.h"

#include <stdarg.h>
#include <stdio.h>

static MPI_Errhandler stand_in;
static MPI_Comm fatal_comm; /* from which to get a counted reference to the fatal handler */
static lmx_error reason;

static void on_error(MPI_Comm *comm, int *code, ...)
{
    if (!reason.text[0]) {
        lmx_error_set(&reason, "gets an error from MPI: ");
        lmx_append_mpi_error(&reason, *code);
    }
    world_end_with(TAPE_FAILURE, "P%d %s", me ? me->rank : 0, reason.text);
}

void errors_prepare(void)
{
    NEXT(PMPI_Comm_dup)(MPI_COMM_SELF, &fatal_comm);
    NEXT(PMPI_Comm_set_errhandler)(fatal_comm, MPI_ERRORS_ARE_FATAL);
    PMPI_Comm_create_errhandler(on_error, &stand_in);
    NEXT(PMPI_Comm_set_errhandler)(MPI_COMM_WORLD, stand_in);
    NEXT(PMPI_Comm_set_errhandler)(MPI_COMM_SELF, stand_in);
}

int mpi_error(MPI_Comm comm, int code, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(reason.text, sizeof reason.text, format, values);
    va_end(values);
    PMPI_Comm_call_errhandler(comm, code);
    reason.text[0] = '\0';
    return code;
}

MODELLED(Comm_set_errhandler, MPI_Comm comm, MPI_Errhandler handler)
{
    return NEXT(PMPI_Comm_set_errhandler)(comm, lmx_is_fatal(handler) ? stand_in : handler);
}

MODELLED(Comm_get_errhandler, MPI_Comm comm, MPI_Errhandler *handler)
{
    int result = NEXT(PMPI_Comm_get_errhandler)(comm, handler);
    if (result != MPI_SUCCESS || *handler != stand_in)
        return result;
    PMPI_Errhandler_free(handler);
    return NEXT(PMPI_Comm_get_errhandler)(fatal_comm, handler);
}
