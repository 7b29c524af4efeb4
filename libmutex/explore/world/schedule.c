#include "recorder/process/next.h"

#include "base/random.h"
#include "explore/world/delays.h"
#include "explore/world/network.h"
#include "explore/world/schedule.h"
#include "explore/world/wakes.h"
#include "recorder/process/sites.h"

#include <assert.h>
#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#define POLL (2 * LMX_MICROSECOND)
/* What a real sleep takes beyond its time. */
#define OVERSLEEP (50 * LMX_MICROSECOND)
#define LONGEST_POLL LMX_SECOND
#define DAY (86400 * LMX_SECOND)
#define ENDLESS_LOOP (30 * DAY)
#define ENDLESS_SLEEP (365 * DAY)
#define END_OF_TIME (50 * ENDLESS_SLEEP)

enum { BUSY_CALLS = 32, CLOCK_WATCHING = 16, LOCKED_CALLS = 8, LINES_WITHOUT_END = 1000 };
/* A loop that waits is slowed down: after SLOWER_POLLS calls, or SLOWER_SLEEPS if it sleeps, its
 * rounds take four times as long. After PAST_ALL_BOUNDS calls, even the user's bound on delays no
 * longer limits its rests. */
enum { SLOWER_POLLS = 48, SLOWER_SLEEPS = 2048, PAST_ALL_BOUNDS = 50000 };

_Thread_local int schedule_locks_held, schedule_points_off;
void (*schedule_on_switch)(bool runs);

/* ---- The baton ---- */

/* Ends all delays, now and for the rest of the run, so that the program has a chance to finish. */
static void become_calm(void)
{
    world->is_calm = true;
    network_end_delays();
    for (explore_delay *d = outcome->delays; d < outcome->delays + outcome->delay_count; d++)
        d->length = d->time + d->length > world->now ? world->now - d->time : d->length;
    EACH_THREAD(t)
    if (t->is_held_up)
        t->due = t->earliest > world->now ? t->earliest : world->now;
}

/* Moves the clock on to the next thread that is due, and delivers the messages that arrive before
 * then. Returns NULL if no thread will ever be due. */
static thread *first_due(void)
{
    for (;;) {
        thread *first = NULL;
        EACH_THREAD(t)
        first = t->due < (first ? first->due : LMX_NEVER) ? t : first;
        lmx_nanoseconds arrival = network_next_arrival(),
                        next = first && first->due < arrival ? first->due : arrival;
        if (next == LMX_NEVER || world->is_over)
            return NULL;
        if (!world->is_calm && plan->time_limit && next > plan->time_limit / 2) {
            world->now = plan->time_limit / 2;
            become_calm();
            continue;
        }
        world->now = next > world->now ? next : world->now;
        if (next != arrival)
            return first;
        network_deliver_next();
    }
}

/* No thread is due. But one whose busy loop counts may really be computing, and only seem to wait.
 * So before the run is called stuck, such a thread gets to go on. */
static thread *last_resort(void)
{
    EACH_THREAD(t)
    {
        if (t->spin == COUNTING_SPIN && !world->is_over) {
            world->may_compute = true;
            return t;
        }
    }
    return NULL;
}

static thread *choose_next(void)
{
    world->running = NULL;
    world->turns++;
    thread *next = first_due();
    world->running = next = next ? next : last_resort();
    if (world->now > END_OF_TIME)
        world_end_with(TAPE_LIMIT, "the run has reached the limit of 50 years of virtual time");
    if (!next && !world->is_over) {
        world->is_stuck = true;
        world_end();
    }
    return world->is_over ? NULL : next;
}

static void hand_to(thread *next)
{
    if (!next)
        return;
    next->baton = 1;
    NEXT(syscall)(SYS_futex, &next->baton, FUTEX_WAKE, 1, NULL);
}

void schedule_note_turn(void)
{
    if (me->streak <= BUSY_CALLS)
        outcome->schedule = lmx_stir(outcome->schedule,
                                     (uint64_t)me->place * EXPLORE_MOST_RANKS + (uint64_t)me->rank);
}

void schedule_next(void)
{
    hand_to(choose_next());
}

void schedule_await_baton(void)
{
    while (!me->baton)
        NEXT(syscall)(SYS_futex, &me->baton, FUTEX_WAIT, 0, NULL);
    me->baton = 0;
    /* Wait until a thread that has ended is really gone. Otherwise its last steps, in the C
     * library, would race with this thread. */
    while (world->dying_thread &&
           NEXT(syscall)(SYS_tgkill, world->dying_process, world->dying_thread, 0) == 0)
        NEXT(syscall)(SYS_sched_yield);
    world->dying_thread = 0;
}

