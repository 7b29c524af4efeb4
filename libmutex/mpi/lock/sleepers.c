#include "mpi/lock/sleepers.h"

#include "mpi/backend/lock_trace.h"

enum { WAKE = LMX_FIRST_PROBE_TYPE - 1 };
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

bool lmx_sleeper_is_asleep(const lmx_lock *lock, lmx_sleeper own)
{
    return find_asleep(lmx_sleepers_of(lock), own.ticket);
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

static void remove_sleeper(lmx_lock *lock, size_t place)
{
    lmx_sleeper *gap = queue_of(lock) + place;
    memmove(gap, gap + 1, (length_of(lock) - place - 1) * sizeof *gap);
    set_length(lock, length_of(lock) - 1);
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
    for (size_t place = 0; place < length_of(lock); place++) {
        if (queue_of(lock)[place].rank == own.rank && queue_of(lock)[place].ticket == own.ticket) {
            remove_sleeper(lock, place);
            return true;
        }
    }
    return false;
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
        else
            lmx_port_send(&lock->base.port, next.rank, &packet);
    }
}
