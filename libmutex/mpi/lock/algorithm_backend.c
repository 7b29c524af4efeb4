#include "mpi/lock/algorithm_backend.h"

#include "mpi/engine/engine.h"
#include "mpi/transport/job.h"

/* A token that nobody uses goes on at once for a few laps, and then rests a little longer at each
 * stop. The longest rest grows with the number of resting tokens, to bound the work of them all. */
enum { BRISK_LAPS = 2 };
#define PAUSE_GROWTH (10 * LMX_MICROSECOND)
#define LONGEST_PAUSE (4 * LMX_MILLISECOND)
#define TICK (10 * LMX_MILLISECOND)

static void transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id)
{
    lmx_algorithm_backend *self = node->driver;
    lmx_packet packet = {*message, .id = id ? id : self->relayed_id, .pauses = self->pauses,
                         .piggyback = self->backend.piggyback,
                         .piggyback_bytes = self->backend.piggyback_bytes};
    packet.flags =
        (packet.id != id ? LMX_RELAYED : 0) | (self->by_collective ? LMX_BY_COLLECTIVE : 0);
    lmx_port_send(self->backend.port, to, &packet);
    self->backend.sent += to == LMX_EVERYONE_ELSE ? node->self.size - 1 : 1;
}

static lmx_nanoseconds timer_length(const lmx_algorithm_backend *self)
{
    if (self->node.timer == LMX_TIMER_TIMEOUT)
        return self->node.timer_ticks * TICK;
    lmx_nanoseconds pause =
        ((int64_t)self->pauses - (int64_t)BRISK_LAPS * self->node.self.size) * PAUSE_GROWTH;
    lmx_nanoseconds longest = LONGEST_PAUSE * (1 + (int64_t)lmx_engine_timer_count());
    return pause < 0 ? 0 : pause < longest ? pause : longest;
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
    if (node->timer_was_set)
        lmx_port_set_timer(self->backend.port,
                           node->timer ? lmx_now() + timer_length(self) : LMX_NEVER);
}

static void start(lmx_backend *backend, void *state)
{
    lmx_algorithm_backend *self = (lmx_algorithm_backend *)backend;
    self->node.state = state;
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
    self->pauses = 0;
    step(self, &(lmx_input){LMX_EVENT_EXIT, {units}, items});
}

static void message(lmx_backend *backend, const lmx_packet *packet)
{
    lmx_algorithm_backend *self = (lmx_algorithm_backend *)backend;
    self->pauses = packet->pauses;
    backend->received++;
    step(self, &(lmx_input){LMX_EVENT_RECEIVE, .message = packet->message, .id = packet->id,
                            .relayed = packet->flags & LMX_RELAYED});
}

static void timer(lmx_backend *backend)
{
    lmx_algorithm_backend *self = (lmx_algorithm_backend *)backend;
    self->pauses += self->node.timer == LMX_TIMER_IDLE && self->pauses < UINT32_MAX;
    step(self, &(lmx_input){.kind = LMX_EVENT_TIMER});
}

static void destroy(lmx_backend *backend)
{
    lmx_node_close(&((lmx_algorithm_backend *)backend)->node);
    free(backend);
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

lmx_backend *lmx_algorithm_backend_new(lmx_port *port, const lmx_spec *spec, lmx_position position)
{
    lmx_algorithm_backend *self = lmx_allocate(1, sizeof *self);
    lmx_abort_on_faults();
    lmx_node_open(&self->node, spec, position);
    self->node.clock = &lmx_engine.clock;
    self->node.transmit = transmit;
    self->node.driver = self;
    self->by_collective = spec->broadcast == LMX_BROADCAST_COLLECTIVE;
    self->backend = (lmx_backend){&table, port, self->node.state_size,
                                  spec->algorithm->traits & LMX_MANY_HOLDERS,
                                  .is_hub = position.links.count > 1};
    self->backend.refuses = self->backend.decides = spec->algorithm->traits & LMX_MAY_REFUSE;
    return &self->backend;
}

lmx_algorithm_backend *lmx_as_algorithm_backend(lmx_backend *backend)
{
    return backend->table == &table ? (lmx_algorithm_backend *)backend : NULL;
}
