#include "mpi/objects/guard.h"

#include "mpi/engine/collective.h"
#include "mpi/lock/deferred.h"
#include "mpi/lock/free.h"
#include "mpi/objects/buffer.h"

#include <stdio.h>

enum { RIDER_NUMBER = 1 };
enum { FETCH, COPY, BACKUP, BACKED_UP };

/* A copy: the attachment follows it, and then the data if the receiver may need it. */
typedef struct {
    uint64_t version, data_version;
    uint32_t attachment_bytes, data_bytes;
    int32_t writer;
    int32_t is_whole; /* or else nothing follows, and the writer must be asked */
} copy_header;

typedef union {
    copy_header header;
    char bytes[LMX_LARGEST_PIGGYBACK];
} piggyback;

typedef struct {
    lmx_rider rider;
    piggyback latest; /* that this rank has heard of */
    bool fetching, attachment_changed;
    bool backing_up, unannounced; /* the buddy has yet to answer; others will hear only then */

    /* This rank's copy. The data has a version of its own, so that it moves only when it changes.
     */
    uint64_t version, data_version;
    lmx_text attachment;
    lmx_buffer buffer;
} guard;

static guard *guard_of(const lmx_lock *lock)
{
    return (guard *)lock->riders[RIDER_NUMBER - 1];
}

static size_t size_of(const copy_header *header)
{
    return sizeof *header + (header->attachment_bytes + header->data_bytes + 7) / 8 * 8;
}

static void send_along(guard *g)
{
    g->rider.lock->backend->piggyback = &g->latest;
    g->rider.lock->backend->piggyback_bytes = size_of(&g->latest.header);
}

static void overhear(lmx_rider *rider, const void *words)
{
    guard *g = (guard *)rider;
    const copy_header *theirs = words;
    if (theirs->version <= g->latest.header.version)
        return;
    memcpy(&g->latest, theirs, size_of(theirs));
    send_along(g);
}

static void take_copy(guard *g, const copy_header *header)
{
    const char *attachment = (const char *)(header + 1);
    g->version = header->version;
    g->attachment.count = 0;
    if (header->attachment_bytes)
        lmx_text_add_bytes(&g->attachment, attachment, header->attachment_bytes);
    if (header->data_bytes && header->data_version > g->data_version) {
        lmx_buffer_store(&g->buffer, attachment + header->attachment_bytes);
        g->rider.lock->counts[LMX_STAT_BYTES_FETCHED] += header->data_bytes;
        g->data_version = header->data_version;
    }
}

static void take_what_came_along(guard *g)
{
    if (g->version < g->latest.header.version && g->latest.header.is_whole)
        take_copy(g, &g->latest.header);
}

static bool prepare(lmx_rider *rider)
{
    guard *g = (guard *)rider;
    take_what_came_along(g);
    if (g->version >= g->latest.header.version)
        return true;
    lmx_packet fetch = {{.type = FETCH, lmx_engine.clock, sizeof g->data_version, &g->data_version},
                        RIDER_NUMBER};
    if (!g->fetching)
        lmx_port_send(&rider->lock->port, g->latest.header.writer, &fetch);
    g->fetching = true;
    return false;
}

static bool tell_delay(const lmx_rider *rider, lmx_text *text)
{
    const guard *g = (const guard *)rider;
    if (g->fetching)
        lmx_text_printf(text, "rank %d of the communicator to send the %s of ",
                        g->latest.header.writer,
                        g->buffer.bytes ? "guarded data" : "condition queue");
    return g->fetching;
}

