/* The bully algorithm (Hector Garcia-Molina, 1982).
 *
 * A process that misses the leader challenges all that are higher. Any of them that is alive says
 * OK and takes the election over. Whoever hears nothing has won, and tells all that are lower.
 *
 * Assumes: a known bound on delays, so that silence means a crash. With the top rank dead and m
 * ranks above the starter, it costs m(m+1)/2 ELECTION, m(m-1)/2 OK and N-2 COORDINATOR. */
#include <libmutex/algorithm.h>

enum { ELECTION, OK, COORDINATOR };
enum { CALM, CHALLENGING, OUTRANKED };

typedef struct {
    int stage;
    int leader;
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state);
}

static void init(lmx_process *self, void *memory)
{
    ((state *)memory)->leader = LMX_NOBODY;
}

static void follow(lmx_process *self, state *s, int leader)
{
    lmx_cancel_timer(self);
    if (s->leader != leader)
        lmx_decide(self, leader);
    *s = (state){CALM, leader};
}

static void win(lmx_process *self, state *s)
{
    follow(self, s, self->rank);
    for (int lower = 0; lower < self->rank; lower++)
        lmx_send(self, lower, COORDINATOR);
}

static void start(lmx_process *self, void *memory)
{
    state *s = memory;
    if (self->rank == self->size - 1) {
        lmx_explain(self, "nobody is higher, so it wins at once");
        win(self, s);
        return;
    }
    lmx_explain(self, "it challenges all that are higher");
    s->stage = CHALLENGING;
    lmx_set_timer(self, 2 * self->delay + 1);
    for (int higher = self->rank + 1; higher < self->size; higher++)
        lmx_send(self, higher, ELECTION);
}

static void recover(lmx_process *self, void *memory)
{
    init(self, memory);
    start(self, memory);
}

static void on_election(lmx_process *self, state *s, int from)
{
    lmx_explain(self, "it outranks %s, so it says OK", lmx_name(self, from));
    lmx_send(self, from, OK);
    if (self->rank == self->size - 1 && s->leader == self->rank) {
        lmx_explain(self, "it has already won, and says so again");
        lmx_send(self, from, COORDINATOR);
    } else if (s->stage == CALM) {
        start(self, s);
    }
}

static void on_ok(lmx_process *self, state *s)
{
    if (s->stage != CHALLENGING) {
        lmx_explain(self, "it has already given up");
        return;
    }
    lmx_explain(self, "a higher process is alive, so it gives up and waits for the winner");
    s->stage = OUTRANKED;
    lmx_set_timer(self, 4 * self->delay + 2);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    switch (message->type) {
    case ELECTION: on_election(self, memory, message->from); break;
    case OK: on_ok(self, memory); break;
    case COORDINATOR:
        lmx_explain(self, "%s has won", lmx_name(self, message->from));
        follow(self, memory, message->from);
        break;
    }
}

static void timer(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->stage == CHALLENGING) {
        lmx_explain(self, "no higher process has answered, so it wins");
        win(self, s);
        return;
    }
    lmx_explain(self, "no winner has spoken, so that one must have crashed too");
    start(self, s);
}

static void describe(lmx_process *self, void *memory)
{
    static const char *const awaited[] = {"nobody", "an OK", "the winner"};
    state *s = memory;
    lmx_show_rank(self, "leader", s->leader);
    lmx_show_text(self, "awaiting", awaited[s->stage]);
    lmx_show_role(self, LMX_POINTS_TO, s->leader);
}

static const lmx_message_type messages[] = {
    [ELECTION] = {"ELECTION", "challenges a higher process", "m(m+1)/2"},
    [OK] = {"OK", "says that a higher process is alive, and takes over", "m(m-1)/2"},
    [COORDINATOR] = {"COORDINATOR", "says that the sender has won", "N-2"},
    {0},
};

const lmx_algorithm lmx_bully = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "bully",
    .summary = "Challenge all that are higher; whoever hears no answer is the leader.",
    .family = LMX_ELECTION,
    .messages = messages,
    .points_to = "follows",
    .theory = "m*m + N-2, with the top rank dead and m ranks above the starter",
    .assumes = "Bounded delays. Processes may crash at any time, and recover between elections.",
    .state_size = state_size,
    .init = init,
    .start = start,
    .recover = recover,
    .receive = receive,
    .timer = timer,
    .describe = describe,
};
