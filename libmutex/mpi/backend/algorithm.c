/* The back end that runs a message algorithm, among the ranks or the members of a team.
 *
 * The locks of a set share one lmx_node. Before each step it is given the lock's own part, and
 * afterwards that is saved again.
 */
#include "mpi/backend/algorithm.h"

#include "layout/quorums.h"
#include "mpi/backend/announcement.h"
#include "mpi/backend/backend.h"
#include "mpi/backend/idling.h"
#include "mpi/backend/lock_trace.h"
#include "mpi/engine/comm.h"
#include "mpi/engine/engine.h"
#include "mpi/transport/job.h"

#include <assert.h>
#include <libmutex.h>

#define TICK (10 * LMX_MILLISECOND)

/* For each lock. An lmx_idling follows if the algorithm has a timer, and then its own state, or
 * a pointer to that. */
typedef struct {
    int32_t units, group, held;
    uint8_t phase, mode, trying, timer;
} saved;

typedef struct {
    lmx_backend backend;
    lmx_node node;
    int usual_first;    /* by the layout */
    lmx_instance *lock; /* of the step under way */

    bool keeps_state_apart; /* since its size differs between the locks, or may change */

    /* After a restart. The set then has one lock. */
    lmx_team survivors;
    int unseated; /* units that this rank holds, and that the algorithm has yet to grant again */
    lmx_request seat;   /* the mode and the group of those */
    lmx_ids seat_items; /* in a pool */
    lmx_ids result;     /* of the latest grant before the restart */
} algorithm;

static size_t idling_size(const algorithm *self)
{
    return self->node.algorithm->timer ? lmx_round_up(sizeof(lmx_idling), sizeof(uint64_t)) : 0;
}

static lmx_idling *idling_of(algorithm *self, const lmx_instance *lock)
{
    return self->node.algorithm->timer
               ? (lmx_idling *)((saved *)lmx_state_of(&self->backend, lock) + 1)
               : NULL;
}

static void *place_of_state(algorithm *self, const lmx_instance *lock)
{
    return (char *)lmx_state_of(&self->backend, lock) + sizeof(saved) + idling_size(self);
}

static size_t state_size_with(algorithm *self, int first)
{
    self->node.self.first = first;
    return self->node.algorithm->state_size(&self->node.self);
}

static bool is_among_nodes(const algorithm *self)
{
    return self->backend.team && self->backend.team->are_nodes;
}

static int first_member(const algorithm *self, const lmx_instance *lock)
{
    int rank = self->survivors.size ? LMX_UNSET : lmx_first_rank(lock);
    return rank == LMX_UNSET ? self->usual_first : lmx_member_at(&self->backend, rank);
}

/* ---- Sending ---- */

/* A node's steps are not narrated, since any of its ranks may take them. Its messages are shown. */
static uint64_t trace_send(algorithm *self, int member, int type)
{
    lmx_event *event = lmx_trace_event(self->lock, LMX_EVENT_SEND);
    if (!event)
        return 0;
    const lmx_lock_trace *trace = lmx_trace_of(self->lock);
    event->peer = trace->world_ranks[lmx_rank_of_member(&self->backend, member)];
    event->type = self->node.algorithm->messages[type].name;
    return event->id = ++trace->narrator.journal->last_id;
}

static void send_to_team(algorithm *self, int to, lmx_packet *packet)
{
    const lmx_team *team = self->backend.team;
    bool everyone = to == LMX_EVERYONE_ELSE;
    uint64_t first_id = packet->id;
    for (int member = everyone ? 0 : to; member < (everyone ? team->size : to + 1); member++) {
        if (member == team->own)
            continue;
        packet->id = team->are_nodes ? trace_send(self, member, packet->message.type)
                     : everyone      ? lmx_broadcast_id(first_id, team->own, member)
                                     : first_id;
        lmx_send_to_member(&self->backend, self->lock, member, packet);
    }
}

static void transmit(lmx_node *node, int to, const lmx_message *message, uint64_t id)
{
    algorithm *self = node->driver;
    lmx_instance *lock = self->lock;
    const lmx_idling *idling = idling_of(self, lock);
    lmx_packet packet = {*message, .id = id, .pauses = idling ? idling->pauses : 0};
    if (lmx_set_of(lock)->spec.broadcast == LMX_BROADCAST_COLLECTIVE)
        packet.flags = LMX_BY_COLLECTIVE;
    lmx_announce_in(lock, &packet);
    if (self->backend.team)
        send_to_team(self, to, &packet);
    else
        lmx_port_send(&lock->port, to, &packet);
    lock->sent += to == LMX_EVERYONE_ELSE ? node->self.size - 1 : 1;
}

