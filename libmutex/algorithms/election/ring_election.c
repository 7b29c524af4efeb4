/* Election on a ring, with a list (as in Tanenbaum's textbook, after Gerard Le Lann, 1977).
 *
 * ELECTION goes round and collects the live processes. Back at one that is on the list, the highest
 * of them is the leader, and COORDINATOR goes round to say so. Each hop is acknowledged, and a
 * successor that stays silent is skipped. If a crash swallows the list, those on it start again.
 *
 * Assumes: a known bound on delays. With L alive, each starter costs 2L hops and their ACKs. */
#include <libmutex/algorithm.h>

enum { ELECTION, COORDINATOR, ACK };
enum { MOST_PROCESSES = 256 };

/* One message on its way round. */
typedef struct {
    int type, origin, leader;
    bool listed[]; /* for ELECTION, who is alive; for COORDINATOR, who has yet to hear */
} lap;

/* One for each type and origin follows the state, each with the lap that was sent. */
typedef struct {
    int unanswered, to;
} hop;

typedef struct {
    int awaits_leader;
} state;

static size_t lap_size(const lmx_process *self)
{
    return sizeof(lap) + ((size_t)self->size + sizeof(int) - 1) / sizeof(int) * sizeof(int);
}

static hop *hop_at(const lmx_process *self, void *memory, int index)
{
    return (hop *)((char *)memory + sizeof(state) + (size_t)index * (sizeof(hop) + lap_size(self)));
}

static hop *hop_for(const lmx_process *self, void *memory, const lap *l)
{
    return hop_at(self, memory, 2 * l->origin + l->type);
}

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + 2 * (size_t)self->size * (sizeof(hop) + lap_size(self));
}

static void forget(const lmx_process *self, hop *h)
{
    memset(h, 0, sizeof *h + lap_size(self));
}

static bool awaits_ack(const lmx_process *self, void *memory)
{
    for (int index = 0; index < 2 * self->size; index++)
        if (hop_at(self, memory, index)->unanswered)
            return true;
    return false;
}

/* With no ACK to wait for, it allows for two laps of the slowest hops. */
static void watch_for_leader(lmx_process *self, void *memory)
{
    if (awaits_ack(self, memory))
        return;
    if (((state *)memory)->awaits_leader)
        lmx_set_timer(self, self->size * (4 * self->delay + 2));
    else
        lmx_cancel_timer(self);
}

static void follow(lmx_process *self, state *s, int leader)
{
    s->awaits_leader = false;
    lmx_decide(self, leader);
}

/* Sends it to the next process after h->to that it is for. */
static void pass_on(lmx_process *self, hop *h)
{
    const lap *l = (lap *)(h + 1);
    do
        h->to = (h->to + 1) % self->size;
    while (l->type == COORDINATOR && !l->listed[h->to] && h->to != self->rank);
    if (l->type == ELECTION || h->to != self->rank)
        lmx_send_body(self, h->to, l->type, l, lap_size(self));
    h->unanswered = h->to != self->rank;
    if (h->unanswered)
        lmx_set_timer(self, 2 * self->delay + 1);
    else
        forget(self, h);
}

/* Takes a copy of `from`, or an empty list, to change and pass on. */
static lap *take_up(lmx_process *self, void *memory, const lap *head, const lap *from)
{
    hop *h = hop_for(self, memory, head);
    forget(self, h);
    h->to = self->rank;
    lap *l = memcpy(h + 1, head, sizeof *head);
    if (from)
        memcpy(l->listed, from->listed, (size_t)self->size);
    return l;
}

static void join(lmx_process *self, void *memory, int origin, const lap *from)
{
    lap *l = take_up(self, memory, &(lap){ELECTION, origin}, from);
    l->listed[self->rank] = true;
    ((state *)memory)->awaits_leader = true;
    pass_on(self, hop_for(self, memory, l));
}

static void start(lmx_process *self, void *memory)
{
    lmx_explain(self, "it starts a list with itself");
    join(self, memory, self->rank, NULL);
}

