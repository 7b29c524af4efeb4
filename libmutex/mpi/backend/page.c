/* The back end for a lock whose ranks are all on one node. It sends no message. */
#include "mpi/backend/page.h"

#include "mpi/backend/lock_trace.h"
#include "mpi/engine/engine.h"

#include <libmutex.h>
#include <limits.h>
#include <sched.h>

enum { SPINS_BETWEEN_YIELDS = 200, EAGER_SPINS = 1000, EAGER_BOUTS = 8, EXITS_REMEMBERED = 16 };
enum { LOOKS_OF_A_READER = 16 };

/* For a rank that has asked, and has gone on with other work. */
#define LOOK_AGAIN LMX_MILLISECOND

#define READ(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define WRITE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static bool *holders_of(const lmx_page_backend *self, const lmx_instance *lock)
{
    return (bool *)(lmx_annex_of(self, lock) + 1);
}

static uint8_t *items_of(const lmx_page_backend *self, const lmx_instance *lock)
{
    return (uint8_t *)(holders_of(self, lock) + lmx_comm_of(lock)->size);
}

static lmx_request asked_by(const lmx_visitor *own)
{
    return (lmx_request){own->units, (lmx_mode)own->mode, own->group};
}

/* ---- Steps ---- */

static void await_page(const lmx_page_backend *self, const lmx_instance *lock, lmx_page *page)
{
    do {
        for (int spins = 1; READ(page->is_busy); spins++) {
            if (self->serves_windows)
                lmx_window_serve(lmx_comm_of(lock)->duplicate);
            spins % SPINS_BETWEEN_YIELDS ? lmx_relax() : (void)sched_yield();
        }
    } while (atomic_exchange_explicit(&page->is_busy, true, memory_order_acquire));
}

static inline lmx_page *lock_page(const lmx_page_backend *self, const lmx_instance *lock)
{
    lmx_page *page = lmx_page_of(self, lock);
    if (atomic_exchange_explicit(&page->is_busy, true, memory_order_acquire))
        await_page(self, lock, page);
    return page;
}

static inline void unlock_page(lmx_page *page, uint64_t clock)
{
    WRITE(page->clock, clock);
    WRITE(page->has_holder, page->ledger.units > 0);
    atomic_store_explicit(&page->served, lmx_ledger_served(&page->ledger), memory_order_release);
    atomic_store_explicit(&page->is_busy, false, memory_order_release);
}

static inline void note_entry(lmx_page *page, int rank)
{
    page->last_in = rank;
    WRITE(page->fence, READ(page->fence) + 1);
}

static inline void serve(lmx_page_backend *self, lmx_page *page)
{
    for (int rank; page->ledger.waiting &&
                   (rank = lmx_ledger_serve(&page->ledger, self->rules)) != LMX_NOBODY;)
        note_entry(page, rank);
}

/* The steps on a page form a chain, which orders them for the verifier. */
lmx_event *lmx_page_begin_step(lmx_page_backend *self, lmx_instance *lock, lmx_event_kind kind)
{
    lmx_page *page = lock_page(self, lock);
    if (self->adds.begin)
        self->adds.begin(self, lock);
    lmx_engine.clock = later(READ(page->clock), lmx_engine.clock) + (kind != LMX_NO_STEP);
    lmx_event *event =
        lmx_trace_of(lock) && kind != LMX_NO_STEP ? lmx_trace_event(lock, kind) : NULL;
    if (event) {
        uint64_t before = lmx_annex_of(self, lock)->steps++;
        lmx_trace_order(lock, event, (uint64_t)self->chain, before, before + 1);
    }
    return event;
}

static void set_held(lmx_page_backend *self, lmx_instance *lock, int held)
{
    lmx_visitor *own = lmx_state_of(&self->backend, lock);
    own->held = held;
    if (self->lists_holders)
        holders_of(self, lock)[self->rank] = held > 0;
}

static void trace_entry(lmx_page_backend *self, lmx_instance *lock, const lmx_visitor *own)
{
    lmx_event *event = lmx_trace_event(lock, LMX_EVENT_ENTER);
    if (!event)
        return;
    lmx_event_set_request(event, asked_by(own));
    event->partial = own->held;
    lmx_traced_changes++;
    if (self->picked.count)
        lmx_narrate_result(&lmx_trace_of(lock)->narrator, event, lmx_ids_group(&self->picked));
}

