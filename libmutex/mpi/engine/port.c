#include "mpi/engine/port.h"

#include "core/node.h"

#include <assert.h>

/* Beside the packet's flags, these say which optional parts open the payload, in this order. */
enum { HAS_ID = 8, HAS_ROUTE = 16, HAS_PIGGYBACK = 32, PACKET_FLAGS = HAS_ID - 1 };

void lmx_port_open(lmx_port *port, lmx_port_owner *owner)
{
    lmx_comm *comm = owner->comm;
    if (!comm->vacancies.count) {
        LMX_PUSH(comm->vacancies, (uint32_t)comm->ports.count);
        LMX_PUSH(comm->ports, NULL);
    }
    *port = (lmx_port){owner, comm->vacancies.at[--comm->vacancies.count] & 0xffffff};
    comm->ports.at[port->number] = port;
}

void lmx_port_close(lmx_port *port)
{
    port->owner->comm->ports.at[port->number] = NULL;
    LMX_PUSH(port->owner->comm->vacancies, port->number);
}

/* ---- Sending ---- */

static char *put(char *payload, const void *part, size_t bytes)
{
    return bytes ? (char *)memcpy(payload, part, bytes) + bytes : payload;
}

static size_t payload_bytes(const lmx_packet *packet)
{
    return (packet->id ? sizeof packet->id : 0) + (packet->route ? sizeof packet->route : 0) +
           (packet->piggyback ? sizeof(uint64_t) + packet->piggyback_bytes : 0) +
           packet->message.bytes;
}

static lmx_envelope *wrap(lmx_port *port, const lmx_packet *packet, uint64_t id, unsigned flags)
{
    size_t bytes = payload_bytes(packet);
    lmx_envelope *envelope = lmx_channel_compose(port->owner->comm->channel, bytes);
    if (!envelope)
        return NULL;
    flags |= (id ? HAS_ID : 0) | (packet->route ? HAS_ROUTE : 0) |
             (packet->piggyback ? HAS_PIGGYBACK : 0);
    *envelope = (lmx_envelope){
        (uint32_t)bytes, port->number,   (uint8_t)packet->part,         packet->message.clock,
        port->fence,     packet->pauses, (uint8_t)packet->message.type, (uint8_t)flags};
    char *payload = put((char *)(envelope + 1), &id, id ? sizeof id : 0);
    payload = put(payload, &packet->route, packet->route ? sizeof packet->route : 0);
    if (packet->piggyback) {
        payload = put(payload, &(uint64_t){packet->piggyback_bytes}, sizeof(uint64_t));
        payload = put(payload, packet->piggyback, packet->piggyback_bytes);
    }
    if (packet->write_body)
        packet->write_body(payload, packet->message.body);
    else
        put(payload, packet->message.body, packet->message.bytes);
    return envelope;
}

static void send_one(lmx_port *port, int to, const lmx_packet *packet, uint64_t id)
{
    lmx_envelope *envelope = wrap(port, packet, id, packet->flags & ~(unsigned)LMX_BY_COLLECTIVE);
    if (envelope)
        lmx_channel_send(port->owner->comm->channel, to, envelope);
}

void lmx_port_send(lmx_port *port, int to, const lmx_packet *packet)
{
    const lmx_comm *comm = port->owner->comm;
    port->unreceived += to == LMX_EVERYONE_ELSE ? (uint32_t)comm->size - 1 : 1;
    if (to != LMX_EVERYONE_ELSE) {
        send_one(port, to, packet, packet->id);
    } else if (packet->flags & LMX_BY_COLLECTIVE &&
               lmx_channel_can_broadcast(port->owner->comm->channel, payload_bytes(packet))) {
        lmx_envelope *envelope = wrap(port, packet, packet->id, packet->flags);
        if (envelope)
            lmx_channel_broadcast(port->owner->comm->channel, envelope);
    } else {
        for (int peer = 0; peer < comm->size; peer++)
            if (peer != comm->rank)
                send_one(port, peer, packet, lmx_broadcast_id(packet->id, comm->rank, peer));
    }
}

/* ---- Receiving ---- */

static lmx_activity deliver(lmx_comm *comm, const lmx_envelope *envelope, int from)
{
    lmx_port *port = comm->ports.at[envelope->port];
    assert(port); /* a port closes only once all that was sent to it has arrived */
    const uint64_t *payload = (const uint64_t *)(envelope + 1);
    lmx_packet packet = {.part = envelope->part,
                         .flags = envelope->flags & PACKET_FLAGS,
                         .pauses = envelope->pauses};
    if (envelope->flags & HAS_ID)
        packet.id = *payload++;
    if (envelope->flags & LMX_BY_COLLECTIVE)
        packet.id = lmx_broadcast_id(packet.id, from, comm->rank);
    if (envelope->flags & HAS_ROUTE)
        packet.route = *payload++;
    if (envelope->flags & HAS_PIGGYBACK) {
        packet.piggyback_bytes = (size_t)*payload++;
        packet.piggyback = payload;
        payload += packet.piggyback_bytes / sizeof *payload;
    }
    size_t bytes = envelope->bytes - (size_t)((const char *)payload - (const char *)(envelope + 1));
    packet.message = (lmx_message){from, envelope->type, envelope->clock, bytes, payload};
    port->unreceived--;
    port->fence = envelope->fence > port->fence ? envelope->fence : port->fence;
    if (!port->stopped)
        port->owner->receive(port, &packet);
    return packet.pauses < (uint32_t)comm->size ? LMX_WORK : LMX_BACKGROUND_WORK;
}

static bool fire_a_timer(lmx_comm *comm)
{
    for (lmx_nanoseconds now = lmx_now(); comm->timers.count && comm->timers.at[0].when <= now;) {
        lmx_due due = lmx_heap_pop(&comm->timers);
        lmx_port *port = comm->ports.at[due.what];
        if (port && !port->stopped && port->timer_due == due.when) {
            port->owner->on_timer(port);
            return true;
        }
    }
    return false;
}

void lmx_port_set_timer(lmx_port *port, lmx_nanoseconds due)
{
    port->timer_due = due;
    if (due != LMX_NEVER)
        lmx_heap_push(&port->owner->comm->timers, (lmx_due){due, 0, port->number});
}

static void tell_deaths(lmx_comm *comm)
{
    comm->deaths_told = comm->deaths.count;
    for (size_t number = 0; number < comm->ports.count; number++)
        if (comm->ports.at[number] && comm->ports.at[number]->owner->on_death)
            comm->ports.at[number]->owner->on_death(comm->ports.at[number]);
}

lmx_activity lmx_comm_poll(lmx_comm *comm)
{
    bool fired = comm->timers.count && fire_a_timer(comm);
    int from;
    const lmx_envelope *envelope = lmx_channel_receive(comm->channel, &from);
    lmx_activity found = envelope ? deliver(comm, envelope, from)
                         : fired  ? LMX_BACKGROUND_WORK
                                  : LMX_NOTHING;
    if (comm->deaths_told == comm->deaths.count)
        return found;
    tell_deaths(comm);
    return LMX_WORK;
}

void lmx_comm_free_ports(lmx_comm *comm)
{
    free(comm->ports.at);
    free(comm->vacancies.at);
    free(comm->timers.at);
}
