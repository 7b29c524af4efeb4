/* An algorithm of your own: copy this file and change it. docs/write-your-own.md is the guide.
 *
 *     cc -shared -fPIC -Iinclude my_algorithm.c -o my_algorithm.so
 *     lmx run   --load my_algorithm.so --processes 3
 *     lmx check --load my_algorithm.so --processes 3 --entries 2
 *
 * In this one a clerk, rank 0, lines the requests up in the order that they reach it. The
 * token goes straight from each holder to the next, and stays with the last.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, FORWARD, TOKEN };

/* All that a process remembers. It starts as zeros. */
typedef struct {
    int last; /* at the clerk: the latest to ask */
    int next; /* who gets the token after this process */
    int has_token;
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
}

static void pass_token_if_done(lmx_process *self, state *s)
{
    if (!s->has_token || self->phase == LMX_INSIDE || s->next == LMX_NOBODY)
        return;
    lmx_explain(self, "it is done with the token, so that goes to %s", lmx_name(self, s->next));
    lmx_send(self, s->next, TOKEN);
    s->has_token = false;
    s->next = LMX_NOBODY;
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->has_token) {
        lmx_explain(self, "it still has the token");
        lmx_enter(self);
    } else {
        lmx_explain(self, "it asks the clerk");
        lmx_send(self, self->first, REQUEST);
    }
}

static void leave(lmx_process *self, void *memory, int units)
{
    pass_token_if_done(self, memory);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    switch (message->type) {
    case REQUEST:
        lmx_explain(self, "the one before is %s, which is told", lmx_name(self, s->last));
        lmx_send_body(self, s->last, FORWARD, &message->from, sizeof message->from);
        s->last = message->from;
        break;
    case FORWARD:
        s->next = *(const int *)message->body;
        lmx_explain(self, "%s is next", lmx_name(self, s->next));
        pass_token_if_done(self, s);
        break;
    case TOKEN:
        s->has_token = true;
        lmx_explain(self, "it has the token");
        lmx_enter(self);
        break;
    }
}

/* The variables that timelines show. */
static void describe(lmx_process *self, void *memory)
{
    const state *s = memory;
    if (self->rank == self->first)
        lmx_show_rank(self, "last", s->last);
    lmx_show_rank(self, "next", s->next);
    lmx_show_role(self, LMX_HOLDS_TOKEN, s->has_token);
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "asks the clerk for a place"},
    [FORWARD] = {"FORWARD", "says who comes after the receiver"},
    [TOKEN] = {"TOKEN", "the right to enter"},
    {0},
};

const lmx_algorithm my_algorithm = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "my-algorithm",
    .summary = "A clerk tells each requester's predecessor, who passes the token straight on.",
    .messages = messages,
    .theory = "at most 3",
    .state_size = state_size,
    .init = init,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
};

LMX_PLUGIN(my_algorithm);
