/* Consensus by flooding (FloodSet, as in Nancy Lynch's textbook).
 *
 * In each round every process sends all the values that it knows. With at most f crashes, one of
 * f+1 rounds has none, and after that round all know the same. Each decides the smallest.
 * It is enough to send each value once, as send=new does.
 *
 * Assumes: synchronous rounds. It needs no majority. Costs (f+1)N(N-1) messages. */
#include <libmutex/algorithm.h>

enum { VALUES };
enum { F, ROUNDS, SEND };
enum { ALL, NEW };
enum { MOST_PROCESSES = 256 };

/* A message is a copy of it, as far as it is filled. With send=new, a second one follows it, with
 * the values that have yet to be sent. */
typedef struct {
    int round, count;
    int known[]; /* in rising order */
} state;

static size_t state_size(const lmx_process *self)
{
    return (sizeof(state) + (size_t)self->size * sizeof(int)) *
           (self->options[SEND] == NEW ? 2 : 1);
}

static state *to_send(const lmx_process *self, state *s)
{
    return self->options[SEND] == NEW ? (state *)(s->known + self->size) : s;
}

static int rounds(const lmx_process *self)
{
    return self->options[ROUNDS] >= 0 ? self->options[ROUNDS]
                                      : 1 + (self->options[F] >= 0 ? self->options[F] : 1);
}

static bool learn(state *s, int value)
{
    if (lmx_find(s->known, s->count, value) >= 0)
        return false;
    int at = s->count++;
    for (; at > 0 && s->known[at - 1] > value; at--)
        s->known[at] = s->known[at - 1];
    s->known[at] = value;
    return true;
}

static void init(lmx_process *self, void *memory)
{
    lmx_explain(self, "it proposes %d", self->value);
    learn(memory, self->value);
    learn(to_send(self, memory), self->value);
}

static void next_round(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->round++ == rounds(self)) {
        lmx_explain(self, "that was the last round, so it takes the smallest value that it knows");
        lmx_decide(self, s->known[0]);
        return;
    }
    state *sent = to_send(self, s);
    size_t bytes = sizeof *sent + (size_t)sent->count * sizeof(int);
    lmx_explain(self, "in round %d of %d it %s", s->round, rounds(self),
                sent == s     ? "sends all that it knows"
                : sent->count ? "sends what it has not sent before"
                              : "has nothing new to send");
    lmx_set_timer(self, self->delay + 1);
    sent->round = s->round;
    if (sent->count)
        lmx_send_body(self, LMX_EVERYONE_ELSE, VALUES, sent, bytes);
    if (sent != s)
        memset(sent, 0, bytes);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    const state *theirs = message->body;
    if (theirs->round < s->round) {
        lmx_explain(self, "round %d is over, so this comes too late", theirs->round);
        return;
    }
    int news = 0;
    for (int i = 0; i < theirs->count; i++) {
        if (!learn(s, theirs->known[i]))
            continue;
        learn(to_send(self, s), theirs->known[i]);
        news++;
    }
    lmx_explain(self, news ? "it learns something new" : "it knew that");
}

static void show_known(lmx_process *self, const state *s)
{
    lmx_show_list(self, "known");
    for (int i = 0; i < s->count; i++)
        lmx_show_item(self, "%d", s->known[i]);
}

static void describe(lmx_process *self, void *memory)
{
    show_known(self, memory);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    show_known(self, message->body);
}

static const char *unfit(const lmx_process *self)
{
    return self->size > MOST_PROCESSES ? "it takes at most 256 processes" : NULL;
}

static lmx_cost cost(const lmx_process *self)
{
    double all = (double)rounds(self) * self->size * (self->size - 1);
    return (lmx_cost){self->options[SEND] == NEW && rounds(self) ? all / rounds(self) : all, all};
}

static const lmx_message_type messages[] = {
    [VALUES] = {"VALUES", "all that the sender knows", "N(N-1) a round"},
    {0},
};

static const char *const ways[] = {"all", "new", NULL};

const lmx_algorithm lmx_flooding = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "flooding",
    .summary =
        "For f+1 rounds everyone sends all the values that it knows, and then takes the least.",
    .family = LMX_AGREEMENT,
    .traits = LMX_ALL_START | LMX_LOCK_STEP,
    .messages = messages,
    .options = {[F] = {"f", .most = MOST_PROCESSES},
                [ROUNDS] = {"rounds", .most = MOST_PROCESSES},
                [SEND] = {"send", ways}},
    .theory = "(f+1)N(N-1)",
    .assumes = "Synchronous rounds, and at most f crashes; by default 1.",
    .state_size = state_size,
    .init = init,
    .start = next_round,
    .timer = next_round,
    .receive = receive,
    .unfit = unfit,
    .describe = describe,
    .describe_message = describe_message,
    .cost = cost,
};
