/* What can happen in a state. docs/check.md gives the reasons for each rule. */
#include "check/model/model.h"

#include <limits.h>

/* With more units than this, only the smallest, the largest and a bare majority are asked for. */
enum { MOST_UNIT_CHOICES = 3 };

static const lmx_algorithm *algorithm_of(const model *m)
{
    return m->rules.scenario->spec.algorithm;
}

static void add_sure(move_list *moves, step_verb verb, int rank, uint32_t value)
{
    LMX_PUSH(*moves, (move){verb, rank, value, .sure = true});
}

bool moves_can_progress(const move_list *moves)
{
    for (size_t i = 0; i < moves->count; i++)
        if (moves->at[i].sure)
            return true;
    return false;
}

static void add_request(const model *m, move request, move_list *moves)
{
    LMX_PUSH(*moves, request);
    request.trying = true;
    if (m->rules.cancels && algorithm_of(m)->traits & LMX_MAY_REFUSE)
        LMX_PUSH(*moves, request);
    request.trying = false;
    request.jump = (uint32_t)m->rules.skew;
    if (m->rules.skew)
        LMX_PUSH(*moves, request);
}

/* Adds each request that the process could make. For a room, only two groups are tried. A process
 * that is inside may ask only in the mode and group that it has, and never as a writer. */
static void add_requests(const model *m, const local *process, move_list *moves)
{
    const lmx_family_facts *family = scenario_family(m->rules.scenario);
    uint32_t most = (uint32_t)lmx_spec_largest_request(&m->rules.scenario->spec);
    uint32_t choices[MOST_UNIT_CHOICES] = {1, most / 2 + 1, most};
    /* Of ranges, only the widest is read, and with cancels each may be urgent. */
    int kinds = family->has_ranges ? 1 + LMX_SAMPLE_RANGES * (1 + m->rules.cancels)
                                   : 1 + (family->has_modes || family->has_groups);
    for (int kind = 0; kind < kinds; kind++) {
        move request = {DO_REQUEST, process->rank,
                        .mode = !family->has_modes ? LMX_PLAIN
                                : kind             ? LMX_WRITE
                                                   : LMX_READ,
                        .group = (uint8_t)(family->has_groups    ? kind
                                           : !family->has_ranges ? 0
                                           : kind                ? kind - 1
                                                                 : LMX_SAMPLE_RANGES - 1)};
        if (process->held && (request.mode == LMX_WRITE || request.mode != process->mode ||
                              request.group != process->group))
            continue;
        for (int i = 0; i < MOST_UNIT_CHOICES; i++) {
            request.value = choices[i];
            if (i > 0 && choices[i] == choices[i - 1])
                continue;
            if (!m->rules.places)
                add_request(m, request, moves);
            for (int place = m->rules.places; place > (int64_t)process->clock; place--) {
                request.jump = (uint32_t)place;
                add_request(m, request, moves);
            }
        }
    }
}

static bool may_start(const model *m, int rank)
{
    return algorithm_of(m)->start && (!(algorithm_of(m)->traits & LMX_ONE_STARTER) ||
                                      rank == m->rules.scenario->layout.first);
}

static void add_inputs(const model *m, const local *process, move_list *moves)
{
    const lmx_algorithm *algorithm = algorithm_of(m);
    int rank = process->rank;
    if (algorithm->request && process->left &&
        (process->phase == LMX_IDLE || (m->rules.threads && process->phase == LMX_INSIDE)))
        add_requests(m, process, moves);
    if (m->rules.cancels && algorithm->cancel && process->phase == LMX_WAITING)
        LMX_PUSH(*moves, (move){DO_CANCEL, rank});
    bool starts_again = scenario_family(m->rules.scenario)->has_waits && process->left &&
                        process->phase == LMX_IDLE;
    if (may_start(m, rank) && (!process->started || starts_again) &&
        (process->left || algorithm->family != LMX_ELECTION))
        LMX_PUSH(*moves, (move){DO_START, rank, .sure = algorithm->traits & LMX_ALL_START});
    if (process->held)
        add_sure(moves, DO_EXIT, rank, (uint32_t)process->held);
    if (process->held > 1)
        add_sure(moves, DO_EXIT, rank, (uint32_t)process->held / 2);
    for (int peer = 0;
         algorithm->work && process->phase == LMX_INSIDE && process->left && peer < m->size; peer++)
        if (peer != rank)
            LMX_PUSH(*moves, (move){DO_WORK, rank, (uint32_t)peer});
    if (process->timer &&
        (process->timer == LMX_TIMER_IDLE || !process->timer_ticks || m->rules.early_timeouts))
        add_sure(moves, DO_TIMER, rank, 0);
}

static void add_deliveries(const model *m, const system_state *state, move_list *moves)
{
    const uint32_t *flights = state->flights.at;
    const model_message *messages = m->steps.messages.at;
    for (size_t i = 0; i < state->flights.count; i++) {
        const model_message *message = &messages[flights[i]];
        bool behind = i > 0 && messages[flights[i - 1]].channel == message->channel;
        if (behind && (!m->rules.unordered || flights[i - 1] == flights[i]))
            continue;
        if (!scenario_family(m->rules.scenario)->has_time)
            add_sure(moves, DO_DELIVER, message->to, flights[i]);
        for (int delay = 1;
             scenario_family(m->rules.scenario)->has_time && delay <= m->steps.nodes[0].self.delay;
             delay++)
            LMX_PUSH(*moves,
                     (move){DO_DELIVER, message->to, flights[i], (uint32_t)delay, .sure = true});
        if ((int)state->drops < m->rules.drops)
            LMX_PUSH(*moves, (move){DO_DROP, message->to, flights[i]});
    }
}

