/* libmutex for C++11 and later. libmutex.h describes each call.
 *
 *     lmx::mutex mutex(MPI_COMM_WORLD);
 *     std::lock_guard<lmx::mutex> hold(mutex);
 *
 * The constructor and destructor of a lock or a condition variable are collective. Such an object
 * may outlive MPI_Finalize. It can be moved, but not copied.
 *
 * Every error is thrown as lmx::error, even under MPI's default handler. The exception is a
 * destructor, which cannot throw: its error goes to MPI's handler, as that of a C call does.
 *
 * A destructor that runs because of an exception does not wait for the other ranks, which may be
 * waiting for this one elsewhere; see lmx_free_async.
 */
#ifndef LIBMUTEX_HPP
#define LIBMUTEX_HPP

#include <libmutex.h>
#include <libmutex/guarded.hpp>

#include <atomic>
#include <chrono>
#include <exception>
#include <initializer_list>
#include <mutex>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <unistd.h>
#include <utility>
#include <vector>

namespace lmx
{

class error : public std::runtime_error
{
public:
    error(int code, const char *cause) : std::runtime_error(cause), code_(code) {}
    int code() const noexcept
    {
        return code_;
    }

private:
    int code_;
};

namespace detail
{

/* The worst that lock_result has read since this thread last took a lock. */
inline int &news()
{
    static thread_local int code = LMX_OK;
    return code;
}

/* Makes a C call, and throws for an error. */
template <class Function, class... Arguments> int call(Function function, Arguments... arguments)
{
    lmx_return_next_error();
    int code = function(arguments...);
    if (lmx_is_error(code))
        throw error(code, lmx_last_error());
    return code;
}

/* Whether a call with this result has taken the lock. The standard guards drop results, and may
 * back off. So news of a death stays with the lock until the program has read it. */
inline bool has_taken(int code, void *lock)
{
    bool is_news = code == LMX_OWNER_DIED || code == LMX_DATA_LOST;
    if (is_news)
        lmx_pass_on_result(lock);
    if (code != LMX_BUSY && code != LMX_TIMED_OUT)
        news() = LMX_OK;
    return code == LMX_OK || is_news;
}

template <class Function, class Handle, class... Arguments>
bool take(Function function, Handle *lock, Arguments... arguments)
{
    return has_taken(call(function, lock, arguments...), lock);
}

template <class Function, class Handle> double stat(Function function, Handle *lock, lmx_stat which)
{
    lmx_return_next_error();
    double value = function(lock, which);
    if (value < 0)
        throw error(lock ? LMX_ERR_ARGUMENT : LMX_ERR_HANDLE, lmx_last_error());
    return value;
}

inline double seconds(std::chrono::duration<double> time)
{
    return time.count() > 0 ? time.count() : 0;
}

/* Not in the clock's own type, in which the difference may overflow. */
template <class TimePoint> std::chrono::duration<double> time_until(const TimePoint &deadline)
{
    using wide = std::chrono::duration<long double>;
    return wide(deadline.time_since_epoch()) - wide(TimePoint::clock::now().time_since_epoch());
}

inline bool is_unwinding()
{
#ifdef __cpp_lib_uncaught_exceptions
    return std::uncaught_exceptions() > 0;
#else
    return std::uncaught_exception();
#endif
}

struct scoped {
    scoped() = default;
    scoped(const scoped &) = delete;
    scoped &operator=(const scoped &) = delete;
};

template <class Handle, int (*Free)(Handle **)> class owner
{
public:
    owner(const owner &) = delete;
    owner &operator=(const owner &) = delete;
    Handle *native_handle() const noexcept
    {
        return handle_;
    }

protected:
    owner() = default;
    owner(owner &&other) noexcept : handle_(other.handle_), process_(other.process_)
    {
        other.handle_ = nullptr;
    }
    owner &operator=(owner &&other) noexcept
    {
        owner former(std::move(other));
        std::swap(handle_, former.handle_);
        std::swap(process_, former.process_);
        return *this;
    }
    ~owner()
    {
        int finalized;
        MPI_Finalized(&finalized);
        if (!handle_ || finalized || process_ != getpid())
            return;
        if (is_unwinding())
            lmx_free_async(handle_);
        else
            Free(&handle_);
    }

    Handle *handle_ = nullptr;

private:
    pid_t process_ = getpid(); /* a forked child may exit, and has nothing to free */
};

/* std::scoped_lock waits for one lock and only tries the others. Two ranks could so swap two locks
 * for ever, each failing to get the other's. To break that tie, locks are numbered as they are
 * created, and a thread that has waited for an older one waits a moment for a younger one too. */
class age
{
public:
    void note_locked() const
    {
        last_locked() = number_;
    }
    void note_unlocked() const
    {
        if (last_locked() == number_)
            last_locked() = 0;
    }
    bool is_worth_a_wait() const
    {
        return last_locked() && last_locked() < number_;
    }

private:
    static uint64_t next_number()
    {
        static std::atomic<uint64_t> count{0};
        return ++count;
    }
    /* The number of a lock that this thread holds, or 0. */
    static uint64_t &last_locked()
    {
        static thread_local uint64_t number = 0;
        return number;
    }