static void let_others_run(void)
{
    int saved = errno;
    bool was_inside = self.inside;
    self.inside = true;
    if (me->woken_by || me->due == LMX_NEVER) {
        me->recorded = self;
        me->site = site_here();
    } else if (world->lines_in_a_row > LINES_WITHOUT_END / 2) { /* it may poll between its lines */
        me->recorded = self;
    }
    thread *next = choose_next();
    if (next != me) {
        schedule_on_switch(false);
        hand_to(next);
        schedule_await_baton();
        schedule_on_switch(true);
    }
    assert(me);
    me->woken_by = 0;
    me->object = NULL;
    me->is_held_up = me->is_exhausted = false;
    self.inside = was_inside;
    errno = saved;
}

/* ---- Time ---- */

lmx_nanoseconds schedule_time(void)
{
    return world->now - me->credit;
}

lmx_nanoseconds schedule_date_at_start(void)
{
    return EXPLORE_EPOCH + (lmx_nanoseconds)(lmx_scramble(plan->seed) % (uint64_t)ENDLESS_SLEEP);
}

waiting waiting_until(const char *call, const void *object, const struct timespec *deadline)
{
    waiting w = {call, object,
                 .is_timed = deadline && deadline->tv_sec < LMX_NEVER / LMX_SECOND - 1,
                 .is_pause = true};
    if (w.is_timed) {
        w.time = deadline->tv_sec * LMX_SECOND + deadline->tv_nsec;
        w.time -= schedule_time() + (w.time >= EXPLORE_EPOCH ? schedule_date_at_start() : 0);
    }
    return w;
}

void schedule_note_wait(lmx_nanoseconds since)
{
    if (world->ranks[me->rank].last_pause > since)
        schedule_note_pause(world->ranks[me->rank].last_pause);
}

void schedule_note_pause(lmx_nanoseconds until)
{
    if (self.ignored)
        return;
    self.paused_until = EXPLORE_EPOCH + until;
    if (until > world->ranks[me->rank].last_pause)
        world->ranks[me->rank].last_pause = until;
}

/* Counts a call of the running thread. Returns whether it has made so many, with nothing happening,
 * that it is taken to be in a loop that waits. */
static bool count_call(const char *call)
{
    world_note_errno();
    world->calls++;
    me->call = call;
    me->quiet_calls++;
    if (++me->streak <= BUSY_CALLS) {
        me->streak_began = world->now;
        wake_rank(me->rank, BY_CHANGE);
    }
    return me->streak > BUSY_CALLS;
}

static lmx_nanoseconds at_most(lmx_nanoseconds length, lmx_nanoseconds most, lmx_nanoseconds least)
{
    return length < least || most < least ? least : length < most ? length : most;
}

/* Passes the time for one call in a loop that waits. The call would really take `length`, but it
 * costs more the longer the loop has lasted. The thread pays for many calls with one long rest, and
 * what is left of that is its `credit`. While the credit lasts, it goes on at once. */
static void go_round(lmx_nanoseconds length, bool sleeps, const void *object)
{
    static _Thread_local int calls_with_lock;
    bool is_bound = plan->longest_delay && me->quiet_calls < PAST_ALL_BOUNDS;
    me->calls_awake = sleeps ? 0 : me->calls_awake + 1;
    double slowing = 1 + (sleeps ? (double)me->streak / SLOWER_SLEEPS
                                 : (double)me->calls_awake / SLOWER_POLLS),
           stretched = (double)length * slowing * slowing;
    lmx_nanoseconds cost =
        at_most(stretched < LONGEST_POLL ? (lmx_nanoseconds)stretched : LONGEST_POLL,
                is_bound ? plan->longest_delay / 4 : LONGEST_POLL, length);
    if (me->credit >= cost && me->quiet_calls < plan->patience) {
        me->credit -= cost;
        return;
    }
    if (!sleeps && schedule_locks_held && ++calls_with_lock % LOCKED_CALLS)
        return;
    lmx_nanoseconds lasted = world->now - me->streak_began,
                    rest =
                        at_most(lasted / 4, is_bound ? plan->longest_delay / 4 : LMX_NEVER, cost),
                    end = world->now + rest;
    outcome->habits.polls = true;
    me->is_exhausted =
        me->quiet_calls >= plan->patience || world->now - world->last_event > ENDLESS_LOOP;
    me->due = me->is_exhausted ? LMX_NEVER : end;
    me->earliest = world->now + length;
    me->woken_by = BY_CHANGE;
    me->object = object;
    wake_rank(me->rank, BY_SIBLING);
    let_others_run();
    me->credit = world->now == end && me->streak && !me->was_signalled ? rest - cost : 0;
}

