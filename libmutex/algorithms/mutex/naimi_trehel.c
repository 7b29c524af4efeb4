/* The Naimi-Trehel algorithm (Mohamed Naimi and Michel Trehel, 1987).
 *
 * Two kinds of pointer. `last` leads to the latest requester, the tail of the queue; a request
 * follows it, and everyone on the way then points at the new requester, which keeps paths short.
 * `next` is the queue itself: who gets the token after this process.
 *
 * Assumes: no failures; messages may overtake each other. Costs about log N messages an entry, at
 * most N, and none for the holder.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, TOKEN };

typedef struct {
    int last; /* itself, when it is the tail */
    int next;
    bool has_token;
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state);
}

static void init(lmx_process *self, void *memory)
{
    state *s = memory;
    s->last = self->first;
    s->next = LMX_NOBODY;
    s->has_token = self->rank == self->first;
    if (s->has_token)
        lmx_explain(self, "it has the token, and everyone points at it");
}

static void pass_token(lmx_process *self, state *s, int to)
{
    s->has_token = false;
    lmx_send(self, to, TOKEN);
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->has_token) {
        lmx_explain(self, "it has the idle token, so it needs no message");
        lmx_enter(self);
        return;
    }
    lmx_explain(self, "it asks the last requester that it knows of, and becomes the tail");
    lmx_send_body(self, s->last, REQUEST, &self->rank, sizeof self->rank);
    s->last = self->rank;
}

static void leave(lmx_process *self, void *memory, int units)
{
    state *s = memory;
    if (s->next == LMX_NOBODY) {
        lmx_explain(self, "nobody is next, so it keeps the token");
        return;
    }
    lmx_explain(self, "%s is next, so the token goes straight there", lmx_name(self, s->next));
    pass_token(self, s, s->next);
    s->next = LMX_NOBODY;
}

static void on_request(lmx_process *self, state *s, int requester)
{
    if (s->last != self->rank) {
        lmx_explain(self, "it is not the tail, so it forwards the request and points at %s",
                    lmx_name(self, requester));
        lmx_send_body(self, s->last, REQUEST, &requester, sizeof requester);
    } else if (self->phase == LMX_IDLE) {
        lmx_explain(self, "it is the tail and its token is idle, so it hands it over");
        pass_token(self, s, requester);
    } else {
        lmx_explain(self, "it is the tail but has not finished, so %s is next",
                    lmx_name(self, requester));
        s->next = requester;
    }
    s->last = requester;
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    if (message->type == REQUEST) {
        on_request(self, s, *(const int *)message->body);
        return;
    }
    lmx_explain(self, "it has the token");
    s->has_token = true;
    if (self->phase == LMX_WAITING)
        lmx_enter(self);
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_show_rank(self, "last", s->last);
    lmx_show_rank(self, "next", s->next);
    lmx_show_role(self, LMX_HOLDS_TOKEN, s->has_token);
    lmx_show_role(self, LMX_POINTS_TO, s->last == self->rank ? LMX_NOBODY : s->last);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == REQUEST)
        lmx_show_rank(self, "requester", *(const int *)message->body);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){0, self->size > 1 ? self->size : 0};
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "follows the `last` pointers to the tail of the queue", "the path"},
    [TOKEN] = {"TOKEN", "the right to enter, sent straight to the requester", "1"},
    {0},
};

const lmx_algorithm lmx_naimi_trehel = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "naimi-trehel",
    .summary = "Requests chase the last requester, shortening the path; the token goes direct.",
    .messages = messages,
    .points_to = "takes the last requester to be",
    .theory = "about log N, at most N",
    .delay_theory = "T",
    .state_size = state_size,
    .init = init,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
    .cost = cost,
};
