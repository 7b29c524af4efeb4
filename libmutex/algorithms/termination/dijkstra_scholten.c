/* Termination detection for a diffusing computation (Edsger Dijkstra and Carel Scholten, 1980).
 *
 * The starter is the root of a tree that grows with the work and shrinks as that is done; see
 * engagement.h. When the tree is empty, the root announces the end.
 *
 * Assumes: one starter, no faults, and nothing about timing. Costs one ACK for each WORK. */
#include "engagement.h"

static size_t state_size(const lmx_process *self)
{
    return sizeof(engagement);
}

static void init(lmx_process *self, void *memory)
{
    ((engagement *)memory)->parent = LMX_NOBODY;
}

static void start(lmx_process *self, void *memory)
{
    take_root(self, memory);
}

static void work(lmx_process *self, void *memory, int to)
{
    send_work(self, memory, to);
}

static void rest(lmx_process *self, void *memory, int units)
{
    if (leave_if_done(self, memory))
        lmx_decide(self, LMX_TERMINATED);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    engagement *e = memory;
    if (message->type == WORK) {
        on_work(self, e, message->from);
        return;
    }
    e->deficit--;
    rest(self, e, 0);
}

static void describe(lmx_process *self, void *memory)
{
    show_engagement(self, memory);
}

static const lmx_message_type messages[] = {
    [WORK] = {"WORK", "makes the receiver active", "W"},
    [ACK] = {"ACK", "says that this work is done, or in other hands", "W"},
    {0},
};

const lmx_algorithm lmx_dijkstra_scholten = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "dijkstra-scholten",
    .summary = "Work hangs in a tree under its one starter; when the tree is empty, all is done.",
    .family = LMX_TERMINATION,
    .traits = LMX_ONE_STARTER,
    .messages = messages,
    .points_to = "is the child of",
    .theory = "an ACK for each of W work messages",
    .assumes = "Any delays, no faults, and one starter.",
    .state_size = state_size,
    .init = init,
    .start = start,
    .work = work,
    .exit = rest,
    .receive = receive,
    .describe = describe,
};