/* ---- Steps ---- */

static void load(algorithm *self, lmx_instance *lock)
{
    saved *own = lmx_state_of(&self->backend, lock);
    lmx_process *process = &self->node.self;
    if (lmx_set_of(lock)->count > 1 || !self->lock)
        process->first = first_member(self, lock);
    self->lock = lock;
    self->node.state =
        self->keeps_state_apart ? *(void **)place_of_state(self, lock) : place_of_state(self, lock);
    self->node.timer = (lmx_timer)own->timer;
    process->phase = (lmx_phase)own->phase;
    process->units = own->units;
    process->mode = (lmx_mode)own->mode;
    process->group = own->group;
    process->trying = own->trying;
    process->held = own->held;
}

static void save(algorithm *self, lmx_instance *lock)
{
    const lmx_process *process = &self->node.self;
    *(saved *)lmx_state_of(&self->backend, lock) =
        (saved){process->units,           process->group,         process->held,
                (uint8_t)process->phase,  (uint8_t)process->mode, process->trying,
                (uint8_t)self->node.timer};
}

/* To the program, a restart is no new request or entry. So it is none in the trace either. */
static void narrate_as_recovery(const algorithm *self, lmx_log *step)
{
    size_t kept = 0;
    int size = self->node.self.size;
    for (size_t i = 0; i < step->events.count; i++) {
        lmx_event event = step->events.at[i];
        if (event.kind == LMX_EVENT_INIT || event.kind == LMX_EVENT_REQUEST) {
            lmx_text text = {0};
            if (event.kind == LMX_EVENT_INIT)
                lmx_text_printf(&text, "the algorithm starts again with %d process%s", size,
                                size > 1 ? "es" : "");
            else
                lmx_text_add(&text, "it is still inside, and asks first");
            if (event.text)
                lmx_text_printf(&text, "; %s", event.text);
            event.text = lmx_arena_string(&step->strings, text.at);
            event.kind = LMX_EVENT_RECOVER;
            event.partial = self->unseated;
            lmx_text_free(&text);
        }
        if (event.kind != LMX_EVENT_ENTER)
            step->events.at[kept++] = event;
    }
    step->events.count = kept;
}

static void step_node(lmx_node *node, const lmx_input *input)
{
    if (input->downgrades)
        lmx_node_downgrade(node);
    else
        lmx_node_step(node, input);
}

static void step_and_narrate(algorithm *self, lmx_instance *lock, const lmx_input *input)
{
    lmx_journal *journal = lmx_trace_journal();
    lmx_channel *channel = lmx_comm_of(lock)->channel;
    int held = self->node.self.held;
    /* A rank that is killed must not have sent what its trace does not show. */
    lmx_channel_cork(channel, lmx_set_of(lock)->spec.survive);
    self->node.narrator = journal ? &lmx_trace_of(lock)->narrator : NULL;
    step_node(&self->node, input);
    self->node.narrator = NULL;
    if (journal && (self->unseated || (self->survivors.size && input->kind == LMX_EVENT_INIT)))
        narrate_as_recovery(self, journal->log);
    else
        lmx_traced_changes += self->node.self.held != held;
    lmx_lock_trace_flush(lock);
    lmx_channel_cork(channel, false);
}

static void set_timers(algorithm *self, lmx_instance *lock)
{
    const lmx_node *node = &self->node;
    lmx_idling *idling = idling_of(self, lock);
    bool pauses = node->timer_was_set && node->timer == LMX_TIMER_IDLE;
    if (node->timer_was_set && !pauses) {
        idling->rests_here = false;
        lmx_port_set_timer(&lock->port,
                           node->timer ? lmx_now() + node->timer_ticks * TICK : LMX_NEVER);
    }
    lmx_idling_update(idling, &lock->port, &node->self, pauses);
}

static void step(algorithm *self, lmx_instance *lock, const lmx_input *input)
{
    load(self, lock);
    if (lmx_trace_of(lock) && !is_among_nodes(self))
        step_and_narrate(self, lock, input);
    else
        step_node(&self->node, input);
    save(self, lock);
    if (self->node.algorithm->timer)
        set_timers(self, lock);
    if (self->node.granted && !self->unseated)
        self->result.count = 0;
    self->unseated -= self->unseated ? self->node.granted : 0;
}

