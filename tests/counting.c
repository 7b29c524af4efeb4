/* Linked into a copy of lmx, this counts its messages through MPI's profiling interface. */
#include <mpi.h>
#include <stdio.h>

static long counts[2];

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    counts[0]++;
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Ibcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm,
               MPI_Request *request)
{
    int rank;
    PMPI_Comm_rank(comm, &rank);
    counts[1] += rank == root;
    return PMPI_Ibcast(data, count, type, root, comm, request);
}

int MPI_Finalize(void)
{
    int rank;
    long totals[2];
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Reduce(counts, totals, 2, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        fprintf(stderr, "sends=%ld broadcasts=%ld.\n", totals[0], totals[1]);
    return PMPI_Finalize();
}
