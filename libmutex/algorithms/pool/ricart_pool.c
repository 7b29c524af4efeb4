/* A pool of numbered items, on Ricart and Agrawala's algorithm. Only the choice of items is a
 * critical section, and the items are then used side by side.
 *
 * Each REPLY and RELEASE says which items its sender holds. A process defers later requests until
 * it has chosen, so whoever has every reply knows of every item that is taken. It takes the lowest
 * free ones, or waits for enough to come back. While it waits it still defers, so small requests
 * cannot starve a big one.
 *
 * Assumes: FIFO channels and no failures. Costs 3(N-1) messages a take, and N-1 for each further
 * part that goes back.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, REPLY, RELEASE, WORD = 32 };

typedef struct {
    int owes, deferred; /* counts, since a request that was cancelled is still answered */
} peer;

typedef struct {
    lmx_stamp mine;
    peer peers[]; /* N of them; then the holdings of each process */
} state;

/* Also the body of a REPLY or RELEASE. */
typedef struct {
    int answers;     /* how many requests a REPLY answers */
    uint32_t bits[]; /* one for each item */
} holdings;

static size_t holdings_size(const lmx_process *self)
{
    return sizeof(holdings) + (size_t)(self->capacity + WORD - 1) / WORD * sizeof(uint32_t);
}

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->size * (sizeof(peer) + holdings_size(self));
}

static holdings *holdings_of(const lmx_process *self, state *s, int rank)
{
    return (holdings *)((char *)(s->peers + self->size) + (size_t)rank * holdings_size(self));
}

static void note_own_items(lmx_process *self, state *s)
{
    holdings *own = memset(holdings_of(self, s, self->rank), 0, holdings_size(self));
    for (int i = 0; i < self->items.count; i++)
        own->bits[self->items.ranks[i] / WORD] |= 1U << self->items.ranks[i] % WORD;
}

static void tell_items(lmx_process *self, state *s, int to, int type, int answers)
{
    holdings *own = holdings_of(self, s, self->rank);
    own->answers = answers;
    lmx_send_body(self, to, type, own, holdings_size(self));
    own->answers = 0;
}

static void answer_deferred(lmx_process *self, state *s)
{
    s->mine = (lmx_stamp){0};
    for (int other = 0; other < self->size; other++) {
        if (s->peers[other].deferred)
            tell_items(self, s, other, REPLY, s->peers[other].deferred);
        s->peers[other].deferred = 0;
    }
}

/* Returns how many it has found, up to the number that it wants. */
static int find_free(const lmx_process *self, state *s, int *items)
{
    int found = 0;
    for (int first = 0; first < self->capacity && found < self->units; first += WORD) {
        uint32_t taken = 0;
        for (int rank = 0; rank < self->size; rank++)
            taken |= holdings_of(self, s, rank)->bits[first / WORD];
        for (int bit = 0; bit < WORD && first + bit < self->capacity && found < self->units; bit++)
            if (!(taken >> bit & 1))
                items[found++] = first + bit;
    }
    return found;
}

static void try_to_choose(lmx_process *self, state *s)
{
    int missing = 0;
    if (self->phase != LMX_WAITING)
        return;
    for (int other = 0; other < self->size; other++)
        missing += s->peers[other].owes > 0;
    if (missing) {
        lmx_explain(self, "%d more must reply", missing);
        return;
    }
    int items[self->units], found = find_free(self, s, items);
    if (found < self->units) {
        lmx_explain(self,
                    "it is its turn to choose, but it needs %d and finds %d free, so it waits",
                    self->units, found);
        return;
    }
    lmx_explain(self, "it is its turn to choose, and it takes %s",
                self->wanted.count ? "those that it had" : "the lowest that are free");
    lmx_enter_with(self, self->wanted.count ? self->wanted.ranks : items, found);
    note_own_items(self, s);
    answer_deferred(self, s);
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    s->mine = lmx_stamp_now(self);
    lmx_explain(self, "it asks everyone, with priority " LMX_STAMP, LMX_STAMP_OF(self, s->mine));
    for (int other = 0; other < self->size; other++)
        s->peers[other].owes += other != self->rank;
    lmx_broadcast(self, REQUEST);
    if (self->size == 1)
        try_to_choose(self, s);
}

