/* The back end that gives each process a copy of the cargo, and brings it up to date before a grant
 * may be used. announcement.h says how a process knows that its copy is stale.
 *
 * Where deaths are survived, new data also goes to a second rank, the buddy, before anybody else
 * hears of it.
 */
#include "mpi/backend/announcement.h"
#include "mpi/backend/backend.h"
#include "mpi/engine/collective.h"
#include "mpi/engine/engine.h"

#include <assert.h>

enum { FETCH, COPY, BACKUP, BACKED_UP };

/* For each lock with a cargo. */
typedef struct {
    lmx_announcement latest; /* first; see lmx_announce_in */
    bool is_fetching, is_backing_up;
    bool owes_announcement;  /* once the buddy has answered */
    uint64_t buddys_version; /* that it has been sent */
} bookkeeping;

typedef struct {
    lmx_backend backend;
    int buddy; /* LMX_NOBODY unless deaths are survived; then the set has one lock */
} copies;

static bookkeeping *books_of(const lmx_instance *lock)
{
    return lock->cargo ? (bookkeeping *)lock->cargo->bookkeeping.at : NULL;
}

static uint64_t version_of(const lmx_instance *lock, int which)
{
    return lock->cargo->parcels[which] ? lock->cargo->parcels[which]->version : 0;
}

/* ---- Announcements ---- */

static void overhear(bookkeeping *books, const lmx_announcement *theirs)
{
    const uint64_t *known = books->latest.versions;
    int which = theirs->versions[LMX_DATA] != known[LMX_DATA] ? LMX_DATA : LMX_SLEEPERS;
    if (theirs->versions[which] > known[which])
        memcpy(&books->latest, theirs, lmx_announcement_size(theirs));
}

static void announce(lmx_backend *self, lmx_instance *lock)
{
    lmx_announcement *latest = &books_of(lock)->latest;
    size_t total = 0;
    for (int which = 0; which < LMX_PARCELS; which++) {
        const lmx_parcel *parcel = lock->cargo->parcels[which];
        latest->versions[which] = version_of(lock, which);
        latest->bytes[which] = parcel ? parcel->bytes : 0;
        if (parcel && total + parcel->bytes <= sizeof latest->contents)
            memcpy(latest->contents + total, parcel->contents, parcel->bytes);
        total += latest->bytes[which];
    }
    latest->writer = lmx_own_member(self, lock);
    latest->is_whole = total <= sizeof latest->contents;
}

/* Takes what has come along whole. Returns whether the copy is then the latest. */
static bool catch_up(lmx_instance *lock)
{
    const lmx_announcement *latest = &books_of(lock)->latest;
    const char *contents = latest->contents;
    for (int which = 0; which < LMX_PARCELS;
         contents += latest->bytes[which++] * (size_t)latest->is_whole) {
        lmx_parcel *parcel = lock->cargo->parcels[which];
        if (!parcel || parcel->version >= latest->versions[which])
            continue;
        if (!latest->is_whole)
            return false;
        memcpy(parcel->contents, contents, latest->bytes[which]);
        lmx_parcel_renew(parcel, latest->bytes[which], latest->versions[which]);
    }
    return true;
}

/* ---- Messages ---- */

/* The changes of the parcels up to `last`, for a process that has these versions. */
typedef struct {
    const lmx_cargo *cargo;
    int last;
    uint64_t since[LMX_PARCELS];
} shipment;

static void write_shipment(void *to, const void *body)
{
    const shipment *s = body;
    for (int which = 0; which <= s->last; which++)
        to = lmx_changes_write(s->cargo->parcels[which], s->since[which], to);
}

static void ship(lmx_backend *self, lmx_instance *lock, int to, int type, shipment s)
{
    assert(s.cargo);
    lmx_packet packet = {
        {.type = type, lmx_engine.clock, .body = &s}, LMX_FOR_COPIES, .write_body = write_shipment};
    for (int which = 0; which <= s.last; which++)
        packet.message.bytes += lmx_changes_size(s.cargo->parcels[which], s.since[which]);
    lmx_send_to_member(self, lock, to, &packet);
}

static void fetch(lmx_backend *self, lmx_instance *lock)
{
    uint64_t own[LMX_PARCELS] = {version_of(lock, LMX_DATA), version_of(lock, LMX_SLEEPERS)};
    bookkeeping *books = books_of(lock);
    assert(books->latest.writer != lmx_own_member(self, lock));
    books->is_fetching = true;
    lmx_send_to_member(
        self, lock, books->latest.writer,
        &(lmx_packet){{.type = FETCH, lmx_engine.clock, sizeof own, own}, LMX_FOR_COPIES});
}

static void take_copy(lmx_instance *lock, const lmx_message *message)
{
    const char *changes = message->body, *end = changes + message->bytes;
    for (int which = 0; which < LMX_PARCELS && changes < end; which++)
        changes = lmx_changes_apply(lock->cargo->parcels[which], changes);
}

static void back_up(copies *self, lmx_instance *lock)
{
    bookkeeping *books = books_of(lock);
    books->is_backing_up = self->buddy != LMX_NOBODY;
    if (books->is_backing_up)
        ship(&self->backend, lock, self->buddy, BACKUP,
             (shipment){lock->cargo, LMX_DATA, {books->buddys_version}});
    books->buddys_version = version_of(lock, LMX_DATA);
}

