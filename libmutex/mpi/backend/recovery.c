/* The back end for survive=yes. It drives core/recovery.h. Those below it never learn of a death:
 * they are only started again, with fewer processes. Its set has one lock. */
#include "base/ids.h"
#include "mpi/backend/backend.h"
#include "mpi/backend/lock_trace.h"
#include "mpi/engine/engine.h"

#include <assert.h>
#include <libmutex.h>

/* Taking a mark back makes the next entry cost a round of messages. A rank does so at once for a
 * burst of entries, and for a steady trickle. Beyond that, it waits until it has been idle. */
enum { BURST = 32, MOST_TICKS_WAITING = 50 };
#define TRICKLE (100 * LMX_MILLISECOND)
#define TICK (2 * LMX_MILLISECOND)

/* A packet of an epoch that has yet to begin here. */
typedef struct {
    lmx_packet packet;
    char *bytes;
} early_packet;

typedef struct {
    lmx_backend backend;
    lmx_recovery_driver driver;
    lmx_instance *lock;
    /* As last seen. During a recovery, those below are not asked, since they might then send. */
    lmx_status below;
    LMX_ARRAY(early_packet) early;
    /* Each different list that a holder has been told. Threads inside together may differ in it. */
    LMX_ARRAY(lmx_ids) suspects;
    bool is_recovering;
    bool spreads_news, clears_mark; /* and so the holder that is leaving must wait */

    lmx_port port; /* for a timer of its own */
    lmx_port_owner owner;
    lmx_nanoseconds paid_until; /* each mark that is taken back at once moves it on */
    bool is_ticking;
    int idle_ticks;
} recovery;

#define OWNER(pointer, field) ((recovery *)((char *)(pointer)-offsetof(recovery, field)))

/* ---- The trace ---- */

static lmx_event *trace_step(recovery *self, lmx_event_kind kind, const char *text)
{
    lmx_event *event = lmx_trace_event(self->lock, kind);
    if (event) {
        event->clock = ++lmx_engine.clock;
        event->text = text;
    }
    return event;
}

static void trace_death(recovery *self, int dead)
{
    lmx_event *event = trace_step(self, LMX_EVENT_DEATH, "it stops, and tells the other survivors");
    if (!event)
        return;
    event->peer = lmx_trace_of(self->lock)->world_ranks[dead];
    lmx_lock_trace_flush(self->lock);
}

/* No survivor runs again before all have settled, as at a barrier. */
static void trace_barrier(recovery *self, bool arrives)
{
    lmx_event *event = trace_step(self, LMX_EVENT_NOTE,
                                  arrives ? "is ready, and waits for the other survivors"
                                          : "goes on, since all survivors are ready");
    uint64_t epoch = (uint64_t)self->driver.state->epoch;
    if (!event)
        return;
    lmx_trace_order(self->lock, event, 0, arrives ? 0 : epoch, arrives ? epoch : 0);
    lmx_lock_trace_flush(self->lock);
}

/* ---- Packets ---- */

static void keep(recovery *self, const lmx_packet *packet)
{
    early_packet copy = {*packet, lmx_allocate(1, packet->piggyback_bytes + packet->message.bytes)};
    if (packet->piggyback)
        copy.packet.piggyback = memcpy(copy.bytes, packet->piggyback, packet->piggyback_bytes);
    copy.packet.message.body =
        memcpy(copy.bytes + packet->piggyback_bytes, packet->message.body, packet->message.bytes);
    LMX_PUSH(self->early, copy);
}

static void forget_early(recovery *self)
{
    while (self->early.count)
        free(self->early.at[--self->early.count].bytes);
}

static void deliver_early(recovery *self)
{
    if (self->driver.state->stage == LMX_COUNTING)
        return;
    for (size_t i = 0; i < self->early.count; i++)
        LMX_DO(receive, self->backend.below, self->lock, &self->early.at[i].packet);
    forget_early(self);
}

