#include "sim/watch.h"

#include "core/random.h"

enum { FENCE_BYTES = 4096, FENCE_PATTERN = 0xa5 };

step_watch watch;

static void digest_message(lmx_node *node, int to, const lmx_message *message, uint64_t id)
{
    uint64_t *digest = node->driver;
    *digest = lmx_hash(message->body, message->bytes, *digest);
}

/* Takes the step on a copy, and sums up all that it did. */
static uint64_t rehearse(const lmx_node *node, const lmx_input *input)
{
    uint64_t clock = *node->clock, digest = 0;
    unsigned char *state = lmx_allocate(1, node->state_size + FENCE_BYTES);
    memcpy(state, node->state, node->state_size);
    memset(state + node->state_size, FENCE_PATTERN, FENCE_BYTES);
    lmx_node copy = *node;
    copy.state = state;
    copy.clock = &clock;
    copy.transmit = digest_message;
    copy.driver = &digest;
    copy.recorder = NULL;
    copy.on_decide = NULL;
    memset(&copy.to_self, 0, sizeof copy.to_self);
    lmx_node_step(&copy, input);
    for (size_t i = 0; i < FENCE_BYTES; i++)
        if (state[node->state_size + i] != FENCE_PATTERN)
            lmx_on_fault(node, "it writes past the end of its state; see its state_size");
    digest = lmx_hash(state, node->state_size, digest + copy.digest) + copy.self.phase +
             ((uint64_t)copy.timer_ticks << 8);
    free(copy.to_self.at);
    free(state);
    return digest;
}

void watch_blame_impurity(const lmx_node *node, const lmx_input *input)
{
    watch.node = node;
    watch.input = input;
    lmx_on_fault(node, "the same step gave two results; keep all that a process remembers in its "
                       "state, not in static or global variables, and leave no byte uninitialised");
}

void watched_step(lmx_node *node, const lmx_input *input, const char *const *names)
{
    watch.input = input;
    watch.names = names;
    watch.steps++;
    watch.node = node;
    if (watch.suspicious) {
        uint64_t first = rehearse(node, input);
        if (rehearse(node, input) != first)
            watch_blame_impurity(node, input);
    }
    lmx_node_step(node, input);
    watch.node = NULL;
}

void watch_name_step(lmx_error *text)
{
    const lmx_input *input = watch.input;
    lmx_error_set(text, "the step where %s ", watch.names[watch.node->self.rank]);
    if (input->kind == LMX_EVENT_RECEIVE)
        lmx_error_append(text, "gets %s from %s",
                         watch.node->algorithm->messages[input->message.type].name,
                         watch.names[input->message.from]);
    else
        lmx_error_append(text, "runs its `%s` handler", lmx_event_names[input->kind]);
}
