#include "mpi/lock/attempt.h"

#include "mpi/engine/engine.h"

enum { IS_IT_TAKEN, TAKEN };

static void send(lmx_port *port, int to, int type, uint64_t serial)
{
    lmx_port_send(
        port, to,
        &(lmx_packet){{.type = type, lmx_engine.clock, sizeof serial, &serial}, LMX_ATTEMPT_PART});
}

void lmx_attempt_begin(lmx_attempts *attempts, lmx_port *port)
{
    send(port, LMX_EVERYONE_ELSE, IS_IT_TAKEN, ++attempts->serial);
}

void lmx_attempt_receive(lmx_attempts *attempts, lmx_port *port, const lmx_packet *packet)
{
    uint64_t serial = *(const uint64_t *)packet->message.body;
    if (packet->message.type == TAKEN) {
        attempts->is_taken |= serial == attempts->serial;
        return;
    }
    if (!attempts->watched)
        attempts->watched = lmx_allocate((size_t)port->comm->size, sizeof(uint64_t));
    attempts->watchers += !attempts->watched[packet->message.from];
    attempts->watched[packet->message.from] = serial;
}

void lmx_attempt_answer(lmx_attempts *attempts, lmx_port *port)
{
    for (int member = 0; attempts->watchers; member++) {
        if (!attempts->watched[member])
            continue;
        send(port, member, TAKEN, attempts->watched[member]);
        attempts->watched[member] = 0;
        attempts->watchers--;
    }
}
