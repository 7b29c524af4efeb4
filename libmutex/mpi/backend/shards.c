/* The back ends for ranges that need no answers: in shared memory, and in windows.
 *
 * The keys are dealt over shards in stripes. Each shard lists the
 * claims that have keys there, in the order that they came. A step locks all the shards of its
 * range, from the lowest up, so any two claims stand in the same order everywhere. A claim goes in
 * once no conflicting one is inside or ahead of it. Its own rank sees to that, whenever a claim has
 * gone.
 */
#include "mpi/backend/backend.h"
#include "mpi/backend/lock_trace.h"
#include "mpi/engine/engine.h"

#include <assert.h>
#include <libmutex.h>
#include <sched.h>

enum { SHARDS_OF_A_NODE = 32, MOST_CLAIMS_IN_A_WINDOW = 16000, SPINS_BETWEEN_YIELDS = 200 };
/* In shared memory, each shard that a step locks may be a cache miss. So stripes are wide enough
 * that a range of a few file blocks seldom has two. Much wider ones would put all of a small file
 * in one shard. */
enum { NEAR_STRIPE_BITS = 16 };

typedef struct {
    lmx_range range;
    int32_t rank;
    int16_t lane;
    bool writes, is_inside;
} claim;

/* In a window, the first two are a ticket lock. In shared memory, the first is a spin lock. */
typedef struct {
    _Atomic uint64_t tickets, steps_done;
    _Atomic uint64_t removals; /* of claims, so far */
    uint64_t clock;
    uint32_t traced_steps, count;
    claim claims[];
} shard;

_Static_assert(sizeof(shard) + sizeof(claim) <= LMX_CACHE_LINE,
               "a lone claim costs one cache line");

/* For each lane. */
typedef struct {
    lmx_request asked;
    uint64_t removals_seen; /* the sum over its shards */
    uint8_t phase;
    bool is_listed; /* false while a shard has no room for its claim */
} lane;