static void leave(lmx_process *self, void *memory, int units)
{
    lmx_explain(self, "it tells everyone what it still holds");
    note_own_items(self, memory);
    tell_items(self, memory, LMX_EVERYONE_ELSE, RELEASE, 0);
    try_to_choose(self, memory);
}

static void cancel(lmx_process *self, void *memory)
{
    lmx_explain(self, "it gives up its turn, and answers any that it deferred");
    answer_deferred(self, memory);
}

static void on_request(lmx_process *self, state *s, lmx_stamp theirs)
{
    if (self->phase == LMX_WAITING && lmx_precedes(s->mine, theirs)) {
        lmx_explain(self, "its own " LMX_STAMP " comes first, so it will answer once it has chosen",
                    LMX_STAMP_OF(self, s->mine));
        s->peers[theirs.rank].deferred++;
        return;
    }
    lmx_explain(self, "%s may choose, so it says what it holds", lmx_name(self, theirs.rank));
    tell_items(self, s, theirs.rank, REPLY, 1);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    if (message->type == REQUEST) {
        on_request(self, s, lmx_stamp_of(message));
        return;
    }
    holdings *theirs =
        memcpy(holdings_of(self, s, message->from), message->body, holdings_size(self));
    s->peers[message->from].owes -= theirs->answers;
    theirs->answers = 0;
    if (self->phase != LMX_WAITING)
        lmx_explain(self, "it notes what %s holds", lmx_name(self, message->from));
    try_to_choose(self, s);
}

static bool has_item(const holdings *h, int item)
{
    return h->bits[item / WORD] >> item % WORD & 1;
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_show_list(self, "taken");
    for (int rank = 0; rank < self->size; rank++) {
        const holdings *h = holdings_of(self, s, rank);
        bool any = false;
        for (int item = 0; item < self->capacity; item += h->bits[item / WORD] ? 1 : WORD) {
            if (has_item(h, item))
                lmx_show_item(self, "%d:%s", item, lmx_name(self, rank));
            any |= has_item(h, item);
        }
        if (self->phase == LMX_WAITING && (any || s->peers[rank].owes))
            lmx_show_role(self, LMX_WAITS_FOR, rank);
    }
    lmx_show_list(self, "deferred");
    for (int other = 0; other < self->size; other++)
        if (s->peers[other].deferred)
            lmx_show_item(self, "%s", lmx_name(self, other));
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == REQUEST) {
        lmx_show_number(self, "timestamp", (int64_t)message->clock);
        return;
    }
    lmx_show_list(self, "holds");
    for (int item = 0; item < self->capacity; item++)
        if (has_item(message->body, item))
            lmx_show_item(self, "%d", item);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){3.0 * (self->size - 1), 3.0 * (self->size - 1)};
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "asks for a turn to choose, with a timestamp", "N-1", .stamped = true},
    [REPLY] = {"REPLY", "agrees, and lists the items that its sender holds", "N-1"},
    [RELEASE] = {"RELEASE", "lists the items that its sender still holds", "N-1 for each part"},
    {0},
};

const lmx_algorithm lmx_ricart_pool = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "ricart-pool",
    .summary =
        "Take turns to choose, as in Ricart-Agrawala; each reply lists the items that are taken.",
    .family = LMX_POOL,
    .traits = LMX_NEEDS_FIFO | LMX_STAMPS_REQUESTS | LMX_COMPARES_STAMPS | LMX_BROADCASTS |
              LMX_MANY_HOLDERS | LMX_GRANTS_WANTED,
    .messages = messages,
    .theory = "3(N-1)",
    .state_size = state_size,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
    .cost = cost,
    .cancel = cancel,
};
