#include "sim/checked_step.h"

#include "base/random.h"

enum { FENCE_BYTES = 4096, FENCE_PATTERN = 0xa5 };

step_status running_step;

static void digest_message(lmx_node *node, int to, const lmx_message *message, uint64_t id)
{
    uint64_t *digest = node->driver;
    *digest = lmx_hash(message->body, message->bytes, *digest);
}

/* Takes the step on a copy of the node, and returns a hash of all that it did. Two rehearsals can
 * then be compared. */
static uint64_t rehearse(const lmx_node *node, const lmx_input *input, uint64_t own_clock,
                         uint64_t message_clock)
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
    copy.narrator = NULL;
    copy.on_decide = NULL;
    copy.false_clocks[0] = own_clock;
    copy.false_clocks[1] = message_clock;
    memset(&copy.to_self, 0, sizeof copy.to_self);
    memset(&copy.result, 0, sizeof copy.result);
    memset(&copy.items, 0, sizeof copy.items);
    lmx_node_set_items(&copy, node->self.items);
    lmx_node_step(&copy, input);
    const unsigned char *fence = state + node->state_size;
    if (fence[0] != FENCE_PATTERN || memcmp(fence, fence + 1, FENCE_BYTES - 1) != 0)
        lmx_on_fault(node, "it writes past the end of its state; see its state_size");
    digest = lmx_hash(state, node->state_size, digest + copy.digest) + copy.self.phase +
             ((uint64_t)copy.timer_ticks << 8);
    free(copy.to_self.at);
    free(copy.result.at);
    free(copy.items.at);
    free(state);
    return digest;
}

void report_impure_step(const lmx_node *node, const lmx_input *input)
{
    running_step.node = node;
    running_step.input = input;
    lmx_on_fault(node, "the same step gave two results; keep all that a process remembers in its "
                       "state, not in static or global variables, and leave no byte uninitialised");
}

static void examine(const lmx_node *node, const lmx_input *input)
{
    uint64_t usual = rehearse(node, input, 0, 0);
    if (rehearse(node, input, 0, 0) != usual)
        report_impure_step(node, input);
    if (!(node->algorithm->traits & LMX_READS_CLOCK) && !running_step.reads_clock.text[0] &&
        (rehearse(node, input, 1, 2) != usual || rehearse(node, input, 2, 1) != usual))
        name_running_step(&running_step.reads_clock);
}

void checked_step(lmx_node *node, const lmx_input *input, const char *const *names)
{
    running_step.input = input;
    running_step.names = names;
    running_step.steps++;
    running_step.node = node;
    if (running_step.steps == running_step.stop_at)
        running_step.stop(running_step.stop_argument);
    if (running_step.mirror)
        *running_step.mirror = running_step.steps;
    if (running_step.suspicious)
        examine(node, input);
    lmx_node_step(node, input);
    if (running_step.mirror)
        *running_step.mirror = 0;
    running_step.node = NULL;
}

void name_running_step(lmx_error *text)
{
    const lmx_input *input = running_step.input;
    lmx_error_set(text, "the step where %s ", running_step.names[running_step.node->self.rank]);
    if (input->kind == LMX_EVENT_RECEIVE)
        lmx_error_append(text, "gets %s from %s",
                         running_step.node->algorithm->messages[input->message.type].name,
                         running_step.names[input->message.from]);
    else
        lmx_error_append(text, "runs its `%s` handler", lmx_event_names[input->kind]);
}
