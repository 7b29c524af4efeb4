#include "mpi/transport/duplicate.h"

#include "mpi/transport/recorder.h"

int lmx_share_failure(MPI_Comm comm, int result)
{
    int own = MPI_SUCCESS, worst;
    if (result != MPI_SUCCESS)
        MPI_Error_class(result, &own);
    int shared = MPI_Allreduce(&own, &worst, 1, MPI_INT, MPI_MAX, comm);
    return result != MPI_SUCCESS ? result : shared != MPI_SUCCESS ? shared : worst;
}

int lmx_duplicate(MPI_Comm comm, MPI_Comm *copy)
{
    int own = MPI_Comm_dup(comm, copy), failure = lmx_share_failure(comm, own);
    if (own == MPI_SUCCESS && failure)
        MPI_Comm_free(copy);
    if (failure)
        return failure;
    lmx_tell_recorder(LMX_IGNORE_COMM, copy);
    return MPI_Comm_set_errhandler(*copy, MPI_ERRORS_RETURN);
}
