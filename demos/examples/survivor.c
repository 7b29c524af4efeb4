/* A rank is killed in the middle of a transfer, and the others go on. It needs Open MPI 5:
 *
 *     mpirun --with-ft ulfm -n 4 build/examples/survivor
 */
#include <inttypes.h>
#include <libmutex.h>
#include <signal.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    setvbuf(stdout, NULL, _IOLBF, 0);

    struct {
        int from, to;
    } accounts = {100, 0};
    lmx_mutex *bank;
    lmx_mutex_create(MPI_COMM_WORLD, "name=bank survive=yes", &bank);
    lmx_mutex_guard(bank, &accounts, sizeof accounts);

    for (int turn = 0; turn < 2; turn++) {
        if (lmx_mutex_lock(bank) == LMX_OWNER_DIED)
            printf("rank %d: the last holder died, and the accounts still add up to %d\n", rank,
                   accounts.from + accounts.to);
        accounts.from -= 10;
        if (rank == 0 && turn == 1) {
            printf("rank 0 is killed, with the accounts adding up to %d\n",
                   accounts.from + accounts.to);
            raise(SIGKILL);
        }
        accounts.to += 10;
        printf("rank %d has moved 10, with fence %" PRIu64 "\n", rank, lmx_mutex_fence(bank));
        lmx_mutex_unlock(bank);
    }

    lmx_barrier(MPI_COMM_WORLD); /* among the survivors */
    if (rank == 1) {
        int code = lmx_mutex_lock(bank);
        printf("in the end the accounts have %d and %d%s\n", accounts.from, accounts.to,
               code == LMX_OWNER_DIED ? ", although the last holder died" : "");
        lmx_mutex_unlock(bank);
    }
    lmx_mutex_free(&bank);
    MPI_Finalize();
    return 0;
}
