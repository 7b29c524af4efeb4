#include "mpi/channel.h"

#include "core/memory.h"

#include <libmutex/algorithm.h>

/* The stream carries only small messages. A larger payload follows its envelope on a second tag,
 * where a sender that is slow to push it out holds up nobody else. */
enum { TAG_STREAM = 1, TAG_PAYLOAD = 2 };
enum { CLOSING = LMX_SENT_TO_EVERYONE >> 1 }; /* in `extras` */
enum { SMALL = 256, SMALL_PAYLOAD = SMALL - sizeof(lmx_envelope), BROADCAST_BYTES = 64 };

typedef union {
    lmx_envelope envelope;
    char bytes[SMALL];
} small_message;

/* A message that MPI is still sending, or one that waits here for its payload or its turn. */
typedef struct parcel {
    struct parcel *next;
    MPI_Request requests[2];
    int from;
    bool behind; /* an earlier parcel from the same sender */
    lmx_envelope envelope;
} parcel;

typedef struct {
    parcel *first, *last;
} parcel_list;

struct lmx_channel {
    MPI_Comm comm;
    int rank, size;
    parcel_list outgoing, incoming;
    parcel *spares, *handed_out;

    MPI_Request request; /* persistent */
    bool receiving;
    int rung_by; /* the sender of a message that is in the inbox unread, or LMX_NOBODY */
    small_message inbox;

    /* By root. */
    MPI_Comm *roots;
    MPI_Request *broadcasts;
    small_message *broadcast_inboxes;
    int root_to_restart;
};

static bool is_large(const lmx_envelope *envelope)
{
    return envelope->bytes > SMALL_PAYLOAD;
}

static parcel *parcel_of(lmx_envelope *envelope)
{
    return (parcel *)((char *)envelope - offsetof(parcel, envelope));
}

static parcel *new_parcel(lmx_channel *channel, size_t bytes)
{
    parcel *p = bytes > SMALL_PAYLOAD ? NULL : channel->spares;
    if (p)
        channel->spares = p->next;
    else
        p = lmx_resize(NULL, 1, sizeof *p + (bytes > SMALL_PAYLOAD ? bytes : SMALL_PAYLOAD));
    p->requests[0] = p->requests[1] = MPI_REQUEST_NULL;
    p->envelope = (lmx_envelope){.bytes = (uint32_t)bytes};
    return p;
}

static void recycle(lmx_channel *channel, parcel *p)
{
    if (is_large(&p->envelope)) {
        free(p);
        return;
    }
    p->next = channel->spares;
    channel->spares = p;
}

static void append(parcel_list *list, parcel *p)
{
    p->next = NULL;
    *(list->first ? &list->last->next : &list->first) = p;
    list->last = p;
}

/* ---- Sending ---- */

lmx_envelope *lmx_channel_compose(lmx_channel *channel, size_t bytes)
{
    return &new_parcel(channel, bytes)->envelope;
}

void lmx_channel_send(lmx_channel *channel, int to, lmx_envelope *envelope)
{
    parcel *p = parcel_of(envelope);
    int bytes = (int)envelope->bytes,
        in_stream = (int)sizeof *envelope + (is_large(envelope) ? 0 : bytes);
    MPI_Isend(envelope, in_stream, MPI_BYTE, to, TAG_STREAM, channel->comm, &p->requests[0]);
    if (is_large(envelope))
        MPI_Isend(envelope + 1, bytes, MPI_BYTE, to, TAG_PAYLOAD, channel->comm, &p->requests[1]);
    append(&channel->outgoing, p);
}

static bool is_complete(MPI_Request *request)
{
    int complete = 1;
    if (*request != MPI_REQUEST_NULL)
        MPI_Test(request, &complete, MPI_STATUS_IGNORE);
    return complete;
}

/* Stops at the first unfinished send, and moves it to the back so that it hides no others. */
static void collect_sent(lmx_channel *channel)
{
    for (parcel *p; (p = channel->outgoing.first);) {
        channel->outgoing.first = p->next;
        if (!is_complete(&p->requests[0]) || !is_complete(&p->requests[1])) {
            append(&channel->outgoing, p);
            return;
        }
        recycle(channel, p);
    }
}

