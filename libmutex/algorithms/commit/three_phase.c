/* Three-phase commit, with its termination protocol (Dale Skeen, 1981).
 *
 * PRECOMMIT comes between the votes and the outcome, so nobody commits while a live process is
 * merely ready. If the coordinator falls silent, the next in rank order POLLs the living: if any is
 * precommitted it can go on to commit, and otherwise it is safe to abort. A process that has
 * recovered has missed too much to take part in that, and only asks for the outcome.
 *
 * Assumes: bounded delays, no partition, and a process that never crashes. Costs 6(N-1) messages.
 */
#include "log.h"

enum { PREPARE, YES, NO, PRECOMMIT, ACK, COMMIT, ABORT, DONE, POLL, STATE, QUERY };
enum { FOLLOWING, VOTING, POLLING, PRECOMMITTING, RECOVERED };

typedef struct {
    logged log;
    int role;
    int coordinator;
    bool answered[]; /* in this phase; and then, for each rank, whether it has sent a QUERY */
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + 2 * (size_t)self->size;
}

static void finish(lmx_process *self, state *s, logged outcome, bool tell_all)
{
    conclude(self, &s->log, outcome);
    for (int rank = 0; rank < self->size; rank++)
        if (rank != self->rank && (tell_all || s->answered[self->size + rank]))
            lmx_send(self, rank, outcome == COMMITTED ? COMMIT : ABORT);
    s->role = FOLLOWING;
    memset(s->answered, 0, 2 * (size_t)self->size);
}

/* ---- The coordinator, first or later ---- */

static void end_phase(lmx_process *self, state *s, bool complete);

static void open_phase(lmx_process *self, state *s, int role, int question)
{
    s->role = role;
    memset(s->answered, 0, (size_t)self->size);
    lmx_set_timer(self, 2 * self->delay + 1);
    lmx_broadcast(self, question);
    if (self->size == 1)
        end_phase(self, s, true);
}

static void end_phase(lmx_process *self, state *s, bool complete)
{
    if (s->role == PRECOMMITTING) {
        lmx_explain(self, "%s precommitted, so it commits",
                    complete ? "all have" : "it takes the silent for dead, and the rest have");
        finish(self, s, COMMITTED, true);
    } else if (s->role == VOTING ? complete : s->log == PRECOMMITTED) {
        lmx_explain(
            self, s->role == VOTING
                      ? "all have voted yes, and each must learn that before any commits"
                      : "somebody is precommitted, so all voted yes, and nobody can have aborted");
        s->log = PRECOMMITTED;
        open_phase(self, s, PRECOMMITTING, PRECOMMIT);
    } else {
        lmx_explain(self,
                    s->role == VOTING
                        ? "it lacks votes, so it aborts"
                        : "none that answered is precommitted, and it takes the silent for dead");
        finish(self, s, ABORTED, true);
    }
}

/* `theirs` is what the answer shows of the sender's log. */
static void on_answer(lmx_process *self, state *s, int role, int from, logged theirs)
{
    if (s->role != role) {
        lmx_explain(self, "that phase is over");
        return;
    }
    if (is_final(theirs)) {
        lmx_explain(self, "%s has %s, so all must", lmx_name(self, from), log_word(theirs));
        finish(self, s, theirs, true);
        return;
    }
    s->log = theirs == PRECOMMITTED ? PRECOMMITTED : s->log;
    int missing = count_answer(self, s->answered, from);
    if (missing)
        lmx_explain(self, "%d more may answer", missing);
    else
        end_phase(self, s, true);
}

/* ---- The others ---- */

/* Long enough for a whole phase that it has missed, and for the next one's first message. */
static void follow(lmx_process *self, state *s, int coordinator)
{
    s->role = FOLLOWING;
    s->coordinator = coordinator;
    if (!is_final(s->log))
        lmx_set_timer(self, 4 * self->delay + 2);
}

static void abort_unless_voted(lmx_process *self, state *s)
{
    if (s->log != EMPTY)
        return;
    lmx_explain(self, "it has not voted, so it is free to abort");
    finish(self, s, ABORTED, false);
}

static void on_question(lmx_process *self, state *s, int type, int from)
{
    if (s->role == RECOVERED) {
        lmx_explain(self, "its log may be out of date, so it stays silent");
        return;
    }
    int answer = type == PRECOMMIT ? ACK : STATE;
    if (type == PREPARE) {
        answer = cast_vote(self, &s->log) ? YES : NO;
    } else if (type == PRECOMMIT) {
        lmx_explain(self, s->log == PRECOMMITTED ? "it is precommitted already"
                                                 : "it now knows that all voted yes");
        s->log = is_final(s->log) ? s->log : PRECOMMITTED;
    } else {
        abort_unless_voted(self, s);
        lmx_explain(self, "it tells the new coordinator how far it has come");
    }
    follow(self, s, from);
    lmx_send_body(self, from, answer, &s->log, sizeof s->log);
}

