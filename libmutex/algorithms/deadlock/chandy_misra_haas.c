/* Deadlock detection by probes, in the AND model (Mani Chandy, Jayadev Misra and Laura Haas, 1983).
 *
 * An active process may ask others for what they hold. Once it stops, it is blocked until all have
 * granted that, and it grants nothing itself. A process that blocks sends a probe along its waits,
 * and each blocked process passes that on once. A probe that comes home has gone round a cycle.
 *
 * Assumes: FIFO channels and no failures. Costs at most one PROBE on each wait, for each that
 * blocks.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, GRANT, PROBE };

typedef struct {
    bool awaited; /* this one waits for it */
    bool asking;  /* it waits for this one */
    bool depends; /* its probe has been here; the paper's dependent */
} peer;

typedef struct {
    int awaited;
    peer peers[];
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->size * sizeof(peer);
}

static bool is_blocked(const lmx_process *self, const state *s)
{
    return self->phase != LMX_INSIDE && s->awaited;
}

static void send_probes(lmx_process *self, const state *s, int initiator)
{
    for (int other = 0; other < self->size; other++)
        if (s->peers[other].awaited)
            lmx_send_body(self, other, PROBE, &initiator, sizeof initiator);
}

static void start(lmx_process *self, void *memory)
{
    if (is_blocked(self, memory)) {
        lmx_explain(self, "but it is blocked, so nothing happens");
        return;
    }
    lmx_explain(self, "it keeps what it holds until it has finished");
    lmx_enter(self);
}

static void work(lmx_process *self, void *memory, int to)
{
    state *s = memory;
    if (s->peers[to].awaited) {
        lmx_explain(self, "it has asked for that already");
        return;
    }
    lmx_explain(self, "it needs what %s holds", lmx_name(self, to));
    s->peers[to].awaited = true;
    s->awaited++;
    lmx_send(self, to, REQUEST);
}

static void stop(lmx_process *self, void *memory, int units)
{
    state *s = memory;
    if (s->awaited) {
        lmx_explain(self, "it is blocked, so it sends its own probe to all that it waits for");
        send_probes(self, s, self->rank);
        return;
    }
    lmx_explain(self, "it has finished, so it grants whatever was asked of it");
    for (int other = 0; other < self->size; other++) {
        if (s->peers[other].asking)
            lmx_send(self, other, GRANT);
        s->peers[other].asking = false;
    }
}

static void on_request(lmx_process *self, state *s, int from)
{
    s->peers[from].asking = self->phase == LMX_INSIDE || s->awaited;
    if (s->peers[from].asking) {
        lmx_explain(self, "it has not finished, so %s must wait", lmx_name(self, from));
        return;
    }
    lmx_explain(self, "it does not need that, so it grants it");
    lmx_send(self, from, GRANT);
}

static void on_grant(lmx_process *self, state *s, int from)
{
    s->awaited -= s->peers[from].awaited;
    s->peers[from].awaited = false;
    if (s->awaited) {
        lmx_explain(self, "it needs %d more", s->awaited);
        return;
    }
    lmx_explain(self, "it has all that it asked for");
    for (int other = 0; other < self->size; other++)
        s->peers[other].depends = false;
    lmx_enter(self);
}

static void on_probe(lmx_process *self, state *s, int from, int initiator)
{
    if (!is_blocked(self, s)) {
        lmx_explain(self, "it is not blocked, so the probe ends here");
    } else if (!s->peers[from].asking) {
        lmx_explain(self, "it has granted what %s asked for, so the probe ends here",
                    lmx_name(self, from));
    } else if (s->peers[initiator].depends) {
        lmx_explain(self, "it has seen that probe before");
    } else if (initiator == self->rank) {
        lmx_explain(self, "its own probe has come home, so it is on a cycle");
        s->peers[initiator].depends = true;
        lmx_decide(self, LMX_DEADLOCKED);
    } else {
        lmx_explain(self, "it is blocked too, so it passes the probe on");
        s->peers[initiator].depends = true;
        send_probes(self, s, initiator);
    }
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    switch (message->type) {
    case REQUEST: on_request(self, memory, message->from); break;
    case GRANT: on_grant(self, memory, message->from); break;
    case PROBE: on_probe(self, memory, message->from, *(const int *)message->body); break;
    }
}

static void describe(lmx_process *self, void *memory)
{
    const state *s = memory;
    lmx_show_list(self, "waits for");
    for (int other = 0; other < self->size; other++) {
        if (!s->peers[other].awaited)
            continue;
        lmx_show_item(self, "%s", lmx_name(self, other));
        lmx_show_role(self, LMX_WAITS_FOR, other);
    }
    lmx_show_list(self, "probes seen");
    for (int other = 0; other < self->size; other++)
        if (s->peers[other].depends)
            lmx_show_item(self, "%s", lmx_name(self, other));
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == PROBE)
        lmx_show_rank(self, "initiator", *(const int *)message->body);
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "asks for what the receiver holds", "1 for each wait"},
    [GRANT] = {"GRANT", "gives that, and ends the wait", "at most 1 for each wait"},
    [PROBE] = {"PROBE", "follows the waits, in the name of the one that began it",
               "at most 1 on each wait, for each initiator"},
    {0},
};

const lmx_algorithm lmx_chandy_misra_haas = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "chandy-misra-haas",
    .summary =
        "A blocked process sends a probe along its waits; if that comes home, it is deadlocked.",
    .family = LMX_DEADLOCK,
    .traits = LMX_NEEDS_FIFO,
    .messages = messages,
    .theory = "at most a PROBE on each wait, for each that blocks",
    .assumes = "Any delays, and no faults. A process needs all that it has asked for.",
    .state_size = state_size,
    .start = start,
    .work = work,
    .exit = stop,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
};
