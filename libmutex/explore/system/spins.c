#include "recorder/process/next.h"

#include "base/random.h"
#include "explore/system/cancel.h"
#include "explore/system/spins.h"
#include "explore/world/schedule.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#ifndef __x86_64__
static void do_nothing(bool runs) {}

bool spins_prepare(void)
{
    schedule_on_switch = do_nothing;
    return true;
}

void spins_begin_thread(void) {}
void spins_end_thread(void) {}
#else

#define TICK_SIGNAL (SIGRTMAX - 1)
#define SLOW_TICK (4 * LMX_MILLISECOND)
#define QUICK_TICK (30 * LMX_MICROSECOND)
#define LONGEST_TICK (500 * LMX_MILLISECOND)
/* A step takes a few microseconds, so a computation is stepped for a small share of its time. */
#define TIME_A_STEP (32 * LMX_MICROSECOND)
#define COUNTS_AFTER (2 * LMX_MILLISECOND)

enum { TRAP_FLAG = 0x100, STATUS_FLAGS = 0x8d5, LEAST_STEPS = 48, MOST_STEPS = 32768 };
enum {
    LAPS = 4,
    COUNTING_LAPS = 32,
    RED_ZONE = 128,
    LOCALS = 256,
    VECTOR_BYTES = 8 * 16 + 16 * 16
};

/* One stepped instruction: a hash of the state that it leaves, a hash of only the path that it
 * takes, and its address. */
typedef struct {
    uint64_t state, way, place;
} step;

typedef enum { RUNS_FREE, LOOKS, SEEKS, RECHECKS } mode;

/* Shared by all runs. Knowing that the program has busy loops makes later runs quicker, but does
 * not change what happens in them. */
static struct {
    int steps_needed;
} * known;

static step trail[MOST_STEPS]; /* of whichever thread looks */

static _Thread_local struct {
    int slow_timer, quick_timer;
    bool has_quick_timer, is_quick;
    int64_t calls;
    lmx_nanoseconds quiet, tick, next_look, since;
    mode mode;
    int steps, budget, anchor, length;
    spin_kind kind;
    step stop;
    uint64_t lap, whole_lap;
    bool has_floats;
} own;

/* ---- Timers ---- */

static int new_timer(clockid_t clock)
{
    int timer = -1;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
    event._sigev_un._tid = me->id;
    NEXT(syscall)(SYS_timer_create, clock, &event, &timer);
    return timer;
}

static void set_timer(int timer, lmx_nanoseconds period)
{
    struct timespec time = {period / LMX_SECOND, period % LMX_SECOND};
    NEXT(syscall)(SYS_timer_settime, timer, 0, &(struct itimerspec){time, time}, NULL);
}

static void set_quick_timer(lmx_nanoseconds period)
{
    if (!own.has_quick_timer)
        own.quick_timer = new_timer(CLOCK_MONOTONIC);
    own.has_quick_timer = true;
    own.tick = period ? period : SLOW_TICK;
    own.is_quick = period;
    set_timer(own.quick_timer, period);
}

static void on_switch(bool runs)
{
    if (runs ? known->steps_needed && world->ranks[me->rank].live_threads > 1 &&
                   own.mode == RUNS_FREE
             : own.is_quick)
        set_quick_timer(runs ? QUICK_TICK : 0);
}

void spins_begin_thread(void)
{
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, TICK_SIGNAL);
    sigaddset(&ours, SIGTRAP);
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
    own.slow_timer = new_timer(CLOCK_THREAD_CPUTIME_ID);
    own.tick = SLOW_TICK;
    set_timer(own.slow_timer, SLOW_TICK);
    on_switch(true);
}

void spins_end_thread(void)
{
    NEXT(syscall)(SYS_timer_delete, own.slow_timer);
    if (own.has_quick_timer)
        NEXT(syscall)(SYS_timer_delete, own.quick_timer);
    own.has_quick_timer = own.is_quick = false;
}

/* ---- Steps ---- */

