/* The back end that keeps a lock's cargo in a window, at its home rank. A process that has been
 * granted the lock fetches the blocks that its own copy lacks, and a holder puts back those that it
 * has changed. */
#include "mpi/backend/backend.h"
#include "mpi/engine/collective.h"

/* For each lock with a cargo. */
typedef struct {
    bool is_fresh;                 /* it has looked at the home since it got the lock */
    uint64_t at_home[LMX_PARCELS]; /* the versions there */
} bookkeeping;

static bookkeeping *books_of(const lmx_instance *lock)
{
    return lock->cargo ? (bookkeeping *)lock->cargo->bookkeeping.at : NULL;
}

/* The place at the home that matches this one in the parcel. */
static lmx_remote twin_of(const lmx_instance *lock, int which, const void *place)
{
    return lmx_past(lmx_block_at(&lock->cargo->stored[which], lmx_home_of(lock)),
                    (size_t)((const char *)place - (const char *)lock->cargo->parcels[which]));
}

/* Moves each run of blocks that are newer than `since` in one operation. */
static void move_blocks(lmx_instance *lock, int which, uint64_t since, bool puts)
{
    lmx_parcel *parcel = lock->cargo->parcels[which];
    const uint64_t *versions = lmx_block_versions(parcel);
    for (size_t block = 0, count = lmx_blocks_in(parcel->bytes); block < count; block++) {
        char *start = parcel->contents + block * LMX_BLOCK_BYTES;
        size_t bytes = 0;
        for (; block < count && versions[block] > since; block++)
            bytes += lmx_block_length(parcel, block);
        if (bytes && puts)
            lmx_remote_put(twin_of(lock, which, start), start, bytes);
        else if (bytes)
            lmx_remote_get(twin_of(lock, which, start), start, bytes);
    }
}

static size_t size_of_versions(const lmx_parcel *parcel)
{
    return lmx_blocks_in(parcel->room) * sizeof(uint64_t);
}

static void fetch(lmx_instance *lock, int which)
{
    lmx_parcel *parcel = lock->cargo->parcels[which];
    lmx_remote home = twin_of(lock, which, parcel);
    uint64_t own_version = parcel->version, *versions = lmx_block_versions(parcel);
    bool is_small = parcel->room <= LMX_BLOCK_BYTES;
    lmx_remote_get(home, parcel, is_small ? lmx_parcel_size(parcel->room) : sizeof *parcel);
    lmx_remote_flush(home);
    books_of(lock)->at_home[which] = parcel->version;
    if (is_small || parcel->version == own_version)
        return;
    lmx_remote_get(twin_of(lock, which, versions), versions, size_of_versions(parcel));
    lmx_remote_flush(home);
    move_blocks(lock, which, own_version, false);
    lmx_remote_flush(home);
}

static void store(lmx_instance *lock, int which)
{
    lmx_parcel *parcel = lock->cargo->parcels[which];
    const uint64_t *versions = lmx_block_versions(parcel);
    move_blocks(lock, which, books_of(lock)->at_home[which], true);
    lmx_remote_put(twin_of(lock, which, versions), versions, size_of_versions(parcel));
    lmx_remote_put(twin_of(lock, which, parcel), parcel, sizeof *parcel);
    lmx_remote_flush(twin_of(lock, which, parcel));
    books_of(lock)->at_home[which] = parcel->version;
}

static void look(lmx_backend *self, lmx_instance *lock, lmx_status *status)
{
    LMX_DO(look, self->below, lock, status);
    bookkeeping *books = books_of(lock);
    for (int which = 0; books && status->held && !books->is_fresh && which < LMX_PARCELS; which++)
        if (lock->cargo->parcels[which] && lock->cargo->stored[which].at)
            fetch(lock, which);
    if (books)
        books->is_fresh = status->held;
}

static void finish(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant)
{
    for (int which = 0; books_of(lock) && which < LMX_PARCELS; which++)
        if (lock->cargo->parcels[which] &&
            lock->cargo->parcels[which]->version > books_of(lock)->at_home[which])
            store(lock, which);
}

/* It may have the lock again by the time of the next look. */
static void release(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant)
{
    if (books_of(lock) && lmx_look(self->below, lock).held == grant->request.units)
        books_of(lock)->is_fresh = false;
    LMX_DO(release, self->below, lock, grant);
}

static bool carry(lmx_backend *self, lmx_instance *lock, int which, size_t room, lmx_error *error)
{
    lmx_comm *comm = lmx_comm_of(lock);
    lmx_block stored = lmx_block_new_at(comm, lmx_home_of(lock), lmx_parcel_size(room), error);
    if (stored.at && comm->rank == lmx_home_of(lock)) {
        ((lmx_parcel *)stored.at)->room = (uint32_t)room;
        lmx_window_sync(lmx_block_at(&stored, comm->rank).window);
    }
    lmx_comm_barrier(comm); /* a thread that uses the lock may fetch as soon as it has the parcel */
    bool has_room =
        lmx_cargo_add_with_books(lock, which, self->sharing, room, sizeof(bookkeeping), error);
    lock->cargo->stored[which] = stored;
    return has_room && stored.at;
}

/* The first data is the version 1 at the home, and every copy is stale. */
static bool fill(lmx_backend *self, lmx_instance *lock, const void *data)
{
    lmx_parcel *parcel = lock->cargo->parcels[LMX_DATA];
    if (lmx_comm_of(lock)->rank != 0)
        return true;
    memcpy(parcel->contents, data, parcel->room);
    lmx_parcel_renew(parcel, parcel->room, 1);
    store(lock, LMX_DATA);
    return true;
}

static lmx_backend *open_depot(lmx_plan *plan)
{
    return lmx_allocate(1, sizeof(lmx_backend));
}

const lmx_component lmx_depot_component = {
    .name = "depot",
    .needs = LMX_NEEDS_WINDOWS,
    .open = open_depot,
    .look = look,
    .finish = finish,
    .release = release,
    .carry = carry,
    .fill = fill,
};
