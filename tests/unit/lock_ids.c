/* Ids must stay unique when a communicator has used up its block of them. To make 2^24 locks would
 * take too long, so this skips to the end of the block. */
#include "mpi/objects/mutex.h"

#include "mpi/cases.h"

static lmx_lock *inside_of(lmx_mutex *mutex)
{
    return lmx_handle_object((uintptr_t)mutex, &lmx_mutex_kind);
}

static void past_the_block(void)
{
    MPI_Comm copy;
    lmx_mutex *all[8];
    MPI_Comm_dup(WORLD, &copy);
    lmx_comm *comm = lmx_lock_comm(inside_of(all[0] = new_mutex(WORLD, NULL)));
    lmx_mutex_create_many(copy, 3, NULL, all + 1);
    comm->ids.next += comm->ids.left - 1;
    comm->ids.left = 1;
    all[4] = new_mutex(WORLD, NULL);
    lmx_mutex_create_many(WORLD, 3, NULL, all + 5);
    for (int i = 0; i < 8; i++) {
        int64_t id = lmx_id_of(&inside_of(all[i])->base), first_ranks = id;
        MPI_Bcast(&first_ranks, 1, MPI_INT64_T, 0, WORLD);
        CHECK_EQUAL(id, first_ranks);
        for (int before = 0; before < i; before++)
            CHECK(lmx_id_of(&inside_of(all[before])->base) != id, "locks %d and %d have one id",
                  before, i);
    }
    MPI_Comm_free(&copy);
}

int main(int argc, char **argv)
{
    return run_case(argc, argv, (const test_case[]){CASE(past_the_block), {0}});
}
