// A distributed monitor: rank 0 consumes what all the others produce, through three slots.
#include <libmutex.hpp>

#include <cstdio>

class bounded_buffer
{
public:
    bounded_buffer()
    {
        mutex.guard(shared);
    }

    void put(int item)
    {
        std::unique_lock<lmx::mutex> lock(mutex);
        not_full.wait(lock, [&] { return shared.count < slots; });
        shared.items[(shared.first + shared.count++) % slots] = item;
        not_empty.notify_one();
    }

    int take()
    {
        std::unique_lock<lmx::mutex> lock(mutex);
        not_empty.wait(lock, [&] { return shared.count > 0; });
        int item = shared.items[shared.first];
        shared.first = (shared.first + 1) % slots;
        shared.count--;
        not_full.notify_one();
        return item;
    }

private:
    static constexpr int slots = 3;
    struct {
        int items[slots], first, count;
    } shared{};
    lmx::mutex mutex{MPI_COMM_WORLD, "name=buffer"};
    lmx::condition_variable not_full{mutex}, not_empty{mutex};
};

static void produce_or_consume(int rank, int size)
{
    const int each = 10;
    bounded_buffer buffer;
    int sum = 0;
    for (int item = 1; rank > 0 && item <= each; item++)
        buffer.put(item);
    for (int i = 0; rank == 0 && i < each * (size - 1); i++)
        sum += buffer.take();
    if (rank == 0)
        std::printf("consumed %d items, which add up to %d\n", each * (size - 1), sum);
}

int main(int argc, char **argv)
{
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    produce_or_consume(rank, size);
    MPI_Finalize();
}
