#include "mpi/lock/cohort_backend.h"

#include "mpi/engine/engine.h"
#include "mpi/lock/algorithm_backend.h"

#include <sched.h>

enum { CACHE_LINE = 64, SPINS_BETWEEN_YIELDS = 200, EAGER_SPINS = 1000 };

/* For a rank that has asked, and has gone on with other work. */
#define LOOK_AGAIN LMX_MILLISECOND

/* An entry with nobody else about touches only its first cache line. Ranks are stored plus one, so
 * that zeros mean nobody. */
typedef struct cohort_page {
    atomic_bool busy; /* a spin lock for all the rest */
    bool started;
    uint8_t phase;    /* of the node, in the algorithm */
    atomic_int owner; /* whose turn it is */
    atomic_int next;  /* whose will be: with no message needed, or else once the node is let in */
    atomic_int awake; /* the latest owner to have noticed its turn */
    int waiting;      /* in the queue */
    int entries;      /* since the algorithm let the node in */
    uint32_t piggyback_bytes;
    uint64_t clock;
    _Atomic uint64_t fence;
    uint64_t granted_at;        /* the clock when the owner got its turn */
    uint64_t steps, granted_in; /* for the observer */
    int queue[]; /* a slot for each rank here; a contact for each node; the piggyback; the state */
} cohort_page;

/* It opens each message. */
typedef struct {
    int32_t asker;   /* a rank whose request has led to it */
    int32_t contact; /* the best rank to write to at the sender's node */
} routing;

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static int *contacts(const lmx_cohort_backend *self)
{
    return self->page->queue + self->nodes->neighbours;
}

static size_t piggyback_offset(const lmx_nodes *nodes)
{
    return round_up(sizeof(cohort_page) + (size_t)(nodes->neighbours + nodes->count) * sizeof(int),
                    sizeof(uint64_t));
}

static uint64_t *page_piggyback(const lmx_cohort_backend *self)
{
    return (uint64_t *)((char *)self->page + piggyback_offset(self->nodes));
}

static uint64_t tell(lmx_cohort_backend *self, lmx_cohort_event event)
{
    return self->observe ? self->observe(self, event) : 0;
}

/* ---- The page ---- */

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

static void await_page(cohort_page *page)
{
    do {
        for (int spins = 1; atomic_load_explicit(&page->busy, memory_order_relaxed); spins++)
            spins % SPINS_BETWEEN_YIELDS ? relax() : (void)sched_yield();
    } while (atomic_exchange_explicit(&page->busy, true, memory_order_acquire));
}

static inline void learn_fence(lmx_cohort_backend *self)
{
    uint64_t known = atomic_load_explicit(&self->page->fence, memory_order_relaxed);
    self->backend.port->fence =
        known > self->backend.port->fence ? known : self->backend.port->fence;
}

static inline void open_step(lmx_cohort_backend *self, lmx_cohort_event opening)
{
    cohort_page *page = self->page;
    if (atomic_exchange_explicit(&page->busy, true, memory_order_acquire))
        await_page(page);
    lmx_engine.clock = (page->clock > lmx_engine.clock ? page->clock : lmx_engine.clock) + 1;
    learn_fence(self);
    atomic_store_explicit(&page->fence, self->backend.port->fence, memory_order_relaxed);
    if (!self->observe)
        return;
    opening.after = page->steps++;
    opening.number = page->steps;
    tell(self, opening);
}

static inline void close_step(lmx_cohort_backend *self)
{
    self->page->clock = lmx_engine.clock;
    atomic_store_explicit(&self->page->busy, false, memory_order_release);
}

static void keep_piggyback(lmx_cohort_backend *self, const uint64_t *words, size_t bytes)
{
    if (words[0] <= *page_piggyback(self))
        return;
    memcpy(page_piggyback(self), words, bytes);
    self->page->piggyback_bytes = (uint32_t)bytes;
}

static inline bool is_own_turn(const lmx_cohort_backend *self)
{
    return atomic_load_explicit(&self->page->owner, memory_order_acquire) == self->rank + 1;
}

/* While this rank has the turn nobody can have later words, so it may read them without the page's
 * lock. */
static inline void enter(lmx_cohort_backend *self)
{
    size_t bytes = self->page->piggyback_bytes;
    self->backend.phase = LMX_INSIDE;
    self->backend.held = 1;
    atomic_store_explicit(&self->page->awake, self->rank + 1, memory_order_relaxed);
    self->backend.overheard = bytes ? page_piggyback(self) : NULL;
    tell(self, (lmx_cohort_event){LMX_EVENT_ENTER});
}

/* ---- The node's part in the algorithm ---- */

