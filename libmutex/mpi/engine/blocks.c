#include "mpi/engine/blocks.h"

#include "mpi/engine/engine.h"
#include "mpi/transport/job.h"
#include "mpi/transport/shared_memory.h"

#include <assert.h>

enum { USUAL_SEGMENT = 1 << 20, LARGE_BLOCK = USUAL_SEGMENT / 2 };

typedef struct lmx_segment {
    lmx_sharing sharing;
    char *start;
    lmx_window window;
    size_t bytes, used;
    int users; /* its blocks, and the communicator while it cuts from it */
} segment;

static void release(segment *s)
{
    if (!s || --s->users)
        return;
    if (s->sharing == LMX_SHARED) {
        lmx_shared_memory_unmap(s->start, s->bytes);
    } else {
        lmx_engine_before_blocking();
        lmx_window_close(&s->window);
        lmx_engine_after_blocking();
    }
    free(s);
}

static segment *new_segment(lmx_comm *comm, lmx_sharing sharing, size_t bytes, lmx_error *error)
{
    segment s = {sharing, .bytes = bytes};
    int result = MPI_SUCCESS;
    assert(comm->nodes.count);
    lmx_engine_before_blocking();
    if (sharing == LMX_SHARED)
        s.start = lmx_shared_memory_map(&comm->nodes, comm->duplicate, bytes, error);
    else if ((result = lmx_window_open(&s.window, comm->duplicate, comm->nodes.count == 1, bytes,
                                       &comm->failure)) == MPI_SUCCESS)
        s.start = s.window.own;
    lmx_engine_after_blocking();
    if (result != MPI_SUCCESS) {
        lmx_error_set(error, "MPI cannot make a window among these ranks (");
        lmx_append_mpi_error(error, result);
        lmx_error_append(error, ")");
    }
    return s.start ? memcpy(lmx_allocate(1, sizeof s), &s, sizeof s) : NULL;
}

static segment *common_segment(lmx_comm *comm, lmx_sharing sharing, size_t bytes, lmx_error *error)
{
    segment **common = &comm->segments[sharing];
    if (*common && (*common)->used + bytes <= (*common)->bytes)
        return *common;
    release(*common);
    if ((*common = new_segment(comm, sharing, USUAL_SEGMENT, error)))
        (*common)->users = 1;
    return *common;
}

/* This rank has `own_bytes` of it: all, or as good as none. */
static lmx_block cut(lmx_comm *comm, lmx_sharing sharing, size_t bytes, size_t own_bytes,
                     lmx_error *error)
{
    bytes = lmx_round_up(bytes, LMX_CACHE_LINE);
    own_bytes = lmx_round_up(own_bytes, LMX_CACHE_LINE);
    segment *s = bytes > LARGE_BLOCK ? new_segment(comm, sharing, own_bytes, error)
                                     : common_segment(comm, sharing, bytes, error);
    if (!s)
        return (lmx_block){0};
    lmx_block block = {s->start + s->used, s};
    s->users++;
    s->used += bytes;
    if (sharing == LMX_IN_WINDOW) {
        memset(block.at, 0, own_bytes);
        lmx_window_sync(&s->window);
    }
    return block;
}

lmx_block lmx_block_new(lmx_comm *comm, lmx_sharing sharing, size_t bytes, lmx_error *error)
{
    if (sharing != LMX_PRIVATE)
        return cut(comm, sharing, bytes, bytes, error);
    lmx_block block = {calloc(1, bytes ? bytes : 1)};
    if (!block.at)
        lmx_error_set(error, "rank %d has no memory for %zu bytes", comm->rank, bytes);
    return block;
}

lmx_block lmx_block_new_at(lmx_comm *comm, int home, size_t bytes, lmx_error *error)
{
    return cut(comm, LMX_IN_WINDOW, bytes, comm->rank == home ? bytes : 1, error);
}

void lmx_block_free(lmx_block *block)
{
    if (block->segment)
        release(block->segment);
    else
        free(block->at);
    *block = (lmx_block){0};
}

lmx_remote lmx_block_at(const lmx_block *block, int rank)
{
    return (lmx_remote){&block->segment->window, rank, (size_t)(block->at - block->segment->start)};
}

bool lmx_blocks_work(lmx_comm *comm, lmx_sharing sharing, lmx_error *error)
{
    return common_segment(comm, sharing, 0, error);
}

void lmx_blocks_close(lmx_comm *comm)
{
    release(comm->segments[LMX_SHARED]);
    release(comm->segments[LMX_IN_WINDOW]);
}
