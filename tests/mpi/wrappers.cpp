// libmutex.hpp with the standard library's guards.
#include "check.h"

#include <csignal>
#include <libmutex.hpp>
#include <shared_mutex>
#include <string>
#include <vector>

using namespace std::chrono_literals;

template <class Action> static int thrown_by(Action action)
{
    try {
        action();
    } catch (const lmx::error &error) {
        return error.code();
    }
    return LMX_OK;
}

static void exercise(int rank, int size)
{
    int count = 0;
    lmx::mutex mutex, other(MPI_COMM_WORLD, "ricart-agrawala");
    lmx::condition_variable changed(mutex);
    lmx::semaphore pool(MPI_COMM_WORLD, 3);
    mutex.guard(count);
    {
        std::scoped_lock both(mutex, other);
        lmx::units_guard two(pool, 2);
        count++;
        changed.notify_all();
    }
    {
        std::unique_lock<lmx::mutex> lock(mutex, 60s);
        CHECK(changed.wait_for(lock, 60s, [&] { return count == size; }), "count is %d", count);
        CHECK(!changed.wait_for(lock, 1ms, [] { return false; }), "woken");
        std::lock_guard<lmx::semaphore> one(pool);
    }
    CHECK_EQUAL(pool.stat(LMX_STAT_ENTRIES), 2);
    lmx_barrier(MPI_COMM_WORLD);
    for (int i = 0; i < 200; i++) {
        std::scoped_lock crosswise(rank % 2 ? mutex : other, rank % 2 ? other : mutex);
        count++;
    }
    lmx_barrier(MPI_COMM_WORLD);
    {
        std::lock_guard<lmx::mutex> hold(mutex);
        CHECK_EQUAL(count, 201 * size);
    }
    if (rank == 0)
        other.lock();
    lmx_barrier(MPI_COMM_WORLD);
    CHECK(rank == 0 || !other.try_lock_until(std::chrono::steady_clock::now() + 1ms),
          "two holders");
    CHECK(rank == 0 || !other.try_lock(), "two holders");
    lmx_barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(thrown_by([&] { other.unlock(); }), rank == 0 ? LMX_OK : LMX_ERR_NOT_HELD);
}

static void moves_and_extremes(int rank)
{
    using clock = std::chrono::steady_clock;
    std::vector<lmx::mutex> mutexes;
    while (mutexes.size() < 5)
        mutexes.emplace_back();
    mutexes.erase(mutexes.begin());
    if (rank == 0)
        mutexes[0].lock();
    lmx_barrier(MPI_COMM_WORLD);
    CHECK(rank == 0 || !mutexes[0].try_lock_until(clock::time_point::min()), "two holders");
    lmx_barrier(MPI_COMM_WORLD);
    CHECK(rank == 0 || mutexes[0].try_lock_until(clock::time_point::max()), "gave up");
    mutexes[0].unlock();
}

// Only rank 0 throws, and the others wait for it where no destructor would meet them.
static void unwinding(int rank)
{
    try {
        lmx::mutex mutex;
        lmx::condition_variable changed(mutex);
        std::unique_lock<lmx::mutex> lock(mutex);
        if (rank == 0)
            throw std::runtime_error("bailing out");
        lock.unlock();
        MPI_Barrier(MPI_COMM_WORLD);
    } catch (const std::runtime_error &) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void sharing(int rank, int size)
{
    int count = 0;
    lmx::shared_mutex table;
    lmx::room hotel;
    lmx::pool docks(MPI_COMM_WORLD, 2 * size);
    lmx::mutex from, to;
    table.guard(count);
    {
        std::unique_lock<lmx::shared_mutex> writing(table);
        lmx::all_guard both{rank ? &from : &to, rank ? &to : &from};
        count++;
    }
    lmx_barrier(MPI_COMM_WORLD);
    std::shared_lock<lmx::shared_mutex> reading(table, 60s);
    lmx::room_guard stay(hotel, 3);
    lmx::items_guard two(docks, 2);
    int sum = two.ids()[0] + two.ids()[1];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(sum, size * (2 * size - 1));
    CHECK_EQUAL(count, size);
}

static void trying(int rank)
{
    int value = 0;
    lmx::shared_mutex table;
    lmx::semaphore units(MPI_COMM_WORLD, 3);
    lmx::room hotel;
    lmx::pool docks(MPI_COMM_WORLD, 3);
    std::vector<int> ids;
    table.guard(value);
    lmx_barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        CHECK(table.try_lock() && units.try_acquire(2) && hotel.try_enter(1),
              "a free lock is busy");
        ids = docks.try_take(2);
        CHECK(ids.size() == 2 && docks.result() == LMX_OK, "free items are busy");
        value = 7;
    }
    lmx_barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        CHECK(!table.try_lock() && !table.try_lock_shared(), "inside beside a writer");
        CHECK(!units.try_acquire(2) && !hotel.try_enter(2) && docks.try_take(2).empty(),
              "too many inside");
    }
    lmx_barrier(MPI_COMM_WORLD);
    if (rank == 0)
        table.downgrade();
    lmx_barrier(MPI_COMM_WORLD);
    if (rank == 2) {
        std::shared_lock<lmx::shared_mutex> reading(table, 60s);
        CHECK(reading && value == 7, "no second reader, or it finds %d", value);
    }
    lmx_barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        table.unlock_shared();
        units.release(2);
        hotel.leave();
        docks.give(ids);
    }
    lmx::shared_mutex other;
    for (int i = 0; i < 100; i++) {
        std::scoped_lock crosswise(rank % 2 ? table : other, rank % 2 ? other : table);
        value++;
    }
}