static void on_fetch(guard *g, int from, uint64_t their_data_version)
{
    copy_header header = {g->version, g->data_version, (uint32_t)g->attachment.count,
                          their_data_version < g->data_version ? (uint32_t)g->buffer.bytes : 0};
    lmx_text front = {0};
    if (g->attachment.count) {
        lmx_text_add_bytes(&front, &header, sizeof header);
        lmx_text_add_bytes(&front, g->attachment.at, g->attachment.count);
    }
    lmx_packet copy = {{.type = COPY,
                        lmx_engine.clock,
                        sizeof header + g->attachment.count,
                        front.at ? front.at : (char *)&header},
                       RIDER_NUMBER,
                       .tail = g->buffer.snapshot,
                       .tail_bytes = header.data_bytes};
    lmx_port_send(&g->rider.lock->port, from, &copy);
    lmx_text_free(&front);
}

static void on_copy(guard *g, const copy_header *header)
{
    g->fetching = false;
    if (header->version > g->version)
        take_copy(g, header);
}

static bool check(lmx_rider *rider, lmx_call *call)
{
    return lmx_buffer_check(call, &((guard *)rider)->buffer);
}

static void enter(lmx_rider *rider)
{
    lmx_buffer_show(&((guard *)rider)->buffer);
}

static void announce(guard *g)
{
    copy_header *header = &g->latest.header;
    *header = (copy_header){g->version, g->data_version, .writer = g->rider.lock->port.comm->rank,
                            .is_whole = sizeof *header + g->attachment.count + g->buffer.bytes <=
                                        sizeof g->latest};
    if (header->is_whole && (header->attachment_bytes = (uint32_t)g->attachment.count))
        memcpy(g->latest.bytes + sizeof *header, g->attachment.at, g->attachment.count);
    if (header->is_whole && (header->data_bytes = (uint32_t)g->buffer.bytes))
        memcpy(g->latest.bytes + sizeof *header + g->attachment.count, g->buffer.snapshot,
               g->buffer.bytes);
    send_along(g);
}

/* ---- Where deaths are survived, new data reaches a second rank before the unlock returns ---- */

static void back_up(guard *g)
{
    lmx_lock *lock = g->rider.lock;
    lmx_packet backup = {
        {.type = BACKUP, lmx_engine.clock, sizeof g->data_version, &g->data_version},
        RIDER_NUMBER,
        .tail = g->buffer.snapshot,
        .tail_bytes = g->buffer.bytes};
    g->backing_up = lock->restart.buddy != LMX_NOBODY;
    if (g->backing_up)
        lmx_port_send(&lock->port, lock->restart.buddy, &backup);
}

static void on_backup(guard *g, int from, const uint64_t *data_version)
{
    if (*data_version > g->data_version) {
        g->data_version = *data_version;
        lmx_buffer_store(&g->buffer, data_version + 1);
    }
    lmx_port_send(&g->rider.lock->port, from, &(lmx_packet){{.type = BACKED_UP}, RIDER_NUMBER});
}

static void on_backed_up(guard *g)
{
    if (g->unannounced)
        announce(g);
    g->backing_up = g->unannounced = false;
}

static bool is_busy(const lmx_rider *rider)
{
    return ((const guard *)rider)->backing_up;
}

static void stand(lmx_rider *rider, lmx_standing *standing)
{
    guard *g = (guard *)rider;
    take_what_came_along(g);
    standing->has_data = g->buffer.bytes;
    standing->held = g->data_version;
    standing->is_copying = g->backing_up;
    standing->heard = g->latest.header.data_version;
}

/* The best data that is left becomes the epoch's first version, with an empty attachment. */
static void restart(lmx_rider *rider, const lmx_restart *agreed)
{
    guard *g = (guard *)rider;
    g->fetching = g->backing_up = g->unannounced = false;
    g->attachment.count = 0;
    g->latest.header = (copy_header){agreed->base, agreed->best, .writer = agreed->keeper};
    send_along(g);
    if (g->data_version == agreed->best)
        g->version = agreed->base;
    if (agreed->best && agreed->keeper == rider->lock->port.comm->rank)
        back_up(g);
}

/* ---- The rest of the table ---- */

