/* Calls whose results a tool could easily change. Rank 0 prints what every rank has got. */
#include "results.h"

static void rounding(void)
{
    static const double terms[MOST_RANKS] = {1e16, 1, -1e16, 1, 0.1, 0.3};
    double sums[3] = {0};
    MPI_Allreduce(&terms[rank], &sums[0], 1, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Reduce(&terms[rank], &sums[1], 1, MPI_DOUBLE, MPI_SUM, 0, WORLD);
    MPI_Scan(&terms[rank], &sums[2], 1, MPI_DOUBLE, MPI_SUM, WORLD);
    note(" %a %a %a", sums[0], sums[1], sums[2]);
    print_results();
}

static void swap_in_place(void)
{
    int data[MOST_RANKS] = {rank, rank}, counts[MOST_RANKS] = {0}, places[MOST_RANKS] = {0, 1};
    if (rank < 2)
        counts[1 - rank] = 1;
    MPI_Alltoallv(MPI_IN_PLACE, counts, places, MPI_INT, data, counts, places, MPI_INT, WORLD);
    MPI_Barrier(WORLD);
    note(" swapped %d %d", data[0], data[1]);
}

static void from_bottom(void)
{
    static int value;
    MPI_Aint address;
    MPI_Datatype absolute;
    value = 10 + rank;
    MPI_Get_address(&value, &address);
    MPI_Type_create_struct(1, (int[]){1}, &address, (MPI_Datatype[]){MPI_INT}, &absolute);
    MPI_Type_commit(&absolute);
    if (rank == 0)
        MPI_Send(MPI_BOTTOM, 1, absolute, 1, 0, WORLD);
    if (rank == 1)
        MPI_Recv(MPI_BOTTOM, 1, absolute, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&absolute);
    note(" bottom %d", value);
}

static void shift(void)
{
    int from = rank ? rank - 1 : MPI_PROC_NULL, to = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    for (int replaces = 0, value = rank, count; replaces <= 1; replaces++) {
        MPI_Status status = {0};
        if (replaces)
            MPI_Sendrecv_replace(&value, 1, MPI_INT, to, 4, from, 4, WORLD, &status);
        else
            MPI_Sendrecv(&rank, 1, MPI_INT, to, 4, &value, 1, MPI_INT, from, 4, WORLD, &status);
        MPI_Get_count(&status, MPI_INT, &count);
        note(" shifted %d from %d, tag %d, count %d", value, status.MPI_SOURCE, status.MPI_TAG,
             count);
    }
}

static void sized_type(void)
{
    MPI_Datatype real, pair;
    double out[2] = {rank, 0.5}, in[2];
    MPI_Type_create_f90_real(15, MPI_UNDEFINED, &real);
    MPI_Type_contiguous(2, real, &pair);
    MPI_Type_commit(&pair);
    for (int i = 0; i < 3; i++)
        MPI_Sendrecv(out, 1, pair, rank, 5, in, 1, pair, rank, 5, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&pair);
    note(" sized %g", in[0] + in[1]);
}

/* Not portable, but every MPI lets the root of a small broadcast go on at once. */
static void root_goes_on(void)
{
    int value = rank ? 0 : 42;
    if (rank == 1)
        receive_empty(0, 6);
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
    if (rank == 0)
        send_empty(1, 6);
    note(" broadcast %d", value);
}

static void corners(void)
{
    swap_in_place();
    from_bottom();
    shift();
    sized_type();
    root_goes_on();
    print_results();
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(rounding), CASE(corners), {0}};
    return run_case(argc, argv, cases);
}