static void transmit(lmx_node *node, int to, const lmx_message *message, uint64_t unused)
{
    lmx_cohort_backend *self = node->driver;
    const cohort_page *page = self->page;
    routing route = {self->asker, page->waiting ? page->queue[page->waiting - 1] - 1 : self->rank};
    lmx_packet packet = {{.type = message->type, message->clock, sizeof route, &route},
                         .piggyback = page->piggyback_bytes ? page_piggyback(self) : NULL,
                         .piggyback_bytes = page->piggyback_bytes,
                         .tail = message->body,
                         .tail_bytes = message->bytes};
    bool everyone = to == LMX_EVERYONE_ELSE;
    for (int other = everyone ? 0 : to; other < (everyone ? self->nodes->count : to + 1); other++) {
        if (other == self->nodes->own)
            continue;
        int rank = contacts(self)[other] ? contacts(self)[other] - 1 : self->nodes->leaders[other];
        packet.id = tell(self, (lmx_cohort_event){LMX_EVENT_SEND, rank, message->type});
        lmx_port_send(self->backend.port, rank, &packet);
        self->backend.sent++;
    }
}

static void step_node(lmx_cohort_backend *self, int asker, const lmx_input *input)
{
    cohort_page *page = self->page;
    lmx_process *process = &self->node.self;
    process->phase = (lmx_phase)page->phase;
    process->units = page->phase != LMX_IDLE;
    process->held = page->phase == LMX_INSIDE;
    self->asker = asker;
    lmx_node_step(&self->node, input);
    page->phase = (uint8_t)process->phase;
    page->entries = self->node.granted ? 0 : page->entries;
}

/* Returns whether the algorithm lets the node in. */
static bool see_to_node(lmx_cohort_backend *self)
{
    cohort_page *page = self->page;
    if (page->phase == LMX_INSIDE && (!page->waiting || page->entries >= self->batch))
        step_node(self, self->rank, &(lmx_input){LMX_EVENT_EXIT, {1}});
    if (page->phase == LMX_IDLE && page->waiting)
        step_node(self, page->queue[0] - 1, &(lmx_input){LMX_EVENT_REQUEST, {1}});
    page->entries += page->phase == LMX_INSIDE;
    return page->phase == LMX_INSIDE;
}

static inline void leave_queue(cohort_page *page, int place)
{
    page->waiting--;
    for (int i = place; i < page->waiting; i++)
        page->queue[i] = page->queue[i + 1];
}

/* With `turn_is_over`, the owner has left. */
static inline void pass_turn(lmx_cohort_backend *self, bool turn_is_over)
{
    cohort_page *page = self->page;
    int owner = turn_is_over ? 0 : atomic_load_explicit(&page->owner, memory_order_relaxed);
    if (!owner && (self->backend.is_local || see_to_node(self)) && page->waiting) {
        owner = page->queue[0];
        leave_queue(page, 0);
        page->granted_in = page->steps;
        page->granted_at = lmx_engine.clock;
    }
    bool is_known = page->waiting && (!owner || page->entries < self->batch);
    atomic_store_explicit(&page->next, is_known ? page->queue[0] : 0, memory_order_relaxed);
    atomic_store_explicit(&page->owner, owner, memory_order_release);
}

/* ---- The table ---- */

static void start(lmx_backend *backend, void *unused)
{
    lmx_cohort_backend *self = (lmx_cohort_backend *)backend;
    if (backend->is_local)
        return;
    open_step(self, (lmx_cohort_event){LMX_EVENT_INIT});
    if (!self->page->started)
        step_node(self, self->rank, &(lmx_input){LMX_EVENT_INIT});
    self->page->started = true;
    close_step(self);
}

static void request(lmx_backend *backend, lmx_request wanted)
{
    lmx_cohort_backend *self = (lmx_cohort_backend *)backend;
    cohort_page *page = self->page;
    open_step(self, (lmx_cohort_event){LMX_EVENT_REQUEST});
    if (wanted.trying && atomic_load_explicit(&page->owner, memory_order_relaxed)) {
        tell(self, (lmx_cohort_event){LMX_EVENT_REFUSE});
    } else {
        backend->phase = LMX_WAITING;
        page->queue[page->waiting++] = self->rank + 1;
        pass_turn(self, false);
    }
    if (is_own_turn(self))
        enter(self);
    close_step(self);
}

static void notice_turn(lmx_cohort_backend *self)
{
    uint64_t granted_at = self->page->granted_at;
    lmx_engine.clock = (granted_at > lmx_engine.clock ? granted_at : lmx_engine.clock) + 1;
    learn_fence(self);
    tell(self, (lmx_cohort_event){LMX_EVENT_NOTE, .after = self->page->granted_in});
    enter(self);
}

static void cancel(lmx_backend *backend)
{
    lmx_cohort_backend *self = (lmx_cohort_backend *)backend;
    open_step(self, (lmx_cohort_event){LMX_EVENT_CANCEL});
    int place = lmx_find(self->page->queue, self->page->waiting, self->rank + 1);
    if (place >= 0)
        leave_queue(self->page, place);
    backend->phase = LMX_IDLE;
    pass_turn(self, place < 0);
    close_step(self);
}

