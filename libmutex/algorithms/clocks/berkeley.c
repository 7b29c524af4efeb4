/* The Berkeley algorithm (Riccardo Gusella and Stefano Zatti, 1989).
 *
 * No clock is known to be right. A master reads them all, allows half of each round trip for the
 * way back, and takes the average. It tells each process by how much to move, since that, unlike a
 * time, does not age on the way.
 *
 * Assumes: that a message takes at most D. Then the clocks end within D. Costs 3(N-1) messages. */
#include <libmutex/algorithm.h>

enum { POLL, TIME, ADJUST };
enum { SPREAD };
enum { WIDEST_SPREAD = 1000000000 };

typedef struct {
    int32_t has_answered;
    int32_t lead; /* over the master's clock */
} estimate;

typedef struct {
    int64_t polled_at;
    int32_t moved;
    int32_t missing; /* answers */
    estimate of[];   /* at the master */
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (self->rank == self->first ? (size_t)self->size : 0) * sizeof(estimate);
}

static int64_t reading(const lmx_process *self, const state *s)
{
    return self->now + self->value + s->moved;
}

static void adjust(lmx_process *self, state *s, int32_t by)
{
    lmx_explain(self, "it moves its clock from %lld to %lld", (long long)reading(self, s),
                (long long)(reading(self, s) + by));
    s->moved += by;
    lmx_decide(self, self->value + s->moved);
}

static bool is_near(const lmx_process *self, estimate a, estimate b)
{
    int64_t gap = a.lead > b.lead ? (int64_t)a.lead - b.lead : (int64_t)b.lead - a.lead;
    return a.has_answered && b.has_answered &&
           (self->options[SPREAD] < 0 || (a.lead <= b.lead && gap <= self->options[SPREAD]));
}

/* Of the largest set of clocks that lie within the spread, so that a wild one drags nobody along.
 */
static int32_t average(lmx_process *self, const state *s)
{
    int64_t best_sum = 0;
    int best_count = 1;
    for (int lowest = 0; lowest < self->size; lowest++) {
        int64_t sum = 0;
        int count = 0;
        for (int other = 0; other < self->size; other++) {
            bool counts = is_near(self, s->of[lowest], s->of[other]);
            sum += counts ? s->of[other].lead : 0;
            count += counts;
        }
        if (count > best_count) {
            best_sum = sum;
            best_count = count;
        }
    }
    lmx_explain(self, "the average of %d clock%s is %+lld from its own", best_count,
                best_count == 1 ? "" : "s", (long long)(best_sum / best_count));
    return (int32_t)(best_sum / best_count);
}

static void conclude(lmx_process *self, void *memory)
{
    state *s = memory;
    int32_t mean = average(self, s);
    s->missing = 0;
    s->polled_at = 0;
    lmx_cancel_timer(self);
    adjust(self, s, mean);
    for (int other = 0; other < self->size; other++) {
        int32_t by = mean - s->of[other].lead;
        if (other != self->rank && s->of[other].has_answered)
            lmx_send_body(self, other, ADJUST, &by, sizeof by);
    }
}

static void start(lmx_process *self, void *memory)
{
    state *s = memory;
    if (self->rank != self->first || s->of[self->rank].has_answered) {
        lmx_explain(self, self->rank != self->first ? "but only the master can"
                                                    : "but it has done so already");
        return;
    }
    s->polled_at = reading(self, s);
    s->missing = self->size - 1;
    s->of[self->rank].has_answered = true;
    lmx_explain(self, "its clock reads %lld, and it asks for the others", (long long)s->polled_at);
    lmx_set_timer(self, 2 * self->delay + 1);
    lmx_broadcast(self, POLL);
    if (!s->missing)
        conclude(self, s);
}

static void on_time(lmx_process *self, state *s, int from, int64_t theirs)
{
    if (!s->missing || s->of[from].has_answered) {
        lmx_explain(self, "it no longer waits for that, so it ignores this");
        return;
    }
    int64_t round_trip = reading(self, s) - s->polled_at;
    s->of[from] = (estimate){true, (int32_t)(theirs + round_trip / 2 - reading(self, s))};
    lmx_explain(self, "the round trip took %lld, so that clock is about %+d from its own",
                (long long)round_trip, s->of[from].lead);
    if (--s->missing == 0)
        conclude(self, s);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    int64_t own = reading(self, s);
    switch (message->type) {
    case POLL:
        lmx_explain(self, "its clock reads %lld", (long long)own);
        lmx_send_body(self, message->from, TIME, &own, sizeof own);
        break;
    case TIME: on_time(self, s, message->from, *(const int64_t *)message->body); break;
    case ADJUST: adjust(self, s, *(const int32_t *)message->body); break;
    }
}

static void describe(lmx_process *self, void *memory)
{
    const state *s = memory;
    if (self->rank != self->first)
        return;
    lmx_show_list(self, "estimates");
    for (int other = 0; other < self->size; other++)
        if (other != self->rank && s->of[other].has_answered)
            lmx_show_item(self, "%s:%+d", lmx_name(self, other), s->of[other].lead);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == TIME)
        lmx_show_number(self, "reading", *(const int64_t *)message->body);
    if (message->type == ADJUST)
        lmx_show_number(self, "by", *(const int32_t *)message->body);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){3.0 * (self->size - 1), 3.0 * (self->size - 1)};
}

static const lmx_message_type messages[] = {
    [POLL] = {"POLL", "asks what the receiver's clock reads", "N-1"},
    [TIME] = {"TIME", "says what it reads", "N-1"},
    [ADJUST] = {"ADJUST", "says by how much to move the clock", "N-1"},
    {0},
};

const lmx_algorithm lmx_berkeley = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "berkeley",
    .summary = "A master reads all the clocks, and tells each how far it is from their average.",
    .family = LMX_TIME,
    .traits = LMX_ONE_STARTER,
    .messages = messages,
    .options = {[SPREAD] = {"spread", .most = WIDEST_SPREAD}},
    .theory = "3(N-1)",
    .assumes = "Bounded delays, and clocks that do not drift within one round.",
    .state_size = state_size,
    .start = start,
    .timer = conclude,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
    .cost = cost,
};