static void receive(lmx_backend *self, lmx_instance *lock, const lmx_packet *packet)
{
    bookkeeping *books = books_of(lock);
    if (packet->piggyback && books)
        overhear(books, packet->piggyback);
    if (packet->part != LMX_FOR_COPIES) {
        LMX_DO(receive, self->below, lock, packet);
        return;
    }
    assert(books);
    int from = lmx_member_at(self, packet->message.from);
    const uint64_t *versions = packet->message.body;
    switch (packet->message.type) {
    case FETCH:
        ship(self, lock, from, COPY,
             (shipment){lock->cargo, LMX_SLEEPERS, {versions[LMX_DATA], versions[LMX_SLEEPERS]}});
        break;
    case COPY:
        books->is_fetching = false;
        take_copy(lock, &packet->message);
        break;
    case BACKUP:
        take_copy(lock, &packet->message);
        lmx_send_to_member(self, lock, from, &(lmx_packet){{.type = BACKED_UP}, LMX_FOR_COPIES});
        break;
    case BACKED_UP:
        if (books->owes_announcement)
            announce(self, lock);
        books->is_backing_up = books->owes_announcement = false;
        break;
    }
}

/* ---- Entering and leaving ---- */

static void look(lmx_backend *self, lmx_instance *lock, lmx_status *status)
{
    LMX_DO(look, self->below, lock, status);
    bookkeeping *books = books_of(lock);
    if (!books)
        return;
    status->is_busy |= books->is_backing_up;
    if (!status->held || catch_up(lock))
        return;
    status->is_delayed = true;
    if (!books->is_fetching)
        fetch(self, lock);
}

static void finish(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant)
{
    bookkeeping *books = books_of(lock);
    if (!books)
        return;
    bool has_written = version_of(lock, LMX_DATA) > books->latest.versions[LMX_DATA];
    if (has_written)
        back_up((copies *)self, lock);
    books->owes_announcement = books->is_backing_up;
    if (!books->is_backing_up &&
        (has_written || version_of(lock, LMX_SLEEPERS) > books->latest.versions[LMX_SLEEPERS]))
        announce(self, lock);
}

static void tell_delay(lmx_backend *self, lmx_instance *lock, lmx_text *text)
{
    const bookkeeping *books = books_of(lock);
    if (books && books->is_fetching)
        lmx_text_printf(text, "rank %d of the communicator to send the %s of ",
                        lmx_rank_of_member(self, books->latest.writer),
                        lock->cargo->parcels[LMX_DATA] ? "guarded data" : "condition queue");
}

/* ---- Deaths ---- */

static void stand(lmx_backend *self, lmx_instance *lock, lmx_standing *standing)
{
    const bookkeeping *books = books_of(lock);
    if (!books)
        return;
    catch_up(lock);
    standing->has_data = lock->cargo->parcels[LMX_DATA];
    standing->held = version_of(lock, LMX_DATA);
    standing->heard = books->latest.versions[LMX_DATA];
    standing->is_copying = books->is_backing_up;
}

/* The best data that is left becomes the latest. The queue of sleepers is emptied. */
static void restart(lmx_backend *backend, lmx_instance *lock, const lmx_recovery *survivors,
                    const lmx_restart *agreed)
{
    copies *self = (copies *)backend;
    bookkeeping *books = books_of(lock);
    self->buddy = agreed->buddy;
    if (books) {
        lmx_parcel *sleepers = lock->cargo->parcels[LMX_SLEEPERS];
        if (sleepers)
            lmx_parcel_renew(sleepers, 0, agreed->base);
        *books = (bookkeeping){
            {{agreed->best, version_of(lock, LMX_SLEEPERS)}, .writer = agreed->keeper}};
        if (agreed->best && agreed->keeper == lmx_comm_of(lock)->rank)
            back_up(self, lock);
    }
    LMX_DO(restart, backend->below, lock, survivors, agreed);
}

/* ---- Setting up ---- */

static bool carry(lmx_backend *self, lmx_instance *lock, int which, size_t room, lmx_error *error)
{
    return lmx_cargo_add_with_books(lock, which, self->sharing, room, sizeof(bookkeeping), error);
}

/* Where a node has one copy, its other ranks only help to pass the data on. */
static bool fill(lmx_backend *self, lmx_instance *lock, const void *data)
{
    lmx_comm *comm = lmx_comm_of(lock);
    lmx_parcel *parcel = lock->cargo->parcels[LMX_DATA];
    bool keeps = !self->team || self->team->ranks[self->team->own] == comm->rank;
    char *into = keeps ? parcel->contents : lmx_allocate(1, parcel->room);
    if (comm->rank == 0 || lmx_comm_survives(comm))
        memcpy(into, data, parcel->room);
    int source = lmx_comm_share(comm, into, parcel->room);
    if (keeps)
        parcel->bytes = parcel->room;
    else
        free(into);
    return source == 0;
}

static lmx_backend *open_copies(lmx_plan *plan)
{
    const lmx_comm *comm = plan->set->ports.comm;
    copies *self = lmx_allocate(1, sizeof *self);
    bool has_buddy = plan->set->spec.survive && comm->size > 1;
    self->buddy = has_buddy ? (comm->rank + 1) % comm->size : LMX_NOBODY;
    return &self->backend;
}

const lmx_component lmx_copies_component = {
    .name = "copies",
    .needs = LMX_NEEDS_ANSWERS,
    .open = open_copies,
    .look = look,
    .finish = finish,
    .receive = receive,
    .carry = carry,
    .fill = fill,
    .tell_delay = tell_delay,
    .stand = stand,
    .restart = restart,
};