/* A holder asks the restarted algorithm for what it holds, in as many parts as that needs. */
static void take_seat_again(algorithm *self, lmx_instance *lock)
{
    int most = lmx_spec_largest_request(&lmx_set_of(lock)->spec);
    while (self->unseated && self->node.self.phase != LMX_WAITING) {
        lmx_input input = {LMX_EVENT_REQUEST, self->seat};
        input.request.units = self->unseated < most ? self->unseated : most;
        if (self->seat_items.count)
            input.items =
                (lmx_group){input.request.units, self->seat_items.at + self->node.self.held};
        step(self, lock, &input);
    }
}

/* ---- The operations ---- */

static void start(lmx_backend *backend, lmx_instance *lock)
{
    algorithm *self = (algorithm *)backend;
    if (self->keeps_state_apart)
        *(void **)place_of_state(self, lock) =
            lmx_allocate(1, state_size_with(self, first_member(self, lock)));
    if (idling_of(self, lock))
        lmx_idling_start(idling_of(self, lock), &lock->port,
                         lmx_rank_of_member(backend, first_member(self, lock)));
    step(self, lock, &(lmx_input){.kind = LMX_EVENT_INIT});
}

static void look(lmx_backend *backend, lmx_instance *lock, lmx_status *status)
{
    const algorithm *self = (const algorithm *)backend;
    const saved *own = lmx_state_of(backend, lock);
    *status = (lmx_status){(lmx_phase)own->phase,
                           own->held,
                           {own->units, (lmx_mode)own->mode, own->group, own->trying}};
    if (self->unseated)
        *status = (lmx_status){LMX_INSIDE, own->held + self->unseated, self->seat, .is_busy = true};
}

static void request(lmx_backend *backend, lmx_instance *lock, lmx_request wanted)
{
    assert(((saved *)lmx_state_of(backend, lock))->phase != LMX_WAITING);
    assert(!wanted.trying || backend->offers & LMX_TRIES);
    step((algorithm *)backend, lock, &(lmx_input){LMX_EVENT_REQUEST, wanted});
}

static void cancel(lmx_backend *backend, lmx_instance *lock)
{
    assert(((saved *)lmx_state_of(backend, lock))->phase == LMX_WAITING);
    step((algorithm *)backend, lock, &(lmx_input){.kind = LMX_EVENT_CANCEL});
}

/* The fence goes with every message, and the last holder's messages have led to this grant. */
static void take(lmx_backend *backend, lmx_instance *lock, lmx_grant *grant)
{
    const algorithm *self = (const algorithm *)backend;
    if (lmx_families[lmx_family_of(lock)].has_items)
        grant->items = lmx_ids_group(self->result.count ? &self->result : &self->node.result);
    grant->fence = ++lock->port.fence;
}

static void release(lmx_backend *backend, lmx_instance *lock, const lmx_grant *grant)
{
    algorithm *self = (algorithm *)backend;
    assert(!self->unseated && ((saved *)lmx_state_of(backend, lock))->held >= grant->request.units);
    if (idling_of(self, lock))
        idling_of(self, lock)->pauses = 0;
    step(self, lock, &(lmx_input){LMX_EVENT_EXIT, {grant->request.units}, grant->items});
}

static void downgrade(lmx_backend *backend, lmx_instance *lock)
{
    step((algorithm *)backend, lock, &(lmx_input){LMX_EVENT_REQUEST, .downgrades = true});
}

static void receive(lmx_backend *backend, lmx_instance *lock, const lmx_packet *packet)
{
    algorithm *self = (algorithm *)backend;
    lmx_idling *idling = idling_of(self, lock);
    assert(packet->part == LMX_FOR_ALGORITHM);
    if (packet->flags & LMX_ABOUT_RESTING) {
        load(self, lock);
        lmx_idling_receive(idling, &lock->port, packet);
        lmx_idling_update(idling, &lock->port, &self->node.self, false);
        return;
    }
    if (idling)
        idling->pauses = packet->pauses;
    lock->received++;
    lmx_input input = {LMX_EVENT_RECEIVE, .message = packet->message, .id = packet->id};
    input.message.from = lmx_member_at(backend, input.message.from);
    step(self, lock, &input);
    if (self->unseated)
        take_seat_again(self, lock);
}

