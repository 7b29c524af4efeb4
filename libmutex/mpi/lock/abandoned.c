#include "mpi/lock/abandoned.h"

#include "mpi/lock/blocked.h"

enum { ARE_YOU_BLOCKED = LMX_FIRST_PROBE_TYPE, ANSWER };

#define INTERVAL (250 * LMX_MILLISECOND)
/* An older thread that has never used the mutex is unknown here, and gets this long to show itself.
 */
#define GRACE (2 * LMX_SECOND)

static void send(lmx_lock *lock, int to, int type, uint64_t serial)
{
    lmx_packet packet = {{.type = type, lmx_engine.clock, sizeof serial, &serial},
                         LMX_FOR_CONDITIONS,
                         .pauses = LMX_BACKGROUND};
    lmx_port_send(&lock->base.port, to, &packet);
}

void lmx_probe_begin(lmx_probe *probe)
{
    /* An answer to an earlier sleep may still come, and is then dropped. */
    *probe = (lmx_probe){.asking = probe->asking, .stale = probe->asking, .due = INTERVAL};
}

static void take_answer(lmx_probe *probe, uint64_t serial)
{
    probe->sum += serial;
    probe->next += serial != 0;
    probe->hurry = serial != 0;
    probe->last_sum = serial ? probe->last_sum : 0;
}

/* Serials only grow, so the sum is the same only if every one is. */
static bool end_round(lmx_probe *probe, lmx_nanoseconds waited)
{
    if (probe->sum != probe->last_sum)
        probe->unchanged_since = waited;
    probe->last_sum = probe->sum;
    probe->sum = 0;
    probe->next = 0;
    probe->hurry = false;
    return waited - probe->unchanged_since >= GRACE;
}

bool lmx_probe_is_hopeless(lmx_probe *probe, lmx_lock *lock, lmx_nanoseconds waited)
{
    const lmx_comm *comm = lmx_lock_comm(lock);
    if (probe->asking || (!probe->hurry && waited < probe->due))
        return false;
    probe->due = waited + INTERVAL;
    if (probe->next == comm->size)
        return end_round(probe, waited);
    probe->asking = probe->next != comm->rank && !lmx_is_dead(&comm->deaths, probe->next);
    if (probe->asking)
        send(lock, probe->next, ARE_YOU_BLOCKED, 0);
    else
        take_answer(probe, probe->next == comm->rank ? lmx_blocked_serial(lock) : 1);
    return false;
}

void lmx_probe_receive(lmx_probe *probe, lmx_lock *lock, const lmx_packet *packet)
{
    if (packet->message.type == ARE_YOU_BLOCKED) {
        send(lock, packet->message.from, ANSWER, lmx_blocked_serial(lock));
        return;
    }
    if (probe->asking && !probe->stale)
        take_answer(probe, *(const uint64_t *)packet->message.body);
    probe->asking = probe->stale = false;
}
