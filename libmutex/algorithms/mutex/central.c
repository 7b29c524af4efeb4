/* The central coordinator.
 *
 * One process decides who enters. It grants the lock when it is free, and otherwise queues the
 * request and says nothing until the holder releases.
 *
 * Assumes: no lost messages, and a coordinator that stays up. Costs 3 messages an entry, and none
 * for the coordinator's own. Folklore; it is the first algorithm in most textbooks.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, GRANT, RELEASE };

/* Only the coordinator uses it. */
typedef struct {
    int holder;
    int length;
    int queue[];
} state;

static size_t state_size(const lmx_process *self)
{
    size_t slots = self->rank == self->first ? (size_t)self->size : 0;
    return sizeof(state) + slots * sizeof(int);
}

static void init(lmx_process *self, void *memory)
{
    state *s = memory;
    s->holder = LMX_NOBODY;
    if (self->rank == self->first)
        lmx_explain(self, "it is the coordinator");
}

static void request(lmx_process *self, void *memory)
{
    lmx_explain(self, "it asks the coordinator");
    lmx_send(self, self->first, REQUEST);
}

static void leave(lmx_process *self, void *memory, int units)
{
    lmx_explain(self, "it tells the coordinator");
    lmx_send(self, self->first, RELEASE);
}

static void on_request(lmx_process *self, state *s, int from)
{
    if (s->holder == LMX_NOBODY) {
        lmx_explain(self, "the lock is free, so it goes to %s", lmx_name(self, from));
        s->holder = from;
        lmx_send(self, from, GRANT);
        return;
    }
    /* Even the holder's own request waits: its RELEASE may be on the way behind it. */
    lmx_explain(self, "%s has the lock, so %s is queued and gets no answer",
                lmx_name(self, s->holder), lmx_name(self, from));
    lmx_enqueue(s->queue, &s->length, from);
}

static void on_release(lmx_process *self, state *s)
{
    if (s->length == 0) {
        lmx_explain(self, "nobody is queued, so the lock is free");
        s->holder = LMX_NOBODY;
        return;
    }
    s->holder = lmx_dequeue(s->queue, &s->length);
    lmx_explain(self, "%s heads the queue, so it gets the lock", lmx_name(self, s->holder));
    lmx_send(self, s->holder, GRANT);
}

static void on_grant(lmx_process *self)
{
    if (self->phase != LMX_WAITING) {
        lmx_explain(self, "it is not waiting, so it ignores this");
        return;
    }
    lmx_explain(self, "it has the coordinator's permission");
    lmx_enter(self);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    switch (message->type) {
    case REQUEST: on_request(self, memory, message->from); break;
    case GRANT: on_grant(self); break;
    case RELEASE: on_release(self, memory); break;
    }
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    if (self->phase == LMX_WAITING)
        lmx_show_role(self, LMX_WAITS_FOR, self->first);
    if (self->rank != self->first)
        return;
    lmx_show_rank(self, "holder", s->holder);
    lmx_show_ranks(self, "queue", s->queue, s->length);
    lmx_show_role(self, LMX_POINTS_TO, s->holder);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){0, self->size > 1 ? 3 : 0};
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "asks the coordinator for the lock", "1"},
    [GRANT] = {"GRANT", "lets the receiver in", "1"},
    [RELEASE] = {"RELEASE", "gives the lock back", "1"},
    {0},
};

const lmx_algorithm lmx_central = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "central",
    .aliases = (const char *const[]){"centralized", "centralised", NULL},
    .summary = "A coordinator grants the lock to one process at a time, in order of arrival.",
    .messages = messages,
    .points_to = "has granted the lock to",
    .theory = "3, or 0 at the coordinator",
    .delay_theory = "2T",
    .state_size = state_size,
    .init = init,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
    .cost = cost,
};
