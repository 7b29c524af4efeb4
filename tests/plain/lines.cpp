// For `lmx record`: a line for each of the rarer ways to print one. With an argument, the wide
// ways.
#define OMPI_SKIP_MPICXX 1
#include <cstdio>
#include <cwchar>
#include <iostream>
#include <mpi.h>

int main(int argc, char **argv)
{
    std::ios::sync_with_stdio(false);
    setvbuf(stdout, nullptr, _IOFBF, BUFSIZ);
    MPI_Init(&argc, &argv);
    if (argc > 1) {
        wprintf(L"%d\n", 1);
        std::wcout << L"2\n";
        fputws(L"3\n", stdout);
    } else {
        std::cout << "1\n"
                  << "2\n";
        dprintf(1, "%d\n", 3);
        fputs_unlocked("4\n", stdout);
        fwrite_unlocked("5 \n", 1, 3, stdout);
        putchar_unlocked('6');
        putc_unlocked('\n', stdout);
        FILE *copy = fdopen(1, "w");
        fprintf(copy, "%d\n", 7);
        fflush(copy);
    }
    MPI_Finalize();
}
