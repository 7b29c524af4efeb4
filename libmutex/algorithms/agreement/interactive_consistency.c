/* Interactive consistency (Pease, Shostak and Lamport, 1980).
 *
 * Every process is the commander of its own value, and the N runs of OM(f) share their messages.
 * The vote for slot j is over what j said directly and the relays of all the others, but never
 * j's own relay: with that, a traitor could split the vote on its slot. See hearsay.h.
 *
 * Assumes: synchronous rounds, and at most f traitors among at least 3f+1. Costs (f+1)N(N-1)
 * messages. */
#include "hearsay.h"

enum { VALUES };

static void init(lmx_process *self, void *memory)
{
    lmx_explain(self, "its value is %d", self->value);
}

static void send_round(lmx_process *self, const hearsay *h, int to)
{
    int first = first_path(self, h->round - 1), end = first_path(self, h->round);
    claim claims[end - first + 1];
    size_t count = 0;
    for (int path = first; path < end; path++) {
        int longer = extend(self, path, self->rank);
        if (is_path_from(self, longer, LMX_NOBODY) && !is_on(self, longer, to))
            claims[count++] =
                (claim){longer, lmx_tell(self, to, path ? heard_value(h, path) : self->value)};
    }
    lmx_send_body(self, to, VALUES, claims, count * sizeof *claims);
}

static void decide(lmx_process *self, const hearsay *h)
{
    int vector[self->size];
    for (int rank = 0; rank < self->size; rank++)
        vector[rank] = rank == self->rank
                           ? self->value
                           : vote_on(self, h, extend(self, 0, rank), tolerated(self), true);
    lmx_decide_vector(self, vector);
}

static void next_round(lmx_process *self, void *memory)
{
    hearsay *h = memory;
    if (h->round++ > tolerated(self)) {
        decide(self, h);
        return;
    }
    lmx_explain(self, "in round %d it sends %s", h->round,
                self->lies      ? "what it likes, as a traitor"
                : h->round == 1 ? "its own value"
                                : "what it has just heard");
    lmx_set_timer(self, self->delay + 1);
    for (int to = 0; to < self->size; to++)
        if (to != self->rank)
            send_round(self, h, to);
}

static lmx_cost cost(const lmx_process *self)
{
    double all = (tolerated(self) + 1.0) * self->size * (self->size - 1);
    return (lmx_cost){all, all};
}

static const lmx_message_type messages[] = {
    [VALUES] = {"VALUES", "a round's values; P2:P0=1 means that P2 said that P0 said 1",
                "N(N-1) a round"},
    {0},
};

const lmx_algorithm lmx_interactive_consistency = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "interactive-consistency",
    .summary = "Each process is the commander of its own value, and all agree on the whole vector.",
    .family = LMX_AGREEMENT,
    .traits = LMX_ALL_START | LMX_LOCK_STEP | LMX_MAY_LIE,
    .messages = messages,
    .options = {[F] = {"f", .most = MOST_F}},
    .theory = "(f+1)N(N-1)",
    .assumes =
        "Synchronous rounds, and at most f traitors among 3f+1; by default 1, or 2 from N = 7.",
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
