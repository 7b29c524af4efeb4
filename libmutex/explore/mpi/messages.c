#include "explore/mpi/messages.h"

#include "base/memory.h"
#include "base/random.h"
#include "explore/world/wakes.h"

/* No usual MPI buffers a larger message. */
enum { LARGEST_BUFFERED = 64 << 10 };

typedef struct {
    message *message;
    communicator *comm;
} matched_message;

typed_data attached_buffer;
static LMX_ARRAY(matched_message) set_aside;

static int check_envelope(const communicator *c, int peer, int tag, bool receives)
{
    if (peer != MPI_PROC_NULL && (peer < 0 || peer >= c->group.size) &&
        !(receives && peer == MPI_ANY_SOURCE))
        return mpi_error(c->handle, MPI_ERR_RANK, "%s rank %d, but the ranks are 0 to %d",
                         receives ? "receives from" : "sends to", peer, c->group.size - 1);
    return tag < 0 && !(receives && tag == MPI_ANY_TAG)
               ? mpi_error(c->handle, MPI_ERR_TAG, "uses the tag %d, which is negative", tag)
               : MPI_SUCCESS;
}

static envelope wanted(const communicator *c, int from, int tag)
{
    return (envelope){c->context, from == MPI_ANY_SOURCE ? ANYTHING : from,
                      tag == MPI_ANY_TAG ? ANYTHING : tag};
}

static void note_event(const message *m, bool sends)
{
    schedule_note_event(
        lmx_stir(lmx_stir((uint64_t)m->envelope.tag, (uint64_t)(sends ? m->to : m->from)), sends),
        false);
}

/* ---- Sends ---- */

