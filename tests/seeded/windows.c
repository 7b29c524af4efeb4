/* Takes the place of transport/window.c, since `lmx explore` has no windows. Each operation is at
 * once, but other threads may run before it. */
#include "mpi/transport/window.h"

#include "seeded/seeded.h"

#include <sched.h>
#include <string.h>

enum { PART = 2 << 20 };

static char *at(lmx_remote place)
{
    sched_yield();
    return place.window->own + (ptrdiff_t)(place.rank - rank) * PART + place.offset;
}

int lmx_window_open(lmx_window *window, MPI_Comm comm, bool is_one_node, size_t own_bytes,
                    int *failure)
{
    CHECK(own_bytes <= PART, "a window of %zu bytes", own_bytes);
    window->own = (char *)share((size_t)size * PART) + (ptrdiff_t)rank * PART;
    return around->has_windows ? MPI_SUCCESS : MPI_ERR_WIN;
}

void lmx_window_close(lmx_window *window) {}

void lmx_window_sync(const lmx_window *window) {}

void lmx_remote_flush(lmx_remote target) {}

void lmx_window_serve(MPI_Comm comm)
{
    sched_yield();
}

uint64_t lmx_remote_read(lmx_remote word)
{
    return *(uint64_t *)at(word);
}

uint64_t lmx_remote_swap(lmx_remote word, uint64_t value)
{
    return __atomic_exchange_n((uint64_t *)at(word), value, __ATOMIC_RELAXED);
}

uint64_t lmx_remote_add(lmx_remote word, uint64_t value)
{
    return __atomic_fetch_add((uint64_t *)at(word), value, __ATOMIC_RELAXED);
}

uint64_t lmx_remote_swap_if(lmx_remote word, uint64_t expected, uint64_t value)
{
    return __sync_val_compare_and_swap((uint64_t *)at(word), expected, value);
}

void lmx_remote_get(lmx_remote from, void *to, size_t bytes)
{
    memcpy(to, at(from), bytes);
}

void lmx_remote_put(lmx_remote to, const void *from, size_t bytes)
{
    memcpy(at(to), from, bytes);
}
