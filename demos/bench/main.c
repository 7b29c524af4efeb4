#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

int rank, size;

/* Each round starts with another lock, so that none always follows the same one. */
static void run_rounds(bench *b)
{
    nodes_find();
    srand48(rank + 1);
    for (int round = 0; round < b->rounds; round++) {
        if (rank == 0)
            fprintf(stderr, "%s%d%s", round ? "" : "lmx-bench: round ", round + 1,
                    round + 1 < b->rounds ? ", " : "\n");
        measure_limit(b, round == 0);
        for (int i = 0; i < b->count; i++)
            measure_lock(b, &b->contenders[(i + round) % b->count], round == 0);
    }
    peers_finish();
    if (b->measures & KILL)
        measure_kills(b, b->contenders);
}

static int conclude(bench *b)
{
    int status = 0;
    report(b);
    for (const contender *c = b->contenders; c < b->contenders + b->count; c++) {
        if (c->found.overlaps) {
            fprintf(stderr, "lmx-bench: %s let two ranks in at once, %ld times\n", c->name,
                    c->found.overlaps);
            status = 1;
        }
    }
    return status;
}

int main(int argc, char **argv)
{
    static bench b;
    const char *failure = read_options(&b, argc, argv);
    int provided;
    MPI_Init_thread(NULL, NULL, b.threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (!failure && size < 2) {
        lmx_mutex *probe; /* creating it names a wrong launch */
        lmx_mutex_create(WORLD, "progress=manual", &probe);
        failure = "this needs at least 2 ranks, as in \"mpirun -n 2 lmx-bench\"";
    }
    if (!failure)
        run_rounds(&b);
    MPI_Finalize();
    if (rank != 0)
        return 0;
    if (!failure)
        return conclude(&b);
    if (!*failure)
        return fputs(usage, stdout) < 0;
    fprintf(stderr, "lmx-bench: %s\n", failure);
    return 2;
}
