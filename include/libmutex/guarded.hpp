/* For libmutex.hpp: which bytes `guard(data)` means, and which types it refuses. */
#ifndef LIBMUTEX_GUARDED_HPP
#define LIBMUTEX_GUARDED_HPP

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#if __cplusplus >= 202002L
#include <ranges>
#include <span>
#endif

namespace lmx
{
namespace detail
{

/* ---- A view holds an address, which means nothing in another rank ---- */

template <class...> struct always {
    using type = void;
};

/* An iterator, a span, a smart pointer and a string_view are known by their member types. */
template <class T, class = void> struct is_iterator : std::false_type {
};
template <class T>
struct is_iterator<T, typename always<typename T::iterator_category>::type> : std::true_type {
};
template <class T, class = void> struct has_element_type : std::false_type {
};
template <class T>
struct has_element_type<T, typename always<typename T::element_type>::type> : std::true_type {
};
template <class T, class = void> struct is_text : std::false_type {
};
template <class T>
struct is_text<T, typename always<typename T::traits_type>::type> : std::true_type {
};

/* If a constant object lets its elements be changed, they are not inside it. */
template <class T, class = void> struct lends_elements : std::false_type {
};
template <class T>
struct lends_elements<T, typename always<decltype(*std::declval<const T &>().data())>::type>
    : std::integral_constant<bool, !std::is_const<typename std::remove_reference<
                                       decltype(*std::declval<const T &>().data())>::type>::value> {
};

template <class T>
struct is_view : std::integral_constant<bool, std::is_pointer<T>::value || is_iterator<T>::value ||
#if __cplusplus >= 202002L
                                                  std::ranges::view<T> ||
#endif
                                                  has_element_type<T>::value || is_text<T>::value ||
                                                  lends_elements<T>::value> {
};
template <class T> struct is_view<std::reference_wrapper<T>> : std::true_type {
};
template <class T> struct is_view<std::initializer_list<T>> : std::true_type {
};
template <class T, size_t Count> struct is_view<T[Count]> : is_view<T> {
};
template <class T, size_t Count> struct is_view<std::array<T, Count>> : is_view<T> {
};
template <class A, class B>
struct is_view<std::pair<A, B>>
    : std::integral_constant<bool, is_view<A>::value || is_view<B>::value> {
};

/* ---- The bytes ---- */

struct guarded_bytes {
    void *start;
    size_t count;
    /* Only for a vector, which may let go of them. */
    void *owner;
    guarded_bytes (*look_again)(void *owner);

    bool have_moved() const
    {
        guarded_bytes now = owner ? look_again(owner) : *this;
        return now.start != start || now.count != count;
    }
};

/* When a lock is moved, its vector has most likely been moved too, and cannot be found again. */
struct watched_bytes {
    guarded_bytes bytes{};

    watched_bytes() = default;
    watched_bytes(watched_bytes &&) noexcept {}
    watched_bytes &operator=(watched_bytes &&) noexcept
    {
        bytes = {};
        return *this;
    }
};

template <class T> guarded_bytes bytes_of_elements(T *first, size_t count)
{
    static_assert(!is_view<T>::value, "guarded data cannot be a pointer or a view, since another "
                                      "rank has other addresses; guard what it refers to");
    static_assert(std::is_trivially_copyable<T>::value && !std::is_const<T>::value,
                  "guarded data is copied between ranks as bytes, and must be writable");
    return {const_cast<void *>(static_cast<const volatile void *>(first)), count * sizeof(T),
            nullptr, nullptr};
}

template <class Data> guarded_bytes bytes_of(Data &data)
{
    return bytes_of_elements(std::addressof(data), 1);
}

template <class T, class Allocator> guarded_bytes bytes_of(std::vector<T, Allocator> &vector)
{
    guarded_bytes bytes = bytes_of_elements(vector.data(), vector.size());
    bytes.owner = &vector;
    bytes.look_again = [](void *owner) {
        return bytes_of(*static_cast<std::vector<T, Allocator> *>(owner));
    };
    return bytes;
}

#if __cplusplus >= 202002L
template <class T, size_t Extent> guarded_bytes bytes_of(std::span<T, Extent> span)
{
    return bytes_of_elements(span.data(), span.size());
}
#endif

} // namespace detail
} // namespace lmx

#endif