    uint64_t number_ = next_number();
};

/* A lock that can have survive=yes. */
template <class Handle, int (*Free)(Handle **)> class surviving : public owner<Handle, Free>
{
public:
    /* Those that this rank knows to be dead, from the lowest up. */
    std::vector<int> dead_ranks() const
    {
        return list(lmx_dead_ranks);
    }

    /* For a holder: those that may have died inside. This does not count as reading result(). */
    std::vector<int> dead_holders() const
    {
        return list(lmx_dead_holders);
    }

private:
    /* More may die between two calls. */
    template <class Function> std::vector<int> list(Function function) const
    {
        for (std::vector<int> ranks;;) {
            int room = static_cast<int>(ranks.size()), count = 0;
            call(function, this->handle_, room, ranks.data(), &count);
            ranks.resize(static_cast<size_t>(count));
            if (count <= room)
                return ranks;
        }
    }
};

/* A lock that can guard data. */
template <class Handle, int (*Free)(Handle **), int (*Guard)(Handle *, void *, size_t)>
class guarding : public surviving<Handle, Free>
{
public:
    /* Guards an object or an array; or the elements of a std::vector or a std::span, which must
     * then stay where they are. A vector is checked for that, unless the lock itself has been
     * moved. A pointer or another view does not compile. */
    template <class Data> void guard(Data &&data)
    {
        guarded_bytes bytes = bytes_of(std::forward<Data>(data));
        guard(bytes.start, bytes.count);
        guarded_.bytes = bytes;
    }

    void guard(void *data, size_t bytes)
    {
        call(Guard, this->handle_, data, bytes);
    }

protected:
    /* For a call that reads or writes the data. */
    Handle *checked_handle() const
    {
        if (guarded_.bytes.have_moved())
            throw error(LMX_ERR_ARGUMENT, "a guarded std::vector has changed its size or its "
                                          "storage; give it its final size before guarding it");
        return this->handle_;
    }

private:
    watched_bytes guarded_;
};

} // namespace detail

/* Call it right after taking one or more locks with survive=yes. It gives the worst of their
 * results: LMX_OK, LMX_OWNER_DIED or LMX_DATA_LOST. Each new holder of a lock gets the same result,
 * until one of them reads it, here or from the lock's own result(). */
inline int lock_result() noexcept
{
    int unread = lmx_unread_results();
    return detail::news() = unread > detail::news() ? unread : detail::news();
}

/* Works with std::lock_guard, std::unique_lock and std::scoped_lock. */
class mutex : public detail::guarding<lmx_mutex, lmx_mutex_free, lmx_mutex_guard>
{
public:
    explicit mutex(MPI_Comm comm = MPI_COMM_WORLD, const std::string &spec = "")
    {
        detail::call(lmx_mutex_create, comm, spec.c_str(), &handle_);
    }

