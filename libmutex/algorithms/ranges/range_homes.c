/* Locks on ranges of keys. The keys are dealt over the processes, and each is the home of its own.
 *
 * A process asks every home that has keys of its range, and enters once all have granted. A home
 * keeps its claims in timestamp order, and grants one that conflicts with no earlier claim and no
 * granted one. So a wide range is never starved by narrow ones.
 *
 * Two wide ranges may each be granted by one home, and wait for each other. As in Maekawa's
 * algorithm, a home then sends INQUIRE to the later one, which yields unless it has entered.
 *
 * A try is denied only once the process in its way has said that it is STILL there. Its RELEASE may
 * be on the way, and a try that follows an unlock must succeed.
 *
 * Assumes: FIFO channels and no failures. Costs 3 messages for each home of the range.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, GRANT, RELEASE, INQUIRE, YIELD, KEEP, DENY, CHECK, STILL };
enum { WAITS, GRANTED, INQUIRED, KEPT };

/* The body of a REQUEST. Every message from a home names the timestamp that it is about. */
typedef struct {
    lmx_range range;
    uint8_t writes, trying, urgent, has_one_home;
    uint32_t stage; /* at the home */
} wish;

typedef struct {
    lmx_stamp stamp;
    wish wish;
    lmx_stamp checked; /* for a try, the claim whose owner was last sent CHECK */
} claim;

/* The body of CHECK and STILL. */
typedef struct {
    uint64_t about, tried_at;
    int64_t trier;
} doubt;

typedef struct {
    uint64_t asked_at;
    int missing; /* grants */
    int length;
    claim claims[]; /* only at a home */
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (self->rank < self->homes ? (size_t)self->size * sizeof(claim) : 0);
}

/* ---- As a home ---- */

static bool conflict(const claim *a, const claim *b)
{
    return a != b && (a->wish.writes || b->wish.writes) &&
           lmx_overlap(a->wish.range, b->wish.range);
}

static void answer(lmx_process *self, const claim *c, int type)
{
    lmx_send_body(self, c->stamp.rank, type, &c->stamp.time, sizeof c->stamp.time);
}

static claim *claim_of(state *s, int rank)
{
    for (claim *c = s->claims; c < s->claims + s->length; c++)
        if (c->stamp.rank == rank)
            return c;
    return NULL;
}

static void add_claim(state *s, claim added)
{
    int at = s->length++;
    for (; at > 0 && lmx_precedes(added.stamp, s->claims[at - 1].stamp); at--)
        s->claims[at] = s->claims[at - 1];
    s->claims[at] = added;
}

static void remove_claim(state *s, claim *c)
{
    memmove(c, c + 1, (size_t)(s->claims + --s->length - c) * sizeof *c);
    memset(s->claims + s->length, 0, sizeof *c);
}

/* Returns a claim that keeps `c` waiting, or NULL. If several do, it is one that will not soon be
 * out of the way. It asks those to yield that might, and that `c` should come before. */
static const claim *obstacle_to(lmx_process *self, state *s, const claim *c, bool *is_for_long)
{
    const claim *found = NULL;
    for (claim *other = s->claims; other < s->claims + s->length; other++) {
        /* Were two readers granted again as each yields to an urgent try, it would wait for ever.
         */
        bool comes_first = !c->wish.urgent && (other < c || other->wish.urgent);
        if (!conflict(c, other) || (other->wish.stage == WAITS && !comes_first))
            continue;
        if (other->wish.stage == GRANTED && !comes_first) {
            lmx_explain(self,
                        "it has granted that to %s, which may not have entered, so it inquires",
                        lmx_name(self, other->stamp.rank));
            other->wish.stage = INQUIRED;
            answer(self, other, INQUIRE);
        }
        found = *is_for_long ? found : other;
        *is_for_long |= comes_first || other->wish.stage == KEPT;
    }
    return found;
}

static void check_for_try(lmx_process *self, claim *c, lmx_stamp obstacle)
{
    if (c->checked.time == obstacle.time && c->checked.rank == obstacle.rank)
        return;
    lmx_explain(self, "%s is in the way, so it checks whether that is still so",
                lmx_name(self, obstacle.rank));
    c->checked.time = obstacle.time;
    c->checked.rank = obstacle.rank;
    lmx_send_body(self, obstacle.rank, CHECK, &(doubt){obstacle.time, c->stamp.time, c->stamp.rank},
                  sizeof(doubt));
}

static void deny(lmx_process *self, state *s, const doubt *d)
{
    claim *c = claim_of(s, (int)d->trier);
    if (!c || c->stamp.time != d->tried_at || c->wish.stage != WAITS) {
        lmx_explain(self, "this is about a try that is over");
        return;
    }
    lmx_explain(self, "so it denies the try of %s", lmx_name(self, c->stamp.rank));
    answer(self, c, DENY);
    remove_claim(s, c);
}

static void review(lmx_process *self, state *s, int newcomer)
{
    for (claim *c = s->claims; c < s->claims + s->length; c++) {
        bool is_for_long = false;
        if (c->wish.stage != WAITS)
            continue;
        const claim *obstacle = obstacle_to(self, s, c, &is_for_long);
        if (!obstacle) {
            lmx_explain(self, "nothing is in the way of %s, so it grants",
                        lmx_name(self, c->stamp.rank));
            c->wish.stage = c->wish.has_one_home || c->wish.trying ? KEPT : GRANTED;
            answer(self, c, GRANT);
        } else if (c->wish.trying && is_for_long) {
            check_for_try(self, c, obstacle->stamp);
        } else if (c->stamp.rank == newcomer) {
            lmx_explain(self, "that overlaps the range of %s, so it must wait",
                        lmx_name(self, obstacle->stamp.rank));
        }
    }
}

