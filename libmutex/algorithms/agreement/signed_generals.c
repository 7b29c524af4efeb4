/* The Byzantine generals, with signed messages: SM(f) (Lamport, Shostak and Pease, 1982).
 *
 * The commander signs its order. A lieutenant that gets a new order adds its own signature, and
 * passes it to all that have not signed. A traitor cannot change an order unnoticed, so after f+1
 * rounds the loyal all hold the same orders. If that is not exactly one, they retreat.
 *
 * Assumes: synchronous rounds, and at most f traitors among any number. Costs (N-1)^2 messages if
 * all are loyal. */
#include <libmutex/algorithm.h>

enum { ORDER };
enum { F };
enum { RETREAT = 0, MOST_PROCESSES = 64 };

typedef struct {
    uint64_t signers; /* a bit for each rank */
    int32_t value;
    int32_t signed_value; /* stands in for the commander's signature, which nobody else can make */
} order;

typedef struct {
    int round, count;
    order orders[]; /* by value; `signers` is 0 once it has been passed on */
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->size * sizeof(order);
}

static int tolerated(const lmx_process *self)
{
    return self->options[F] >= 0 ? self->options[F] : 1;
}

static void init(lmx_process *self, void *memory)
{
    if (self->rank == self->first)
        lmx_explain(self, "it is the commander, with the order %d", self->value);
}

static void sign_and_send(lmx_process *self, order given)
{
    given.signers |= (uint64_t)1 << self->rank;
    for (int to = 0; to < self->size; to++) {
        order told = {given.signers, lmx_tell(self, to, given.value), given.value};
        told.signed_value = self->rank == self->first ? told.value : given.value;
        if (!(given.signers >> to & 1))
            lmx_send_body(self, to, ORDER, &told, sizeof told);
    }
}

static void start(lmx_process *self, void *memory)
{
    ((state *)memory)->round = 1;
    if (self->rank != self->first) {
        lmx_explain(self, "it waits a round for the order");
        lmx_set_timer(self, self->delay + 1);
        return;
    }
    lmx_explain(self, self->lies ? "as a traitor, it signs what it likes" : "it signs its order");
    lmx_decide(self, self->value);
    sign_and_send(self, (order){0, self->value});
}

static void next_round(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->round++ > tolerated(self)) {
        lmx_explain(self, s->count == 1 ? "it holds just one signed order, so it obeys"
                          : s->count ? "the commander has signed different orders, so it retreats"
                                     : "it has no signed order, so it retreats");
        lmx_decide(self, s->count == 1 ? s->orders[0].value : RETREAT);
        return;
    }
    lmx_explain(self, "in round %d it %s", s->round,
                self->lies ? "passes on what it likes, as a traitor"
                           : "signs any new order, and passes it on");
    lmx_set_timer(self, self->delay + 1);
    for (order *own = s->orders; own < s->orders + s->count; own++) {
        if (own->signers)
            sign_and_send(self, *own);
        own->signers = 0;
    }
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    const order *theirs = message->body;
    int at = 0;
    while (at < s->count && s->orders[at].value < theirs->value)
        at++;
    if (theirs->value != theirs->signed_value) {
        lmx_explain(self, "the commander's signature does not fit that order, so it is a forgery");
    } else if (__builtin_popcountll(theirs->signers) < s->round) {
        lmx_explain(self, "that has too few signatures for round %d, so it comes too late",
                    s->round);
    } else if (at < s->count && s->orders[at].value == theirs->value) {
        lmx_explain(self, "it has that order already");
    } else {
        lmx_explain(self, "the signatures fit, and the order is new");
        memmove(s->orders + at + 1, s->orders + at, (size_t)(s->count++ - at) * sizeof(order));
        s->orders[at] = *theirs;
    }
}

static void describe(lmx_process *self, void *memory)
{
    const state *s = memory;
    lmx_show_list(self, "orders");
    for (int i = 0; i < s->count; i++)
        lmx_show_item(self, "%d", s->orders[i].value);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    const order *said = message->body;
    lmx_show_number(self, "order", said->value);
    lmx_show_list(self, "signed by");
    for (int rank = 0; rank < self->size; rank++)
        if (said->signers >> rank & 1)
            lmx_show_item(self, "%s", lmx_name(self, rank));
}

static const char *unfit(const lmx_process *self)
{
    return self->size > MOST_PROCESSES ? "it takes at most 64 processes" : NULL;
}

static lmx_cost cost(const lmx_process *self)
{
    double others = self->size - 1, all = tolerated(self) ? others * others : others;
    return (lmx_cost){all, all};
}

static const lmx_message_type messages[] = {
    [ORDER] = {"ORDER", "a value, and all who have signed it"},
    {0},
};

const lmx_algorithm lmx_signed_generals = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "signed-generals",
    .summary = "Lieutenants countersign and relay the order, so a traitor cannot change it unseen.",
    .family = LMX_AGREEMENT,
    .traits = LMX_ALL_START | LMX_LOCK_STEP | LMX_MAY_LIE | LMX_OBEYS_FIRST,
    .messages = messages,
    .options = {[F] = {"f", .most = MOST_PROCESSES}},
    .theory = "(N-1)(N-1) if all are loyal",
    .assumes = "Synchronous rounds, signatures that cannot be forged, and at most f traitors; by "
               "default 1.",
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
