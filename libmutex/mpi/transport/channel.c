#include "mpi/transport/channel.h"

#include "base/memory.h"
#include "mpi/transport/duplicate.h"

#include <libmutex/algorithm.h>

/* The stream carries only small messages. A larger payload follows its envelope on a second tag,
 * where a sender that is slow to push it out holds up nobody else. */
enum { TAG_STREAM = 1, TAG_PAYLOAD = 2 };
enum { SMALL = 520, SMALL_PAYLOAD = SMALL - sizeof(lmx_envelope), BROADCAST_BYTES = 72 };
/* Most payloads are this short. A rank that writes to all others has that many on their way. */
enum { TINY_PAYLOAD = BROADCAST_BYTES - sizeof(lmx_envelope) };

/* Over TCP, Open MPI loops for ever if a sender dies within a message of more than 64 KiB. So where
 * deaths are survived, a payload goes in pieces. */
enum { SAFE_PIECE = 48 << 10 };

/* While messages keep coming, finished sends are collected only at every so many. */
enum { POLLS_BETWEEN_COLLECTIONS = 16 };

typedef union {
    lmx_envelope envelope;
    char bytes[SMALL];
} small_message;

/* A message that MPI is still sending, or one that waits here for its payload or its turn. */
typedef struct transfer {
    struct transfer *next;
    MPI_Request request;
    MPI_Request *pieces; /* of a large payload */
    int pieces_left;
    int peer;
    bool behind; /* an earlier transfer from the same sender */
    lmx_envelope envelope;
} transfer;

typedef struct {
    transfer *first, *last;
} transfer_list;

struct lmx_channel {
    MPI_Comm comm;
    int rank, size;
    int *failure;
    lmx_deaths *deaths;
    transfer_list outgoing, incoming, unsent;
    bool is_corked;
    transfer *spares[2], *handed_out; /* the first for tiny payloads, the second for small ones */

    MPI_Request request; /* persistent */
    bool receiving;
    unsigned unbroken; /* counts the polls that have found a message */
    int unread_from;   /* the sender of a message that is in the inbox unread, or LMX_NOBODY */
    small_message inbox;

    /* By root. */
    MPI_Comm *roots;
    MPI_Request *broadcasts;
    small_message *broadcast_inboxes;
    int root_to_restart;
};

static bool check(lmx_channel *channel, int result)
{
    if (result != MPI_SUCCESS && !*channel->failure &&
        !lmx_deaths_explain(channel->deaths, channel->comm, result))
        *channel->failure = result;
    return result == MPI_SUCCESS;
}

static bool is_large(const lmx_envelope *envelope)
{
    return envelope->bytes > SMALL_PAYLOAD;
}

static transfer *transfer_of(lmx_envelope *envelope)
{
    return (transfer *)((char *)envelope - offsetof(transfer, envelope));
}

static transfer *new_transfer(lmx_channel *channel, size_t bytes)
{
    transfer **spares = &channel->spares[bytes > TINY_PAYLOAD];
    size_t room = bytes > SMALL_PAYLOAD  ? bytes
                  : bytes > TINY_PAYLOAD ? SMALL_PAYLOAD
                                         : TINY_PAYLOAD;
    transfer *p = bytes > SMALL_PAYLOAD ? NULL : *spares;
    if (p)
        *spares = p->next;
    else
        p = malloc(sizeof *p + room);
    if (!p) {
        check(channel, MPI_ERR_NO_MEM);
        return NULL;
    }
    *p = (transfer){.request = MPI_REQUEST_NULL, .envelope.bytes = (uint32_t)bytes};
    return p;
}

static void recycle(lmx_channel *channel, transfer *p)
{
    if (is_large(&p->envelope)) {
        free(p->pieces);
        free(p);
        return;
    }
    transfer **spares = &channel->spares[p->envelope.bytes > TINY_PAYLOAD];
    p->next = *spares;
    *spares = p;
}