static void pass_point(point_kind kind, const char *call)
{
    duration d = delays_at_point(kind, call);
    me->earliest = world->now + d.usual;
    me->due = me->earliest + d.extra;
    me->is_held_up = true;
    if (d.extra) /* waking a spinning thread is slow, and only worth it if this one is delayed */
        wake_rank(me->rank, BY_SIBLING);
    let_others_run();
}

void schedule_point(point_kind kind, const char *call)
{
    const rank_state *own = &world->ranks[me->rank];
    if (schedule_points_off)
        return;
    /* As Python starts, it takes its lock more or less often, by what is in the program's folder
     * and where its output goes. A replay must not depend on that, and no other thread is there
     * yet. */
    if (kind == AT_THREADS && !own->has_started && own->threads == 1) {
        world->calls++;
        return;
    }
    me->was_signalled = false;
    if (count_call(call))
        go_round(POLL, false, NULL);
    else
        pass_point(kind, call);
}

lmx_nanoseconds schedule_read_clock(const char *call)
{
    me->was_signalled = false;
    if (count_call(call))
        go_round(POLL, false, NULL);
    else
        world->now += POLL / BUSY_CALLS;
    if (me->clock_reads >= CLOCK_WATCHING && me->streak > BUSY_CALLS)
        schedule_note_pause(schedule_time());
    me->clock_reads += me->clock_reads < CLOCK_WATCHING;
    return schedule_time();
}

bool schedule_wait(waiting w)
{
    bool is_timed = w.is_timed && w.time < ENDLESS_SLEEP;
    bool loops = count_call(w.call) && is_timed;
    lmx_nanoseconds length = is_timed ? (w.time > 0 ? w.time : 0) + OVERSLEEP : 0;
    me->was_signalled = false;
    me->has_slept |= is_timed;
    me->clock_reads = 0;
    if (is_timed && w.is_pause && !self.ignored)
        delays_note_duration(w.time);
    if (loops) {
        go_round(length, true, w.object);
    } else {
        wake_rank(me->rank, BY_SIBLING);
        me->credit = 0;
        me->due = is_timed ? world->now + length : LMX_NEVER;
        me->earliest = world->now;
        me->object = w.object;
        me->woken_by = w.woken_by;
        let_others_run();
    }
    bool times_out = is_timed && !me->was_signalled;
    if (times_out && w.is_pause)
        schedule_note_pause(schedule_time());
    if (times_out && !loops && !self.ignored)
        world->churn = 0;
    if (times_out && !loops)
        pass_point(AT_SLEEP, w.call);
    return !times_out;
}

void schedule_spin(spin_kind kind, bool has_changed)
{
    world->calls++;
    if (has_changed) {
        count_call(NULL);
        wake_rank(me->rank, BY_SIBLING);
    }
    me->call = NULL;
    me->credit = 0;
    me->due = LMX_NEVER;
    me->earliest = world->now;
    me->woken_by = BY_SIBLING;
    me->spin = kind;
    let_others_run();
    me->spin = NO_SPIN;
}

/* ---- The end of a run that would go on for ever ---- */

/* A run that is past its limit stops at its next message. It does not stop at a printed line, since
 * a program that hangs may still print, and that hang should be found. Only a very long row of
 * lines stops it too, and not before the limit on events, if it has one. */
void schedule_note_event(uint64_t what, bool is_line)
{
    world->last_event = world->now;
    world->lines_in_a_row = is_line ? world->lines_in_a_row + 1 : 0;
    outcome->habits.events++;
    bool is_late =
        plan->time_limit && world->now >= plan->time_limit && !(is_line && plan->event_limit);
    is_late |= plan->event_limit && outcome->habits.events > plan->event_limit;
    if (is_late && (!is_line || world->lines_in_a_row > LINES_WITHOUT_END)) {
        outcome->was_stopped = true;
        outcome->only_printed = is_line;
        me->recorded = self;
        if (plan->should_end)
            world_end_with(TAPE_LIMIT,
                           "with no delays the program ends, but this run had not after %lld "
                           "messages and lines",
                           (long long)plan->event_limit);
        world_end();
    }
    wake_for_event(me->rank, what);
    if (!world->is_calm && plan->calm_after && outcome->habits.events > plan->calm_after)
        become_calm();
}
