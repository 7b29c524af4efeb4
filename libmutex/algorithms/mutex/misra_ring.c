/* Misra's ping-pong (Jayadev Misra, 1983): a token ring that replaces a lost token.
 *
 * Two tokens go round, and PING is the right to enter. Both have one number, which goes up whenever
 * they meet. A process remembers the last token that it saw. If that very token comes again, it has
 * made a whole lap and met nothing, and the other has not come by. So the other is lost.
 *
 * Assumes: FIFO channels, and that both are never lost within one lap. Costs twice the plain ring.
 */
#include <libmutex/algorithm.h>

enum { PING, PONG };

/* As in the paper, PING's number is above 0, and PONG's is its negative. */
typedef struct {
    int last;    /* the paper's m */
    int held[2]; /* the numbers of the tokens that are here, or 0 */
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state);
}

/* They meet at most N times in a lap, so N+1 numbers are enough. */
static void renumber(const lmx_process *self, state *s, int number)
{
    s->held[PING] = (number < 0 ? -number : number) % (self->size + 1) + 1;
    s->held[PONG] = -s->held[PING];
}

static void pass_on(lmx_process *self, state *s)
{
    for (int token = PING; token <= PONG && self->size > 1; token++) {
        if (s->held[token])
            lmx_send_body(self, self->links.ranks[0], token, &s->held[token], sizeof(int));
        s->held[token] = 0;
    }
}

static void use_or_pause(lmx_process *self, state *s)
{
    if (self->phase == LMX_INSIDE) {
        lmx_explain(self, "PONG waits here until it leaves");
    } else if (self->phase == LMX_WAITING && s->held[PING]) {
        lmx_explain(self, "it has PING, and so may enter");
        lmx_cancel_timer(self);
        lmx_enter(self);
    } else if (self->size > 1) {
        lmx_explain(self, "it has no use for %s, so it pauses", s->held[PING] ? "PING" : "PONG");
        lmx_pause(self);
    }
}

static void init(lmx_process *self, void *memory)
{
    if (self->rank != self->first)
        return;
    renumber(self, memory, 0);
    use_or_pause(self, memory);
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->held[PING])
        use_or_pause(self, s);
    else
        lmx_explain(self, "it can only wait for PING to come round");
}

static void leave(lmx_process *self, void *memory, int units)
{
    lmx_explain(self, "it has had its turn, so what it holds moves on");
    pass_on(self, memory);
}

static void timer(lmx_process *self, void *memory)
{
    lmx_explain(self, "the pause is over, so what it holds moves on");
    pass_on(self, memory);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    int number = *(const int *)message->body;
    s->held[message->type] = number;
    if (number == s->last) {
        lmx_explain(self,
                    "that is the last token that it saw, so %s is lost, and it makes a new one",
                    message->type == PING ? "PONG" : "PING");
        renumber(self, s, number);
    } else if (s->held[PING] && s->held[PONG]) {
        lmx_explain(self, "the two meet, so they get a new number");
        renumber(self, s, number);
    }
    s->last = number;
    use_or_pause(self, s);
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_show_number(self, "last seen", s->last);
    lmx_show_list(self, "holds");
    for (int token = PING; token <= PONG; token++)
        if (s->held[token])
            lmx_show_item(self, "%s(%d)", token == PING ? "PING" : "PONG", s->held[token]);
    for (int token = PING; token <= PONG; token++)
        if (s->held[token])
            lmx_show_role(self, LMX_KEEPS, token);
    lmx_show_role(self, LMX_HOLDS_TOKEN, s->held[PING]);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    lmx_show_number(self, "number", *(const int *)message->body);
}

static const lmx_message_type messages[] = {
    [PING] = {"PING", "the right to enter, passed to the next in the ring", "d"},
    [PONG] = {"PONG", "a second token, only there to watch over the first", "d"},
    {0},
};

const lmx_algorithm lmx_misra_ring = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "misra-ring",
    .summary = "Two tokens go round a ring; each notices when the other is lost, and replaces it.",
    .shape = LMX_RING,
    .traits = LMX_NEEDS_FIFO,
    .messages = messages,
    .theory = "2d at distance d; 2 under load",
    .delay_theory = "T to (N-1)T",
    .state_size = state_size,
    .init = init,
    .request = request,
    .exit = leave,
    .receive = receive,
    .timer = timer,
    .describe = describe,
    .describe_message = describe_message,
};
