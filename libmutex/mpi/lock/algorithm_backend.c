#include "mpi/lock/algorithm_backend.h"

#include "layout/quorums.h"
#include "mpi/engine/engine.h"
#include "mpi/transport/job.h"

#define TICK (10 * LMX_MILLISECOND)

static void send_to_survivors(lmx_algorithm_backend *self, int to, lmx_packet packet)
{
    const lmx_process *process = &self->node.self;
    uint64_t first_id = packet.id;
    if (to != LMX_EVERYONE_ELSE)
        lmx_port_send(self->backend.port, self->ranks[to], &packet);
    for (int member = 0; to == LMX_EVERYONE_ELSE && member < process->size; member++) {
        packet.id = lmx_broadcast_id(first_id, process->rank, member);
        if (member != process->rank)
            lmx_port_send(self->backend.port, self->ranks[member], &packet);
    }
}

static void transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id)
{
    lmx_algorithm_backend *self = node->driver;
    lmx_packet packet = {*message, .id = id, .pauses = self->idling.pauses,
                         .piggyback = self->backend.piggyback,
                         .piggyback_bytes = self->backend.piggyback_bytes};
    packet.flags = self->by_collective ? LMX_BY_COLLECTIVE : 0;
    if (self->ranks)
        send_to_survivors(self, to, packet);
    else
        lmx_port_send(self->backend.port, to, &packet);
    self->backend.sent += to == LMX_EVERYONE_ELSE ? node->self.size - 1 : 1;
}

static void set_timers(lmx_algorithm_backend *self)
{
    const lmx_node *node = &self->node;
    bool pauses = node->timer_was_set && node->timer == LMX_TIMER_IDLE;
    if (node->timer_was_set && !pauses) {
        self->idling.rests_here = false;
        lmx_port_set_timer(self->backend.port,
                           node->timer ? lmx_now() + node->timer_ticks * TICK : LMX_NEVER);
    }
    lmx_idling_update(&self->idling, self->backend.port, &node->self, pauses);
}

static void step(lmx_algorithm_backend *self, const lmx_input *input);

/* To the front end, the rank has been inside all along. */
static void take_seat_again(lmx_algorithm_backend *self)
{
    self->unseated -= self->node.granted;
    self->backend.phase = LMX_INSIDE;
    self->backend.held += self->unseated;
    int units = self->unseated < self->largest_request ? self->unseated : self->largest_request;
    if (units && self->node.self.phase != LMX_WAITING)
        step(self, &(lmx_input){LMX_EVENT_REQUEST, {units}});
}

static void step(lmx_algorithm_backend *self, const lmx_input *input)
{
    lmx_node *node = &self->node;
    if (self->step)
        self->step(self, input);
    else
        lmx_node_step(node, input);
    self->backend.phase = node->self.phase;
    self->backend.held = node->self.held;
    self->backend.result = (lmx_group){(int)node->result.count, node->result.at};
    if (node->algorithm->timer)
        set_timers(self);
    if (self->unseated)
        take_seat_again(self);
}

static void start(lmx_backend *backend, void *state)
{
    lmx_algorithm_backend *self = (lmx_algorithm_backend *)backend;
    int first = self->node.self.first;
    self->node.state = state;
    lmx_idling_start(&self->idling, backend->port, self->ranks ? self->ranks[first] : first);
    step(self, &(lmx_input){.kind = LMX_EVENT_INIT});
}

static void request(lmx_backend *backend, lmx_request wanted)
{
    step((lmx_algorithm_backend *)backend, &(lmx_input){LMX_EVENT_REQUEST, wanted});
}

static void cancel(lmx_backend *backend)
{
    lmx_algorithm_backend *self = (lmx_algorithm_backend *)backend;
    if (self->node.algorithm->cancel)
        step(self, &(lmx_input){.kind = LMX_EVENT_CANCEL});
}

static void release(lmx_backend *backend, int units, lmx_group items)
{
    lmx_algorithm_backend *self = (lmx_algorithm_backend *)backend;
    self->idling.pauses = 0;
    step(self, &(lmx_input){LMX_EVENT_EXIT, {units}, items});
}

