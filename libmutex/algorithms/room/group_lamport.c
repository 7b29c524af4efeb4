/* Group mutual exclusion on Lamport's queue: a room that one group uses at a time.
 *
 * Every process knows every request, with its timestamp and its group. A process enters once
 * everyone has replied, every earlier request is of its own group, and those leave it a seat. So it
 * never overtakes a waiter of another group, and no group can keep the room for ever.
 *
 * A process that is inside may ask again, for another of its threads. The seats that it has been
 * given before then count as ahead of every request.
 *
 * Assumes: FIFO channels and no failures. Costs 3(N-1) messages a visit. The problem is Yuh-Jzer
 * Joung's, 1998.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, REPLY, RELEASE, CANCEL };

/* The state is one of these for each process. */
typedef struct {
    uint64_t asked_at; /* its latest request, or 0 if that is over */
    int group;
    int seats; /* that it holds from requests before the latest */
    int owes;  /* replies to this process */
    int unused;
} visitor;

static size_t state_size(const lmx_process *self)
{
    return (size_t)self->size * sizeof(visitor);
}

static lmx_stamp stamp_of(const visitor *all, int rank)
{
    return (lmx_stamp){all[rank].asked_at, rank};
}

static void add_request(visitor *v, uint64_t time, int group)
{
    v->seats += v->asked_at != 0;
    v->asked_at = time;
    v->group = group;
}

static void take_off(visitor *v, int seats, bool cancelled)
{
    v->asked_at = cancelled || seats > v->seats ? 0 : v->asked_at;
    v->seats -= seats < v->seats ? seats : v->seats;
    v->group = v->asked_at || v->seats ? v->group : 0;
}

static int seats_ahead(const lmx_process *self, const visitor *all, int rank)
{
    return all[rank].seats +
           (all[rank].asked_at && lmx_precedes(stamp_of(all, rank), stamp_of(all, self->rank)));
}

static void try_to_enter(lmx_process *self, const visitor *all)
{
    int missing = 0, ahead = 0, rival = LMX_NOBODY;
    if (self->phase != LMX_WAITING)
        return;
    for (int rank = self->size; rank-- > 0;) {
        missing += all[rank].owes > 0;
        ahead += seats_ahead(self, all, rank);
        rival = seats_ahead(self, all, rank) && all[rank].group != self->group ? rank : rival;
    }
    if (missing) {
        lmx_explain(self, "%d more must reply", missing);
    } else if (rival != LMX_NOBODY) {
        lmx_explain(self, "%s of group %d asked first, so it must wait", lmx_name(self, rival),
                    all[rival].group);
    } else if (self->capacity && ahead >= self->capacity) {
        lmx_explain(self, "earlier requests of its own group take every seat, so it must wait");
    } else {
        lmx_explain(self, ahead ? "only its own group is ahead" : "nobody is ahead");
        lmx_enter(self);
    }
}

static void request(lmx_process *self, void *memory)
{
    visitor *all = memory;
    add_request(&all[self->rank], self->clock, self->group);
    lmx_explain(self, "it queues " LMX_STAMP " and tells everyone",
                LMX_STAMP_OF(self, stamp_of(all, self->rank)));
    for (int other = 0; other < self->size; other++)
        all[other].owes += other != self->rank;
    lmx_send_body(self, LMX_EVERYONE_ELSE, REQUEST, &self->group, sizeof self->group);
    if (self->size == 1)
        try_to_enter(self, all);
}

static void leave(lmx_process *self, void *memory, int seats)
{
    lmx_explain(self, "it tells everyone");
    take_off((visitor *)memory + self->rank, seats, false);
    lmx_send_body(self, LMX_EVERYONE_ELSE, RELEASE, &seats, sizeof seats);
    try_to_enter(self, memory);
}

static void cancel(lmx_process *self, void *memory)
{
    lmx_explain(self, "it removes its request, and has everyone do the same");
    take_off((visitor *)memory + self->rank, 0, true);
    lmx_broadcast(self, CANCEL);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    visitor *all = memory, *sender = &all[message->from];
    int number = message->bytes ? *(const int *)message->body : 0;
    if (message->type == REQUEST) {
        lmx_explain(self, "it queues " LMX_STAMP ", and always replies",
                    LMX_STAMP_OF(self, lmx_stamp_of(message)));
        add_request(sender, message->clock, number);
        lmx_send(self, message->from, REPLY);
        return;
    }
    if (message->type == REPLY) {
        sender->owes -= sender->owes > 0;
        if (self->phase != LMX_WAITING)
            lmx_explain(self, "this answers a request that is over");
    } else {
        lmx_explain(self, "it takes %s off its queue", lmx_name(self, message->from));
        take_off(sender, number, message->type == CANCEL);
    }
    try_to_enter(self, all);
}

static void describe(lmx_process *self, void *memory)
{
    const visitor *all = memory;
    lmx_stamp queue[self->size];
    int length = 0;
    lmx_show_list(self, "queue");
    for (int rank = 0; rank < self->size; rank++) {
        if (all[rank].seats)
            lmx_show_item(self, "%s×%d:%d", lmx_name(self, rank), all[rank].seats, all[rank].group);
        if (all[rank].asked_at)
            lmx_insert_stamp(queue, &length, stamp_of(all, rank));
    }
    for (int i = 0; i < length; i++)
        lmx_show_item(self, LMX_STAMP ":%d", LMX_STAMP_OF(self, queue[i]),
                      all[queue[i].rank].group);
    for (int rank = 0; self->phase == LMX_WAITING && rank < self->size; rank++)
        if (all[rank].owes || seats_ahead(self, all, rank))
            lmx_show_role(self, LMX_WAITS_FOR, rank);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type != REQUEST)
        return;
    lmx_show_number(self, "timestamp", (int64_t)message->clock);
    lmx_show_number(self, "group", *(const int *)message->body);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){3.0 * (self->size - 1), 3.0 * (self->size - 1)};
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "adds a timestamp and a group to every queue", "N-1", .stamped = true},
    [REPLY] = {"REPLY", "says that the request is queued", "N-1"},
    [RELEASE] = {"RELEASE", "gives a seat back", "N-1"},
    [CANCEL] = {"CANCEL", "takes a request back", "only after a time-out"},
    {0},
};

const lmx_algorithm lmx_group_lamport = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "group-lamport",
    .summary =
        "Lamport's queue with groups: enter when all earlier requests are of your own group.",
    .family = LMX_ROOM,
    .traits = LMX_NEEDS_FIFO | LMX_STAMPS_REQUESTS | LMX_COMPARES_STAMPS | LMX_BROADCASTS |
              LMX_MANY_HOLDERS,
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
