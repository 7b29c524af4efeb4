#include "mpi/call/agree.h"

#include "base/random.h"
#include "mpi/call/binding.h"
#include "mpi/engine/collective.h"
#include "mpi/transport/job.h"
#include "mpi/transport/process.h"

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

/* A rank that is on its way out has not mixed up its calls, although it is in another one. */
static void blame_departure(lmx_call *call, lmx_comm *comm, const char *terms, int gone,
                            int staying)
{
    lmx_error how = {{0}}, doing = {{0}};
    lmx_error_set(&how, "%s%s%s", call->is_final ? "reached MPI_Finalize" : "bailed out",
                  *lmx_binding.cause ? " after " : "", lmx_binding.cause);
    lmx_error_set(&doing, "%s", terms);
    lmx_comm_broadcast(comm, &how, sizeof how, gone);
    lmx_comm_broadcast(comm, &doing, sizeof doing, staying);
    lmx_call_fail(call, LMX_ERR_MISMATCH,
                  "rank %d of the communicator has left: it has %s, while rank %d still %s", gone,
                  how.text, staying, doing.text);
    call->told_elsewhere = comm->rank != gone;
    call->must_abort = true; /* that rank cannot come back, and is about to end the job */
}

/* The last two name the lowest such rank, counted back from the size, or are 0. */
enum { PUTS_OFF, FAILED, HIGHEST, MINUS_LOWEST, MOST, LEAVES, STAYS };

void lmx_put_off_agreeing(lmx_comm *comm)
{
    lmx_maximum_unawaited(comm, (int64_t[LMX_MOST_REDUCED]){[PUTS_OFF] = true}, LMX_MOST_REDUCED);
}

bool lmx_agree(lmx_call *call, lmx_comm *comm, const char *terms, int64_t *most)
{
    int64_t fingerprint = (int64_t)(lmx_hash(terms, strlen(terms), 0) >> 1);
    int64_t all[LMX_MOST_REDUCED] = {false, call->code, fingerprint, -fingerprint,
                                     most ? *most : 0};
    all[call->is_final || call->bails_out ? LEAVES : STAYS] = comm->size - comm->rank;
    lmx_maximum(comm, all, LMX_MOST_REDUCED);
    if (all[PUTS_OFF] && !comm->failure) {
        call->is_put_off = call->free_time != LMX_FREE_NOW;
        return !call->is_put_off && lmx_agree(call, comm, terms, most);
    }
    bool differ = all[HIGHEST] != -all[MINUS_LOWEST], some_leave = all[LEAVES] && all[STAYS];
    if (differ && some_leave && lmx_comm_survives(comm)) {
        if (!call->is_final && !call->bails_out)
            return lmx_agree(call, comm, terms, most);
        lmx_warn(
            "%s: the other ranks go on, so this one counts as dead, and kills itself to say so",
            call->name);
        lmx_die();
    }
    if (most)
        *most = all[MOST];
    if (differ && some_leave && !all[FAILED]) {
        blame_departure(call, comm, terms, comm->size - (int)all[LEAVES],
                        comm->size - (int)all[STAYS]);
    } else if (differ || all[FAILED]) {
        if (!all[FAILED])
            blame_difference(call, comm, terms);
        share_failure(call, comm);
    }
    return lmx_call_comm_works(call, comm) && !call->code;
}