static void append(transfer_list *list, transfer *p)
{
    p->next = NULL;
    *(list->first ? &list->last->next : &list->first) = p;
    list->last = p;
}

static void move_payload(lmx_channel *channel, transfer *p, bool sends)
{
    int bytes = (int)p->envelope.bytes, most = channel->deaths->is_dead ? SAFE_PIECE : bytes;
    p->pieces_left = (bytes - 1) / most + 1;
    p->pieces = lmx_allocate((size_t)p->pieces_left, sizeof(MPI_Request));
    for (int i = 0; i < p->pieces_left; i++) {
        char *at = (char *)(&p->envelope + 1) + (ptrdiff_t)i * most;
        int count = bytes - i * most < most ? bytes - i * most : most;
        MPI_Request *request = &p->pieces[i];
        *request = MPI_REQUEST_NULL;
        check(channel,
              sends ? MPI_Isend(at, count, MPI_BYTE, p->peer, TAG_PAYLOAD, channel->comm, request)
                    : MPI_Irecv(at, count, MPI_BYTE, p->peer, TAG_PAYLOAD, channel->comm, request));
    }
}

static bool has_ended(lmx_channel *channel, MPI_Request *request)
{
    int complete = 1;
    if (*request != MPI_REQUEST_NULL)
        check(channel, MPI_Test(request, &complete, MPI_STATUS_IGNORE));
    return complete;
}

static bool is_complete(lmx_channel *channel, transfer *p)
{
    while (p->pieces_left && has_ended(channel, &p->pieces[p->pieces_left - 1]))
        p->pieces_left--;
    return !p->pieces_left && has_ended(channel, &p->request);
}

/* ---- Sending ---- */

lmx_envelope *lmx_channel_compose(lmx_channel *channel, size_t bytes)
{
    transfer *p = *channel->failure ? NULL : new_transfer(channel, bytes);
    return p ? &p->envelope : NULL;
}

void lmx_channel_send(lmx_channel *channel, int to, lmx_envelope *envelope)
{
    transfer *p = transfer_of(envelope);
    if (lmx_is_dead(channel->deaths, p->peer = to)) {
        recycle(channel, p);
        return;
    }
    if (channel->is_corked) {
        append(&channel->unsent, p);
        return;
    }
    int bytes = (int)envelope->bytes,
        in_stream = (int)sizeof *envelope + (is_large(envelope) ? 0 : bytes);
    check(channel,
          MPI_Isend(envelope, in_stream, MPI_BYTE, to, TAG_STREAM, channel->comm, &p->request));
    if (is_large(envelope))
        move_payload(channel, p, true);
    append(&channel->outgoing, p);
}

void lmx_channel_cork(lmx_channel *channel, bool is_corked)
{
    channel->is_corked = is_corked;
    for (transfer *p; !is_corked && (p = channel->unsent.first);) {
        channel->unsent.first = p->next;
        lmx_channel_send(channel, p->peer, &p->envelope);
    }
}

/* Stops at the first unfinished send, and moves it to the back so that it hides no others. */
static void collect_sent(lmx_channel *channel)
{
    for (transfer *p; (p = channel->outgoing.first);) {
        channel->outgoing.first = p->next;
        if (!is_complete(channel, p)) {
            append(&channel->outgoing, p);
            return;
        }
        recycle(channel, p);
    }
}

bool lmx_channel_is_sending(const lmx_channel *channel)
{
    const transfer *p = channel->outgoing.first;
    while (p && lmx_is_dead(channel->deaths, p->peer))
        p = p->next;
    return p;
}

/* ---- Receiving ---- */

static void await_broadcast(lmx_channel *channel, int root)
{
    if (root != LMX_NOBODY && root != channel->rank)
        check(channel, MPI_Ibcast(&channel->broadcast_inboxes[root], BROADCAST_BYTES, MPI_BYTE,
                                  root, channel->roots[root], &channel->broadcasts[root]));
}