static void release(lmx_backend *backend, int units, lmx_group items)
{
    lmx_cohort_backend *self = (lmx_cohort_backend *)backend;
    open_step(self, (lmx_cohort_event){LMX_EVENT_EXIT});
    if (backend->piggyback)
        keep_piggyback(self, backend->piggyback, backend->piggyback_bytes);
    backend->phase = LMX_IDLE;
    backend->held = 0;
    pass_turn(self, true);
    backend->needs_no_look = backend->is_local || self->page->waiting ||
                             atomic_load_explicit(&self->page->owner, memory_order_relaxed);
    close_step(self);
}

static void message(lmx_backend *backend, const lmx_packet *packet)
{
    lmx_cohort_backend *self = (lmx_cohort_backend *)backend;
    lmx_message got = packet->message;
    const routing *route = got.body;
    lmx_engine.clock = got.clock > lmx_engine.clock ? got.clock : lmx_engine.clock;
    backend->received++;
    open_step(self, (lmx_cohort_event){LMX_EVENT_RECEIVE, got.from, got.type, packet->id});
    if (packet->piggyback)
        keep_piggyback(self, packet->piggyback, packet->piggyback_bytes);
    contacts(self)[self->nodes->of_rank[got.from]] = route->contact + 1;
    contacts(self)[self->nodes->of_rank[route->asker]] = route->asker + 1;
    got = (lmx_message){self->nodes->of_rank[got.from], got.type, got.clock,
                        got.bytes - sizeof *route, route + 1};
    step_node(self, route->asker, &(lmx_input){LMX_EVENT_RECEIVE, .message = got});
    pass_turn(self, false);
    if (backend->phase == LMX_WAITING && is_own_turn(self))
        enter(self);
    close_step(self);
}

/* The rank that is next keeps its core for a moment, since its turn is about to come. But an owner
 * that has not woken yet may need that very core. */
static void poll(lmx_backend *backend, bool eager)
{
    lmx_cohort_backend *self = (lmx_cohort_backend *)backend;
    cohort_page *page = self->page;
    int owner = atomic_load_explicit(&page->owner, memory_order_acquire);
    bool is_next = atomic_load_explicit(&page->next, memory_order_relaxed) == self->rank + 1;
    if (eager && owner && is_next &&
        atomic_load_explicit(&page->awake, memory_order_relaxed) == owner)
        for (int before = owner, spins = 0; owner == before && spins < EAGER_SPINS; spins++) {
            relax();
            owner = atomic_load_explicit(&page->owner, memory_order_acquire);
        }
    /* While the queue moves, a waiter must not fall asleep. */
    lmx_engine.work += owner != self->last_owner;
    self->last_owner = owner;
    backend->needs_no_look = owner || !is_next;
    if (owner == self->rank + 1)
        notice_turn(self);
}

static void timer(lmx_backend *backend)
{
    if (backend->phase == LMX_WAITING)
        lmx_port_set_timer(backend->port, lmx_now() + LOOK_AGAIN);
}

static void destroy(lmx_backend *backend)
{
    lmx_cohort_backend *self = (lmx_cohort_backend *)backend;
    lmx_shared_memory_release(self->memory);
    lmx_node_close(&self->node);
    free(self);
}

static const lmx_backend_table table = {start,   request, cancel,  release,
                                        message, timer,   destroy, poll};

const char *lmx_cohort_unfit(const lmx_algorithm *algorithm)
{
    return algorithm->family != LMX_MUTEX ? "is no mutex algorithm"
           : algorithm->traits & LMX_NEEDS_FIFO
               ? "needs FIFO channels, and a node's messages go through any of its ranks"
           : algorithm->timer ? "needs a timer, and a node has none"
                              : NULL;
}

lmx_backend *lmx_cohort_backend_new(lmx_port *port, const lmx_nodes *nodes, const lmx_spec *spec,
                                    lmx_position position)
{
    lmx_cohort_backend *self = lmx_allocate(1, sizeof *self);
    lmx_abort_on_faults();
    lmx_node_open(&self->node, spec, position);
    self->node.clock = &lmx_engine.clock;
    self->node.transmit = transmit;
    self->node.driver = self;
    self->nodes = nodes;
    self->batch = spec->batch;
    self->backend = (lmx_backend){&table, port, .refuses = true, .decides = nodes->count == 1,
                                  .is_local = nodes->count == 1};
    return &self->backend;
}

size_t lmx_cohort_page_size(const lmx_backend *backend)
{
    const lmx_cohort_backend *self = (const lmx_cohort_backend *)backend;
    return round_up(piggyback_offset(self->nodes) + LMX_LARGEST_PIGGYBACK + self->node.state_size,
                    2 * (size_t)CACHE_LINE);
}

void lmx_cohort_set_page(lmx_backend *backend, lmx_shared_memory *memory, size_t offset)
{
    lmx_cohort_backend *self = (lmx_cohort_backend *)backend;
    memory->users++;
    self->memory = memory;
    self->page = (cohort_page *)(memory->start + offset);
    self->rank = backend->port->comm->rank;
    self->node.state = (char *)page_piggyback(self) + LMX_LARGEST_PIGGYBACK;
}

lmx_cohort_backend *lmx_as_cohort_backend(lmx_backend *backend)
{
    return backend->table == &table ? (lmx_cohort_backend *)backend : NULL;
}