/* Lets the time-outs that are nearest run out. Returns whether any is running. */
static bool add_timeouts(const model *m, const system_state *state, move_list *moves)
{
    int soonest = INT_MAX;
    for (int rank = 0; rank < m->size; rank++) {
        const local *process = state_local(m, state, rank);
        if (process->timer == LMX_TIMER_TIMEOUT && process->timer_ticks < soonest)
            soonest = process->timer_ticks;
    }
    for (int rank = 0; soonest && !m->rules.early_timeouts && rank < m->size; rank++)
        if (state_local(m, state, rank)->timer == LMX_TIMER_TIMEOUT &&
            state_local(m, state, rank)->timer_ticks == soonest)
            add_sure(moves, DO_TIMER, rank, 0);
    return soonest < INT_MAX;
}

/* Nobody has to start at any given moment, but somebody must in the end. So once all is at rest,
 * these starts are sure: the first of a run, and that of a process whose leader has crashed. */
static void add_overdue_starts(const model *m, const system_state *state, move_list *moves)
{
    bool elects = algorithm_of(m)->family == LMX_ELECTION;
    for (int rank = 0;
         !state->noticed && !(algorithm_of(m)->traits & LMX_ALL_START) && rank < m->size; rank++) {
        const local *process = state_local(m, state, rank);
        lmx_group leader = steps_list(&m->steps, process->decision);
        bool in_need = leader.count ? elects && state_local(m, state, leader.ranks[0])->crashed
                                    : elects || !state->crashes;
        if (may_start(m, rank) && !process->crashed && in_need)
            add_sure(moves, DO_START, rank, 0);
    }
}

/* Time-outs, overdue starts and recoveries take longer than any message. So they are offered only
 * when no message is in flight. */
static void add_slow_moves(const model *m, const system_state *state, move_list *moves)
{
    bool busy = moves_can_progress(moves);
    for (size_t i = 0; i < moves->count; i++)
        if (moves->at[i].sure && moves->at[i].verb == DO_START)
            return;
    bool at_rest = !add_timeouts(m, state, moves) && !busy;
    bool may_recover = m->rules.recoveries && (at_rest || algorithm_of(m)->family != LMX_ELECTION);
    if (at_rest)
        add_overdue_starts(m, state, moves);
    for (int rank = 0; may_recover && rank < m->size; rank++)
        if (state_local(m, state, rank)->crashed)
            add_sure(moves, DO_RECOVER, rank, 0);
}

/* For an algorithm that works in rounds. All processes send before any receives, and the order
 * among them cannot change the result. So this keeps the moves of just one process. An invariant
 * could tell the orders apart, so with one, every process keeps its moves of that kind. */
static void keep_to_lock_step(const model *m, move_list *moves)
{
    move first = {.verb = DO_DELIVER, .rank = INT_MAX};
    for (size_t i = 0; i < moves->count && first.verb == DO_DELIVER; i++)
        if (moves->at[i].sure &&
            (moves->at[i].verb != DO_DELIVER || moves->at[i].rank < first.rank))
            first = moves->at[i];
    size_t kept = 0;
    for (size_t i = 0; i < moves->count; i++) {
        move other = moves->at[i];
        if ((other.rank == first.rank || algorithm_of(m)->invariant) &&
            (other.verb == DO_DROP ? DO_DELIVER : other.verb) == first.verb)
            moves->at[kept++] = other;
    }
    moves->count = kept;
}

/* A process may crash between two steps, or in the middle of one, at any of its sends. */
static void add_crashes(model *m, const system_state *state, move_list *moves)
{
    for (size_t i = 0, count = moves->count; i < count; i++) {
        move cut = moves->at[i];
        if (cut.verb == DO_DROP)
            continue;
        uint32_t sends = steps_respond(&m->steps, stimulus_of(state, cut)).sent_count;
        cut.sure = false;
        for (cut.fuse = 1; cut.fuse <= sends; cut.fuse++)
            LMX_PUSH(*moves, cut);
    }
    for (int rank = 0; rank < m->size; rank++)
        if (!state_local(m, state, rank)->crashed)
            LMX_PUSH(*moves, (move){DO_CRASH, rank});
}

move model_latest_move(const model *m)
{
    stimulus given = m->steps.latest;
    return (move){(step_verb)given.verb,
                  m->steps.locals.at[given.local].rank,
                  given.value,
                  given.jump,
                  given.fuse,
                  .trying = given.trying,
                  given.mode,
                  (uint8_t)given.group};
}

void model_own_moves(const model *m, const system_state *state, int rank, move_list *moves)
{
    moves->count = 0;
    add_inputs(m, state_local(m, state, rank), moves);
    add_deliveries(m, state, moves);
}

void model_moves(model *m, const system_state *state, move_list *moves)
{
    moves->count = 0;
    for (int rank = 0; rank < m->size; rank++)
        if (!state_local(m, state, rank)->crashed)
            add_inputs(m, state_local(m, state, rank), moves);
    add_deliveries(m, state, moves);
    if (!state->flights.count)
        add_slow_moves(m, state, moves);
    if (algorithm_of(m)->traits & LMX_LOCK_STEP && !m->rules.early_timeouts)
        keep_to_lock_step(m, moves);
    if ((int)state->crashes < m->rules.crashes)
        add_crashes(m, state, moves);
}
