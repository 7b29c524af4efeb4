// Rank 0 grants the lock. The others ask with a time-out, and ask again if it runs out.
#define OMPI_SKIP_MPICXX 1
#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <iostream>
#include <mpi.h>
#include <mutex>
#include <random>
#include <thread>

using namespace std::chrono_literals;

enum { REQUEST = 1, GRANT, RELEASE, DONE };
enum { NO_BUG, STALE_REPLY, TIME_OUT, ASKS_TWICE };
constexpr int entries = 2;

#ifndef BUG
#define BUG NO_BUG
#endif

static int rank, size;

static void send_to(int other, int tag, int number)
{
    MPI_Send(&number, 1, MPI_INT, other, tag, MPI_COMM_WORLD);
}

static int receive(MPI_Status &status)
{
    int number;
    MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    return number;
}

// A release also takes back a request that has not been granted yet.
static void coordinate()
{
    using request = std::pair<int, int>; // a rank, and the number that it gave its request
    std::deque<request> queue;
    for (int finished = 0; finished < size - 1;) {
        MPI_Status status;
        int number = receive(status);
        request own{status.MPI_SOURCE, number}, head = queue.empty() ? request{} : queue.front();
        if (status.MPI_TAG == REQUEST)
            queue.push_back(own);
        if (status.MPI_TAG == RELEASE)
            queue.erase(std::remove(queue.begin(), queue.end(), own), queue.end());
        if (!queue.empty() && queue.front() != head)
            send_to(queue.front().first, GRANT, queue.front().second);
        if (status.MPI_TAG == DONE) {
            send_to(status.MPI_SOURCE, DONE, 0);
            finished++;
        }
    }
}

static std::mutex state;
static std::condition_variable changed;
static int asked, granted;

static void listen()
{
    for (MPI_Status status{}; status.MPI_TAG != DONE; changed.notify_one()) {
        int number = receive(status);
        std::lock_guard lock(state);
        if (status.MPI_TAG == GRANT) // with STALE_REPLY, a grant of any request will do
            granted = BUG == STALE_REPLY ? asked : number;
    }
}

static void acquire()
{
    std::unique_lock lock(state);
    std::cout << "[" << rank << "] asking\n";
    for (;;) {
        send_to(0, REQUEST, ++asked);
        // With TIME_OUT, it takes silence to mean that the coordinator is gone.
        if (changed.wait_for(lock, 2s, [] { return granted == asked; }) || BUG == TIME_OUT)
            return;
        if (BUG != ASKS_TWICE) // which leaves the first request in the queue
            send_to(0, RELEASE, asked);
    }
}

static void take_turns()
{
    std::mt19937 random(std::random_device{}());
    std::thread listener(listen);
    for (int entry = 0; entry < entries; entry++) {
        std::this_thread::sleep_for(1ms * (random() % 20));
        acquire();
        std::cout << "[" << rank << "] entering\n";
        std::this_thread::sleep_for(10ms);
        std::cout << "[" << rank << "] leaving" << std::endl;
        send_to(0, RELEASE, asked);
    }
    send_to(0, DONE, 0);
    listener.join();
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    rank ? take_turns() : coordinate();
    MPI_Finalize();
}