/* This needs no step unless the lock is a pool, is traced, or has its page elsewhere. */
static void go_in(lmx_page_backend *self, lmx_instance *lock)
{
    lmx_visitor *own = lmx_state_of(&self->backend, lock);
    if (lmx_families[self->rules.family].has_items)
        lmx_items_pick(items_of(self, lock), own->units, &self->picked);
    if (lmx_trace_of(lock))
        trace_entry(self, lock, own);
    own->phase = LMX_INSIDE;
    set_held(self, lock, own->held + own->units);
}

void lmx_page_end_step(lmx_page_backend *self, lmx_instance *lock)
{
    lmx_page *page = lmx_page_of(self, lock);
    if (!self->adds.may_serve || self->adds.may_serve(self, lock))
        serve(self, page);
    if (lmx_trace_of(lock))
        lmx_lock_trace_flush(lock);
    unlock_page(page, lmx_engine.clock);
    if (self->adds.end)
        self->adds.end(self, lock);
}

/* ---- The operations ---- */

static bool is_served(const lmx_page *page, const lmx_visitor *own)
{
    return !own->looks_left &&
           lmx_is_served(own->ticket, atomic_load_explicit(&page->served, memory_order_acquire));
}

void lmx_page_look(lmx_backend *backend, lmx_instance *lock, lmx_status *status)
{
    lmx_page_backend *self = (lmx_page_backend *)backend;
    lmx_page *page = lmx_page_of(self, lock);
    const lmx_visitor *own = lmx_state_of(backend, lock);
    bool has_seen = self->seen.page == page;
    if (own->phase == LMX_WAITING && (has_seen || is_served(page, own))) {
        bool needs_step =
            lmx_trace_of(lock) || lmx_families[self->rules.family].has_items || self->adds.begin;
        lmx_event *event = needs_step ? lmx_page_begin_step(self, lock, LMX_EVENT_NOTE) : NULL;
        if (event)
            event->text = "its turn has come";
        if (!has_seen) {
            self->seen = (lmx_page_glimpse){page, READ(page->clock), READ(page->fence)};
            WRITE(page->awake, own->ticket + 1);
        }
        if (!needs_step)
            lmx_engine.clock = later(self->seen.clock, lmx_engine.clock) + 1;
        lock->port.fence = later(self->seen.fence, lock->port.fence);
        self->seen.page = NULL;
        go_in(self, lock);
        if (needs_step)
            lmx_page_end_step(self, lock);
    }
    *status = (lmx_status){(lmx_phase)own->phase, own->held, asked_by(own),
                           .stays_on_node = own->company};
}

static void stop_asking(lmx_visitor *own)
{
    own->phase = own->held ? LMX_INSIDE : LMX_IDLE;
}

static void take_ticket(lmx_page_backend *self, lmx_page *page, lmx_visitor *own)
{
    self->bouts_left = EAGER_BOUTS;
    own->looks_left = 0;
    own->ticket = lmx_ledger_join(&page->ledger, self->rank, asked_by(own));
}

void lmx_page_request(lmx_backend *backend, lmx_instance *lock, lmx_request request)
{
    lmx_page_backend *self = (lmx_page_backend *)backend;
    lmx_page *page = lmx_page_of(self, lock);
    lmx_visitor *own = lmx_state_of(backend, lock);
    assert(own->phase != LMX_WAITING);
    *own = (lmx_visitor){
        0,           own->held, request.units, request.group, LMX_WAITING, (uint8_t)request.mode,
        own->company};
    lmx_event *event = lmx_page_begin_step(self, lock, LMX_EVENT_REQUEST);
    if (event) {
        lmx_event_set_request(event, request);
        event->partial = own->held;
        event->text = self->adds.may_serve ? "it joins its node's queue" : "it joins the queue";
    }
    bool is_open = !page->ledger.waiting &&
                   (!self->adds.may_serve ||
                    (request.trying && !page->ledger.units && self->adds.may_admit(self, lock)));
    if (is_open && lmx_ledger_admit(&page->ledger, self->rules, request)) {
        note_entry(page, self->rank);
        WRITE(page->awake, page->ledger.tickets);
        lock->port.fence = READ(page->fence);
        go_in(self, lock);
    } else if (request.trying) {
        stop_asking(own);
        if ((event = lmx_trace_event(lock, LMX_EVENT_REFUSE)))
            event->partial = own->held;
    } else if (request.mode == LMX_READ && !self->adds.begin) {
        own->looks_left = LOOKS_OF_A_READER;
    } else {
        take_ticket(self, page, own);
    }
    lmx_page_end_step(self, lock);
}

