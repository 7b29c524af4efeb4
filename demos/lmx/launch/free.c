/* A free run: each rank does its own steps in real time, and takes messages as they come. */
#include "base/heap.h"
#include "launch/ranks.h"
#include "mpi/transport/clock.h"
#include "trace/merge.h"

#define TICK LMX_MILLISECOND
/* Where silence is taken for a crash, a tick must outlast any hiccup of a crowded machine. */
#define TICK_WITH_TIMEOUTS (100 * LMX_MILLISECOND)

/* A token that has paused this often at one process, with nobody served, never will serve. */
enum { FRUITLESS_PAUSES = 64 };
/* In place of the index of a step. */
enum { COMMON_START = -1 };

/* Counts that are summed over the ranks again and again, to find out when the run is over. */
enum { IN_FLIGHT, STEPS, BUSY, WAITING, PAUSED, ENTRIES, EVENTS, TALLIES };

typedef struct {
    mpi_process process;
    lmx_nanoseconds tick, start, exit_due, timer_due;
    lmx_heap script; /* its own steps, by time */
    LMX_ARRAY(size_t)
    postponed; /* requests that wait for it to be idle, or sends for it to be active */
    size_t next_postponed;
    int hold, fruitless_pauses;
    lmx_request request; /* that it is about to make */
    int64_t steps, entries;
    int64_t last_wave[TALLIES];
} free_rank;

bool free_run_keeps(const scenario_step *step)
{
    return !concerns_message(step->verb) && step->verb != DO_EXIT && step->verb != DO_TIMER &&
           step->verb != DO_SAY && step->verb != DO_SETTLE && step->verb != DO_ADVANCE &&
           step->verb != DO_BRANCH && step->verb != DO_EXPECT;
}

static void perform(free_rank *r, step_verb verb, int64_t value, const lmx_message *message)
{
    actor *a = &r->process.actor;
    lmx_nanoseconds now = lmx_now();
    a->node.timer_was_set = false;
    actor_perform(a,
                  &(action){.verb = verb,
                            .value = value,
                            .own_time = (now - r->start) / r->tick,
                            .request = verb == DO_REQUEST ? r->request : (lmx_request){0}},
                  (double)(now - r->start) / LMX_SECOND, message);
    r->steps++;
    if (a->node.timer_was_set)
        r->timer_due = now + a->node.timer_ticks * r->tick;
    if (a->node.granted) {
        r->entries++;
        r->exit_due = now + r->hold * r->tick;
    }
    if (a->node.fuse.blown)
        perform(r, DO_CRASH, 0, NULL);
}

static bool is_paused(const free_rank *r)
{
    return r->process.actor.node.timer == LMX_TIMER_IDLE && r->fruitless_pauses < FRUITLESS_PAUSES;
}

static bool can_catch_up(const free_rank *r)
{
    return r->next_postponed < r->postponed.count &&
           actor_is_ready_for(&r->process.actor,
                              &r->process.scenario->steps.at[r->postponed.at[r->next_postponed]]);
}

static void catch_up(free_rank *r)
{
    while (can_catch_up(r)) {
        const scenario_step *step =
            &r->process.scenario->steps.at[r->postponed.at[r->next_postponed++]];
        r->hold = step->hold == LMX_UNSET ? USUAL_HOLD : step->hold;
        r->request = step_request(step);
        perform(r, step->verb, step->verb == DO_WORK ? step->peer : r->request.units, NULL);
    }
}

static void take_line(free_rank *r, int64_t index)
{
    const actor *a = &r->process.actor;
    const scenario *s = r->process.scenario;
    step_verb verb = index == COMMON_START ? DO_START : s->steps.at[index].verb;
    if (verb == DO_START) {
        if (actor_can_start(a))
            perform(r, DO_START, 0, NULL);
    } else if (verb == DO_REQUEST || verb == DO_WORK) {
        LMX_PUSH(r->postponed, (size_t)index);
    } else if (verb == DO_LOSE) {
        LMX_PUSH(r->process.losses, s->steps.at[index]);
    } else if (verb == DO_PARTITION || verb == DO_HEAL) {
        r->process.sides = s->steps.at[index].sides;
    } else if (a->crashed == (verb == DO_RECOVER) &&
               (verb != DO_CANCEL || a->node.self.phase == LMX_WAITING)) {
        perform(r, verb, step_value(s, (size_t)index), NULL);
    }
}

static void do_what_is_due(free_rank *r)
{
    const actor *a = &r->process.actor;
    lmx_nanoseconds now = lmx_now();
    catch_up(r);
    while (r->script.count && r->script.at[0].when <= now) {
        take_line(r, lmx_heap_pop(&r->script).what);
        catch_up(r);
    }
    if (a->crashed)
        return;
    if (a->node.self.held && now >= r->exit_due)
        perform(r, DO_EXIT, a->node.self.held, NULL);
    catch_up(r);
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
    tally[IN_FLIGHT] = (int32_t)r->process.port.unreceived;
    tally[STEPS] = r->steps;
    tally[BUSY] = a->crashed ? a->node.algorithm->recover && r->script.count
                             : r->script.count || a->node.self.held ||
                                   a->node.timer == LMX_TIMER_TIMEOUT || can_catch_up(r);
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
    return unchanged && !wave[IN_FLIGHT] && !wave[BUSY] && !(wave[WAITING] && wave[PAUSED]);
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

static void plan_script(free_rank *r, const scenario *s)
{
    bool starts_itself = false;
    for (size_t i = 0; i < s->steps.count; i++) {
        const scenario_step *step = &s->steps.at[i];
        if (!free_run_keeps(step) || (step->rank != r->process.rank && step->rank != LMX_NOBODY))
            continue;
        lmx_heap_push(&r->script, (lmx_due){r->start + step->tick * r->tick, i, (int64_t)i});
        starts_itself |= step->verb == DO_START;
    }
    if (s->spec.algorithm->traits & LMX_ALL_START && !starts_itself)
        lmx_heap_push(&r->script, (lmx_due){r->start + common_start(s) * r->tick, s->steps.count,
                                            COMMON_START});
}

bool run_unpaced(const scenario *s, lmx_run *run, lmx_error *error)
{
    free_rank r = {.hold = USUAL_HOLD};
    r.tick = s->spec.algorithm->timer && !scenario_family(s)->is_lock ? TICK_WITH_TIMEOUTS : TICK;
    process_open(&r.process, s);
    MPI_Barrier(MPI_COMM_WORLD);
    r.start = lmx_now();
    plan_script(&r, s);
    perform(&r, DO_INIT, 0, NULL);
    play(&r);
    free(r.script.at);
    free(r.postponed.at);
    if (!process_close(&r.process, run, error))
        return false;
    run_merge(run, MERGE_BY_CLOCK);
    return true;
}