/* NOLINTBEGIN(performance-no-int-to-ptr) */
static const unsigned char *opcode_at(const ucontext_t *context)
{
    const unsigned char *code = (const unsigned char *)context->uc_mcontext.gregs[REG_RIP];
    while (*code == 0x66 || *code == 0xf2 || *code == 0xf3 || (*code & 0xf0) == 0x40)
        code++;
    return code;
}

/* It reads across the program's variables, and so across the gaps that a sanitizer leaves there. */
__attribute__((no_sanitize("address"))) static uint64_t stir_stack(uint64_t state, greg_t top)
{
    const volatile uint64_t *words = (const volatile uint64_t *)((top - RED_ZONE) & ~(greg_t)7);
    for (size_t i = 0; i < (RED_ZONE + LOCALS) / sizeof *words; i++)
        state = lmx_stir(state, words[i]);
    return state;
}

static bool is_at_system_call(const ucontext_t *context)
{
    const unsigned char *code = opcode_at(context);
    return code[0] == 0x0f && code[1] == 0x05;
}

static step step_at(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    const unsigned char *code = opcode_at(context);
    uint64_t flags = (uint64_t)registers[REG_EFL] & STATUS_FLAGS,
             place = (uint64_t)registers[REG_RIP];
    uint64_t state = lmx_hash(registers, (REG_RIP + 1) * sizeof *registers, flags);
    state = lmx_hash(context->uc_mcontext.fpregs->_st, VECTOR_BYTES, state);
    state = stir_stack(state, registers[REG_RSP]);
    bool branches = (code[0] & 0xf0) == 0x70 || (code[0] == 0x0f && (code[1] & 0xf0) == 0x80);
    unsigned char compares = code[0] == 0x0f   ? code[1]
                             : code[0] == 0xc5 ? code[2]
                             : code[0] == 0xc4 ? code[3]
                                               : 0;
    own.has_floats |= (compares & 0xfe) == 0x2e || code[0] == 0xdb || code[0] == 0xdf;
    return (step){state, lmx_stir(place + (uint64_t)registers[REG_RSP], branches ? flags : 0),
                  place};
}
/* NOLINTEND(performance-no-int-to-ptr) */

static uint64_t mark_of(step s, spin_kind kind)
{
    return kind == EXACT_SPIN ? s.state : s.way;
}

static bool repeats(int length, int laps, spin_kind kind)
{
    bool same = length && laps * length <= own.steps;
    for (int i = own.steps - 1; same && i >= own.steps - (laps - 1) * length; i--)
        same = mark_of(trail[i], kind) == mark_of(trail[i - length], kind);
    return same;
}

/* Chooses where in the loop the thread will stop: at the lowest address. That is in the program
 * itself, and not in a library whose lock the thread might hold. */
static void seek_stop(int length, spin_kind kind)
{
    own.stop = trail[own.steps - 1];
    own.whole_lap = 0;
    for (const step *s = trail + own.steps - length; s < trail + own.steps; s++) {
        own.whole_lap += mark_of(*s, kind);
        if (s->place != own.stop.place ? s->place < own.stop.place
                                       : mark_of(*s, kind) < mark_of(own.stop, kind))
            own.stop = *s;
    }
    known->steps_needed = own.steps > known->steps_needed ? own.steps : known->steps_needed;
    own.mode = SEEKS;
    own.length = length;
    own.kind = kind;
    own.steps = 0;
}

/* Tells a waiting loop from a computation. A loop that waits, even if it counts its rounds, has the
 * same flags at each branch every time round. A computation does not. */
