/* Election on a tree (as in Gerard Tel's textbook).
 *
 * WAKEUP floods the tree. Then the leaves begin: a process that has heard from all its neighbours
 * but one tells that one the highest name so far. Whoever has heard from all knows the leader, and
 * tells the rest.
 *
 * Assumes: no faults, and nothing about timing. Each type crosses each edge once each way: 4(N-1).
 */
#include <libmutex/algorithm.h>

enum { WAKEUP, BEST };

typedef struct {
    int highest;
    int wakeups, reports;
    int parent; /* the neighbour that it has reported to */
    bool awake, decided;
    bool heard[]; /* by position among its neighbours */
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->links.count;
}

static void init(lmx_process *self, void *memory)
{
    state *s = memory;
    s->highest = self->rank;
    s->parent = LMX_NOBODY;
}

static void wake(lmx_process *self, state *s)
{
    lmx_explain(self, s->awake ? "it is already awake" : "it wakes its neighbours");
    for (int i = 0; !s->awake && i < self->links.count; i++)
        lmx_send(self, self->links.ranks[i], WAKEUP);
    s->awake = true;
}

static void report(lmx_process *self, state *s)
{
    int silent = self->links.count - s->reports;
    if (s->wakeups < self->links.count || s->decided)
        return;
    if (silent == 0) {
        lmx_explain(self, "it has heard from every side, so %s is the highest of all",
                    lmx_name(self, s->highest));
        s->decided = true;
        lmx_decide(self, s->highest);
    }
    for (int i = 0; i < self->links.count; i++) {
        int neighbour = self->links.ranks[i];
        if (silent == 1 && !s->heard[i] && s->parent == LMX_NOBODY) {
            lmx_explain(self, "only %s has not reported, so it reports there",
                        lmx_name(self, neighbour));
            s->parent = neighbour;
        } else if (silent > 0 || neighbour == s->parent) {
            continue;
        }
        lmx_send_body(self, neighbour, BEST, &s->highest, sizeof s->highest);
    }
}

static void start(lmx_process *self, void *memory)
{
    wake(self, memory);
    report(self, memory);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    if (message->type == WAKEUP) {
        s->wakeups++;
        wake(self, s);
    } else {
        int name = *(const int *)message->body;
        lmx_explain(self,
                    name > s->highest ? "that is the highest so far" : "it knows one as high");
        s->highest = name > s->highest ? name : s->highest;
        s->heard[lmx_find(self->links.ranks, self->links.count, message->from)] = true;
        s->reports++;
    }
    report(self, s);
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_show_flag(self, "awake", s->awake);
    if (s->awake)
        lmx_show_rank(self, "highest", s->highest);
    lmx_show_list(self, "heard from");
    for (int i = 0; i < self->links.count; i++)
        if (s->heard[i])
            lmx_show_item(self, "%s", lmx_name(self, self->links.ranks[i]));
    lmx_show_role(self, LMX_POINTS_TO, s->parent);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == BEST)
        lmx_show_rank(self, "highest", *(const int *)message->body);
}

static lmx_cost cost(const lmx_process *self)
{
    return (lmx_cost){4.0 * (self->size - 1), 4.0 * (self->size - 1)};
}

static const lmx_message_type messages[] = {
    [WAKEUP] = {"WAKEUP", "says that an election has begun", "2(N-1)"},
    [BEST] = {"BEST", "the highest name that the sender knows", "2(N-1)"},
    {0},
};

const lmx_algorithm lmx_tree_election = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "tree-election",
    .summary = "The highest name flows from the leaves to the middle of a tree, and back out.",
    .family = LMX_ELECTION,
    .shape = LMX_TREE,
    .messages = messages,
    .points_to = "has reported to",
    .theory = "4(N-1)",
    .assumes = "Any delays, and no faults.",
    .state_size = state_size,
    .init = init,
    .start = start,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
    .cost = cost,
};
