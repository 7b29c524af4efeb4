/* The front end's dealings with its back end and its riders. */
#include "mpi/lock/lock.h"

#include "mpi/lock/observer.h"

static bool may_ask(const lmx_lock *lock, lmx_request request)
{
    return !lock->holding ||
           (lock->backend->many_holders &&
            !lmx_conflict(lock->spec.algorithm->family, lock->queue.at[0].request, request));
}

void lmx_lock_give_back(lmx_lock *lock, int units, lmx_group items)
{
    lock->backend->table->release(lock->backend, units, items);
    LMX_EACH_RIDER (rider, lock, released)
        rider->table->released(rider);
}

void lmx_lock_update(lmx_lock *lock)
{
    lmx_backend *backend = lock->backend;
    LMX_EACH_RIDER (rider, lock, pauses)
        if (rider->table->pauses(rider)) {
            lock->ready = false;
            return;
        }
    const lmx_request *wanted =
        lock->queue.count > (size_t)lock->holding ? &lock->queue.at[lock->holding].request : NULL;
    if (backend->phase == LMX_WAITING && backend->table->poll)
        backend->table->poll(backend, false);
    bool in_vain = !wanted || !lmx_same_request(*wanted, lock->asked);
    if (in_vain && backend->phase == LMX_WAITING)
        backend->table->cancel(backend);
    if (in_vain && lmx_lock_unclaimed(lock))
        lmx_lock_give_back(lock, lmx_lock_unclaimed(lock),
                           lmx_lock_has_items(lock) ? backend->result : (lmx_group){0});
    /* A request that is only a try is made once, by lmx_lock_try. */
    if (wanted && !wanted->trying && backend->phase != LMX_WAITING && !lmx_lock_unclaimed(lock) &&
        may_ask(lock, *wanted))
        backend->table->request(backend, lock->asked = *wanted);
    lock->ready = lmx_lock_unclaimed(lock);
    if (lock->attempts.watchers && backend->held)
        lmx_attempt_answer(&lock->attempts, &lock->port);
    if (lock->ready && backend->overheard)
        LMX_EACH_RIDER (rider, lock, overhear)
            rider->table->overhear(rider, backend->overheard);
    LMX_EACH_RIDER (rider, lock, prepare)
        lock->ready = lock->ready && rider->table->prepare(rider);
}

void lmx_lock_start(lmx_lock *lock)
{
    if (lock->started)
        return;
    lock->started = true;
    lock->backend->table->start(lock->backend, lock->state);
    LMX_EACH_RIDER (rider, lock, start)
        rider->table->start(rider);
}

static void receive(lmx_port *port, const lmx_packet *packet)
{
    lmx_lock *lock = (lmx_lock *)port;
    /* A faster rank may have left the creating call, and sent, before this one has. */
    lmx_lock_start(lock);
    LMX_EACH_RIDER (rider, lock, admits)
        if (!rider->table->admits(rider, packet))
            return;
    if (packet->piggyback)
        LMX_EACH_RIDER (rider, lock, overhear)
            rider->table->overhear(rider, packet->piggyback);
    if (packet->part == LMX_ATTEMPT_PART) {
        lmx_attempt_receive(&lock->attempts, port, packet);
    } else if (packet->part == LMX_OBSERVER_PART) {
        LMX_TELL_OBSERVERS(receive, (lock, packet));
    } else if (packet->part) {
        lmx_engine.clock =
            packet->message.clock > lmx_engine.clock ? packet->message.clock : lmx_engine.clock;
        lock->riders[packet->part - 1]->table->receive(lock->riders[packet->part - 1], packet);
    } else {
        lock->backend->table->message(lock->backend, packet);
    }
    lmx_lock_update(lock);
}

static void on_timer(lmx_port *port)
{
    lmx_lock *lock = (lmx_lock *)port;
    lock->backend->table->timer(lock->backend);
    lmx_lock_update(lock);
}

void lmx_lock_open(lmx_lock *lock, lmx_comm *comm)
{
    lock->port = (lmx_port){receive, on_timer};
    lock->state = lmx_allocate(1, lock->backend->state_size);
    lock->creator = lmx_this_thread.id;
    lock->restart.buddy = LMX_NOBODY;
    lmx_port_open(&lock->port, comm);
}

void lmx_lock_close(lmx_lock *lock)
{
    LMX_EACH_RIDER (rider, lock, free)
        rider->table->free(rider);
    lock->backend->table->free(lock->backend);
    lmx_port_close(&lock->port);
    free(lock->state);
    free(lock->queue.at);
    free(lock->attempts.watched);
}

void lmx_lock_add_rider(lmx_lock *lock, lmx_rider *rider)
{
    rider->lock = lock;
    lock->riders[rider->table->number - 1] = rider;
    lock->has_riders = true;
}

lmx_lock *lmx_next_lock(const lmx_lock *lock)
{
    size_t number = lock ? lock->port.number + 1 : 0;
    for (const lmx_comm *comm = lock ? lock->port.comm : lmx_engine.comms; comm;
         comm = comm->next, number = 0)
        for (; number < comm->ports.count; number++)
            if (comm->ports.at[number] && comm->ports.at[number]->receive == receive)
                return (lmx_lock *)comm->ports.at[number];
    return NULL;
}
