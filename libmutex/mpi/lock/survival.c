#include "mpi/lock/survival.h"

#include "mpi/lock/algorithm_backend.h"
#include "mpi/lock/observer.h"

enum { RIDER_NUMBER = 3 };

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
    lmx_rider rider;
    lmx_recovery_driver driver;
    lmx_port port; /* for its timer, and for news of deaths */
    LMX_ARRAY(early_packet) early;
    bool is_recovering;
    bool spreads_news, clears_mark; /* and so the holder that is leaving must wait */

    lmx_nanoseconds paid_until; /* each mark that is taken back at once moves it on */
    bool is_ticking;
    int idle_ticks;
} survival;

#define OWNER(pointer, field) ((survival *)((char *)(pointer)-offsetof(survival, field)))

static void tell(survival *s, lmx_recovery_step step, int number)
{
    LMX_TELL_OBSERVERS(recovers, (s->rider.lock, step, number));
}

/* ---- Packets that come early ---- */

static void keep(survival *s, const lmx_packet *packet)
{
    early_packet copy = {*packet, lmx_allocate(1, packet->piggyback_bytes + packet->message.bytes)};
    if (packet->piggyback)
        copy.packet.piggyback = memcpy(copy.bytes, packet->piggyback, packet->piggyback_bytes);
    copy.packet.message.body =
        memcpy(copy.bytes + packet->piggyback_bytes, packet->message.body, packet->message.bytes);
    LMX_PUSH(s->early, copy);
}

static void forget_early(survival *s)
{
    while (s->early.count)
        free(s->early.at[--s->early.count].bytes);
}

static void deliver_early(survival *s)
{
    if (s->driver.state->stage == LMX_COUNTING)
        return;
    for (size_t i = 0; i < s->early.count; i++)
        s->rider.lock->port.receive(&s->rider.lock->port, &s->early.at[i].packet);
    forget_early(s);
}

static bool admits(lmx_rider *rider, const lmx_packet *packet)
{
    survival *s = (survival *)rider;
    lmx_timing timing = packet->part == RIDER_NUMBER
                            ? LMX_DELIVER
                            : lmx_recovery_timing(s->driver.state, packet->message.from);
    if (timing == LMX_KEEP)
        keep(s, packet);
    return timing == LMX_DELIVER;
}

/* ---- The machine's driver ---- */

static void send(lmx_recovery_driver *driver, int to, int type, const void *body, size_t bytes)
{
    lmx_port_send(&OWNER(driver, driver)->rider.lock->port, to,
                  &(lmx_packet){{.type = type, lmx_engine.clock, bytes, body}, RIDER_NUMBER});
}

static lmx_standing standing(lmx_recovery_driver *driver)
{
    lmx_lock *lock = OWNER(driver, driver)->rider.lock;
    lmx_standing own = {.holds = lock->backend->held};
    LMX_EACH_RIDER (rider, lock, stand)
        rider->table->stand(rider, &own);
    return own;
}

static void stop(lmx_recovery_driver *driver, int dead)
{
    survival *s = OWNER(driver, driver);
    s->is_recovering = true;
    forget_early(s);
    lmx_port_set_timer(&s->rider.lock->port, LMX_NEVER);
    tell(s, LMX_HEARS_OF_DEATH, dead);
}

static void restart(lmx_recovery_driver *driver, const lmx_restart *agreed)
{
    lmx_lock *lock = OWNER(driver, driver)->rider.lock;
    tell(OWNER(driver, driver), LMX_RESTARTS, driver->state->epoch);
    lock->restart = *agreed;
    lock->port.fence = lock->port.fence > agreed->base ? lock->port.fence : agreed->base;
    lock->attempts.is_taken = true; /* ends a try, whose question is lost */
    LMX_EACH_RIDER (rider, lock, restart)
        rider->table->restart(rider, agreed);
    lmx_algorithm_backend_restart(lmx_as_algorithm_backend(lock->backend), &lock->spec,
                                  driver->state, &lock->state);
}

static void receive(lmx_rider *rider, const lmx_packet *packet)
{
    lmx_recovery_receive(&((survival *)rider)->driver, &packet->message);
    deliver_early((survival *)rider);
}

/* A lock that is being freed sends nothing more, but its trace still shows who died. */
static void on_death(lmx_port *port)
{
    survival *s = OWNER(port, port);
    lmx_lock *lock = s->rider.lock;
    for (int rank = 0; lock->started && rank < port->comm->size; rank++) {
        if (!lmx_is_dead(&port->comm->deaths, rank) || s->driver.state->peers[rank].dead)
            continue;
        if (!lock->port.stopped) {
            lmx_recovery_death(&s->driver, rank);
            continue;
        }
        s->driver.state->peers[rank].dead = true;
        tell(s, LMX_HEARS_OF_DEATH, rank);
    }
    if (lock->started && !lock->port.stopped)
        lmx_lock_update(lock);
}

static void start(lmx_rider *rider)
{
    on_death(&((survival *)rider)->port);
}

static bool is_seated(const lmx_rider *own)
{
    LMX_EACH_RIDER (rider, own->lock, is_busy)
        if (rider != own && rider->table->is_busy(rider))
            return false;
    return !lmx_as_algorithm_backend(own->lock->backend)->unseated;
}

