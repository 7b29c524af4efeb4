/* Raymond's tree algorithm (Kerry Raymond, 1989).
 *
 * The processes form a tree, and each knows only which neighbour, its HOLDER, lies towards the
 * privilege. Requests travel along those pointers, one for all who wait behind a process. The
 * privilege travels back, and turns each pointer round as it passes.
 *
 * Assumes: no failures; messages may overtake each other. Costs 2d messages an entry at distance d
 * from the privilege, about 4 under full load, and N-1 once to set the pointers.
 */
#include <libmutex/algorithm.h>

enum { INITIALIZE, REQUEST, PRIVILEGE };

/* The paper's USING is the phase LMX_INSIDE. */
typedef struct {
    int holder; /* itself, a neighbour, or LMX_NOBODY until INITIALIZE arrives */
    bool asked;
    int length;
    int queue[]; /* a slot for each neighbour, and one for itself */
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)(self->links.count + 1) * sizeof(int);
}

static void assign_privilege(lmx_process *self, state *s)
{
    if (s->holder != self->rank)
        return;
    if (self->phase == LMX_INSIDE) {
        lmx_explain(self, "it is using the privilege");
        return;
    }
    if (s->length == 0) {
        lmx_explain(self, "its queue is empty, so it keeps the privilege");
        return;
    }
    s->holder = lmx_dequeue(s->queue, &s->length);
    s->asked = false;
    if (s->holder == self->rank) {
        lmx_explain(self, "it has the privilege and heads its own queue");
        lmx_enter(self);
    } else {
        lmx_explain(self, "%s heads its queue, so the privilege goes there",
                    lmx_name(self, s->holder));
        lmx_send(self, s->holder, PRIVILEGE);
    }
}

static void make_request(lmx_process *self, state *s)
{
    if (s->holder == self->rank || s->length == 0)
        return;
    if (s->holder == LMX_NOBODY) {
        lmx_explain(self, "it has no HOLDER yet, so the request waits");
    } else if (s->asked) {
        lmx_explain(self, "it has already asked %s", lmx_name(self, s->holder));
    } else {
        lmx_explain(self, "its queue is not empty, so it asks its HOLDER");
        s->asked = true;
        lmx_send(self, s->holder, REQUEST);
    }
}

/* As in the paper, every event ends with these two. */
static void react(lmx_process *self, state *s)
{
    assign_privilege(self, s);
    make_request(self, s);
}

static void point_at(lmx_process *self, state *s, int holder)
{
    s->holder = holder;
    for (int i = 0; i < self->links.count; i++)
        if (self->links.ranks[i] != holder)
            lmx_send(self, self->links.ranks[i], INITIALIZE);
}

static void init(lmx_process *self, void *memory)
{
    state *s = memory;
    s->holder = LMX_NOBODY;
    if (self->rank == self->first) {
        lmx_explain(self, "it has the privilege, and tells its neighbours");
        point_at(self, s, self->rank);
    }
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_explain(self, "it queues itself");
    lmx_enqueue(s->queue, &s->length, self->rank);
    react(self, s);
}

static void leave(lmx_process *self, void *memory, int units)
{
    react(self, memory);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    switch (message->type) {
    case INITIALIZE:
        if (s->holder != LMX_NOBODY) {
            lmx_explain(self, "it already has a HOLDER, so it ignores this");
            return;
        }
        lmx_explain(self, "the privilege lies towards %s", lmx_name(self, message->from));
        point_at(self, s, message->from);
        break;
    case REQUEST:
        lmx_explain(self, "it queues %s", lmx_name(self, message->from));
        lmx_enqueue(s->queue, &s->length, message->from);
        break;
    case PRIVILEGE: s->holder = self->rank; break;
    }
    react(self, s);
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    bool has_privilege = s->holder == self->rank;
    lmx_show_rank(self, "HOLDER", s->holder);
    lmx_show_flag(self, "USING", self->phase == LMX_INSIDE);
    lmx_show_flag(self, "ASKED", s->asked);
    lmx_show_ranks(self, "queue", s->queue, s->length);
    lmx_show_role(self, LMX_HOLDS_TOKEN, has_privilege);
    lmx_show_role(self, LMX_POINTS_TO, has_privilege ? LMX_NOBODY : s->holder);
    if (s->asked)
        lmx_show_role(self, LMX_WAITS_FOR, s->holder);
}

static const lmx_message_type messages[] = {
    [INITIALIZE] = {"INITIALIZE", "tells a neighbour where the privilege starts", "N-1 in all",
                    .sets_up = true},
    [REQUEST] = {"REQUEST", "asks the HOLDER, for all who wait behind the sender", "d"},
    [PRIVILEGE] = {"PRIVILEGE", "the token: the right to enter", "d"},
    {0},
};

const lmx_algorithm lmx_raymond = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "raymond",
    .summary = "Requests and a token travel along a tree whose edges point at the token.",
    .shape = LMX_TREE,
    .messages = messages,
    .points_to = "has as its HOLDER",
    .theory = "2d at distance d; about 4 under load",
    .delay_theory = "dT, about T log N",
    .state_size = state_size,
    .init = init,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
};