static transfer *first_from(transfer *p, int from)
{
    while (p && p->peer != from)
        p = p->next;
    return p;
}

static void hold_back(lmx_channel *channel, const lmx_envelope *envelope, int from)
{
    transfer *p = new_transfer(channel, envelope->bytes);
    if (!p)
        return;
    p->peer = from;
    p->behind = first_from(channel->incoming.first, from);
    p->envelope = *envelope;
    if (is_large(envelope))
        move_payload(channel, p, false);
    else
        memcpy(&p->envelope + 1, envelope + 1, envelope->bytes);
    append(&channel->incoming, p);
}

static const lmx_envelope *release_held(lmx_channel *channel, int *from)
{
    transfer *before = NULL, *p = channel->incoming.first;
    for (; p && (p->behind || !is_complete(channel, p)); p = p->next)
        before = p;
    if (!p)
        return NULL;
    *(before ? &before->next : &channel->incoming.first) = p->next;
    if (channel->incoming.last == p)
        channel->incoming.last = before;
    transfer *follower = first_from(p->next, p->peer);
    if (follower)
        follower->behind = false;
    channel->handed_out = p;
    *from = p->peer;
    return &p->envelope;
}

static const lmx_envelope *poll_broadcasts(lmx_channel *channel, int *from)
{
    int arrived = 0;
    await_broadcast(channel, channel->root_to_restart);
    channel->root_to_restart = LMX_NOBODY;
    check(channel,
          MPI_Testany(channel->size, channel->broadcasts, from, &arrived, MPI_STATUS_IGNORE));
    /* A faster rank may be closing already. */
    if (!arrived || *from == MPI_UNDEFINED ||
        channel->broadcast_inboxes[*from].envelope.flags & LMX_CHANNEL_CLOSING)
        return NULL;
    channel->root_to_restart = *from;
    return &channel->broadcast_inboxes[*from].envelope;
}

static void prepare_receive(lmx_channel *channel)
{
    check(channel, MPI_Recv_init(&channel->inbox, SMALL, MPI_BYTE, MPI_ANY_SOURCE, TAG_STREAM,
                                 channel->comm, &channel->request));
}

/* The receive is restarted only by the next call, so that the answer to a message leaves first. */
static const lmx_envelope *poll_inboxes(lmx_channel *channel, int *from)
{
    int arrived = 0;
    MPI_Status status;
    if (channel->unread_from != LMX_NOBODY) {
        *from = channel->unread_from;
        channel->unread_from = LMX_NOBODY;
        return &channel->inbox.envelope;
    }
    if (!channel->receiving)
        check(channel, MPI_Start(&channel->request));
    int result = MPI_Test(&channel->request, &arrived, &status);
    channel->receiving = !arrived;
    if (!check(channel, result))
        arrived = arrived && lmx_deaths_spared_message(result);
    if (channel->request == MPI_REQUEST_NULL) /* MPI frees a request that has failed */
        prepare_receive(channel);
    if (!arrived || (!channel->spares[0] && !channel->spares[1]) ||
        ++channel->unbroken % POLLS_BETWEEN_COLLECTIONS == 0)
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
    while (!*channel->failure) {
        const lmx_envelope *envelope = channel->incoming.first ? release_held(channel, from) : NULL;
        if (envelope && lmx_is_dead(channel->deaths, *from))
            break;
        if (envelope)
            return *channel->failure ? NULL : envelope;
        envelope = poll_inboxes(channel, from);
        if (!envelope || *channel->failure)
            break;
        if (lmx_is_dead(channel->deaths, *from))
            continue;
        if (!is_large(envelope) && !first_from(channel->incoming.first, *from))
            return envelope;
        hold_back(channel, envelope, *from);
    }
    return NULL;
}

MPI_Request lmx_channel_pending_receive(const lmx_channel *channel)
{
    bool is_the_only_way = channel->receiving && !channel->incoming.first && !channel->roots &&
                           !channel->deaths->is_dead;
    return is_the_only_way ? channel->request : MPI_REQUEST_NULL;
}

