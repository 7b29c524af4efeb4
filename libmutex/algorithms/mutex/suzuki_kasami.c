/* The Suzuki-Kasami algorithm (Ichiro Suzuki and Tadao Kasami, 1985).
 *
 * Whoever has the token may enter. A process without it numbers its request and tells everyone.
 * RN[j] is the highest number heard from j, and LN[j], in the token, is the last one served, so j
 * is waiting exactly when RN[j] = LN[j] + 1.
 *
 * Assumes: no failures; messages may overtake each other. Costs N messages an entry, and none for
 * the holder.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, TOKEN };

typedef struct {
    bool has_token;
    int length;    /* of the token's queue */
    uint64_t RN[]; /* and then the token, as it travels: LN, and its queue */
} state;

static uint64_t *LN(const lmx_process *self, state *s)
{
    return s->RN + self->size;
}

static int *queue(const lmx_process *self, state *s)
{
    return (int *)(LN(self, s) + self->size);
}

static size_t token_size(const lmx_process *self, int length)
{
    return (size_t)self->size * sizeof(uint64_t) + (size_t)length * sizeof(int);
}

static int queue_length(const lmx_process *self, const lmx_message *token)
{
    return (int)((token->bytes - token_size(self, 0)) / sizeof(int));
}

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->size * sizeof(uint64_t) + token_size(self, self->size);
}

static void init(lmx_process *self, void *memory)
{
    state *s = memory;
    s->has_token = self->rank == self->first;
    if (s->has_token)
        lmx_explain(self, "it has the token");
}

static bool is_waiting(const lmx_process *self, state *s, int rank)
{
    return s->RN[rank] == LN(self, s)[rank] + 1;
}

static void pass_token(lmx_process *self, state *s, int to)
{
    lmx_send_body(self, to, TOKEN, LN(self, s), token_size(self, s->length));
    memset(LN(self, s), 0, token_size(self, s->length));
    s->length = 0;
    s->has_token = false;
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->has_token) {
        lmx_explain(self, "it has the idle token, so it needs no message");
        lmx_enter(self);
        return;
    }
    uint64_t number = ++s->RN[self->rank];
    lmx_explain(self, "it has no token, so it numbers its request and tells everyone");
    lmx_send_body(self, LMX_EVERYONE_ELSE, REQUEST, &number, sizeof number);
}

static void queue_the_waiting(lmx_process *self, state *s)
{
    bool queued[self->size];
    memset(queued, 0, sizeof queued);
    for (int i = 0; i < s->length; i++)
        queued[queue(self, s)[i]] = true;
    for (int other = 0; other < self->size; other++)
        if (is_waiting(self, s, other) && !queued[other])
            queue(self, s)[s->length++] = other;
}

static void serve_next(lmx_process *self, state *s)
{
    queue_the_waiting(self, s);
    if (s->length == 0) {
        lmx_explain(self, "nobody has RN = LN + 1, so it keeps the token");
        return;
    }
    int next = lmx_dequeue(queue(self, s), &s->length);
    lmx_explain(self, "all with RN = LN + 1 are queued, and %s is first", lmx_name(self, next));
    pass_token(self, s, next);
}

static void leave(lmx_process *self, void *memory, int units)
{
    state *s = memory;
    if (LN(self, s)[self->rank] == s->RN[self->rank])
        lmx_explain(self, "it entered with no numbered request, so LN stays as it is");
    else
        lmx_explain(self, "it marks its request as served in LN");
    LN(self, s)[self->rank] = s->RN[self->rank];
    serve_next(self, s);
}

static void on_request(lmx_process *self, state *s, int from, uint64_t number)
{
    if (number <= s->RN[from]) {
        lmx_explain(self, "RN already has this number or a later one, so the request is outdated");
        return;
    }
    s->RN[from] = number;
    if (!s->has_token) {
        lmx_explain(self, "it has no token, so it only notes the number");
    } else if (self->phase == LMX_INSIDE) {
        lmx_explain(self, "it is using the token, so it only notes the number");
    } else if (is_waiting(self, s, from)) {
        lmx_explain(self, "its token is idle and RN = LN + 1 for %s, so it hands it over",
                    lmx_name(self, from));
        pass_token(self, s, from);
    } else {
        lmx_explain(self, "RN is not LN + 1 for %s: the request is outdated, so it keeps the token",
                    lmx_name(self, from));
    }
}

static void on_token(lmx_process *self, state *s, const lmx_message *token)
{
    memset(LN(self, s), 0, token_size(self, s->length));
    memcpy(LN(self, s), token->body, token->bytes);
    s->length = queue_length(self, token);
    s->has_token = true;
    lmx_explain(self, "it has the token");
    if (self->phase == LMX_WAITING)
        lmx_enter(self);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    if (message->type == REQUEST)
        on_request(self, memory, message->from, *(const uint64_t *)message->body);
    else
        on_token(self, memory, message);
}

static void show_numbers(lmx_process *self, const char *name, const uint64_t *numbers)
{
    lmx_show_list(self, name);
    for (int rank = 0; rank < self->size; rank++)
        lmx_show_item(self, "%llu", (unsigned long long)numbers[rank]);
}

static void show_token(lmx_process *self, const uint64_t *token, int length)
{
    show_numbers(self, "token.LN", token);
    lmx_show_ranks(self, "token.queue", (const int *)(token + self->size), length);
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    show_numbers(self, "RN", s->RN);
    lmx_show_role(self, LMX_HOLDS_TOKEN, s->has_token);
    if (s->has_token)
        show_token(self, LN(self, s), s->length);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == REQUEST)
        lmx_show_number(self, "number", *(const int64_t *)message->body);
    else
        show_token(self, message->body, queue_length(self, message));
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){0, self->size > 1 ? self->size : 0};
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "announces a request; RN keeps the highest number heard", "N-1"},
    [TOKEN] = {"TOKEN", "the right to enter; its LN has the last number served", "1"},
    {0},
};

const lmx_algorithm lmx_suzuki_kasami = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "suzuki-kasami",
    .summary = "Tell everyone that you want the token; it carries a queue of those who wait.",
    .traits = LMX_BROADCASTS,
    .messages = messages,
    .theory = "N, or 0 for the holder",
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