static void receive(lmx_backend *backend, lmx_instance *lock, const lmx_packet *packet)
{
    recovery *self = (recovery *)backend;
    if (packet->part == LMX_FOR_RECOVERY) {
        lmx_recovery_receive(&self->driver, &packet->message);
        deliver_early(self);
        return;
    }
    lmx_timing timing = lmx_recovery_timing(self->driver.state, packet->message.from);
    if (timing == LMX_KEEP)
        keep(self, packet);
    else if (timing == LMX_DELIVER)
        LMX_DO(receive, backend->below, lock, packet);
}

/* ---- What the state machine needs ---- */

static void send(lmx_recovery_driver *driver, int to, int type, const void *body, size_t bytes)
{
    lmx_port_send(&OWNER(driver, driver)->lock->port, to,
                  &(lmx_packet){{.type = type, lmx_engine.clock, bytes, body}, LMX_FOR_RECOVERY});
}

static lmx_standing standing(lmx_recovery_driver *driver)
{
    recovery *self = OWNER(driver, driver);
    lmx_standing own = {.holds = self->below.held};
    LMX_TELL(stand, self->backend.below, self->lock, &own);
    return own;
}

static void stop(lmx_recovery_driver *driver, int dead)
{
    recovery *self = OWNER(driver, driver);
    self->is_recovering = true;
    forget_early(self);
    lmx_port_set_timer(&self->lock->port, LMX_NEVER);
    trace_death(self, dead);
}

static void raise_least_version(recovery *self)
{
    if (self->lock->cargo)
        self->lock->cargo->least_version = (uint64_t)self->driver.state->epoch << LMX_EPOCH_SHIFT;
}

static void restart(lmx_recovery_driver *driver, const lmx_restart *agreed)
{
    recovery *self = OWNER(driver, driver);
    raise_least_version(self);
    LMX_DO(restart, self->backend.below, self->lock, driver->state, agreed);
}

/* A lock that is being freed sends nothing more, but its trace still shows who died. */
static void hear_of_deaths(lmx_backend *backend, lmx_instance *lock)
{
    recovery *self = (recovery *)backend;
    const lmx_comm *comm = lmx_comm_of(lock);
    for (int rank = 0; rank < comm->size; rank++) {
        if (!lmx_is_dead(&comm->deaths, rank) || self->driver.state->peers[rank].dead)
            continue;
        if (!lock->port.stopped) {
            lmx_recovery_death(&self->driver, rank);
            continue;
        }
        self->driver.state->peers[rank].dead = true;
        trace_death(self, rank);
    }
}

static void go_on_recovering(recovery *self)
{
    const lmx_recovery *state = self->driver.state;
    lmx_backend *below = self->backend.below;
    if (state->stage == LMX_SEATING && !lmx_look(below, self->lock).is_busy) {
        trace_barrier(self, true);
        lmx_recovery_settle(&self->driver);
    }
    if (state->stage != LMX_RUNNING)
        return;
    self->is_recovering = false;
    trace_barrier(self, false);
    if (self->below.phase == LMX_WAITING)
        LMX_DO(request, below, self->lock, self->below.asked);
}

/* A reader can leave nothing half done, so it needs no mark. */
static void look(lmx_backend *backend, lmx_instance *lock, lmx_status *status)
{
    recovery *self = (recovery *)backend;
    if (self->is_recovering)
        go_on_recovering(self);
    if (self->is_recovering) {
        *status = self->below;
        status->is_busy = status->is_delayed = true;
        return;
    }
    *status = self->below = lmx_look(backend->below, lock);
    self->spreads_news &= self->driver.state->owed > 0;
    self->clears_mark = self->clears_mark && !lmx_recovery_clear(&self->driver);
    status->is_busy |= self->spreads_news || self->clears_mark;
    if (status->held > lock->claimed && !status->is_delayed && status->asked.mode != LMX_READ)
        status->is_delayed = !lmx_recovery_mark(&self->driver);
}

