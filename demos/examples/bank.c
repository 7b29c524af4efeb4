/* A shared account. The balance travels with the mutex, so no deposit is lost. */
#include <libmutex.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    long balance = 1000;
    lmx_mutex *account;
    lmx_mutex_create(MPI_COMM_WORLD, "name=account", &account);
    lmx_mutex_guard(account, &balance, sizeof balance);

    for (int i = 0; i < 10; i++) {
        lmx_mutex_lock(account);
        balance += 10;
        lmx_note("the balance is %ld", balance);
        lmx_mutex_unlock(account);
    }

    lmx_barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        lmx_mutex_lock(account); /* only a holder's copy is sure to be fresh */
        printf("the balance is %ld\n", balance);
        lmx_mutex_unlock(account);
    }
    lmx_mutex_free(&account);
    MPI_Finalize();
    return 0;
}
