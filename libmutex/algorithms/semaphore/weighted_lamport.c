/* Lamport's algorithm with weights: a semaphore whose requests are for any number of units.
 *
 * Every process keeps the same queue of requests, each with its units. A process enters once
 * everyone has replied, and its units fit beside those of all earlier requests, whether these have
 * entered or not. So small requests cannot starve a big one. Units may be given back in parts.
 *
 * A request that is cancelled or refused leaves the queues as if its units had been given back. Its
 * replies may still be on the way during the next request, so a process counts what each peer owes.
 *
 * A process that is inside may ask again, for another of its threads. What it has been granted
 * before then counts as ahead of every request.
 *
 * Assumes: FIFO channels and no failures. Costs 3(N-1) messages an entry, and N-1 for each further
 * part. After Leslie Lamport, 1978.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, REPLY, RELEASE };

typedef struct {
    int length;
    lmx_stamp queue[]; /* N slots, with the units in `extra`; then two counts for each rank */
} state;

static int *owed(const lmx_process *self, state *s)
{
    return (int *)(s->queue + self->size);
}

/* The units that each holds from requests before its latest. */
static int *kept(const lmx_process *self, state *s)
{
    return owed(self, s) + self->size;
}

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->size * (sizeof(lmx_stamp) + 2 * sizeof(int));
}

static void add_request(const lmx_process *self, state *s, lmx_stamp stamp)
{
    int place = lmx_find_stamp(s->queue, s->length, stamp.rank);
    kept(self, s)[stamp.rank] += place >= 0 ? s->queue[place].extra : 0;
    lmx_insert_stamp(s->queue, &s->length, stamp);
}

/* A negative number takes back the latest request. */
static void take_off(const lmx_process *self, state *s, int rank, int units)
{
    int place = lmx_find_stamp(s->queue, s->length, rank), *older = &kept(self, s)[rank];
    int of_older = units < 0 ? 0 : units < *older ? units : *older;
    *older -= of_older;
    if (place >= 0 && (units < 0 || (s->queue[place].extra -= units - of_older) <= 0))
        lmx_remove_stamp(s->queue, &s->length, rank);
}

static void withdraw(lmx_process *self, state *s)
{
    int units = -self->units;
    take_off(self, s, self->rank, units);
    lmx_send_body(self, LMX_EVERYONE_ELSE, RELEASE, &units, sizeof units);
}

static void try_to_enter(lmx_process *self, state *s)
{
    if (self->phase != LMX_WAITING)
        return;
    for (int other = 0; other < self->size; other++) {
        if (owed(self, s)[other] > 0) {
            lmx_explain(self, "not everyone has replied yet");
            return;
        }
    }
    long long ahead = 0;
    for (int i = 0; s->queue[i].rank != self->rank; i++)
        ahead += s->queue[i].extra;
    for (int other = 0; other < self->size; other++)
        ahead += kept(self, s)[other];
    bool fits = ahead + self->units <= self->capacity;
    lmx_explain(self, "earlier requests need %lld of %d units, so its own %d %s", ahead,
                self->capacity, self->units,
                fits           ? "will fit"
                : self->trying ? "will not fit"
                               : "must wait");
    if (fits) {
        lmx_enter(self);
    } else if (self->trying) {
        withdraw(self, s);
        lmx_refuse(self);
    }
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_stamp mine = {self->clock, self->rank, self->units};
    lmx_explain(self, "it queues " LMX_STAMP " and tells everyone", LMX_STAMP_OF(self, mine));
    add_request(self, s, mine);
    for (int other = 0; other < self->size; other++)
        owed(self, s)[other] += other != self->rank;
    lmx_send_body(self, LMX_EVERYONE_ELSE, REQUEST, &self->units, sizeof self->units);
    if (self->size == 1)
        try_to_enter(self, s);
}

static void leave(lmx_process *self, void *memory, int units)
{
    lmx_explain(self, "it keeps %d, and tells everyone", self->held);
    take_off(self, memory, self->rank, units);
    lmx_send_body(self, LMX_EVERYONE_ELSE, RELEASE, &units, sizeof units);
    try_to_enter(self, memory);
}

static void cancel(lmx_process *self, void *memory)
{
    lmx_explain(self, "it removes its request, and has everyone do the same");
    withdraw(self, memory);
}

static int units_of(const lmx_message *message)
{
    int units = *(const int *)message->body;
    return units < 0 ? -units : units;
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    lmx_stamp theirs = lmx_stamp_of(message);
    switch (message->type) {
    case REQUEST:
        theirs.extra = units_of(message);
        lmx_explain(self, "it queues " LMX_STAMP ", and always replies",
                    LMX_STAMP_OF(self, theirs));
        add_request(self, s, theirs);
        lmx_send(self, message->from, REPLY);
        return;
    case REPLY:
        owed(self, s)[message->from] -= owed(self, s)[message->from] > 0;
        if (self->phase != LMX_WAITING)
            lmx_explain(self, "this answers a request that is over");
        break;
    case RELEASE:
        lmx_explain(self, "it takes %d off the request of %s", units_of(message),
                    lmx_name(self, message->from));
        take_off(self, s, message->from, *(const int *)message->body);
        break;
    }
    try_to_enter(self, s);
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_show_list(self, "queue");
    for (int other = 0; other < self->size; other++)
        if (kept(self, s)[other])
            lmx_show_item(self, "%s×%d", lmx_name(self, other), kept(self, s)[other]);
    for (int i = 0; i < s->length; i++)
        lmx_show_item(self, LMX_STAMP "×%d", LMX_STAMP_OF(self, s->queue[i]), s->queue[i].extra);
    lmx_show_list(self, "awaiting");
    for (int other = 0; other < self->size; other++)
        if (owed(self, s)[other])
            lmx_show_item(self, "%s", lmx_name(self, other));
    int place = lmx_find_stamp(s->queue, s->length, self->rank);
    for (int other = 0; self->phase == LMX_WAITING && other < self->size; other++)
        if (owed(self, s)[other] || kept(self, s)[other] ||
            lmx_find_stamp(s->queue, place, other) >= 0)
            lmx_show_role(self, LMX_WAITS_FOR, other);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == REQUEST)
        lmx_show_number(self, "timestamp", (int64_t)message->clock);
    if (message->type != REPLY)
        lmx_show_number(self, "units", units_of(message));
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){3.0 * (self->size - 1), 3.0 * (self->size - 1)};
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "adds a timestamp and a number of units to every queue", "N-1",
                 .stamped = true},
    [REPLY] = {"REPLY", "says that the request is queued", "N-1"},
    [RELEASE] = {"RELEASE", "gives so many units back", "N-1 for each part"},
    {0},
};

const lmx_algorithm lmx_weighted_lamport = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "weighted-lamport",
    .summary = "Lamport's queue with units: enter when yours fit beside all earlier requests.",
    .family = LMX_SEMAPHORE,
    .traits = LMX_NEEDS_FIFO | LMX_STAMPS_REQUESTS | LMX_COMPARES_STAMPS | LMX_BROADCASTS |
              LMX_MAY_REFUSE | LMX_MANY_HOLDERS,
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
