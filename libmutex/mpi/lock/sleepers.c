#include "mpi/lock/sleepers.h"

#include "mpi/backend/lock_trace.h"

enum { WAKE = LMX_FIRST_PROBE_TYPE - 1 };
#define IN_FLUX UINT32_MAX
enum { ROOM_IN_ANY_JOB = 1024, ROOM_FOR_EACH_RANK = 64 };

size_t lmx_most_sleepers(const lmx_lock *lock)
{
    return ROOM_IN_ANY_JOB + ROOM_FOR_EACH_RANK * (size_t)lmx_lock_comm(lock)->size;
}

/* ---- This rank's own ---- */

static uint32_t *find_asleep(const lmx_sleepers *sleepers, uint32_t ticket)
{
    for (size_t i = 0; i < sleepers->asleep.count; i++)
        if (sleepers->asleep.at[i] == ticket)
            return &sleepers->asleep.at[i];
    return NULL;
}

void lmx_sleeper_get_up(lmx_lock *lock, lmx_sleeper own)
{
    lmx_sleepers *sleepers = lmx_sleepers_of(lock);
    uint32_t *asleep = find_asleep(sleepers, own.ticket);
    if (asleep)
        *asleep = sleepers->asleep.at[--sleepers->asleep.count];
}

void lmx_sleepers_receive(lmx_lock *lock, const lmx_packet *packet)
{
    if (packet->message.type == WAKE)
        lmx_sleeper_get_up(lock, (lmx_sleeper){.ticket = *(const uint32_t *)packet->message.body});
    else
        lmx_probe_receive(&lmx_sleepers_of(lock)->probe, lock, packet);
}

void lmx_sleepers_free(lmx_sleepers *sleepers)
{
    if (!sleepers)
        return;
    for (size_t i = 0; i < sleepers->conditions.count; i++)
        sleepers->conditions.at[i]->lock = NULL;
    free(sleepers->conditions.at);
    free(sleepers->asleep.at);
    free(sleepers);
}

/* ---- The queue ---- */

static lmx_parcel *parcel_of(const lmx_lock *lock)
{
    return lock->base.cargo->parcels[LMX_SLEEPERS];
}

static lmx_sleeper *queue_of(const lmx_lock *lock)
{
    return (lmx_sleeper *)parcel_of(lock)->contents;
}

static size_t length_of(const lmx_lock *lock)
{
    return parcel_of(lock)->bytes / sizeof(lmx_sleeper);
}

static void set_length(lmx_lock *lock, size_t length)
{
    lmx_parcel_renew(parcel_of(lock), length * sizeof(lmx_sleeper),
                     lmx_next_version(lock->base.cargo, parcel_of(lock)));
}

/* Sleepers of other ranks may be reading. While entries move, the queue has a length of IN_FLUX. */
static void remove_sleeper(lmx_lock *lock, size_t place)
{
    lmx_sleeper *gap = queue_of(lock) + place;
    size_t length = length_of(lock);
    __atomic_store_n(&parcel_of(lock)->bytes, IN_FLUX, __ATOMIC_SEQ_CST);
    __atomic_add_fetch(&parcel_of(lock)->version, 1, __ATOMIC_SEQ_CST);
    memmove(gap, gap + 1, (length - place - 1) * sizeof *gap);
    __atomic_add_fetch(&parcel_of(lock)->version, 1, __ATOMIC_SEQ_CST);
    set_length(lock, length - 1);
}

static size_t place_of(const lmx_lock *lock, size_t length, lmx_sleeper own)
{
    const lmx_sleeper *queue = queue_of(lock);
    size_t place = 0;
    while (place < length && (queue[place].rank != own.rank || queue[place].ticket != own.ticket))
        place++;
    return place;
}

/* It reads without the mutex. What it finds counts only if no entry has moved meanwhile. */
static bool is_still_queued(const lmx_lock *lock, lmx_sleeper own, uint64_t *version_seen)
{
    lmx_parcel *parcel = parcel_of(lock);
    uint64_t version = __atomic_load_n(&parcel->version, __ATOMIC_SEQ_CST);
    uint32_t bytes = __atomic_load_n(&parcel->bytes, __ATOMIC_SEQ_CST);
    if (version == *version_seen || bytes == IN_FLUX)
        return true;
    size_t length = bytes / sizeof own;
    bool is_queued = place_of(lock, length, own) < length;
    if (__atomic_add_fetch(&parcel->version, 0, __ATOMIC_SEQ_CST) != version)
        return true;
    *version_seen = version;
    return is_queued;
}

bool lmx_sleeper_is_asleep(const lmx_lock *lock, lmx_sleeper own, uint64_t *version_seen)
{
    return find_asleep(lmx_sleepers_of(lock), own.ticket) &&
           (!lmx_lock_offers(lock, LMX_IS_LOCAL) || is_still_queued(lock, own, version_seen));
}

bool lmx_sleepers_join(const lmx_condition *condition, lmx_sleeper *own)
{
    lmx_lock *lock = condition->lock;
    lmx_sleepers *sleepers = lmx_sleepers_of(lock);
    if (length_of(lock) == lmx_most_sleepers(lock))
        return false;
    *own = (lmx_sleeper){condition->number, ++sleepers->tickets, lmx_lock_comm(lock)->rank};
    lmx_trace_note(&lock->base, "waits on %s", condition->label);
    queue_of(lock)[length_of(lock)] = *own;
    set_length(lock, length_of(lock) + 1);
    LMX_PUSH(sleepers->asleep, own->ticket);
    return true;
}

bool lmx_sleepers_leave(lmx_lock *lock, lmx_sleeper own)
{
    size_t place = place_of(lock, length_of(lock), own);
    if (place == length_of(lock))
        return false;
    remove_sleeper(lock, place);
    return true;
}

void lmx_sleepers_wake(const lmx_condition *condition, size_t most)
{
    lmx_lock *lock = condition->lock;
    lmx_trace_note(&lock->base, most == 1 ? "signals %s" : "wakes all who wait on %s",
                   condition->label);
    for (size_t place = 0; most && place < length_of(lock);) {
        lmx_sleeper next = queue_of(lock)[place];
        if (next.condition != condition->number) {
            place++;
            continue;
        }
        remove_sleeper(lock, place);
        most--;
        lmx_packet packet = {{.type = WAKE, lmx_engine.clock, sizeof next.ticket, &next.ticket},
                             LMX_FOR_CONDITIONS};
        if (next.rank == lmx_lock_comm(lock)->rank)
            lmx_sleeper_get_up(lock, next);
        else if (!lmx_lock_offers(lock, LMX_IS_LOCAL))
            lmx_port_send(&lock->base.port, next.rank, &packet);
    }
}
