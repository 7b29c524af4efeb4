#include "mpi/transport/window.h"

#include "mpi/transport/duplicate.h"

#include <stdatomic.h>
#include <string.h>

/* No message has it. */
enum { UNUSED_TAG = 32767 };

/* As in CALL(window, MPI_Win_sync(...)). */
#define CALL(window, call) (*(window)->failure = *(window)->failure ? *(window)->failure : (call))

int lmx_window_open(lmx_window *window, MPI_Comm comm, bool is_one_node, size_t own_bytes,
                    int *failure)
{
    int *model, has_model = 0, *flavor, has_flavor = 0;
    window->failure = failure;
    int result = MPI_ERR_WIN;
    /* On one node, Open MPI 4.1 crashes in MPI_Compare_and_swap on an ordinary window. */
    for (int shares = is_one_node; shares >= 0 && result != MPI_SUCCESS; shares--)
        result = lmx_share_failure(comm, (shares ? MPI_Win_allocate_shared : MPI_Win_allocate)(
                                             (MPI_Aint)own_bytes, 1, MPI_INFO_NULL, comm,
                                             (void *)&window->own, &window->handle));
    if (result != MPI_SUCCESS)
        return result;
    MPI_Win_set_errhandler(window->handle, MPI_ERRORS_RETURN);
    MPI_Win_get_attr(window->handle, MPI_WIN_CREATE_FLAVOR, (void *)&flavor, &has_flavor);
    window->is_shared = has_flavor && *flavor == MPI_WIN_FLAVOR_SHARED;
    /* A rank waits by reading its own part, so that must show what others write. */
    MPI_Win_get_attr(window->handle, MPI_WIN_MODEL, (void *)&model, &has_model);
    result = lmx_share_failure(comm, has_model && *model == MPI_WIN_UNIFIED
                                         ? MPI_Win_lock_all(MPI_MODE_NOCHECK, window->handle)
                                         : MPI_ERR_WIN);
    if (result != MPI_SUCCESS)
        MPI_Win_free(&window->handle);
    return result;
}

void lmx_window_close(lmx_window *window)
{
    CALL(window, MPI_Win_unlock_all(window->handle));
    CALL(window, MPI_Win_free(&window->handle));
}

void lmx_window_sync(const lmx_window *window)
{
    CALL(window, MPI_Win_sync(window->handle));
}

/* NULL unless the window is shared. Even then, MPICH's one-sided calls would wait until the target
 * calls MPI. */
static void *address_of(lmx_remote place)
{
    MPI_Aint bytes;
    int unit;
    char *base = NULL;
    if (place.window->is_shared)
        CALL(place.window,
             MPI_Win_shared_query(place.window->handle, place.rank, &bytes, &unit, (void *)&base));
    return base ? base + place.offset : NULL;
}

void lmx_remote_flush(lmx_remote target)
{
    if (target.window->is_shared)
        lmx_window_sync(target.window);
    else
        CALL(target.window, MPI_Win_flush(target.rank, target.window->handle));
}

/* Once the answer is here, the operation has been done. A flush would cost further messages. */
static uint64_t fetch_and(MPI_Op operation, lmx_remote word, uint64_t value)
{
    uint64_t before = 0;
    MPI_Request request;
    _Atomic uint64_t *near = address_of(word);
    if (near)
        return operation == MPI_REPLACE ? atomic_exchange(near, value)
               : operation == MPI_SUM   ? atomic_fetch_add(near, value)
                                        : atomic_load(near);
    CALL(word.window, MPI_Rget_accumulate(&value, 1, MPI_UINT64_T, &before, 1, MPI_UINT64_T,
                                          word.rank, (MPI_Aint)word.offset, 1, MPI_UINT64_T,
                                          operation, word.window->handle, &request));
    CALL(word.window, MPI_Wait(&request, MPI_STATUS_IGNORE));
    return before;
}

uint64_t lmx_remote_read(lmx_remote word)
{
    return fetch_and(MPI_NO_OP, word, 0);
}

uint64_t lmx_remote_swap(lmx_remote word, uint64_t value)
{
    return fetch_and(MPI_REPLACE, word, value);
}

uint64_t lmx_remote_add(lmx_remote word, uint64_t value)
{
    return fetch_and(MPI_SUM, word, value);
}

uint64_t lmx_remote_swap_if(lmx_remote word, uint64_t expected, uint64_t value)
{
    uint64_t before = 0;
    _Atomic uint64_t *near = address_of(word);
    if (near) {
        atomic_compare_exchange_strong(near, &expected, value);
        return expected;
    }
    CALL(word.window, MPI_Compare_and_swap(&value, &expected, &before, MPI_UINT64_T, word.rank,
                                           (MPI_Aint)word.offset, word.window->handle));
    lmx_remote_flush(word);
    return before;
}

void lmx_remote_get(lmx_remote from, void *to, size_t bytes)
{
    const void *near = address_of(from);
    if (near)
        memcpy(to, near, bytes);
    else
        CALL(from.window, MPI_Get(to, (int)bytes, MPI_BYTE, from.rank, (MPI_Aint)from.offset,
                                  (int)bytes, MPI_BYTE, from.window->handle));
}

void lmx_remote_put(lmx_remote to, const void *from, size_t bytes)
{
    void *near = address_of(to);
    if (near)
        memcpy(near, from, bytes);
    else
        CALL(to.window, MPI_Put(from, (int)bytes, MPI_BYTE, to.rank, (MPI_Aint)to.offset,
                                (int)bytes, MPI_BYTE, to.window->handle));
}

void lmx_window_serve(MPI_Comm comm)
{
    int ignored;
    MPI_Iprobe(MPI_ANY_SOURCE, UNUSED_TAG, comm, &ignored, MPI_STATUS_IGNORE);
}
