// For `lmx record`: every way to print a line.
#define OMPI_SKIP_MPICXX 1
#include <cstdio>
#include <iostream>
#include <mpi.h>
#include <thread>
#include <unistd.h>

static void in_pieces(const char *name)
{
    for (int i = 0; i < 200; i++)
        std::cout << name << ' ' << i << " of " << name << '\n';
}

int main(int argc, char **argv)
{
    std::ios::sync_with_stdio(false);
    printf("before %s\n", "MPI_Init");
    MPI_Init(&argc, &argv);
    printf("\033[1;31m[7]\033[0m wchodzę do doku %d", 3);
    MPI_Sendrecv_replace(&argc, 1, MPI_INT, 0, 1, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    std::cout << "\nwychodzę" << std::endl;
    fprintf(stderr, "on %s\r\n", "stderr");
    fflush(stdout);
    if (write(STDOUT_FILENO, "one\ntwo\n", 8) != 8)
        return 1;
    std::thread other(in_pieces, "ann");
    in_pieces("bob");
    other.join();
    MPI_Finalize();
    puts("after MPI_Finalize");
}