void lmx_page_cancel(lmx_backend *backend, lmx_instance *lock)
{
    lmx_page_backend *self = (lmx_page_backend *)backend;
    lmx_page *page = lmx_page_of(self, lock);
    lmx_visitor *own = lmx_state_of(backend, lock);
    assert(own->phase == LMX_WAITING);
    lmx_event *event = lmx_page_begin_step(self, lock, LMX_EVENT_CANCEL);
    if (event)
        event->partial = own->held;
    if (!own->looks_left && !lmx_ledger_withdraw(&page->ledger, own->ticket))
        lmx_ledger_leave(&page->ledger, own->units); /* its turn has come unnoticed */
    stop_asking(own);
    lmx_page_end_step(self, lock);
}

void lmx_page_take(lmx_backend *backend, lmx_instance *lock, lmx_grant *grant)
{
    const lmx_page_backend *self = (const lmx_page_backend *)backend;
    grant->items = lmx_ids_group(&self->picked);
    grant->fence = lock->port.fence;
}

static void trace_exit(lmx_instance *lock, lmx_event *event, const lmx_grant *grant, int held)
{
    event->units = grant->request.units;
    event->partial = held > event->units;
    event->text = "it passes the turn on";
    event->items = grant->items.count ? &grant->items : NULL;
    lmx_traced_changes++;
}

void lmx_page_release(lmx_backend *backend, lmx_instance *lock, const lmx_grant *grant)
{
    lmx_page_backend *self = (lmx_page_backend *)backend;
    lmx_visitor *own = lmx_state_of(backend, lock);
    lmx_event *event = lmx_page_begin_step(self, lock, LMX_EVENT_EXIT);
    if (event)
        trace_exit(lock, event, grant, own->held);
    lmx_ledger_leave(&lmx_page_of(self, lock)->ledger, grant->request.units);
    if (grant->items.count)
        lmx_items_return(items_of(self, lock), grant->items);
    set_held(self, lock, own->held - grant->request.units);
    own->company = lmx_page_of(self, lock)->ledger.waiting
                       ? EXITS_REMEMBERED
                       : (uint8_t)(own->company - (own->company > 0));
    if (own->phase != LMX_WAITING)
        stop_asking(own);
    lmx_page_end_step(self, lock);
}

void lmx_page_downgrade(lmx_backend *backend, lmx_instance *lock)
{
    lmx_page_backend *self = (lmx_page_backend *)backend;
    lmx_visitor *own = lmx_state_of(backend, lock);
    lmx_event *event = lmx_page_begin_step(self, lock, LMX_EVENT_EXIT);
    assert(own->mode == LMX_WRITE && own->held == 1);
    own->mode = lmx_page_of(self, lock)->ledger.mode = LMX_READ;
    if (event) {
        trace_exit(lock, event, &(lmx_grant){{1}}, 1);
        event->text = "it stops writing, and stays to read";
        lmx_event *asks = lmx_trace_event(lock, LMX_EVENT_REQUEST);
        lmx_event_set_request(asks, asked_by(own));
        asks->clock = ++lmx_engine.clock;
        lmx_event_set_request(lmx_trace_event(lock, LMX_EVENT_ENTER), asked_by(own));
    }
    lmx_page_end_step(self, lock);
}

/* The rank that is next keeps its core for a moment, since its turn is about to come. It says now
 * that it is awake, and reads all that it needs at once, so that the hand-over itself moves the
 * cache line as seldom as can be. */
static bool spin_for_turn(lmx_page_backend *self, lmx_page *page, const lmx_visitor *own)
{
    WRITE(page->awake, own->ticket + 1);
    for (int spins = 0; READ(page->has_holder) && spins < EAGER_SPINS; spins++) {
        if (is_served(page, own)) {
            self->seen = (lmx_page_glimpse){page, READ(page->clock), READ(page->fence)};
            return true;
        }
        lmx_relax();
    }
    WRITE(page->awake, own->ticket);
    self->bouts_left--;
    return false;
}

