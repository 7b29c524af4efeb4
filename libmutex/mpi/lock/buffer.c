#include "mpi/lock/buffer.h"

#include "base/random.h"

#include <assert.h>
#include <search.h>

enum { MOST_BYTES = 1 << 30, LANES = 4 };

static void *open_buffers; /* a tree, by address */

/* Two that overlap count as equal. */
static int by_address(const void *first, const void *second)
{
    const lmx_buffer *a = first, *b = second;
    uintptr_t from_a = (uintptr_t)a->data, from_b = (uintptr_t)b->data;
    return (from_a >= from_b + b->bytes) - (from_b >= from_a + a->bytes);
}

/* In lanes that do not wait for each other, so that it keeps up with the memory. */
static uint64_t hash_of(const char *data, size_t bytes)
{
    uint64_t lanes[LANES] = {0}, words[LANES];
    for (; bytes >= sizeof words; bytes -= sizeof words, data += sizeof words) {
        memcpy(words, data, sizeof words);
#pragma GCC unroll 4
        for (int i = 0; i < LANES; i++)
            lanes[i] = lmx_stir(lanes[i], words[i]);
    }
    return lmx_hash(lanes, sizeof lanes, bytes ? lmx_hash(data, bytes, 0) : 0);
}

static bool are_fit(lmx_call *call, const lmx_buffer *wanted)
{
    if (wanted->bytes < 1 || wanted->bytes > MOST_BYTES)
        return lmx_call_fail(call, LMX_ERR_ARGUMENT,
                             "guarded data is from 1 byte to 1 GiB, not %zu bytes", wanted->bytes);
    if (wanted->data == LMX_NOT_CONTIGUOUS)
        return lmx_call_fail(call, LMX_ERR_ARGUMENT,
                             "the data is not contiguous: it is an array section with a stride, "
                             "such as a row of a matrix; guard a whole array, or whole columns");
    if (!lmx_call_has_pointer(call, wanted->data, "data"))
        return false;
    const lmx_buffer *const *other = tfind(wanted, &open_buffers, by_address);
    return !other ||
           lmx_call_fail(call, LMX_ERR_ARGUMENT,
                         "the data of %s would overlap that of %s; give each lock bytes of its "
                         "own, or free that one first",
                         LMX_LABEL(wanted->lock), LMX_LABEL((*other)->lock));
}

lmx_buffer *lmx_buffer_open(lmx_call *call, const lmx_lock *lock, void *data, size_t bytes)
{
    lmx_buffer wanted = {data, bytes, lock};
    if (!are_fit(call, &wanted))
        return NULL;
    lmx_buffer *buffer = lmx_allocate(1, sizeof *buffer + lmx_blocks_in(bytes) * sizeof(uint64_t));
    *buffer = wanted;
    if (tsearch(buffer, &open_buffers, by_address))
        return buffer;
    free(buffer);
    lmx_call_fail(call, LMX_ERR_MEMORY, "memory ran out while guarding data");
    return NULL;
}

void lmx_buffer_close(lmx_buffer *buffer)
{
    if (buffer)
        tdelete(buffer, &open_buffers, by_address);
    free(buffer);
}

/* In each loop below, `at` is where the block starts. */
#define EACH_BLOCK(buffer)                                                                         \
    for (size_t block = 0, at = 0; at < (buffer)->bytes; block++, at += LMX_BLOCK_BYTES)

static size_t length_at(const lmx_buffer *buffer, size_t at)
{
    return buffer->bytes - at < LMX_BLOCK_BYTES ? buffer->bytes - at : LMX_BLOCK_BYTES;
}

static uint64_t hash_at(const lmx_buffer *buffer, size_t at)
{
    return hash_of(buffer->data + at, length_at(buffer, at));
}

void lmx_buffer_watch(lmx_buffer *buffer)
{
    EACH_BLOCK (buffer)
        buffer->hashes[block] = hash_at(buffer, at);
    buffer->is_watched = true;
    buffer->is_shown = false;
}

bool lmx_buffer_is_intact(const lmx_buffer *buffer)
{
    if (buffer->is_watched)
        EACH_BLOCK (buffer)
            if (buffer->hashes[block] != hash_at(buffer, at))
                return false;
    return true;
}

bool lmx_buffer_check(lmx_call *call, lmx_buffer *buffer)
{
    if (lmx_buffer_is_intact(buffer))
        return true;
    lmx_buffer_watch(buffer);
    return lmx_call_fail(call, LMX_ERR_STRAY_WRITE,
                         "this rank has changed the guarded data of %s outside the lock, or under "
                         "a read lock, and that change is lost; write only while holding it, or "
                         "before guarding it",
                         LMX_LABEL(buffer->lock));
}

void lmx_buffer_show(lmx_buffer *buffer)
{
    lmx_parcel *parcel = buffer->parcel;
    assert(parcel->bytes == buffer->bytes && parcel->version >= buffer->version);
    if (buffer->is_shown && buffer->version == parcel->version)
        return;
    EACH_BLOCK (buffer) {
        bool is_new = lmx_block_versions(parcel)[block] > buffer->version;
        if (!is_new && buffer->is_shown)
            continue;
        memcpy(buffer->data + at, parcel->contents + at, length_at(buffer, at));
        buffer->hashes[block] = hash_at(buffer, at);
        buffer->bytes_fetched += is_new ? (int64_t)length_at(buffer, at) : 0;
    }
    buffer->is_watched = buffer->is_shown = true;
    buffer->version = parcel->version;
}

void lmx_buffer_save(lmx_buffer *buffer, bool renews)
{
    lmx_parcel *parcel = buffer->parcel;
    uint64_t next = lmx_next_version(buffer->lock->base.cargo, parcel);
    assert(buffer->version == parcel->version); /* nobody else has written meanwhile */
    EACH_BLOCK (buffer) {
        if (memcmp(parcel->contents + at, buffer->data + at, length_at(buffer, at)) == 0)
            continue;
        memcpy(parcel->contents + at, buffer->data + at, length_at(buffer, at));
        buffer->hashes[block] = hash_at(buffer, at);
        lmx_block_versions(parcel)[block] = next;
        renews = true;
    }
    if (renews)
        buffer->version = parcel->version = next;
}

void lmx_buffer_abandon(lmx_buffer *buffer)
{
    buffer->is_watched = buffer->is_shown = false;
}