typedef struct {
    lmx_backend backend;
    lmx_block block;
    bool is_far;
    int count;
    size_t room, shard_size;
    /* Those of the step under way. In a window, they are this rank's copies. */
    LMX_ARRAY(int) numbers;
    shard **open;
} shards;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `s` */
#define EACH_SHARD(s)                                                                              \
    for (shard * s, **next = self->open; next < self->open + self->numbers.count && (s = *next);   \
         next++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- Reaching a shard ---- */

static shard *near_shard(const shards *self, int number)
{
    return (shard *)(self->block.at + (size_t)number * self->shard_size);
}

#define FAR(number, field) lmx_past(lmx_block_at(&self->block, number), offsetof(shard, field))

static shard *open_shard(shards *self, const lmx_comm *comm, int number)
{
    if (!self->is_far) {
        shard *s = near_shard(self, number);
        for (int spins = 1; atomic_exchange_explicit(&s->tickets, 1, memory_order_acquire); spins++)
            spins % SPINS_BETWEEN_YIELDS ? lmx_relax() : (void)sched_yield();
        return s;
    }
    uint64_t ticket = lmx_remote_add(FAR(number, tickets), 1);
    while (lmx_remote_read(FAR(number, steps_done)) != ticket && !comm->failure)
        lmx_window_serve(comm->duplicate);
    shard head = {0};
    lmx_remote_get(FAR(number, removals), (void *)&head.removals,
                   sizeof head - offsetof(shard, removals));
    lmx_remote_flush(FAR(number, removals));
    shard *s =
        memcpy(lmx_allocate(1, sizeof head + (head.count + 1) * sizeof(claim)), &head, sizeof head);
    s->steps_done = s->removals; /* to tell later whether it has changed */
    if (head.count) {
        lmx_remote_get(FAR(number, claims), s->claims, head.count * sizeof(claim));
        lmx_remote_flush(FAR(number, claims));
    }
    return s;
}

static void close_shard(shards *self, int number, shard *s)
{
    if (!self->is_far) {
        atomic_store_explicit(&s->tickets, 0, memory_order_release);
        return;
    }
    lmx_remote_put(FAR(number, clock), &s->clock,
                   sizeof *s - offsetof(shard, clock) + s->count * sizeof(claim));
    lmx_remote_flush(FAR(number, clock));
    if (s->removals != s->steps_done)
        lmx_remote_swap(FAR(number, removals), s->removals);
    lmx_remote_add(FAR(number, steps_done), 1);
    free(s);
}

static void find_shards(shards *self, lmx_range range)
{
    uint32_t found = 0;
    int *numbers = self->numbers.at;
    if (self->is_far) {
        for (int home = LMX_NOBODY; (home = lmx_next_home(range, self->count, home)) != LMX_NOBODY;)
            *numbers++ = home;
    } else {
        uint64_t stripe = range.first >> NEAR_STRIPE_BITS, last = range.last >> NEAR_STRIPE_BITS;
        found = last - stripe >= SHARDS_OF_A_NODE ? UINT32_MAX : 0;
        for (; stripe <= last && found != UINT32_MAX; stripe++)
            found |= 1U << (stripe * 0x9E3779B97F4A7C15 >> 32) % SHARDS_OF_A_NODE;
    }
    for (; found; found &= found - 1)
        *numbers++ = __builtin_ctz(found);
    self->numbers.count = (size_t)(numbers - self->numbers.at);
}

/* ---- Steps ---- */

/* Returns the clock of the step, for a process that has `clock` before it. */
static uint64_t open_shards(shards *self, const lmx_instance *lock, lmx_range range, uint64_t clock)
{
    find_shards(self, range);
    for (size_t i = 0; i < self->numbers.count; i++) {
        const shard *s = self->open[i] = open_shard(self, lmx_comm_of(lock), self->numbers.at[i]);
        clock = s->clock > clock ? s->clock : clock;
    }
    return clock + 1;
}

static void close_shards(shards *self, lane *own, uint64_t clock)
{
    own->removals_seen = 0;
    for (size_t i = 0; i < self->numbers.count; i++) {
        own->removals_seen += atomic_load_explicit(&self->open[i]->removals, memory_order_relaxed);
        self->open[i]->clock = clock;
        close_shard(self, self->numbers.at[i], self->open[i]);
    }
}

static void begin_step(shards *self, lmx_instance *lock, const lane *own)
{
    lmx_engine.clock = open_shards(self, lock, own->asked.range, lmx_engine.clock);
}

static void end_step(shards *self, lmx_instance *lock, lane *own)
{
    if (lmx_trace_of(lock))
        lmx_lock_trace_flush(lock);
    close_shards(self, own, lmx_engine.clock);
}

/* An event that opens a step is a link in the chain of each of its shards. */
static void trace(shards *self, lmx_instance *lock, lmx_event_kind kind, const char *text)
{
    lmx_event *event = lmx_trace_of(lock) ? lmx_trace_event(lock, kind) : NULL;
    if (!event)
        return;
    const lane *own = lmx_state_of(&self->backend, lock);
    if (kind != LMX_EVENT_NOTE)
        lmx_event_set_request(
            event, kind == LMX_EVENT_REQUEST || kind == LMX_EVENT_ENTER
                       ? own->asked
                       : (lmx_request){kind == LMX_EVENT_EXIT, .range = own->asked.range});
    event->text = text;
    lmx_traced_changes += lmx_units_taken(event) != 0;
    if (!lmx_opens_step(event))
        return;
    uint64_t(*links)[2] = lmx_allocate(self->numbers.count, sizeof *links);
    for (size_t i = 0; i < self->numbers.count; i++) {
        links[i][0] = (uint64_t)self->numbers.at[i];
        links[i][1] = self->open[i]->traced_steps++;
    }
    lmx_trace_chains(lock, event, (int)self->numbers.count, (const uint64_t(*)[2])links);
    free((void *)links);
}

static bool is_own(const claim *c, const lmx_instance *lock)
{
    return c->lane == lock->place && c->rank == lmx_comm_of(lock)->rank;
}

static claim *own_claim(shard *s, const lmx_instance *lock)
{
    claim *c = s->claims + s->count - 1;
    while (!is_own(c, lock))
        c--;
    assert(c >= s->claims);
    return c;
}

static bool conflicts(const claim *c, lmx_request other)
{
    return (c->writes || other.mode == LMX_WRITE) && lmx_overlap(c->range, other.range);
}

/* A claim that is not listed yet is behind all. */
static bool is_free(const shards *self, const lmx_instance *lock, lmx_request wanted)
{
    EACH_SHARD (s) {
        bool is_ahead = !wanted.urgent;
        for (const claim *c = s->claims; c < s->claims + s->count; c++) {
            if (is_own(c, lock))
                is_ahead = false;
            else if ((is_ahead || c->is_inside) && conflicts(c, wanted))
                return false;
        }
    }
    return true;
}

static void list_if_there_is_room(shards *self, const lmx_instance *lock, lane *own)
{
    EACH_SHARD (s)
        if (s->count == self->room)
            return;
    EACH_SHARD (s)
        s->claims[s->count++] = (claim){own->asked.range, lmx_comm_of(lock)->rank,
                                        (int16_t)lock->place, own->asked.mode == LMX_WRITE};
    own->is_listed = true;
}

/* Returns whether it is inside. */
static bool go_on(shards *self, lmx_instance *lock, lane *own)
{
    bool may_enter = is_free(self, lock, own->asked);
    if (!own->is_listed && (may_enter || !own->asked.trying))
        list_if_there_is_room(self, lock, own);
    if (!may_enter || !own->is_listed)
        return false;
    EACH_SHARD (s)
        own_claim(s, lock)->is_inside = true;
    own->phase = LMX_INSIDE;
    return true;
}

static void unlist(shards *self, const lmx_instance *lock, lane *own)
{
    if (own->is_listed)
        EACH_SHARD (s) {
            claim *c = own_claim(s, lock);
            memmove(c, c + 1, (size_t)(s->claims + --s->count - c) * sizeof *c);
            atomic_store_explicit(&s->removals,
                                  atomic_load_explicit(&s->removals, memory_order_relaxed) + 1,
                                  memory_order_relaxed);
        }
    own->phase = LMX_IDLE;
    own->is_listed = false;
}

static void withdraw(shards *self, lmx_instance *lock, lmx_event_kind kind)
{
    lane *own = lmx_state_of(&self->backend, lock);
    begin_step(self, lock, own);
    trace(self, lock, kind, "it takes its claim away");
    unlist(self, lock, own);
    end_step(self, lock, own);
}

/* ---- The fast path ---- */

static uint64_t outside_clock(void)
{
    return atomic_load_explicit(&lmx_engine.outside_clock, memory_order_relaxed);
}

static bool enter_fast(lmx_backend *backend, lmx_instance *lock, lmx_grant *grant)
{
    shards *self = (shards *)backend;
    lane *own = lmx_state_of(backend, lock);
    own->asked = grant->request;
    own->asked.trying = true;
    uint64_t clock = open_shards(self, lock, own->asked.range, outside_clock());
    bool is_in = go_on(self, lock, own);
    close_shards(self, own, clock);
    lmx_raise_clock(clock);
    return is_in;
}

static void leave_fast(lmx_backend *backend, lmx_instance *lock, const lmx_grant *grant)
{
    shards *self = (shards *)backend;
    lane *own = lmx_state_of(backend, lock);
    uint64_t clock = open_shards(self, lock, own->asked.range, outside_clock());
    unlist(self, lock, own);
    close_shards(self, own, clock);
}

/* ---- The operations ---- */

static void request(lmx_backend *backend, lmx_instance *lock, lmx_request wanted)
{
    shards *self = (shards *)backend;
    lane *own = lmx_state_of(backend, lock);
    assert(own->phase == LMX_IDLE);
    own->asked = wanted;
    own->phase = LMX_WAITING;
    begin_step(self, lock, own);
    trace(self, lock, LMX_EVENT_REQUEST, "it lists its claim");
    if (go_on(self, lock, own)) {
        trace(self, lock, LMX_EVENT_ENTER, NULL);
    } else if (wanted.trying) {
        own->phase = LMX_IDLE;
        trace(self, lock, LMX_EVENT_REFUSE, NULL);
    }
    end_step(self, lock, own);
}

static lmx_sight watch(lmx_backend *backend, lmx_instance *lock)
{
    shards *self = (shards *)backend;
    lane *own = lmx_state_of(backend, lock);
    uint64_t removals = 0;
    find_shards(self, own->asked.range);
    for (size_t i = 0; i < self->numbers.count; i++)
        removals += self->is_far
                        ? lmx_remote_read(FAR(self->numbers.at[i], removals))
                        : atomic_load_explicit(&near_shard(self, self->numbers.at[i])->removals,
                                               memory_order_relaxed);
    if (removals != own->removals_seen) {
        begin_step(self, lock, own);
        if (go_on(self, lock, own)) {
            trace(self, lock, LMX_EVENT_NOTE, "its turn has come");
            trace(self, lock, LMX_EVENT_ENTER, NULL);
        }
        end_step(self, lock, own);
    }
    return own->phase == LMX_INSIDE ? LMX_LOOK_NOW
           : self->is_far           ? LMX_KEEP_POLLING
                                    : LMX_NEEDS_NO_MESSAGE;
}

static void look(lmx_backend *self, lmx_instance *lock, lmx_status *status)
{
    const lane *own = lmx_state_of(self, lock);
    *status = (lmx_status){(lmx_phase)own->phase, own->phase == LMX_INSIDE, own->asked};
}

static void take(lmx_backend *self, lmx_instance *lock, lmx_grant *grant) {}

static void cancel(lmx_backend *self, lmx_instance *lock)
{
    withdraw((shards *)self, lock, LMX_EVENT_CANCEL);
}

static void release(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant)
{
    withdraw((shards *)self, lock, LMX_EVENT_EXIT);
}

static bool find_holders(lmx_backend *backend, lmx_instance *lock, bool *holds)
{
    shards *self = (shards *)backend;
    lane copy = *(lane *)lmx_state_of(backend, lock);
    begin_step(self, lock, &copy);
    EACH_SHARD (s)
        for (const claim *c = s->claims; c < s->claims + s->count; c++)
            holds[c->rank] |= c->is_inside && lmx_overlap(c->range, copy.asked.range);
    end_step(self, lock, &copy);
    return true;
}

/* A full shard may have turned such a claim away. */
static bool is_awaited(lmx_backend *backend, lmx_instance *lock, const lmx_request *held,
                       size_t count)
{
    shards *self = (shards *)backend;
    bool is_found = false;
    for (size_t i = 0; i < count && !is_found; i++) {
        lane copy = {held[i]};
        begin_step(self, lock, &copy);
        EACH_SHARD (s) {
            is_found |= s->count == self->room;
            for (const claim *c = s->claims; c < s->claims + s->count; c++)
                is_found |= !c->is_inside && conflicts(c, held[i]);
        }
        end_step(self, lock, &copy);
    }
    return is_found;
}

static void declare(lmx_backend *self, lmx_instance *lock)
{
    lmx_lock_trace_declare(lock, lmx_lock_info_without_messages(lock));
}

static lmx_backend *open_with(lmx_plan *plan, bool is_far)
{
    lmx_comm *comm = plan->set->ports.comm;
    shards *self = lmx_allocate(1, sizeof *self);
    self->is_far = is_far;
    self->count = is_far ? comm->size : SHARDS_OF_A_NODE;
    self->room = (size_t)comm->size * (size_t)plan->set->count;
    if (is_far && self->room > MOST_CLAIMS_IN_A_WINDOW)
        self->room = MOST_CLAIMS_IN_A_WINDOW;
    self->shard_size = lmx_round_up(sizeof(shard) + self->room * sizeof(claim), LMX_CACHE_LINE);
    LMX_RESERVE(self->numbers, (size_t)self->count);
    self->open = lmx_allocate((size_t)self->count, sizeof(shard *));
    self->block = lmx_block_new(comm, is_far ? LMX_IN_WINDOW : LMX_SHARED,
                                self->shard_size * (is_far ? 1 : SHARDS_OF_A_NODE), plan->error);
    self->backend.state_size = sizeof(lane);
    plan->code = self->block.at ? plan->code : is_far ? LMX_ERR_MPI : LMX_ERR_MEMORY;
    return &self->backend;
}

static lmx_backend *open_near(lmx_plan *plan)
{
    return open_with(plan, false);
}

static lmx_backend *open_far(lmx_plan *plan)
{
    return open_with(plan, true);
}

static void free_shards(lmx_backend *backend)
{
    shards *self = (shards *)backend;
    lmx_block_free(&self->block);
    free(self->numbers.at);
    free((void *)self->open);
}

#define OPERATIONS                                                                                 \
    .free = free_shards, .look = look, .request = request, .cancel = cancel, .take = take,         \
    .release = release, .watch = watch, .find_holders = find_holders, .is_awaited = is_awaited,    \
    .declare = declare

const lmx_component lmx_shards_component = {
    .name = "shards",
    .needs = LMX_NEEDS_ONE_NODE | LMX_NEEDS_SHARED_MEMORY,
    .offers = LMX_CANCELS | LMX_TRIES | LMX_NEEDS_WATCHING | LMX_HAS_NO_INBOX | LMX_IS_LOCAL |
              LMX_HAS_FAST_PATH,
    .open = open_near,
    .enter_fast = enter_fast,
    .leave_fast = leave_fast,
    OPERATIONS,
};

const lmx_component lmx_far_shards_component = {
    .name = "far shards",
    .needs = LMX_NEEDS_WINDOWS,
    .offers = LMX_CANCELS | LMX_TRIES | LMX_NEEDS_WATCHING | LMX_HAS_NO_INBOX,
    .open = open_far,
    OPERATIONS,
};
