/* Election on a ring, by extinction (Ernest Chang and Rosemary Roberts, 1979).
 *
 * A candidate's name goes round until it meets a higher process. Only the highest name comes home,
 * and its owner announces that.
 *
 * Assumes: no faults, and nothing about timing. Costs from N to N(N+1)/2 ELECTION, and N ELECTED.
 */
#include <libmutex/algorithm.h>

enum { ELECTION, ELECTED };

typedef struct {
    bool participant;
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state);
}

static void pass_on(lmx_process *self, int type, int name)
{
    lmx_send_body(self, self->links.ranks[0], type, &name, sizeof name);
}

static void start(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->participant) {
        lmx_explain(self, "it is already taking part in one");
        return;
    }
    lmx_explain(self, "it puts its own name forward");
    s->participant = true;
    pass_on(self, ELECTION, self->rank);
}

static void on_election(lmx_process *self, state *s, int name)
{
    if (name == self->rank) {
        lmx_explain(self, "its own name has been round, so nobody is higher");
        lmx_decide(self, name);
        pass_on(self, ELECTED, name);
    } else if (name > self->rank) {
        lmx_explain(self, "%s is higher, so that name goes on", lmx_name(self, name));
        pass_on(self, ELECTION, name);
    } else if (s->participant) {
        lmx_explain(self, "%s is lower, and a better name is already out, so this one dies",
                    lmx_name(self, name));
    } else {
        lmx_explain(self, "%s is lower, so it sends its own name instead", lmx_name(self, name));
        pass_on(self, ELECTION, self->rank);
    }
    s->participant = true;
}

static void on_elected(lmx_process *self, state *s, int name)
{
    s->participant = false;
    if (name == self->rank) {
        lmx_explain(self, "its own announcement has been round");
        return;
    }
    lmx_explain(self, "it notes the leader, and passes the news on");
    lmx_decide(self, name);
    pass_on(self, ELECTED, name);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    (message->type == ELECTION ? on_election : on_elected)(self, memory,
                                                           *(const int *)message->body);
}

static void describe(lmx_process *self, void *memory)
{
    lmx_show_flag(self, "participant", ((state *)memory)->participant);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    lmx_show_rank(self, "name", *(const int *)message->body);
}

static const lmx_message_type messages[] = {
    [ELECTION] = {"ELECTION", "carries a candidate's name", "2N-1 to N(N+1)/2 if all start"},
    [ELECTED] = {"ELECTED", "names the leader", "N"},
    {0},
};

const lmx_algorithm lmx_chang_roberts = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "chang-roberts",
    .summary = "Names go round the ring and die at a higher process; the one that comes home wins.",
    .family = LMX_ELECTION,
    .shape = LMX_RING,
    .messages = messages,
    .theory = "2N-1 to N(N+1)/2 if all start, and N to announce",
    .assumes = "Any delays, and no faults.",
    .state_size = state_size,
    .start = start,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
};
