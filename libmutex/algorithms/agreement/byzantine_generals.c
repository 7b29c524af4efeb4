/* The Byzantine generals, with oral messages: OM(f) (Lamport, Shostak and Pease, 1982).
 *
 * The commander sends its order. For f more rounds, each lieutenant relays all that it heard in the
 * last, to those that have not handled it. Then each votes; see hearsay.h.
 *
 * Assumes: synchronous rounds, and at most f traitors among at least 3f+1. Costs (N-1) +
 * (N-1)(N-2) + ... messages, with f+1 terms. */
#include "hearsay.h"

enum { ORDER };

static void init(lmx_process *self, void *memory)
{
    if (self->rank == self->first)
        lmx_explain(self, "it is the commander, with the order %d", self->value);
}

static void pass_on(lmx_process *self, int path, int value)
{
    for (int to = 0; to < self->size; to++) {
        claim said = {extend(self, path, self->rank), lmx_tell(self, to, value)};
        if (!is_on(self, said.path, to))
            lmx_send_body(self, to, ORDER, &said, sizeof said);
    }
}

static void start(lmx_process *self, void *memory)
{
    ((hearsay *)memory)->round = 1;
    if (self->rank != self->first) {
        lmx_explain(self, "it waits a round for the order");
        lmx_set_timer(self, self->delay + 1);
        return;
    }
    lmx_explain(self, self->lies ? "as a traitor, it orders what it likes" : "it gives its order");
    lmx_decide(self, self->value);
    pass_on(self, 0, self->value);
}

static void next_round(lmx_process *self, void *memory)
{
    hearsay *h = memory;
    int ended = h->round++;
    if (ended > tolerated(self)) {
        lmx_decide(self, vote_on(self, h, extend(self, 0, self->first), tolerated(self), true));
        return;
    }
    lmx_explain(self, "in round %d it relays %s", h->round,
                self->lies ? "what it likes, as a traitor" : "what it has just heard");
    lmx_set_timer(self, self->delay + 1);
    for (int path = first_path(self, ended); path < first_path(self, h->round); path++)
        if (is_path_from(self, path, self->first) && !is_on(self, path, self->rank))
            pass_on(self, path, heard_value(h, path));
}

static lmx_cost cost(const lmx_process *self)
{
    double all = 0, in_round = 1;
    for (int round = 1; round <= tolerated(self) + 1 && round < self->size; round++)
        all += in_round *= self->size - round;
    return (lmx_cost){all, all};
}

static const lmx_message_type messages[] = {
    [ORDER] = {"ORDER", "a value; P2:P0=1 means that P2 said that P0 said 1"},
    {0},
};

const lmx_algorithm lmx_byzantine_generals = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "byzantine-generals",
    .summary = "Lieutenants relay the commander's order for f rounds, and outvote the traitors.",
    .family = LMX_AGREEMENT,
    .traits = LMX_ALL_START | LMX_LOCK_STEP | LMX_MAY_LIE | LMX_OBEYS_FIRST,
    .messages = messages,
    .options = {[F] = {"f", .most = MOST_F}},
    .theory = "f+1 terms of (N-1) + (N-1)(N-2) + ...",
    .assumes =
        "Synchronous rounds, and at most f traitors among 3f+1; by default 1, or 2 from N = 7.",
    .state_size = state_size,
    .init = init,
    .start = start,
    .timer = next_round,
    .receive = receive,
    .unfit = unfit,
    .describe = describe,
    .describe_message = describe_message,
    .cost = cost,
};
