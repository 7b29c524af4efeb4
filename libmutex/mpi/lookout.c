/* A long sleeper asks each rank to say when it leaves. The answer carries who was asleep as far as
 * the leaver knew. Only a holder changes the queue, so the newest such list is true for as long as
 * every rank is on it or has left. */
#include "mpi/lock.h"

typedef struct {
    bool watches_me, asked, asleep;
    uint64_t left_for; /* the number of the collective call that it waits in */
} peer;

struct lmx_lookout {
    uint64_t version; /* of the `asleep` flags */
    peer peers[];
};

/* The sleepers follow it. */
typedef struct {
    uint64_t collective, version, sleepers;
} farewell;

static peer *peers_of(lmx_lock *lock)
{
    if (!lock->conditions.lookout)
        lock->conditions.lookout =
            lmx_allocate(1, sizeof(struct lmx_lookout) + (size_t)lock->team->size * sizeof(peer));
    return lock->conditions.lookout->peers;
}

static void learn(lmx_lock *lock, uint64_t version, const lmx_sleeper *sleepers, size_t count)
{
    peer *peers = peers_of(lock);
    if (version <= lock->conditions.lookout->version)
        return;
    lock->conditions.lookout->version = version;
    for (int rank = 0; rank < lock->team->size; rank++)
        peers[rank].asleep = false;
    for (size_t i = 0; i < count; i++)
        peers[sleepers[i].rank].asleep |= sleepers[i].helpless;
}

bool lmx_lookout_is_hopeless(lmx_lock *lock)
{
    const lmx_team *team = lock->team;
    learn(lock, lock->guard.version, lock->guard.sleepers.at, lock->guard.sleepers.count);
    peer *peers = peers_of(lock);
    bool hopeless = peers[team->rank].asleep;
    for (int rank = 0; rank < team->size; rank++) {
        if (rank == team->rank || peers[rank].left_for == team->agreements + 1)
            continue;
        hopeless &= peers[rank].asleep;
        if (!peers[rank].asked)
            lmx_lock_control(lock, rank, LMX_WATCH, NULL, 0);
        peers[rank].asked = true;
    }
    return hopeless;
}

/* While one thread frees another lock, a second may still signal. */
static bool has_left(const lmx_lock *lock)
{
    return lock->team->leaving && (!lock->shared_by_threads || lock->closing);
}

static void say_farewell(lmx_lock *lock, int to)
{
    const lmx_guard *guard = &lock->guard;
    farewell header = {lock->team->agreements + 1, guard->version, guard->sleepers.count};
    size_t queue_bytes = guard->sleepers.count * sizeof(lmx_sleeper);
    lmx_envelope *envelope = lmx_channel_compose(lock->team->channel, sizeof header + queue_bytes);
    char *payload = memcpy(envelope + 1, &header, sizeof header);
    if (queue_bytes)
        memcpy(payload + sizeof header, guard->sleepers.at, queue_bytes);
    lmx_lock_send_control(lock, to, LMX_LEFT, envelope);
    peers_of(lock)[to].watches_me = false;
}

void lmx_lookout_leave(lmx_team *team)
{
    team->leaving = true;
    for (size_t slot = 0; team->watched && slot < team->locks.count; slot++) {
        lmx_lock *lock = team->locks.at[slot];
        if (!lock || !lock->conditions.lookout || !has_left(lock))
            continue;
        for (int rank = 0; rank < team->size; rank++)
            if (peers_of(lock)[rank].watches_me)
                say_farewell(lock, rank);
    }
}

void lmx_lookout_on_watch(lmx_lock *lock, int from)
{
    lock->team->watched = peers_of(lock)[from].watches_me = true;
    if (has_left(lock))
        say_farewell(lock, from);
}

void lmx_lookout_on_left(lmx_lock *lock, int from, const void *payload)
{
    const farewell *header = payload;
    peers_of(lock)[from].asked = false;
    peers_of(lock)[from].left_for = header->collective;
    learn(lock, header->version, (const lmx_sleeper *)(header + 1), header->sleepers);
}
