/* Maekawa's algorithm (Mamoru Maekawa, 1985).
 *
 * Each process has one vote, and enters with the votes of its quorum. Any two quorums share a
 * member, so two processes never hold all of theirs at once. Votes can be split, so an arbiter may
 * ask for its vote back (INQUIRE), and a requester that knows it is losing (FAILED) returns it
 * (YIELD).
 *
 * Two flawed forms are here for teaching. `basic` never takes a vote back. `textbook` does, but
 * never tells a request that is pushed from the head of a queue. Both can deadlock.
 *
 * Assumes: FIFO channels and no failures. With quorums of K, about the root of N, it costs 3(K-1)
 * messages an entry when alone, and at most 6K-3.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, REPLY, RELEASE, FAILED, INQUIRE, YIELD };
enum { VARIANT };
enum { CORRECT, BASIC, TEXTBOOK };
enum { UNTOLD, TOLD }; /* in a queued stamp's `extra`: whether it knows that it is losing here */

/* What a requester knows of one member of its quorum. */
typedef struct {
    bool granted; /* it holds this vote */
    bool blocked; /* the vote is with a better request */
    bool pending; /* the member has asked for the vote back */
} ballot;

typedef struct {
    lmx_stamp vote; /* the request that it has voted for; its rank is LMX_NOBODY if none */
    bool inquired;
    int length;
    lmx_stamp queue[]; /* a slot for each quorum that it is in, and then its own ballots */
} state;

static ballot *ballots(const lmx_process *self, state *s)
{
    return (ballot *)(s->queue + self->linked_from);
}

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->linked_from * sizeof(lmx_stamp) +
           (size_t)self->links.count * sizeof(ballot);
}

static void init(lmx_process *self, void *memory)
{
    state *s = memory;
    s->vote.rank = LMX_NOBODY;
}

/* ---- The arbiter ---- */

static void vote_for(lmx_process *self, state *s, lmx_stamp request)
{
    s->vote = (lmx_stamp){request.time, request.rank, 0};
    lmx_send(self, request.rank, REPLY);
}

static void tell_failed(lmx_process *self, lmx_stamp *queued)
{
    queued->extra = TOLD;
    lmx_send(self, queued->rank, FAILED);
}

static void on_request(lmx_process *self, state *s, lmx_stamp theirs)
{
    if (s->vote.rank == LMX_NOBODY) {
        lmx_explain(self, "its vote is free, so it votes for %s", lmx_name(self, theirs.rank));
        vote_for(self, s, theirs);
        return;
    }
    int variant = self->options[VARIANT];
    int place = lmx_insert_stamp(s->queue, &s->length, theirs);
    if (variant == BASIC) {
        lmx_explain(self, "it has voted for %s, so %s is queued", lmx_name(self, s->vote.rank),
                    lmx_name(self, theirs.rank));
        return;
    }
    bool beats_vote = lmx_precedes(theirs, s->vote);
    if (!beats_vote || (place > 0 && variant == CORRECT)) {
        lmx_stamp better = beats_vote ? s->queue[0] : s->vote;
        lmx_explain(self, LMX_STAMP " comes before " LMX_STAMP ", which is queued and told so",
                    LMX_STAMP_OF(self, better), LMX_STAMP_OF(self, theirs));
        tell_failed(self, &s->queue[place]);
        return;
    }
    lmx_explain(self, LMX_STAMP " outranks " LMX_STAMP ", which has its vote, %s",
                LMX_STAMP_OF(self, theirs), LMX_STAMP_OF(self, s->vote),
                s->inquired ? "but it has already asked for that back"
                            : "so it asks for that back");
    if (variant == CORRECT && s->length > 1 && s->queue[1].extra == UNTOLD) {
        lmx_explain(self, "%s no longer heads the queue, and is told so",
                    lmx_name(self, s->queue[1].rank));
        tell_failed(self, &s->queue[1]);
    }
    if (!s->inquired)
        lmx_send(self, s->vote.rank, INQUIRE);
    s->inquired = true;
}

static void on_release(lmx_process *self, state *s)
{
    s->inquired = false;
    if (s->length == 0) {
        lmx_explain(self, "nobody is queued, so its vote is free");
        s->vote = (lmx_stamp){.rank = LMX_NOBODY};
        return;
    }
    lmx_stamp head = s->queue[0];
    lmx_explain(self, LMX_STAMP " heads its queue, so it gets the vote", LMX_STAMP_OF(self, head));
    lmx_remove_stamp(s->queue, &s->length, head.rank);
    vote_for(self, s, head);
}

static void on_yield(lmx_process *self, state *s)
{
    if (s->vote.rank != LMX_NOBODY) {
        lmx_explain(self, "%s goes back in the queue", lmx_name(self, s->vote.rank));
        lmx_insert_stamp(s->queue, &s->length, (lmx_stamp){s->vote.time, s->vote.rank, TOLD});
    }
    on_release(self, s);
}

/* ---- The requester ---- */

static void send_to_quorum(lmx_process *self, int type)
{
    for (int i = 0; i < self->links.count; i++)
        lmx_send(self, self->links.ranks[i], type);
}