static void timer(lmx_backend *backend, lmx_instance *lock)
{
    algorithm *self = (algorithm *)backend;
    idling_of(self, lock)->pauses +=
        ((saved *)lmx_state_of(backend, lock))->timer == LMX_TIMER_IDLE;
    step(self, lock, &(lmx_input){.kind = LMX_EVENT_TIMER});
    take_seat_again(self, lock);
}

static void declare(lmx_backend *backend, lmx_instance *lock)
{
    algorithm *self = (algorithm *)backend;
    const lmx_narrator *narrator = &lmx_trace_of(lock)->narrator;
    lmx_spec named = lmx_set_of(lock)->spec;
    named.way = LMX_BY_MESSAGES;
    load(self, lock);
    lmx_lock_trace_declare(lock, lmx_lock_info_of(&self->node, &named, narrator->members,
                                                  &narrator->journal->log->strings));
}

/* ---- Opening, and starting again ---- */

static void abort_on_fault(const lmx_node *node, const char *what)
{
    lmx_warn("the algorithm %s broke the rules: %s", node->algorithm->name, what);
    lmx_abort_job(lmx_engine.comms->duplicate);
}

void lmx_abort_on_faults(void)
{
    lmx_on_fault = abort_on_fault;
}

static void open_node(algorithm *self, const lmx_spec *spec, lmx_position position)
{
    lmx_abort_on_faults();
    lmx_node_open(&self->node, spec, position);
    self->node.clock = &lmx_engine.clock;
    self->node.transmit = transmit;
    self->node.driver = self;
    self->usual_first = position.first;
    self->lock = NULL;
}

static void number_survivors(algorithm *self, const lmx_recovery *survivors)
{
    lmx_team *team = &self->survivors;
    int *ranks =
        team->ranks ? (int *)team->ranks : lmx_allocate(2 * (size_t)survivors->size, sizeof(int));
    int *members = ranks + survivors->size;
    *team = (lmx_team){.ranks = ranks, .members = members};
    for (int rank = 0; rank < survivors->size; rank++) {
        members[rank] = survivors->peers[rank].left_out ? LMX_NOBODY : team->size;
        if (!survivors->peers[rank].left_out)
            ranks[team->size++] = rank;
    }
    team->own = members[survivors->self];
    self->backend.team = team;
}

static lmx_position position_among_survivors(const algorithm *self, const lmx_spec *spec, int first)
{
    const lmx_team *team = &self->survivors;
    lmx_error unfit;
    int kind = lmx_spec_kind(spec);
    if (spec->algorithm->shape == LMX_QUORUMS && !lmx_quorums_fit(kind, team->size, &unfit))
        kind = LMX_CYCLIC;
    lmx_position position =
        lmx_position_of(team->own, team->size, spec->algorithm->shape, kind, NULL);
    if (team->members[first] != LMX_NOBODY)
        position.first = team->members[first];
    return position;
}

/* A second death may come before the rank has its seat again. Then it has noted all this before. */
static void note_seat(algorithm *self, lmx_instance *lock)
{
    lmx_status status;
    look(&self->backend, lock, &status);
    lmx_event *event = status.phase == LMX_WAITING ? lmx_trace_event(lock, LMX_EVENT_CANCEL) : NULL;
    if (event) {
        event->clock = ++lmx_engine.clock;
        event->text = "it will ask again after the restart";
        event->partial = status.held;
        lmx_lock_trace_flush(lock);
    }
    if (!self->unseated) {
        self->seat = (lmx_request){0, status.asked.mode, status.asked.group};
        self->seat_items.count = 0;
        lmx_ids_add(&self->seat_items, lmx_ids_group(&self->node.items));
        if (!self->result.count)
            lmx_ids_add(&self->result, lmx_ids_group(&self->node.result));
    }
    self->unseated = status.held;
}

static void close_lock(lmx_backend *backend, lmx_instance *lock)
{
    if (((algorithm *)backend)->keeps_state_apart)
        free(*(void **)place_of_state((algorithm *)backend, lock));
}