    void lock()
    {
        detail::take(lmx_mutex_lock, checked_handle());
        age_.note_locked();
    }
    void unlock()
    {
        detail::call(lmx_mutex_unlock, checked_handle());
        age_.note_unlocked();
    }

    /* Does not wait for a holder, with one exception that std::scoped_lock needs: if the thread has
     * just locked a mutex that was created earlier, it waits up to 1 ms. See detail::age. */
    bool try_lock()
    {
        if (age_.is_worth_a_wait() && try_lock_for(std::chrono::milliseconds(1)))
            return true;
        return detail::take(lmx_mutex_trylock, checked_handle());
    }

    bool try_lock_for(std::chrono::duration<double> time)
    {
        return detail::take(lmx_mutex_timedlock, checked_handle(), detail::seconds(time));
    }

    template <class TimePoint> bool try_lock_until(const TimePoint &deadline)
    {
        return try_lock_for(detail::time_until(deadline));
    }

    void request()
    {
        detail::call(lmx_mutex_request, handle_);
    }

    bool test()
    {
        int held = 0;
        int code = detail::call(lmx_mutex_test, checked_handle(), &held);
        return held && detail::has_taken(code, handle_);
    }

    uint64_t fence()
    {
        lmx_return_next_error();
        uint64_t number = lmx_mutex_fence(handle_);
        if (!number)
            throw error(handle_ ? LMX_ERR_NOT_HELD : LMX_ERR_HANDLE, lmx_last_error());
        return number;
    }

    /* For the holder; see lock_result. */
    int result()
    {
        return detail::call(lmx_result, handle_);
    }

    /* The way that it works, and why. */
    std::string how() const
    {
        return lmx_how(handle_);
    }

    double stat(lmx_stat which) const
    {
        return detail::stat(lmx_mutex_stat, handle_, which);
    }

private:
    friend class all_guard;
    friend class condition_variable;

    detail::age age_;
};

/* Unlike std::condition_variable, it belongs to one mutex, and you must hold that to notify. */
class condition_variable : public detail::owner<lmx_cond, lmx_cond_free>
{
public:
    using lock_type = std::unique_lock<mutex>;

    explicit condition_variable(mutex &of) : mutex_(of.native_handle())
    {
        detail::call(lmx_cond_create, of.native_handle(), &handle_);
    }

    void notify_one()
    {
        detail::call(lmx_cond_signal, handle_);
    }
    void notify_all()
    {
        detail::call(lmx_cond_broadcast, handle_);
    }
    void wait(lock_type &lock)
    {
        lmx_mutex *held = held_by(lock);
        detail::has_taken(detail::call(lmx_cond_wait, handle_), held);
    }

    template <class Predicate> void wait(lock_type &lock, Predicate ready)
    {
        while (!ready())
            wait(lock);
    }

    /* Returns false if the time ran out. */
    bool wait_for(lock_type &lock, std::chrono::duration<double> time)
    {
        lmx_mutex *held = held_by(lock);
        detail::news() = LMX_OK;
        return detail::has_taken(detail::call(lmx_cond_timedwait, handle_, detail::seconds(time)),
                                 held);
    }

    template <class Predicate>
    bool wait_for(lock_type &lock, std::chrono::duration<double> time, Predicate ready)
    {
        auto deadline = std::chrono::steady_clock::now() + time;
        while (!ready())
            if (!wait_for(lock, deadline - std::chrono::steady_clock::now()))
                return ready();
        return true;
    }

private:
    lmx_mutex *held_by(const lock_type &lock) const
    {
        if (lock.mutex())
            lock.mutex()->checked_handle();
        return mutex_;
    }

    lmx_mutex *mutex_;
};

class semaphore : public detail::surviving<lmx_sem, lmx_sem_free>
{
public:
    semaphore(MPI_Comm comm, int units, const std::string &spec = "")
    {
        detail::call(lmx_sem_create, comm, units, spec.c_str(), &handle_);
    }

    void acquire(int units = 1)
    {
        detail::take(lmx_sem_acquire, handle_, units);
    }
    void release(int units = 1)
    {
        detail::call(lmx_sem_release, handle_, units);
    }