static void request(lmx_process *self, void *memory)
{
    lmx_explain(self, "it asks its quorum, with priority " LMX_STAMP,
                LMX_STAMP_OF(self, lmx_stamp_now(self)));
    send_to_quorum(self, REQUEST);
}

static void leave(lmx_process *self, void *memory, int units)
{
    lmx_explain(self, "it returns every vote");
    send_to_quorum(self, RELEASE);
}

/* Returns the votes that were asked for, once it knows that it cannot win with them. */
static void yield_if_blocked(lmx_process *self, state *s)
{
    ballot *votes = ballots(self, s);
    bool blocked = false;
    for (int i = 0; i < self->links.count; i++)
        blocked |= votes[i].blocked;
    if (!blocked) {
        lmx_explain(self, "it has no FAILED and may yet win, so it keeps the vote for now");
        return;
    }
    for (int i = 0; i < self->links.count; i++) {
        if (votes[i].pending) {
            lmx_explain(self, "it cannot win yet, so it yields the vote of %s",
                        lmx_name(self, self->links.ranks[i]));
            votes[i] = (ballot){.blocked = true};
            lmx_send(self, self->links.ranks[i], YIELD);
        }
    }
}

static void on_reply(lmx_process *self, state *s, ballot *theirs)
{
    theirs->granted = true;
    theirs->blocked = false;
    int held = 0;
    for (int i = 0; i < self->links.count; i++)
        held += ballots(self, s)[i].granted;
    lmx_explain(self, "it holds %d of %d votes", held, self->links.count);
    if (held == self->links.count) {
        memset(ballots(self, s), 0, (size_t)held * sizeof(ballot));
        lmx_enter(self);
    }
}

static void on_failed(lmx_process *self, state *s, ballot *theirs)
{
    lmx_explain(self, "it now knows that a better request is ahead of it");
    theirs->blocked = true;
    yield_if_blocked(self, s);
}

static void on_inquire(lmx_process *self, state *s, ballot *theirs)
{
    if (!theirs->granted) {
        lmx_explain(self, "it does not hold that vote, so it ignores this");
        return;
    }
    theirs->pending = true;
    yield_if_blocked(self, s);
}

static void on_answer(lmx_process *self, state *s, const lmx_message *message)
{
    ballot *theirs =
        ballots(self, s) + lmx_find(self->links.ranks, self->links.count, message->from);
    if (self->phase == LMX_INSIDE)
        lmx_explain(self, "it is already inside, so its RELEASE will be the answer");
    else if (self->phase == LMX_IDLE)
        lmx_explain(self, "it has already left, so it ignores this");
    else if (message->type == REPLY)
        on_reply(self, s, theirs);
    else if (message->type == FAILED)
        on_failed(self, s, theirs);
    else
        on_inquire(self, s, theirs);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    switch (message->type) {
    case REQUEST: on_request(self, memory, lmx_stamp_of(message)); break;
    case RELEASE: on_release(self, memory); break;
    case YIELD: on_yield(self, memory); break;
    default: on_answer(self, memory, message); break;
    }
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_show_ranks(self, "quorum", self->links.ranks, self->links.count);
    lmx_show_rank(self, "voted for", s->vote.rank);
    lmx_show_role(self, LMX_POINTS_TO, s->vote.rank);
    lmx_show_stamps(self, "queue", s->queue, s->length);
    lmx_show_list(self, "votes held");
    for (int i = 0; i < self->links.count; i++) {
        if (self->phase == LMX_INSIDE || ballots(self, s)[i].granted)
            lmx_show_item(self, "%s", lmx_name(self, self->links.ranks[i]));
        else if (self->phase == LMX_WAITING)
            lmx_show_role(self, LMX_WAITS_FOR, self->links.ranks[i]);
    }
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == REQUEST)
        lmx_show_number(self, "timestamp", (int64_t)message->clock);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){3.0 * (self->links.count - 1), 6.0 * self->links.count - 3};
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "asks a member of the quorum for its vote", "K-1", .stamped = true},
    [REPLY] = {"REPLY", "gives the vote", "K-1, and 1 for each YIELD"},
    [RELEASE] = {"RELEASE", "returns the vote after use", "K-1"},
    [FAILED] = {"FAILED", "says that a better request is ahead", "only in a conflict"},
    [INQUIRE] = {"INQUIRE", "asks for the vote back", "only in a conflict"},
    [YIELD] = {"YIELD", "returns the vote unused", "only in a conflict"},
    {0},
};

static const char *const variants[] = {"correct", "basic", "textbook", NULL};

const lmx_algorithm lmx_maekawa = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "maekawa",
    .summary = "Collect the votes of a quorum of K processes; any two quorums share a voter.",
    .shape = LMX_QUORUMS,
    .traits = LMX_NEEDS_FIFO | LMX_STAMPS_REQUESTS | LMX_COMPARES_STAMPS,
    .messages = messages,
    .options = {[VARIANT] = {"variant", variants, .flawed = true}},
    .points_to = "has voted for",
    .theory = "3(K-1) to 6K-3",
    .delay_theory = "2T",
    .state_size = state_size,
    .init = init,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
    .cost = cost,
};