/* ---- Receiving ---- */

static void await_broadcast(lmx_channel *channel, int root)
{
    if (root != LMX_NOBODY && root != channel->rank)
        MPI_Ibcast(&channel->broadcast_inboxes[root], BROADCAST_BYTES, MPI_BYTE, root,
                   channel->roots[root], &channel->broadcasts[root]);
}

static parcel *first_from(parcel *p, int from)
{
    while (p && p->from != from)
        p = p->next;
    return p;
}

static void hold_back(lmx_channel *channel, const lmx_envelope *envelope, int from)
{
    parcel *p = new_parcel(channel, envelope->bytes);
    p->from = from;
    p->behind = first_from(channel->incoming.first, from);
    p->envelope = *envelope;
    if (is_large(envelope))
        MPI_Irecv(&p->envelope + 1, (int)envelope->bytes, MPI_BYTE, from, TAG_PAYLOAD,
                  channel->comm, &p->requests[0]);
    else
        memcpy(&p->envelope + 1, envelope + 1, envelope->bytes);
    append(&channel->incoming, p);
}

static const lmx_envelope *release_held(lmx_channel *channel, int *from)
{
    parcel *before = NULL, *p = channel->incoming.first;
    for (; p && (p->behind || !is_complete(&p->requests[0])); p = p->next)
        before = p;
    if (!p)
        return NULL;
    *(before ? &before->next : &channel->incoming.first) = p->next;
    if (channel->incoming.last == p)
        channel->incoming.last = before;
    parcel *follower = first_from(p->next, p->from);
    if (follower)
        follower->behind = false;
    channel->handed_out = p;
    *from = p->from;
    return &p->envelope;
}

static const lmx_envelope *poll_broadcasts(lmx_channel *channel, int *from)
{
    int arrived;
    await_broadcast(channel, channel->root_to_restart);
    channel->root_to_restart = LMX_NOBODY;
    MPI_Testany(channel->size, channel->broadcasts, from, &arrived, MPI_STATUS_IGNORE);
    /* A faster rank may be closing already. */
    if (!arrived || *from == MPI_UNDEFINED ||
        channel->broadcast_inboxes[*from].envelope.extras & CLOSING)
        return NULL;
    channel->root_to_restart = *from;
    return &channel->broadcast_inboxes[*from].envelope;
}

/* The receive is restarted only by the next call, so that the answer to a message leaves first. */
static const lmx_envelope *poll_inboxes(lmx_channel *channel, int *from)
{
    int arrived;
    MPI_Status status;
    if (channel->rung_by != LMX_NOBODY) {
        *from = channel->rung_by;
        channel->rung_by = LMX_NOBODY;
        return &channel->inbox.envelope;
    }
    if (!channel->receiving)
        MPI_Start(&channel->request);
    MPI_Test(&channel->request, &arrived, &status);
    channel->receiving = !arrived;
    if (!arrived || !channel->spares)
        collect_sent(channel);
    if (!arrived)
        return channel->roots ? poll_broadcasts(channel, from) : NULL;
    *from = status.MPI_SOURCE;
    return &channel->inbox.envelope;
}

const lmx_envelope *lmx_channel_receive(lmx_channel *channel, int *from)
{
    if (channel->handed_out)
        recycle(channel, channel->handed_out);
    channel->handed_out = NULL;
    for (;;) {
        const lmx_envelope *envelope = channel->incoming.first ? release_held(channel, from) : NULL;
        if (envelope)
            return envelope;
        envelope = poll_inboxes(channel, from);
        if (!envelope || (!is_large(envelope) && !first_from(channel->incoming.first, *from)))
            return envelope;
        hold_back(channel, envelope, *from);
    }
}

MPI_Request lmx_channel_doorbell(const lmx_channel *channel)
{
    return channel->receiving && !channel->incoming.first && !channel->roots ? channel->request
                                                                             : MPI_REQUEST_NULL;
}