    bool try_acquire(int units = 1)
    {
        return detail::take(lmx_sem_tryacquire, handle_, units);
    }
    bool try_acquire_for(std::chrono::duration<double> time, int units = 1)
    {
        return detail::take(lmx_sem_timedacquire, handle_, units, detail::seconds(time));
    }

    /* For a holder; see lock_result. */
    int result()
    {
        return detail::call(lmx_result, handle_);
    }

    /* One unit, for std::lock_guard. */
    void lock()
    {
        acquire();
    }
    void unlock()
    {
        release();
    }

    /* The way that it works, and why. */
    std::string how() const
    {
        return lmx_how(handle_);
    }

    double stat(lmx_stat which) const
    {
        return detail::stat(lmx_sem_stat, handle_, which);
    }
};

/* Holds some units until the end of its scope. */
class units_guard : detail::scoped
{
public:
    units_guard(semaphore &of, int units) : of_(of), units_(units)
    {
        of.acquire(units);
    }
    ~units_guard()
    {
        lmx_sem_release(of_.native_handle(), units_);
    }

private:
    semaphore &of_;
    int units_;
};

/* Works with std::shared_lock, and with the guards of a mutex. */
class shared_mutex : public detail::guarding<lmx_rwlock, lmx_rwlock_free, lmx_rwlock_guard>
{
public:
    explicit shared_mutex(MPI_Comm comm = MPI_COMM_WORLD, const std::string &spec = "")
    {
        detail::call(lmx_rwlock_create, comm, spec.c_str(), &handle_);
    }

    void lock()
    {
        detail::take(lmx_rwlock_wrlock, checked_handle());
        age_.note_locked();
    }
    void lock_shared()
    {
        detail::take(lmx_rwlock_rdlock, checked_handle());
    }
    void unlock()
    {
        detail::call(lmx_rwlock_unlock, checked_handle());
        age_.note_unlocked();
    }
    void unlock_shared()
    {
        unlock();
    }

    /* Makes the writer a reader, with no other writer in between. Afterwards, unlock and
     * unlock_shared both release it. */
    void downgrade()
    {
        detail::call(lmx_rwlock_downgrade, checked_handle());
    }

    /* It may wait up to 1 ms, as mutex::try_lock does. */
    bool try_lock()
    {
        if (age_.is_worth_a_wait() && try_lock_for(std::chrono::milliseconds(1)))
            return true;
        return detail::take(lmx_rwlock_trywrlock, checked_handle());
    }
    bool try_lock_shared()
    {
        return detail::take(lmx_rwlock_tryrdlock, checked_handle());
    }

    bool try_lock_for(std::chrono::duration<double> time)
    {
        return detail::take(lmx_rwlock_timedwrlock, checked_handle(), detail::seconds(time));
    }
    bool try_lock_shared_for(std::chrono::duration<double> time)
    {
        return detail::take(lmx_rwlock_timedrdlock, checked_handle(), detail::seconds(time));
    }
    template <class TimePoint> bool try_lock_until(const TimePoint &deadline)
    {
        return try_lock_for(detail::time_until(deadline));
    }
    template <class TimePoint> bool try_lock_shared_until(const TimePoint &deadline)
    {
        return try_lock_shared_for(detail::time_until(deadline));
    }

    /* For a holder; see lock_result. */
    int result()
    {
        return detail::call(lmx_result, handle_);
    }

    /* The way that it works, and why. */
    std::string how() const
    {
        return lmx_how(handle_);
    }

    double stat(lmx_stat which) const
    {
        return detail::stat(lmx_rwlock_stat, handle_, which);
    }

private:
    detail::age age_;
};

using rwlock = shared_mutex;

class room : public detail::surviving<lmx_room, lmx_room_free>
{
public:
    explicit room(MPI_Comm comm = MPI_COMM_WORLD, int seats = 0, const std::string &spec = "")
    {
        detail::call(lmx_room_create, comm, seats, spec.c_str(), &handle_);
    }

