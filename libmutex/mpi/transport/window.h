/* Memory that every rank can reach with MPI's one-sided calls.
 *
 * Each operation has ended at its target when it returns. On a network with no remote memory
 * access, that takes until the target is in some call of MPI's. The first that fails leaves its
 * code where the opener has asked for it, and from then on they do nothing, and give 0.
 */
#ifndef LMX_WINDOW_H
#define LMX_WINDOW_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    MPI_Win handle;
    char *own;      /* this rank's part, which is not cleared */
    bool is_shared; /* every rank can reach every part as plain memory */
    int *failure;
} lmx_window;

/* A place in a window. */
typedef struct {
    const lmx_window *window;
    int rank;
    size_t offset;
} lmx_remote;

static inline lmx_remote lmx_past(lmx_remote place, size_t bytes)
{
    return (lmx_remote){place.window, place.rank, place.offset + bytes};
}

/* Both are collective and blocking. The first returns MPI's code, and fails on all ranks or on
 * none. */
int lmx_window_open(lmx_window *window, MPI_Comm comm, bool is_one_node, size_t own_bytes,
                    int *failure);
void lmx_window_close(lmx_window *window);

/* Before reading this rank's own part directly, and after writing to it. */
void lmx_window_sync(const lmx_window *window);

/* These are atomic, and return what the word was before. */
uint64_t lmx_remote_read(lmx_remote word);
uint64_t lmx_remote_swap(lmx_remote word, uint64_t value);
uint64_t lmx_remote_add(lmx_remote word, uint64_t value);
uint64_t lmx_remote_swap_if(lmx_remote word, uint64_t expected, uint64_t value);

/* These two are not atomic, and have ended only after the third. */
void lmx_remote_get(lmx_remote from, void *to, size_t bytes);
void lmx_remote_put(lmx_remote to, const void *from, size_t bytes);
void lmx_remote_flush(lmx_remote target);

/* Lets MPI serve the operations of other ranks. */
void lmx_window_serve(MPI_Comm comm);

#endif
