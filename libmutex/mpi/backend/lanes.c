/* The back end that runs a message algorithm for ranges.
 *
 * To the algorithm, a process holds or wants one range at a time. So each lane of each rank is a
 * process: lane k of rank r is number k * ranks + r. The first lanes are the homes. Messages
 * between the lanes of one rank do not go through MPI.
 */
#include "mpi/backend/algorithm.h"
#include "mpi/backend/backend.h"
#include "mpi/backend/lock_trace.h"
#include "mpi/engine/engine.h"

#include <assert.h>

/* A lane has this from its first use. */
typedef struct {
    lmx_node node;
    lmx_backend *backend;
    lmx_instance *lock;
    bool is_awaited; /* since its latest request, a rank has said YES */
} process;

/* Beside the algorithm's messages. The body of the first is the requests that a thread holds. */
enum { DO_YOU_WAIT_FOR, YES };

/* It is followed by its body. */
typedef struct {
    int lane;
    lmx_message message;
} letter;

typedef struct {
    lmx_backend backend;
    int last_lane;               /* no later one has a process */
    LMX_ARRAY(uint64_t) letters; /* between the lanes of this rank, the oldest first */
} lanes;

static size_t words_for(size_t bytes)
{
    return lmx_round_up(bytes, sizeof(uint64_t)) / sizeof(uint64_t);
}

static lmx_instance *sibling(lmx_instance *lock, int lane)
{
    return (lmx_instance *)((char *)lock +
                            (ptrdiff_t)lmx_set_of(lock)->instance_size * (lane - lock->place));
}

static void send_one(process *p, int to, const lmx_message *message, uint64_t id)
{
    const lmx_comm *comm = lmx_comm_of(p->lock);
    lanes *self = (lanes *)p->backend;
    int lane = to / comm->size, rank = to % comm->size;
    if (rank != comm->rank) {
        lmx_port_send(&sibling(p->lock, lane)->port, rank,
                      &(lmx_packet){*message, .id = id, .route = (uint64_t)p->lock->place});
        p->lock->sent++;
        return;
    }
    size_t at = self->letters.count;
    self->letters.count += words_for(sizeof(letter)) + words_for(message->bytes);
    LMX_RESERVE(self->letters, self->letters.count);
    memcpy(self->letters.at + at, &(letter){lane, *message}, sizeof(letter));
    if (message->bytes)
        memcpy(self->letters.at + at + words_for(sizeof(letter)), message->body, message->bytes);
}

/* A broadcast is for the homes, since the other processes may not be there. */
static void transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id)
{
    if (to != LMX_EVERYONE_ELSE)
        send_one((process *)node, to, message, id);
    for (int home = 0; to == LMX_EVERYONE_ELSE && home < node->self.homes; home++)
        if (home != node->self.rank)
            send_one((process *)node, home, message, lmx_broadcast_id(id, node->self.rank, home));
}

/* In a trace, what one lane sends to another is a step of the rank, and no message. */
static void narrate_as_one_rank(const process *p, lmx_log *step)
{
    size_t kept = 0;
    for (size_t i = 0; i < step->events.count; i++) {
        lmx_event event = step->events.at[i];
        event.thread = event.kind == LMX_EVENT_REQUEST ? p->lock->place : 0;
        if (event.kind == LMX_EVENT_RECEIVE && event.peer == event.rank)
            event = (lmx_event){LMX_EVENT_NOTE,
                                event.rank,
                                LMX_NOBODY,
                                .lock = event.lock,
                                .clock = event.clock,
                                .time = event.time,
                                .text = event.text ? event.text : "answers itself"};
        lmx_traced_changes += lmx_units_taken(&event) != 0;
        if (event.kind != LMX_EVENT_SEND || event.peer != event.rank)
            step->events.at[kept++] = event;
    }
    step->events.count = kept;
}

static void step(process *p, const lmx_input *input)
{
    lmx_journal *journal = lmx_trace_of(p->lock) ? lmx_trace_journal() : NULL;
    p->node.narrator = journal && (input->kind != LMX_EVENT_INIT || !p->lock->place)
                           ? &lmx_trace_of(p->lock)->narrator
                           : NULL;
    lmx_node_step(&p->node, input);
    if (!journal)
        return;
    narrate_as_one_rank(p, journal->log);
    lmx_lock_trace_flush(p->lock);
}

static process *process_of(lmx_backend *self, lmx_instance *lock)
{
    process **place = lmx_state_of(self, lock);
    if (*place)
        return *place;
    const lmx_comm *comm = lmx_comm_of(lock);
    const lmx_set *set = lmx_set_of(lock);
    process *p = *place = lmx_allocate(1, sizeof *p);
    lmx_node_open(&p->node, &set->spec,
                  (lmx_position){lock->place * comm->size + comm->rank, set->count * comm->size,
                                 .homes = comm->size});
    p->node.state = lmx_allocate(1, p->node.state_size);
    p->node.clock = &lmx_engine.clock;
    p->node.transmit = transmit;
    if (lock->place > ((lanes *)self)->last_lane)
        ((lanes *)self)->last_lane = lock->place;
    p->backend = self;
    p->lock = lock;
    step(p, &(lmx_input){.kind = LMX_EVENT_INIT});
    return p;
}