    void enter(int group)
    {
        detail::take(lmx_room_enter, handle_, group);
    }
    bool try_enter(int group)
    {
        return detail::take(lmx_room_tryenter, handle_, group);
    }
    bool try_enter_for(std::chrono::duration<double> time, int group)
    {
        return detail::take(lmx_room_timedenter, handle_, group, detail::seconds(time));
    }
    void leave()
    {
        detail::call(lmx_room_leave, handle_);
    }

    /* For a holder; see lock_result. */
    int result()
    {
        return detail::call(lmx_result, handle_);
    }

    /* The way that it works, and why. */
    std::string how() const
    {
        return lmx_how(handle_);
    }

    double stat(lmx_stat which) const
    {
        return detail::stat(lmx_room_stat, handle_, which);
    }
};

/* Stays in the room until the end of its scope. */
class room_guard : detail::scoped
{
public:
    room_guard(room &of, int group) : of_(of)
    {
        of.enter(group);
    }
    ~room_guard()
    {
        lmx_room_leave(of_.native_handle());
    }

private:
    room &of_;
};

class pool : public detail::surviving<lmx_pool, lmx_pool_free>
{
public:
    pool(MPI_Comm comm, int items, const std::string &spec = "")
    {
        detail::call(lmx_pool_create, comm, items, spec.c_str(), &handle_);
    }

    std::vector<int> take(int count = 1)
    {
        std::vector<int> ids(count > 0 ? count : 1);
        detail::take(lmx_pool_take, handle_, count, ids.data());
        return ids;
    }
    /* Empty if fewer than `count` items are free. */
    std::vector<int> try_take(int count = 1)
    {
        std::vector<int> ids(count > 0 ? count : 1);
        if (!detail::take(lmx_pool_trytake, handle_, count, ids.data()))
            ids.clear();
        return ids;
    }
    /* Empty if the time ran out. */
    std::vector<int> try_take_for(std::chrono::duration<double> time, int count = 1)
    {
        std::vector<int> ids(count > 0 ? count : 1);
        if (!detail::take(lmx_pool_timedtake, handle_, count, ids.data(), detail::seconds(time)))
            ids.clear();
        return ids;
    }
    void give(const std::vector<int> &ids)
    {
        detail::call(lmx_pool_give, handle_, static_cast<int>(ids.size()), ids.data());
    }

    /* For a holder; see lock_result. */
    int result()
    {
        return detail::call(lmx_result, handle_);
    }

    /* The way that it works, and why. */
    std::string how() const
    {
        return lmx_how(handle_);
    }

    double stat(lmx_stat which) const
    {
        return detail::stat(lmx_pool_stat, handle_, which);
    }
};

/* Holds some items until the end of its scope. */
class items_guard : detail::scoped
{
public:
    explicit items_guard(pool &of, int count = 1) : of_(of), ids_(of.take(count)) {}
    ~items_guard()
    {
        lmx_pool_give(of_.native_handle(), static_cast<int>(ids_.size()), ids_.data());
    }
    const std::vector<int> &ids() const noexcept
    {
        return ids_;
    }

private:
    pool &of_;
    std::vector<int> ids_;
};

/* Some keys of an lmx::ranges, as a lock for std::unique_lock, std::shared_lock and the other
 * guards. It only names them, so it may be copied, and making one is not collective. */
class range
{
public:
    void lock()
    {
        detail::take(lmx_ranges_lock, handle_, first_, count_);
        age_.note_locked();
        last_locked() = {handle_, first_};
    }
    void lock_shared()
    {
        detail::take(lmx_ranges_rdlock, handle_, first_, count_);
    }
    void unlock()
    {
        detail::call(lmx_ranges_unlock, handle_, first_, count_);
        age_.note_unlocked();
        if (last_locked() == start{handle_, first_})
            last_locked() = {};
    }
    void unlock_shared()
    {
        unlock();
    }