static int start_send(request *r)
{
    size_t bytes = data_bytes(r->data);
    r->state = NULL;
    if (r->peer == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (r->mode == BUFFERED && bytes > (size_t)attached_buffer.count)
        return mpi_error(
            r->comm->handle, MPI_ERR_BUFFER,
            "makes a buffered send of %zu bytes, but has attached %lld with MPI_Buffer_attach",
            bytes, (long long)attached_buffer.count);
    message *m = network_new_message((envelope){r->comm->context, r->comm->rank, r->tag},
                                     r->comm->group.members[r->peer], bytes);
    note_event(m, true);
    data_pack(r->data, m->data);
    if (r->mode == SYNCHRONOUS ||
        (r->mode == STANDARD && (plan->has_no_buffering || bytes > LARGEST_BUFFERED))) {
        m->users++;
        r->state = m;
    }
    network_send(m, &r->comm->channels[r->peer],
                 communicator_is_ignored(r->comm) ? "libmutex" : NULL);
    return MPI_SUCCESS;
}

static bool is_sent(const request *r)
{
    return !r->state || ((const message *)r->state)->is_taken;
}

static void finish_send(request *r)
{
    if (r->state) {
        wake_for_event(me->rank, 3);
        network_release(r->state);
    }
}

int message_send(send_mode mode, bool is_persistent, typed_data d, int to, int tag, MPI_Comm comm,
                 MPI_Request *handle)
{
    static const request_kind sends = {start_send, is_sent, finish_send};
    communicator *c = communicator_to_use(comm);
    int result = check_envelope(c, to, tag, false);
    result = result ? result : data_check(d, comm);
    return result ? result
                  : request_open((request){&sends, c, d, to, tag, (int)mode, is_persistent}, handle,
                                 MPI_STATUS_IGNORE);
}

/* ---- Receives ---- */

static int start_receive(request *r)
{
    r->state =
        r->peer == MPI_PROC_NULL ? NULL : network_post(wanted(r->comm, r->peer, r->tag), NULL, 0);
    return MPI_SUCCESS;
}

static bool has_arrived(const request *r)
{
    return !r->state || ((const post *)r->state)->match;
}

static void note_status(request *r, const message *m)
{
    r->status.source = m->envelope.source;
    r->status.tag = m->envelope.tag;
    r->status.bytes = m->bytes;
}

static void take_in(request *r, const message *m)
{
    size_t room = data_bytes(r->data);
    note_event(m, false);
    note_status(r, m);
    if (m->bytes > room) {
        r->status.bytes = room;
        r->failure = mpi_error(r->comm->handle, MPI_ERR_TRUNCATE,
                               "has a receive that is too small: it has room for %zu bytes, and "
                               "the message with tag %d from P%d has %zu",
                               room, m->envelope.tag, m->from, m->bytes);
    }
    data_unpack(r->data, m->data, r->status.bytes);
}

static void finish_receive(request *r)
{
    if (!r->state)
        return;
    take_in(r, ((post *)r->state)->match);
    network_end_post(r->state, false);
}

static void cancel_receive(request *r)
{
    network_end_post(r->state, true);
}

int message_receive(bool is_persistent, typed_data d, int from, int tag, MPI_Comm comm,
                    MPI_Request *handle, MPI_Status *status)
{
    static const request_kind receives = {start_receive, has_arrived, finish_receive,
                                          cancel_receive};
    communicator *c = from == MPI_PROC_NULL ? communicator_of(comm) : communicator_to_use(comm);
    int result = check_envelope(c, from, tag, true);
    result = result ? result : data_check(d, comm);
    return result
               ? result
               : request_open((request){&receives, c, d, from, tag, .is_persistent = is_persistent},
                              handle, status);
}

int message_exchange(typed_data out, int to, int out_tag, typed_data in, int from, int in_tag,
                     MPI_Comm comm, MPI_Status *status)
{
    MPI_Request sending;
    int result = message_send(STANDARD, false, out, to, out_tag, comm, &sending);
    result = result ? result : message_receive(false, in, from, in_tag, comm, NULL, status);
    return result ? result : PMPI_Wait(&sending, MPI_STATUS_IGNORE);
}

/* ---- Probes ---- */

static int probe(int from, int tag, MPI_Comm comm, int *found, MPI_Message *matched,
                 MPI_Status *status)
{
    communicator *c = communicator_to_use(comm);
    request r = {.status = {MPI_PROC_NULL, MPI_ANY_TAG}};
    int result = check_envelope(c, from, tag, true);
    message *m = NULL;
    while (!result && from != MPI_PROC_NULL &&
           !(m = network_probe(wanted(c, from, tag), matched)) && !found)
        request_await_change();
    if (found)
        *found = m || from == MPI_PROC_NULL;
    if (m)
        note_status(&r, m);
    if (m || from == MPI_PROC_NULL)
        request_give_status(&r, status);
    size_t place = 0;
    while (m && matched && place < set_aside.count && set_aside.at[place].message)
        place++;
    if (m && matched && place == set_aside.count)
        LMX_PUSH(set_aside, (matched_message){0});
    if (m && matched)
        set_aside.at[place] = (matched_message){m, c};
    if (matched)
        *matched = m                       ? HANDLE_OF(MPI_Message, place)
                   : from == MPI_PROC_NULL ? MPI_MESSAGE_NO_PROC
                                           : MPI_MESSAGE_NULL;
    return result;
}

/* clang-format off */
MODELLED(Probe, int from, int tag, MPI_Comm comm, MPI_Status *status) { return probe(from, tag, comm, NULL, NULL, status); }
MODELLED(Iprobe, int from, int tag, MPI_Comm comm, int *found, MPI_Status *status) { return probe(from, tag, comm, found, NULL, status); }
MODELLED(Mprobe, int from, int tag, MPI_Comm comm, MPI_Message *matched, MPI_Status *status) { return probe(from, tag, comm, NULL, matched, status); }
MODELLED(Improbe, int from, int tag, MPI_Comm comm, int *found, MPI_Message *matched, MPI_Status *status) { return probe(from, tag, comm, found, matched, status); }
/* clang-format on */

static int start_matched(request *r)
{
    network_take(r->state);
    return MPI_SUCCESS;
}

static bool is_here(const request *r)
{
    return true;
}

static void finish_matched(request *r)
{
    take_in(r, r->state);
    network_release(r->state);
}

int message_receive_matched(typed_data d, MPI_Message *matched, MPI_Request *handle,
                            MPI_Status *status)
{
    static const request_kind takes = {start_matched, is_here, finish_matched};
    size_t place = INDEX_OF(*matched);
    bool is_from_nobody = *matched == MPI_MESSAGE_NO_PROC;
    *matched = MPI_MESSAGE_NULL;
    if (is_from_nobody)
        return message_receive(false, d, MPI_PROC_NULL, 0, MPI_COMM_SELF, handle, status);
    if (place >= set_aside.count || !set_aside.at[place].message)
        return mpi_error(MPI_COMM_WORLD, MPI_ERR_ARG,
                         "receives a message that no probe has matched");
    matched_message own = set_aside.at[place];
    set_aside.at[place].message = NULL;
    return request_open((request){&takes, own.comm, d, .state = own.message}, handle, status);
}
