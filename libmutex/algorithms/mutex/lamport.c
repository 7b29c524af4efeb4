/* Lamport's algorithm (Leslie Lamport, 1978).
 *
 * Every process keeps a copy of one queue of requests, in (timestamp, rank) order. A process enters
 * when its own request heads its copy and everyone has replied: a REPLY proves that no older
 * request from its sender is still on the way.
 *
 * Assumes: FIFO channels, which that proof needs, and no failures. Costs 3(N-1) messages an entry.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, REPLY, RELEASE };

typedef struct {
    int replies;
    int length;
    lmx_stamp queue[]; /* N slots, and then a `replied` flag for each process */
} state;

static bool *replied(const lmx_process *self, state *s)
{
    return (bool *)(s->queue + self->size);
}

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->size * (sizeof(lmx_stamp) + sizeof(bool));
}

static void try_to_enter(lmx_process *self, state *s)
{
    if (self->phase != LMX_WAITING)
        return;
    int missing = self->size - 1 - s->replies;
    if (missing > 0) {
        lmx_explain(self, "it needs %d more %s", missing, missing == 1 ? "reply" : "replies");
    } else if (s->queue[0].rank != self->rank) {
        lmx_explain(self, "all have replied, but " LMX_STAMP " heads its queue, so it waits",
                    LMX_STAMP_OF(self, s->queue[0]));
    } else {
        lmx_explain(self, "all have replied and its own request heads its queue");
        lmx_enter(self);
    }
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_stamp mine = lmx_stamp_now(self);
    lmx_explain(self, "it queues " LMX_STAMP " and tells everyone", LMX_STAMP_OF(self, mine));
    lmx_insert_stamp(s->queue, &s->length, mine);
    lmx_broadcast(self, REQUEST);
    try_to_enter(self, s);
}

static void leave(lmx_process *self, void *memory, int units)
{
    state *s = memory;
    lmx_explain(self, "it removes its request, and has everyone do the same");
    lmx_remove_stamp(s->queue, &s->length, self->rank);
    s->replies = 0;
    memset(replied(self, s), 0, (size_t)self->size);
    lmx_broadcast(self, RELEASE);
}

static void on_request(lmx_process *self, state *s, lmx_stamp theirs)
{
    int place = lmx_insert_stamp(s->queue, &s->length, theirs);
    lmx_explain(self, "it queues " LMX_STAMP " in place %d, and always replies",
                LMX_STAMP_OF(self, theirs), place + 1);
    lmx_send(self, theirs.rank, REPLY);
}

static void on_reply(lmx_process *self, state *s, int from)
{
    if (self->phase != LMX_WAITING || replied(self, s)[from]) {
        lmx_explain(self, "it expects no such reply, so it ignores this");
        return;
    }
    replied(self, s)[from] = true;
    s->replies++;
    try_to_enter(self, s);
}

static void on_release(lmx_process *self, state *s, int from)
{
    lmx_explain(self, "it removes the request of %s", lmx_name(self, from));
    lmx_remove_stamp(s->queue, &s->length, from);
    try_to_enter(self, s);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    switch (message->type) {
    case REQUEST: on_request(self, memory, lmx_stamp_of(message)); break;
    case REPLY: on_reply(self, memory, message->from); break;
    case RELEASE: on_release(self, memory, message->from); break;
    }
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_show_stamps(self, "queue", s->queue, s->length);
    lmx_show_set(self, "replies", replied(self, s));
    if (self->phase != LMX_WAITING)
        return;
    if (s->replies == self->size - 1)
        lmx_show_role(self, LMX_WAITS_FOR, s->queue[0].rank);
    for (int other = 0; other < self->size; other++)
        if (other != self->rank && !replied(self, s)[other])
            lmx_show_role(self, LMX_WAITS_FOR, other);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    lmx_show_number(self, "timestamp", (int64_t)message->clock);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){3.0 * (self->size - 1), 3.0 * (self->size - 1)};
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "adds a timestamped request to every queue", "N-1", .stamped = true},
    [REPLY] = {"REPLY", "says that the request is queued", "N-1"},
    [RELEASE] = {"RELEASE", "removes the request from every queue", "N-1"},
    {0},
};

const lmx_algorithm lmx_lamport = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "lamport",
    .summary = "Everyone keeps the same queue of timestamped requests, and its head enters.",
    .traits = LMX_NEEDS_FIFO | LMX_STAMPS_REQUESTS | LMX_COMPARES_STAMPS | LMX_PROMISES_ORDER |
              LMX_BROADCASTS,
    .messages = messages,
    .theory = "3(N-1)",
    .delay_theory = "T",
    .state_size = state_size,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
    .cost = cost,
};
