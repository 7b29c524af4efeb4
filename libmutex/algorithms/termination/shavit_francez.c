/* Termination detection with several starters (Nir Shavit and Nissim Francez, 1986).
 *
 * Each starter is the root of its own tree; see engagement.h. One wave goes round a ring, and a
 * starter holds it until its tree is empty. A tree never grows again, so when the wave is home,
 * all is done.
 *
 * Assumes: no faults, and nothing about timing. Costs one ACK for each WORK, and N for the wave. */
#include "engagement.h"

enum { WAVE = ACK + 1 };
enum { TO_COME, HERE, GONE };

typedef struct {
    engagement tree;
    int wave;
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state);
}

static void init(lmx_process *self, void *memory)
{
    ((state *)memory)->tree.parent = LMX_NOBODY;
    if (self->rank == self->first && self->size > 1) {
        lmx_explain(self, "it sends the wave on its way");
        lmx_send(self, self->links.ranks[0], WAVE);
    }
}

static void release_wave(lmx_process *self, state *s)
{
    s->wave = GONE;
    if (self->rank == self->first) {
        lmx_explain(self, "the wave is home, so every tree is empty");
        lmx_decide(self, LMX_TERMINATED);
    } else {
        lmx_explain(self, "the wave goes on");
        lmx_send(self, self->links.ranks[0], WAVE);
    }
}

static void start(lmx_process *self, void *memory)
{
    state *s = memory;
    if (s->wave == GONE) {
        lmx_explain(self, "the wave has passed, so it is too late, and it does not");
        return;
    }
    s->wave = self->size == 1 ? HERE : s->wave;
    take_root(self, &s->tree);
}

static void work(lmx_process *self, void *memory, int to)
{
    send_work(self, &((state *)memory)->tree, to);
}

static void rest(lmx_process *self, void *memory, int units)
{
    state *s = memory;
    if (leave_if_done(self, &s->tree) && s->wave == HERE)
        release_wave(self, s);
}

static void on_wave(lmx_process *self, state *s)
{
    if (s->tree.parent == self->rank) {
        lmx_explain(self, "its own tree is not empty, so it holds the wave");
        s->wave = HERE;
        return;
    }
    lmx_explain(self, "it has no tree of its own");
    release_wave(self, s);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    switch (message->type) {
    case WORK: on_work(self, &s->tree, message->from); break;
    case WAVE: on_wave(self, s); break;
    case ACK:
        s->tree.deficit--;
        rest(self, s, 0);
        break;
    }
}

static void describe(lmx_process *self, void *memory)
{
    state *s = memory;
    show_engagement(self, &s->tree);
    lmx_show_flag(self, "holds the wave", s->wave == HERE);
    lmx_show_role(self, LMX_HOLDS_TOKEN, s->wave == HERE);
}

static const lmx_message_type messages[] = {
    [WORK] = {"WORK", "makes the receiver active", "W"},
    [ACK] = {"ACK", "says that this work is done, or in other hands", "W"},
    [WAVE] = {"WAVE", "says that the trees of all that it has passed are empty", "N"},
    {0},
};

const lmx_algorithm lmx_shavit_francez = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "shavit-francez",
    .summary = "Each starter has a tree of work, and holds a wave up until that tree is empty.",
    .family = LMX_TERMINATION,
    .shape = LMX_RING,
    .messages = messages,
    .points_to = "is the child of",
    .theory = "an ACK for each of W work messages, and N for the wave",
    .assumes = "Any delays, and no faults.",
    .state_size = state_size,
    .init = init,
    .start = start,
    .work = work,
    .exit = rest,
    .receive = receive,
    .describe = describe,
};
