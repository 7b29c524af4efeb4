/* Raymond's algorithm for k resources (Kerry Raymond, 1989). It has no tree.
 *
 * It is Ricart-Agrawala, but a process enters with N-k permissions: then at most k-1 others can be
 * inside. The remaining replies come late, perhaps during its next request. So it counts what each
 * peer owes, and a peer has agreed only when it owes nothing.
 *
 * Assumes: no lost messages; they may overtake each other. Costs 2N-k-1 to 2(N-1) messages an
 * entry.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, REPLY };

typedef struct {
    lmx_stamp mine;
    struct {
        int owes;     /* replies that it has yet to send here */
        int deferred; /* its requests that wait here */
    } peers[];
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->size * 2 * sizeof(int);
}

static int permissions_needed(const lmx_process *self)
{
    return self->size > self->capacity ? self->size - self->capacity : 0;
}

static void try_to_enter(lmx_process *self, state *s)
{
    int agreed = 0;
    for (int other = 0; other < self->size; other++)
        agreed += other != self->rank && s->peers[other].owes == 0;
    lmx_explain(self, "it has %d of the N-k = %d permissions that it needs", agreed,
                permissions_needed(self));
    if (agreed >= permissions_needed(self)) {
        s->mine = (lmx_stamp){0};
        lmx_enter(self);
    }
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    s->mine = lmx_stamp_now(self);
    lmx_explain(self, "it asks everyone, with priority " LMX_STAMP, LMX_STAMP_OF(self, s->mine));
    for (int other = 0; other < self->size; other++)
        s->peers[other].owes += other != self->rank;
    lmx_broadcast(self, REQUEST);
    if (permissions_needed(self) == 0)
        try_to_enter(self, s);
}

static void reply(lmx_process *self, int to, int count)
{
    lmx_send_body(self, to, REPLY, &count, sizeof count);
}

static void leave(lmx_process *self, void *memory, int units)
{
    state *s = memory;
    lmx_explain(self, "it answers any that it deferred");
    for (int other = 0; other < self->size; other++) {
        if (s->peers[other].deferred)
            reply(self, other, s->peers[other].deferred);
        s->peers[other].deferred = 0;
    }
}

static void on_request(lmx_process *self, state *s, lmx_stamp theirs)
{
    if (self->phase == LMX_IDLE || (self->phase == LMX_WAITING && lmx_precedes(theirs, s->mine))) {
        lmx_explain(self, "it has no better claim, so it agrees");
        reply(self, theirs.rank, 1);
        return;
    }
    lmx_explain(self, "%s, so it defers %s",
                self->phase == LMX_INSIDE ? "it is inside" : "its own request comes first",
                lmx_name(self, theirs.rank));
    s->peers[theirs.rank].deferred++;
}

static void on_reply(lmx_process *self, state *s, int from, int count)
{
    s->peers[from].owes -= count;
    if (self->phase != LMX_WAITING)
        lmx_explain(self, "it did not need this one");
    else if (s->peers[from].owes > 0)
        lmx_explain(self, "this answers an earlier request, so it is no permission");
    else
        try_to_enter(self, s);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    if (message->type == REQUEST)
        on_request(self, memory, lmx_stamp_of(message));
    else
        on_reply(self, memory, message->from, *(const int *)message->body);
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_show_list(self, "replies owed by");
    for (int other = 0; other < self->size; other++) {
        if (s->peers[other].owes > 0)
            lmx_show_item(self, "%s×%d", lmx_name(self, other), s->peers[other].owes);
        if (s->peers[other].owes > 0 && self->phase == LMX_WAITING)
            lmx_show_role(self, LMX_WAITS_FOR, other);
    }
    lmx_show_list(self, "deferred");
    for (int other = 0; other < self->size; other++)
        if (s->peers[other].deferred)
            lmx_show_item(self, "%s×%d", lmx_name(self, other), s->peers[other].deferred);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == REQUEST)
        lmx_show_number(self, "timestamp", (int64_t)message->clock);
    else if (*(const int *)message->body > 1)
        lmx_show_number(self, "count", *(const int *)message->body);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){self->size - 1 + permissions_needed(self), 2.0 * (self->size - 1)};
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "asks for permission, with a timestamp", "N-1", .stamped = true},
    [REPLY] = {"REPLY", "answers one request, or several at once", "N-k to N-1"},
    {0},
};

const lmx_algorithm lmx_raymond_k = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "raymond-k",
    .summary = "Ricart-Agrawala for k resources: ask everyone, and enter with N-k permissions.",
    .family = LMX_SEMAPHORE,
    .traits = LMX_STAMPS_REQUESTS | LMX_COMPARES_STAMPS | LMX_BROADCASTS | LMX_SINGLE_UNITS,
    .messages = messages,
    .theory = "2N-k-1 to 2(N-1)",
    .state_size = state_size,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
    .cost = cost,
};