static void restart(lmx_backend *backend, lmx_instance *lock, const lmx_recovery *survivors,
                    const lmx_restart *agreed)
{
    algorithm *self = (algorithm *)backend;
    const lmx_spec *spec = &lmx_set_of(lock)->spec;
    lmx_lock_trace *trace = lmx_trace_of(lock);
    int first = lmx_rank_of_member(backend, first_member(self, lock));
    assert(lmx_set_of(lock)->count == 1);
    note_seat(self, lock);
    number_survivors(self, survivors);
    for (int member = 0; trace && member < self->survivors.size; member++)
        ((int *)trace->narrator.members)[member] =
            trace->world_ranks[self->survivors.ranks[member]];

    lmx_position position = position_among_survivors(self, spec, first);
    lmx_node_close(&self->node);
    open_node(self, spec, position);
    free((void *)position.links.ranks);
    close_lock(backend, lock);
    *(saved *)lmx_state_of(backend, lock) = (saved){0};
    lock->port.fence = lock->port.fence > agreed->base ? lock->port.fence : agreed->base;
    start(backend, lock);
    take_seat_again(self, lock);
}

static void fail(lmx_plan *plan, int result, const char *doing)
{
    if (result == MPI_SUCCESS)
        return;
    plan->code = LMX_ERR_MPI;
    lmx_error_set(plan->error, "MPI failed while %s: ", doing);
    lmx_append_mpi_error(plan->error, result);
}

/* A coordinator's state may be far larger than that of the others. In shared memory, which can hold
 * no pointer, each lock gets room for the largest. */
static void size_states(algorithm *self, const lmx_plan *plan)
{
    const lmx_set *set = plan->set;
    size_t least = self->node.state_size, most = least;
    bool first_varies = set->created_with > 1 || set->spec.first != LMX_UNSET;
    for (int first = 0; first_varies && first < self->node.self.size; first++) {
        size_t size = state_size_with(self, first);
        least = size < least ? size : least;
        most = size > most ? size : most;
    }
    self->keeps_state_apart = plan->sharing == LMX_PRIVATE && (least != most || set->spec.survive);
    self->backend.state_size =
        sizeof(saved) + idling_size(self) +
        (self->keeps_state_apart ? sizeof(void *) : lmx_round_up(most, sizeof(uint64_t)));
}

static lmx_backend *open_algorithm(lmx_plan *plan)
{
    algorithm *self = lmx_allocate(1, sizeof *self);
    const lmx_spec *spec = &plan->set->spec;
    const lmx_algorithm *described = spec->algorithm;
    lmx_comm *comm = plan->set->ports.comm;
    int kind = lmx_spec_kind(spec);
    lmx_position placed = {0}, in_order = {0};
    if (spec->broadcast == LMX_BROADCAST_COLLECTIVE)
        fail(plan, lmx_comm_allow_broadcasts(comm),
             "making a communicator for each rank's broadcasts");
    if (!plan->team && spec->layout == LMX_LAYOUT_HARDWARE &&
        lmx_places_matter(described->shape, kind))
        fail(plan, lmx_comm_place(comm, described->shape, kind, &placed),
             "finding each rank's node (try layout=rank)");
    if (!placed.size)
        in_order = lmx_position_of(plan->team ? plan->team->own : comm->rank,
                                   plan->team ? plan->team->size : comm->size, described->shape,
                                   kind, NULL);
    open_node(self, spec, placed.size ? placed : in_order);
    free((void *)in_order.links.ranks);

    self->backend.offers = (described->cancel ? LMX_CANCELS : 0) |
                           (described->traits & LMX_MAY_REFUSE ? LMX_TRIES : 0) |
                           (described->traits & LMX_MANY_HOLDERS ? LMX_SHARES : 0) |
                           (described->traits & LMX_DOWNGRADES ? LMX_CAN_DOWNGRADE : 0) |
                           (self->node.self.links.count > 1 ? LMX_IS_HUB : 0);
    size_states(self, plan);
    return &self->backend;
}

static void free_algorithm(lmx_backend *backend)
{
    algorithm *self = (algorithm *)backend;
    lmx_node_close(&self->node);
    free((void *)self->survivors.ranks);
    free(self->seat_items.at);
    free(self->result.at);
}

const lmx_component lmx_algorithm_component = {
    .name = "algorithm",
    .needs = LMX_NEEDS_ANSWERS,
    .open = open_algorithm,
    .close = close_lock,
    .free = free_algorithm,
    .start = start,
    .look = look,
    .request = request,
    .cancel = cancel,
    .take = take,
    .release = release,
    .downgrade = downgrade,
    .receive = receive,
    .timer = timer,
    .declare = declare,
    .restart = restart,
};
