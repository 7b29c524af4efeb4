/* What every experiment does among its ranks. */
#include "bench.h"

void record(results *into, figure which, double value)
{
    into->values[which][into->counts[which]++] = value;
}

double sum(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    return value;
}

void record_median(results *into, figure which, double *seconds, size_t count)
{
    record(into, which, sum(rank == 1 ? 1e6 * quantile(seconds, count, 0.5) : 0));
}

void meet(const lock_kind *kind)
{
    MPI_Request request;
    MPI_Ibarrier(WORLD, &request);
    kind->wait(&request);
}

double spend(const lock_kind *kind, double until)
{
    for (int ignored; now() < until;) {
        if (kind == &ours)
            lmx_progress();
        else
            MPI_Iprobe(MPI_ANY_SOURCE, TURN_TAG, WORLD, &ignored, MPI_STATUS_IGNORE);
    }
    return now();
}