/* A reader with a ticket is let in even while it has no core, and then holds up the next writer,
 * who holds up the next readers. So it takes one only once the writers have gone, or after a few
 * looks, so that it cannot starve. */
static lmx_sight watch_writers(lmx_page_backend *self, lmx_instance *lock, lmx_visitor *own)
{
    lmx_page *page = lmx_page_of(self, lock);
    lmx_page_begin_step(self, lock, LMX_NO_STEP);
    const lmx_ledger *ledger = &page->ledger;
    if (!--own->looks_left || (!ledger->waiting && (!ledger->units || ledger->mode == LMX_READ)))
        take_ticket(self, page, own);
    lmx_page_end_step(self, lock);
    return is_served(page, own) ? LMX_LOOK_NOW : LMX_NEEDS_NO_MESSAGE;
}

/* It does not spin behind a holder that has yet to wake, since that may need this very core. */
lmx_sight lmx_page_watch(lmx_backend *backend, lmx_instance *lock)
{
    lmx_page_backend *self = (lmx_page_backend *)backend;
    lmx_page *page = lmx_page_of(self, lock);
    lmx_visitor *own = lmx_state_of(backend, lock);
    if (own->phase != LMX_WAITING)
        return LMX_KEEP_POLLING;
    if (own->looks_left)
        return watch_writers(self, lock, own);
    uint32_t served = READ(page->served);
    bool is_next = served == own->ticket;
    if (served != self->last_served) {
        lmx_engine.work++; /* while the queue moves, a waiter must not fall asleep */
        self->last_served = served;
        self->bouts_left = EAGER_BOUTS;
    }
    if ((is_next && READ(page->has_holder) && READ(page->awake) == served && self->bouts_left &&
         spin_for_turn(self, page, own)) ||
        is_served(page, own))
        return LMX_LOOK_NOW;
    return is_next && !READ(page->has_holder) ? LMX_KEEP_POLLING : LMX_NEEDS_NO_MESSAGE;
}

/* Ranks that try, and a trace, must hear of it when this rank's turn comes. */
void lmx_page_watch_later(lmx_backend *self, lmx_instance *lock)
{
    if (((lmx_visitor *)lmx_state_of(self, lock))->phase == LMX_WAITING &&
        self->component->watch(self, lock) != LMX_LOOK_NOW)
        lmx_port_set_timer(&lock->port, lmx_now() + LOOK_AGAIN);
}

bool lmx_page_find_holders(lmx_backend *backend, lmx_instance *lock, bool *holds)
{
    lmx_page_backend *self = (lmx_page_backend *)backend;
    lmx_page *page = lmx_page_of(self, lock);
    lmx_page_begin_step(self, lock, LMX_NO_STEP);
    if (self->lists_holders)
        memcpy(holds, holders_of(self, lock), (size_t)lmx_comm_of(lock)->size * sizeof *holds);
    else
        holds[page->last_in] = page->ledger.units;
    lmx_page_end_step(self, lock);
    return true;
}

/* ---- The fast path ---- */

static inline uint64_t tick_outside(lmx_page *page)
{
    return later(READ(page->clock), READ(lmx_engine.outside_clock)) + 1;
}

static bool enter_fast(lmx_backend *backend, lmx_instance *lock, lmx_grant *grant)
{
    lmx_page_backend *self = (lmx_page_backend *)backend;
    lmx_request request = grant->request;
    lmx_page *page = lock_page(self, lock);
    uint64_t clock = tick_outside(page);
    bool is_in = !page->ledger.waiting && lmx_ledger_admit(&page->ledger, self->rules, request);
    if (is_in) {
        note_entry(page, self->rank);
        WRITE(page->awake, page->ledger.tickets);
        grant->fence = READ(page->fence);
        *(lmx_visitor *)lmx_state_of(backend, lock) =
            (lmx_visitor){0, 0, request.units, request.group, LMX_INSIDE, (uint8_t)request.mode};
        set_held(self, lock, request.units);
    }
    unlock_page(page, clock);
    lmx_raise_clock(clock);
    return is_in;
}

static void leave_fast(lmx_backend *backend, lmx_instance *lock, const lmx_grant *grant)
{
    lmx_page_backend *self = (lmx_page_backend *)backend;
    lmx_page *page = lock_page(self, lock);
    lmx_ledger_leave(&page->ledger, grant->request.units);
    set_held(self, lock, 0);
    serve(self, page);
    unlock_page(page, tick_outside(page));
    ((lmx_visitor *)lmx_state_of(backend, lock))->phase = LMX_IDLE;
}