static void tell_delay(lmx_backend *backend, lmx_instance *lock, lmx_text *text)
{
    const recovery *self = (const recovery *)backend;
    if (self->is_recovering)
        lmx_text_add(text, "all survivors of a death to restart ");
    else if (self->driver.state->owed && self->below.held)
        lmx_text_add(text, "all ranks to note that it enters ");
    else
        LMX_TELL(tell_delay, backend->below, lock, text);
}

/* ---- Marks and news ---- */

static void tick(recovery *self)
{
    self->is_ticking = true;
    lmx_port_set_timer(&self->port, lmx_now() + TICK);
}

static void on_timer(lmx_port *port)
{
    recovery *self = OWNER(port, port);
    self->is_ticking = false;
    if (self->lock->port.stopped)
        return;
    if (self->idle_ticks++ < (self->below.phase != LMX_IDLE ? MOST_TICKS_WAITING : 1))
        tick(self);
    else
        lmx_recovery_unmark(&self->driver, false);
}

static lmx_news news_of(int code)
{
    return code == LMX_DATA_LOST ? LMX_DATA_GONE : LMX_HOLDER_GONE;
}

static lmx_group suspects_of(const recovery *self, const lmx_grant *grant)
{
    return grant->suspects ? lmx_ids_group(&self->suspects.at[grant->suspects - 1])
                           : (lmx_group){0};
}

/* Returns the number for a grant. */
static int note_suspects(recovery *self)
{
    const lmx_recovery *state = self->driver.state;
    lmx_ids list = {0};
    for (int rank = 0; rank < state->size; rank++)
        if (lmx_recovery_suspects(state, rank))
            LMX_PUSH(list, rank);
    if (!list.count)
        return 0;
    for (size_t i = 0; i < self->suspects.count; i++) {
        const lmx_ids *known = &self->suspects.at[i];
        if (known->count == list.count &&
            memcmp(known->at, list.at, list.count * sizeof *list.at) == 0) {
            free(list.at);
            return (int)i + 1;
        }
    }
    LMX_PUSH(self->suspects, list);
    return (int)self->suspects.count;
}

static bool has_died(lmx_backend *backend, lmx_instance *lock, const lmx_grant *grant, int rank)
{
    const recovery *self = (const recovery *)backend;
    return grant ? lmx_ids_find(suspects_of(self, grant), rank) >= 0
                 : self->driver.state->peers[rank].dead;
}

static void finish(lmx_backend *backend, lmx_instance *lock, const lmx_grant *grant)
{
    recovery *self = (recovery *)backend;
    assert(!self->is_recovering);
    LMX_TELL(finish, backend->below, lock, grant); /* new data is now on its way to the buddy */
    if (grant->request.mode == LMX_READ)
        return;
    if (grant->news_for_next) {
        lmx_recovery_spread_news(&self->driver, news_of(grant->news_for_next),
                                 suspects_of(self, grant));
        self->spreads_news = self->driver.state->owed;
    } else if (standing(&self->driver).is_copying) {
        self->clears_mark = !lmx_recovery_clear(&self->driver);
    }
}

static void release(lmx_backend *backend, lmx_instance *lock, const lmx_grant *grant)
{
    recovery *self = (recovery *)backend;
    assert(!self->is_recovering);
    LMX_DO(release, backend->below, lock, grant);
    self->below.held -= grant->request.units;
    if (!self->driver.state->peers[self->driver.state->self].marked)
        return;
    bool lingers = self->is_ticking;
    if (!lingers) {
        lmx_nanoseconds now = lmx_now();
        lingers = self->paid_until - now >= BURST * TRICKLE;
        if (lingers)
            tick(self);
        else
            self->paid_until = (self->paid_until > now ? self->paid_until : now) + TRICKLE;
    }
    self->idle_ticks = 0;
    lmx_recovery_unmark(&self->driver, lingers);
}

