#include "mpi/lock.h"

enum { EXTRA_ID = 1 };

/* A token that nobody uses goes on at once for a few laps, and then rests a little longer at each
 * stop. The longest rest grows with the number of resting tokens, to bound the work of them all. */
enum { BRISK_LAPS = 2 };
#define PAUSE_GROWTH (10 * LMX_MICROSECOND)
#define LONGEST_PAUSE (4 * LMX_MILLISECOND)
#define TICK (10 * LMX_MILLISECOND)

/* ---- Messages ---- */

static lmx_envelope *wrap(lmx_lock *lock, const lmx_message *message, uint64_t id)
{
    lmx_envelope *envelope =
        lmx_channel_compose(lock->team->channel, (id ? sizeof id : 0) + message->bytes);
    char *payload = (char *)(envelope + 1);
    envelope->lock = lock->slot;
    envelope->clock = message->clock;
    envelope->type = (int16_t)message->type;
    envelope->pauses = lock->pauses;
    if (id) {
        envelope->extras |= EXTRA_ID;
        memcpy(payload, &id, sizeof id);
        payload += sizeof id;
    }
    if (message->bytes)
        memcpy(payload, message->body, message->bytes);
    return envelope;
}

void lmx_lock_transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id)
{
    lmx_lock *lock = node->driver;
    lmx_team *team = lock->team;
    lock->unreceived += to == LMX_EVERYONE_ELSE ? team->size - 1 : 1;
    if (to != LMX_EVERYONE_ELSE) {
        lmx_channel_send(team->channel, to, wrap(lock, message, id));
    } else if (lock->spec.broadcast == LMX_BROADCAST_COLLECTIVE &&
               lmx_channel_can_broadcast(team->channel, sizeof id + message->bytes)) {
        lmx_channel_broadcast(team->channel, wrap(lock, message, id));
    } else {
        for (int peer = 0; peer < team->size; peer++)
            if (peer != team->rank)
                lmx_channel_send(team->channel, peer, wrap(lock, message, id));
    }
}

/* ---- Steps ---- */

static lmx_nanoseconds timer_length(const lmx_lock *lock)
{
    if (lock->node.timer == LMX_TIMER_TIMEOUT)
        return lock->node.timer_ticks * TICK;
    lmx_nanoseconds pause =
        ((int64_t)lock->pauses - (int64_t)BRISK_LAPS * lock->team->size) * PAUSE_GROWTH;
    lmx_nanoseconds longest = LONGEST_PAUSE * (1 + (int64_t)lmx_engine_timer_count());
    return pause < 0 ? 0 : pause < longest ? pause : longest;
}

static void step(lmx_lock *lock, const lmx_input *input)
{
    lmx_node_step(&lock->node, input);
    if (lock->node.timer_was_set)
        lmx_engine_set_timer(lock, lock->node.timer ? lmx_now() + timer_length(lock) : LMX_NEVER);
}

void lmx_lock_start(lmx_lock *lock)
{
    if (lock->started)
        return;
    lock->started = true;
    step(lock, &(lmx_input){.kind = LMX_EVENT_INIT});
}

void lmx_lock_exit(lmx_lock *lock, int units)
{
    lock->pauses = 0;
    step(lock, &(lmx_input){.kind = LMX_EVENT_EXIT, .units = units});
}

void lmx_lock_follow_claims(lmx_lock *lock)
{
    const lmx_process *self = &lock->node.self;
    int wanted = lock->claims.count ? lock->claims.at[0].units : 0;
    if (self->phase == LMX_INSIDE && !lock->taken && self->units != wanted)
        lmx_lock_exit(lock, self->units);
    if (self->phase == LMX_IDLE && wanted)
        step(lock, &(lmx_input){.kind = LMX_EVENT_REQUEST, .units = wanted});
}

void lmx_lock_on_message(lmx_lock *lock, const lmx_envelope *envelope, int from)
{
    lock->unreceived--;
    if (lock->stopped)
        return;
    /* A faster rank may have left the creating call, and sent, before this one has. */
    lmx_lock_start(lock);
    lmx_input input = {.kind = LMX_EVENT_RECEIVE};
    const char *payload = (const char *)(envelope + 1), *end = payload + envelope->bytes;
    if (envelope->extras & EXTRA_ID) {
        memcpy(&input.id, payload, sizeof input.id);
        payload += sizeof input.id;
    }
    input.message =
        (lmx_message){from, envelope->type, envelope->clock, (size_t)(end - payload), payload};
    lock->pauses = envelope->pauses;
    step(lock, &input);
    lmx_lock_follow_claims(lock);
}

void lmx_lock_on_timer(lmx_lock *lock)
{
    if (lock->stopped)
        return;
    lock->pauses += lock->node.timer == LMX_TIMER_IDLE && lock->pauses < UINT32_MAX;
    step(lock, &(lmx_input){.kind = LMX_EVENT_TIMER});
    lmx_lock_follow_claims(lock);
}
