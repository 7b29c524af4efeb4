#include "mpi/tracing.h"

/* The optional parts that open a payload, in this order. */
enum { EXTRA_ID = 1, EXTRA_VERSION = 2, ID_IS_RELAYED = 4 };

/* A token that nobody uses goes on at once for a few laps, and then rests a little longer at each
 * stop. The longest rest grows with the number of resting tokens, to bound the work of them all. */
enum { BRISK_LAPS = 2 };
#define PAUSE_GROWTH (10 * LMX_MICROSECOND)
#define LONGEST_PAUSE (4 * LMX_MILLISECOND)
#define TICK (10 * LMX_MILLISECOND)

/* ---- Messages ---- */

static char *put(char *payload, const void *part, size_t bytes)
{
    return (char *)memcpy(payload, part, bytes) + bytes;
}

static const char *take(const char *payload, void *part, size_t bytes)
{
    memcpy(part, payload, bytes);
    return payload + bytes;
}

static lmx_envelope *wrap(lmx_lock *lock, const lmx_message *message, uint64_t id)
{
    const lmx_version *version = &lock->guard.latest;
    bool relayed = !id && lock->skipped.id;
    id = relayed ? lock->skipped.id : id;
    lmx_envelope *envelope = lmx_channel_compose(
        lock->team->channel,
        (id ? sizeof id : 0) + (version->number ? sizeof *version : 0) + message->bytes);
    char *payload = (char *)(envelope + 1);
    envelope->lock = lock->slot;
    envelope->clock = message->clock;
    envelope->type = (int16_t)message->type;
    envelope->pauses = lock->pauses;
    if (id) {
        envelope->extras |= relayed ? EXTRA_ID | ID_IS_RELAYED : EXTRA_ID;
        payload = put(payload, &id, sizeof id);
    }
    if (version->number) {
        envelope->extras |= EXTRA_VERSION;
        payload = put(payload, version, sizeof *version);
    }
    if (message->bytes)
        put(payload, message->body, message->bytes);
    return envelope;
}

static lmx_input unwrap(lmx_lock *lock, const lmx_envelope *envelope, int from)
{
    lmx_input input = {.kind = LMX_EVENT_RECEIVE, .relayed = envelope->extras & ID_IS_RELAYED};
    const char *payload = (const char *)(envelope + 1), *end = payload + envelope->bytes;
    if (envelope->extras & EXTRA_ID)
        payload = take(payload, &input.id, sizeof input.id);
    if (envelope->extras & LMX_SENT_TO_EVERYONE)
        input.id = lmx_broadcast_id(input.id, from, lock->team->rank);
    if (envelope->extras & EXTRA_VERSION) {
        lmx_version version;
        payload = take(payload, &version, sizeof version);
        if (version.number > lock->guard.latest.number)
            lock->guard.latest = version;
    }
    input.message =
        (lmx_message){from, envelope->type, envelope->clock, (size_t)(end - payload), payload};
    return input;
}

static void count_sent(lmx_lock *lock, int to)
{
    lock->unreceived++;
    lock->counts[LMX_STAT_MESSAGES_SENT]++;
}

void lmx_lock_transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id)
{
    lmx_lock *lock = node->driver;
    lmx_team *team = lock->team;
    if (to != LMX_EVERYONE_ELSE) {
        lmx_channel_send(team->channel, to, wrap(lock, message, id));
        count_sent(lock, to);
        return;
    }
    bool collective =
        lock->spec.broadcast == LMX_BROADCAST_COLLECTIVE &&
        lmx_channel_can_broadcast(team->channel, sizeof id + sizeof(lmx_version) + message->bytes);
    if (collective) {
        lmx_envelope *envelope = wrap(lock, message, id);
        envelope->extras |= LMX_SENT_TO_EVERYONE;
        lmx_channel_broadcast(team->channel, envelope);
    }
    for (int peer = 0; peer < team->size; peer++) {
        if (peer == team->rank)
            continue;
        if (!collective)
            lmx_channel_send(team->channel, peer,
                             wrap(lock, message, lmx_broadcast_id(id, team->rank, peer)));
        count_sent(lock, peer);
    }
}

void lmx_lock_send_control(lmx_lock *lock, int to, int type, lmx_envelope *envelope)
{
    envelope->lock = lock->slot;
    envelope->clock = lmx_process_clock;
    envelope->type = (int16_t)type;
    lock->unreceived++;
    lmx_channel_send(lock->team->channel, to, envelope);
}

void lmx_lock_control(lmx_lock *lock, int to, int type, const void *payload, size_t bytes)
{
    lmx_envelope *envelope = lmx_channel_compose(lock->team->channel, bytes);
    if (bytes)
        memcpy(envelope + 1, payload, bytes);
    lmx_lock_send_control(lock, to, type, envelope);
}

static void on_control(lmx_lock *lock, const lmx_envelope *envelope, int from)
{
    if (envelope->clock > lmx_process_clock)
        lmx_process_clock = envelope->clock;
    switch (envelope->type) {
    case LMX_FETCH: lmx_guard_on_fetch(lock, from, envelope + 1); break;
    case LMX_COPY: lmx_guard_on_copy(lock, envelope + 1); break;
    case LMX_WAKE: lmx_cond_on_wake(lock, envelope + 1); break;
    case LMX_WATCH: lmx_lookout_on_watch(lock, from); break;
    case LMX_LEFT: lmx_lookout_on_left(lock, from, envelope + 1); break;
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
    if (lock->node.recorder)
        lmx_trace_step(lock, *input);
    else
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
    if (self->phase == LMX_INSIDE && wanted && !lmx_guard_is_current(&lock->guard))
        lmx_guard_fetch(lock);
}

void lmx_lock_on_message(lmx_lock *lock, const lmx_envelope *envelope, int from)
{
    lock->unreceived--;
    if (lock->stopped)
        return;
    /* A faster rank may have left the creating call, and sent, before this one has. */
    lmx_lock_start(lock);
    if (envelope->type < 0) {
        on_control(lock, envelope, from);
    } else {
        lmx_input input = unwrap(lock, envelope, from);
        lock->pauses = envelope->pauses;
        step(lock, &input);
        lock->counts[LMX_STAT_MESSAGES_RECEIVED]++;
    }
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
