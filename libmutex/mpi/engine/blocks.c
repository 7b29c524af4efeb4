#include "mpi/engine/blocks.h"

#include "mpi/engine/engine.h"
#include "mpi/transport/shared_memory.h"

#include <assert.h>

enum { USUAL_SEGMENT = 1 << 20 };

typedef struct lmx_segment {
    char *start;
    size_t bytes, used;
    int users; /* its blocks, and the communicator while it cuts from it */
} segment;

static void release(segment *s)
{
    if (!s || --s->users)
        return;
    lmx_shared_memory_unmap(s->start, s->bytes);
    free(s);
}

static segment *new_segment(lmx_comm *comm, size_t bytes, lmx_error *error)
{
    assert(comm->nodes.count);
    lmx_engine_before_blocking();
    char *start = lmx_shared_memory_map(&comm->nodes, comm->duplicate, bytes, error);
    lmx_engine_after_blocking();
    if (!start)
        return NULL;
    segment *s = lmx_allocate(1, sizeof *s);
    *s = (segment){start, bytes};
    return s;
}

static segment *segment_with_room(lmx_comm *comm, size_t bytes, lmx_error *error)
{
    if (bytes > USUAL_SEGMENT / 2)
        return new_segment(comm, bytes, error);
    if (comm->shared && comm->shared->used + bytes <= comm->shared->bytes)
        return comm->shared;
    release(comm->shared);
    if ((comm->shared = new_segment(comm, USUAL_SEGMENT, error)))
        comm->shared->users = 1;
    return comm->shared;
}

lmx_block lmx_block_new(lmx_comm *comm, lmx_sharing sharing, size_t bytes, lmx_error *error)
{
    if (sharing == LMX_PRIVATE) {
        lmx_block block = {calloc(1, bytes ? bytes : 1)};
        if (!block.at)
            lmx_error_set(error, "rank %d has no memory for %zu bytes", comm->rank, bytes);
        return block;
    }
    bytes = lmx_round_up(bytes, LMX_CACHE_LINE);
    segment *s = segment_with_room(comm, bytes, error);
    if (!s)
        return (lmx_block){0};
    s->users++;
    s->used += bytes;
    return (lmx_block){s->start + s->used - bytes, s};
}

void lmx_block_free(lmx_block *block)
{
    if (block->segment)
        release(block->segment);
    else
        free(block->at);
    *block = (lmx_block){0};
}

bool lmx_blocks_can_be_shared(lmx_comm *comm, lmx_error *error)
{
    return segment_with_room(comm, 0, error);
}

void lmx_blocks_close(lmx_comm *comm)
{
    release(comm->shared);
}
