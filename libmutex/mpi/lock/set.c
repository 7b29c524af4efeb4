#include "mpi/lock/set.h"

#include "mpi/backend/lock_trace.h"
#include "mpi/backend/ways.h"
#include "mpi/engine/helper.h"
#include "mpi/lock/buffer.h"
#include "mpi/lock/fast.h"
#include "mpi/lock/reporting.h"
#include "mpi/lock/roll_call.h"
#include "mpi/lock/sleepers.h"
#include "mpi/lock/update.h"

#include <assert.h>

void lmx_lock_start(lmx_lock *lock)
{
    if (lock->has_started)
        return;
    lock->has_started = true;
    if (!LMX_WITH(start, LMX_BACKEND(lock)))
        return;
    LMX_DO(start, LMX_BACKEND(lock), &lock->base);
    lmx_lock_note_status(lock);
}

static void receive(lmx_port *port, const lmx_packet *packet)
{
    lmx_lock *lock = (lmx_lock *)port;
    lmx_gate_shut(lock->handle);
    /* A faster rank may have left the creating call, and sent, before this one has. */
    lmx_lock_start(lock);
    if (packet->part != LMX_FOR_ALGORITHM && packet->message.clock > lmx_engine.clock)
        lmx_engine.clock = packet->message.clock;
    if (packet->part == LMX_FOR_CONDITIONS) {
        lmx_sleepers_receive(lock, packet);
    } else if (packet->part == LMX_FOR_ROLL_CALL) {
        lmx_roll_call_receive(lock, packet);
    } else {
        LMX_DO(receive, LMX_BACKEND(lock), &lock->base, packet);
        lmx_lock_update(lock);
    }
}

static void on_timer(lmx_port *port)
{
    lmx_lock *lock = (lmx_lock *)port;
    lmx_gate_shut(lock->handle);
    LMX_DO(timer, LMX_BACKEND(lock), &lock->base);
    lmx_lock_update(lock);
}

static void on_death(lmx_port *port)
{
    lmx_lock *lock = (lmx_lock *)port;
    if (!lock->has_started)
        return;
    LMX_TELL(hear_of_deaths, LMX_BACKEND(lock), &lock->base);
    if (!port->stopped)
        lmx_lock_update(lock);
}

lmx_lock_set *lmx_lock_set_new(const lmx_lock_set *model, lmx_comm *comm)
{
    lmx_lock_set *set = calloc(1, sizeof *set + (size_t)model->base.count * sizeof(lmx_lock));
    if (!set)
        return NULL;
    *set = *model;
    set->base.ports = (lmx_port_owner){comm, receive, on_timer, on_death};
    return set;
}

void lmx_lock_set_open(lmx_lock_set *set, const lmx_handle_kind *kind)
{
    for (; set->open_locks < set->base.count; set->open_locks++) {
        lmx_lock *lock = &set->locks[set->open_locks];
        lmx_port_open(&lock->base.port, &set->base.ports);
        lock->base.place = set->open_locks;
        lock->handle = lmx_handle_new(lock, kind);
    }
    set->counts_cycles = set->base.offers & LMX_HAS_FAST_PATH && !lmx_trace_journal();
    if (set->counts_cycles)
        lmx_start_counting_cycles();
}

void lmx_lock_set_free(lmx_lock_set *set)
{
    assert(!set->open_locks);
    if (set->has_helper)
        lmx_helper_release();
    lmx_stack_close(&set->base);
    free(set->base.traces);
    free(set);
}

void lmx_lock_close(lmx_lock *lock)
{
    lmx_lock_set *set = lmx_lock_set_of(lock);
    assert(!lock->queue && !lock->users);
    lmx_handle_free(lock->handle);
    lmx_reporting_close(lock);
    lmx_buffer_close(lmx_buffer_of(lock));
    lmx_sleepers_free(lmx_sleepers_of(lock));
    free(lock->extras);
    lmx_lock_trace_close(&lock->base);
    lmx_port_close(&lock->base.port); /* first, since the rest may let go of the engine's mutex */
    lmx_stack_close_lock(&lock->base);
    if (--set->open_locks == 0)
        lmx_lock_set_free(set);
}

lmx_lock *lmx_next_lock(const lmx_lock *lock)
{
    size_t number = lock ? lock->base.port.number + 1U : 0;
    for (const lmx_comm *comm = lock ? lmx_lock_comm(lock) : lmx_engine.comms; comm;
         comm = comm->next, number = 0) {
        for (; number < comm->ports.count; number++) {
            lmx_port *port = comm->ports.at[number];
            if (port && port->owner->receive == receive) {
                lmx_gate_shut(((lmx_lock *)port)->handle);
                return (lmx_lock *)port;
            }
        }
    }
    return NULL;
}
