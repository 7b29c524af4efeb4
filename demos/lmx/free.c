/* A free run: each rank does its own steps in real time, and takes messages as they come. */
#include "core/heap.h"
#include "mpi/engine.h"
#include "ranks.h"

#include <stdio.h>

#define TICK LMX_MILLISECOND

/* A token that has paused this often at one process, with nobody served, never will serve. */
enum { FRUITLESS_PAUSES = 64 };

/* Summed over the ranks, again and again. */
enum { SENT, RECEIVED, STEPS, BUSY, WAITING, PAUSED, ENTRIES, EVENTS, TALLIES };

typedef struct {
    mpi_process process;
    lmx_nanoseconds start, exit_due, timer_due;
    lmx_heap script;            /* its own steps, by time */
    LMX_ARRAY(size_t) requests; /* that are due, and wait for it to be idle */
    size_t next_request;
    int hold, fruitless_pauses;
    int64_t steps, entries;
    int64_t last_wave[TALLIES];
} free_rank;

static bool is_kept(const scenario_step *step)
{
    return step->verb == DO_REQUEST || step->verb == DO_CLOCK || step->verb == DO_CRASH ||
           step->verb == DO_LOSE || step->verb == DO_PARTITION || step->verb == DO_HEAL;
}

void tell_skipped_steps(const scenario *s)
{
    size_t skipped = 0;
    for (size_t i = 0; i < s->steps.count; i++)
        skipped += !is_kept(&s->steps.at[i]) && s->steps.at[i].verb != DO_EXPECT;
    if (skipped || s->expectations.count)
        fprintf(
            stderr,
            "lmx: in a free run the network chooses the order, so %zu step%s and any expectations "
            "that depend on it are skipped\n",
            skipped, lmx_plural(skipped));
}

static void perform(free_rank *r, step_verb verb, int64_t value, const lmx_message *message)
{
    actor *a = &r->process.actor;
    lmx_nanoseconds now = lmx_now();
    bool was_inside = a->node.self.phase == LMX_INSIDE;
    a->node.timer_was_set = false;
    actor_perform(a, &(action){.verb = verb, .value = value}, (double)(now - r->start) / LMX_SECOND,
                  message);
    r->steps++;
    if (a->node.timer_was_set)
        r->timer_due = now + a->node.timer_ticks * TICK;
    if (!was_inside && a->node.self.phase == LMX_INSIDE) {
        r->entries++;
        r->exit_due = now + r->hold * TICK;
    }
}

static bool is_paused(const free_rank *r)
{
    return r->process.actor.node.timer == LMX_TIMER_IDLE && r->fruitless_pauses < FRUITLESS_PAUSES;
}

static void ask_if_idle(free_rank *r)
{
    if (r->process.actor.node.self.phase != LMX_IDLE || r->next_request == r->requests.count)
        return;
    const scenario_step *step = &r->process.scenario->steps.at[r->requests.at[r->next_request++]];
    r->hold = step->hold == LMX_UNSET ? USUAL_HOLD : step->hold;
    perform(r, DO_REQUEST, step->units == LMX_UNSET ? 1 : step->units, NULL);
}

static void do_what_is_due(free_rank *r)
{
    const actor *a = &r->process.actor;
    lmx_nanoseconds now = lmx_now();
    while (!a->crashed && r->script.count && r->script.at[0].when <= now) {
        size_t index = (size_t)lmx_heap_pop(&r->script).what;
        const scenario_step *step = &r->process.scenario->steps.at[index];
        if (step->verb == DO_REQUEST)
            LMX_PUSH(r->requests, index);
        else if (step->verb == DO_LOSE)
            LMX_PUSH(r->process.losses, *step);
        else if (step->rank == LMX_NOBODY)
            r->process.sides = step->sides;
        else
            perform(r, step->verb, step->value, NULL);
        if (!a->crashed)
            ask_if_idle(r);
    }
    if (a->crashed)
        return;
    if (a->node.self.phase == LMX_INSIDE && now >= r->exit_due)
        perform(r, DO_EXIT, a->node.self.units, NULL);
    ask_if_idle(r);
    /* An idle token rests while nobody waits, so that it neither floods nor prolongs the run. */
    if (now >= r->timer_due &&
        (a->node.timer == LMX_TIMER_TIMEOUT || (is_paused(r) && r->last_wave[WAITING]))) {
        r->fruitless_pauses += a->node.timer == LMX_TIMER_IDLE;
        perform(r, DO_TIMER, 0, NULL);
    }
}

static void take_tally(const free_rank *r, int64_t *tally)
{
    const actor *a = &r->process.actor;
    lmx_phase phase = a->node.self.phase;
    tally[SENT] = r->process.sent;
    tally[RECEIVED] = r->process.received;
    tally[STEPS] = r->steps;
    tally[BUSY] = !a->crashed &&
                  (r->script.count || phase == LMX_INSIDE || a->node.timer == LMX_TIMER_TIMEOUT ||
                   (phase == LMX_IDLE && r->next_request < r->requests.count));
    tally[WAITING] = !a->crashed && phase == LMX_WAITING;
    tally[PAUSED] = is_paused(r);
    tally[ENTRIES] = r->entries;
    tally[EVENTS] = (int64_t)r->process.log.events.count;
}

/* Two equal counts in a row, with every message received, show that nothing can move. */
static bool is_over(free_rank *r, const int64_t *wave)
{
    bool unchanged = memcmp(wave, r->last_wave, sizeof r->last_wave) == 0;
    if (wave[ENTRIES] != r->last_wave[ENTRIES])
        r->fruitless_pauses = 0;
    memcpy(r->last_wave, wave, sizeof r->last_wave);
    r->process.actor.crashed |=
        wave[EVENTS] > RUN_MOST_EVENTS; /* gathering then reports the limit */
    return unchanged && wave[SENT] == wave[RECEIVED] && !wave[BUSY] &&
           !(wave[WAITING] && wave[PAUSED]);
}

static void play(free_rank *r)
{
    int64_t tally[TALLIES], wave[TALLIES];
    do {
        MPI_Request request;
        take_tally(r, tally);
        MPI_Iallreduce(tally, wave, TALLIES, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD, &request);
        for (int done = 0; !done; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
            do_what_is_due(r);
            letter *l = process_poll(&r->process);
            if (l)
                perform(r, l->lost || r->process.actor.crashed ? DO_DROP : DO_DELIVER,
                        (int64_t)l->id, &l->message);
            free(l);
        }
    } while (!is_over(r, wave));
}

bool run_unpaced(const scenario *s, lmx_run *run, lmx_error *error)
{
    free_rank r = {0};
    process_open(&r.process, s);
    MPI_Barrier(MPI_COMM_WORLD);
    r.start = lmx_now();
    for (size_t i = 0; i < s->steps.count; i++) {
        const scenario_step *step = &s->steps.at[i];
        if (is_kept(step) && (step->rank == r.process.rank || step->rank == LMX_NOBODY))
            lmx_heap_push(&r.script, (lmx_due){r.start + step->tick * TICK, i, (int64_t)i});
    }
    perform(&r, DO_INIT, 0, NULL);
    play(&r);
    free(r.script.at);
    free(r.requests.at);
    if (!process_close(&r.process, run, error))
        return false;
    run_merge(run);
    return true;
}
