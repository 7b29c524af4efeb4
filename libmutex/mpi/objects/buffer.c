#include "mpi/objects/buffer.h"

#include "base/random.h"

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
static uint64_t fingerprint_of(const char *data, size_t bytes)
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

static void remember(lmx_buffer *buffer, const void *contents)
{
    buffer->fingerprint = fingerprint_of(contents, buffer->bytes);
    buffer->contents = LMX_AS_FINGERPRINT;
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
                         wanted->label, (*other)->label);
}

bool lmx_buffer_open(lmx_call *call, lmx_buffer *buffer, void *data, size_t bytes,
                     const lmx_lock *lock)
{
    lmx_buffer wanted = {data, NULL, bytes, lock->label};
    if (!are_fit(call, &wanted))
        return false;
    *buffer = wanted;
    if (!(buffer->snapshot = malloc(bytes)) || !tsearch(buffer, &open_buffers, by_address)) {
        lmx_buffer_close(buffer);
        return lmx_call_fail(call, LMX_ERR_MEMORY,
                             "rank %d has no memory for a snapshot of the %zu guarded bytes",
                             lock->port.comm->rank, bytes);
    }
    buffer->contents = LMX_ANYTHING;
    return true;
}

void lmx_buffer_close(lmx_buffer *buffer)
{
    if (buffer->bytes)
        tdelete(buffer, &open_buffers, by_address);
    free(buffer->snapshot);
    *buffer = (lmx_buffer){0};
}

void lmx_buffer_watch(lmx_buffer *buffer)
{
    remember(buffer, buffer->data);
}

void lmx_buffer_store(lmx_buffer *buffer, const void *data)
{
    if (buffer->contents == LMX_AS_SNAPSHOT)
        remember(buffer, buffer->snapshot);
    memcpy(buffer->snapshot, data, buffer->bytes);
}

bool lmx_buffer_check(lmx_call *call, lmx_buffer *buffer)
{
    if (!buffer->bytes || buffer->contents == LMX_ANYTHING ||
        (buffer->contents == LMX_AS_SNAPSHOT
             ? memcmp(buffer->data, buffer->snapshot, buffer->bytes) == 0
             : fingerprint_of(buffer->data, buffer->bytes) == buffer->fingerprint))
        return true;
    lmx_buffer_watch(buffer);
    return lmx_call_fail(call, LMX_ERR_STRAY_WRITE,
                         "this rank has changed the guarded data of %s outside the lock, or under "
                         "a read lock, and that change is lost; write only while holding it, or "
                         "before guarding it",
                         buffer->label);
}

void lmx_buffer_show(lmx_buffer *buffer)
{
    if (buffer->contents != LMX_AS_SNAPSHOT && buffer->bytes)
        memcpy(buffer->data, buffer->snapshot, buffer->bytes);
    buffer->contents = LMX_AS_SNAPSHOT;
}

bool lmx_buffer_save(lmx_buffer *buffer)
{
    if (!buffer->bytes || memcmp(buffer->snapshot, buffer->data, buffer->bytes) == 0)
        return false;
    memcpy(buffer->snapshot, buffer->data, buffer->bytes);
    return true;
}