static void on_election(lmx_process *self, void *memory, const lap *got)
{
    if (!got->listed[self->rank]) {
        lmx_explain(self, "it adds itself, and passes the list on");
        join(self, memory, got->origin, got);
        return;
    }
    int highest = self->size - 1;
    while (!got->listed[highest])
        highest--;
    lmx_explain(self, "it is on the list, so that has been round, and %s is the highest",
                lmx_name(self, highest));
    follow(self, memory, highest);
    pass_on(self, hop_for(self, memory,
                          take_up(self, memory, &(lap){COORDINATOR, self->rank, highest}, got)));
}

static void on_coordinator(lmx_process *self, void *memory, const lap *got)
{
    if (got->origin == self->rank) {
        lmx_explain(self, "its own announcement has been round");
        return;
    }
    lmx_explain(self, "it notes the leader, and passes the news on");
    follow(self, memory, got->leader);
    lap *l = take_up(self, memory, got, got);
    l->listed[self->rank] = false;
    pass_on(self, hop_for(self, memory, l));
}

static void on_ack(lmx_process *self, void *memory, const lap *got, int from)
{
    lmx_explain(self, "%s is alive", lmx_name(self, from));
    if (hop_for(self, memory, got)->to == from)
        forget(self, hop_for(self, memory, got));
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    const lap *got = message->body;
    if (message->type == ACK)
        on_ack(self, memory, got, message->from);
    else
        (message->type == ELECTION ? on_election : on_coordinator)(self, memory, got);
    watch_for_leader(self, memory);
    if (message->type != ACK && message->from != self->rank)
        lmx_send_body(self, message->from, ACK, got, sizeof *got);
}

static void timer(lmx_process *self, void *memory)
{
    if (!awaits_ack(self, memory)) {
        lmx_explain(self, "no leader has been named, so a crash must have swallowed the list");
        start(self, memory);
        return;
    }
    bool named[MOST_PROCESSES] = {0};
    for (int index = 0; index < 2 * self->size; index++) {
        hop *h = hop_at(self, memory, index);
        if (!h->unanswered)
            continue;
        if (!named[h->to])
            lmx_explain(self, "%s is silent, so the ring closes over it", lmx_name(self, h->to));
        named[h->to] = true;
        ((lap *)(h + 1))->listed[h->to] = false;
        pass_on(self, h);
    }
    watch_for_leader(self, memory);
}

static void describe(lmx_process *self, void *memory)
{
    int owed[MOST_PROCESSES] = {0};
    for (int index = 0; index < 2 * self->size; index++)
        owed[hop_at(self, memory, index)->to] += hop_at(self, memory, index)->unanswered;
    lmx_show_list(self, "no ACK yet from");
    for (int rank = 0; rank < self->size; rank++) {
        if (owed[rank] > 1)
            lmx_show_item(self, "%s (for %d messages)", lmx_name(self, rank), owed[rank]);
        else if (owed[rank])
            lmx_show_item(self, "%s", lmx_name(self, rank));
    }
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    const lap *l = message->body;
    if (message->type == COORDINATOR)
        lmx_show_rank(self, "leader", l->leader);
    if (message->type != ELECTION)
        return;
    lmx_show_list(self, "alive");
    for (int i = 0; i < self->size; i++)
        if (l->listed[(l->origin + i) % self->size])
            lmx_show_item(self, "%s", lmx_name(self, (l->origin + i) % self->size));
}

static const char *unfit(const lmx_process *self)
{
    return self->size > MOST_PROCESSES ? "it takes at most 256 processes" : NULL;
}

static const lmx_message_type messages[] = {
    [ELECTION] = {"ELECTION", "collects the live processes", "L a starter, and those to the dead"},
    [COORDINATOR] = {"COORDINATOR", "names the leader", "L a starter"},
    [ACK] = {"ACK", "says that the successor is alive", "2L a starter"},
    {0},
};

const lmx_algorithm lmx_ring_election = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "ring-election",
    .summary = "A list of the living goes round the ring, and a second lap names the highest.",
    .family = LMX_ELECTION,
    .shape = LMX_RING,
    .messages = messages,
    .theory = "2L hops a starter with L alive, each with its ACK",
    .assumes = "Bounded delays. Processes may crash at any time, and recover between elections.",
    .state_size = state_size,
    .start = start,
    .recover = start,
    .receive = receive,
    .timer = timer,
    .unfit = unfit,
    .describe = describe,
    .describe_message = describe_message,
};