static int tell_news(lmx_backend *backend, lmx_instance *lock, lmx_grant *grant)
{
    static const int codes[] = {[LMX_NO_NEWS] = LMX_OK,
                                [LMX_HOLDER_GONE] = LMX_OWNER_DIED,
                                [LMX_DATA_GONE] = LMX_DATA_LOST};
    lmx_recovery_driver *driver = &((recovery *)backend)->driver;
    grant->suspects = driver->state->deaths ? note_suspects((recovery *)backend) : 0;
    return codes[grant->request.mode == LMX_READ ? lmx_recovery_read_news(driver)
                                                 : lmx_recovery_take_news(driver)];
}

/* ---- Setting up ---- */

static bool carry(lmx_backend *backend, lmx_instance *lock, int which, size_t room,
                  lmx_error *error)
{
    bool has_room = LMX_DO(carry, backend->below, lock, which, room, error);
    raise_least_version((recovery *)backend);
    if (has_room && which == LMX_SLEEPERS) /* as a restart would have left it */
        lmx_parcel_renew(lock->cargo->parcels[which], 0, lock->cargo->least_version);
    return has_room;
}

static bool fill(lmx_backend *backend, lmx_instance *lock, const void *data)
{
    if (!LMX_DO(fill, backend->below, lock, data))
        lmx_recovery_add_news(&((recovery *)backend)->driver, LMX_DATA_GONE);
    return true;
}

static void start(lmx_backend *backend, lmx_instance *lock)
{
    ((recovery *)backend)->lock = lock;
    LMX_DO(start, backend->below, lock);
    hear_of_deaths(backend, lock);
}

static lmx_backend *open_recovery(lmx_plan *plan)
{
    lmx_comm *comm = plan->set->ports.comm;
    const lmx_family_facts *family = &lmx_families[plan->set->spec.algorithm->family];
    lmx_recovery *state = lmx_allocate(1, lmx_recovery_size(comm->size));
    recovery *self = lmx_allocate(1, sizeof *self);
    assert(plan->set->count == 1);
    self->driver = (lmx_recovery_driver){state, send, standing, stop, restart};
    self->owner = (lmx_port_owner){comm, .on_timer = on_timer};
    lmx_recovery_open(state, comm->rank, comm->size, !family->counts_units);
    lmx_port_open(&self->port, &self->owner);
    return &self->backend;
}

static void free_recovery(lmx_backend *backend)
{
    recovery *self = (recovery *)backend;
    forget_early(self);
    lmx_port_close(&self->port);
    free(self->early.at);
    while (self->suspects.count)
        free(self->suspects.at[--self->suspects.count].at);
    free(self->suspects.at);
    free(self->driver.state);
}

/* What it refuses needs collectives, which a death can leave halfway. */
static const char *unfit(const lmx_spec *spec)
{
    if (lmx_families[spec->algorithm->family].has_ranges)
        return "a lock on ranges cannot survive deaths; leave out survive=yes";
    return spec->broadcast ? "survive=yes does not go with broadcast=collective; leave one out"
           : spec->layout == LMX_LAYOUT_HARDWARE
               ? "survive=yes does not go with layout=hardware; leave one out"
           : lmx_families[spec->algorithm->family].has_items &&
                   !(spec->algorithm->traits & LMX_GRANTS_WANTED)
               ? "survive=yes needs a pool algorithm with the trait LMX_GRANTS_WANTED"
               : NULL;
}

const lmx_component lmx_recovery_component = {
    .name = "recovery",
    .needs = LMX_NEEDS_FAULT_TOLERANCE,
    .offers = LMX_SURVIVES,
    .unfit = unfit,
    .open = open_recovery,
    .free = free_recovery,
    .start = start,
    .look = look,
    .finish = finish,
    .release = release,
    .receive = receive,
    .carry = carry,
    .fill = fill,
    .tell_delay = tell_delay,
    .hear_of_deaths = hear_of_deaths,
    .tell_news = tell_news,
    .has_died = has_died,
};
