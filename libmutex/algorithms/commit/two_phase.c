/* Two-phase commit (Jim Gray, 1978; Butler Lampson and Howard Sturgis).
 *
 * The coordinator collects votes, logs the outcome, and sends it. A process that has voted yes can
 * do nothing alone: if the coordinator crashes, it is blocked until that recovers.
 *
 * Assumes: nothing for safety; a wrong time-out only aborts. Costs 3(N-1) messages. */
#include "log.h"

enum { PREPARE, YES, NO, COMMIT, ABORT, QUERY };

typedef struct {
    logged log;
    bool yes[]; /* at the coordinator */
} state;

static bool coordinates(const lmx_process *self)
{
    return self->rank == self->first;
}

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (coordinates(self) ? (size_t)self->size : 0);
}

static void announce(lmx_process *self, state *s, logged outcome)
{
    conclude(self, &s->log, outcome);
    lmx_broadcast(self, outcome == COMMITTED ? COMMIT : ABORT);
}

static void on_vote(lmx_process *self, state *s, int from, bool yes)
{
    int missing = yes && !is_final(s->log) ? count_answer(self, s->yes, from) : 0;
    if (is_final(s->log)) {
        lmx_explain(self, "it has already decided");
    } else if (missing) {
        lmx_explain(self, "it needs %d more", missing);
    } else {
        lmx_explain(self, yes ? "all have voted yes, so it logs the commit"
                              : "one no is enough to abort");
        announce(self, s, yes ? COMMITTED : ABORTED);
    }
}

static void start(lmx_process *self, void *memory)
{
    lmx_set_timer(self, 2 * self->delay + 1);
    if (!coordinates(self)) {
        lmx_explain(self, "it expects to be asked for its vote");
        return;
    }
    lmx_explain(self, "it is the coordinator, and votes %s", self->value ? "yes" : "no");
    if (self->value)
        lmx_broadcast(self, PREPARE);
    on_vote(self, memory, self->rank, self->value);
}

static void on_prepare(lmx_process *self, state *s)
{
    bool yes = cast_vote(self, &s->log);
    if (!is_final(s->log))
        lmx_set_timer(self, 4 * self->delay + 2);
    lmx_send(self, self->first, yes ? YES : NO);
}

static void on_query(lmx_process *self, const state *s, int from)
{
    lmx_explain(self,
                is_final(s->log) ? "it reads the outcome from its log" : "it has not decided yet");
    if (is_final(s->log))
        lmx_send(self, from, s->log == COMMITTED ? COMMIT : ABORT);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    switch (message->type) {
    case PREPARE: on_prepare(self, s); break;
    case YES:
    case NO: on_vote(self, s, message->from, message->type == YES); break;
    case QUERY: on_query(self, s, message->from); break;
    default:
        lmx_explain(self, is_final(s->log) ? "it knew that" : "it obeys the coordinator");
        conclude(self, &s->log, message->type == COMMIT ? COMMITTED : ABORTED);
    }
}

/* After a time-out or a crash, the log says what it may do. */
static void act_alone(lmx_process *self, void *memory)
{
    state *s = memory;
    if (coordinates(self)) {
        lmx_explain(self, is_final(s->log) ? "its log has the outcome, so it sends that again"
                                           : "it lacks votes, so it aborts");
        announce(self, s, is_final(s->log) ? s->log : ABORTED);
    } else if (s->log == READY) {
        lmx_explain(self, "it has voted yes, so it can only ask the coordinator, and is BLOCKED "
                          "until that answers");
        lmx_send(self, self->first, QUERY);
    } else if (s->log == EMPTY) {
        lmx_explain(self, "it has not voted, so it is free to abort");
        conclude(self, &s->log, ABORTED);
    } else {
        lmx_explain(self, "its log has the outcome");
    }
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->log != EMPTY)
        lmx_show_text(self, "log", log_word(s->log));
    if (coordinates(self))
        lmx_show_set(self, "yes from", s->yes);
    if (s->log == READY)
        lmx_show_role(self, LMX_WAITS_FOR, self->first);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){3.0 * (self->size - 1), 3.0 * (self->size - 1)};
}

static const lmx_message_type messages[] = {
    [PREPARE] = {"PREPARE", "asks for a vote", "N-1"},
    [YES] = {"YES", "promises to commit if told to"},
    [NO] = {"NO", "refuses"},
    [COMMIT] = {"COMMIT", "the outcome, if all voted yes"},
    [ABORT] = {"ABORT", "the outcome otherwise"},
    [QUERY] = {"QUERY", "asks the coordinator for the outcome"},
    {0},
};

const lmx_algorithm lmx_two_phase = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "2pc",
    .summary = "A coordinator collects votes, and sends the outcome: commit only if all said yes.",
    .family = LMX_COMMIT,
    .traits = LMX_ALL_START,
    .messages = messages,
    .theory = "3(N-1)",
    .assumes = "Safe with any delays. It finishes if no message is lost, and the crashed recover.",
    .log_bytes = sizeof(logged),
    .state_size = state_size,
    .start = start,
    .receive = receive,
    .timer = act_alone,
    .recover = act_alone,
    .describe = describe,
    .cost = cost,
};
