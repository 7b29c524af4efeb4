#include "mpi/report/gather.h"

#include "mpi/engine/collective.h"
#include "mpi/engine/engine.h"
#include "mpi/report/output.h"
#include "mpi/report/profile.h"
#include "mpi/report/spool.h"
#include "mpi/transport/duplicate.h"
#include "mpi/transport/job.h"

static MPI_Comm everyone;
static bool has_everyone;

static bool is_whole_job(const lmx_comm *comm)
{
    lmx_error unused;
    if (comm->size != lmx_world_size() || lmx_deaths_are_survivable(&unused))
        return false;
    int *ranks = lmx_world_ranks(comm->duplicate);
    bool is_whole = lmx_find(ranks, comm->size, MPI_UNDEFINED) < 0;
    free(ranks);
    return is_whole;
}

void lmx_report_meet(lmx_comm *comm)
{
    static bool is_claimed, has_warned; /* two threads may be creating locks */
    enum { WANTS, DOES_NOT_WANT, CANNOT, VOTES };
    bool wants = lmx_report_target(), claims = wants && !is_claimed && is_whole_job(comm);
    int64_t any[VOTES] = {wants, !wants, !claims};
    is_claimed |= claims;
    lmx_maximum(comm, any, VOTES);
    if (any[WANTS] && any[DOES_NOT_WANT] && comm->rank == 0 && !has_warned) {
        has_warned = true;
        lmx_warn("only some ranks have LMX_REPORT, and the report lacks the others; with Open MPI, "
                 "use mpirun -x LMX_REPORT");
    }
    if (!any[CANNOT] && !comm->failure) {
        lmx_engine_before_blocking();
        bool works = lmx_duplicate(comm->duplicate, &everyone) == MPI_SUCCESS;
        lmx_engine_after_blocking();
        has_everyone = works;
    }
    if (claims)
        is_claimed = has_everyone;
}

static bool receive_rows(lmx_report *report, int from)
{
    MPI_Status status;
    int count;
    if (MPI_Probe(from, 0, everyone, &status) || MPI_Get_count(&status, MPI_BYTE, &count))
        return false;
    char *bytes = lmx_allocate((size_t)count, 1);
    bool works = !MPI_Recv(bytes, count, MPI_BYTE, from, 0, everyone, MPI_STATUS_IGNORE) &&
                 lmx_report_unpack(report, bytes, (size_t)count);
    free(bytes);
    lmx_report_settle(report);
    return works;
}

static bool send_rows(const lmx_report *report, int to)
{
    lmx_text bytes = {0};
    lmx_report_pack(report, &bytes);
    bool works = !MPI_Send(bytes.at, (int)bytes.count, MPI_BYTE, to, 0, everyone);
    lmx_text_free(&bytes);
    return works;
}

/* Up a binomial tree. It may block, since this rank has no lock left to serve. Returns whether this
 * is the root. */
static bool gather(lmx_report *report)
{
    int rank, size, bit = 1;
    bool works = true;
    MPI_Comm_rank(everyone, &rank);
    MPI_Comm_size(everyone, &size);
    for (; bit < size && !(rank & bit); bit *= 2)
        works &= rank + bit >= size || receive_rows(report, rank + bit);
    works &= rank == 0 || send_rows(report, rank - bit);
    if (!works)
        lmx_warn("LMX_REPORT: MPI has failed, so the report lacks some ranks");
    MPI_Comm_free(&everyone);
    has_everyone = false;
    return rank == 0;
}

void lmx_report_end(void)
{
    lmx_report report = {0};
    lmx_profiles_collect(&report);
    if (!has_everyone && report.count)
        lmx_report_spool(&report);
    else if (has_everyone && gather(&report))
        lmx_report_deliver(&report);
    lmx_report_free(&report);
}