static bool pauses(lmx_rider *rider)
{
    survival *s = (survival *)rider;
    const lmx_recovery *state = s->driver.state;
    if (state->stage == LMX_SEATING && is_seated(rider)) {
        tell(s, LMX_SETTLES, state->epoch);
        lmx_recovery_settle(&s->driver);
    }
    if (s->is_recovering && state->stage == LMX_RUNNING) {
        s->is_recovering = false;
        tell(s, LMX_RUNS_AGAIN, state->epoch);
    }
    if (!s->is_recovering) {
        s->spreads_news &= state->owed > 0;
        s->clears_mark = s->clears_mark && !lmx_recovery_clear(&s->driver);
    }
    return s->is_recovering;
}

static bool is_busy(const lmx_rider *rider)
{
    const survival *s = (const survival *)rider;
    return s->is_recovering || s->spreads_news || s->clears_mark;
}

static bool tell_delay(const lmx_rider *rider, lmx_text *text)
{
    const survival *s = (const survival *)rider;
    bool is_marking = s->driver.state->owed && rider->lock->backend->held;
    if (s->is_recovering || is_marking)
        lmx_text_add(text, s->is_recovering ? "all survivors of a death to restart "
                                            : "all ranks to note that it enters ");
    return s->is_recovering || is_marking;
}

/* ---- Marks ---- */

static bool prepare(lmx_rider *rider)
{
    return lmx_recovery_mark(&((survival *)rider)->driver);
}

static void tick(survival *s)
{
    s->is_ticking = true;
    lmx_port_set_timer(&s->port, lmx_now() + TICK);
}

static void on_timer(lmx_port *port)
{
    survival *s = OWNER(port, port);
    const lmx_lock *lock = s->rider.lock;
    s->is_ticking = false;
    if (lock->port.stopped)
        return;
    if (s->idle_ticks++ < (lock->queue.count ? MOST_TICKS_WAITING : 1))
        tick(s);
    else
        lmx_recovery_unmark(&s->driver, false);
}

static lmx_news news_of(int code)
{
    return code == LMX_DATA_LOST ? LMX_DATA_GONE : LMX_HOLDER_GONE;
}

/* This rider comes last, so any guarded data is on its way to the buddy by now. */
static void leave(lmx_rider *rider, const lmx_thread_request *holder)
{
    survival *s = (survival *)rider;
    if (holder->news_for_next) {
        lmx_recovery_spread_news(&s->driver, news_of(holder->news_for_next));
        s->spreads_news = s->driver.state->owed;
    } else if (standing(&s->driver).is_copying) {
        s->clears_mark = !lmx_recovery_clear(&s->driver);
    }
}

static void add_news(lmx_rider *rider, int news)
{
    lmx_recovery_add_news(&((survival *)rider)->driver, news_of(news));
}

static void released(lmx_rider *rider)
{
    survival *s = (survival *)rider;
    bool lingers = s->is_ticking;
    if (!lingers) {
        lmx_nanoseconds now = lmx_now();
        lingers = s->paid_until - now >= BURST * TRICKLE;
        if (lingers)
            tick(s);
        else
            s->paid_until = (s->paid_until > now ? s->paid_until : now) + TRICKLE;
    }
    s->idle_ticks = 0;
    lmx_recovery_unmark(&s->driver, lingers);
}

static int tell_news(lmx_rider *rider)
{
    static const int codes[] = {[LMX_NO_NEWS] = LMX_OK,
                                [LMX_HOLDER_GONE] = LMX_OWNER_DIED,
                                [LMX_DATA_GONE] = LMX_DATA_LOST};
    int code = codes[lmx_recovery_take_news(&((survival *)rider)->driver)];
    if (code)
        lmx_lock_note(rider->lock, "is told: %s", lmx_strerror(code));
    return code;
}

static void destroy(lmx_rider *rider)
{
    survival *s = (survival *)rider;
    forget_early(s);
    lmx_port_close(&s->port);
    free(s->early.at);
    free(s->driver.state);
    free(s);
}

static const lmx_rider_table table = {RIDER_NUMBER,
                                      receive,
                                      destroy,
                                      .prepare = prepare,
                                      .tell_delay = tell_delay,
                                      .leave = leave,
                                      .is_busy = is_busy,
                                      .start = start,
                                      .admits = admits,
                                      .pauses = pauses,
                                      .released = released,
                                      .tell_news = tell_news,
                                      .add_news = add_news};

void lmx_survival_add(lmx_lock *lock)
{
    lmx_comm *comm = lock->port.comm;
    lmx_recovery *state = lmx_allocate(1, lmx_recovery_size(comm->size));
    survival *s = lmx_allocate(1, sizeof *s);
    *s = (survival){{&table}, {state, send, standing, stop, restart}, {NULL, on_timer, on_death}};
    lmx_recovery_open(state, comm->rank, comm->size, lock->spec.algorithm->family == LMX_MUTEX);
    lmx_port_open(&s->port, comm);
    lock->restart.buddy = lmx_recovery_buddy(state, comm->rank);
    lmx_lock_add_rider(lock, &s->rider);
}
