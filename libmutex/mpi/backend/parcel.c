#include "mpi/backend/parcel.h"

#include <assert.h>
#include <string.h>

/* Changes are one of the first, and then for each block one of the second with the block's bytes.
 */
typedef struct {
    uint64_t version;
    uint32_t bytes, blocks;
} changes_header;

typedef struct {
    uint64_t version;
    uint32_t number, length;
} block_header;

size_t lmx_parcel_size(size_t room)
{
    return sizeof(lmx_parcel) + lmx_round_up(room, sizeof(uint64_t)) +
           lmx_blocks_in(room) * sizeof(uint64_t);
}

void lmx_parcel_renew(lmx_parcel *parcel, size_t bytes, uint64_t version)
{
    assert(bytes <= parcel->room && version >= parcel->version);
    parcel->bytes = (uint32_t)bytes;
    parcel->version = version;
    for (size_t block = 0; block < lmx_blocks_in(bytes); block++)
        lmx_block_versions(parcel)[block] = version;
}

static size_t size_with_header(size_t length)
{
    return sizeof(block_header) + lmx_round_up(length, sizeof(uint64_t));
}

size_t lmx_changes_size(lmx_parcel *parcel, uint64_t since)
{
    size_t size = sizeof(changes_header);
    for (size_t block = 0; parcel && block < lmx_blocks_in(parcel->bytes); block++)
        if (lmx_block_versions(parcel)[block] > since)
            size += size_with_header(lmx_block_length(parcel, block));
    return size;
}

char *lmx_changes_write(lmx_parcel *parcel, uint64_t since, char *to)
{
    changes_header *header = (changes_header *)to;
    *header = parcel ? (changes_header){parcel->version, parcel->bytes} : (changes_header){0};
    to += sizeof *header;
    for (uint32_t block = 0; parcel && block < lmx_blocks_in(parcel->bytes); block++) {
        block_header own = {lmx_block_versions(parcel)[block], block,
                            (uint32_t)lmx_block_length(parcel, block)};
        if (own.version <= since)
            continue;
        header->blocks++;
        memcpy(to, &own, sizeof own);
        memcpy(to + sizeof own, parcel->contents + (size_t)block * LMX_BLOCK_BYTES,
               size_with_header(own.length) - sizeof own);
        to += size_with_header(own.length);
    }
    return to;
}

const char *lmx_changes_apply(lmx_parcel *parcel, const char *changes)
{
    const changes_header *header = (const changes_header *)changes;
    bool is_news = parcel && header->version > parcel->version;
    changes += sizeof *header;
    for (uint32_t i = 0; i < header->blocks; i++) {
        const block_header *block = (const block_header *)changes;
        size_t offset = (size_t)block->number * LMX_BLOCK_BYTES;
        assert(!parcel || offset + block->length <= parcel->room);
        if (is_news) {
            memcpy(parcel->contents + offset, block + 1, block->length);
            lmx_block_versions(parcel)[block->number] = block->version;
        }
        changes += size_with_header(block->length);
    }
    if (is_news) {
        parcel->version = header->version;
        parcel->bytes = header->bytes;
    }
    return changes;
}
