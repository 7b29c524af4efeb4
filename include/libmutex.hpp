/* libmutex for C++11 and later. libmutex.h describes each call.
 *
 *     lmx::mutex mutex(MPI_COMM_WORLD, "ricart-agrawala");
 *     std::lock_guard<lmx::mutex> hold(mutex);
 *
 * Constructors and destructors are collective. An object may outlive MPI_Finalize. Where the C call
 * would return an error, these throw lmx::error. Objects can be moved, but not copied.
 *
 * A destructor that runs because of an exception does not wait for the other ranks, which may be
 * waiting for this one elsewhere; see lmx_free_async.
 */
#ifndef LIBMUTEX_HPP
#define LIBMUTEX_HPP

#include <libmutex.h>

#include <chrono>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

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

/* Throws for an error, and returns false for a result such as a time-out. */
inline bool check(int code)
{
    if (lmx_is_error(code))
        throw error(code, lmx_last_error());
    return code == LMX_OK;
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
    owner(owner &&other) noexcept : handle_(other.handle_)
    {
        other.handle_ = nullptr;
    }
    owner &operator=(owner &&other) noexcept
    {
        owner former(std::move(other));
        std::swap(handle_, former.handle_);
        return *this;
    }
    ~owner()
    {
        int finalized;
        MPI_Finalized(&finalized);
        if (!handle_ || finalized)
            return;
        if (is_unwinding())
            lmx_free_async(handle_);
        else
            Free(&handle_);
    }

    Handle *handle_ = nullptr;
};

} // namespace detail

/* Works with std::lock_guard, std::unique_lock and std::scoped_lock. */
class mutex : public detail::owner<lmx_mutex, lmx_mutex_free>
{
public:
    explicit mutex(MPI_Comm comm = MPI_COMM_WORLD, const std::string &spec = "")
    {
        detail::check(lmx_mutex_create(comm, spec.c_str(), &handle_));
    }

    void lock()
    {
        detail::check(lmx_mutex_lock(handle_));
    }
    void unlock()
    {
        detail::check(lmx_mutex_unlock(handle_));
    }

    /* Even a free lock takes a round of messages, so this waits up to 20 ms. */
    bool try_lock()
    {
        return try_lock_for(std::chrono::milliseconds(20));
    }

    bool try_lock_for(std::chrono::duration<double> time)
    {
        return detail::check(lmx_mutex_timedlock(handle_, detail::seconds(time)));
    }

    template <class TimePoint> bool try_lock_until(const TimePoint &deadline)
    {
        return try_lock_for(detail::time_until(deadline));
    }

    void request()
    {
        detail::check(lmx_mutex_request(handle_));
    }

    bool test()
    {
        int held = 0;
        detail::check(lmx_mutex_test(handle_, &held));
        return held != 0;
    }

    template <class Data> void guard(Data &data)
    {
        static_assert(std::is_trivially_copyable<Data>::value && !std::is_pointer<Data>::value,
                      "guarded data is copied between ranks as bytes");
        guard(&data, sizeof data);
    }

    void guard(void *data, size_t bytes)
    {
        detail::check(lmx_mutex_guard(handle_, data, bytes));
    }
    double stat(lmx_stat which) const
    {
        return lmx_mutex_stat(handle_, which);
    }
};

/* Unlike std::condition_variable, it belongs to one mutex, which notifying needs held too. */
class condition_variable : public detail::owner<lmx_cond, lmx_cond_free>
{
public:
    using lock_type = std::unique_lock<mutex>;

    explicit condition_variable(mutex &of)
    {
        detail::check(lmx_cond_create(of.native_handle(), &handle_));
    }

    void notify_one()
    {
        detail::check(lmx_cond_signal(handle_));
    }
    void notify_all()
    {
        detail::check(lmx_cond_broadcast(handle_));
    }
    void wait(lock_type &)
    {
        detail::check(lmx_cond_wait(handle_));
    }

    template <class Predicate> void wait(lock_type &lock, Predicate ready)
    {
        while (!ready())
            wait(lock);
    }

    /* Returns false if the time ran out. */
    bool wait_for(lock_type &, std::chrono::duration<double> time)
    {
        return detail::check(lmx_cond_timedwait(handle_, detail::seconds(time)));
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
};

class semaphore : public detail::owner<lmx_sem, lmx_sem_free>
{
public:
    semaphore(MPI_Comm comm, int units, const std::string &spec = "")
    {
        detail::check(lmx_sem_create(comm, units, spec.c_str(), &handle_));
    }

    void acquire(int units = 1)
    {
        detail::check(lmx_sem_acquire(handle_, units));
    }
    void release(int units = 1)
    {
        detail::check(lmx_sem_release(handle_, units));
    }

    bool try_acquire_for(std::chrono::duration<double> time, int units = 1)
    {
        return detail::check(lmx_sem_timedacquire(handle_, units, detail::seconds(time)));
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

    double stat(lmx_stat which) const
    {
        return lmx_sem_stat(handle_, which);
    }
};

/* Holds some units until the end of its scope. */
class units_guard
{
public:
    units_guard(semaphore &of, int units) : of_(of), units_(units)
    {
        of.acquire(units);
    }
    units_guard(const units_guard &) = delete;
    units_guard &operator=(const units_guard &) = delete;
    ~units_guard()
    {
        lmx_sem_release(of_.native_handle(), units_);
    }

private:
    semaphore &of_;
    int units_;
};

} // namespace lmx

#endif
