/* Two-phase commit with no coordinator (Dale Skeen, 1982).
 *
 * Every process sends its vote to all the others, and each works the outcome out for itself. That
 * saves two hops, but one missing vote blocks all who voted yes.
 *
 * Assumes: nothing for safety. Costs N(N-1) messages. */
#include "log.h"

enum { YES, NO, QUERY };

typedef struct {
    logged log;
    bool yes[];
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->size;
}

static void on_vote(lmx_process *self, state *s, int from, bool yes)
{
    int missing = yes && !is_final(s->log) ? count_answer(self, s->yes, from) : 0;
    if (is_final(s->log)) {
        lmx_explain(self, "it has already decided");
    } else if (missing) {
        lmx_explain(self, "it needs %d more", missing);
    } else {
        lmx_explain(self, yes ? "all have voted yes" : "one no is enough to abort");
        conclude(self, &s->log, yes ? COMMITTED : ABORTED);
    }
}

static void start(lmx_process *self, void *memory)
{
    state *s = memory;
    bool yes = cast_vote(self, &s->log);
    if (yes) {
        lmx_set_timer(self, 2 * self->delay + 1);
        on_vote(self, s, self->rank, true);
    }
    lmx_broadcast(self, yes ? YES : NO);
}

/* Who has aborted knows that somebody voted no, so NO is the truth from it too. */
static int answer(const state *s)
{
    return s->log == ABORTED ? NO : YES;
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    if (message->type != QUERY) {
        on_vote(self, memory, message->from, message->type == YES);
        return;
    }
    lmx_explain(self, "it answers from its log");
    lmx_send(self, message->from, answer(memory));
}

static void ask_again(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_explain(self, "it has voted yes, so it can only ask for the missing votes, and is BLOCKED "
                      "until they come");
    for (int rank = 0; rank < self->size; rank++)
        if (rank != self->rank && !s->yes[rank])
            lmx_send(self, rank, QUERY);
}

static void recover(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_explain(self, s->log == EMPTY ? "it has not voted, so it aborts"
                                      : "it sends its vote again, from its log");
    if (s->log == EMPTY)
        conclude(self, &s->log, ABORTED);
    s->yes[self->rank] = s->log == READY;
    lmx_broadcast(self, answer(s));
    if (s->log == READY)
        ask_again(self, s);
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->log != EMPTY)
        lmx_show_text(self, "log", log_word(s->log));
    lmx_show_set(self, "yes from", s->yes);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){self->size * (self->size - 1.0), self->size * (self->size - 1.0)};
}

static const lmx_message_type messages[] = {
    [YES] = {"YES", "promises to commit if all do"},
    [NO] = {"NO", "refuses"},
    [QUERY] = {"QUERY", "asks for a vote again"},
    {0},
};

const lmx_algorithm lmx_distributed_two_phase = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "2pc-distributed",
    .summary = "Everyone sends its vote to everyone, and each finds the outcome for itself.",
    .family = LMX_COMMIT,
    .traits = LMX_ALL_START,
    .messages = messages,
    .theory = "N(N-1)",
    .assumes = "Safe with any delays. It finishes if no message is lost, and the crashed recover.",
    .log_bytes = sizeof(logged),
    .state_size = state_size,
    .start = start,
    .receive = receive,
    .timer = ask_again,
    .recover = recover,
    .describe = describe,
    .cost = cost,
};