    /* It may wait up to 1 ms, as mutex::try_lock does, and also if the thread has just locked lower
     * keys of the same lmx::ranges. */
    bool try_lock()
    {
        bool holds_lower = last_locked().first == handle_ && last_locked().second < first_;
        if ((holds_lower || age_.is_worth_a_wait()) && try_lock_for(std::chrono::milliseconds(1)))
            return true;
        return detail::take(lmx_ranges_trylock, handle_, first_, count_);
    }
    bool try_lock_shared()
    {
        return detail::take(lmx_ranges_tryrdlock, handle_, first_, count_);
    }

    bool try_lock_for(std::chrono::duration<double> time)
    {
        return detail::take(lmx_ranges_timedlock, handle_, first_, count_, detail::seconds(time));
    }
    bool try_lock_shared_for(std::chrono::duration<double> time)
    {
        return detail::take(lmx_ranges_timedrdlock, handle_, first_, count_, detail::seconds(time));
    }
    template <class TimePoint> bool try_lock_until(const TimePoint &deadline)
    {
        return try_lock_for(detail::time_until(deadline));
    }
    template <class TimePoint> bool try_lock_shared_until(const TimePoint &deadline)
    {
        return try_lock_shared_for(detail::time_until(deadline));
    }

private:
    friend class ranges;

    using start = std::pair<lmx_ranges *, uint64_t>;

    range(lmx_ranges *handle, detail::age age, uint64_t first, uint64_t count)
        : handle_(handle), age_(age), first_(first), count_(count)
    {
    }
    /* Of a range that this thread holds, or of no lock. */
    static start &last_locked()
    {
        static thread_local start held;
        return held;
    }

    lmx_ranges *handle_;
    detail::age age_;
    uint64_t first_, count_;
};

/* One lock for all keys, such as the bytes of a file. Only ranges that overlap exclude each other.
 *
 *     lmx::range header = bytes.range(0, 512);
 *     std::shared_lock<lmx::range> reading(header);
 */
class ranges : public detail::owner<lmx_ranges, lmx_ranges_free>
{
public:
    explicit ranges(MPI_Comm comm = MPI_COMM_WORLD, const std::string &spec = "")
    {
        detail::call(lmx_ranges_create, comm, spec.c_str(), &handle_);
    }

    /* The `count` keys from `first`. This does not lock them. */
    lmx::range range(uint64_t first, uint64_t count = 1)
    {
        return {handle_, age_, first, count};
    }

    /* The way that it works, and why. */
    std::string how() const
    {
        return lmx_how(handle_);
    }

    double stat(lmx_stat which) const
    {
        return detail::stat(lmx_ranges_stat, handle_, which);
    }

private:
    detail::age age_;
};

/* Holds some keys until the end of its scope. Use it as range_guard, or for a reader as
 * shared_range_guard. */
template <bool Shared> class basic_range_guard : detail::scoped
{
public:
    basic_range_guard(ranges &of, uint64_t first, uint64_t count = 1)
        : of_(of.native_handle()), first_(first), count_(count)
    {
        detail::take(Shared ? lmx_ranges_rdlock : lmx_ranges_lock, of_, first, count);
    }
    ~basic_range_guard()
    {
        lmx_ranges_unlock(of_, first_, count_);
    }

private:
    lmx_ranges *of_;
    uint64_t first_, count_;
};

using range_guard = basic_range_guard<false>;
using shared_range_guard = basic_range_guard<true>;

/* Holds several mutexes until the end of its scope, as in `lmx::all_guard both{&from, &to}`. */
class all_guard : detail::scoped
{
public:
    all_guard(std::initializer_list<mutex *> mutexes) : mutexes_(mutexes)
    {
        for (mutex *each : mutexes)
            handles_.push_back(each->checked_handle());
        int code =
            detail::call(lmx_mutex_lock_all, static_cast<int>(handles_.size()), handles_.data());
        for (lmx_mutex *each : handles_)
            detail::has_taken(code, each);
    }
    ~all_guard()
    {
        for (mutex *each : mutexes_)
            each->checked_handle();
        lmx_mutex_unlock_all(static_cast<int>(handles_.size()), handles_.data());
    }

private:
    std::vector<mutex *> mutexes_;
    std::vector<lmx_mutex *> handles_;
};

} // namespace lmx

#endif