/* ---- Setting up ---- */

static bool carry(lmx_backend *self, lmx_instance *lock, int which, size_t room, lmx_error *error)
{
    return lmx_cargo_add(lock, which, LMX_SHARED, room, error);
}

static bool fill(lmx_backend *self, lmx_instance *lock, const void *data)
{
    lmx_parcel *parcel = lock->cargo->parcels[LMX_DATA];
    if (lmx_comm_of(lock)->rank == 0)
        memcpy(parcel->contents, data, parcel->bytes = parcel->room);
    return true;
}

void lmx_page_declare(lmx_backend *self, lmx_instance *lock)
{
    lmx_lock_trace_declare(lock, lmx_lock_info_without_messages(lock));
}

void lmx_page_open(lmx_page_backend *self, lmx_plan *plan, lmx_sharing sharing, int claims,
                   size_t extra)
{
    const lmx_spec *spec = &plan->set->spec;
    lmx_comm *comm = plan->set->ports.comm;
    size_t count = (size_t)plan->set->count;
    self->rules = (lmx_rules){spec->algorithm->family, lmx_spec_capacity(spec)};
    self->rank = comm->rank;
    self->page_size =
        lmx_round_up(sizeof(lmx_page) + (size_t)claims * sizeof(lmx_claim), LMX_CACHE_LINE);
    self->annex_size = lmx_round_up(sizeof(lmx_annex) + extra, sizeof(uint64_t));
    self->pages =
        lmx_block_new(comm, sharing, (self->page_size + self->annex_size) * count, plan->error);
    self->annexes = self->pages.at ? self->pages.at + self->page_size * count : NULL;
    self->backend.state_size = sizeof(lmx_visitor);
    plan->code = self->pages.at ? plan->code : LMX_ERR_MEMORY;
}

/* While anybody waits for a mutex, one rank has it and so is not among them. */
void lmx_page_open_for_all(lmx_page_backend *self, lmx_plan *plan, lmx_sharing sharing)
{
    const lmx_spec *spec = &plan->set->spec;
    const lmx_family_facts *family = &lmx_families[spec->algorithm->family];
    int size = plan->set->ports.comm->size;
    size_t items = family->has_items ? (size_t)spec->units / CHAR_BIT + 1 : 0;
    self->lists_holders = !family->exclusive;
    lmx_page_open(self, plan, sharing, size - family->exclusive,
                  self->lists_holders ? (size_t)size + items : 0);
    self->backend.offers = family->exclusive ? 0 : LMX_SHARES;
}

void lmx_page_free(lmx_backend *backend)
{
    lmx_block_free(&((lmx_page_backend *)backend)->pages);
    free(((lmx_page_backend *)backend)->picked.at);
}

static lmx_backend *open_page(lmx_plan *plan)
{
    lmx_page_backend *self = lmx_allocate(1, sizeof *self);
    lmx_page_open_for_all(self, plan, LMX_SHARED);
    self->backend.offers |= lmx_families[self->rules.family].has_items ? 0 : LMX_HAS_FAST_PATH;
    self->backend.hot_states = self->pages.at;
    self->backend.hot_size = self->page_size;
    return &self->backend;
}

const lmx_component lmx_page_component = {
    .name = "page",
    .needs = LMX_NEEDS_ONE_NODE | LMX_NEEDS_SHARED_MEMORY,
    .offers = LMX_CANCELS | LMX_TRIES | LMX_CAN_DOWNGRADE | LMX_NEEDS_WATCHING | LMX_IS_LOCAL |
              LMX_HAS_NO_INBOX,
    .open = open_page,
    .free = lmx_page_free,
    .look = lmx_page_look,
    .request = lmx_page_request,
    .cancel = lmx_page_cancel,
    .take = lmx_page_take,
    .release = lmx_page_release,
    .downgrade = lmx_page_downgrade,
    .timer = lmx_page_watch_later,
    .watch = lmx_page_watch,
    .watch_later = lmx_page_watch_later,
    .carry = carry,
    .fill = fill,
    .find_holders = lmx_page_find_holders,
    .declare = lmx_page_declare,
    .enter_fast = enter_fast,
    .leave_fast = leave_fast,
};
