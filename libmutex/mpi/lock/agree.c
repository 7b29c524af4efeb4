#include "mpi/lock/agree.h"

#include "base/random.h"
#include "mpi/engine/collective.h"

/* Gives every rank the error of the lowest that has one. */
static void share_failure(lmx_call *call, lmx_comm *comm)
{
    int64_t minus_lowest = -(call->code ? comm->rank : comm->size - 1);
    lmx_maximum(comm, &minus_lowest, 1);
    int lowest = (int)-minus_lowest;
    lmx_comm_broadcast(comm, &call->code, sizeof call->code, lowest);
    lmx_comm_broadcast(comm, lmx_thread_error(), sizeof(lmx_error), lowest);
    call->told_elsewhere = comm->rank != lowest;
}

static void blame_difference(lmx_call *call, lmx_comm *comm, const char *terms)
{
    lmx_error first = {{0}};
    lmx_error_set(&first, "%s", terms);
    lmx_comm_share(comm, &first, sizeof first);
    if (strcmp(first.text, terms) != 0)
        lmx_call_fail(
            call, LMX_ERR_MISMATCH,
            "the ranks disagree: rank 0 of the communicator %s, but rank %d %s; all must make "
            "the same collective calls in the same order, and have the same LMX_ variables (with "
            "Open MPI, mpirun -x NAME)",
            first.text, comm->rank, terms);
}

bool lmx_agree(lmx_call *call, lmx_comm *comm, const char *terms, bool *any)
{
    enum { FAILED, HIGHEST, MINUS_LOWEST, ANY };
    int64_t fingerprint = (int64_t)(lmx_hash(terms, strlen(terms), 0) >> 1);
    int64_t all[LMX_MOST_REDUCED] = {call->code, fingerprint, -fingerprint, any && *any};
    lmx_maximum(comm, all, LMX_MOST_REDUCED);
    if (any)
        *any = all[ANY];
    if (!all[FAILED] && all[HIGHEST] != -all[MINUS_LOWEST])
        blame_difference(call, comm, terms);
    if (all[FAILED] || all[HIGHEST] != -all[MINUS_LOWEST])
        share_failure(call, comm);
    return lmx_call_comm_works(call, comm) && !call->code;
}
