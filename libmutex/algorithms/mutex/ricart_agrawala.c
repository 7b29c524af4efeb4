/* The Ricart-Agrawala algorithm (Glenn Ricart and Ashok Agrawala, 1981).
 *
 * A process asks everyone and enters when all have agreed. One with a better claim keeps its REPLY
 * back until it leaves, so that one message does the work of Lamport's REPLY and RELEASE.
 *
 * Assumes: no failures; messages may overtake each other. Costs 2(N-1) messages an entry.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, REPLY };

typedef struct {
    lmx_stamp mine;
    int missing;
    bool deferred[]; /* a flag for each process, and then as many for `awaited` */
} state;

static bool *awaited(const lmx_process *self, state *s)
{
    return s->deferred + self->size;
}

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + 2 * (size_t)self->size * sizeof(bool);
}

static void enter(lmx_process *self, state *s)
{
    lmx_explain(self, "it has everyone's permission");
    s->mine = (lmx_stamp){0};
    lmx_enter(self);
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    s->mine = lmx_stamp_now(self);
    s->missing = self->size - 1;
    for (int other = 0; other < self->size; other++)
        awaited(self, s)[other] = other != self->rank;
    lmx_explain(self, "it asks everyone, with priority " LMX_STAMP, LMX_STAMP_OF(self, s->mine));
    lmx_broadcast(self, REQUEST);
    if (s->missing == 0)
        enter(self, s);
}

static void leave(lmx_process *self, void *memory, int units)
{
    state *s = memory;
    bool owed = false;
    for (int other = 0; other < self->size; other++) {
        if (s->deferred[other]) {
            s->deferred[other] = false;
            owed = true;
            lmx_send(self, other, REPLY);
        }
    }
    lmx_explain(self, owed ? "it now answers those that it deferred"
                           : "it deferred nobody, so it has nothing to send");
}

static void on_request(lmx_process *self, state *s, lmx_stamp theirs)
{
    if (self->phase == LMX_INSIDE) {
        lmx_explain(self, "it is inside, so %s must wait", lmx_name(self, theirs.rank));
        s->deferred[theirs.rank] = true;
    } else if (self->phase == LMX_WAITING && lmx_precedes(s->mine, theirs)) {
        lmx_explain(self, "its own " LMX_STAMP " comes before " LMX_STAMP ", so %s must wait",
                    LMX_STAMP_OF(self, s->mine), LMX_STAMP_OF(self, theirs),
                    lmx_name(self, theirs.rank));
        s->deferred[theirs.rank] = true;
    } else if (self->phase == LMX_WAITING) {
        lmx_explain(self, LMX_STAMP " comes before its own " LMX_STAMP ", so it agrees",
                    LMX_STAMP_OF(self, theirs), LMX_STAMP_OF(self, s->mine));
        lmx_send(self, theirs.rank, REPLY);
    } else {
        lmx_explain(self, "it does not want in, so it agrees");
        lmx_send(self, theirs.rank, REPLY);
    }
}

static void on_reply(lmx_process *self, state *s, int from)
{
    if (!awaited(self, s)[from]) {
        lmx_explain(self, "it expects no such reply, so it ignores this");
        return;
    }
    awaited(self, s)[from] = false;
    if (--s->missing == 0)
        enter(self, s);
    else
        lmx_explain(self, "it needs %d more", s->missing);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    switch (message->type) {
    case REQUEST: on_request(self, memory, lmx_stamp_of(message)); break;
    case REPLY: on_reply(self, memory, message->from); break;
    }
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_show_set(self, "awaiting", awaited(self, s));
    lmx_show_set(self, "deferred", s->deferred);
    for (int other = 0; other < self->size; other++)
        if (awaited(self, s)[other])
            lmx_show_role(self, LMX_WAITS_FOR, other);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == REQUEST)
        lmx_show_number(self, "timestamp", (int64_t)message->clock);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){2.0 * (self->size - 1), 2.0 * (self->size - 1)};
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "asks for permission, with a timestamp", "N-1", .stamped = true},
    [REPLY] = {"REPLY", "gives permission", "N-1"},
    {0},
};

const lmx_algorithm lmx_ricart_agrawala = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "ricart-agrawala",
    .aliases = (const char *const[]){"ra", NULL},
    .summary = "Ask everyone; whoever has an older request replies only when it has finished.",
    .traits = LMX_STAMPS_REQUESTS | LMX_COMPARES_STAMPS | LMX_PROMISES_ORDER | LMX_BROADCASTS,
    .messages = messages,
    .theory = "2(N-1)",
    .delay_theory = "T",
    .state_size = state_size,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
    .cost = cost,
};