/* A step, and all that follow from it within this rank. */
static void run(lmx_backend *backend, lmx_instance *lock, const lmx_input *input)
{
    lanes *self = (lanes *)backend;
    step(process_of(backend, lock), input);
    for (size_t next = 0; next < self->letters.count;) {
        letter l;
        memcpy(&l, self->letters.at + next, sizeof l);
        next += words_for(sizeof l);
        uint64_t
            body[words_for(l.message.bytes) + 1]; /* a copy, since the step may move the letters */
        l.message.body = memcpy(body, self->letters.at + next, l.message.bytes);
        next += words_for(l.message.bytes);
        step(process_of(backend, sibling(lock, l.lane)),
             &(lmx_input){LMX_EVENT_RECEIVE, .message = l.message});
    }
    self->letters.count = 0;
}

static void look(lmx_backend *self, lmx_instance *lock, lmx_status *status)
{
    const process *p = *(process **)lmx_state_of(self, lock);
    *status = p ? (lmx_status){p->node.self.phase, p->node.self.held, lmx_request_of(&p->node.self)}
                : (lmx_status){LMX_IDLE};
}

static void request(lmx_backend *self, lmx_instance *lock, lmx_request wanted)
{
    process_of(self, lock)->is_awaited = false;
    run(self, lock, &(lmx_input){LMX_EVENT_REQUEST, wanted});
}

static void cancel(lmx_backend *self, lmx_instance *lock)
{
    run(self, lock, &(lmx_input){.kind = LMX_EVENT_CANCEL});
}

static void take(lmx_backend *self, lmx_instance *lock, lmx_grant *grant) {}

static void release(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant)
{
    run(self, lock, &(lmx_input){LMX_EVENT_EXIT, {1}});
}

static bool waits_for(lmx_backend *self, lmx_instance *lock, const lmx_request *held, size_t count)
{
    for (int lane = 0; lane <= ((lanes *)self)->last_lane; lane++) {
        lmx_status status;
        look(self, sibling(lock, lane), &status);
        for (size_t i = 0; status.phase == LMX_WAITING && i < count; i++)
            if (lmx_conflict(LMX_RANGES, status.asked, held[i]))
                return true;
    }
    return false;
}

static void send_aside(lmx_instance *lock, int to, lmx_message message)
{
    lmx_port_send(&lock->port, to, &(lmx_packet){message, LMX_FOR_TRYING});
}

static bool is_awaited(lmx_backend *self, lmx_instance *lock, const lmx_request *held, size_t count)
{
    if (process_of(self, lock)->is_awaited || waits_for(self, lock, held, count))
        return true;
    send_aside(lock, LMX_EVERYONE_ELSE,
               (lmx_message){.type = DO_YOU_WAIT_FOR, .bytes = count * sizeof *held, held});
    return false;
}

static void receive_aside(lmx_backend *self, lmx_instance *lock, const lmx_message *message)
{
    if (message->type == YES)
        process_of(self, lock)->is_awaited = true;
    else if (waits_for(self, lock, message->body, message->bytes / sizeof(lmx_request)))
        send_aside(lock, message->from, (lmx_message){.type = YES});
}

static void receive(lmx_backend *self, lmx_instance *lock, const lmx_packet *packet)
{
    if (packet->part == LMX_FOR_TRYING) {
        receive_aside(self, lock, &packet->message);
        return;
    }
    lmx_input input = {LMX_EVENT_RECEIVE, .message = packet->message, .id = packet->id};
    input.message.from += (int)packet->route * lmx_comm_of(lock)->size;
    sibling(lock, 0)->received++;
    run(self, lock, &input);
}

/* The grant may have come in a step of another lane. */
static lmx_sight watch(lmx_backend *self, lmx_instance *lock)
{
    return process_of(self, lock)->node.self.phase == LMX_WAITING ? LMX_KEEP_POLLING : LMX_LOOK_NOW;
}

static void declare(lmx_backend *self, lmx_instance *lock)
{
    lmx_lock_trace *trace = lmx_trace_of(lock);
    int ranks = lmx_comm_of(lock)->size, count = lmx_set_of(lock)->count * ranks;
    int *members = lmx_resize((void *)trace->narrator.members, (size_t)count, sizeof *members);
    for (int member = 0; member < count; member++)
        members[member] = trace->world_ranks[member % ranks];
    trace->narrator.members = members;
    lmx_lock_trace_declare_types(lock);
}

static lmx_backend *open_lanes(lmx_plan *plan)
{
    lanes *self = lmx_allocate(1, sizeof *self);
    assert(plan->set->has_lanes);
    lmx_abort_on_faults();
    self->backend.state_size = sizeof(process *);
    return &self->backend;
}

static void close_lane(lmx_backend *self, lmx_instance *lock)
{
    process *p = *(process **)lmx_state_of(self, lock);
    if (!p)
        return;
    lmx_node_close(&p->node);
    free(p->node.state);
    free(p);
}

static void free_lanes(lmx_backend *self)
{
    free(((lanes *)self)->letters.at);
}

static const char *unfit(const lmx_spec *spec)
{
    const lmx_algorithm *algorithm = spec->algorithm;
    return algorithm->cancel && algorithm->traits & LMX_MAY_REFUSE && !algorithm->timer &&
                   algorithm->shape == LMX_NO_LINKS
               ? NULL
               : "an algorithm for ranges needs .cancel and LMX_MAY_REFUSE, and can have no timer "
                 "or links";
}

const lmx_component lmx_lanes_component = {
    .name = "lanes",
    .needs = LMX_NEEDS_ANSWERS,
    .offers = LMX_CANCELS | LMX_TRIES | LMX_NEEDS_WATCHING,
    .unfit = unfit,
    .open = open_lanes,
    .close = close_lane,
    .free = free_lanes,
    .look = look,
    .request = request,
    .cancel = cancel,
    .take = take,
    .release = release,
    .receive = receive,
    .watch = watch,
    .is_awaited = is_awaited,
    .declare = declare,
};