static void look(step now)
{
    trail[own.steps++] = now;
    int length = own.steps - 1 - own.anchor;
    if (!own.length && length && now.state == trail[own.anchor].state)
        own.length = length;
    if (!own.length && length > own.anchor)
        own.anchor = own.steps - 1;
    if (own.length && own.steps >= own.anchor + LAPS * own.length) {
        if (repeats(own.length, LAPS, EXACT_SPIN)) {
            seek_stop(own.length, EXACT_SPIN);
            return;
        }
        own.length = 0;
    }
    if (own.steps < own.budget)
        return;
    own.mode = RUNS_FREE;
    for (length = 1; own.quiet >= COUNTS_AFTER && !own.has_floats && !world->may_compute &&
                     own.mode == RUNS_FREE && COUNTING_LAPS * length <= own.steps;
         length++)
        if (repeats(length, own.steps / length, COUNTING_SPIN) &&
            world->ranks[me->rank].live_threads > 1)
            seek_stop(length, COUNTING_SPIN);
}

static void give_way(bool has_changed)
{
    if (has_changed)
        own.since = world->now;
    schedule_spin(own.kind, has_changed);
    schedule_note_wait(own.since);
    cancel_if_asked(true);
    own.calls = world->calls;
    own.mode = world->may_compute ? RUNS_FREE : RECHECKS;
    own.steps = 0;
    own.lap = 0;
    own.quiet = own.next_look = 0;
}

static void on_step(int number, siginfo_t *info, void *opaque)
{
    ucontext_t *context = opaque;
    if (own.mode == RUNS_FREE) { /* the program's own trap */
        signal(SIGTRAP, SIG_DFL);
        raise(SIGTRAP);
    } else if (self.inside || own.calls != world->calls || is_at_system_call(context)) {
        own.mode = RUNS_FREE;
    } else if (own.mode == LOOKS) {
        look(step_at(context));
    } else {
        uint64_t mark = mark_of(step_at(context), own.kind);
        bool is_there = mark == mark_of(own.stop, own.kind);
        own.lap += mark;
        own.steps++;
        if (is_there && (own.mode == SEEKS || own.steps == own.length))
            give_way(own.mode == SEEKS || own.lap != own.whole_lap);
        else if (own.steps >= own.length)
            own.mode = RUNS_FREE;
    }
    if (own.mode != RUNS_FREE)
        return;
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    if (known->steps_needed && !self.inside)
        set_quick_timer(own.quiet < QUICK_TICK || own.calls != world->calls ? QUICK_TICK
                        : own.quiet < LONGEST_TICK                          ? own.quiet
                                                                            : LONGEST_TICK);
}

static void on_tick(int number, siginfo_t *info, void *opaque)
{
    ucontext_t *context = opaque;
    if (!is_scheduled() || world->running != me || own.mode != RUNS_FREE || outcome->stopped_thread)
        return;
    if (own.calls != world->calls) {
        own.calls = world->calls;
        own.quiet = own.next_look = 0;
        if (own.is_quick && own.tick != QUICK_TICK)
            set_quick_timer(QUICK_TICK);
        return;
    }
    own.quiet += own.tick;
    /* A system call is never stepped: it might block the trap, or hand it on to a new thread. */
    if (own.quiet < own.next_look || is_at_system_call(context))
        return;
    lmx_nanoseconds budget = own.quiet / TIME_A_STEP;
    if (budget < 2 * known->steps_needed && world->ranks[me->rank].live_threads > 1)
        budget = budget * 16 < 2 * known->steps_needed ? budget * 16 : 2 * known->steps_needed;
    own.next_look = own.quiet + (own.quiet < LONGEST_TICK ? own.quiet : LONGEST_TICK);
    own.budget = budget < LEAST_STEPS  ? LEAST_STEPS
                 : budget > MOST_STEPS ? MOST_STEPS
                                       : (int)budget;
    own.steps = own.anchor = own.length = 0;
    own.has_floats = false;
    own.mode = LOOKS;
    if (own.is_quick)
        set_quick_timer(0);
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

bool spins_prepare(void)
{
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_RESTART, .sa_sigaction = on_step};
    sigaddset(&action.sa_mask, TICK_SIGNAL);
    sigaction(SIGTRAP, &action, NULL);
    action.sa_sigaction = on_tick;
    sigaction(TICK_SIGNAL, &action, NULL);
    schedule_on_switch = on_switch;
    known = mmap(NULL, sizeof *known, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return known != MAP_FAILED;
}
#endif