void lmx_channel_rang(lmx_channel *channel, const MPI_Status *status)
{
    channel->receiving = false;
    channel->rung_by = status->MPI_SOURCE;
}

/* ---- Broadcasts ---- */

MPI_Comm *lmx_channel_prepare_broadcasts(const lmx_channel *channel)
{
    if (channel->roots)
        return NULL;
    MPI_Comm *roots = lmx_allocate((size_t)channel->size, sizeof(MPI_Comm));
    for (int root = 0; root < channel->size; root++)
        MPI_Comm_dup(channel->comm, &roots[root]);
    return roots;
}

void lmx_channel_start_broadcasts(lmx_channel *channel, MPI_Comm *roots)
{
    if (!roots)
        return;
    channel->roots = roots;
    channel->broadcasts = lmx_allocate((size_t)channel->size, sizeof(MPI_Request));
    channel->broadcast_inboxes = lmx_allocate((size_t)channel->size, sizeof(small_message));
    channel->root_to_restart = LMX_NOBODY;
    channel->broadcasts[channel->rank] = MPI_REQUEST_NULL;
    for (int root = 0; root < channel->size; root++)
        await_broadcast(channel, root);
}

bool lmx_channel_can_broadcast(const lmx_channel *channel, size_t bytes)
{
    return channel->roots && sizeof(lmx_envelope) + bytes <= BROADCAST_BYTES;
}

void lmx_channel_broadcast(lmx_channel *channel, lmx_envelope *envelope)
{
    parcel *p = parcel_of(envelope);
    memset((char *)(envelope + 1) + envelope->bytes, 0,
           BROADCAST_BYTES - sizeof *envelope - envelope->bytes);
    MPI_Ibcast(envelope, BROADCAST_BYTES, MPI_BYTE, channel->rank, channel->roots[channel->rank],
               &p->requests[0]);
    append(&channel->outgoing, p);
}

/* ---- Opening and closing ---- */

lmx_channel *lmx_channel_open(MPI_Comm comm)
{
    lmx_channel *channel = lmx_allocate(1, sizeof *channel);
    channel->comm = comm;
    channel->rung_by = LMX_NOBODY;
    MPI_Comm_rank(comm, &channel->rank);
    MPI_Comm_size(comm, &channel->size);
    MPI_Recv_init(&channel->inbox, SMALL, MPI_BYTE, MPI_ANY_SOURCE, TAG_STREAM, comm,
                  &channel->request);
    return channel;
}

static void free_parcels(parcel *p)
{
    for (parcel *next; p; p = next) {
        next = p->next;
        MPI_Wait(&p->requests[0], MPI_STATUS_IGNORE);
        MPI_Wait(&p->requests[1], MPI_STATUS_IGNORE);
        free(p);
    }
}

/* A broadcast cannot be cancelled, so each root sends a last one. */
static void close_broadcasts(lmx_channel *channel)
{
    lmx_envelope *last = lmx_channel_compose(channel, 0);
    last->extras = CLOSING;
    lmx_channel_broadcast(channel, last);
    await_broadcast(channel, channel->root_to_restart);
    for (int root = 0; root < channel->size; root++)
        MPI_Wait(&channel->broadcasts[root], MPI_STATUS_IGNORE);
}

void lmx_channel_close(lmx_channel *channel)
{
    if (channel->receiving) {
        MPI_Cancel(&channel->request);
        MPI_Wait(&channel->request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&channel->request);
    if (channel->roots)
        close_broadcasts(channel);
    if (channel->handed_out)
        recycle(channel, channel->handed_out);
    free_parcels(channel->outgoing.first);
    free_parcels(channel->spares);
    for (int root = 0; channel->roots && root < channel->size; root++)
        MPI_Comm_free(&channel->roots[root]);
    MPI_Comm_free(&channel->comm);
    free(channel->roots);
    free(channel->broadcasts);
    free(channel->broadcast_inboxes);
    free(channel);
}