void lmx_channel_received(lmx_channel *channel, const MPI_Status *status)
{
    channel->receiving = false;
    channel->unread_from = status->MPI_SOURCE;
}

/* ---- Broadcasts ---- */

int lmx_channel_prepare_broadcasts(const lmx_channel *channel, MPI_Comm **roots)
{
    *roots = channel->roots ? NULL : lmx_allocate((size_t)channel->size, sizeof(MPI_Comm));
    for (int root = 0; *roots && root < channel->size; root++) {
        int failure = lmx_duplicate(channel->comm, &(*roots)[root]);
        if (!failure)
            continue;
        while (root-- > 0)
            MPI_Comm_free(&(*roots)[root]);
        free(*roots);
        return failure;
    }
    return MPI_SUCCESS;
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
    transfer *p = transfer_of(envelope);
    p->peer = channel->rank;
    memset((char *)(envelope + 1) + envelope->bytes, 0,
           BROADCAST_BYTES - sizeof *envelope - envelope->bytes);
    check(channel, MPI_Ibcast(envelope, BROADCAST_BYTES, MPI_BYTE, channel->rank,
                              channel->roots[channel->rank], &p->request));
    append(&channel->outgoing, p);
}

/* ---- Opening and closing ---- */

lmx_channel *lmx_channel_open(MPI_Comm comm, int *failure, lmx_deaths *deaths)
{
    lmx_channel *channel = lmx_allocate(1, sizeof *channel);
    channel->comm = comm;
    channel->failure = failure;
    channel->deaths = deaths;
    channel->unread_from = LMX_NOBODY;
    MPI_Comm_rank(comm, &channel->rank);
    MPI_Comm_size(comm, &channel->size);
    prepare_receive(channel);
    return channel;
}

static void free_transfers(const lmx_channel *channel, transfer *p)
{
    for (transfer *next; p; p = next) {
        next = p->next;
        /* MPI may never end a transfer with a dead rank, and may still use its buffer. */
        if ((p->request != MPI_REQUEST_NULL || p->pieces_left) &&
            lmx_is_dead(channel->deaths, p->peer))
            continue;
        MPI_Wait(&p->request, MPI_STATUS_IGNORE);
        while (p->pieces_left)
            MPI_Wait(&p->pieces[--p->pieces_left], MPI_STATUS_IGNORE);
        free(p->pieces);
        free(p);
    }
}

/* A broadcast cannot be cancelled, so each root sends a last one. */
static void close_broadcasts(lmx_channel *channel)
{
    lmx_envelope *last = lmx_channel_compose(channel, 0);
    if (!last)
        return;
    last->flags = LMX_CHANNEL_CLOSING;
    lmx_channel_broadcast(channel, last);
    await_broadcast(channel, channel->root_to_restart);
    for (int root = 0; root < channel->size; root++)
        MPI_Wait(&channel->broadcasts[root], MPI_STATUS_IGNORE);
}

void lmx_channel_close(lmx_channel *channel)
{
    /* Its transfers may never end, and MPI may still write to their buffers, so all of it stays. */
    if (*channel->failure)
        return;
    if (channel->receiving) {
        MPI_Cancel(&channel->request);
        MPI_Wait(&channel->request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&channel->request);
    if (channel->roots)
        close_broadcasts(channel);
    if (channel->handed_out)
        recycle(channel, channel->handed_out);
    free_transfers(channel, channel->outgoing.first);
    free_transfers(channel, channel->spares[0]);
    free_transfers(channel, channel->spares[1]);
    for (int root = 0; channel->roots && root < channel->size; root++)
        MPI_Comm_free(&channel->roots[root]);
    MPI_Comm_free(&channel->comm);
    free(channel->roots);
    free(channel->broadcasts);
    free(channel->broadcast_inboxes);
    free(channel);
}
