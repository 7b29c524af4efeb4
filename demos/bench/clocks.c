/* Time, on one node and across several. */
#include "bench.h"

#include <stdlib.h>
#include <time.h>

enum { EXCHANGES = 20 };

int node_count;
static int *leaders; /* by rank: the lowest rank on its node */

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void compute_until(double end)
{
    while (now() < end)
        continue;
}

void sleep_for(double seconds)
{
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

static int by_value(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

double quantile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, by_value);
    return count ? values[(size_t)(share * (double)(count - 1) + 0.5)] : 0;
}

void nodes_find(void)
{
    MPI_Comm node;
    int leader;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Allreduce(&rank, &leader, 1, MPI_INT, MPI_MIN, node);
    MPI_Comm_free(&node);
    leaders = calloc((size_t)size, sizeof *leaders);
    MPI_Allgather(&leader, 1, MPI_INT, leaders, 1, MPI_INT, WORLD);
    for (int other = 0; other < size; other++)
        node_count += leaders[other] == other;
}

bool is_on_my_node(int other)
{
    return leaders[other] == leaders[rank];
}

/* Rank 0 reads its clock at some moment of a round trip. The shortest trip bounds the error. */
clock_reading clocks_compare(void)
{
    clock_reading mine = {now(), 0, 0};
    for (int leader = 1; leader < size; leader++) {
        for (int i = 0; leaders[leader] == leader && i < EXCHANGES; i++) {
            double sent = now(), theirs;
            if (rank == 0) {
                MPI_Recv(NULL, 0, MPI_BYTE, leader, 0, WORLD, MPI_STATUS_IGNORE);
                theirs = now();
                MPI_Send(&theirs, 1, MPI_DOUBLE, leader, 0, WORLD);
            } else if (rank == leader) {
                MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, 0, &theirs, 1, MPI_DOUBLE, 0, 0, WORLD,
                             MPI_STATUS_IGNORE);
                double half = (now() - sent) / 2;
                if (i == 0 || half < mine.error)
                    mine = (clock_reading){sent + half, theirs - sent - half, half};
            }
        }
    }
    clock_reading all[size];
    MPI_Allgather(&mine, sizeof mine, MPI_BYTE, all, sizeof mine, MPI_BYTE, WORLD);
    return all[leaders[rank]];
}
