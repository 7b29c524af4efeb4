/* The token ring (Gerard Le Lann, 1977).
 *
 * A token goes round a ring. A process that wants in waits for it, enters once, and passes it on.
 * Nobody asks for the token, so it must keep moving even when nobody wants it; a pause at each
 * stop keeps that cheap.
 *
 * Assumes: that the token is never lost. Costs d messages an entry at distance d, and 1 under full
 * load.
 */
#include <libmutex/algorithm.h>

enum { TOKEN };

typedef struct {
    bool has_token;
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state);
}

static void take_token(lmx_process *self, state *s)
{
    s->has_token = true;
    if (self->phase == LMX_WAITING) {
        lmx_explain(self, "it was waiting for the token");
        lmx_enter(self);
    } else if (self->phase == LMX_IDLE) {
        lmx_explain(self, "it has the token but does not want in, so it pauses");
        lmx_pause(self);
    }
}

static void pass_token(lmx_process *self, state *s)
{
    s->has_token = false;
    lmx_send(self, self->links.ranks[0], TOKEN);
}

static void init(lmx_process *self, void *memory)
{
    if (self->rank == self->first)
        take_token(self, memory);
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    if (!s->has_token) {
        lmx_explain(self, "it can only wait for the token to come round");
        return;
    }
    lmx_explain(self, "the token is pausing here");
    lmx_cancel_timer(self);
    lmx_enter(self);
}

static void leave(lmx_process *self, void *memory, int units)
{
    lmx_explain(self, "it has had its turn, so the token moves on");
    pass_token(self, memory);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    take_token(self, memory);
}

static void timer(lmx_process *self, void *memory)
{
    lmx_explain(self, "it still does not want in, so the token moves on");
    pass_token(self, memory);
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_show_flag(self, "token", s->has_token);
    lmx_show_role(self, LMX_HOLDS_TOKEN, s->has_token);
}

static const lmx_message_type messages[] = {
    [TOKEN] = {"TOKEN", "the right to enter, passed to the next in the ring", "d"},
    {0},
};

const lmx_algorithm lmx_token_ring = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "token-ring",
    .aliases = (const char *const[]){"lelann", "le-lann", NULL},
    .summary = "A token goes round a ring for ever, and whoever has it may enter once.",
    .shape = LMX_RING,
    .messages = messages,
    .theory = "d at distance d; 1 under load",
    .delay_theory = "T to (N-1)T",
    .state_size = state_size,
    .init = init,
    .request = request,
    .exit = leave,
    .receive = receive,
    .timer = timer,
    .describe = describe,
};
