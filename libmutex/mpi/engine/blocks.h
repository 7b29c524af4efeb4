/* Blocks of memory for a lock: a rank's own, shared by the ranks of a node, or in a window.
 *
 * To set up the last two takes several collective calls. So small blocks are cut from one larger
 * segment, which goes when its last block does.
 */
#ifndef LMX_BLOCKS_H
#define LMX_BLOCKS_H

#include "mpi/engine/port.h"
#include "mpi/transport/window.h"

enum { LMX_CACHE_LINE = 64 };

typedef struct {
    char *at; /* zeros at first; NULL if there was no room */
    struct lmx_segment *segment;
} lmx_block;

/* Unless it is private, this is collective and may block, and all ranks must ask for the same.
 * Their nodes must be known. Of one in a window, each rank has a part of that size, which no other
 * may use before they have met again. */
lmx_block lmx_block_new(lmx_comm *comm, lmx_sharing sharing, size_t bytes, lmx_error *error);
/* One in a window, of which only this rank's part is used. */
lmx_block lmx_block_new_at(lmx_comm *comm, int home, size_t bytes, lmx_error *error);
/* For one in a window, this is collective and may block. */
void lmx_block_free(lmx_block *block);

/* Where that rank's part is, of a block in a window. */
lmx_remote lmx_block_at(const lmx_block *block, int rank);

/* Collective, and may block. Whether there can be such blocks. */
bool lmx_blocks_work(lmx_comm *comm, lmx_sharing sharing, lmx_error *error);
/* For a communicator that closes. */
void lmx_blocks_close(lmx_comm *comm);

#endif
