#include "mpi/lock.h"

#include <stdio.h>

/* The sleepers follow it, and then the data if the receiver's is stale. */
typedef struct {
    uint64_t version, data_version, sleepers, data_bytes;
} copy_header;

bool lmx_guard_attach(lmx_call *call, lmx_lock *lock, void *buffer, size_t bytes)
{
    lmx_guard *guard = &lock->guard;
    if (lock->claims.count)
        return lmx_call_fail(call, LMX_ERR_HELD,
                             "this rank holds or wants %s; guard the data before taking it",
                             lock->label);
    if (guard->buffer)
        lmx_call_fail(call, LMX_ERR_ARGUMENT,
                      "%s already guards data; put all that it guards in one struct", lock->label);
    else if (bytes < 1 || bytes > LMX_MOST_GUARDED_BYTES)
        lmx_call_fail(call, LMX_ERR_ARGUMENT, "guarded data is from 1 byte to 1 GiB, not %zu bytes",
                      bytes);
    else
        lmx_call_has_pointer(call, buffer, "data");
    char action[64];
    snprintf(action, sizeof action, "guards %zu bytes with", bytes);
    if (!lmx_lock_agree(call, lock, action))
        return false;
    void *snapshot = lmx_allocate(bytes, 1);
    if (lock->team->rank == 0)
        memcpy(snapshot, buffer, bytes);
    lmx_team_broadcast(lock->team, snapshot, bytes, 0);
    guard->snapshot = snapshot;
    guard->buffer = buffer;
    guard->bytes = bytes;
    return true;
}

void lmx_guard_free(lmx_guard *guard)
{
    free(guard->snapshot);
    free(guard->sleepers.at);
}

void lmx_guard_fetch(lmx_lock *lock)
{
    lmx_guard *guard = &lock->guard;
    if (guard->fetching)
        return;
    guard->fetching = true;
    lmx_lock_control(lock, (int)guard->latest.writer, LMX_FETCH, &guard->data_version,
                     sizeof guard->data_version);
}

void lmx_guard_on_fetch(lmx_lock *lock, int from, const void *payload)
{
    const lmx_guard *guard = &lock->guard;
    bool stale = *(const uint64_t *)payload < guard->data_version;
    copy_header header = {guard->version, guard->data_version, guard->sleepers.count,
                          stale ? guard->bytes : 0};
    size_t queue_bytes = guard->sleepers.count * sizeof(lmx_sleeper);
    lmx_envelope *envelope =
        lmx_channel_compose(lock->team->channel, sizeof header + queue_bytes + header.data_bytes);
    char *copy = memcpy(envelope + 1, &header, sizeof header);
    if (queue_bytes)
        memcpy(copy + sizeof header, guard->sleepers.at, queue_bytes);
    if (stale)
        memcpy(copy + sizeof header + queue_bytes, guard->snapshot, guard->bytes);
    lmx_lock_send_control(lock, from, LMX_COPY, envelope);
}

void lmx_guard_on_copy(lmx_lock *lock, const void *payload)
{
    lmx_guard *guard = &lock->guard;
    const copy_header *header = payload;
    const lmx_sleeper *sleepers = (const lmx_sleeper *)(header + 1);
    guard->fetching = false;
    guard->version = header->version;
    guard->data_version = header->data_version;
    guard->sleepers.count = 0;
    for (uint64_t i = 0; i < header->sleepers; i++)
        LMX_PUSH(guard->sleepers, sleepers[i]);
    if (header->data_bytes)
        memcpy(guard->snapshot, sleepers + header->sleepers, guard->bytes);
    lock->counts[LMX_STAT_BYTES_FETCHED] += (int64_t)header->data_bytes;
}

void lmx_guard_commit(lmx_lock *lock)
{
    lmx_guard *guard = &lock->guard;
    bool written = guard->bytes && memcmp(guard->snapshot, guard->buffer, guard->bytes) != 0;
    if (!written && !guard->sleepers_changed)
        return;
    guard->sleepers_changed = false;
    guard->latest = (lmx_version){++guard->version, lock->team->rank};
    if (written) {
        memcpy(guard->snapshot, guard->buffer, guard->bytes);
        guard->data_version = guard->version;
    }
}
