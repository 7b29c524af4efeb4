/* For `lmx explore`: MPI's collective calls, groups and topologies, whose results must be those of
 * a real run. Rank 0 prints what every rank has got. */
#include "results.h"

static void note_all(const char *what, const int *values, int count)
{
    note(" %s", what);
    for (int i = 0; i < count; i++)
        note(" %d", values[i]);
}

/* It does not commute. */
static void append_digit(void *left, void *right, int *count, MPI_Datatype *type)
{
    for (int i = 0; i < *count; i++) {
        int power = 10, *own = (int *)right + i;
        while (power <= *own)
            power *= 10;
        *own += power * ((int *)left)[i];
    }
}

static void collectives(void)
{
    enum { ROOM_EACH = 64 };
    int out[ROOM_EACH], in[ROOM_EACH], counts[MOST_RANKS], places[MOST_RANKS], twos[MOST_RANKS],
        bytes[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    MPI_Request request;
    MPI_Op op;
    MPI_Op_create(append_digit, false, &op);
    for (int i = 0; i < size; i++) {
        counts[i] = i % 3;
        places[i] = 3 * (size - 1 - i);
        bytes[i] = places[i] * (int)sizeof(int);
        twos[i] = 2;
        types[i] = MPI_INT;
    }
#define TRY(...)                                                                                   \
    do {                                                                                           \
        for (int i = 0; i < ROOM_EACH; i++)                                                        \
            in[i] = -(out[i] = 1 + (rank + i) % 9);                                                \
        __VA_ARGS__;                                                                               \
        note_all("|", in, 3 * size);                                                               \
    } while (0)
#define AT(root, own, others) (rank == (root) ? (void *)(own) : (void *)(others))
    TRY(MPI_Bcast(in, 2, MPI_INT, 1, WORLD));
    TRY(MPI_Scatter(out, 2, MPI_INT, AT(1, MPI_IN_PLACE, in), 2, MPI_INT, 1, WORLD));
    TRY(MPI_Scatterv(out, counts, places, MPI_INT, in, counts[rank], MPI_INT, 0, WORLD));
    TRY(MPI_Gather(AT(2, MPI_IN_PLACE, out), 2, MPI_INT, in, 2, MPI_INT, 2, WORLD));
    TRY(MPI_Gatherv(out, counts[rank], MPI_INT, in, counts, places, MPI_INT, 0, WORLD));
    TRY(MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, WORLD));
    TRY(MPI_Allgatherv(out, counts[rank], MPI_INT, in, counts, places, MPI_INT, WORLD));
    TRY(MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, WORLD));
    TRY(MPI_Alltoallv(out, twos, places, MPI_INT, in, twos, places, MPI_INT, WORLD));
    TRY(MPI_Alltoallw(out, twos, bytes, types, in, twos, bytes, types, WORLD));
    TRY(MPI_Reduce(out, in, 2, MPI_INT, op, 1, WORLD));
    TRY(MPI_Allreduce(MPI_IN_PLACE, in, 3, MPI_INT, MPI_MIN, WORLD));
    TRY(MPI_Allreduce(out, in, 2, MPI_2INT, MPI_MAXLOC, WORLD));
    TRY(MPI_Scan(out, in, 2, MPI_INT, op, WORLD));
    TRY(MPI_Exscan(out, in, 2, MPI_INT, MPI_SUM, WORLD); in[0] *= rank > 0; in[1] *= rank > 0);
    TRY(MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_PROD, WORLD));
    TRY(MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD));
    TRY(MPI_Iallreduce(out, in, 2, MPI_INT, op, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Op_free(&op);
    print_results();
}

static void note_comm(const char *what, MPI_Comm *comm)
{
    int all[MOST_RANKS], count = 0;
    if (*comm != MPI_COMM_NULL) {
        MPI_Comm_size(*comm, &count);
        MPI_Allgather(&rank, 1, MPI_INT, all, 1, MPI_INT, *comm);
        MPI_Comm_free(comm);
    }
    note_all(what, all, count);
}

static void groups(void)
{
    MPI_Group world, odd, high, made[3];
    MPI_Comm comm;
    int values[2];
    MPI_Comm_group(WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{size - 1, 0, -2}}, &odd);
    MPI_Group_excl(world, 2, (int[]){0, 1}, &high);
    MPI_Group_union(odd, high, &made[0]);
    MPI_Group_intersection(odd, high, &made[1]);
    MPI_Group_difference(world, odd, &made[2]);
    for (int i = 0; i < 3; i++) {
        MPI_Comm_create(WORLD, made[i], &comm);
        note_comm("created", &comm);
        MPI_Group_translate_ranks(world, 2, (int[]){1, 2}, made[i], values);
        note_all("translated", values, 2);
    }
    MPI_Comm_create_group(WORLD, odd, 7, &comm);
    note_comm("of a group", &comm);
    MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : rank % 2, -rank, &comm);
    note_comm("split", &comm);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    MPI_Comm_compare(comm, WORLD, values);
    note(" congruent %d", values[0] == MPI_CONGRUENT);
    note_comm("node", &comm);
    print_results();
}

static void topologies(void)
{
    MPI_Comm grid, row, graph;
    int values[4] = {0};
    MPI_Cart_create(WORLD, 2, (int[]){2, size / 2}, (int[]){1, 0}, false, &grid);
    MPI_Cart_coords(grid, rank, 2, values);
    MPI_Cart_rank(grid, (int[]){-1, 1}, &values[2]);
    note_all("grid", values, 3);
    MPI_Cart_shift(grid, 0, 1, &values[0], &values[1]);
    MPI_Cart_shift(grid, 1, 1, &values[2], &values[3]);
    note_all("shift", values, 4);
    MPI_Cart_sub(grid, (int[]){0, 1}, &row);
    note_comm("row", &row);
    MPI_Graph_create(WORLD, 4, (int[]){2, 3, 4, 6}, (int[]){1, 3, 0, 3, 0, 2}, false, &graph);
    MPI_Graph_neighbors_count(graph, rank, &values[0]);
    MPI_Graph_neighbors(graph, rank, 2, &values[1]);
    note_all("graph", values, 1 + values[0]);
    print_results();
}

/* A message that ends within an element, and errors that the program has asked to be told of. */
static void edges(void)
{
    int out[6] = {1, 2, 3, 4, 5, 6}, in[8] = {0}, count, class;
    MPI_Datatype strided;
    MPI_Status status;
    MPI_Type_vector(2, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Sendrecv(out, 3, MPI_INT, (rank + 1) % size, 0, in, 2, strided, MPI_ANY_SOURCE, 0, WORLD,
                 &status);
    MPI_Get_elements(&status, strided, &count);
    note_all("part", in, 8);
    note(" of %d from %d", count, status.MPI_SOURCE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Send(out, 1, MPI_INT, size, 0, WORLD), &class);
    note(" bad rank %d", class == MPI_ERR_RANK);
    print_results();
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        CASE(collectives), CASE(groups), CASE(topologies), CASE(edges), {0}};
    return run_case(argc, argv, cases);
}
