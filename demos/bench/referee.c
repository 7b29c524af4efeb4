/* Judges a contended run afterwards, from each rank's own notes, so that it adds nothing to the
 * critical section and needs no shared memory. */
#include "bench.h"

#include <stdlib.h>

typedef struct {
    visit times;
    double error, offset; /* equal offsets mean one clock */
    int rank;
} entry;

static int by_start(const void *first, const void *second)
{
    double a = ((const entry *)first)->times.entered, b = ((const entry *)second)->times.entered;
    return (a > b) - (a < b);
}

/* The offset is taken to drift evenly between the two readings. */
static double common_time(double time, clock_reading before, clock_reading after)
{
    return time + before.offset +
           (after.offset - before.offset) * (time - before.at) / (after.at - before.at);
}

static entry *gather(const visit *visits, int count, clock_reading before, int *counts, int *total)
{
    clock_reading after = clocks_compare();
    entry *mine = calloc((size_t)count + 1, sizeof *mine);
    for (int i = 0; i < count; i++)
        mine[i] = (entry){{common_time(visits[i].asked, before, after),
                           common_time(visits[i].entered, before, after),
                           common_time(visits[i].left, before, after)},
                          before.error > after.error ? before.error : after.error,
                          before.offset,
                          rank};
    int starts[size];
    MPI_Allgather(&count, 1, MPI_INT, counts, 1, MPI_INT, WORLD);
    for (int other = 0; other < size; *total += counts[other++])
        starts[other] = *total;
    entry *all = calloc(rank == 0 ? (size_t)*total + 1 : 1, sizeof *all);
    MPI_Datatype type;
    MPI_Type_contiguous(sizeof(entry), MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Gatherv(mine, count, type, all, counts, starts, type, 0, WORLD);
    MPI_Type_free(&type);
    free(mine);
    return all;
}

/* On one node this is exact. Between nodes an overlap shows if it outlasts the clocks' errors. */
static long count_overlaps(const entry *all, int total)
{
    long overlaps = 0;
    for (const entry *e = all + 1, *last_to_leave = all; e < all + total; e++) {
        double doubt = e->offset == last_to_leave->offset ? 0 : e->error + last_to_leave->error;
        overlaps += e->times.entered + doubt < last_to_leave->times.left &&
                    last_to_leave->times.entered + doubt < e->times.left;
        last_to_leave = e->times.left > last_to_leave->times.left ? e : last_to_leave;
    }
    return overlaps;
}

static void record_figures(const entry *all, int total, const int *counts, results *into)
{
    double *responses = calloc((size_t)total + 1, sizeof *responses);
    double seconds = all[total - 1].times.left - all[0].times.asked;
    int handoffs = 0, least = total, most = 0;
    for (int i = 0; i < total; i++) {
        responses[i] = 1e6 * (all[i].times.entered - all[i].times.asked);
        handoffs += i > 0 && all[i].rank != all[i - 1].rank;
    }
    for (int other = 0; other < size; other++) {
        least = counts[other] < least ? counts[other] : least;
        most = counts[other] > most ? counts[other] : most;
    }
    record(into, HANDOFFS, handoffs / seconds);
    record(into, ENTRIES, total / seconds);
    record(into, RESPONSE_MEDIAN, quantile(responses, (size_t)total, 0.5));
    record(into, RESPONSE_P99, quantile(responses, (size_t)total, 0.99));
    record(into, FAIRNESS, (double)least / most);
    free(responses);
}

long referee(visit *visits, int count, clock_reading before, results *into)
{
    int counts[size], total = 0;
    long overlaps = 0;
    entry *all = gather(visits, count, before, counts, &total);
    if (rank == 0) {
        qsort(all, (size_t)total, sizeof *all, by_start);
        overlaps = count_overlaps(all, total);
        if (into)
            record_figures(all, total, counts, into);
    }
    free(all);
    return overlaps;
}
