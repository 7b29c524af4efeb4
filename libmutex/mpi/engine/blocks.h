/* Blocks of memory for a lock: a rank's own, or shared by the ranks of a node.
 *
 * To set up shared memory takes several collective calls. So small blocks are cut from one larger
 * segment, which goes when its last block does.
 */
#ifndef LMX_BLOCKS_H
#define LMX_BLOCKS_H

#include "mpi/engine/port.h"

enum { LMX_CACHE_LINE = 64 };

typedef enum { LMX_PRIVATE, LMX_SHARED } lmx_sharing;

typedef struct {
    char *at; /* zeros at first; NULL if there was no room */
    struct lmx_segment *segment;
} lmx_block;

/* Unless it is private, this is collective and may block, and the ranks' nodes must be known. */
lmx_block lmx_block_new(lmx_comm *comm, lmx_sharing sharing, size_t bytes, lmx_error *error);
/* Not collective. */
void lmx_block_free(lmx_block *block);

/* Collective, and may block. */
bool lmx_blocks_can_be_shared(lmx_comm *comm, lmx_error *error);
/* For a communicator that closes. */
void lmx_blocks_close(lmx_comm *comm);

#endif