static void on_outcome(lmx_process *self, state *s, logged outcome, int from)
{
    if (is_final(s->log)) {
        lmx_explain(self, s->log == outcome ? "it knew that" : "it is too late to change");
        return;
    }
    lmx_explain(self, "it obeys");
    finish(self, s, outcome, false);
    if (outcome == COMMITTED)
        lmx_send(self, from, DONE);
}

static void on_query(lmx_process *self, state *s, int from)
{
    lmx_explain(self, is_final(s->log) ? "it reads the outcome from its log"
                                       : "it will answer once it knows");
    if (is_final(s->log))
        lmx_send(self, from, s->log == COMMITTED ? COMMIT : ABORT);
    else
        s->answered[self->size + from] = true;
}

/* ---- The inputs ---- */

static void start(lmx_process *self, void *memory)
{
    state *s = memory;
    follow(self, s, self->first);
    if (self->rank != self->first) {
        lmx_explain(self, "it expects to be asked for its vote");
    } else if (cast_vote(self, &s->log)) {
        lmx_explain(self, "as the coordinator, it asks the others");
        open_phase(self, s, VOTING, PREPARE);
    } else {
        finish(self, s, ABORTED, true);
    }
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    const logged *theirs = message->body;
    switch (message->type) {
    case YES:
    case NO: on_answer(self, memory, VOTING, message->from, *theirs); break;
    case ACK: on_answer(self, memory, PRECOMMITTING, message->from, *theirs); break;
    case STATE: on_answer(self, memory, POLLING, message->from, *theirs); break;
    case COMMIT: on_outcome(self, memory, COMMITTED, message->from); break;
    case ABORT: on_outcome(self, memory, ABORTED, message->from); break;
    case QUERY: on_query(self, memory, message->from); break;
    case DONE: lmx_explain(self, "%s needs nothing more", lmx_name(self, message->from)); break;
    default: on_question(self, memory, message->type, message->from);
    }
}

static void timer(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->role != FOLLOWING) {
        end_phase(self, s, false);
        return;
    }
    lmx_explain(self, "%s is silent", lmx_name(self, s->coordinator));
    abort_unless_voted(self, s);
    if (is_final(s->log))
        return;
    follow(self, s, (s->coordinator + 1) % self->size);
    lmx_explain(self, "%s is next to coordinate",
                s->coordinator == self->rank ? "it" : lmx_name(self, s->coordinator));
    if (s->coordinator == self->rank)
        open_phase(self, s, POLLING, POLL);
}

static void recover(lmx_process *self, void *memory)
{
    state *s = memory;
    s->coordinator = LMX_NOBODY;
    abort_unless_voted(self, s);
    if (is_final(s->log)) {
        lmx_explain(self, "its log has the outcome, which it passes on");
        finish(self, s, s->log, true);
        return;
    }
    lmx_explain(self, "the others may have decided either way meanwhile, so it asks");
    s->role = RECOVERED;
    lmx_broadcast(self, QUERY);
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->log == EMPTY)
        return;
    lmx_show_text(self, "log", log_word(s->log));
    lmx_show_rank(self, "coordinator", s->coordinator);
    lmx_show_role(self, LMX_POINTS_TO, s->coordinator);
    if (s->role != FOLLOWING && s->role != RECOVERED)
        lmx_show_set(self, "answers", s->answered);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == STATE)
        lmx_show_text(self, "log", log_word(*(const logged *)message->body));
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){6.0 * (self->size - 1), 6.0 * (self->size - 1)};
}

static const lmx_message_type messages[] = {
    [PREPARE] = {"PREPARE", "asks for a vote", "N-1"},
    [YES] = {"YES", "promises to commit if told to"},
    [NO] = {"NO", "refuses"},
    [PRECOMMIT] = {"PRECOMMIT", "says that all voted yes", "N-1"},
    [ACK] = {"ACK", "answers PRECOMMIT", "N-1"},
    [COMMIT] = {"COMMIT", "the outcome, once the living are precommitted", "N-1"},
    [ABORT] = {"ABORT", "the outcome otherwise"},
    [DONE] = {"DONE", "answers COMMIT", "N-1"},
    [POLL] = {"POLL", "a new coordinator asks for logs"},
    [STATE] = {"STATE", "answers POLL"},
    [QUERY] = {"QUERY", "asks for the outcome, after a crash"},
    {0},
};

const lmx_algorithm lmx_three_phase = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "3pc",
    .summary = "A phase between the votes and the commit lets the living finish without the dead.",
    .family = LMX_COMMIT,
    .traits = LMX_ALL_START | LMX_NEEDS_FIFO,
    .messages = messages,
    .points_to = "follows",
    .theory = "6(N-1)",
    .assumes = "Bounded delays, no partition, and one process that never crashes.",
    .log_bytes = sizeof(logged),
    .state_size = state_size,
    .start = start,
    .receive = receive,
    .timer = timer,
    .recover = recover,
    .describe = describe,
    .describe_message = describe_message,
    .cost = cost,
};