static void key_ranges(int rank, int size)
{
    lmx::ranges keys;
    const uint64_t own = 10 * static_cast<uint64_t>(rank),
                   next = (own + 10) % (10 * static_cast<uint64_t>(size));
    lmx::range mine = keys.range(own, 10), theirs = keys.range(next + 9),
               last = keys.range(UINT64_MAX);
    {
        std::unique_lock<lmx::range> writing(mine);
        std::shared_lock<lmx::range> reading(last, 60s);
        lmx::shared_range_guard also_reading(keys, 1000, 5);
        lmx_barrier(MPI_COMM_WORLD);
        CHECK(reading && !theirs.try_lock() && !theirs.try_lock_shared(), "inside beside a writer");
        CHECK(!theirs.try_lock_for(1ms) &&
                  !theirs.try_lock_shared_until(std::chrono::steady_clock::now()),
              "inside beside a writer");
        CHECK_EQUAL(thrown_by([&] { keys.range(own + 1).lock(); }), LMX_ERR_HELD);
        lmx_barrier(MPI_COMM_WORLD);
    }
    CHECK_EQUAL(thrown_by([&] { mine.unlock(); }), LMX_ERR_NOT_HELD);
    CHECK_EQUAL(thrown_by([&] { lmx::range_guard wraps(keys, UINT64_MAX, 2); }), LMX_ERR_ARGUMENT);
    {
        lmx::range_guard one(keys, own + 9);
        lmx_barrier(MPI_COMM_WORLD);
        CHECK(!theirs.try_lock_shared(), "inside beside a writer");
        lmx_barrier(MPI_COMM_WORLD);
    }
    CHECK_EQUAL(keys.stat(LMX_STAT_ENTRIES), 4);
    lmx::range low = keys.range(0, 5), high = keys.range(5, 5);
    for (int i = 0; i < 100; i++)
        std::scoped_lock crosswise(rank % 2 ? low : high, rank % 2 ? high : low);
    int is_held = 1;
    lmx_is_held(keys.native_handle(), &is_held, nullptr);
    CHECK(!is_held, "a guard has kept its keys");
}

static void surviving(int rank)
{
    lmx::mutex mutex(MPI_COMM_WORLD, "survive=yes"), other(MPI_COMM_WORLD, "survive=yes");
    lmx::condition_variable never(mutex);
    if (rank == 0)
        mutex.lock();
    lmx_barrier(MPI_COMM_WORLD);
    if (rank == 0)
        raise(SIGKILL);
    if (rank == 2) {
        std::unique_lock<lmx::mutex> unread(mutex, 60s);
        never.wait_for(unread, 1ms, [] { return false; });
    }
    lmx_barrier(MPI_COMM_WORLD);
    if (rank == 2)
        return;
    // NOLINTNEXTLINE(bugprone-unused-raii): it takes both, and reads no result
    std::scoped_lock<lmx::mutex, lmx::mutex>{mutex, other};
    uint64_t first;
    {
        std::scoped_lock both(mutex, other);
        CHECK_EQUAL(lmx::lock_result(), LMX_OWNER_DIED);
        CHECK_EQUAL(lmx::lock_result(), LMX_OWNER_DIED);
        CHECK(mutex.result() == LMX_OWNER_DIED && other.result() == LMX_OK, "mixed up");
        CHECK(mutex.dead_holders() == std::vector<int>{0} && other.dead_holders().empty(),
              "the wrong ranks are blamed");
        CHECK(mutex.dead_ranks() == std::vector<int>{0}, "the wrong ranks are dead");
        first = mutex.fence();
    }
    std::lock_guard<lmx::mutex> again(mutex);
    CHECK(lmx::lock_result() == LMX_OK && mutex.fence() > first, "the second entry is wrong");
}

static void vectors_and_errors(int size)
{
    CHECK_EQUAL(thrown_by([] { lmx::mutex(MPI_COMM_WORLD, "no-such-algorithm"); }), LMX_ERR_SPEC);
    std::vector<int> counts(100);
    lmx::mutex mutex;
    mutex.guard(counts);
    CHECK_EQUAL(thrown_by([&] { mutex.fence(); }), LMX_ERR_NOT_HELD);
    CHECK_EQUAL(thrown_by([&] { mutex.dead_holders(); }), LMX_ERR_NOT_HELD);
    CHECK(mutex.dead_ranks().empty(), "a live rank is dead");
    for (int round = 0; round < 2; round++) {
        lmx_barrier(MPI_COMM_WORLD);
        std::lock_guard<lmx::mutex> hold(mutex);
        CHECK(round == 0 || counts[99] == size, "the count is %d", counts[99]);
        counts[99] += round == 0;
    }
    counts.push_back(0);
    CHECK_EQUAL(thrown_by([&] { mutex.lock(); }), LMX_ERR_ARGUMENT);
}

int main(int argc, char **argv)
{
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc > 1 && std::string(argv[1]) == "kill") {
        surviving(rank);
        MPI_Finalize();
        puts("passed");
        return 0;
    }
    lmx::mutex outlives_mpi;
    exercise(rank, size);
    moves_and_extremes(rank);
    sharing(rank, size);
    trying(rank);
    key_ranges(rank, size);
    vectors_and_errors(size);
    unwinding(rank);
    moves_and_extremes(rank);
    MPI_Finalize();
    puts("passed");
}