static void message(lmx_backend *backend, const lmx_packet *packet)
{
    lmx_algorithm_backend *self = (lmx_algorithm_backend *)backend;
    if (packet->flags & LMX_ABOUT_RESTING) {
        lmx_idling_receive(&self->idling, backend->port, packet);
        lmx_idling_update(&self->idling, backend->port, &self->node.self, false);
        return;
    }
    self->idling.pauses = packet->pauses;
    backend->received++;
    lmx_input input = {LMX_EVENT_RECEIVE, .message = packet->message, .id = packet->id};
    if (self->members)
        input.message.from = self->members[input.message.from];
    step(self, &input);
}

static void timer(lmx_backend *backend)
{
    lmx_algorithm_backend *self = (lmx_algorithm_backend *)backend;
    self->idling.pauses += self->node.timer == LMX_TIMER_IDLE;
    step(self, &(lmx_input){.kind = LMX_EVENT_TIMER});
}

static void destroy(lmx_backend *backend)
{
    lmx_algorithm_backend *self = (lmx_algorithm_backend *)backend;
    lmx_node_close(&self->node);
    free(self->ranks);
    free(self->members);
    free(self);
}

static const lmx_backend_table table = {start, request, cancel, release, message, timer, destroy};

static void abort_on_fault(const lmx_node *node, const char *what)
{
    lmx_warn("the algorithm %s broke the rules: %s", node->algorithm->name, what);
    lmx_abort_job(lmx_engine.comms->duplicate);
}

void lmx_abort_on_faults(void)
{
    lmx_on_fault = abort_on_fault;
}

static void open_node(lmx_algorithm_backend *self, const lmx_spec *spec, lmx_position position)
{
    lmx_narrator *narrator = self->node.narrator;
    lmx_node_open(&self->node, spec, position);
    self->node.clock = &lmx_engine.clock;
    self->node.transmit = transmit;
    self->node.driver = self;
    self->node.narrator = narrator;
}

lmx_backend *lmx_algorithm_backend_new(lmx_port *port, const lmx_spec *spec, lmx_position position)
{
    lmx_algorithm_backend *self = lmx_allocate(1, sizeof *self);
    lmx_abort_on_faults();
    open_node(self, spec, position);
    self->largest_request = lmx_spec_largest_request(spec);
    self->by_collective = spec->broadcast == LMX_BROADCAST_COLLECTIVE;
    self->backend = (lmx_backend){&table, port, self->node.state_size,
                                  spec->algorithm->traits & LMX_MANY_HOLDERS,
                                  .is_hub = position.links.count > 1};
    self->backend.refuses = self->backend.decides = spec->algorithm->traits & LMX_MAY_REFUSE;
    return &self->backend;
}

/* Returns how many there are. */
static int number_survivors(lmx_algorithm_backend *self, const lmx_recovery *survivors)
{
    int count = 0;
    if (!self->ranks) {
        self->ranks = lmx_allocate((size_t)survivors->size, sizeof(int));
        self->members = lmx_allocate((size_t)survivors->size, sizeof(int));
    }
    for (int rank = 0; rank < survivors->size; rank++) {
        self->members[rank] = survivors->peers[rank].left_out ? LMX_NOBODY : count;
        if (!survivors->peers[rank].left_out)
            self->ranks[count++] = rank;
    }
    return count;
}

void lmx_algorithm_backend_restart(lmx_algorithm_backend *self, const lmx_spec *spec,
                                   const lmx_recovery *survivors, void **state)
{
    lmx_error unfit;
    int first = self->ranks ? self->ranks[self->node.self.first] : self->node.self.first;
    int count = number_survivors(self, survivors), kind = lmx_spec_kind(spec);
    if (spec->algorithm->shape == LMX_QUORUMS && !lmx_quorums_fit(kind, count, &unfit))
        kind = LMX_CYCLIC;
    lmx_position position =
        lmx_position_of(self->members[survivors->self], count, spec->algorithm->shape, kind, NULL);
    if (self->members[first] != LMX_NOBODY)
        position.first = self->members[first];
    lmx_node_close(&self->node);
    open_node(self, spec, position);
    free((void *)position.links.ranks);
    free(*state);
    *state = lmx_allocate(1, self->node.state_size);
    self->unseated = self->backend.held;
    self->backend.is_hub = position.links.count > 1;
    start(&self->backend, *state);
}

lmx_algorithm_backend *lmx_as_algorithm_backend(lmx_backend *backend)
{
    return backend->table == &table ? (lmx_algorithm_backend *)backend : NULL;
}
