/* Ricart-Agrawala that keeps its permissions (Osvaldo Carvalho and Gerard Roucairol, 1983).
 *
 * A REPLY stays good until its sender asks for something. So a process asks only those that have
 * entered since it last did. One that gives a permission back while it waits must ask for it again.
 *
 * Assumes: no failures; messages may overtake each other. Costs from 0 to 2(N-1) messages an entry.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, REPLY };

typedef struct {
    bool permits, deferred;
} peer;

typedef struct {
    uint64_t asked_at;
    int permissions;
    peer peers[];
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->size * sizeof(peer);
}

/* The timestamp is in the body, since a second REQUEST must carry that of the first. */
static void ask(lmx_process *self, state *s, int other)
{
    lmx_send_body(self, other, REQUEST, &s->asked_at, sizeof s->asked_at);
}

static void give(lmx_process *self, state *s, int other)
{
    s->permissions -= s->peers[other].permits;
    s->peers[other] = (peer){0};
    lmx_send(self, other, REPLY);
}

static void try_to_enter(lmx_process *self, state *s)
{
    int missing = self->size - 1 - s->permissions;
    if (missing) {
        lmx_explain(self, "it lacks %d permission%s", missing, missing == 1 ? "" : "s");
        return;
    }
    lmx_explain(self, "it has everyone's permission");
    s->asked_at = 0;
    lmx_enter(self);
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    s->asked_at = self->clock;
    for (int other = 0; other < self->size; other++)
        if (other != self->rank && !s->peers[other].permits)
            ask(self, s, other);
    try_to_enter(self, s);
}

static void leave(lmx_process *self, void *memory, int units)
{
    state *s = memory;
    lmx_explain(self, "it answers any that it deferred, and keeps the other permissions");
    for (int other = 0; other < self->size; other++)
        if (s->peers[other].deferred)
            give(self, s, other);
}

static void on_request(lmx_process *self, state *s, lmx_stamp theirs)
{
    lmx_stamp mine = {s->asked_at, self->rank, 0};
    const char *name = self->explaining ? lmx_name(self, theirs.rank) : "";
    if (self->phase == LMX_INSIDE || (self->phase == LMX_WAITING && lmx_precedes(mine, theirs))) {
        lmx_explain(self, "%s, so %s must wait",
                    self->phase == LMX_INSIDE ? "it is inside" : "its own request is older", name);
        s->peers[theirs.rank].deferred = true;
        return;
    }
    bool asks_again = self->phase == LMX_WAITING && s->peers[theirs.rank].permits;
    if (asks_again)
        lmx_explain(
            self,
            "the request of %s is older, so it gives the permission back, and asks for it anew",
            name);
    else
        lmx_explain(self, "%s, so it agrees",
                    self->phase == LMX_IDLE ? "it does not want in"
                                            : "that request is older than its own");
    give(self, s, theirs.rank);
    if (asks_again)
        ask(self, s, theirs.rank);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    if (message->type == REQUEST) {
        on_request(self, s, (lmx_stamp){*(const uint64_t *)message->body, message->from, 0});
    } else if (self->phase != LMX_WAITING || s->peers[message->from].permits) {
        lmx_explain(self, "it expects no such reply, so it ignores this");
    } else {
        s->peers[message->from].permits = true;
        s->permissions++;
        try_to_enter(self, s);
    }
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_show_list(self, "permissions");
    for (int other = 0; other < self->size; other++) {
        if (s->peers[other].permits)
            lmx_show_item(self, "%s", lmx_name(self, other));
        else if (self->phase == LMX_WAITING && other != self->rank)
            lmx_show_role(self, LMX_WAITS_FOR, other);
    }
    lmx_show_list(self, "deferred");
    for (int other = 0; other < self->size; other++)
        if (s->peers[other].deferred)
            lmx_show_item(self, "%s", lmx_name(self, other));
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == REQUEST)
        lmx_show_number(self, "timestamp", *(const int64_t *)message->body);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){0, 2.0 * (self->size - 1)};
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "asks for a permission that the sender lacks", "0 to N-1"},
    [REPLY] = {"REPLY", "gives permission, until the sender asks for it back", "0 to N-1"},
    {0},
};

const lmx_algorithm lmx_roucairol_carvalho = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "roucairol-carvalho",
    .aliases = (const char *const[]){"carvalho-roucairol", NULL},
    .summary = "Ricart-Agrawala, but a permission stays good until its giver asks for it back.",
    .traits = LMX_STAMPS_REQUESTS | LMX_COMPARES_STAMPS,
    .messages = messages,
    .theory = "0 to 2(N-1)",
    .delay_theory = "T",
    .state_size = state_size,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
    .cost = cost,
};
