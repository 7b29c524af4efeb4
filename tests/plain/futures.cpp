// For `lmx explore`: C++'s own ways to wait, and to draw.
#define OMPI_SKIP_MPICXX 1
#include <future>
#include <iostream>
#include <mpi.h>
#include <random>
#include <thread>

using namespace std::chrono_literals;

static const unsigned drawn = std::random_device{}(); // NOLINT(cert-err58-cpp): before main

static int slowly()
{
    std::this_thread::sleep_until(std::chrono::system_clock::now() + 1h);
    return 21;
}

static int once()
{
    static int value = slowly(); // the second thread waits in the guard
    return value;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    auto start = std::chrono::steady_clock::now();
    auto one = std::async(std::launch::async, once), two = std::async(std::launch::async, once);
    while (one.wait_for(10min) == std::future_status::timeout)
        continue;
    int sum = one.get() + two.get();
    std::cout << "drew " << drawn << '\n';
    MPI_Finalize();
    return sum == 42 && std::chrono::steady_clock::now() - start >= 1h ? 0 : 1;
}
