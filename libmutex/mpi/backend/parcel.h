/* A parcel is bytes that travel with a lock: its guarded data, or the queue of its conditions.
 *
 * It has no pointers, so it can lie in shared memory. Each change gives it a higher version, and
 * each block of it knows the version that last changed it. So whoever has an older copy needs only
 * those blocks.
 */
#ifndef LMX_PARCEL_H
#define LMX_PARCEL_H

#include "base/memory.h"

#include <stdint.h>

enum { LMX_BLOCK_BYTES = 4096 };

/* It starts as zeros, but for `room`. The versions of the blocks follow the contents. */
typedef struct {
    uint64_t version;
    uint32_t bytes, room;
    char contents[];
} lmx_parcel;

size_t lmx_parcel_size(size_t room);

static inline size_t lmx_blocks_in(size_t bytes)
{
    return (bytes + LMX_BLOCK_BYTES - 1) / LMX_BLOCK_BYTES;
}

static inline size_t lmx_block_length(const lmx_parcel *parcel, size_t block)
{
    size_t left = parcel->bytes - block * LMX_BLOCK_BYTES;
    return left < LMX_BLOCK_BYTES ? left : LMX_BLOCK_BYTES;
}

static inline uint64_t *lmx_block_versions(lmx_parcel *parcel)
{
    return (uint64_t *)(parcel->contents + lmx_round_up(parcel->room, sizeof(uint64_t)));
}

/* Says that all of it is new: it now has so many bytes, and this version. */
void lmx_parcel_renew(lmx_parcel *parcel, size_t bytes, uint64_t version);

/* ---- Changes: what a copy of the version `since` lacks, as bytes for a message ----
 * A parcel may be NULL here, for one that the lock does not have. */

size_t lmx_changes_size(lmx_parcel *parcel, uint64_t since);
/* Both return where the changes end. Changes that are no newer than the parcel are passed over. */
char *lmx_changes_write(lmx_parcel *parcel, uint64_t since, char *to);
const char *lmx_changes_apply(lmx_parcel *parcel, const char *changes);

#endif