static void receive_at_home(lmx_process *self, state *s, const lmx_message *message)
{
    claim *theirs = claim_of(s, message->from);
    if (message->type == REQUEST) {
        /* Only if its RELEASE was lost or overtaken. There is room for one claim of each. */
        if (theirs)
            remove_claim(s, theirs);
        add_claim(s, (claim){lmx_stamp_of(message), *(const wish *)message->body});
    } else if (message->type == STILL) {
        deny(self, s, message->body);
    } else if (message->type == RELEASE) {
        lmx_explain(self, "it has no claim of %s any more", lmx_name(self, message->from));
        if (theirs)
            remove_claim(s, theirs);
    } else if (!theirs) {
        lmx_explain(self, "this is about a claim that is gone");
    } else {
        lmx_explain(self,
                    message->type == YIELD ? "that claim waits again" : "that claim stays granted");
        theirs->wish.stage = message->type == YIELD ? WAITS : KEPT;
    }
    review(self, s, message->type == REQUEST ? message->from : LMX_NOBODY);
}

/* ---- As one that asks ---- */

static int home_after(const lmx_process *self, int home)
{
    return lmx_next_home(self->range, self->homes, home);
}

static void request(lmx_process *self, void *memory)
{
    state *s = memory;
    s->asked_at = self->clock;
    for (int home = LMX_NOBODY; (home = home_after(self, home)) != LMX_NOBODY;)
        s->missing++;
    lmx_explain(self, "it asks the %s of those keys", s->missing > 1 ? "homes" : "home");
    wish mine = {self->range, self->mode == LMX_WRITE, self->trying, self->urgent, s->missing == 1};
    for (int home = LMX_NOBODY; (home = home_after(self, home)) != LMX_NOBODY;)
        lmx_send_body(self, home, REQUEST, &mine, sizeof mine);
}

static void withdraw(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_explain(self, "it tells the homes of those keys");
    s->asked_at = 0;
    s->missing = 0;
    for (int home = LMX_NOBODY; (home = home_after(self, home)) != LMX_NOBODY;)
        lmx_send(self, home, RELEASE);
}

static void leave(lmx_process *self, void *memory, int units)
{
    withdraw(self, memory);
}

static void receive_from_home(lmx_process *self, state *s, const lmx_message *message)
{
    if (*(const uint64_t *)message->body != s->asked_at) {
        lmx_explain(self, "this is about a request that is over");
    } else if (message->type == CHECK) {
        lmx_explain(self, "it still has or wants its range");
        lmx_send_body(self, message->from, STILL, message->body, sizeof(doubt));
    } else if (message->type == DENY) {
        withdraw(self, s);
        lmx_refuse(self);
    } else if (message->type == INQUIRE) {
        lmx_explain(self, self->phase == LMX_WAITING ? "it has not entered, so it yields"
                                                     : "it is inside, so it keeps the grant");
        s->missing += self->phase == LMX_WAITING;
        lmx_send(self, message->from, self->phase == LMX_WAITING ? YIELD : KEEP);
    } else if (--s->missing) {
        lmx_explain(self, "%d more must grant", s->missing);
    } else {
        lmx_explain(self, "every home has granted");
        lmx_enter(self);
    }
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    bool is_from_home = message->type == GRANT || message->type == INQUIRE ||
                        message->type == DENY || message->type == CHECK;
    (is_from_home ? receive_from_home : receive_at_home)(self, memory, message);
}

static void describe(lmx_process *self, void *memory)
{
    const state *s = memory;
    if (self->rank >= self->homes)
        return;
    for (int granted = 1; granted >= 0; granted--) {
        lmx_show_list(self, granted ? "granted" : "queue");
        for (const claim *c = s->claims; c < s->claims + s->length; c++)
            if ((c->wish.stage != WAITS) == granted)
                lmx_show_item(self, "%s:%llu-%llu", lmx_name(self, c->stamp.rank),
                              (unsigned long long)c->wish.range.first,
                              (unsigned long long)c->wish.range.last);
    }
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == REQUEST)
        lmx_show_number(self, "timestamp", (int64_t)message->clock);
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "claims a range, with a timestamp", "one for each home",
                 .stamped = true},
    [GRANT] = {"GRANT", "says that nothing is in the way at this home", "one for each home"},
    [RELEASE] = {"RELEASE", "takes a claim away", "one for each home"},
    [INQUIRE] = {"INQUIRE", "asks for a grant back", "only if wide ranges cross"},
    [YIELD] = {"YIELD", "gives a grant back", "up to one for each INQUIRE"},
    [KEEP] = {"KEEP", "says that its sender is inside", "up to one for each INQUIRE"},
    [DENY] = {"DENY", "turns a try down", "only for a try"},
    [CHECK] = {"CHECK", "asks whether a claim in the way of a try still stands", "only for a try"},
    [STILL] = {"STILL", "says that it does", "up to one for each CHECK"},
    {0},
};

const lmx_algorithm lmx_range_homes = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "range-homes",
    .summary =
        "Each key has a home, which grants the ranges that do not overlap, in timestamp order.",
    .family = LMX_RANGES,
    .traits = LMX_NEEDS_FIFO | LMX_STAMPS_REQUESTS | LMX_MAY_REFUSE,
    .messages = messages,
    .theory = "3 for each home of the range",
    .state_size = state_size,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
    .cancel = withdraw,
};