static void receive(lmx_rider *rider, const lmx_packet *packet)
{
    guard *g = (guard *)rider;
    const lmx_message *message = &packet->message;
    switch (message->type) {
    case FETCH: on_fetch(g, message->from, *(const uint64_t *)message->body); break;
    case COPY: on_copy(g, message->body); break;
    case BACKUP: on_backup(g, message->from, message->body); break;
    case BACKED_UP: on_backed_up(g); break;
    }
}

/* After LMX_DATA_LOST, even unchanged data becomes a new version, which ends that news. */
static void leave(lmx_rider *rider, const lmx_thread_request *holder)
{
    guard *g = (guard *)rider;
    bool written = g->buffer.bytes && holder->request.mode != LMX_READ && !holder->bails_out &&
                   (lmx_buffer_save(&g->buffer) || holder->news == LMX_DATA_LOST);
    if (holder->bails_out)
        g->buffer.contents = LMX_ANYTHING;
    if (!written && !g->attachment_changed)
        return;
    g->attachment_changed = false;
    g->version++;
    if (written) {
        g->data_version = g->version;
        back_up(g);
    }
    g->unannounced = g->backing_up;
    if (!g->unannounced)
        announce(g);
}

static void destroy(lmx_rider *rider)
{
    lmx_buffer_close(&((guard *)rider)->buffer);
    lmx_text_free(&((guard *)rider)->attachment);
    free(rider);
}

static const lmx_rider_table table = {RIDER_NUMBER, receive, destroy, overhear, prepare,
                                      tell_delay,   check,   enter,   leave,    .is_busy = is_busy,
                                      stand,        restart};

void lmx_guard_add(lmx_lock *lock)
{
    if (guard_of(lock))
        return;
    guard *g = lmx_allocate(1, sizeof *g);
    g->rider.table = &table;
    g->version = lock->restart.base;
    lmx_lock_add_rider(lock, &g->rider);
}

lmx_text *lmx_guard_attachment(lmx_lock *lock)
{
    return &guard_of(lock)->attachment;
}

void lmx_guard_attachment_changed(lmx_lock *lock)
{
    guard_of(lock)->attachment_changed = true;
}

/* ---- The public call ---- */

static void attach(lmx_call *call, lmx_lock *lock, void *data, size_t bytes)
{
    lmx_guard_add(lock);
    lmx_buffer *buffer = &guard_of(lock)->buffer;
    lmx_comm *comm = lock->port.comm;
    bool is_open =
        buffer->bytes
            ? lmx_call_fail(call, LMX_ERR_ARGUMENT,
                            "%s already guards data; put all that it guards in one struct",
                            lock->label)
            : lmx_buffer_open(call, buffer, data, bytes, lock);
    char action[64];
    snprintf(action, sizeof action, "guards %zu bytes with", bytes);
    if (!lmx_lock_agree(call, lock, action, NULL)) {
        if (is_open)
            lmx_buffer_close(buffer);
        return;
    }
    lmx_buffer_watch(buffer);
    if (comm->rank == 0 || lmx_comm_survives(comm))
        memcpy(buffer->snapshot, buffer->data, bytes);
    if (lmx_comm_share(comm, buffer->snapshot, bytes) != 0)
        LMX_EACH_RIDER (rider, lock, add_news)
            rider->table->add_news(rider, LMX_DATA_LOST);
    if (lmx_comm_survives(comm))
        lmx_comm_barrier(comm); /* a backup comes unasked */
    lmx_call_comm_works(call, comm);
}

int lmx_guard_call(const char *name, void *handle, const lmx_handle_kind *kind, void *data,
                   size_t bytes)
{
    lmx_call call = lmx_call_begin_collective(name);
    lmx_lock *lock = lmx_call_lock(&call, handle, kind);
    if (lock && lock->queue.count)
        lmx_call_fail(&call, LMX_ERR_HELD,
                      "this rank holds or wants %s; guard the data before taking it", lock->label);
    else if (lock)
        attach(&call, lock, data, bytes);
    return lmx_call_end(&call);
}
